#include "tb/apps/cosim/csrs.h"

#include <algorithm>
#include <array>
#include <utility>

namespace cbar {
namespace {

constexpr unsigned kMstatus = 0x300, kMisa = 0x301, kMie = 0x304, kMtvec = 0x305, kMcountinhibit = 0x320;
constexpr unsigned kMscratch = 0x340, kMepc = 0x341, kMcause = 0x342, kMtval = 0x343;
constexpr unsigned kPmpcfg = 0x3a0, kPmpaddr = 0x3b0, kPmpcfgCount = MemoryProtection::kEntries / 4;

// A counter's number is its bank, with 0x80 for the high half, plus its index.
constexpr unsigned kBank = 0xf60, kMachineCounters = 0xb00, kShadowCounters = 0xc00, kHighHalf = 0x80;
constexpr unsigned kCycleCounter = 0, kTimeCounter = 1, kInstretCounter = 2;

constexpr std::uint32_t kRv32imac = 0x4000'1105;
constexpr std::uint32_t kStatusMie = 1U << 3, kStatusMpie = 1U << 7;
constexpr std::uint32_t kStatusMpp = 3U << 11;  // The only mode that there is to return to.

constexpr std::array kByUrgency = {TrapCause::kExternalInterrupt, TrapCause::kSoftwareInterrupt,
                                   TrapCause::kTimerInterrupt};
constexpr std::uint32_t kInterrupts = 0x888;

// Ranges that read as zero: mcounteren; mstatush; mhpmevent; the debug triggers, of which there are none; the ids.
constexpr std::array<std::pair<unsigned, unsigned>, 5> kZero = {
    {{0x306, 0x306}, {0x310, 0x310}, {0x323, 0x33f}, {0x7a0, 0x7a3}, {0xf11, 0xf15}}};

constexpr bool is_read_only(unsigned number) { return number >> 10 == 3; }

}  // namespace

std::optional<std::uint32_t> Csrs::read(unsigned number, const HartCounts& counts) const {
  switch (number) {
    case kMstatus:
      return kStatusMpp | (enabled_ ? kStatusMie : 0) | (was_enabled_ ? kStatusMpie : 0);
    case kMisa:
      return kRv32imac;
    case kMie:
      return mie_;
    case kMtvec:
      return mtvec_;
    case kMcountinhibit:
      return mcycle_.inhibited << kCycleCounter | minstret_.inhibited << kInstretCounter;
    case kMscratch:
      return mscratch_;
    case kMepc:
      return mepc_;
    case kMcause:
      return mcause_;
    case kMtval:
      return mtval_;
    case kMip:
      return mip_;
  }
  if (number - kPmpaddr < MemoryProtection::kEntries) return protection_.address(number - kPmpaddr);
  if (number - kPmpcfg < kPmpcfgCount) {
    std::uint32_t four = 0;
    for (unsigned byte = 0; byte < 4; ++byte) four |= protection_.config(4 * (number - kPmpcfg) + byte) << 8 * byte;
    return four;
  }
  const auto holds = [&](const auto& range) { return number >= range.first && number <= range.second; };
  return std::any_of(kZero.begin(), kZero.end(), holds) ? 0 : read_counter(number, counts);
}

bool Csrs::write(unsigned number, std::uint32_t value, const HartCounts& counts) {
  if (is_read_only(number) || !read(number, counts)) return false;
  if (number == kMstatus) {
    enabled_ = (value & kStatusMie) != 0;
    was_enabled_ = (value & kStatusMpie) != 0;
  }
  if (number == kMie) mie_ = value & kInterrupts;
  if (number == kMtvec) mtvec_ = value & ~2U;  // Direct or vectored.
  if (number == kMscratch) mscratch_ = value;
  if (number == kMepc) mepc_ = value & ~1U;
  if (number == kMcause) mcause_ = value;
  if (number == kMtval) mtval_ = value;
  if (number == kMcountinhibit) {
    mcycle_.inhibit(counts.cycles, (value >> kCycleCounter & 1) != 0);
    minstret_.inhibit(counts.retired + 1, (value >> kInstretCounter & 1) != 0);
  }
  if ((number & kBank) == kMachineCounters) write_counter(number, value, counts);
  if (number - kPmpaddr < MemoryProtection::kEntries) protection_.set_address(number - kPmpaddr, value);
  if (number - kPmpcfg < kPmpcfgCount) {
    for (unsigned byte = 0; byte < 4; ++byte) protection_.set_config(4 * (number - kPmpcfg) + byte, value >> 8 * byte);
  }
  return true;
}

std::optional<std::uint32_t> Csrs::read_counter(unsigned number, const HartCounts& counts) const {
  const unsigned which = number & 31;
  const bool exists =
      (number & kBank) == kShadowCounters || ((number & kBank) == kMachineCounters && which != kTimeCounter);
  if (!exists) return std::nullopt;
  const std::array values = {mcycle_.get(counts.cycles), counts.time, minstret_.get(counts.retired)};
  return which < values.size() ? values[which] >> ((number & kHighHalf) != 0 ? 32 : 0) : 0;
}

// The instruction that writes minstret is not counted.
void Csrs::write_counter(unsigned number, std::uint32_t value, const HartCounts& counts) {
  const unsigned shift = (number & kHighHalf) != 0 ? 32 : 0;
  const auto changed = [&](std::uint64_t old) {
    return (old & ~(std::uint64_t{0xffff'ffff} << shift)) | std::uint64_t{value} << shift;
  };
  if ((number & 31) == kCycleCounter) mcycle_.set(counts.cycles, changed(mcycle_.get(counts.cycles)));
  if ((number & 31) == kInstretCounter) minstret_.set(counts.retired + 1, changed(minstret_.get(counts.retired)));
}

void Csrs::Counter::inhibit(std::uint64_t count, bool stop) {
  const std::uint64_t value = get(count);
  inhibited = stop;
  set(count, value);
}

TrapCause Csrs::interrupt() const {
  return *std::find_if(kByUrgency.begin(), kByUrgency.end(),
                       [&](TrapCause cause) { return ((mip_ & mie_) >> code_of(cause) & 1) != 0; });
}

std::uint32_t Csrs::enter(const Trap& trap, std::uint32_t pc) {
  was_enabled_ = std::exchange(enabled_, false);
  mepc_ = pc;
  mcause_ = static_cast<std::uint32_t>(trap.cause);
  mtval_ = trap.value;
  const bool vectored = is_interrupt(trap.cause) && (mtvec_ & 1) != 0;
  return (mtvec_ & ~3U) + (vectored ? 4 * code_of(trap.cause) : 0);
}

std::uint32_t Csrs::leave() {
  enabled_ = std::exchange(was_enabled_, true);
  return mepc_;
}

}  // namespace cbar
