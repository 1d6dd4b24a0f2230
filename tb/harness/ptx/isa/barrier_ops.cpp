// The instructions that become requests to the barrier hardware: bar, barrier and mbarrier.
#include <fmt/core.h>

#include <algorithm>

#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/isa/memory.h"

namespace cbar {
namespace {

constexpr unsigned kPendingBits = 20;
constexpr std::uint64_t kNoCompleteToken = std::uint64_t{1} << 63;  // Only such a token may be asked for its count.

void write_result(const PtxOp& op, PtxWake& wake) {
  const PtxOperand destination = op.destinations[0];
  if (destination.rows == 0) return wake.write_predicate(destination, wake.result != 0 ? kEveryLane : 0);
  for_each_lane(wake.lanes, [&](unsigned lane) { wake.write(destination, lane, wake.result); });
}

void make_request(PtxOp& op, StepKind kind, PtxHandler handler) {
  op.run = handler;
  op.request = kind;
  op.effect = PtxEffect::kRequest;
  op.unit = kind == StepKind::kMbarrier ? InstructionClass::kMbarrier : InstructionClass::kBarrier;
  if (op.destination_count > 0) op.finish = write_result;
}

// The sources are the id, the count if `mode` is 1, and a reduction's predicate.
void request_named(const PtxOp& op, PtxContext& context) {
  WarpStep& out = context.out;
  out.id = context.uniform(op.sources[0]);
  out.count = op.mode == 1 ? std::optional(context.uniform(op.sources[1])) : std::nullopt;
  out.votes = context.predicate(op.sources[1 + op.mode]) & context.lanes;
  out.aligned = op.flags.aligned;
  context.needs = kEveryLane;
}

void decode_named(PtxDecoder& d) {
  constexpr std::array kReductions = {StepKind::kNamedPopc, StepKind::kNamedAnd, StepKind::kNamedOr};
  d.take("cta");
  const unsigned form = d.required_choice("sync arrive red");
  const bool reduces = form == 2;
  const StepKind kind = reduces     ? kReductions[d.required_choice("popc and or")]
                        : form == 0 ? StepKind::kNamedSync
                                    : StepKind::kNamedArrive;
  if (reduces) d.destination(d.take_type(kind == StepKind::kNamedPopc ? "u32" : "pred"));
  d.source(ptx_type("u32"));
  d.op.mode = kind == StepKind::kNamedArrive || d.remaining() > (reduces ? 1 : 0);
  d.sources(ptx_type("u32"), d.op.mode);
  if (reduces) d.source(ptx_type("pred"));
  make_request(d.op, kind, request_named);
}

void decode_barrier(PtxDecoder& d) {
  d.op.flags.aligned = d.take("aligned") || d.mnemonic() == "bar";
  if (d.take("warp")) {
    d.required_choice("sync");
    d.source(ptx_type("b32"));
    return make_request(d.op, StepKind::kWarpSync, request_warp_sync);
  }
  if (!d.take("cluster")) return decode_named(d);
  const bool waits = d.required_choice("arrive wait") == 1;
  d.take_order(waits ? MemoryOrder::kAcquire : MemoryOrder::kRelease, MemoryScope::kCluster);
  make_request(d.op, waits ? StepKind::kClusterWait : StepKind::kClusterArrive,
               [](const PtxOp& op, PtxContext& context) {
                 context.out.aligned = op.flags.aligned;
                 context.out.order = op.order;
                 context.needs = kEveryLane;
               });
}

// An mbarrier instruction keeps its operands in fixed places. Those that it lacks read as zero.
enum MbarrierSource : std::uint8_t { kCount, kBytes, kPhase, kTimeLimit };

std::uint32_t saturated_sum(const PtxContext& context, PtxOperand operand) {
  std::uint64_t sum = 0;
  for_each_lane(context.lanes, [&](unsigned lane) { sum += context.read32(operand, lane); });
  return std::min<std::uint64_t>(sum, UINT32_MAX);
}

// What the hardware cannot know of an operation on another block's object. It refuses the waits by itself.
void check_remote(const PtxOp& op, const PtxContext& context, const MbarrierStep& step) {
  const bool names_own = op.addresses[0].space == PtxSpace::kShared;
  if (step.action >= MbarrierAction::kTestWait || (!names_own && op.destination_count == 0)) return;
  throw ExecutionFault{
      ExecutionFault::Kind::kMbarrierInvalid, context.lanes, step.offset,
      fmt::format(
          "mbarrier {} is in another block, rank {}, {}", context.code.describe_shared(step.offset), step.rank,
          names_own ? "which only .shared::cluster reaches" : "which returns no token; make the destination _")};
}

void request_mbarrier(const PtxOp& op, PtxContext& context) {
  const auto action = static_cast<MbarrierAction>(op.mode);
  const PtxAddress& address = op.addresses[0];
  const RegisterRow* base = context.rows(address.base);
  const RegisterRow& counts = *context.rows(op.sources[kCount]);
  const RegisterRow& phases = *context.rows(op.sources[kPhase]);

  // A lane with a count of zero goes alone, so that its fault is not hidden in a sum.
  const unsigned leader = first_lane(context.lanes);
  const std::uint32_t alike = lanes_where([&](unsigned lane) {
    const std::uint32_t zero_differs = (counts[lane] == 0) != (counts[leader] == 0);
    return ((base[0][lane] ^ base[0][leader]) | ((phases[lane] ^ phases[leader]) & 1) | zero_differs) == 0;
  });
  context.lanes &= alike;
  if (address.base.rows == 2) context.uniform({address.base.index + 1U, 1, 1});
  MbarrierStep& step = context.out.mbarrier = {
      .action = action, .parity = (phases[leader] & 1) != 0, .no_complete = op.flags.no_complete};
  if (op.sources[kTimeLimit].rows != 0) step.time_limit_ns = context.least(op.sources[kTimeLimit]);
  if (action == MbarrierAction::kInit) {
    step.count = context.uniform(op.sources[kCount]);
  } else if (action < MbarrierAction::kTestWait) {
    step.count = saturated_sum(context, op.sources[kCount]);
    step.bytes = saturated_sum(context, op.sources[kBytes]);
  }

  // The hardware refuses an object that is misaligned, or in a block that the operation may not reach.
  const std::uint64_t value = context.read(address.base, leader) + address.offset;
  const PtxSpace space = address.space == PtxSpace::kShared ? PtxSpace::kCluster : address.space;
  const PtxAddress word{{}, space, value & ~std::uint64_t{7}};
  const PtxTarget place = locate_shared(context, word, leader, {MemoryUse::kMbarrier, 8, 1});
  step.rank = place.rank;
  step.offset = place.address + (value & 7);
  if (step.rank != context.block.rank) check_remote(op, context, step);
  context.out.order = op.order;
  context.out.scope = op.scope;
}

// The hardware takes the lanes' arrivals as one, and gives the token before it. They count from the lowest lane up.
void write_tokens(const PtxOp& op, PtxWake& wake) {
  std::uint64_t token = wake.result;
  for_each_lane(wake.lanes, [&](unsigned lane) {
    const std::uint64_t count = wake.read32(op.sources[kCount], lane);
    wake.write(op.destinations[0], lane, token | (op.flags.no_complete ? kNoCompleteToken : 0));
    token -= std::min(count, token >> 1) << 1;
  });
}

void read_pending_count(const PtxOp& op, PtxContext& context) {
  for_each_lane(context.lanes, [&](unsigned lane) {
    const std::uint64_t token = context.read(op.sources[0], lane);
    if ((token & kNoCompleteToken) == 0) {
      context.warn(ExecutionFault::Kind::kMbarrierInvalid,
                   "mbarrier.pending_count needs the token of a .noComplete arrival");
    }
    context.write(op.destinations[0], lane, low_bits(token >> 1, kPendingBits));
  });
}

void decode_mbarrier_operands(PtxDecoder& d, MbarrierAction action) {
  using enum MbarrierAction;
  const PtxType& word = ptx_type("u32");
  const auto take_as = [&](MbarrierSource role, const PtxType& type) { d.op.sources[role] = d.value(d.next(), type); };
  if (action == kInit) take_as(kCount, word);
  if (action == kExpectTx || action == kCompleteTx) take_as(kBytes, word);
  if (action == kArrive || action == kArriveDrop) {
    d.op.flags.no_complete = d.take("noComplete");
    d.op.sources[kCount] = d.builder.constant(1, word);
    const bool expects = d.take("expect_tx");
    if (expects || d.op.flags.no_complete || d.more()) take_as(expects ? kBytes : kCount, word);
  }
  if (action == kTestWait || action == kTryWait) take_as(kPhase, d.take("parity") ? word : ptx_type("b64"));
  if (action == kTryWait && d.more()) take_as(kTimeLimit, word);
}

void decode_mbarrier(PtxDecoder& d) {
  using enum MbarrierAction;
  const PtxType& token = d.take_type("b64");
  if (d.take("pending_count")) {
    d.destination(ptx_type("u32"));
    d.source(token);
    d.op.run = read_pending_count;
    return;
  }
  d.op.mode = d.required_choice("init inval arrive arrive_drop expect_tx complete_tx test_wait try_wait");
  const auto action = static_cast<MbarrierAction>(d.op.mode);
  const bool arrives = action == kArrive || action == kArriveDrop;
  const bool waits = action >= kTestWait;
  d.take_order(arrives ? MemoryOrder::kRelease
               : waits ? MemoryOrder::kAcquire
                       : MemoryOrder::kRelaxed,
               MemoryScope::kBlock);
  if (arrives && d.peek().name == "_") {
    d.next();
  } else if (arrives || waits) {
    if (d.has("shared::cluster")) d.refuse("an arrival in .shared::cluster returns no token; make the destination _");
    d.destination(waits ? ptx_type("pred") : token);
  }
  d.address(0, d.take_space());
  decode_mbarrier_operands(d, action);
  d.op.flags.polls = waits;
  make_request(d.op, StepKind::kMbarrier, request_mbarrier);
  if (arrives && d.op.destination_count > 0) d.op.finish = write_tokens;
}

void decode_register_change(PtxDecoder& d) {
  d.op.mode = d.required_choice("dec inc");
  d.ignore_prefixed("");
  d.op.immediate = d.literal();
  if (d.op.immediate < 24 || d.op.immediate > 256 || d.op.immediate % 8 != 0) {
    d.refuse("setmaxnreg takes a multiple of 8 from 24 to 256");
  }
  make_request(d.op, StepKind::kRegisters, [](const PtxOp& op, PtxContext& context) {
    context.out.count = op.immediate;
    context.out.increases = op.mode == 1;
    context.needs = kEveryLane;
  });
}

constexpr auto kBarrierInstructions = std::to_array<PtxInstruction>({
    {"bar barrier", decode_barrier},
    {"mbarrier", decode_mbarrier},
    {"setmaxnreg", decode_register_change},
});

}  // namespace

void request_warp_sync(const PtxOp& op, PtxContext& context) {
  context.out.id = op.immediate;
  context.needs = context.out.mask = context.uniform(op.sources[op.source_count - 1]);
}

std::span<const PtxInstruction> barrier_instructions() { return kBarrierInstructions; }

}  // namespace cbar
