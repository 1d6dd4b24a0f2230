#include "tb/harness/ptx/syntax/syntax.h"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "tb/harness/ptx/isa/float_format.h"

namespace cbar {
namespace {

using enum PtxType::Kind;

constexpr auto kTypes = std::to_array<PtxType>({
    {"b32", kBits, 32},
    {"u32", kUnsigned, 32},
    {"s32", kSigned, 32},
    {"b64", kBits, 64},
    {"u64", kUnsigned, 64},
    {"s64", kSigned, 64},
    {"pred", kPredicate, 1},
    {"f32", kFloat, 32, 1, kFloat32},
    {"f64", kFloat, 64, 1, kFloat64},
    {"b16", kBits, 16},
    {"u16", kUnsigned, 16},
    {"s16", kSigned, 16},
    {"b8", kBits, 8},
    {"u8", kUnsigned, 8},
    {"s8", kSigned, 8},
    {"b128", kBits, 128},
    {"u16x2", kUnsigned, 32, 2},
    {"s16x2", kSigned, 32, 2},
    {"u4", kUnsigned, 4},
    {"s4", kSigned, 4},
    {"u2", kUnsigned, 2},
    {"s2", kSigned, 2},
    {"f16", kFloat, 16, 1, kFloat16},
    {"f16x2", kFloat, 32, 2, kFloat16},
    {"bf16", kFloat, 16, 1, kBrainFloat16},
    {"bf16x2", kFloat, 32, 2, kBrainFloat16},
    {"tf32", kFloat, 32, 1, kTensorFloat32},
    {"e4m3x2", kFloat, 16, 2, {4, 3, false}},
    {"e5m2x2", kFloat, 16, 2, {5, 2}},
    {"texref", kBits, 64},
    {"surfref", kBits, 64},
    {"samplerref", kBits, 64},
});

std::string_view line_of(std::string_view text, std::uint32_t line) {
  for (; line > 1; --line) {
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find('\n'));
}

}  // namespace

const PtxType* find_ptx_type(std::string_view name) {
  for (const PtxType& type : kTypes) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

std::uint64_t PtxExpression::bits_as(const PtxType& type) const {
  if (kind == Kind::kInteger) return value;
  const FloatFormat written = kind == Kind::kSingle ? kFloat32 : kFloat64;
  const FloatFormat wanted = type.is_float() ? type.format : type.bits == 32 ? kFloat32 : written;
  return wanted == written ? value : encode_float(decode_float(value, written), wanted);
}

void PtxSyntax::fail(std::uint32_t line, const std::string& cause) const {
  const std::string quoted = printable_ptx(line_of(text, line));
  throw PtxError(quoted.empty() ? fmt::format("{}:{}: {}", file_name, line, cause)
                                : fmt::format("{}:{}: {}\n{:>6} | {}", file_name, line, cause, line, quoted));
}

std::string printable_ptx(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  std::string result;
  for (const char c : text) {
    if (result.size() >= kLongest) return result + "...";
    const bool blank = c == ' ' || (c >= '\t' && c <= '\r');
    if (!blank) {
      result += c > ' ' && c <= '~' ? c : '?';
    } else if (!result.empty() && result.back() != ' ') {
      result += ' ';
    }
  }
  if (result.ends_with(' ')) result.pop_back();
  return result;
}

}  // namespace cbar
