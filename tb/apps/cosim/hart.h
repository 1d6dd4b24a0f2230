// The unprivileged instructions of RV32IMAC, on the Unicorn emulator. No other file sees Unicorn. Its privileged state
// departs from the specification, so the host has to stop the hart in front of each system instruction.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>

#include "tb/apps/cosim/trap.h"

struct uc_struct;

namespace cbar {

// What a running hart calls. None of these may throw, because Unicorn is C.
class HartHost {
 public:
  virtual ~HartHost() = default;

  // Comes before each instruction. False stops the hart in front of it.
  virtual bool step(std::uint32_t pc) = 0;

  // A load or a store outside plain memory.
  virtual std::uint32_t access(bool write, std::uint32_t address, unsigned bytes, std::uint32_t value) = 0;
};

class Hart {
 public:
  using Registers = std::array<std::uint32_t, 32>;

  explicit Hart(HartHost& host);
  Hart(const Hart&) = delete;
  Hart& operator=(const Hart&) = delete;

  // Both take whole pages of 4 KiB.
  void map_memory(std::uint32_t address, std::span<std::uint8_t> bytes);
  void map_bus(std::uint32_t address, std::uint64_t size);

  // Runs until the host stops it, or to an illegal instruction or a fetch that fails.
  std::optional<Trap> run(std::uint32_t pc);

  // For code that something else than the hart may have changed.
  void forget_code(std::uint32_t address, std::uint32_t bytes);

  std::uint32_t get_register(unsigned number) const;
  Registers registers() const;
  void set_register(unsigned number, std::uint32_t value);

 private:
  struct Window {
    HartHost* host;
    std::uint32_t base;
  };

  HartHost& host_;
  std::unique_ptr<uc_struct, void (*)(uc_struct*)> engine_;
  std::deque<Window> windows_;
  bool illegal_ = false;
  std::uint32_t fetch_address_ = 0;
};

}  // namespace cbar
