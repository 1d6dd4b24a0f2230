#include "tb/apps/regress/trial_result.h"

#include <cctype>

namespace cbar {

std::string failure_cause(const TrialResult& result) {
  std::string cause;
  int depth = 0;
  bool in_number = false;
  for (const unsigned char letter : result.message.substr(0, result.message.find('\n'))) {
    const bool was_in_number = in_number;
    const bool in_word =
        !cause.empty() && (std::isalpha(static_cast<unsigned char>(cause.back())) || cause.back() == '_');
    in_number = was_in_number ? std::isalnum(letter) != 0 : std::isdigit(letter) != 0 && !in_word;
    if (letter == '}') --depth;
    if (depth <= 0 && !(in_number && was_in_number)) cause += in_number ? '#' : static_cast<char>(letter);
    if (letter == '{') ++depth;
  }
  return cause;
}

}  // namespace cbar
