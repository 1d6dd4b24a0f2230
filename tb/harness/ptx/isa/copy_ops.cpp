// The asynchronous copies. An instruction checks its addresses and describes the copy; the data moves when it lands.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/isa/memory.h"
#include "tb/harness/ptx/program.h"

namespace cbar {
namespace {

using Completion = AsyncCopy::Completion;

enum AddressRole : std::uint8_t { kTo, kFrom, kBarrier };
constexpr std::uint32_t kBulkAlignment = 16;

CopyAddress end_at(const PtxTarget& place) { return {place.is_shared(), place.rank, place.address}; }

template <void (*Describe)(const PtxOp&, PtxContext&, AsyncCopy)>
void issue(const PtxOp& op, PtxContext& context) {
  context.out.copies.clear();
  for_each_lane(context.lanes, [&](unsigned lane) { Describe(op, context, {.pc = context.out.pc, .lane = lane}); });
}

[[noreturn]] void bad_size(unsigned lane, std::string message) {
  throw ExecutionFault{.kind = ExecutionFault::Kind::kBadAddress, .lanes = 1U << lane, .message = std::move(message)};
}

std::uint32_t bulk_size(const PtxOp& op, const PtxContext& context, unsigned lane) {
  const std::uint32_t bytes = context.read32(op.sources[0], lane);
  if (bytes % kBulkAlignment != 0)
    bad_size(lane, fmt::format("a bulk copy of {} bytes is not a multiple of 16", bytes));
  return bytes;
}

// A multicast has no one destination.
void complete_on_barrier(const PtxOp& op, const PtxContext& context, AsyncCopy& copy, bool multicast = false) {
  const PtxTarget barrier = locate_mbarrier(context, op.addresses[kBarrier], copy.lane,
                                            multicast ? std::nullopt : std::optional(copy.to.rank));
  copy.completion = Completion::kMbarrier;
  copy.mbarrier_rank = barrier.rank;
  copy.mbarrier_offset = barrier.address;
}

void describe_store(const PtxOp& op, PtxContext& context, AsyncCopy copy) {
  copy.bytes = copy.source_bytes = op.bytes;
  copy.to = end_at(locate_shared(context, op.addresses[kTo], copy.lane, {MemoryUse::kStore, op.bytes, op.bytes}));
  for (unsigned i = 0; i < op.source_count; ++i) {
    const std::uint64_t value = context.read(op.sources[i], copy.lane);
    std::memcpy(&copy.value[i * op.type->bytes()], &value, op.type->bytes());
  }
  complete_on_barrier(op, context, copy);
  if (op.flags.reduces ? copy.to.rank == context.block.rank : context.block.cluster.size() == 1) {
    context.warn(ExecutionFault::Kind::kBadAddress, op.flags.reduces
                                                        ? "red.async has to go to another block of the cluster"
                                                        : "st.async needs a cluster of more than one block");
  }
  context.out.copies.push_back(copy);
}

// The source is the number of bytes to read, or a predicate that is true for none.
void describe_small(const PtxOp& op, PtxContext& context, AsyncCopy copy) {
  const std::uint64_t operand = context.read(op.sources[0], copy.lane);
  copy.bytes = op.bytes;
  copy.source_bytes = op.sources[0].rows != 0 ? operand : operand != 0 ? 0 : op.bytes;
  if (copy.source_bytes > op.bytes) {
    bad_size(copy.lane, fmt::format("a copy of {} bytes cannot read {}", op.bytes, copy.source_bytes));
  }
  copy.to = end_at(locate_async(context, op.addresses[kTo], copy.lane, {MemoryUse::kStore, op.bytes, op.bytes}));
  if (copy.source_bytes != 0) {
    copy.from =
        end_at(locate(context, op.addresses[kFrom], copy.lane, {MemoryUse::kLoad, copy.source_bytes, op.bytes}));
  }
  context.out.copies.push_back(copy);
}

// The sources are the size and, for a multicast, the mask of ranks.
void describe_bulk(const PtxOp& op, PtxContext& context, AsyncCopy copy) {
  copy.bytes = copy.source_bytes = bulk_size(op, context, copy.lane);
  copy.completion = Completion::kBulkGroup;
  copy.from =
      end_at(locate_async(context, op.addresses[kFrom], copy.lane, {MemoryUse::kLoad, copy.bytes, kBulkAlignment}));
  const PtxAccess store{MemoryUse::kStore, copy.bytes, kBulkAlignment};
  if (op.source_count == 1) {
    copy.to = end_at(locate_async(context, op.addresses[kTo], copy.lane, store));
    if (!op.flags.bulk) complete_on_barrier(op, context, copy);
    if (copy.from->shared && copy.to.shared && copy.to.rank == context.block.rank && !op.flags.reduces) {
      context.warn(ExecutionFault::Kind::kBadAddress, "a bulk copy within shared memory has to go to another block");
    }
    return context.out.copies.push_back(copy);
  }
  complete_on_barrier(op, context, copy, true);
  const PtxAddress& to = op.addresses[kTo];
  const std::uint64_t offset = low_bits(context.read(to.base, copy.lane) + to.offset, kRankShift);
  for_each_lane(low_bits(context.read32(op.sources[1], copy.lane), 16), [&](std::uint32_t rank) {
    copy.to = end_at(locate(context, PtxSpace::kCluster, rank << kRankShift | offset, copy.lane, store));
    copy.mbarrier_rank = rank;
    context.out.copies.push_back(copy);
  });
}

void check_prefetch(const PtxOp& op, PtxContext& context) {
  const PtxAddress& from = op.addresses[kFrom];
  for_each_lane(context.lanes, [&](unsigned lane) {
    bulk_size(op, context, lane);
    const std::uint64_t address = context.read(from.base, lane) + from.offset;
    if (address % kBulkAlignment == 0) return;
    throw ExecutionFault{
        ExecutionFault::Kind::kBadAddress, 1U << lane, address,
        fmt::format("a bulk prefetch goes to {}, which is misaligned", context.block.device->memory.describe(address)),
        FaultCause::kMisaligned};
  });
}

void skip_cache_policy(PtxDecoder& d) { d.value(d.next(), ptx_type("b64")); }

void make_copy(PtxOp& op, PtxHandler handler) {
  op.run = handler;
  op.unit = InstructionClass::kAsyncCopy;
  op.request = StepKind::kCopy;
  op.effect = PtxEffect::kOther;
}

void decode_small(PtxDecoder& d) {
  const bool bypasses_l1 = d.required_choice("ca cg") == 1;
  d.required_choice("shared shared::cta");
  d.required_choice("global");
  const bool has_hint = d.take("L2::cache_hint");
  d.ignore_prefixed("L2::");
  d.address(kTo, PtxSpace::kShared);
  d.address(kFrom, PtxSpace::kGlobal);
  const std::uint64_t bytes = d.literal();
  if (bytes != 4 && bytes != 8 && bytes != 16) d.refuse("cp.async copies 4, 8 or 16 bytes");
  if (bypasses_l1 && bytes != 16) d.refuse("cp.async.cg copies 16 bytes; use .ca for fewer");
  d.op.bytes = bytes;
  if (d.remaining() > (has_hint ? 1 : 0)) {
    const std::optional<PtxOperand> named = d.builder.find_register(d.peek().name);
    d.source(ptx_type(named && named->rows == 0 ? "pred" : "u32"));
  }
  if (has_hint) skip_cache_policy(d);
  make_copy(d.op, issue<describe_small>);
}

void decode_prefetch(PtxDecoder& d) {
  d.take("L2");
  d.address(kFrom, d.take_space());
  d.source(ptx_type("u32"));
  if (d.take("L2::cache_hint")) skip_cache_policy(d);
  d.op.run = check_prefetch;
}

void decode_bulk(PtxDecoder& d) {
  if (d.take("tensor")) return decode_tensor_copy(d);
  if (d.take("prefetch")) return decode_prefetch(d);
  d.op.flags.reduces = d.take("reduce");
  if (d.op.flags.reduces) take_reduction(d);
  d.op.flags.bulk = d.required_choice("mbarrier::complete_tx::bytes bulk_group") == 1;
  const bool has_hint = d.take("L2::cache_hint");
  for (const AddressRole role : {kTo, kFrom}) {
    const PtxSpace space = d.take_space();
    if (space != PtxSpace::kGlobal && space != PtxSpace::kShared && space != PtxSpace::kCluster) d.refuse_form();
    d.address(role, space);
  }
  d.source(ptx_type("u32"));
  if (!d.op.flags.bulk) d.address(kBarrier, PtxSpace::kCluster);
  if (d.take("multicast::cluster")) d.source(ptx_type("b16"));
  if (has_hint) skip_cache_policy(d);
  make_copy(d.op, issue<describe_bulk>);
}

void report_group(const PtxOp& op, PtxContext& context) {
  context.out.bulk = op.flags.bulk;
  context.out.count = op.immediate;
}

void decode_group(PtxDecoder& d, unsigned which) {
  enum { kCommit, kWait, kWaitAll };
  PtxOp& op = d.op;
  op.run = report_group;
  op.unit = InstructionClass::kAsyncCopy;
  op.flags.bulk = d.take("bulk");
  op.request = StepKind::kCopyCommit;
  if (which == kCommit) return;
  if (which == kWaitAll) d.builder.emit(op);
  if (which == kWait) op.immediate = std::min<std::uint64_t>(d.literal(), UINT32_MAX);
  d.take("read");
  op.request = StepKind::kCopyWait;
  op.effect = PtxEffect::kRequest;
}

void arrive_when_copied(const PtxOp& op, PtxContext& context) {
  const PtxAddress& address = op.addresses[0];
  context.narrow([&](unsigned lane) { return context.read(address.base, lane); });
  const PtxTarget barrier = locate_mbarrier(context, address, first_lane(context.lanes), context.block.rank);
  context.out.mbarrier = {.action = MbarrierAction::kArrive,
                          .rank = barrier.rank,
                          .offset = static_cast<std::uint32_t>(barrier.address),
                          .count = static_cast<std::uint32_t>(std::popcount(context.lanes)),
                          .no_increment = op.flags.no_increment};
}

void decode_copy(PtxDecoder& d) {
  d.required_choice("async");
  if (const auto which = d.choice("commit_group wait_group wait_all")) return decode_group(d, *which);
  if (d.take("bulk")) return decode_bulk(d);
  if (!d.take("mbarrier")) return decode_small(d);
  d.required_choice("arrive");
  d.take_type("b64");
  d.op.flags.no_increment = d.take("noinc");
  d.address(0, d.take_space());
  make_copy(d.op, arrive_when_copied);
  d.op.unit = InstructionClass::kMbarrier;
  d.op.request = StepKind::kCopyArrive;
}

constexpr auto kCopyInstructions = std::to_array<PtxInstruction>({{"cp", decode_copy}});

// Null if the memory has gone since the copy issued.
std::uint8_t* host_of(const CopyAddress& place, std::uint32_t bytes, const BlockEnvironment& block) {
  if (!place.shared) return block.device->memory.find(place.address, bytes);
  const std::span<std::uint8_t> shared = block.cluster[place.rank].bytes;
  return place.address + bytes <= shared.size() ? shared.data() + place.address : nullptr;
}

// Returns whether it changed memory.
bool reduce_into(const PtxOp& op, std::uint8_t* to, const std::uint8_t* from, const AsyncCopy& copy) {
  const PtxOp reduction{.mode = op.mode, .type = copy.element != nullptr ? copy.element : op.type};
  const unsigned bytes = reduction.type->bytes();
  bool changed = false;
  for (std::uint32_t at = 0; at < copy.bytes; at += bytes) {
    std::uint64_t old = 0;
    std::uint64_t operand = 0;
    std::memcpy(&old, to + at, bytes);
    std::memcpy(&operand, from + at, bytes);
    const std::uint64_t result = reduce_element(reduction, old, operand, copy.to.shared);
    changed |= std::memcmp(to + at, &result, bytes) != 0;
    std::memcpy(to + at, &result, bytes);
  }
  return changed;
}

bool copy_into(std::uint8_t* to, const std::uint8_t* from, const AsyncCopy& copy) {
  bool changed = std::memcmp(to, from, copy.source_bytes) != 0;
  std::memmove(to, from, copy.source_bytes);
  if (copy.element != nullptr && copy.to.shared) round_tensor_elements(*copy.element, {to, copy.source_bytes});
  for (std::uint32_t at = copy.source_bytes; at < copy.bytes; ++at) {
    const std::uint8_t fill = copy.value[at % copy.value.size()];
    changed |= std::exchange(to[at], fill) != fill;
  }
  return changed;
}

}  // namespace

void decode_async_store(PtxDecoder& d) {
  d.required_choice("mbarrier::complete_tx::bytes");
  d.take("weak");
  d.take_order(MemoryOrder::kRelaxed, MemoryScope::kCluster);
  const PtxSpace space = d.take("shared::cluster") ? PtxSpace::kCluster : PtxSpace::kGeneric;
  const unsigned width = d.take_vector_width();
  d.op.flags.reduces = d.mnemonic() == "red";
  if (d.op.flags.reduces) {
    take_reduction(d);
  } else {
    d.op.type = &d.take_type("b32 b64 u32 u64 s32 s64 f32 f64");
  }
  d.op.bytes = d.op.type->bytes() * width;
  if (d.op.bytes > sizeof(AsyncCopy::value) || width > 4) d.refuse_form();
  d.address(kTo, space);
  d.source_vector(*d.op.type, width);
  d.address(kBarrier, space);
  make_copy(d.op, issue<describe_store>);
}

std::optional<ExecutionFault> KernelProgram::land(const AsyncCopy& copy, const BlockEnvironment& block) const {
  using Kind = ExecutionFault::Kind;
  const auto fault = [&](Kind kind, std::string message) {
    return ExecutionFault{kind, 1U << copy.lane, copy.to.address, std::move(message)};
  };
  if (copy.to.shared && copy.to.rank != block.rank && block.cluster[copy.to.rank].exited) {
    return fault(Kind::kExitedBlockAccess,
                 fmt::format("an asynchronous copy lands at {} of rank {}, whose block has exited",
                             describe_shared(copy.to.address), copy.to.rank));
  }
  std::uint8_t* to = host_of(copy.to, copy.bytes, block);
  const bool reads = copy.from && copy.source_bytes != 0;
  const std::uint8_t* from = reads ? host_of(*copy.from, copy.source_bytes, block) : copy.value.data();
  if (to == nullptr || from == nullptr)
    return fault(Kind::kBadAddress, "an asynchronous copy's memory was freed before it landed");
  const PtxOp& op = code_->ops[copy.pc];
  block.device->memory_changes += op.flags.reduces ? reduce_into(op, to, from, copy) : copy_into(to, from, copy);
  return std::nullopt;
}

std::span<const PtxInstruction> copy_instructions() { return kCopyInstructions; }

}  // namespace cbar
