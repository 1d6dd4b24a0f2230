// The legal forms of the barrier, fence and asynchronous instructions on sm_90, as the PTX ISA gives their syntax.
// A modifier that is dropped in silence there changes what a kernel synchronizes, so none is.
#pragma once

#include <optional>
#include <string>

#include "tb/harness/ptx/syntax/syntax.h"

namespace cbar {

bool is_synchronizing(const PtxStatement& statement);

// What is wrong with the modifiers or the destination of such a statement, if anything.
std::optional<std::string> form_error(const PtxStatement& statement);

}  // namespace cbar
