// The one interface to the barrier hardware of a device, whichever model or RTL is behind it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "sc_models/ports/block_state.h"
#include "sc_models/ports/messages.h"
#include "sc_models/ports/probes.h"
#include "sc_models/ports/sizes.h"

namespace cbar {

// What one SM drives in one cycle. An operation or command is taken if the matching ready output is high.
struct SmInputs {
  SmId sm{};
  std::optional<Operation> issue;
  std::optional<Command> command;
  std::optional<std::uint64_t> word;  // Answers the oldest unanswered read that was taken in an earlier cycle.
  bool stall_memory = false;          // Without it, the WordRequest on offer is taken.
  bool stall_up = false;
  bool stall_down = false;

  bool operator==(const SmInputs&) const = default;
};

inline constexpr SmInputs kUndriven{};

// Everything that is driven in one cycle. An SM is listed once at most; one that is not listed drives nothing.
struct CycleInputs {
  std::vector<SmInputs> sms;
  std::optional<ApbRequest> bus;
};

// What one SM's unit, and the interconnect's end of its link, show in one cycle. None of it depends on that cycle's
// inputs. The defaults are the values after reset.
struct SmOutputs {
  bool issue_ready = true;
  bool command_ready = true;
  bool up_ready = true;
  bool down_ready = true;
  bool idle = true;
  SlotMask begun = 0;
  WarpMask waiting = 0;
  std::optional<std::uint32_t> alarm;
  std::optional<Wake> wake;
  std::optional<SlotEvent> event;
  std::optional<Fault> fault;
  std::optional<Commit> commit;
  std::optional<WordRequest> memory;
  std::optional<UpMessage> up;
  std::optional<DownMessage> down;

  bool operator==(const SmOutputs&) const = default;
};

// A command that firmware has written to the registers, on its way to a unit.
struct ControlOffer {
  SmId sm{};
  Command command;

  bool operator==(const ControlOffer&) const = default;
};

// Two descriptions of the hardware disagree, or one has failed an assertion of its own.
class CheckFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// In each cycle the caller reads the outputs, then ticks with that cycle's inputs.
//
// An engine may contain SystemC modules. So construct it before the simulation starts, and call reset and tick from a
// thread process, such as the one that `simulate` provides. They take delta cycles but no simulated time.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual const HardwareSizes& sizes() const = 0;
  virtual Cycle now() const = 0;

  // Clears the hardware, whatever it is doing, and leaves `now` as it is. Call it before the first tick.
  virtual void reset() = 0;

  // Applies the clock edge that ends the cycle `now`. May throw CheckFailure.
  virtual void tick(const CycleInputs& inputs) = 0;

  // The SMs to look at in this cycle, in ascending order. Any other shows what it showed in the cycle before, and
  // none of that is a wake, an event, a fault, a commit, a memory request or a message.
  virtual std::span<const SmId> active() const = 0;
  virtual const SmOutputs& outputs(SmId sm) const = 0;
  virtual const BusOutputs& bus() const = 0;

  // The first cycle, from `now` on, that has to be ticked even if nothing is driven; kNever if there is none.
  virtual Cycle next_activity() const = 0;

  // Does what ticks without inputs would do, up to a cycle that is no later than next_activity().
  virtual void skip_to(Cycle cycle) = 0;

  // Reads a slot without disturbing it, reusing the storage of `state`.
  virtual void inspect(SmId sm, SlotId slot, SlotState& state) const = 0;

  // What a read of a barrier register would give, without a cycle passing. Nothing if the engine has no registers.
  virtual std::optional<std::uint32_t> peek(std::uint32_t /*offset*/) { return std::nullopt; }

  // What the registers offer to a unit's command port in this cycle.
  virtual std::optional<ControlOffer> control_offer() const { return std::nullopt; }
};

// The registers' offer, if a tick with these inputs takes it: the unit is ready, and its SM drives no command.
inline std::optional<ControlOffer> taken_control(const Engine& engine, const CycleInputs& inputs) {
  const std::optional<ControlOffer> offer = engine.control_offer();
  if (!offer || !engine.outputs(offer->sm).command_ready) return std::nullopt;
  for (const SmInputs& driven : inputs.sms) {
    if (driven.sm == offer->sm && driven.command) return std::nullopt;
  }
  return offer;
}

}  // namespace cbar
