// Samples the coverage points of one unit. It follows `commit` to know which input each step was for.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "sc_models/ports/engine.h"
#include "tb/env/coverage/cover_groups.h"
#include "tb/env/coverage/width_coverage.h"

namespace cbar {

class UnitCoverage {
 public:
  UnitCoverage(const HardwareSizes& sizes, const CoverSampler& sample)
      : sizes_(sizes), sample_(sample), widths_(sizes, sample) {}

  // For a cycle in which the unit is driven, and for one in which it is active.
  void see_inputs(const SmInputs& inputs, const SmOutputs& outputs);
  void see_outputs(const SmOutputs& outputs, const SmInputs& inputs);
  void see_step(const SmOutputs& outputs, Cycle cycle);

  bool reads_in_flight() const { return reads_ != 0; }

 private:
  struct Access {
    Opcode opcode{};
    bool remote = false;
  };

  struct LastStep {
    UnitStep step{};
    Cycle cycle = kNever;
  };

  void see_up(const UpMessage& message);
  void see_down(const DownMessage& message);
  void see_request(const WordRequest& request);
  void see_operation(const Operation& operation, const SmOutputs& outputs, bool after_operation);
  void see_command(const Command& command, const SmOutputs& outputs);
  void see_block(const Command& command);
  void see_message(const Commit& commit);
  void see_access(const Access& access, const SmOutputs& outputs);
  void see_follow_up(const SmOutputs& outputs);
  void see_status(const BlockPlace& place, std::uint32_t status);

  const HardwareSizes& sizes_;
  const CoverSampler& sample_;
  WidthCoverage widths_;
  std::deque<Operation> operations_;  // These have been taken, and have not had their steps.
  std::deque<Command> commands_;
  std::deque<DownMessage> messages_;
  std::deque<Access> accesses_;
  std::array<BlockPlace, kMaxSlots> places_{};
  std::array<LaneMask, kMaxWarps> live_{};
  SlotMask occupied_ = 0;
  SlotMask frozen_ = 0;
  unsigned reads_ = 0;
  LastStep last_step_;
  Operation last_operation_;
  bool exit_has_woken_ = false;
};

}  // namespace cbar
