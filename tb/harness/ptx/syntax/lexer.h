// Cuts PTX text into tokens, one at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tb/harness/ptx/syntax/syntax.h"

namespace cbar {

struct PtxToken {
  enum class Kind : std::uint8_t {
    kEnd,
    kWord,       // with its dotted suffixes: ld.shared::cta.u32, %tid.x
    kDirective,  // .reg
    kNumber,
    kString,  // with its quotes
    kPunctuation,
  };

  Kind kind = Kind::kEnd;
  std::string_view text;
  std::uint32_t line = 1;
};

class PtxLexer {
 public:
  explicit PtxLexer(const PtxSyntax& syntax);

  const PtxToken& peek() const { return token_; }
  bool at(PtxToken::Kind kind) const { return token_.kind == kind; }
  bool at(std::string_view text) const { return token_.text == text; }

  // These fail at the end of the file. `what` names the token for the message if it is not there.
  PtxToken take();
  PtxToken expect(PtxToken::Kind kind, std::string_view what);
  PtxToken expect(std::string_view text);
  bool accept(std::string_view text);

  [[noreturn]] void fail(const std::string& cause) const { syntax_.fail(token_.line, cause); }
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  char ahead(std::size_t count) const { return count < rest_.size() ? rest_[count] : '\0'; }
  void skip(std::size_t count);
  void skip_blanks();
  std::size_t word_length(bool with_dots) const;
  std::size_t number_length() const;
  std::size_t string_length() const;
  void advance();

  const PtxSyntax& syntax_;
  std::string_view rest_;
  std::uint32_t line_ = 1;
  PtxToken token_;
};

}  // namespace cbar
