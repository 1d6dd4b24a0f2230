#include "tb/apps/input/settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/apps/input/toml_value.h"
#include "tb/env/files/numbers.h"

namespace cbar {
namespace {

std::string full_name(const GpuSetting& setting) { return fmt::format("{}.{}", setting.section, setting.name); }

const GpuConfig& preset_named(std::string_view name) {
  std::vector<std::string> names;
  for (const GpuPreset& preset : gpu_presets()) names.emplace_back(preset.name);
  return gpu_presets()[parse_choice(name, names)].config;
}

std::vector<std::string> keys_of(std::string_view section) {
  std::vector<std::string> keys;
  for (const GpuSetting& setting : gpu_settings()) {
    if (setting.section == section) keys.emplace_back(setting.name);
  }
  return keys;
}

std::vector<std::string> top_keys(const TomlValue& table) {
  std::vector<std::string> keys = {"format", "preset"};
  for (const GpuSetting& setting : gpu_settings()) {
    if (keys.back() != setting.section) keys.emplace_back(setting.section);
    const std::optional<TomlValue> stray = table.find(setting.name);
    if (stray && !stray->is_table()) stray->reject(fmt::format("this key belongs under [{}]", setting.section));
  }
  return keys;
}

}  // namespace

bool names_config_file(std::string_view name) { return name.find_first_of("./") != std::string_view::npos; }

GpuConfig read_config(const std::string& preset_or_file) {
  if (!names_config_file(preset_or_file)) {
    return with_location("the preset", [&] { return preset_named(preset_or_file); });
  }
  return read_config(TomlValue::load(preset_or_file));
}

GpuConfig read_config(const TomlValue& table) {
  table.allow_keys(top_keys(table));
  GpuConfig config;
  if (const auto preset = table.find("preset")) {
    config = preset->checked([name = preset->text()] { return preset_named(name); });
  }
  std::vector<std::pair<std::string, TomlValue>> given;
  for (const GpuSetting& setting : gpu_settings()) {
    const std::optional<TomlValue> section = table.find(setting.section);
    if (!section) continue;
    section->allow_keys(keys_of(setting.section));
    if (const auto value = section->find(setting.name)) {
      config.*setting.value = value->count(setting.least, setting.most);
      given.emplace_back(full_name(setting), *value);
    }
  }
  try {
    validate(config);
  } catch (const ConfigError& error) {
    // Points at the setting that the complaint names first.
    const std::string_view text = error.what();
    const auto first = std::min_element(given.begin(), given.end(),
                                        [&](auto& a, auto& b) { return text.find(a.first) < text.find(b.first); });
    throw InputError(fmt::format("{}: {}", (first == given.end() ? table : first->second).location(), text));
  }
  return config;
}

void apply_setting(GpuConfig& config, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) throw InputError("expected SECTION.NAME=VALUE; 'cbar config' lists the names");
  std::vector<std::string> names;
  for (const GpuSetting& setting : gpu_settings()) names.push_back(full_name(setting));
  const GpuSetting& setting = gpu_settings()[parse_choice(assignment.substr(0, equals), names)];
  config.*setting.value = parse_count(assignment.substr(equals + 1), setting.least, setting.most);
}

std::string config_as_toml(const GpuConfig& config, std::string_view title) {
  std::string text = fmt::format(
      "# {}\n# For cbar run --config FILE.toml. A key that is left out keeps its default.\n"
      "format = {}\n",
      printable(title), TomlValue::kFormat);
  std::string_view section;
  for (const GpuSetting& setting : gpu_settings()) {
    if (setting.section != section) text += fmt::format("\n[{}]\n", section = setting.section);
    text += fmt::format("{:<31} # {}\n", fmt::format("{} = {}", setting.name, config.*setting.value), setting.comment);
  }
  return text;
}

}  // namespace cbar
