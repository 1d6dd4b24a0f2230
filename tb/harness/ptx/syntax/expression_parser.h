// Parses operands and variable declarations, and folds the constant expressions in them.
#pragma once

#include <cstdint>
#include <vector>

#include "tb/harness/ptx/syntax/lexer.h"

namespace cbar {

// Counts one level of recursion for as long as it lives, and refuses a file that goes too deep.
class PtxNesting {
 public:
  PtxNesting(const PtxLexer& lexer, std::uint32_t& depth);
  ~PtxNesting() { --depth_; }
  PtxNesting(const PtxNesting&) = delete;
  PtxNesting& operator=(const PtxNesting&) = delete;

 private:
  std::uint32_t& depth_;
};

class PtxExpressionParser {
 public:
  explicit PtxExpressionParser(PtxLexer& lexer) : lexer_(lexer) {}

  // Parentheses make a list in a call's operands, and group in any other.
  PtxExpression operand(bool in_call = false);
  PtxExpression expression();

  // A plain number, which takes no operator that follows it.
  std::uint32_t count();

  // What follows the state space, up to the name: alignment, vector width and type.
  PtxVariable variable_type(PtxSpace space);

  // The name, its dimensions and its initializer.
  PtxVariable variable(PtxVariable type);

 private:
  PtxExpression list(PtxExpression::Kind kind, std::string_view closer);
  PtxExpression binary(int precedence);
  PtxExpression combine(PtxExpression left, std::string_view symbol, PtxExpression right) const;
  PtxExpression unary();
  PtxExpression primary();
  PtxExpression number();
  std::uint64_t initializer(PtxVariable& variable, const std::vector<std::uint64_t>& strides, std::size_t level,
                            std::uint64_t offset);
  void initial_value(PtxVariable& variable, std::uint64_t offset);

  PtxLexer& lexer_;
  std::uint32_t depth_ = 0;
  std::uint64_t initial_bytes_ = 0;
};

}  // namespace cbar
