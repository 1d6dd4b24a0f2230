#include "tb/env/files/input_error.h"

#include <strings.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace cbar {
namespace {

// Swapping two neighbours is one slip, and case is none.
std::size_t edit_distance(std::string_view typed, std::string_view known) {
  const auto same = [&](std::size_t i, std::size_t k) { return strncasecmp(&typed[i - 1], &known[k - 1], 1) == 0; };
  std::vector table(typed.size() + 1, std::vector<std::size_t>(known.size() + 1));
  std::iota(table[0].begin(), table[0].end(), 0);
  for (std::size_t i = 1; i <= typed.size(); ++i) {
    table[i][0] = i;
    for (std::size_t k = 1; k <= known.size(); ++k) {
      table[i][k] = std::min({table[i - 1][k] + 1, table[i][k - 1] + 1, table[i - 1][k - 1] + (same(i, k) ? 0 : 1)});
      if (i > 1 && k > 1 && same(i, k - 1) && same(i - 1, k))
        table[i][k] = std::min(table[i][k], table[i - 2][k - 2] + 1);
    }
  }
  return table.back().back();
}

}  // namespace

std::string printable(std::string_view text, std::size_t limit) {
  std::string shown;
  std::int64_t next = 0;
  while (next < std::ssize(text) && shown.size() < limit) {
    const std::int64_t first = next;
    UChar32 character = 0;
    U8_NEXT(text, next, std::ssize(text), character);
    const bool hidden = character < 0 || u_isISOControl(character);
    shown += hidden ? (character == '\t' ? " " : "?") : text.substr(first, next - first);
  }
  return next < std::ssize(text) ? shown + "..." : shown;
}

std::string suggest(std::string_view word, const std::vector<std::string>& known) {
  if (known.empty()) return "there are none";
  constexpr std::size_t kLongestWord = 64;
  const auto distance = [&](std::string_view other) {
    return edit_distance(word.substr(0, kLongestWord), other.substr(0, kLongestWord));
  };
  const std::string& nearest =
      *std::min_element(known.begin(), known.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
  if (distance(nearest) <= std::min<std::size_t>(word.size() / 2, 2)) {
    return "did you mean '" + printable(nearest) + "'?";
  }
  std::string list = "expected " + known.front();
  for (std::size_t i = 1; i < known.size(); ++i) list += (i + 1 == known.size() ? " or " : ", ") + known[i];
  return printable(list, 600);
}

}  // namespace cbar
