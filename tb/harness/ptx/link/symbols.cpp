#include "tb/harness/ptx/link/symbols.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "tb/harness/ptx/program.h"

namespace cbar {
namespace {

PtxName find_in_scope(const PtxScope& scope, std::string_view name) {
  if (const auto found = scope.names.find(name); found != scope.names.end()) return {&scope.variables[found->second]};
  // The prefix of a range may itself end in digits.
  constexpr std::size_t kLongestNumber = 10;
  const std::size_t digits = name.size() - (name.find_last_not_of("0123456789") + 1);
  for (std::size_t length = std::min(digits, kLongestNumber); length > 0; --length) {
    const auto found = scope.ranges.find(name.substr(0, name.size() - length));
    if (found == scope.ranges.end()) continue;
    std::uint32_t number = UINT32_MAX;
    std::from_chars(name.end() - length, name.end(), number);
    const PtxVariable& variable = scope.variables[found->second];
    if (number < variable.range) return {&variable, number};
  }
  return {};
}

bool has_static_address(const PtxVariable& variable) {
  if (variable.space == PtxSpace::kShared) return true;
  return !variable.is_extern && (variable.space == PtxSpace::kGlobal || variable.space == PtxSpace::kConstant);
}

std::string bank_name(const PtxSyntax& syntax) { return fmt::format("the constants of {}", syntax.file_name); }

}  // namespace

PtxName find_ptx_variable(const PtxSyntax& syntax, const PtxFunction* function, std::uint32_t scope,
                          std::string_view name) {
  for (std::optional at = scope; function != nullptr && at; at = function->scopes[*at].parent) {
    if (const PtxName found = find_in_scope(function->scopes[*at], name); found.variable != nullptr) return found;
  }
  return find_in_scope(syntax.globals, name);
}

PtxSymbols::PtxSymbols(PtxCode& code, GlobalMemory& memory)
    : code_(code),
      syntax_(code.module.syntax()),
      functions_{syntax_.function_names.at(code.kernel.name)},
      reached_(syntax_.functions.size()),
      taken_(syntax_.functions.size()) {
  if (!syntax_.functions[functions_.front()].is_kernel) syntax_.fail(code.kernel.line, "a kernel cannot be an .alias");
  std::size_t function = 0;
  std::size_t variable = 0;
  const auto scan_the_rest = [&] {
    while (function < functions_.size() || variable < variables_.size()) {
      if (function < functions_.size()) {
        scan_function(functions_[function++]);
      } else {
        for (const PtxRelocation& part : variables_[variable++]->relocations) scan(part.address, nullptr, 0, false);
      }
    }
  };
  scan_the_rest();
  // In a module that a program has loaded, the host or another kernel may hand this one any function's address.
  if (calls_indirectly_ && memory.named(bank_name(syntax_)) != nullptr) {
    take_all_addresses();
    scan_the_rest();
  }
  place_variables(memory);
}

PtxSymbols::PtxSymbols(PtxCode& code, GlobalMemory& memory, std::vector<const PtxVariable*> variables)
    : code_(code), syntax_(code.module.syntax()), variables_(std::move(variables)) {
  place_variables(memory);
}

void PtxSymbols::place_variables(GlobalMemory& memory) {
  if (const GlobalBuffer* bank = memory.named(bank_name(syntax_))) code_.loaded_bank = bank->bytes;
  std::stable_sort(variables_.begin(), variables_.end(), [](auto* a, auto* b) { return a->line < b->line; });
  place_shared();
  place_constants();
  place_globals(memory);
  for (const PtxVariable* each : variables_) {
    if (each->space == PtxSpace::kConstant) initialize(*each, code_.constant_bank.data() + addresses_[each]);
  }
}

std::optional<std::uint64_t> PtxSymbols::address(const PtxVariable& variable) const {
  const auto found = addresses_.find(&variable);
  return found == addresses_.end() ? std::nullopt : std::optional(found->second);
}

void PtxSymbols::scan_function(std::uint32_t number) {
  const PtxFunction& function = syntax_.functions[number];
  for (const PtxStatement& statement : function.statements) {
    for (const PtxExpression& operand : statement.operands) {
      const bool is_callee = statement.mnemonic == "call" && operand.items.empty();
      calls_indirectly_ |=
          is_callee && operand.kind == PtxExpression::Kind::kName && !syntax_.function_names.contains(operand.name);
      scan(operand, &function, statement.scope, is_callee);
    }
  }
}

void PtxSymbols::take_all_addresses() {
  const auto take = [this](const PtxExpression& name) {
    if (syntax_.function_names.contains(name.name)) scan(name, nullptr, 0, false);
  };
  for (const PtxVariable& variable : syntax_.globals.variables) {
    for (const PtxRelocation& part : variable.relocations) take(part.address);
  }
  for (const PtxFunction& function : syntax_.functions) {
    for (const PtxStatement& statement : function.statements) {
      if (statement.mnemonic != "call") std::ranges::for_each(statement.operands, take);
    }
  }
}

void PtxSymbols::scan(const PtxExpression& expression, const PtxFunction* function, std::uint32_t scope,
                      bool is_callee) {
  for (const PtxExpression& item : expression.items) scan(item, function, scope, false);
  if (expression.kind != PtxExpression::Kind::kName) return;
  uses_reserved_shared_ |= expression.name.starts_with("%reserved_smem");
  if (const PtxVariable* variable = find_ptx_variable(syntax_, function, scope, expression.name).variable) {
    if (has_static_address(*variable) && addresses_.emplace(variable, 0).second) variables_.push_back(variable);
    return;
  }
  const auto found = syntax_.function_names.find(expression.name);
  if (found == syntax_.function_names.end()) return;
  const std::uint32_t number = found->second;
  if (!syntax_.functions[number].has_body || syntax_.functions[number].is_kernel) return;
  if (!reached_[number]) functions_.push_back(number);
  if (!is_callee && !taken_[number]) address_taken_.push_back(number);
  reached_[number] = true;
  taken_[number] = taken_[number] || !is_callee;
}

void PtxSymbols::place_shared() {
  std::uint64_t end = KernelProgram::kReservedSharedBytes;
  std::uint64_t dynamic_alignment = 1;
  std::vector<const PtxVariable*> dynamic;
  for (const PtxVariable* variable : variables_) {
    if (variable->space != PtxSpace::kShared) continue;
    if (variable->is_extern) {
      dynamic.push_back(variable);
      dynamic_alignment = std::max<std::uint64_t>({dynamic_alignment, variable->alignment, 16});
      continue;
    }
    const std::uint64_t offset = addresses_[variable] = align_to(end, variable->alignment);
    end = offset + variable->bytes;
    if (end > PtxLimits::kSharedBytes) {
      syntax_.fail(variable->line,
                   fmt::format("shared variables are limited to {} KiB", PtxLimits::kSharedBytes >> 10));
    }
    code_.shared_variables.push_back({demangle_ptx_name(variable->name), static_cast<std::uint32_t>(offset)});
  }
  code_.shared_begin = uses_reserved_shared_ ? 0 : KernelProgram::kReservedSharedBytes;
  code_.dynamic_shared_begin = align_to(end, dynamic_alignment);
  for (const PtxVariable* variable : dynamic) addresses_[variable] = code_.dynamic_shared_begin;
  if (!dynamic.empty())
    code_.shared_variables.push_back({demangle_ptx_name(dynamic[0]->name), code_.dynamic_shared_begin});
}

// Every constant of the module gets its place, so that its address means the same in all of the module's kernels.
void PtxSymbols::place_constants() {
  std::uint64_t end = 0;
  const auto place = [&](const PtxScope& scope) {
    for (const PtxVariable& variable : scope.variables) {
      if (variable.space != PtxSpace::kConstant || variable.is_extern) continue;
      end = (addresses_[&variable] = align_to(end, variable.alignment)) + variable.bytes;
      if (end > PtxLimits::kConstantBytes) {
        syntax_.fail(variable.line, fmt::format("constants are limited to {} KiB", PtxLimits::kConstantBytes >> 10));
      }
    }
  };
  place(syntax_.globals);
  for (const PtxFunction& function : syntax_.functions)
    std::for_each(function.scopes.begin(), function.scopes.end(), place);
  code_.constant_bank.resize(end);
}

void PtxSymbols::place_globals(GlobalMemory& memory) {
  std::uint64_t total = 0;
  std::vector<std::pair<const PtxVariable*, std::uint8_t*>> fresh;
  for (const PtxVariable* variable : variables_) {
    if (variable->space != PtxSpace::kGlobal) continue;
    total += variable->bytes;
    if (total > PtxLimits::kVariableBytes) {
      syntax_.fail(variable->line,
                   fmt::format("global variables are limited to {} MiB", PtxLimits::kVariableBytes >> 20));
    }
    const std::string name =
        fmt::format("{} ({}:{})", demangle_ptx_name(variable->name), syntax_.file_name, variable->line);
    if (const GlobalBuffer* earlier = memory.named(name)) {
      addresses_[variable] = earlier->address;
      continue;
    }
    const GlobalBuffer buffer = memory.allocate(name, variable->bytes);
    addresses_[variable] = buffer.address;
    fresh.emplace_back(variable, buffer.bytes.data());
  }
  for (const auto& [variable, bytes] : fresh) initialize(*variable, bytes);
}

void PtxSymbols::initialize(const PtxVariable& variable, std::uint8_t* bytes) const {
  if (variable.initial.size() > variable.bytes)
    syntax_.fail(variable.line, "the initializer is larger than its variable");
  std::copy(variable.initial.begin(), variable.initial.end(), bytes);
  for (const auto& [offset, address] : variable.relocations) {
    std::uint64_t value = resolve(address, variable.line) + address.value;
    if (address.byte_mask != 0) value = (value & address.byte_mask) >> std::countr_zero(address.byte_mask);
    std::memcpy(bytes + offset, &value, std::min<std::size_t>(variable.type->bytes(), sizeof value));
  }
}

std::uint64_t PtxSymbols::resolve(const PtxExpression& address, std::uint32_t line) const {
  const PtxVariable* variable = find_ptx_variable(syntax_, nullptr, 0, address.name).variable;
  if (variable != nullptr && addresses_.contains(variable)) {
    return addresses_.at(variable) + (address.generic ? window_of(variable->space) : 0);
  }
  const auto function = syntax_.function_names.find(address.name);
  if (function == syntax_.function_names.end()) {
    syntax_.fail(line, fmt::format("'{}' is not defined in this file", address.name));
  }
  return kFunctionWindow + function->second * kFunctionStride;
}

std::vector<ModuleVariable> load_variables(const PtxModule& module, GlobalMemory& memory) {
  std::vector<const PtxVariable*> variables;
  for (const PtxVariable& variable : module.syntax().globals.variables) {
    if (has_static_address(variable) && variable.space != PtxSpace::kShared) variables.push_back(&variable);
  }
  PtxCode code{.module = module};
  const PtxSymbols symbols(code, memory, variables);
  const GlobalBuffer bank = memory.allocate(bank_name(module.syntax()), code.constant_bank.size());
  std::ranges::copy(code.constant_bank, bank.bytes.begin());
  std::vector<ModuleVariable> loaded;
  for (const PtxVariable* variable : variables) {
    const std::uint64_t base = variable->space == PtxSpace::kConstant ? bank.address : 0;
    loaded.push_back({std::string(variable->name), base + symbols.address(*variable).value_or(0), variable->bytes});
  }
  return loaded;
}

}  // namespace cbar
