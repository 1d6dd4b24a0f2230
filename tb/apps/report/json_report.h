// The report of a run for programs to read. docs/command.md lists its members.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace cbar {

struct RunReport;

nlohmann::ordered_json report_as_object(const RunReport& report);  // For a caller that adds members.
std::string json_file_text(const nlohmann::ordered_json& json);
std::string report_as_json(const RunReport& report);

// With its quotes. Bytes that are not UTF-8 are replaced.
std::string json_string(std::string_view text);

}  // namespace cbar
