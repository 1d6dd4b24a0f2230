// The command line of cbar-cosim.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tb/apps/support/command_line.h"
#include "tb/apps/support/output_paths.h"
#include "tb/env/engines/engines.h"

namespace cbar {

struct CosimOptions {
  std::string firmware;
  std::vector<std::string> kernels;
  EngineKind engine = EngineKind::kLockstep;
  std::string config;
  std::uint64_t seed = 1;
  Cycle max_cycles = kNever;
  bool gdb = false;
  std::optional<std::uint16_t> gdb_port;  // Without one, GDB is on the standard streams.

  OutputOptions outputs;
  bool log_registers = false;
  bool log_pc = false;
};

std::vector<OptionGroup> cosim_option_groups(CosimOptions& options);

// Throws InputError for an output that cannot be written, or that is also an input or another output.
void check_outputs(const CosimOptions& options);

}  // namespace cbar
