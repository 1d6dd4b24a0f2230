// The control processor: a hart as a loosely timed TLM-2.0 initiator, with traps and interrupts.
// An instruction takes one cycle, and an access outside plain memory one more than its target annotates.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <functional>
#include <vector>

#include "tb/apps/cosim/cosim_end.h"
#include "tb/apps/cosim/firmware_image.h"
#include "tb/apps/cosim/hart.h"

namespace cbar {

class Processor : public sc_core::sc_module, private HartHost {
 public:
  tlm_utils::simple_initiator_socket<Processor> socket{"socket"};
  sc_core::sc_in<bool> timer_interrupt{"timer_interrupt"};
  sc_core::sc_in<bool> external_interrupt{"external_interrupt"};

  std::function<void(Cycle now, std::uint32_t pc)> on_instruction;

  // It loads the firmware when the simulation starts, and ends the run with InputError if that does not fit.
  Processor(const sc_core::sc_module_name& name, const FirmwareImage& firmware, CosimEnd& end);

  std::uint32_t pc() const { return pc_; }
  std::uint64_t instructions() const { return instructions_; }
  bool asleep() const { return asleep_; }
  Cycle cycles() const { return now_; }

  // An address in each call that has led here, innermost first, as far as frame pointers tell.
  std::vector<std::uint32_t> callers() const;

 private:
  SC_HAS_PROCESS(Processor);

  struct Trap {
    std::uint32_t cause = 0;
    std::uint32_t value = 0;
    std::string detail;
  };

  struct BusFault {
    Trap trap;
    Hart::Registers registers;  // Before the access.
  };

  struct Memory {
    std::uint32_t base = 0;
    std::span<std::uint8_t> bytes;
  };

  bool step(std::uint32_t pc) override;
  std::uint32_t access(bool write, std::uint32_t address, unsigned bytes, std::uint32_t value) override;

  void run();
  void map_address_space();
  void load_firmware();
  void run_to_next_stop();
  void emulate(std::uint32_t instruction);
  void sleep();
  void enter(const Trap& trap);
  void fail(const char* kind, std::string message);
  void sync();
  std::span<std::uint8_t> memory_from(std::uint32_t address) const;
  std::uint32_t instruction_at(std::uint32_t pc) const;
  std::optional<std::uint32_t> own_csr(std::uint32_t instruction) const;
  std::uint32_t takeable() const;

  const FirmwareImage& firmware_;
  CosimEnd& end_;
  Hart hart_{*this};
  std::vector<Memory> memories_;
  std::uint32_t pc_;
  std::uint64_t instructions_ = 0;
  Cycle now_ = 0;            // Ahead of SystemC's time by less than a quantum.
  Cycle synced_ = 0;         // When the two last agreed.
  std::uint32_t lines_ = 0;  // mip, as it was then.
  bool asleep_ = false;
  bool has_loaded_ = false;  // From the bus, in this instruction.
  std::uint32_t jumped_from_ = 0;
  std::optional<BusFault> bus_fault_;
  std::optional<std::uint32_t> to_emulate_;  // The instruction at which the hart has stopped.
  std::optional<std::string> entering_;      // An exception whose handler has yet to look at a CSR.
  tlm::tlm_generic_payload payload_;         // Not on the stack, because the access that ends a run never returns.
};

}  // namespace cbar
