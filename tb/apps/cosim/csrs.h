// The control and status registers of a hart that has machine mode alone, and what a trap does to them.
#pragma once

#include <cstdint>
#include <optional>

#include "tb/apps/cosim/memory_protection.h"
#include "tb/apps/cosim/trap.h"

namespace cbar {

// What the counters count.
struct HartCounts {
  std::uint64_t cycles = 0;
  std::uint64_t time = 0;
  std::uint64_t retired = 0;  // Before the instruction that asks.
};

class Csrs {
 public:
  static constexpr unsigned kMip = 0x344;

  // Nothing if the register does not exist, and false if it cannot be written: either is an illegal instruction.
  std::optional<std::uint32_t> read(unsigned number, const HartCounts& counts) const;
  bool write(unsigned number, std::uint32_t value, const HartCounts& counts);

  void set_pending(std::uint32_t lines) { mip_ = lines; }
  bool can_wake() const { return mie_ != 0; }
  bool wakes() const { return (mip_ & mie_) != 0; }
  bool interrupts() const { return wakes() && enabled_; }
  TrapCause interrupt() const;  // The most urgent one, while `interrupts`.

  // Each returns the address at which to go on.
  std::uint32_t enter(const Trap& trap, std::uint32_t pc);
  std::uint32_t leave();

  bool has_handler() const { return mtvec_ != 0; }
  const MemoryProtection& protection() const { return protection_; }

 private:
  struct Counter {
    std::uint64_t base = 0;
    bool inhibited = false;

    std::uint64_t get(std::uint64_t count) const { return base + (inhibited ? 0 : count); }
    void set(std::uint64_t count, std::uint64_t value) { base = value - (inhibited ? 0 : count); }
    void inhibit(std::uint64_t count, bool stop);
  };

  std::optional<std::uint32_t> read_counter(unsigned number, const HartCounts& counts) const;
  void write_counter(unsigned number, std::uint32_t value, const HartCounts& counts);

  bool enabled_ = false;      // mstatus.MIE
  bool was_enabled_ = false;  // mstatus.MPIE
  std::uint32_t mie_ = 0, mip_ = 0, mtvec_ = 0, mscratch_ = 0, mepc_ = 0, mcause_ = 0, mtval_ = 0;
  Counter mcycle_, minstret_;
  MemoryProtection protection_;
};

}  // namespace cbar
