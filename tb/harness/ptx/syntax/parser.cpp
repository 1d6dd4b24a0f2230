// The grammar of a PTX file: its directives, functions and statements.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "tb/harness/ptx/syntax/expression_parser.h"

namespace cbar {
namespace {

using Token = PtxToken::Kind;

constexpr auto kSpaces = std::to_array<std::pair<std::string_view, PtxSpace>>({
    {".reg", PtxSpace::kRegister},
    {".param", PtxSpace::kParameter},
    {".local", PtxSpace::kLocal},
    {".shared", PtxSpace::kShared},
    {".global", PtxSpace::kGlobal},
    {".tex", PtxSpace::kGlobal},
    {".const", PtxSpace::kConstant},
});

// Advice to the assembler that changes no result.
constexpr auto kTuning = std::to_array<std::string_view>({".maxnctapersm", ".abi_preserve", ".abi_preserve_control"});

std::string unquote(std::string_view quoted) {
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    const auto is_octal = [&](std::size_t at) { return at < quoted.size() && quoted[at] >= '0' && quoted[at] <= '7'; };
    if (quoted[i] == '\\' && is_octal(i + 1) && is_octal(i + 2) && is_octal(i + 3)) {
      text += static_cast<char>((quoted[i + 1] - '0') * 64 + (quoted[i + 2] - '0') * 8 + (quoted[i + 3] - '0'));
      i += 3;
    } else {
      text += quoted[quoted[i] == '\\' ? ++i : i];
    }
  }
  return text;
}

class Parser {
 public:
  explicit Parser(PtxSyntax& syntax) : syntax_(syntax), lexer_(syntax), values_(lexer_) {}

  void file() {
    if (!lexer_.accept(".version")) lexer_.fail("this is not PTX, which starts with .version; nvcc -ptx makes it");
    lexer_.expect(Token::kNumber, "a version");
    while (!lexer_.at(Token::kEnd)) {
      if (!file_directive() && !annotation()) declaration();
    }
  }

 private:
  using Location = std::array<std::uint32_t, 3>;

  bool file_directive() {
    if (lexer_.accept(".target")) {
      do {
        debug_ |= lexer_.expect(Token::kWord, "a target").text == "debug";
      } while (lexer_.accept(","));
    } else if (lexer_.accept(".address_size")) {
      if (!lexer_.at("64")) lexer_.fail_expecting("64, the only address size that cbar runs");
      lexer_.take();
    } else if (lexer_.accept(".section")) {
      skip_past("}");
    } else if (lexer_.accept(".alias")) {
      const std::string_view alias = lexer_.expect(Token::kWord, "a function").text;
      lexer_.expect(",");
      const auto found = syntax_.function_names.find(lexer_.peek().text);
      if (found == syntax_.function_names.end()) lexer_.fail_expecting("a function that is declared above");
      syntax_.function_names.insert_or_assign(alias, std::uint32_t{found->second});
      lexer_.take();
      lexer_.expect(";");
    } else {
      return false;
    }
    return true;
  }

  // What may stand both inside and outside a function.
  bool annotation() {
    if (lexer_.accept(".pragma")) {
      while (!lexer_.at(";") && !lexer_.at(Token::kEnd)) {
        if (lexer_.take().text == "\"nounroll\"") stays_rolled_ = true;
      }
      lexer_.expect(";");
    } else if (lexer_.accept(".file")) {
      const std::uint32_t number = values_.count();
      syntax_.files[number] = unquote(lexer_.expect(Token::kString, "a file name").text);
      while (lexer_.accept(",")) lexer_.take();
    } else if (lexer_.accept(".loc")) {
      location();
    } else {
      return false;
    }
    return true;
  }

  void location() {
    const auto read = [this] { return Location{values_.count(), values_.count(), values_.count()}; };
    const Location here = read();
    const auto add = [this](const Location& place, std::uint32_t caller) {
      syntax_.locations.push_back({place[0], place[1], caller});
      return location_numbers_[place] = syntax_.locations.size() - 1;
    };
    std::uint32_t caller = 0;
    if (lexer_.accept(",")) {
      lexer_.expect("function_name");
      skip_past("inlined_at");
      const Location site = read();
      caller = location_numbers_.contains(site) ? location_numbers_[site] : add(site, 0);
    } else if (debug_ && here[1] != 0) {
      caller = guess_caller(here);
    }
    const std::uint32_t number = add(here, caller);
    if (here[1] != 0) location_ = number;
  }

  // Under -G inlined code names no caller. The last line in the function's own file stands in for it.
  std::uint32_t guess_caller(const Location& here) {
    if (own_line_.line == 0 || own_line_.file == here[0]) {
      own_line_ = {.file = here[0], .line = here[1], .or_later = true};
      return 0;
    }
    syntax_.locations.push_back(own_line_);
    return syntax_.locations.size() - 1;
  }

  void skip_past(std::string_view end) {
    while (!lexer_.at(end) && !lexer_.at(Token::kEnd)) lexer_.take();
    lexer_.expect(end);
  }

  std::optional<PtxSpace> space() {
    for (const auto& [name, value] : kSpaces) {
      if (lexer_.accept(name)) return value;
    }
    return std::nullopt;
  }

  // Returns whether it is .extern.
  bool linkage() {
    if (lexer_.accept(".extern")) return true;
    if (!lexer_.accept(".visible") && !lexer_.accept(".weak")) lexer_.accept(".common");
    return false;
  }

  void declaration() {
    const bool is_extern = linkage();
    if (lexer_.at(".entry") || lexer_.at(".func")) return function();
    if (lexer_.at(".reg") || lexer_.at(".param") || lexer_.at(".local")) {
      lexer_.fail(fmt::format("{} variables belong inside a function", lexer_.peek().text));
    }
    variables(syntax_.globals, is_extern);
  }

  void variables(PtxScope& scope, bool is_extern) {
    const std::optional<PtxSpace> where = space();
    if (!where) lexer_.fail_expecting("a declaration");
    PtxVariable type = values_.variable_type(*where);
    type.is_extern = is_extern;
    do {
      declare(scope, values_.variable(type));
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void declare(PtxScope& scope, PtxVariable variable) {
    if (variable.range && variable.space != PtxSpace::kRegister) {
      syntax_.fail(variable.line, "only registers can be declared as a range");
    }
    const auto [entry, is_new] =
        (variable.range ? scope.ranges : scope.names).emplace(variable.name, scope.variables.size());
    if (is_new) {
      scope.variables.push_back(std::move(variable));
    } else if (scope.variables[entry->second].is_extern) {
      scope.variables[entry->second] = std::move(variable);
    } else if (!variable.is_extern) {
      syntax_.fail(variable.line, fmt::format("'{}' is declared twice", variable.name));
    }
  }

  void function() {
    const bool in_all_functions = stays_rolled_;
    PtxFunction result{
        .line = lexer_.peek().line, .is_kernel = lexer_.take().text == ".entry", .scopes = std::vector<PtxScope>(1)};
    if (lexer_.accept(".attribute")) {
      skip_past(")");
      lexer_.accept(")");
    }
    if (!result.is_kernel) parameters(result);
    result.results = result.scopes[0].variables.size();
    result.name = lexer_.expect(Token::kWord, "a function's name").text;
    parameters(result);
    KernelInfo info = attributes();
    if (info.blocks_are_clusters && !(result.is_kernel && info.required_block && info.required_cluster)) {
      syntax_.fail(result.line, ".blocksareclusters needs a kernel with .reqntid and .reqnctapercluster");
    }
    result.has_body = !lexer_.accept(";");
    location_ = 0;
    own_line_ = {};
    all_stay_rolled_ = std::exchange(stays_rolled_, false);
    if (result.has_body) block(result, 0);
    stays_rolled_ = in_all_functions;
    if (result.has_body && result.is_kernel) add_kernel(result, std::move(info));

    const auto [entry, is_new] = syntax_.function_names.emplace(result.name, syntax_.functions.size());
    if (is_new) return syntax_.functions.push_back(std::move(result));
    PtxFunction& earlier = syntax_.functions[entry->second];
    if (!result.has_body) return;
    if (earlier.has_body) syntax_.fail(result.line, fmt::format("'{}' is defined twice", result.name));
    earlier = std::move(result);
  }

  void parameters(PtxFunction& function) {
    if (!lexer_.accept("(") || lexer_.accept(")")) return;
    do {
      const bool in_register = !function.is_kernel && lexer_.accept(".reg");
      if (!in_register) lexer_.expect(".param");
      const PtxSpace where = in_register ? PtxSpace::kRegister : PtxSpace::kParameter;
      declare(function.scopes[0], values_.variable(values_.variable_type(where)));
    } while (lexer_.accept(","));
    lexer_.expect(")");
  }

  Dim3 shape() {
    Dim3 result{.x = values_.count()};
    if (lexer_.accept(",")) result.y = values_.count();
    if (lexer_.accept(",")) result.z = values_.count();
    if (result.x == 0 || result.y == 0 || result.z == 0) lexer_.fail("a shape cannot have a side of 0");
    return result;
  }

  KernelInfo attributes() {
    KernelInfo info;
    for (;;) {
      if (lexer_.accept(".reqntid")) {
        info.required_block = shape();
      } else if (lexer_.accept(".maxntid")) {
        info.max_block = shape();
      } else if (lexer_.accept(".reqnctapercluster")) {
        info.required_cluster = shape();
      } else if (lexer_.accept(".maxclusterrank")) {
        info.max_cluster = values_.count();
      } else if (lexer_.accept(".explicitcluster")) {
        info.explicit_cluster = true;
      } else if (lexer_.accept(".blocksareclusters")) {
        info.blocks_are_clusters = true;
      } else if (lexer_.accept(".maxnreg")) {
        info.max_registers = values_.count();
      } else if (lexer_.accept(".minnctapersm")) {
        info.min_blocks = values_.count();
      } else if (std::any_of(kTuning.begin(), kTuning.end(), [this](auto name) { return lexer_.accept(name); })) {
        values_.count();
      } else if (!lexer_.accept(".noreturn") && !annotation()) {
        return info;
      }
    }
  }

  void add_kernel(const PtxFunction& function, KernelInfo info) {
    info.name = function.name;
    info.line = function.line;
    for (const PtxVariable& parameter : function.scopes[0].variables) {
      const std::uint64_t offset = align_to(info.parameter_bytes, parameter.alignment);
      if (offset + parameter.bytes > PtxLimits::kParameterBytes) {
        syntax_.fail(parameter.line,
                     fmt::format("a kernel's parameters are limited to {} bytes", PtxLimits::kParameterBytes));
      }
      info.parameters.push_back({.name = std::string(parameter.name),
                                 .type = std::string(parameter.type->name),
                                 .offset = static_cast<std::uint32_t>(offset),
                                 .bytes = static_cast<std::uint32_t>(parameter.bytes),
                                 .is_array = parameter.is_array || parameter.vector_width > 1});
      info.parameter_bytes = offset + parameter.bytes;
    }
    syntax_.kernels.push_back(std::move(info));
  }

  void block(PtxFunction& function, std::uint32_t parent) {
    const PtxNesting nesting(lexer_, depth_);
    lexer_.expect("{");
    const std::uint32_t scope = function.scopes.size();
    function.scopes.push_back({.parent = parent});
    while (!lexer_.accept("}")) {
      if (lexer_.at("{")) {
        block(function, scope);
      } else if (lexer_.at(Token::kEnd)) {
        lexer_.fail_expecting(fmt::format("the rest of '{}'", function.name));
      } else if (!lexer_.at(Token::kDirective)) {
        if (!lexer_.accept(";")) statement(function, scope);
      } else if (!annotation()) {
        const bool is_extern = linkage();
        variables(function.scopes[scope], is_extern);
      }
    }
  }

  void statement(PtxFunction& function, std::uint32_t scope) {
    const char* const begin = lexer_.peek().text.data();
    PtxStatement result{.scope = scope, .line = lexer_.peek().line, .location = location_};
    if (lexer_.accept("@")) {
      const bool negated = lexer_.accept("!");
      const std::string_view name = lexer_.expect(Token::kWord, "a predicate").text;
      result.guard = PtxExpression{.kind = PtxExpression::Kind::kName, .negated = negated, .name = name};
    }
    std::string_view word = lexer_.expect(Token::kWord, "an instruction").text;
    if (!result.guard && lexer_.accept(":")) return label(function, scope, word);

    result.stays_rolled = std::exchange(stays_rolled_, false) || all_stay_rolled_;
    result.mnemonic = word.substr(0, word.find('.'));
    for (word.remove_prefix(result.mnemonic.size()); !word.empty();
         word.remove_prefix(result.modifiers.back().size() + 1)) {
      result.modifiers.push_back(word.substr(1, word.find('.', 1) - 1));
    }
    while (lexer_.at(Token::kDirective)) result.modifiers.push_back(lexer_.take().text.substr(1));
    if (!lexer_.at(";")) {
      do {
        result.operands.push_back(values_.operand(result.mnemonic == "call"));
      } while (lexer_.accept(","));
    }
    if (!lexer_.at(";") && lexer_.peek().line > result.line && !lexer_.at(Token::kEnd)) {
      syntax_.fail(result.line, "expected ';' after this instruction");
    }
    result.text = {begin, lexer_.expect(";").text.end()};
    function.statements.push_back(std::move(result));
  }

  void label(PtxFunction& function, std::uint32_t scope, std::string_view name) {
    const auto [entry, is_new] = function.scopes[scope].labels.try_emplace(name);
    if (!is_new) lexer_.fail(fmt::format("the label '{}' is defined twice", name));
    entry->second.statement = function.statements.size();
    if (lexer_.accept(".callprototype")) return skip_past(";");
    if (!lexer_.accept(".branchtargets") && !lexer_.accept(".calltargets")) return;
    do {
      entry->second.targets.push_back(values_.expression());
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  PtxSyntax& syntax_;
  PtxLexer lexer_;
  PtxExpressionParser values_;
  std::uint32_t depth_ = 0;
  bool debug_ = false;
  bool stays_rolled_ = false;     // A pragma says so of the next statement or, outside a body, of whole functions,
  bool all_stay_rolled_ = false;  // such as this one.
  PtxLocation own_line_;
  std::uint32_t location_ = 0;
  std::map<Location, std::uint32_t> location_numbers_;  // as last seen
};

}  // namespace

void parse_ptx(PtxSyntax& syntax) { Parser(syntax).file(); }

}  // namespace cbar
