#include "tb/env/stimulus/noise.h"

#include "sc_models/ports/names.h"
#include "sc_models/registers/control_registers.h"

namespace cbar {
namespace {

// A word of a register at or after `first`, and perhaps one that can be written.
std::uint32_t any_register(Rng& rng, std::uint32_t first, bool writable) {
  for (;;) {
    const RegisterInfo& info = BarrierMap::kRegisters[rng.below(BarrierMap::kRegisters.size())];
    if (info.offset < first || (writable && info.access == RegisterAccess::kReadOnly)) continue;
    return info.offset + rng.skewed(0, info.count * info.stride() / kRegisterBytes - 1) * kRegisterBytes;
  }
}

}  // namespace

void PortNoise::disturb() {
  for (unsigned number = 0; number < driver_.engine().sizes().sms; ++number) {
    const auto sm = static_cast<SmId>(number);
    for (const StalledPort port : {StalledPort::kMemory, StalledPort::kUp, StalledPort::kDown}) {
      if (rng_.once_in(knobs_.stall_every[index(port)]) && !driver_.stalled(sm, port)) {
        driver_.stall(sm, port, rng_.between(1, knobs_.longest_stall));
      }
    }
    if (driver_.engine().outputs(sm).memory) driver_.set_latency(sm, rng_.skewed(1, knobs_.longest_latency));
  }
  if (driver_.transferring()) return;
  if (transfers_.empty() && rng_.once_in(knobs_.transfer_every)) {
    plan_transfers();
    std::erase_if(transfers_, [this](const ApbRequest& planned) {
      const bool commands = planned.address == BarrierMap::kControlCommand.offset;
      return planned.write && planned.strobe == ApbRequest::kAllBytes &&
             (commands || (relaying_ && is_control_register(planned.address)));
    });
  }
  if (transfers_.empty()) return;
  driver_.begin_transfer(transfers_.front());
  transfers_.pop_front();
}

void PortNoise::relay(const ControlOffer& offer) {
  relaying_ = true;
  std::ranges::copy(control_writes(offer), std::back_inserter(transfers_));
  for (unsigned reads = rng_.below(4); reads > 0; --reads) {
    transfers_.push_back({.address = BarrierMap::kControlStatus.offset + rng_.one_of({0U, 0U, 4U, 8U})});
  }
}

void PortNoise::write(std::uint32_t address, std::uint64_t data) {
  transfers_.push_back(ApbRequest::write_word(address, data));
}

void PortNoise::plan_transfers() {
  const std::uint64_t data = rng_.bits() & low_bits(rng_.one_of({4U, 8U, 32U}));
  switch (rng_.below(10)) {
    case 0:
    case 1:
      return plan_snapshot();
    case 2:
    case 3:
      return write(any_register(rng_, 0, true), data);
    case 4:  // Most of these are errors.
      return transfers_.push_back(
          {.write = rng_.percent(50),
           .strobe = static_cast<std::uint8_t>(rng_.one_of({unsigned{ApbRequest::kAllBytes}, rng_.below(16)})),
           .address = rng_.one_of({any_register(rng_, 0, rng_.percent(50)), rng_.below(kRegisterBlockBytes)}),
           .data = static_cast<std::uint32_t>(data)});
    case 5:
      return plan_watchdog();
    case 6:
      return plan_counters();
    default:
      return transfers_.push_back({.address = any_register(rng_, 0, false)});
  }
}

void PortNoise::arm_watchdog(Cycle period) {
  write(BarrierMap::kWatchdogStatus.offset, 1);
  write(BarrierMap::kWatchdogPeriod.offset, period);
}

// Looks at the last bark, and arms the watchdog again.
void PortNoise::plan_watchdog() {
  transfers_.push_back({.address = BarrierMap::kWatchdogStatus.offset});
  transfers_.push_back({.address = BarrierMap::kWatchdogPlace.offset});
  write(BarrierMap::kWatchdogStatus.offset, 1);
  if (rng_.percent(50)) write(BarrierMap::kWatchdogPeriod.offset, rng_.corner(low_bits(rng_.one_of({8, 8, 24, 30}))));
}

// Reads each counter, and starts them all again just before a carry.
void PortNoise::plan_counters() {
  for (auto at = BarrierMap::kCountOperations.offset; at < BarrierMap::kCountPreset.offset; at += kRegisterBytes) {
    transfers_.push_back({.address = at});
  }
  write(BarrierMap::kCountPreset.offset, rng_.before_carry(BarrierMap::kCountPreset.width, 4));
}

// Asks for the block that has a random warp, and for its cluster, and reads some or all of the answer.
void PortNoise::plan_snapshot() {
  const HardwareSizes& sizes = driver_.engine().sizes();
  const auto sm = static_cast<SmId>(rng_.below(sizes.sms));
  const WarpMask waiting = driver_.engine().outputs(sm).waiting;
  const unsigned warp = waiting != 0 && rng_.percent(70) ? rng_.member(waiting) : rng_.skewed(0, sizes.warps - 1);
  const SlotId slot = driver_.tracker().warp(sm, static_cast<WarpId>(warp)).slot;
  write(BarrierMap::kSelect.offset,
        BarrierMap::kSelectSm.place(index(sm)) | BarrierMap::kSelectSlot.place(index(slot)) |
            BarrierMap::kSelectCluster.place(index(driver_.tracker().slot(sm, slot).place.cluster)));
  do {
    write(BarrierMap::kSnapshot.offset, rng_.one_of({1, 2, 3, 3}));
  } while (rng_.once_in(4));
  for (unsigned reads = rng_.skewed(1, 24); reads > 0; --reads) {
    transfers_.push_back({.address = any_register(rng_, BarrierMap::kSnapshotBusy.offset, false)});
  }
  if (waiting == 0 || !rng_.once_in(4)) return;
  for (const RegisterInfo& info : BarrierMap::kRegisters) {
    if (info.offset < BarrierMap::kBlock.offset) continue;
    for (std::uint32_t at = 0; at < info.count * info.stride(); at += kRegisterBytes) {
      transfers_.push_back({.address = info.offset + at});
    }
  }
}

void add_garbage(Operation& operation, const HardwareSizes& sizes, Rng& rng) {
  const OpcodeInfo& opcode = opcode_info(operation.opcode);
  const auto spoil = [&]<class Field>(std::string_view name, Field& field, unsigned width) {
    if (!opcode.reads(name)) field = static_cast<Field>(rng.bits() & low_bits(width));
  };
  if (opcode.reads("has_count") && !operation.has_count) operation.count = rng.bits() & low_bits(kCountBits);
  spoil("id", operation.id, kIdBits);
  spoil("has_count", operation.has_count, 1);
  spoil("aligned", operation.aligned, 1);
  spoil("rank", operation.rank, kIdBits);
  spoil("address", operation.address, kAddressBits);
  spoil("no_complete", operation.no_complete, 1);
  spoil("parity", operation.parity, 1);
  spoil("count", operation.count, kCountBits);
  spoil("value", operation.value, kCountBits);
  spoil("mask", operation.mask, sizes.lanes);
  if (is_reduction(operation.opcode)) operation.mask |= rng.bits() & sizes.all_lanes() & ~operation.lanes;
}

void add_garbage(Command& command, const HardwareSizes& sizes, Rng& rng) {
  const CommandKind kind = command.kind;
  if (kind != CommandKind::kLaunch && kind != CommandKind::kLoad) {
    command.place = {.cluster = static_cast<ClusterId>(rng.below(sizes.clusters())),
                     .rank = static_cast<Rank>(rng.below(kMaxRanks)),
                     .cluster_size = static_cast<std::uint8_t>(rng.below(kMaxRanks + 1)),
                     .group_size = static_cast<std::uint8_t>(rng.below(kMaxRanks + 1)),
                     .warps = rng.bits() & low_bits(sizes.warps)};
  }
  if (kind != CommandKind::kLaunch && kind != CommandKind::kRestore) command.data = rng.bits();

  const bool names_word = kind == CommandKind::kSave || kind == CommandKind::kRestore;
  if (!names_word) command.part = static_cast<ContextPart>(rng.below(kNames<ContextPart>.size()));
  const ContextPart part = command.part;
  if (!names_word || !is_of_warp(part)) command.warp = static_cast<WarpId>(rng.below(sizes.warps));
  if (!names_word || !(is_of_barrier(part) || is_of_lane(part))) {
    command.item = static_cast<std::uint8_t>(rng.below(sizes.lanes));
  }
}

}  // namespace cbar
