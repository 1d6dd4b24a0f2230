// Which machine instructions one PTX instruction becomes, whatever stands around it.
#pragma once

#include <initializer_list>
#include <string_view>

#include "tb/harness/gpu/selection.h"
#include "tb/harness/ptx/syntax/syntax.h"

namespace cbar {

// To work out the address of a variable from the window of shared memory.
inline constexpr unsigned kVariableSlots = 2;

Selection lower(const PtxCode& code, std::uint32_t pc, const ValueFlow& flow, const GpuConfig& config);

// Whether two make one: a shift or product and a sum, a sum or a logical function of three, or a test.
bool merges(const PtxOp& first, const PtxOp& second);

// Whether it has one of these.
bool named(const PtxOp& op, std::initializer_list<std::string_view> mnemonics);
bool modified(const PtxOp& op, std::initializer_list<std::string_view> modifiers);

bool has_constant(const PtxOp& op);  // As its second source.
bool is_add(const PtxOp& op);        // Of integers, or a subtraction.
bool reads_rank(const PtxOp& op);

}  // namespace cbar
