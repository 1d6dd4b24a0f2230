// The device as text, for GDB's `monitor` commands. Looking changes nothing.
#pragma once

#include <string>

#include "tb/apps/cosim/platform.h"

namespace cbar {

// `help` lists the commands, and so does one that is unknown.
std::string device_status(const std::string& command, CosimPlatform& platform, const Gpu& gpu);

}  // namespace cbar
