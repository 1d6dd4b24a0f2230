#include "tb/apps/input/scenario.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "tb/apps/input/arguments.h"
#include "tb/apps/input/settings.h"
#include "tb/apps/input/toml_value.h"

namespace cbar {
namespace {

template <class Number>
void read_count(const TomlValue& table, std::string_view key, Number& number, std::uint64_t least,
                std::uint64_t most = std::numeric_limits<std::uint32_t>::max()) {
  if (const auto value = table.find(key)) number = value->count(least, most);
}

std::uint64_t read_element(const TomlValue& value, const ElementType& type) {
  return value.checked([&type, word = value.word()] { return type.parse(word); });
}

std::vector<TomlValue> tables_at(const TomlValue& top, std::string_view key, std::uint64_t most) {
  const std::optional<TomlValue> tables = top.find(key);
  if (!tables) return {};
  std::vector<TomlValue> items = tables->items();
  if (items.size() > most) tables->reject(fmt::format("there are more than {}", most));
  return items;
}

BufferContents read_contents(const TomlValue& value, const BufferSpec& buffer) {
  if (value.is_text()) return {.file = value.path()};
  BufferContents contents;
  for (const TomlValue& item : value.items()) contents.elements.push_back(read_element(item, buffer.type));
  if (value.is_array() && contents.elements.size() != buffer.count) {
    value.reject(fmt::format("has {} numbers, but the buffer has {} elements", contents.elements.size(), buffer.count));
  }
  return contents;
}

BufferSpec read_buffer(const TomlValue& table) {
  table.allow_keys({"name", "type", "count", "values", "expect", "tolerance"});
  BufferSpec buffer;
  buffer.name = table.at("name").text();
  table.at("name").checked([&] { check_buffer_name(buffer.name); });
  buffer.type = table.at("type").checked([name = table.at("type").text()] { return ElementType::named(name); });

  const std::optional<TomlValue> values = table.find("values");
  if (values && values->is_array()) buffer.count = values->items().size();
  if (buffer.count == 0 || table.find("count")) {
    buffer.count = table.at("count").count(1, BufferSpec::kMostBytes / buffer.type.bytes);
  }
  if (values) buffer.initial = read_contents(*values, buffer);
  if (const auto expect = table.find("expect")) buffer.expected = read_contents(*expect, buffer);
  if (const auto tolerance = table.find("tolerance")) {
    buffer.tolerance = std::bit_cast<double>(read_element(*tolerance, ElementType::named("f64")));
    const bool valid = buffer.tolerance >= 0 && buffer.type.kind == ElementType::Kind::kFloat;
    if (!valid) tolerance->reject("expected a fraction such as 1e-6, for a buffer of f32 or f64");
  }
  return buffer;
}

Dim3 read_shape(const TomlValue& value) {
  std::string text;
  for (const TomlValue& item : value.items()) text += (text.empty() ? "" : ",") + item.word();
  return value.checked([&] { return parse_shape(text); });
}

PreemptionKind read_preemption(const TomlValue& table, PreemptionKind otherwise) {
  const std::optional<TomlValue> value = table.find("preemption");
  if (!value) return otherwise;
  return value->checked([word = value->text()] { return parse_enum<PreemptionKind>(word); });
}

std::size_t read_after(const TomlValue& value, const std::vector<LaunchSpec>& earlier) {
  const std::string name = value.text();
  const auto found = std::find_if(earlier.rbegin(), earlier.rend(), [&](const LaunchSpec& launch) {
    return (launch.name.empty() ? launch.kernel : launch.name) == name;
  });
  if (found == earlier.rend()) value.reject(fmt::format("no earlier launch has the name '{}'", printable(name)));
  return earlier.rend() - found - 1;
}

void read_timing(const TomlValue& table, const std::vector<LaunchSpec>& earlier, LaunchSpec& launch) {
  read_count(table, "start", launch.start, 0, Scenario::kLatestCycle);
  read_count(table, "repeat", launch.repeat, 1, Scenario::kMostLaunches);
  read_count(table, "period", launch.period, 1, Scenario::kLatestCycle);
  read_count(table, "deadline", launch.deadline, 1, Scenario::kLatestCycle);
  if (launch.period && !table.find("repeat")) table.at("period").reject("needs 'repeat', the number of launches");
  if (const auto after = table.find("after")) launch.after = read_after(*after, earlier);
  if (const auto priority = table.find("priority")) {
    launch.priority = static_cast<std::int32_t>(read_element(*priority, ElementType::named("s32")));
  }
}

LaunchSpec read_launch(const TomlValue& table, const std::vector<LaunchSpec>& earlier) {
  table.allow_keys({"name", "file", "kernel", "grid", "block", "cluster", "group", "shared", "registers", "cooperative",
                    "args", "device", "start", "after", "priority", "preemption", "repeat", "period", "deadline"});
  LaunchSpec launch{.location = table.location(), .file = table.at("file").path()};
  if (const auto name = table.find("name")) launch.name = name->text();
  if (const auto kernel = table.find("kernel")) launch.kernel = kernel->text();
  launch.grid = read_shape(table.at("grid"));
  launch.block = read_shape(table.at("block"));
  if (const auto cluster = table.find("cluster")) launch.cluster = read_shape(*cluster);
  read_count(table, "group", launch.group, 1);
  read_count(table, "shared", launch.shared_bytes, 0);
  read_count(table, "registers", launch.registers, 1);
  read_count(table, "device", launch.device, 0);
  if (const auto cooperative = table.find("cooperative")) launch.cooperative = cooperative->flag();
  if (const auto arguments = table.find("args")) {
    for (const TomlValue& item : arguments->items()) launch.arguments.push_back(item.word());
  }
  read_timing(table, earlier, launch);
  return launch;
}

void read_device(const TomlValue& top, Scenario& scenario) {
  read_count(top, "devices", scenario.devices, 1);
  const std::optional<TomlValue> config = top.find("config");
  if (!config) return;
  if (config->is_table()) {
    scenario.config = read_config(*config);
    return;
  }
  const std::string name = config->text();
  if (names_config_file(name)) scenario.config_file = config->path();
  scenario.config = config->checked([&] { return read_config(names_config_file(name) ? scenario.config_file : name); });
}

}  // namespace

Scenario read_scenario(const std::string& path) {
  const TomlValue top = TomlValue::load(path);
  top.allow_keys({"format", "config", "devices", "preemption", "buffer", "launch"});
  Scenario scenario;
  read_device(top, scenario);

  for (const TomlValue& table : tables_at(top, "buffer", Scenario::kMostBuffers)) {
    BufferSpec buffer = read_buffer(table);
    const auto same_name = [&](const BufferSpec& other) { return other.name == buffer.name; };
    if (std::any_of(scenario.buffers.begin(), scenario.buffers.end(), same_name)) {
      table.at("name").reject("an earlier buffer has this name");
    }
    scenario.buffers.push_back(std::move(buffer));
  }

  const PreemptionKind preemption = read_preemption(top, PreemptionKind::kBlock);
  std::uint64_t launches = 0;
  for (const TomlValue& table : tables_at(top, "launch", Scenario::kMostLaunches)) {
    LaunchSpec launch = read_launch(table, scenario.launches);
    launch.preemption = read_preemption(table, preemption);
    launches += launch.repeat;
    if (launches > Scenario::kMostLaunches)
      table.reject(fmt::format("there are more than {}", Scenario::kMostLaunches));
    scenario.launches.push_back(std::move(launch));
  }
  if (launches == 0) top.reject("a scenario needs a [[launch]] table; a configuration file goes after --config");
  return scenario;
}

}  // namespace cbar
