// The report of a run for programs to read. docs/command.md lists its members.
#pragma once

#include <string>
#include <string_view>

namespace cbar {

struct RunReport;

std::string report_as_json(const RunReport& report);

// With its quotes. Bytes that are not UTF-8 are replaced.
std::string json_string(std::string_view text);

}  // namespace cbar
