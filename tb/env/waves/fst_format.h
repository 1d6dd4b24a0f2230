// The part of GTKWave's FST format that cbar uses. Verilator's copy of GTKWave's library cannot stand in for this: its
// interface has changed twice, and the newest has no reader.
//
// A file is a sequence of sections: a type byte, a length that includes itself, and a body. Fixed numbers are 64 bits
// and big-endian, and the others LEB128. The header comes first, then sections of changes, then widths and hierarchy.
// A section of changes holds: its first and last time, and the bytes needed to unpack it; every value at its start, as
// digits; for each variable a chain of its changes; where each chain is; and the times that the chains count in.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cbar::fst {

enum Section : std::uint8_t { kHeader = 0, kWidths = 3, kHierarchy = 6, kHierarchyPackedTwice = 7, kChanges = 8 };

// What an entry of the hierarchy begins with. The numbers below kAttribute are types of variable.
enum Entry : std::uint8_t { kWire = 16, kString = 21, kAttribute = 252, kAttributeEnd, kScope, kScopeEnd };

inline constexpr std::size_t kVersionBytes = 128;
inline constexpr char kPackedByLz4 = '4';

}  // namespace cbar::fst
