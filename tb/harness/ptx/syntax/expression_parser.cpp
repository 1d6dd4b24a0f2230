#include "tb/harness/ptx/syntax/expression_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

namespace cbar {
namespace {

using Kind = PtxExpression::Kind;
using Token = PtxToken::Kind;
using Word = std::uint64_t;

constexpr std::int64_t as_signed(Word value) { return static_cast<std::int64_t>(value); }

struct Operator {
  std::string_view symbol;
  int precedence;
  Word (*integer)(Word, Word);
  double (*real)(double, double) = nullptr;
  Word (*if_unsigned)(Word, Word) = nullptr;  // Where that differs.
};

constexpr auto kOperators = std::to_array<Operator>({
    {"+", 9, [](Word a, Word b) { return a + b; }, [](double a, double b) { return a + b; }},
    {"-", 9, [](Word a, Word b) { return a - b; }, [](double a, double b) { return a - b; }},
    {"*", 10, [](Word a, Word b) { return a * b; }, [](double a, double b) { return a * b; }},
    {"/", 10, [](Word a, Word b) -> Word { return as_signed(b) == -1 ? 0 - a : as_signed(a) / as_signed(b); },
     [](double a, double b) { return a / b; }, [](Word a, Word b) { return a / b; }},
    {"%", 10, [](Word a, Word b) { return a % b; }},
    {"<<", 8, [](Word a, Word b) { return a << (b & 63); }},
    {">>", 8, [](Word a, Word b) -> Word { return as_signed(a) >> (b & 63); }, nullptr,
     [](Word a, Word b) { return a >> (b & 63); }},
    {"<", 7, [](Word a, Word b) -> Word { return as_signed(a) < as_signed(b); }, nullptr,
     [](Word a, Word b) -> Word { return a < b; }},
    {">", 7, [](Word a, Word b) -> Word { return as_signed(a) > as_signed(b); }, nullptr,
     [](Word a, Word b) -> Word { return a > b; }},
    {"<=", 7, [](Word a, Word b) -> Word { return as_signed(a) <= as_signed(b); }, nullptr,
     [](Word a, Word b) -> Word { return a <= b; }},
    {">=", 7, [](Word a, Word b) -> Word { return as_signed(a) >= as_signed(b); }, nullptr,
     [](Word a, Word b) -> Word { return a >= b; }},
    {"==", 6, [](Word a, Word b) -> Word { return a == b; }},
    {"!=", 6, [](Word a, Word b) -> Word { return a != b; }},
    {"&", 5, [](Word a, Word b) { return a & b; }},
    {"^", 4, [](Word a, Word b) { return a ^ b; }},
    {"|", 3, [](Word a, Word b) { return a | b; }},
    {"&&", 2, [](Word a, Word b) -> Word { return a != 0 && b != 0; }},
    {"||", 1, [](Word a, Word b) -> Word { return a != 0 || b != 0; }},
});

const Operator* find_operator(std::string_view symbol) {
  if (symbol == "," || symbol == ";") return nullptr;
  const auto* found = std::find_if(kOperators.begin(), kOperators.end(), [&](auto& o) { return o.symbol == symbol; });
  return found == kOperators.end() ? nullptr : found;
}

template <class Value, class... Base>
std::optional<Value> whole(std::string_view text, Base... base) {
  Value value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<PtxExpression> read_number(std::string_view text) {
  const auto make = [](Kind kind, std::optional<Word> value) {
    return value ? std::optional(PtxExpression{.kind = kind, .value = *value}) : std::nullopt;
  };
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : '\0';
  if (prefix == 'f' && text.size() == 10) return make(Kind::kSingle, whole<Word>(text.substr(2), 16));
  if (prefix == 'd' && text.size() == 18) return make(Kind::kDouble, whole<Word>(text.substr(2), 16));
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    const std::optional<double> real = whole<double>(text);
    return real ? make(Kind::kDouble, std::bit_cast<Word>(*real)) : std::nullopt;
  }
  const bool has_suffix = text.ends_with('U');
  if (has_suffix) text.remove_suffix(1);
  const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text.starts_with('0') ? 8 : 10;
  std::optional<PtxExpression> result =
      make(Kind::kInteger, whole<Word>(text.substr(base == 16 || base == 2 ? 2 : 0), base));
  if (result) result->is_unsigned = has_suffix || as_signed(result->value) < 0;
  return result;
}

// Which operands and results are unsigned is as in ptxas.
void apply(const Operator& with, PtxExpression& left, const PtxExpression& right) {
  const std::string_view symbol = with.symbol;
  const bool is_shift = symbol == "<<" || symbol == ">>";
  const bool is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
  left.value = (is_unsigned && with.if_unsigned != nullptr ? with.if_unsigned : with.integer)(left.value, right.value);
  const bool gives_truth = !is_shift && (symbol.size() == 2 || symbol == "<" || symbol == ">");
  left.is_unsigned = symbol == "%" || (is_unsigned && !gives_truth);
}

}  // namespace

PtxNesting::PtxNesting(const PtxLexer& lexer, std::uint32_t& depth) : depth_(depth) {
  if (depth_ == PtxLimits::kNesting) lexer.fail(fmt::format("nesting is limited to {} levels", PtxLimits::kNesting));
  ++depth_;
}

PtxExpression PtxExpressionParser::operand(bool in_call) {
  const PtxNesting nesting(lexer_, depth_);
  if (in_call && lexer_.accept("(")) return list(Kind::kList, ")");
  if (lexer_.accept("[")) {
    PtxExpression address = list(Kind::kAddress, "]");
    lexer_.accept(".unified");
    return address;
  }
  if (!lexer_.accept("{")) return expression();
  PtxExpression vector = list(Kind::kVector, "}");
  if (!lexer_.accept("|")) return vector;
  return {.kind = Kind::kPair, .items = {std::move(vector), expression()}};
}

PtxExpression PtxExpressionParser::list(Kind kind, std::string_view closer) {
  PtxExpression result{.kind = kind};
  if (!lexer_.at(closer)) {
    do {
      result.items.push_back(operand());
    } while (lexer_.accept(","));
  }
  lexer_.expect(closer);
  return result;
}

PtxExpression PtxExpressionParser::expression() {
  const PtxNesting nesting(lexer_, depth_);
  PtxExpression condition = binary(1);
  if (!lexer_.accept("?")) return condition;
  if (condition.kind != Kind::kInteger) lexer_.fail("the condition of '?' must be a constant integer");
  PtxExpression if_true = expression();
  lexer_.expect(":");
  PtxExpression if_false = expression();
  return condition.value != 0 ? if_true : if_false;
}

PtxExpression PtxExpressionParser::binary(int precedence) {
  PtxExpression left = unary();
  for (;;) {
    const Operator* found = find_operator(lexer_.peek().text);
    if (found == nullptr || found->precedence < precedence) return left;
    lexer_.take();
    left = combine(std::move(left), found->symbol, binary(found->precedence + 1));
  }
}

PtxExpression PtxExpressionParser::combine(PtxExpression left, std::string_view symbol, PtxExpression right) const {
  const Operator& found = *find_operator(symbol);
  if (symbol == "|" && left.kind == Kind::kName && right.kind == Kind::kName) {
    return {.kind = Kind::kPair, .items = {std::move(left), std::move(right)}};
  }
  if (symbol == "+" && right.kind == Kind::kName) std::swap(left, right);
  const bool offset = left.kind == Kind::kName && (symbol == "+" || symbol == "-");
  if (right.kind == Kind::kInteger && (left.kind == Kind::kInteger || offset)) {
    if (right.value == 0 && (symbol == "/" || symbol == "%")) lexer_.fail("a constant is divided by zero");
    apply(found, left, right);
  } else if (left.kind == Kind::kDouble && right.kind == Kind::kDouble && found.real != nullptr) {
    left.value = std::bit_cast<Word>(found.real(std::bit_cast<double>(left.value), std::bit_cast<double>(right.value)));
  } else {
    lexer_.fail(fmt::format("'{}' needs constants of one type on both sides", symbol));
  }
  return left;
}

PtxExpression PtxExpressionParser::unary() {
  if (!lexer_.at("-") && !lexer_.at("+") && !lexer_.at("!") && !lexer_.at("~")) return primary();
  const PtxNesting nesting(lexer_, depth_);
  const char symbol = lexer_.take().text.front();
  PtxExpression result = unary();
  if (symbol == '+') return result;
  if (result.kind == Kind::kInteger) {
    result.value = symbol == '-' ? 0 - result.value : symbol == '~' ? ~result.value : Word{result.value == 0};
    if (symbol != '-') result.is_unsigned = symbol == '~';
  } else if (result.is_number() && symbol == '-') {
    result.value ^= (result.kind == Kind::kSingle ? kFloat32 : kFloat64).sign();
  } else if (result.kind == Kind::kName && symbol != '~') {
    result.negated = !result.negated;
  } else {
    lexer_.fail(fmt::format("'{}' cannot be applied to this", symbol));
  }
  return result;
}

PtxExpression PtxExpressionParser::primary() {
  const auto parenthesized = [this] {
    PtxExpression inner = expression();
    lexer_.expect(")");
    return inner;
  };
  if (lexer_.accept("(")) {
    const bool is_unsigned = lexer_.accept(".u64");
    if (!is_unsigned && !lexer_.accept(".s64")) return parenthesized();
    const PtxNesting nesting(lexer_, depth_);
    lexer_.expect(")");
    PtxExpression cast = unary();
    cast.is_unsigned = is_unsigned;
    return cast;
  }
  if (lexer_.at(Token::kNumber)) {
    PtxExpression result = number();
    if (result.kind != Kind::kInteger || result.value == 0 || !lexer_.accept("(")) return result;
    PtxExpression masked = parenthesized();
    masked.byte_mask = result.value;
    if (masked.kind == Kind::kInteger) masked.value = (masked.value & result.value) >> std::countr_zero(result.value);
    return masked;
  }
  const std::string_view name = lexer_.expect(Token::kWord, "an operand").text;
  if (name == "WARP_SZ") return {.value = 32};
  if (name != "generic" || !lexer_.accept("(")) return {.kind = Kind::kName, .name = name};
  PtxExpression address = parenthesized();
  address.generic = true;
  return address;
}

PtxExpression PtxExpressionParser::number() {
  const std::optional<PtxExpression> result =
      lexer_.at(Token::kNumber) ? read_number(lexer_.peek().text) : std::nullopt;
  if (!result) lexer_.fail_expecting("a number that fits 64 bits");
  lexer_.take();
  return *result;
}

std::uint32_t PtxExpressionParser::count() {
  const PtxExpression result = number();
  if (result.kind != Kind::kInteger || result.value > UINT32_MAX) lexer_.fail("expected an integer below 2^32");
  return result.value;
}

PtxVariable PtxExpressionParser::variable_type(PtxSpace space) {
  constexpr std::uint32_t kLargestAlignment = 1U << 16;
  PtxVariable result{.space = space};
  bool describes_pointee = false;
  while (lexer_.at(Token::kDirective)) {
    const std::string_view word = lexer_.peek().text.substr(1);
    const PtxType* type = find_ptx_type(word);
    const bool vector = word == "v2" || word == "v4" || word == "v8";
    describes_pointee |= word == "ptr";
    if (type == nullptr && !vector && !describes_pointee && word != "align" && word != "attribute") break;
    lexer_.take();
    if (type != nullptr) result.type = type;
    if (vector) result.vector_width = word[1] - '0';
    if (word == "attribute") {
      for (const std::string_view part : {"(", ".managed", ")"}) lexer_.expect(part);
    } else if (word == "align") {
      const std::uint32_t alignment = count();
      if (!std::has_single_bit(alignment) || alignment > kLargestAlignment) {
        lexer_.fail(fmt::format("an alignment must be a power of two up to {}", kLargestAlignment));
      }
      if (!describes_pointee) result.alignment = alignment;
    }
  }
  if (result.type == nullptr) lexer_.fail_expecting("a type");
  result.bytes = result.type->bytes() * result.vector_width;
  result.alignment = std::max<std::uint32_t>(result.alignment, result.bytes);
  return result;
}

PtxVariable PtxExpressionParser::variable(PtxVariable result) {
  result.line = lexer_.peek().line;
  result.name = lexer_.expect(Token::kWord, "a name").text;
  if (lexer_.accept("<")) {
    result.range = count();
    lexer_.expect(">");
  }
  std::vector<Word> dimensions;
  while (lexer_.accept("[")) {
    const PtxExpression size = lexer_.at("]") ? PtxExpression{} : expression();
    if (size.kind != Kind::kInteger) lexer_.fail("an array's size must be a constant integer");
    dimensions.push_back(size.value);
    lexer_.expect("]");
  }
  result.is_array = !dimensions.empty();
  if (result.vector_width > 1) dimensions.push_back(result.vector_width);

  // strides[i] is the size of what the braces at depth i enclose.
  constexpr Word kLargest = Word{1} << 40;
  std::vector<Word> strides(dimensions.size() + 1, result.type->bytes());
  for (std::size_t i = dimensions.size(); i-- > 0;) {
    if (__builtin_mul_overflow(strides[i + 1], dimensions[i], &strides[i]) || strides[i] > kLargest) {
      lexer_.fail(fmt::format("'{}' is larger than any memory", result.name));
    }
  }
  result.bytes = strides.front();
  if (!lexer_.accept("=")) return result;
  if (result.space != PtxSpace::kGlobal && result.space != PtxSpace::kConstant) {
    lexer_.fail("only .global and .const variables can have an initializer");
  }
  if (result.type->name.ends_with("ref")) {
    while (lexer_.take().text != "}") {
    }
    return result;
  }
  const Word end = initializer(result, strides, 0, 0);
  if (result.bytes == 0) result.bytes = end;
  return result;
}

// Returns the offset after the last element.
Word PtxExpressionParser::initializer(PtxVariable& variable, const std::vector<Word>& strides, std::size_t level,
                                      Word offset) {
  if (level + 1 == strides.size() || !lexer_.accept("{")) {
    initial_value(variable, offset);
    return offset + strides.back();
  }
  const PtxNesting nesting(lexer_, depth_);
  Word end = offset;
  if (!lexer_.at("}")) {
    do {
      if (strides[level] != 0 && end >= offset + strides[level]) {
        lexer_.fail(fmt::format("'{}' has more initial values than elements", variable.name));
      }
      end = initializer(variable, strides, level + 1, end);
    } while (lexer_.accept(","));
  }
  lexer_.expect("}");
  return std::max(end, offset + strides[level]);
}

void PtxExpressionParser::initial_value(PtxVariable& variable, Word offset) {
  PtxExpression value = expression();
  const Word end = std::max<Word>(offset + variable.type->bytes(), variable.initial.size());
  initial_bytes_ += end - variable.initial.size();
  if (initial_bytes_ > PtxLimits::kFileBytes) {
    lexer_.fail(fmt::format("a file's initializers are limited to {} MiB", PtxLimits::kFileBytes >> 20));
  }
  variable.initial.resize(end);
  if (value.kind == Kind::kName) {
    variable.relocations.push_back({offset, std::move(value)});
  } else if (value.is_number()) {
    const Word bits = value.bits_as(*variable.type);
    std::memcpy(&variable.initial[offset], &bits, std::min<std::size_t>(variable.type->bytes(), sizeof bits));
  } else {
    lexer_.fail("an initial value must be a number or an address");
  }
}

}  // namespace cbar
