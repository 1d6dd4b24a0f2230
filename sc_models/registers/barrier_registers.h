// The barrier hardware's register block as a plain object, cycle for cycle as docs/cycles.md has it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sc_models/ports/engine.h"
#include "sc_models/registers/register_file.h"
#include "sc_models/registers/watchdog.h"

namespace cbar {

// The probes that the registers send in one cycle.
struct RegisterProbes {
  SmId sm{};
  std::optional<SlotId> slot;
  std::optional<ClusterId> cluster;

  bool operator==(const RegisterProbes&) const = default;
};

// What the registers see in one cycle, besides the units' outputs.
struct RegisterInputs {
  std::optional<ApbRequest> bus;
  std::optional<BlockReply> block;
  std::optional<NamedReply> named;
  std::optional<ClusterReply> cluster;
  bool control_taken = false;
};

// In each cycle the caller reads the outputs, shows it the SMs that are active, lowest first, and then ticks.
class BarrierRegisters {
 public:
  // Throws std::invalid_argument unless the SMs fill exactly one interconnect.
  explicit BarrierRegisters(const HardwareSizes& sizes);

  void reset();

  const BusOutputs& bus() const { return bus_; }
  const RegisterProbes& probes() const { return probes_; }
  const std::optional<ControlOffer>& control_offer() const { return control_; }

  // `Outputs` is SmOutputs or UnitOutputs.
  template <class Outputs>
  void observe(SmId sm, const Outputs& outputs, bool message_taken) {
    waiting_[index(sm)] = outputs.waiting;
    if (outputs.commit && outputs.commit->step == UnitStep::kOperation) ++observed_.operations;
    if (outputs.wake) ++observed_.wakes;
    if (message_taken) ++observed_.messages;
    if (outputs.fault) observe(sm, *outputs.fault);
    if (outputs.event) observed_.events.push_back({sm, *outputs.event});
  }

  void tick(std::uint32_t time, const RegisterInputs& inputs);

  // The first cycle from `now` on that needs a tick even if no SM is active. The others may be left out.
  Cycle next_activity(Cycle now) const;

  // What a read taken in this cycle would give; zero where no register is.
  std::uint32_t peek(std::uint32_t time, std::uint32_t offset) const;

 private:
  struct SeenFault {
    SmId sm{};
    Fault fault;
  };

  // What the units have shown in this cycle.
  struct Observed {
    unsigned operations = 0;
    unsigned wakes = 0;
    unsigned messages = 0;
    unsigned warnings = 0;
    std::vector<SeenFault> faults;
    std::vector<std::pair<SmId, SlotEvent>> events;
  };

  void observe(SmId sm, const Fault& fault);
  BusOutputs transfer(std::uint32_t time, const ApbRequest& request);
  void start_snapshots(std::uint32_t request);
  void continue_block_snapshot(const RegisterInputs& inputs, bool probed);
  void continue_cluster_snapshot(const std::optional<ClusterReply>& reply, bool probed);
  void show(const BlockReply& reply);
  void show(const ClusterReply& reply);
  void end_snapshot(RegisterField busy);
  void latch_faults(std::uint32_t time, bool held);
  void watch(std::uint32_t time, std::uint32_t period);
  void control(std::uint32_t selected, bool taken, std::optional<CommandKind> written);
  void count(std::uint32_t time);
  void preset_counters(std::uint32_t value);
  std::uint32_t waiting_cycles(std::uint32_t time) const;

  HardwareSizes sizes_;
  RegisterFile file_;
  BusOutputs bus_;
  RegisterProbes probes_;
  std::optional<ControlOffer> control_;
  std::array<SlotMask, kMaxLinks> awaited_{};  // Slots that owe the event of a command from here.
  Watchdog watchdog_;
  Observed observed_;
  WarpsBySm waiting_{};
  std::optional<std::uint32_t> waiting_since_;  // Of the stretch that COUNT_WAITING does not include yet.
  std::uint32_t started_ = 0;                   // The bits of SNAPSHOT that took effect in the cycle before.
  std::uint16_t named_to_come_ = 0;
};

}  // namespace cbar
