// The control processor: a hart as a loosely timed TLM-2.0 initiator, with traps and interrupts.
// An instruction takes one cycle, and an access outside plain memory one more than its target annotates.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <functional>

#include "tb/apps/cosim/csrs.h"
#include "tb/apps/cosim/hart.h"
#include "tb/apps/cosim/instruction.h"
#include "tb/apps/cosim/observer.h"
#include "tb/apps/cosim/semihosting.h"
#include "tb/apps/cosim/tohost.h"

namespace cbar {

// While `serve` has not returned, nothing in the simulation moves.
class Debugger {
 public:
  virtual ~Debugger() = default;
  virtual bool wants_attention() = 0;  // It may cost a system call.
  virtual bool stops_asleep() = 0;
  virtual bool stops_before(std::uint32_t pc, Instruction instruction) = 0;
  virtual void serve() = 0;
};

class Processor : public sc_core::sc_module, private HartHost {
 public:
  tlm_utils::simple_initiator_socket<Processor> socket{"socket"};
  sc_core::sc_in<bool> software_interrupt{"software_interrupt"};
  sc_core::sc_in<bool> timer_interrupt{"timer_interrupt"};
  sc_core::sc_in<bool> external_interrupt{"external_interrupt"};

  std::function<std::uint64_t(Cycle now)> real_time;  // For the time CSR.
  CosimObservers observers;
  Debugger* debugger = nullptr;

  // It loads the firmware when the simulation starts, and ends the run with InputError if that does not fit.
  Processor(const sc_core::sc_module_name& name, const FirmwareImage& firmware, CosimEnd& end);

  std::uint32_t pc() const { return pc_; }
  std::uint64_t instructions() const { return instructions_; }
  bool asleep() const { return asleep_; }
  Cycle cycles() const { return now_; }
  const PlainMemory& memory() const { return memory_; }

  // Lets the debugger stop the processor. Call it now and then, between two starts of the simulation.
  void poll_debugger();

  // For a debugger, while the processor is stopped. A jump or a write to a device ends a sleep, and the write takes
  // time.
  std::string peek(std::uint32_t address, std::size_t bytes);  // As many as can be read.
  bool poke(std::uint32_t address, std::string_view bytes);
  Hart& hart() { return hart_; }
  void jump(std::uint32_t pc);
  std::optional<std::uint32_t> read_csr(unsigned number) const { return csrs_.read(number, counts(0)); }
  bool write_csr(unsigned number, std::uint32_t value) { return csrs_.write(number, value, counts(1)); }
  std::uint32_t address_of(const DataAccess& access) const { return hart_.get_register(access.base) + access.offset; }

 private:
  SC_HAS_PROCESS(Processor);

  // Why the hart has been stopped.
  enum class Stop : std::uint8_t { kNone, kInterrupt, kDebugger, kEmulate, kException };

  bool step(std::uint32_t pc) override;
  std::uint32_t access(bool write, std::uint32_t address, unsigned bytes, std::uint32_t value) override;

  bool transport(bool write, std::uint32_t address, unsigned bytes, std::uint32_t& value);
  void run();
  void map_address_space();
  void load_firmware();
  void run_to_next_stop();
  void examine();
  void examine(const DataAccess& access);
  void raise(Trap trap);
  void raise_access_fault(const DataAccess& access, std::string_view reason);
  void emulate();
  bool access_csr();
  void sleep();
  void enter(const Trap& trap);
  void fail(const char* kind, std::string message);
  void sync();
  Instruction instruction_at(std::uint32_t pc) const;
  HartCounts counts(unsigned unretired) const {
    return {now_, real_time(now_), instructions_ - exceptions_ - unretired};
  }

  const FirmwareImage& firmware_;
  CosimEnd& end_;
  Hart hart_{*this};
  Csrs csrs_;
  PlainMemory memory_;
  Semihosting semihosting_{memory_, end_};
  Tohost tohost_{firmware_, memory_, end_};

  std::uint32_t pc_;
  Instruction instruction_;         // The last to begin.
  std::uint64_t instructions_ = 0;  // That have begun,
  std::uint64_t exceptions_ = 0;    // and that have not retired.
  Cycle now_ = 0;                   // Ahead of SystemC's time by less than a quantum.
  Cycle synced_ = 0;                // When the two last agreed.
  bool asleep_ = false;
  bool reserved_ = false;        // An lr.w has run, and no sc.w or trap since.
  sc_core::sc_event attention_;  // For the debugger.

  Stop stop_ = Stop::kNone;
  Trap exception_;
  Hart::Registers registers_before_{};   // The exception.
  std::uint32_t jumped_from_ = 0;        // To an address that could not be fetched.
  std::optional<std::string> entering_;  // An exception whose handler has yet to look at a CSR,
  std::uint32_t last_exception_pc_ = 0;  // and where the latest has been.
  tlm::tlm_generic_payload payload_;     // Not on the stack, because the access that ends a run never returns.
};

}  // namespace cbar
