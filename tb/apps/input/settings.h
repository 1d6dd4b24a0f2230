// The device's configuration as a preset's name, a TOML file or single settings. Errors are InputErrors.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tb/harness/gpu/config.h"

namespace cbar {

class TomlValue;

// Whether a name is that of a file rather than of a preset.
bool names_config_file(std::string_view name);

GpuConfig read_config(const std::string& preset_or_file);

// From a table that is laid out like a configuration file.
GpuConfig read_config(const TomlValue& table);

// Every SECTION.NAME.
std::vector<std::string> setting_names();

// Takes SECTION.NAME=VALUE.
void apply_setting(GpuConfig& config, std::string_view assignment);

// A commented file that reads back as `config`.
std::string config_as_toml(const GpuConfig& config, std::string_view title);

}  // namespace cbar
