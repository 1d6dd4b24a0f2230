// What a co-simulation has come to.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tb/apps/report/run_report.h"

namespace cbar {

struct CosimOutcome {
  RunStatus status = RunStatus::kSuccess;
  std::string kind;  // Of a failure, such as "firmware_trap".
  std::string message;
};

// One `launch` that the firmware has written.
struct JobRecord {
  unsigned job = 0;
  std::string kernel;
  std::optional<LaunchId> launch;  // Nothing if it was refused,
  std::string refusal;             // and then why.
  std::string_view state;
};

struct CosimResult {
  CosimOutcome outcome;
  Cycle cycles = 0;
  std::uint64_t instructions = 0;
  std::uint32_t pc = 0;
  std::vector<std::uint32_t> callers;  // An address in each call that has led there, innermost first.
  std::vector<JobRecord> jobs;
};

}  // namespace cbar
