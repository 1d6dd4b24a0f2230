// The report of a run for people to read.
#pragma once

#include <string>
#include <vector>

#include "tb/apps/report/run_report.h"

namespace cbar {

struct WrittenFile {
  std::string what;
  std::string path;
};

std::string summarize(const RunReport& report, const std::vector<WrittenFile>& files);

}  // namespace cbar
