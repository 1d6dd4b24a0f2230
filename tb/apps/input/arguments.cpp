#include "tb/apps/input/arguments.h"

#include <fmt/core.h>

#include <limits>

#include "tb/apps/input/buffers.h"
#include "tb/env/files/input_error.h"
#include "tb/env/files/numbers.h"

namespace cbar {
namespace {

constexpr ElementType kPointer = {ElementType::Kind::kUnsigned, 8};

std::uint64_t value_of(std::string_view word, const ElementType& type, const std::vector<GlobalBuffer>& buffers) {
  const bool holds_pointer = type.bytes == kPointer.bytes && type.kind != ElementType::Kind::kFloat;
  std::vector<std::string> names;
  for (const GlobalBuffer& buffer : buffers) {
    names.push_back(buffer.name);
    if (buffer.name != word) continue;
    if (holds_pointer) return buffer.address;
    throw InputError(fmt::format("'{}' is a buffer, but this parameter is a number of type {}", word, type.name()));
  }
  if (holds_pointer && looks_like_name(word)) {
    throw InputError(fmt::format("no buffer is named '{}'; {}", printable(word),
                                 names.empty() ? "declare it with --buffer NAME:TYPE:COUNT" : suggest(word, names)));
  }
  return type.parse(word);
}

// PTX does not say whether a parameter of plain bits is an integer, so the way in which the number is written decides.
ElementType type_of(const KernelParameter& parameter, std::string_view word) {
  if (!parameter.type.starts_with('b')) return ElementType::named(parameter.type);
  const auto has = [&](const char* part) { return word.find(part) != std::string_view::npos; };
  const bool is_real = parameter.bytes >= 4 && !looks_like_name(word) && (has(".") || has("e-") || has("E-"));
  return ElementType::named((is_real ? "f" : "u") + parameter.type.substr(1));
}

// Lays the members out as C does.
void pack_structure(std::string_view word, const std::vector<GlobalBuffer>& buffers, std::span<std::uint8_t> bytes) {
  const std::string remedy = fmt::format("list the members of its {} bytes, as in out,u32:4,f32:0.5", bytes.size());
  std::size_t end = 0;
  std::size_t alignment = 1;
  for (const std::string_view member : split_at_commas(word)) {
    const std::size_t colon = member.find(':');
    const bool typed = colon != std::string_view::npos;
    if (!typed && !looks_like_name(member)) {
      throw InputError("this parameter is a structure; " + remedy);
    }
    const ElementType type = typed ? ElementType::named(member.substr(0, colon)) : kPointer;
    const std::size_t element = (end + type.bytes - 1) / type.bytes;
    end = (element + 1) * type.bytes;
    alignment = std::max<std::size_t>(alignment, type.bytes);
    if (end > bytes.size()) throw InputError("the members are larger than the structure; " + remedy);
    type.store(bytes, element, value_of(typed ? member.substr(colon + 1) : member, type, buffers));
  }
  if (end + alignment <= bytes.size()) throw InputError(fmt::format("the members fill only {} bytes; {}", end, remedy));
}

}  // namespace

Dim3 parse_shape(std::string_view text) {
  std::vector<std::string_view> parts = split_at_commas(text);
  if (parts.size() > 3) throw InputError("expected one to three sizes, such as 128 or 16,8");
  parts.resize(3, "1");
  const auto size = [](std::string_view part) {
    return static_cast<std::uint32_t>(parse_count(part, 1, std::numeric_limits<std::int32_t>::max()));
  };
  return {size(parts[0]), size(parts[1]), size(parts[2])};
}

std::vector<std::uint8_t> pack_arguments(const KernelInfo& kernel, const std::vector<std::string>& words,
                                         const std::vector<GlobalBuffer>& buffers) {
  const std::size_t wanted = kernel.parameters.size();
  if (words.size() != wanted) {
    throw InputError(fmt::format("{} takes {} argument{}, but {} {} given", kernel.describe(), wanted,
                                 wanted == 1 ? "" : "s", words.size(), words.size() == 1 ? "was" : "were"));
  }
  std::vector<std::uint8_t> packed(kernel.parameter_bytes);
  for (std::size_t i = 0; i < wanted; ++i) {
    const KernelParameter& parameter = kernel.parameters[i];
    const std::span<std::uint8_t> bytes = std::span(packed).subspan(parameter.offset, parameter.bytes);
    with_location(fmt::format("argument {} of {}", i + 1, kernel.describe()), [&] {
      if (parameter.is_array) return pack_structure(words[i], buffers, bytes);
      const ElementType type = type_of(parameter, words[i]);
      type.store(bytes, 0, value_of(words[i], type, buffers));
    });
  }
  return packed;
}

}  // namespace cbar
