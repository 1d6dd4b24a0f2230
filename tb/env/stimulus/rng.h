// The random choices of the stimulus. The standard distributions differ between libraries, so none is used. A seed may
// still mean something else under another compiler, which may order two draws of one expression differently.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "sc_models/ports/opcodes.h"

namespace cbar {

class Rng {
 public:
  explicit Rng(std::uint64_t seed) : state_(seed) { state_ = bits(); }

  // SplitMix64.
  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }

  unsigned below(std::uint64_t limit) { return static_cast<unsigned>((bits() >> 32) * limit >> 32); }
  unsigned between(unsigned low, unsigned high) { return low + below(high - low + 1); }
  bool percent(unsigned chance) { return chance != 0 && below(100) < chance; }
  bool once_in(unsigned times) { return times != 0 && below(times) == 0; }

  // Favours both ends, where the bugs are, and small numbers, which keep a run short.
  unsigned skewed(unsigned low, unsigned high) {
    if (once_in(8)) return percent(50) ? low : high;
    return between(low, between(low, high));
  }

  // A power of two or a neighbour of one, from 1 to `most`: there a carry runs furthest, or one bit alone is set.
  unsigned corner(unsigned most) {
    const unsigned power = 1U << below(std::bit_width(most) + 1);
    return std::clamp(power + one_of({0, 0, -1, 1}), 1U, most);
  }

  // A value whose increment by up to `slack` carries into a random bit.
  std::uint64_t before_carry(unsigned width, unsigned slack) {
    return ((bits() | low_bits(between(1, width))) - below(slack)) & low_bits(width);
  }

  // One of the operations for which `wanted` holds.
  template <class Predicate>
  Opcode opcode(Predicate wanted) {
    for (;;) {
      if (const auto drawn = static_cast<Opcode>(below(kOpcodes.size())); wanted(drawn)) return drawn;
    }
  }

  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

  // The position of one set bit.
  unsigned member(std::uint64_t mask) {
    const unsigned start = below(std::bit_width(mask));
    return start + lowest_bit(mask >> start);
  }

  // At least one of the set bits: a single one, a run, or a scattering.
  std::uint64_t some(std::uint64_t mask) {
    const unsigned kept = member(mask);
    return mask & (bit(kept) | one_of({std::uint64_t{0}, low_bits(kept), ~low_bits(kept), bits(), bits()}));
  }

  // Like `some`, but never all of them, so zero if there is only one.
  std::uint64_t part(std::uint64_t mask) {
    const std::uint64_t rest = mask & ~bit(member(mask));
    return rest == 0 ? 0 : some(rest);
  }

  template <class Value>
  void shuffle(std::vector<Value>& values) {
    for (std::size_t left = values.size(); left > 1; --left) std::swap(values[left - 1], values[below(left)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace cbar
