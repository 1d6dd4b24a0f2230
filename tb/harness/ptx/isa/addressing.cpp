#include <fmt/core.h>

#include <algorithm>

#include "tb/harness/ptx/isa/memory.h"

namespace cbar {
namespace {

using enum PtxSpace;

enum class Problem : std::uint8_t { kNone, kOutside, kMisaligned, kReadOnly, kExited };

PtxTarget within(PtxSpace space, std::uint32_t rank, std::uint64_t address, const std::uint8_t* host,
                 std::uint64_t begin, std::uint64_t end) {
  if (address < begin || address > end) return {space, rank, address};
  // Constant and parameter space are never written: problem_of refuses that.
  return {space, rank, address, const_cast<std::uint8_t*>(host) + address, address - begin, end - address};
}

PtxTarget resolve_shared(const PtxContext& context, PtxSpace space, std::uint32_t address) {
  const BlockEnvironment& block = context.block;
  const std::uint32_t offset = low_bits(address, kRankShift);
  const std::uint32_t rank = space == kShared && offset == address ? block.rank : address >> kRankShift;
  const bool remote = rank != block.rank;
  if (rank >= block.cluster.size() || (remote && space == kShared)) return {kCluster, rank, offset};
  const std::span<std::uint8_t> bytes = block.cluster[block.cluster[rank].exited ? block.rank : rank].bytes;
  return within(remote ? kCluster : kShared, rank, offset, bytes.data(), context.code.shared_begin, bytes.size());
}

PtxTarget resolve_global(const GlobalMemory& memory, std::uint64_t address) {
  const GlobalBuffer* buffer = memory.at_or_below(address);
  if (buffer == nullptr) return {kGlobal, 0, address};
  PtxTarget place = within(kGlobal, 0, address - buffer->address, buffer->bytes.data(), 0, buffer->bytes.size());
  place.address = address;
  return place;
}

PtxSpace space_of(std::uint64_t generic) {
  for (const PtxSpace space : {kCluster, kLocal, kConstant, kParameter}) {
    if (generic >> 32 == window_of(space) >> 32) return space;
  }
  return kGlobal;
}

PtxTarget resolve(const PtxContext& context, PtxSpace space, std::uint64_t address, unsigned lane) {
  const auto offset = static_cast<std::uint32_t>(address);
  if (space == kGeneric) space = space_of(address);
  if (space == kShared || space == kCluster) return resolve_shared(context, space, offset);
  if (space == kGlobal) return resolve_global(context.block.device->memory, address);
  if (space == kLocal) {
    return within(kLocal, 0, offset, context.threads.local.at(lane, 0), 0, context.read32(kStackPointer, lane));
  }
  std::span<const std::uint8_t> bank =
      space == kConstant ? context.code.constant_bank : context.block.launch->parameters;
  if (space == kConstant && !context.code.loaded_bank.empty()) bank = context.code.loaded_bank;
  return within(space, 0, offset, bank.data(), 0, bank.size());
}

Problem problem_of(const PtxContext& context, const PtxTarget& place, PtxAccess access) {
  if (place.after < access.bytes || place.host == nullptr) return Problem::kOutside;
  if ((place.address & (access.alignment - 1)) != 0) return Problem::kMisaligned;
  if (place.space >= kConstant && access.use != MemoryUse::kLoad) return Problem::kReadOnly;
  // The barrier hardware itself refuses an mbarrier of a block that has exited.
  const bool exited = place.space == kCluster && context.block.cluster[place.rank].exited;
  return exited && access.use != MemoryUse::kMbarrier ? Problem::kExited : Problem::kNone;
}

std::string describe_shared(const PtxContext& context, const PtxTarget& place, bool outside) {
  const BlockEnvironment& block = context.block;
  const std::size_t size = block.cluster[block.rank].bytes.size();
  if (place.rank >= block.cluster.size()) {
    return fmt::format("shared memory of rank {}, but the cluster has {} blocks", place.rank, block.cluster.size());
  }
  const std::string name = context.code.describe_shared(place.address);
  std::string where = place.space == kCluster ? fmt::format("{} of rank {}", name, place.rank) : name;
  if (!outside) return where;
  if (place.address < context.code.shared_begin) return where + ", before the first shared variable";
  if (place.host == nullptr && place.address < size) return where + ", which needs .shared::cluster";
  return fmt::format("{}, outside the block's {} bytes of shared memory", where, size - context.code.shared_begin);
}

std::string describe(const PtxContext& context, const PtxTarget& place, bool outside) {
  if (place.is_shared()) return describe_shared(context, place, outside);
  const GlobalMemory& memory = context.block.device->memory;
  if (place.space == kGlobal) {
    return memory.describe(place.address) + (!outside          ? ""
                                             : place.after > 0 ? ", and runs past its end"
                                                               : ", outside every buffer");
  }
  const std::string_view name = place.space == kLocal ? "local" : place.space == kConstant ? "constant" : "parameter";
  return fmt::format("{} address {}{}", name, static_cast<std::int32_t>(place.address),
                     outside ? ", which is out of range" : "");
}

[[noreturn]] void fail(const PtxContext& context, const PtxTarget& place, PtxAccess access, std::uint32_t lanes) {
  constexpr std::array kUses = {"a load", "a store", "an atomic", "an mbarrier operation"};
  constexpr std::array kEndings = {"", "", ", which is misaligned", ", which is read-only", ", whose block has exited"};
  const Problem problem = problem_of(context, place, access);
  throw ExecutionFault{.kind = problem == Problem::kExited ? ExecutionFault::Kind::kExitedBlockAccess
                                                           : ExecutionFault::Kind::kBadAddress,
                       .lanes = lanes,
                       .address = place.address,
                       .message = fmt::format("{} of {} bytes goes to {}{}", kUses[static_cast<unsigned>(access.use)],
                                              access.bytes, describe(context, place, problem == Problem::kOutside),
                                              kEndings[static_cast<unsigned>(problem)]),
                       .cause = problem == Problem::kMisaligned ? FaultCause::kMisaligned : FaultCause::kOther};
}

PtxTarget resolve(const PtxContext& context, const PtxAddress& address, unsigned lane) {
  return resolve(context, address.space, context.read(address.base, lane) + address.offset, lane);
}

[[gnu::flatten, gnu::noinline]] PtxRow resolve_row(const PtxContext& context, const PtxAddress& address,
                                                   MemoryUse use) {
  const PtxTarget place = resolve(context, address, 0);
  const bool good = problem_of(context, place, {use, sizeof(RegisterRow), sizeof(std::uint32_t)}) == Problem::kNone;
  return good && place.space != kLocal ? PtxRow{place.host, place.space} : PtxRow{};
}

}  // namespace

PtxTarget locate(const PtxContext& context, PtxSpace space, std::uint64_t address, unsigned lane, PtxAccess access) {
  const PtxTarget place = resolve(context, space, address, lane);
  if (problem_of(context, place, access) != Problem::kNone) fail(context, place, access, 1U << lane);
  return place;
}

PtxTarget locate(const PtxContext& context, const PtxAddress& address, unsigned lane, PtxAccess access) {
  const PtxTarget place = resolve(context, address, lane);
  const Problem problem = problem_of(context, place, access);
  if (problem == Problem::kNone) return place;
  std::uint32_t alike = 0;
  for_each_lane(context.lanes >> lane << lane, [&](unsigned other) {
    if (problem_of(context, resolve(context, address, other), access) == problem) alike |= 1U << other;
  });
  fail(context, place, access, alike);
}

PtxTarget locate_shared(const PtxContext& context, const PtxAddress& address, unsigned lane, PtxAccess access) {
  const PtxTarget place = locate(context, address, lane, access);
  if (place.is_shared()) return place;
  throw ExecutionFault{.kind = ExecutionFault::Kind::kBadAddress,
                       .lanes = 1U << lane,
                       .address = place.address,
                       .message = describe(context, place, false) + " is not in shared memory"};
}

PtxTarget locate_async(const PtxContext& context, const PtxAddress& address, unsigned lane, PtxAccess access) {
  if (address.space != kShared) return locate(context, address, lane, access);
  const PtxTarget target = locate(context, {address.base, kCluster, address.offset}, lane, access);
  if (target.space == kShared) return target;
  throw ExecutionFault{.kind = ExecutionFault::Kind::kBadAddress,
                       .lanes = 1U << lane,
                       .address = target.address,
                       .message = describe(context, target, false) +
                                  " is in another block, which .shared and .shared::cta do not reach"};
}

PtxTarget locate_mbarrier(const PtxContext& context, const PtxAddress& address, unsigned lane,
                          std::optional<std::uint32_t> destination_rank) {
  const PtxAddress word{address.base, address.space == kShared ? kCluster : address.space, address.offset};
  const PtxTarget target = locate_shared(context, word, lane, {MemoryUse::kMbarrier, sizeof(std::uint64_t), 1});
  const auto refuse = [&](const std::string& cause) {
    throw ExecutionFault{ExecutionFault::Kind::kMbarrierInvalid, 1U << lane, target.address,
                         fmt::format("mbarrier {} {}", describe(context, target, false), cause)};
  };
  if (target.address % sizeof(std::uint64_t) != 0) refuse("is not aligned to 8 bytes");
  if (target.rank != destination_rank.value_or(target.rank)) {
    refuse(fmt::format("has to be in the block that the copy goes to, rank {}", *destination_rank));
  }
  return target;
}

PtxRow locate_row(const PtxContext& context, const PtxOp& op, MemoryUse use) {
  constexpr std::uint32_t kWord = sizeof(std::uint32_t);
  const PtxAddress& address = op.addresses[0];
  const RegisterRow* base = context.rows(address.base);
  const std::uint32_t first = base[0].front();
  if (context.lanes != kEveryLane || base[0].back() != std::uint64_t{first} + (kPtxLanes - 1) * kWord) return {};
  std::uint32_t strays = 0;
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kPtxLanes; ++lane) strays |= (base[0][lane] - lane * kWord) ^ first;
  if (address.base.rows == 2) {
    for (unsigned lane = 0; lane < kPtxLanes; ++lane) strays |= base[1][lane] ^ base[1].front();
  }
  if (strays != 0) return {};
  if (address.space == kShared) {
    const BlockEnvironment& block = context.block;
    const std::span<std::uint8_t> bytes = block.cluster[block.rank].bytes;
    const auto offset = static_cast<std::uint32_t>(first + address.offset);
    if (offset >= context.code.shared_begin && offset + sizeof(RegisterRow) <= bytes.size() && offset % kWord == 0)
      return {&bytes[offset], kShared};
  }
  return resolve_row(context, address, use);
}

void locate_batch(const PtxContext& context, const PtxOp& op, std::uint32_t lanes, MemoryUse use, PtxBatch& batch) {
  const PtxAddress& address = op.addresses[0];
  const unsigned leader = first_lane(lanes);
  const PtxTarget place = locate(context, address, leader, {use, op.bytes, op.bytes});

  // The other lanes are checked as 32-bit distances from the leader.
  constexpr std::uint64_t kReach = 1U << 29;
  const std::uint32_t origin = std::min(place.before, kReach);
  const std::uint32_t limit = origin + std::min(place.after, kReach) - op.bytes;
  const std::uint32_t misaligned = op.bytes - 1;
  const RegisterRow* base = context.rows(address.base);
  const std::uint32_t leading = base[0][leader];
  const auto is_stray = [&](unsigned lane) {
    const std::uint32_t distance = base[0][lane] - leading;
    return (distance & misaligned) | (0U - (distance + origin > limit));
  };
  RegisterRow offsets;
  std::uint32_t strays = 0;
  for (unsigned lane = 0; lane < kPtxLanes; ++lane) {
    offsets[lane] = base[0][lane] - leading + origin;
    strays |= is_stray(lane);
  }
  if (strays != 0) lanes &= lanes_where([&](unsigned lane) { return is_stray(lane) == 0; });
  if (address.base.rows == 2 && address.space <= kGlobal) {
    lanes &= lanes_where([&](unsigned lane) { return base[1][lane] == base[1][leader]; });
  }
  batch.host = place.host - origin;
  if (place.space == kLocal) {
    const std::uint32_t stride = context.threads.local.stride();
    batch.host -= leader * stride;
    for (unsigned lane = 0; lane < kPtxLanes; ++lane) offsets[lane] += lane * stride;
  }
  batch.offsets = offsets;
  batch.lanes = lanes;
  batch.space = place.space;
}

}  // namespace cbar
