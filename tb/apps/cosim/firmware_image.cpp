#include "tb/apps/cosim/firmware_image.h"

#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>
#include <memory>

#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

constexpr const char* kRemedy = "compile with -march=rv32imac -mabi=ilp32, as cbar_firmware() does";

void require(bool holds, std::string_view damage) {
  if (!holds) throw InputError(fmt::format("the ELF file is damaged: {}; build it again", damage));
}

bool fits(std::uint64_t offset, std::uint64_t size, const std::string& file) { return offset + size <= file.size(); }

GElf_Ehdr read_header(Elf* elf, const std::string& file) {
  if (!file.starts_with(ELFMAG)) throw InputError("not an ELF file; give the output of the RISC-V linker");
  GElf_Ehdr header{};
  require(elf != nullptr && gelf_getehdr(elf, &header) != nullptr, "its header is cut short or invalid");
  if (header.e_machine != EM_RISCV || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw InputError("the ELF file is not for RISC-V; build it with riscv64-unknown-elf-gcc");
  }
  if (header.e_ident[EI_CLASS] != ELFCLASS32) throw InputError(fmt::format("the ELF file is 64-bit; {}", kRemedy));
  if ((header.e_flags & EF_RISCV_FLOAT_ABI) != EF_RISCV_FLOAT_ABI_SOFT) {
    throw InputError(fmt::format("the ELF file needs floating-point registers; {}", kRemedy));
  }
  if (header.e_type != ET_EXEC) throw InputError("the ELF file is not an executable; link it, with cbar.ld");
  require(fits(header.e_phoff, header.e_phnum * sizeof(Elf32_Phdr), file) &&
              fits(header.e_shoff, header.e_shnum * sizeof(Elf32_Shdr), file),
          "it ends before its tables do");
  return header;
}

std::vector<FirmwareSegment> read_segments(Elf* elf, const GElf_Ehdr& header, const std::string& file) {
  std::vector<FirmwareSegment> segments;
  for (int number = 0; number < header.e_phnum; ++number) {
    GElf_Phdr segment{};
    require(gelf_getphdr(elf, number, &segment) != nullptr, "a program header cannot be read");
    if (segment.p_type != PT_LOAD || segment.p_memsz == 0) continue;
    require(segment.p_filesz <= segment.p_memsz && fits(segment.p_offset, segment.p_filesz, file),
            "a segment lies outside it");
    segments.push_back({static_cast<std::uint32_t>(segment.p_paddr), static_cast<std::uint32_t>(segment.p_memsz),
                        file.substr(segment.p_offset, segment.p_filesz)});
  }
  return segments;
}

bool is_in_code(Elf* elf, const GElf_Sym& symbol) {
  GElf_Shdr section{};
  return gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section) != nullptr && (section.sh_flags & SHF_EXECINSTR) != 0;
}

void read_symbols(Elf* elf, Elf_Scn* section, std::map<std::uint32_t, FirmwareSymbol>& symbols,
                  std::map<std::string, std::uint32_t>& globals) {
  GElf_Shdr table{};
  require(gelf_getshdr(section, &table) != nullptr, "a section header cannot be read");
  if (table.sh_type != SHT_SYMTAB) return;
  Elf_Data* data = elf_getdata(section, nullptr);
  require(data != nullptr, "its symbol table cannot be read");
  GElf_Sym symbol{};
  for (int number = 0; gelf_getsym(data, number, &symbol) != nullptr; ++number) {
    const char* name = elf_strptr(elf, table.sh_link, symbol.st_name);
    require(name != nullptr, "a symbol has no name");
    if (GELF_ST_BIND(symbol.st_info) != STB_LOCAL && symbol.st_shndx != SHN_UNDEF) globals[name] = symbol.st_value;
    // The assembler's own marks begin with these.
    if (*name == '\0' || *name == '$' || *name == '.' || !is_in_code(elf, symbol)) continue;
    FirmwareSymbol& known = symbols[symbol.st_value];
    if (known.size > 0) continue;
    known = {printable(name), static_cast<std::uint32_t>(symbol.st_value), static_cast<std::uint32_t>(symbol.st_size)};
  }
}

}  // namespace

FirmwareImage::FirmwareImage(std::string file) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(file.data(), file.size()), elf_end);
  const GElf_Ehdr header = read_header(elf.get(), file);
  entry_ = header.e_entry;
  segments_ = read_segments(elf.get(), header, file);
  const auto holds_entry = [&](const FirmwareSegment& in) { return entry_ - in.address < in.bytes.size(); };
  require(entry_ % 2 == 0 && std::any_of(segments_.begin(), segments_.end(), holds_entry),
          fmt::format("its entry point {:#010x} is not in its code", entry_));
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    read_symbols(elf.get(), section, symbols_, globals_);
  }
}

std::optional<std::uint32_t> FirmwareImage::address_of(const std::string& global) const {
  const auto found = globals_.find(global);
  return found != globals_.end() ? std::optional(found->second) : std::nullopt;
}

const FirmwareSymbol* FirmwareImage::symbol_at(std::uint32_t address) const {
  const auto after = symbols_.upper_bound(address);
  if (after == symbols_.begin()) return nullptr;
  const FirmwareSymbol& symbol = std::prev(after)->second;
  if (symbol.size > 0) return address - symbol.address < symbol.size ? &symbol : nullptr;
  const auto holds = [&](const FirmwareSegment& in) { return address - in.address < in.size; };
  return std::any_of(segments_.begin(), segments_.end(), holds) ? &symbol : nullptr;
}

std::string FirmwareImage::symbolic(std::uint32_t address) const {
  const FirmwareSymbol* symbol = symbol_at(address);
  if (symbol == nullptr) return "no symbol";
  return address == symbol->address ? symbol->name : fmt::format("{}+{:#x}", symbol->name, address - symbol->address);
}

std::string FirmwareImage::describe(std::uint32_t address) const {
  return fmt::format("{:#010x} ({})", address, symbolic(address));
}

}  // namespace cbar
