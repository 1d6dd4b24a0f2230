// The report of a run for people to read.
#pragma once

#include <string>
#include <vector>

#include "tb/apps/report/run_report.h"

namespace cbar {

// `alignment` has a '<' or '>' for each column. Columns that are empty below the first row are left out.
std::string tabulate(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
                     std::size_t left_out = 0);

std::string summarize(const RunReport& report);

}  // namespace cbar
