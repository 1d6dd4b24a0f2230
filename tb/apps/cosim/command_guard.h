// Stands between firmware and the CONTROL registers. The hardware only asserts what a command must keep to, and the
// threads' state is in the harness; so this refuses, with a reason, each command that would break either.
#pragma once

#include <map>
#include <utility>

#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/reference/port_tracker.h"
#include "tb/harness/gpu/gpu.h"

namespace cbar {

BlockPlace place_of(const BlockRun& block);

class CommandGuard final : public ForwardingEngine {
 public:
  explicit CommandGuard(std::unique_ptr<Engine> engine) : ForwardingEngine(std::move(engine)), ports_(sizes()) {}

  void tick(const CycleInputs& inputs) override;

  // Each gives the reason to refuse, or nothing if the caller is to go ahead.
  std::string_view refuse_write(const Gpu& gpu, std::uint32_t offset, std::uint32_t value);
  std::string_view refuse_release(const Gpu& gpu, LaunchId launch) const;

 private:
  using BlockName = std::tuple<LaunchId, std::uint64_t, std::uint32_t>;  // Its cluster's number, and its rank.

  std::string_view refuse(const BlockRun& block, const Command& command);
  bool any_block_is(const ClusterRun& cluster, std::initializer_list<SlotLife> lives) const;

  PortTracker ports_;
  std::map<BlockName, BlockState> saved_;  // As each block was when firmware freed its slot.
};

}  // namespace cbar
