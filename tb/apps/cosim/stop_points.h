// Decides where a debugged processor stops: at breakpoints, at watchpoints, and after a step.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "tb/apps/cosim/processor.h"

namespace cbar {

struct Watchpoint {
  enum class Kind : std::uint8_t { kWrite, kRead, kAccess };

  Kind kind{};
  std::uint32_t address = 0;
  std::uint32_t bytes = 0;

  bool operator==(const Watchpoint&) const = default;
};

struct DebugStop {
  std::optional<Watchpoint> watch;  // Its address is one that the access touches.
};

class StopPoints : public CosimObserver {
 public:
  explicit StopPoints(Processor& processor) : processor_(processor) {}

  void set_breakpoint(std::uint32_t address, bool present);
  void set_watchpoint(const Watchpoint& point, bool present);

  // A step passes over the handler of an interrupt that comes meanwhile, which runs as it would have without it.
  void resume(bool step);

  std::optional<DebugStop> check(std::uint32_t pc, Instruction instruction);

 private:
  struct Watch {
    Watchpoint point;
    std::vector<std::uint8_t> contents;  // To see what a kernel writes.
  };

  struct Context {
    std::uint32_t pc = 0;
    std::uint32_t stack = 0;

    bool operator==(const Context&) const = default;
  };

  void instruction(Cycle now, std::uint32_t pc) override;
  void trap(Cycle now, std::uint32_t pc, const Trap& trap) override;
  Context context(std::uint32_t pc) const;
  std::span<const std::uint8_t> contents(const Watchpoint& point) const;
  std::optional<DebugStop> check_watches(Instruction instruction);

  Processor& processor_;
  std::multiset<std::uint32_t> breakpoints_;
  std::vector<Watch> watches_;
  bool stepping_ = false;
  bool advanced_ = false;               // An instruction has run since `resume`.
  std::optional<Context> interrupted_;  // During a step.
};

}  // namespace cbar
