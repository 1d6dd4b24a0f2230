// The values that polled memory has had, look after look. A semaphore goes back and forth within bounds, and a count
// that is on its way somewhere does not.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <unordered_map>

namespace cbar {

class PolledWords {
 public:
  // Returns whether a word is new, or has left the range that it has had.
  bool note(std::span<const std::uint8_t> bytes) {
    bool widened = false;
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::int32_t)) {
      std::int32_t value = 0;
      std::memcpy(&value, &bytes[at], std::min(sizeof value, bytes.size()));
      const auto [entry, added] = words_.try_emplace(&bytes[at], Word{value, value, value});
      widened |= entry->second.move_to(value) || added;
    }
    return widened;
  }

  // Whether a word has mostly moved one way since forget_moves, as on the second use of a counter.
  bool drifts() const {
    return std::any_of(words_.begin(), words_.end(), [](const auto& entry) {
      return entry.second.moves > 1 + entry.second.turns * kMostMovesForEachTurn;
    });
  }

  void forget_moves() {
    for (auto& [place, word] : words_) word.moves = word.turns = 0;
  }
  void clear() { words_.clear(); }

 private:
  static constexpr unsigned kMostMovesForEachTurn = 4;

  struct Word {
    std::int32_t latest = 0;
    std::int32_t least = 0;
    std::int32_t most = 0;
    bool rising = false;
    unsigned moves = 0;
    unsigned turns = 0;

    bool move_to(std::int32_t value) {
      if (value == latest) return false;
      const bool widens = value < least || value > most;
      if (moves++ != 0 && rising != (value > latest)) ++turns;
      *this = {value, std::min(least, value), std::max(most, value), value > latest, moves, turns};
      return widens;
    }
  };

  std::unordered_map<const std::uint8_t*, Word> words_;
};

}  // namespace cbar
