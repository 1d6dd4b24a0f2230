// A PTX file as it was written, before any instruction is understood. Names are views of the file's text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tb/harness/ptx/module.h"
#include "tb/harness/ptx/syntax/types.h"

namespace cbar {

// An operand, or an element of an initializer.
struct PtxExpression {
  enum class Kind : std::uint8_t {
    kInteger,
    kDouble,   // `value` has the bits
    kSingle,   // written as 0fXXXXXXXX; `value` has the bits
    kName,     // plus the offset in `value`
    kAddress,  // [items]
    kVector,   // {items}
    kList,     // (items)
    kPair,     // first|second
  };

  Kind kind = Kind::kInteger;
  bool negated = false;  // by ! or -
  bool generic = false;  // generic(name)
  bool is_unsigned = false;
  std::string_view name;
  std::uint64_t value = 0;
  std::uint64_t byte_mask = 0;  // 0xFF00(name) takes one byte of an address
  std::vector<PtxExpression> items;

  bool is_number() const { return kind <= Kind::kSingle; }

  // A number's bits as a value of `type`.
  std::uint64_t bits_as(const PtxType& type) const;
};

// A part of an initializer that is an address.
struct PtxRelocation {
  std::uint64_t offset = 0;
  PtxExpression address;
};

struct PtxVariable {
  std::string_view name;
  PtxSpace space = PtxSpace::kRegister;
  const PtxType* type = nullptr;
  std::uint32_t line = 0;
  std::uint32_t vector_width = 1;
  std::uint32_t alignment = 1;
  std::uint64_t bytes = 0;
  std::optional<std::uint32_t> range;  // %r<5> declares %r0 to %r4
  bool is_array = false;
  bool is_extern = false;
  std::vector<std::uint8_t> initial;  // the rest is zero
  std::vector<PtxRelocation> relocations;
};

struct PtxLabel {
  std::uint32_t statement = 0;
  std::vector<PtxExpression> targets;  // of .branchtargets and .calltargets
};

// The names declared between one pair of braces.
struct PtxScope {
  std::optional<std::uint32_t> parent;
  std::vector<PtxVariable> variables;
  std::unordered_map<std::string_view, std::uint32_t> names;   // into `variables`
  std::unordered_map<std::string_view, std::uint32_t> ranges;  // the same, by prefix
  std::unordered_map<std::string_view, PtxLabel> labels;
};

// A line of a .file, as a .loc gives it.
struct PtxLocation {
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::uint32_t caller = 0;  // if the line was inlined, an earlier location
  bool or_later = false;
};

struct PtxStatement {
  std::string_view text;
  std::string_view mnemonic;
  std::vector<std::string_view> modifiers;  // without their dots
  std::vector<PtxExpression> operands;
  std::optional<PtxExpression> guard;
  std::uint32_t scope = 0;
  std::uint32_t line = 0;
  std::uint32_t location = 0;
  bool stays_rolled = false;  // .pragma "nounroll" covers a loop that starts here
};

struct PtxFunction {
  std::string_view name;
  std::uint32_t line = 0;
  bool is_kernel = false;
  bool has_body = false;
  std::uint32_t results = 0;     // scope 0 declares the results, then the parameters; scope 1 is the body
  std::vector<PtxScope> scopes;  // a parent precedes its children
  std::vector<PtxStatement> statements;
};

struct PtxSyntax {
  std::string file_name;
  std::string text;
  PtxScope globals;
  std::vector<PtxFunction> functions;
  std::unordered_map<std::string_view, std::uint32_t> function_names;
  std::unordered_map<std::uint32_t, std::string> files;
  std::vector<PtxLocation> locations = {{}};  // the first stands for none
  std::vector<KernelInfo> kernels;

  // Throws a PtxError that quotes the line.
  [[noreturn]] void fail(std::uint32_t line, const std::string& cause) const;
};

// Fills in everything else from the file's name and text.
void parse_ptx(PtxSyntax& syntax);

// A C++ name as it was written, or the name itself if it is not mangled.
std::string demangle_ptx_name(std::string_view name);

// Text from a file, made fit for one line of a message.
std::string printable_ptx(std::string_view text);

}  // namespace cbar
