// Checks what someone else's platform gives to a module of ours, in which any number may be out of range.
// Each function returns the rule of docs/interfaces.md that is broken, or nothing.
#pragma once

#include <string>
#include <string_view>

#include "sc_models/reference/port_tracker.h"

namespace cbar {

std::string size_error(const HardwareSizes& sizes);

std::string_view broken_duty(const PortTracker& ports, SmId sm, const Operation& operation);
std::string_view broken_duty(const PortTracker& ports, SmId sm, const Command& command);

}  // namespace cbar
