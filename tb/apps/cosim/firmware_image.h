// A firmware ELF file: what to put into memory, where to start, and the names of its functions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cbar {

struct FirmwareSegment {
  std::uint32_t address = 0;
  std::uint32_t size = 0;  // In memory, where zeros follow the bytes.
  std::string bytes;
};

struct FirmwareSymbol {
  std::string name;
  std::uint32_t address = 0;
  std::uint32_t size = 0;  // Zero for a label, which reaches to the next symbol.
};

class FirmwareImage {
 public:
  // Throws InputError unless the file is a whole executable for the control processor.
  explicit FirmwareImage(std::string file);

  std::uint32_t entry() const { return entry_; }
  const std::vector<FirmwareSegment>& segments() const { return segments_; }

  std::optional<std::uint32_t> address_of(const std::string& global) const;

  const FirmwareSymbol* symbol_at(std::uint32_t address) const;  // Null if there is none.
  std::string symbolic(std::uint32_t address) const;             // "main+0x1c", or "no symbol".
  std::string describe(std::uint32_t address) const;             // "0x8004001c (main+0x1c)".

 private:
  std::uint32_t entry_ = 0;
  std::vector<FirmwareSegment> segments_;
  std::map<std::uint32_t, FirmwareSymbol> symbols_;  // Those in code.
  std::map<std::string, std::uint32_t> globals_;
};

}  // namespace cbar
