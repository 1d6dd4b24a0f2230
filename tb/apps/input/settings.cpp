#include "tb/apps/input/settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "tb/apps/input/toml_value.h"
#include "tb/env/files/numbers.h"

namespace cbar {
namespace {

// The keys of [links]. Each is one number for every link, or a list that starts with link 0 and is repeated.
struct StageSetting {
  const char* name;
  StageList GpuConfig::*stages;
  const char* comment;
};

constexpr std::array kStageSettings = {
    StageSetting{"up_stages", &GpuConfig::up_stages,
                 "Register stages from an SM to its interconnect; or a list of them"},
    StageSetting{"down_stages", &GpuConfig::down_stages, "The same on the way back"}};

StageList repeated(const std::vector<std::uint64_t>& items) {
  if (items.empty() || items.size() > kMaxLinks) throw InputError(fmt::format("expected 1 to {} numbers", kMaxLinks));
  StageList stages{};
  for (unsigned link = 0; link < kMaxLinks; ++link) stages[link] = items[link % items.size()];
  return stages;
}

void read_links(const TomlValue& section, GpuConfig& config) {
  section.allow_keys({kStageSettings[0].name, kStageSettings[1].name});
  for (const StageSetting& setting : kStageSettings) {
    const std::optional<TomlValue> value = section.find(setting.name);
    if (!value) continue;
    std::vector<std::uint64_t> counts;
    for (const TomlValue& item : value->items()) counts.push_back(item.count(0, kMaxLinkStages));
    config.*setting.stages = value->checked([&] { return repeated(counts); });
  }
}

std::string format_stages(const StageList& stages) {
  if (std::ranges::count(stages, stages[0]) == kMaxLinks) return std::to_string(stages[0]);
  return fmt::format("[{}]", fmt::join(stages, ", "));
}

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
  std::vector<std::string> keys = {"format", "preset", "links"};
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
  if (const auto links = table.find("links")) read_links(*links, config);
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

std::vector<std::string> setting_names() {
  std::vector<std::string> names;
  for (const GpuSetting& setting : gpu_settings()) names.push_back(full_name(setting));
  for (const StageSetting& setting : kStageSettings) names.push_back(std::string("links.") + setting.name);
  return names;
}

void apply_setting(GpuConfig& config, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) throw InputError("expected SECTION.NAME=VALUE; 'cbar config' lists the names");
  const std::size_t which = parse_choice(trimmed(assignment.substr(0, equals), " "), setting_names());
  const std::string_view value = trimmed(assignment.substr(equals + 1), " []");
  if (which >= gpu_settings().size()) {
    std::vector<std::uint64_t> counts;
    for (const auto item : split_at_commas(value)) counts.push_back(parse_count(item, 0, kMaxLinkStages));
    config.*kStageSettings[which - gpu_settings().size()].stages = repeated(counts);
    return;
  }
  const GpuSetting& setting = gpu_settings()[which];
  config.*setting.value = parse_count(value, setting.least, setting.most);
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
  text += "\n[links]\n";
  for (const StageSetting& setting : kStageSettings) {
    text += fmt::format("{:<31} # {}\n", fmt::format("{} = {}", setting.name, format_stages(config.*setting.stages)),
                        setting.comment);
  }
  return text;
}

}  // namespace cbar
