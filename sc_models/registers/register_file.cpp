#include "sc_models/registers/register_file.h"

#include <fmt/core.h>

#include <algorithm>

namespace cbar {
namespace {

bool is_high_word(const RegisterInfo& info, std::uint64_t offset) {
  return (offset - info.offset) % info.stride() != 0;
}

}  // namespace

std::uint32_t table_bytes(RegisterTable table) {
  return (table.back().offset / kRegisterBlockBytes + 1) * kRegisterBlockBytes;
}

const RegisterInfo* find_register(RegisterTable table, std::uint64_t offset) {
  if (offset % kRegisterBytes != 0) return nullptr;
  const auto found = std::find_if(table.begin(), table.end(), [&](const RegisterInfo& info) {
    return offset >= info.offset && offset < info.offset + info.count * info.stride();
  });
  return found == table.end() ? nullptr : &*found;
}

std::string register_name(RegisterTable table, std::uint64_t offset) {
  const RegisterInfo* info = find_register(table, offset);
  if (info == nullptr) return fmt::format("{:#05x}", offset);
  std::string name = info->name;
  if (info->count > 1) name += fmt::format("[{}]", (offset - info->offset) / info->stride());
  if (info->stride() > kRegisterBytes) name += is_high_word(*info, offset) ? ".hi" : ".lo";
  return name;
}

std::string describe_fields(const RegisterInfo& info, std::uint32_t value) {
  std::string text;
  for (const FieldInfo& field : info.fields) {
    const std::uint64_t part = RegisterField{0, field.low, field.width}.extract(value);
    const bool qualifies = !field.values.empty() && &field != info.fields.data();  // As a job's fault does its state.
    if (part == 0 && (field.width == 1 || qualifies)) continue;
    text += fmt::format("{}{}", text.empty() ? "" : " ", field.name);
    if (part < field.values.size()) {
      text += fmt::format("={}", field.values[part]);
    } else if (field.width > 1) {
      text += field.width < 16 ? fmt::format("={}", part) : fmt::format("={:#x}", part);
    }
  }
  return text;
}

RegisterFile::RegisterFile(RegisterTable table) : table_(table), words_(table_bytes(table) / kRegisterBytes) {
  reset();
}

void RegisterFile::reset() {
  for (const RegisterInfo& info : table_) {
    const RegisterField whole{info.offset, 0, 8 * info.stride()};
    for (unsigned element = 0; element < info.count; ++element) set(whole[element], info.reset);
  }
}

std::optional<std::uint32_t> RegisterFile::read(std::uint64_t offset) const {
  if (find_register(table_, offset) == nullptr) return std::nullopt;
  return words_[offset / kRegisterBytes];
}

bool RegisterFile::write(std::uint64_t offset, std::uint32_t value) {
  const RegisterInfo* info = find_register(table_, offset);
  if (info == nullptr || info->access == RegisterAccess::kReadOnly) return false;
  std::uint32_t& word = words_[offset / kRegisterBytes];
  if (info->access == RegisterAccess::kReadWrite) word = value & info->mask >> (is_high_word(*info, offset) ? 32 : 0);
  if (info->access == RegisterAccess::kWriteOneToClear) word &= ~value;
  return true;
}

std::uint64_t RegisterFile::get(RegisterField field) const {
  const std::uint32_t first = field.offset / kRegisterBytes;
  const std::uint64_t high = field.bytes() > kRegisterBytes ? words_[first + 1] : 0;
  return field.extract(high << 32 | words_[first]);
}

void RegisterFile::set(RegisterField field, std::uint64_t value) {
  const std::uint32_t first = field.offset / kRegisterBytes;
  const std::uint64_t bits = field.place(value);
  words_[first] = (words_[first] & ~field.mask()) | bits;
  if (field.bytes() > kRegisterBytes) words_[first + 1] = bits >> 32;
}

void RegisterFile::clear(RegisterField first, RegisterField last) {
  std::fill(words_.begin() + first.offset / kRegisterBytes,
            words_.begin() + (last.offset + last.bytes()) / kRegisterBytes, 0);
}

}  // namespace cbar
