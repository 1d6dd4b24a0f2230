#include "tb/harness/ptx/syntax/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace cbar {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$'; }
bool is_word(char c) { return is_letter(c) || is_digit(c); }

constexpr std::string_view kSymbols = ",;:{}[]()<>=+-*/%&|^~!?@";
constexpr std::array<std::string_view, 8> kPairs = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};

}  // namespace

PtxLexer::PtxLexer(const PtxSyntax& syntax) : syntax_(syntax), rest_(syntax.text) { advance(); }

PtxToken PtxLexer::take() {
  if (at(PtxToken::Kind::kEnd)) fail_expecting("more");
  const PtxToken token = token_;
  advance();
  return token;
}

PtxToken PtxLexer::expect(PtxToken::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expecting(what);
  return take();
}

PtxToken PtxLexer::expect(std::string_view text) {
  if (!at(text)) fail_expecting(fmt::format("'{}'", text));
  return take();
}

bool PtxLexer::accept(std::string_view text) {
  if (!at(text)) return false;
  advance();
  return true;
}

void PtxLexer::fail_expecting(std::string_view what) const {
  // A file that was cut short may end in the middle of a token.
  if (rest_.empty()) fail(fmt::format("expected {}, but the file ends here; is it truncated?", what));
  fail(fmt::format("expected {}, not '{}'", what, printable_ptx(token_.text)));
}

void PtxLexer::skip(std::size_t count) {
  const std::string_view skipped = rest_.substr(0, count);
  line_ += std::count(skipped.begin(), skipped.end(), '\n');
  rest_.remove_prefix(skipped.size());
}

void PtxLexer::skip_blanks() {
  while (!rest_.empty()) {
    const char c = rest_.front();
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      skip(1);
    } else if (rest_.starts_with("//") || rest_.starts_with("#line") ||
               (rest_.starts_with("# ") && is_digit(ahead(2)))) {
      skip(rest_.find('\n'));
    } else if (rest_.starts_with("/*")) {
      const std::size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) syntax_.fail(line_, "this comment never ends; is the file truncated?");
      skip(end + 2);
    } else {
      return;
    }
  }
}

std::size_t PtxLexer::word_length(bool with_dots) const {
  std::size_t length = 1;
  for (;;) {
    if (is_word(ahead(length)) || (with_dots && ahead(length) == '.' && is_word(ahead(length + 1)))) {
      ++length;
    } else if (ahead(length) == ':' && ahead(length + 1) == ':') {
      length += 2;
    } else {
      return length;
    }
  }
}

std::size_t PtxLexer::number_length() const {
  const bool decimal = ahead(0) != '0' || !is_letter(ahead(1)) || ahead(1) == 'e';
  std::size_t length = 1;
  for (;; ++length) {
    const char c = ahead(length);
    const bool exponent_sign = decimal && (c == '+' || c == '-') && (rest_[length - 1] | ' ') == 'e';
    if (!is_word(c) && c != '.' && !exponent_sign) return length;
  }
}

std::size_t PtxLexer::string_length() const {
  for (std::size_t length = 1; length < rest_.size() && rest_[length] != '\n'; ++length) {
    if (rest_[length] == '"') return length + 1;
    if (rest_[length] == '\\') ++length;
  }
  syntax_.fail(line_, "this string never ends; is the file truncated?");
}

void PtxLexer::advance() {
  using enum PtxToken::Kind;
  skip_blanks();
  if (rest_.empty()) {
    token_ = {kEnd, {}, token_.line};
    return;
  }
  const auto cut = [this](PtxToken::Kind kind, std::size_t length) {
    token_ = {kind, rest_.substr(0, length), line_};
    rest_.remove_prefix(length);
  };
  const char c = rest_.front();
  if (is_letter(c) || (c == '%' && is_word(ahead(1)))) return cut(kWord, word_length(true));
  if (is_digit(c) || (c == '.' && is_digit(ahead(1)))) return cut(kNumber, number_length());
  if (c == '.') return cut(kDirective, word_length(false));
  if (c == '"') return cut(kString, string_length());
  if (c == '#') syntax_.fail(line_, "cbar has no preprocessor; run the file through cpp first");
  if (kSymbols.find(c) == std::string_view::npos) {
    syntax_.fail(line_, fmt::format("the byte {:#04x} cannot be part of PTX", static_cast<std::uint8_t>(c)));
  }
  cut(kPunctuation, std::find(kPairs.begin(), kPairs.end(), rest_.substr(0, 2)) != kPairs.end() ? 2 : 1);
}

}  // namespace cbar
