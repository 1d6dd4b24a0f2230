#include "tb/apps/cosim/stop_points.h"

#include <algorithm>

namespace cbar {

void StopPoints::set_breakpoint(std::uint32_t address, bool present) {
  if (present) breakpoints_.insert(address);
  if (!present) breakpoints_.extract(address);
}

void StopPoints::set_watchpoint(const Watchpoint& point, bool present) {
  std::erase_if(watches_, [&](const Watch& watch) { return watch.point == point; });
  if (present) watches_.push_back({point});
}

void StopPoints::resume(bool step) {
  stepping_ = step;
  advanced_ = false;
  interrupted_.reset();
  for (Watch& watch : watches_) watch.contents.assign(contents(watch.point).begin(), contents(watch.point).end());
}

std::optional<DebugStop> StopPoints::check(std::uint32_t pc, Instruction instruction) {
  if (interrupted_ && *interrupted_ == context(pc)) interrupted_.reset();
  if (stepping_ && !interrupted_) return advanced_ ? std::optional(DebugStop{}) : std::nullopt;
  if (breakpoints_.contains(pc)) return DebugStop{};
  return watches_.empty() ? std::nullopt : check_watches(instruction);
}

// As on RISC-V hardware, it stops in front of the instruction, and GDB steps over that.
std::optional<DebugStop> StopPoints::check_watches(Instruction instruction) {
  const std::optional<DataAccess> access = instruction.data_access();
  const std::uint32_t address = access ? processor_.address_of(*access) : 0;
  for (const auto& [point, before] : watches_) {
    const bool sees_reads = point.kind != Watchpoint::Kind::kWrite;
    const bool sees_writes = point.kind != Watchpoint::Kind::kRead;
    if (sees_writes && !std::ranges::equal(before, contents(point))) return DebugStop{point};
    if (!access || !((sees_reads && access->reads()) || (sees_writes && access->writes()))) continue;
    if (address - point.address < point.bytes || point.address - address < access->bytes) {
      return DebugStop{Watchpoint{point.kind, std::max(address, point.address)}};
    }
  }
  return std::nullopt;
}

void StopPoints::instruction(Cycle /*now*/, std::uint32_t /*pc*/) { advanced_ |= !interrupted_; }

void StopPoints::trap(Cycle /*now*/, std::uint32_t pc, const Trap& trap) {
  if (stepping_ && !interrupted_ && is_interrupt(trap.cause)) interrupted_ = context(pc);
}

StopPoints::Context StopPoints::context(std::uint32_t pc) const {
  return {pc, processor_.hart().get_register(kStackRegister)};
}

std::span<const std::uint8_t> StopPoints::contents(const Watchpoint& point) const {
  const std::span<const std::uint8_t> rest = processor_.memory().from(point.address);
  return rest.first(std::min<std::size_t>(rest.size(), point.bytes));
}

}  // namespace cbar
