// The signals of the barrier hardware: each SM's ports, and the state of its slots. Every engine of a run is a *side*
// with a scope of its own and the same names. An SM, slot, barrier or warp gets its signals when it is first used.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "tb/env/waves/interconnect_signals.h"
#include "tb/env/waves/signal_store.h"

namespace cbar {

class DeviceSignals {
 public:
  DeviceSignals(SignalStore& store, std::vector<SmId> chosen)
      : store_(store), interconnects_(store), chosen_(std::move(chosen)) {}

  unsigned add_side(const std::string& scope, const HardwareSizes& sizes);
  bool has_begun() const { return has_begun_; }  // An engine has been reset.
  // False if an engine failed in the middle of a cycle that the one before it had finished.
  bool sides_in_step() const { return last_side_ + 1 == store_.engines(); }

  void record_inputs(const CycleInputs& inputs);  // For all sides.
  void record_outputs(unsigned side, const Engine& engine);
  void record_reset(unsigned side, const Engine& engine);

  void label_block(SmId id, SlotId slot, std::string_view kernel, std::uint64_t cluster);
  void label_warp(SmId id, SlotId slot, unsigned warp, unsigned ptx_line, unsigned cuda_line);

 private:
  // A slot's warps as they were last recorded.
  struct Recorded {
    std::array<WarpMask, 2 + kNamedBarriers> by_barrier{};  // Indexed as in a summary.
    std::array<std::uint16_t, kMaxWarps> summaries{};
  };

  // The time to record goes into cache misses, so what every step needs is close together, and behind few pointers.
  struct Slot {
    struct Warp {
      SignalGroup state;
      SignalGroup lines;
    };

    SignalGroup labels;
    SignalGroup state;
    WarpMask warps_in_sm = 0;
    std::vector<Recorded> recorded;  // For each side.
    std::uint16_t barriers_used = 0;
    std::uint8_t warps_used = 0;
    std::uint8_t lines_used = 0;
    std::array<SignalGroup, kNamedBarriers> barriers;
    std::array<Warp, kMaxWarps> warps;
    std::map<std::uint32_t, SignalGroup> mbarriers;  // By address.
  };

  struct alignas(64) Sm {
    bool chosen = false;
    bool driven = false;
    SlotMask slots_used = 0;
    SignalGroup inputs;
    SignalGroup outputs;
    std::array<std::unique_ptr<Slot>, kMaxSlots> slots;
  };

  Sm* find_sm(SmId id);
  Slot& find_slot(Sm& sm, SmId id, SlotId slot);

  void record_sm(unsigned side, const Engine& engine, SmId id);
  void record_slot(unsigned side, const Engine& engine, SmId id, SlotId slot);
  void record_barriers(unsigned side, SmId id, SlotId slot);
  void record_mbarrier(unsigned side, SmId id, const WordRequest& write);
  void record_warps(unsigned side, SmId id, SlotId slot, unsigned first_mask);
  void add_lines(Slot& signals, SmId id, SlotId slot);
  Slot* slot_to_label(SmId id, SlotId slot);
  void label(SignalGroup group, unsigned which, std::uint64_t value);

  SignalStore& store_;
  InterconnectSignals interconnects_;
  std::vector<SmId> chosen_;
  HardwareSizes sizes_;
  std::vector<Sm> sms_;
  std::vector<SmId> driven_;  // In the cycle before.
  SignalGroup bus_request_;
  SignalGroup bus_outputs_;
  bool has_begun_ = false;
  unsigned last_side_ = 0;
  SlotState state_;  // Of the slot that is being recorded.
  bool has_faulted_ = false;
};

}  // namespace cbar
