// An option's value if the input is one line; else a configuration or a scenario if it has a key; else a buffer's file.
#include "tb/apps/input/settings.h"

#include <cstring>

#include "tb/apps/input/arguments.h"
#include "tb/apps/input/scenario.h"
#include "verif/fuzz/target.h"

namespace cbar {
namespace {

void fuzz_toml(const std::string& input) {
  // A scenario may name a configuration file, which must not lie outside this folder.
  std::string text = input;
  std::erase(text, '/');
  if (strcasestr(text.c_str(), "002f") != nullptr) return;
  const std::string path = as_file(text, "input.toml");
  try_to([&] { read_scenario(path); });
  const std::string written = config_as_toml(read_config(path), "");
  require(config_as_toml(read_config(as_file(written, path)), "") == written, "the configuration does not read back");
}

void fuzz_words(const std::string& input) {
  GpuConfig config;
  try_to([&] { apply_setting(config, input); });
  try_to([&] { parse_buffer(input); });
  try_to([&] { parse_shape(input); });
  for (const KernelParameter& parameter : {KernelParameter{"", "b64", 0, 8}, KernelParameter{"", "b8", 0, 24, true}}) {
    try_to([&] { pack_arguments({.parameters = {parameter}, .parameter_bytes = 24}, {input}, {{"out"}}); });
  }
}

void fuzz_buffer(const std::string& input) {
  const char* const type = std::array{"u8", "s64", "f32", "f64"}[input.size() % 4];
  const BufferSpec buffer{.type = ElementType::named(type), .count = 4};
  std::vector<std::uint8_t> bytes(buffer.bytes());
  try_to([&] { fill_buffer(buffer, {.file = as_file(input, "input.txt")}, bytes); });
  const std::uint64_t bits = buffer.type.load(bytes, 0);
  require(buffer.type.matches(buffer.type.parse(buffer.type.format(bits)), bits, 0), "a number does not read back");
}

}  // namespace

void fuzz(const std::string& input) {
  if (input.find('\n') == std::string::npos) return fuzz_words(input);
  input.find('=') == std::string::npos ? fuzz_buffer(input) : fuzz_toml(input);
}

}  // namespace cbar
