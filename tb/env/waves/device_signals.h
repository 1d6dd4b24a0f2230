// The signals of the barrier hardware: each SM's ports, and the state of its slots. Every engine of a run is a *side*
// with a scope of its own and the same names. An SM, slot, barrier or warp gets its signals when it is first used.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "tb/env/waves/signal_store.h"

namespace cbar {

class DeviceSignals {
 public:
  struct FirstFault {
    Cycle cycle = 0;
    SmId sm{};
    FaultKind kind{};
  };

  DeviceSignals(SignalStore& store, std::vector<SmId> chosen) : store_(store), chosen_(std::move(chosen)) {}

  unsigned add_side(const std::string& scope, const HardwareSizes& sizes);
  const std::vector<WaveScope*>& sides() const { return sides_; }
  bool has_begun() const { return has_begun_; }  // An engine has been reset.
  // False if an engine failed in the middle of a cycle that the one before it had finished.
  bool sides_in_step() const { return last_side_ + 1 == sides_.size(); }
  const std::optional<FirstFault>& first_fault() const { return first_fault_; }

  void record_inputs(const CycleInputs& inputs);  // For all sides.
  void record_outputs(unsigned side, const Engine& engine);
  void record_reset(unsigned side, const Engine& engine);

  void label_block(SmId id, SlotId slot, std::string_view kernel, std::uint64_t cluster);
  void label_line(SmId id, SlotId slot, unsigned line);

 private:
  // Signals that were added together, once for each side.
  struct Group {
    unsigned first = 0;
    unsigned size = 0;

    unsigned on(unsigned side) const { return first + side * size; }
  };

  struct Slot {
    Group labels;
    Group state;
    std::array<Group, kNamedBarriers> barriers;
    std::map<std::uint32_t, Group> mbarriers;  // By address.
    std::vector<Group> warps;
    std::vector<std::array<std::uint16_t, kMaxWarps>> summaries;  // Of each warp as last recorded, for each side.
    std::uint32_t barriers_used = 0;
    WarpMask warps_in_sm = 0;
  };

  struct Sm {
    bool chosen = false;
    bool driven = false;
    Group inputs;
    Group outputs;
    std::vector<std::unique_ptr<Slot>> slots;
  };

  template <class Declare>
  Group declare(Declare declare_in_side);
  Sm* find_sm(SmId id);
  Slot& find_slot(Sm& sm, SmId id, SlotId slot);

  void record_sm(unsigned side, const Engine& engine, SmId id);
  void record_slot(unsigned side, const Engine& engine, SmId id, SlotId slot);
  void record_barriers(unsigned side, SmId id, SlotId slot);
  void record_mbarrier(unsigned side, SmId id, const WordRequest& write);
  void record_warps(unsigned side, SmId id, SlotId slot, unsigned first_mask);
  void label(SmId id, SlotId slot, unsigned which, std::uint64_t value);

  SignalStore& store_;
  std::vector<SmId> chosen_;
  HardwareSizes sizes_;
  std::vector<WaveScope*> sides_;
  std::vector<Sm> sms_;
  std::vector<SmId> driven_;  // In the cycle before.
  Group bus_request_;
  Group bus_outputs_;
  bool has_begun_ = false;
  unsigned last_side_ = 0;
  SlotState state_;  // Of the slot that is being recorded.
  std::optional<FirstFault> first_fault_;
};

}  // namespace cbar
