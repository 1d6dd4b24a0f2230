// Finds what a kernel can reach, and gives each of those variables an address.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tb/harness/ptx/link/code.h"
#include "tb/harness/ptx/syntax/syntax.h"

namespace cbar {

struct PtxName {
  const PtxVariable* variable = nullptr;  // null if nothing has the name
  std::uint32_t number = 0;               // within a range of registers
};

// Looks from a scope outwards, and then in the module.
PtxName find_ptx_variable(const PtxSyntax& syntax, const PtxFunction* function, std::uint32_t scope,
                          std::string_view name);

class PtxSymbols {
 public:
  // Also sets the constant bank and the layout of shared memory in `code`.
  PtxSymbols(PtxCode& code, GlobalMemory& memory);

  // For a module's variables alone, whichever kernels use them.
  PtxSymbols(PtxCode& code, GlobalMemory& memory, std::vector<const PtxVariable*> variables);

  // The functions with a body, by their numbers in the module. The kernel comes first.
  const std::vector<std::uint32_t>& functions() const { return functions_; }
  const std::vector<std::uint32_t>& address_taken() const { return address_taken_; }

  // Within its own space. Nothing for a variable of a frame, or one that is only declared.
  std::optional<std::uint64_t> address(const PtxVariable& variable) const;

 private:
  void scan_function(std::uint32_t number);
  void take_all_addresses();
  void scan(const PtxExpression& expression, const PtxFunction* function, std::uint32_t scope, bool is_callee);
  void place_variables(GlobalMemory& memory);
  void place_shared();
  void place_constants();
  void place_globals(GlobalMemory& memory);
  void initialize(const PtxVariable& variable, std::uint8_t* bytes) const;
  std::uint64_t resolve(const PtxExpression& address, std::uint32_t line) const;

  PtxCode& code_;
  const PtxSyntax& syntax_;
  std::vector<std::uint32_t> functions_;
  std::vector<std::uint32_t> address_taken_;
  bool calls_indirectly_ = false;
  std::vector<bool> reached_;
  std::vector<bool> taken_;
  std::vector<const PtxVariable*> variables_;
  std::unordered_map<const PtxVariable*, std::uint64_t> addresses_;
  bool uses_reserved_shared_ = false;
};

}  // namespace cbar
