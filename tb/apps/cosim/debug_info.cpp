#include "tb/apps/cosim/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdlib>
#include <optional>
#include <utility>

#include "tb/apps/cosim/instruction.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

constexpr std::size_t kCallersShown = 12;

template <class Value>
using Allocated = std::unique_ptr<Value, void (*)(void*)>;

std::string text_of(const char* text) { return text != nullptr ? printable(text) : "?"; }

Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
  return value;
}

// The scopes that hold an address as the code has them, innermost first.
void find_scopes(Dwarf_Die parent, std::uint32_t address, std::vector<Dwarf_Die>& scopes) {
  Dwarf_Die die;
  for (int end = dwarf_child(&parent, &die); end == 0 && scopes.empty(); end = dwarf_siblingof(&die, &die)) {
    const bool holds = dwarf_haspc(&die, address) > 0;
    if (holds || dwarf_tag(&die) == DW_TAG_namespace) find_scopes(die, address, scopes);
    if (holds) scopes.push_back(die);
  }
}

// A compiler puts the frame's base at an offset from a register, and what it saves at an offset from the base.
std::optional<std::uint32_t> frame_base(Dwarf_Frame* frame, const Hart::Registers& registers) {
  Dwarf_Op* rule = nullptr;
  std::size_t steps = 0;
  if (dwarf_frame_cfa(frame, &rule, &steps) != 0 || steps != 1 || rule->atom != DW_OP_bregx) return std::nullopt;
  return registers[rule->number % registers.size()] + rule->number2;
}

std::optional<std::uint32_t> saved(Dwarf_Frame* frame, int column, std::uint32_t base, const PlainMemory& memory) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* rule = nullptr;
  std::size_t steps = 0;
  const bool known = dwarf_frame_register(frame, column, room.data(), &rule, &steps) == 0;
  if (!known || steps != 2 || rule[1].atom != DW_OP_plus_uconst) return std::nullopt;
  return memory.read<std::uint32_t>(base + rule[1].number);
}

}  // namespace

DebugInfo::DebugInfo(std::string elf_file)
    : file_(std::move(elf_file)),
      elf_(elf_memory(file_.data(), file_.size()), elf_end),
      dwarf_(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr), dwarf_end) {}

std::vector<SourceFrame> DebugInfo::source(std::uint32_t address) const {
  Dwarf_Die unit;
  Dwarf_Line* line = nullptr;
  // The table of address ranges is no help: the linker leaves those of discarded functions in it.
  for (Dwarf_CU* next = nullptr;
       line == nullptr && dwarf_get_units(dwarf_.get(), next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, address) > 0) line = dwarf_getsrc_die(&unit, address);
  }
  Dwarf_Files* files = nullptr;
  if (line == nullptr || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  std::vector<SourceFrame> frames = {{.file = text_of(dwarf_linesrc(line, nullptr, nullptr))}};
  dwarf_lineno(line, &frames.back().line);

  std::vector<Dwarf_Die> scopes;
  find_scopes(unit, address, scopes);
  for (Dwarf_Die& scope : scopes) {
    const bool inlined = dwarf_tag(&scope) == DW_TAG_inlined_subroutine;
    if (inlined || dwarf_tag(&scope) == DW_TAG_subprogram) frames.back().function = text_of(dwarf_diename(&scope));
    if (!inlined) continue;
    frames.push_back({.file = text_of(dwarf_filesrc(files, number_of(scope, DW_AT_call_file), nullptr, nullptr)),
                      .line = static_cast<int>(number_of(scope, DW_AT_call_line))});
  }
  return frames;
}

std::vector<std::uint32_t> DebugInfo::callers(std::uint32_t pc, Hart::Registers registers,
                                              const PlainMemory& memory) const {
  std::vector<std::uint32_t> calls;
  for (bool ra_is_live = true; calls.size() < kCallersShown; calls.push_back(pc)) {
    Dwarf_Frame* found = nullptr;
    dwarf_cfi_addrframe(dwarf_getcfi(dwarf_.get()), pc, &found);
    const Allocated<Dwarf_Frame> frame(found, std::free);
    std::optional<std::uint32_t> next;
    bool interrupted = false;
    if (const std::optional<std::uint32_t> base = frame ? frame_base(found, registers) : std::nullopt) {
      const int column = dwarf_frame_info(found, nullptr, nullptr, nullptr);
      interrupted = column != kReturnAddressRegister;
      next = saved(found, column, *base, memory);
      for (unsigned number = 1; number < registers.size(); ++number) {
        registers[number] = saved(found, static_cast<int>(number), *base, memory).value_or(registers[number]);
      }
      registers[kStackRegister] = *base;
    }
    if (!next && ra_is_live && !interrupted) next = registers[kReturnAddressRegister];
    if (!next || memory.from(*next).empty()) break;
    pc = interrupted ? *next : *next - 2;
    ra_is_live = interrupted;
  }
  return calls;
}

}  // namespace cbar
