// Loads, stores, atomics and fences.
#include <algorithm>
#include <cstring>
#include <type_traits>

#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/isa/memory.h"

namespace cbar {
namespace {

constexpr std::string_view kMemoryTypes = "b32 u32 s32 b64 u64 s64 f32 f64 b16 u16 s16 b8 u8 s8 b128";

InstructionClass unit_of(PtxSpace space, MemoryUse use) {
  using enum InstructionClass;
  if (space == PtxSpace::kLocal) return kLocal;
  if (space >= PtxSpace::kConstant) return kConstant;
  const InstructionClass load = space == PtxSpace::kShared    ? kSharedLoad
                                : space == PtxSpace::kCluster ? kRemoteLoad
                                                              : kGlobalLoad;
  return static_cast<InstructionClass>(static_cast<unsigned>(load) + static_cast<unsigned>(use));
}

void note_access(const PtxOp& op, PtxContext& context, InstructionClass unit) {
  context.out.type = unit;
  context.out.order = op.order;
  context.out.scope = op.scope;
}

// `access` returns whether it changed memory.
template <class Access>
void for_each_batch(const PtxOp& op, PtxContext& context, MemoryUse use, Access access) {
  PtxBatch batch;
  InstructionClass slowest = InstructionClass::kAlu;
  for (std::uint32_t rest = context.lanes; rest != 0; rest &= ~batch.lanes) {
    locate_batch(context, op, rest, use, batch);
    if (access(batch) && batch.space != PtxSpace::kLocal) ++context.block.device->memory_changes;
    slowest = std::max(slowest, unit_of(batch.space, use));
  }
  note_access(op, context, slowest);
}

// From the top down, so that of several lanes that store to one address the lowest wins, as on the GPU.
template <class Visit>
void for_each_in(const PtxBatch& batch, Visit visit) {
  if (batch.lanes == kEveryLane) {
#pragma GCC unroll 8
    for (int lane = kPtxLanes - 1; lane >= 0; --lane) visit(lane);
    return;
  }
  for (std::uint32_t rest = batch.lanes; rest != 0; rest ^= std::bit_floor(rest)) visit(std::bit_width(rest) - 1);
}

// Values of more than 32 bits move as several words.
template <class Word>
void load(const PtxOp& op, PtxContext& context) {
  for_each_batch(op, context, MemoryUse::kLoad, [&](const PtxBatch& batch) {
    const std::uint8_t* from = batch.host;
    const unsigned words = op.type->rows();
    for_each_write(op, [&](PtxOperand destination) {
      RegisterRow* rows = context.file + destination.index;
      for (RegisterRow* row = rows; row != rows + words; ++row, from += sizeof(Word)) {
        for_each_in(batch, [&batch, from, row](unsigned lane) {
          Word word;
          std::memcpy(&word, from + batch.offsets[lane], sizeof word);
          (*row)[lane] = static_cast<std::int64_t>(word);
        });
      }
      if (destination.rows == words) return;
      const std::uint32_t sign = op.type->is_signed();
      for_each_lane(batch.lanes, [&](unsigned lane) { rows[1][lane] = 0U - (rows[0][lane] >> 31 & sign); });
    });
    return false;
  });
}

template <class Word>
void store(const PtxOp& op, PtxContext& context) {
  for_each_batch(op, context, MemoryUse::kStore, [&](const PtxBatch& batch) {
    std::uint8_t* to = batch.host;
    Word changed = 0;
    for (unsigned i = 0; i < op.source_count; ++i) {
      const RegisterRow* rows = context.rows(op.sources[i]);
      for (const RegisterRow* row = rows; row != rows + op.type->rows(); ++row, to += sizeof(Word)) {
        for_each_in(batch, [&batch, &changed, to, row](unsigned lane) {
          const auto word = static_cast<Word>((*row)[lane]);
          std::uint8_t* const at = to + batch.offsets[lane];
          Word old;
          std::memcpy(&old, at, sizeof old);
          std::memcpy(at, &word, sizeof word);
          changed |= old ^ word;
        });
      }
    }
    return changed != 0;
  });
}

// One register's load or store, which is a plain copy if the lanes' words lie in a row.
template <MemoryUse Use>
void transfer_word(const PtxOp& op, PtxContext& context) {
  const PtxRow place = locate_row(context, op, Use);
  if (place.host == nullptr) return (Use == MemoryUse::kLoad ? load<std::uint32_t> : store<std::uint32_t>)(op, context);
  if constexpr (Use == MemoryUse::kLoad) {
    std::memcpy(context.file[op.destinations[0].index].data(), place.host, sizeof(RegisterRow));
  } else if (const RegisterRow& row = *context.rows(op.sources[0]);
             std::memcmp(place.host, &row, sizeof row[0]) != 0 || std::memcmp(place.host, &row, sizeof row) != 0) {
    std::memcpy(place.host, &row, sizeof row);
    ++context.block.device->memory_changes;
  }
  note_access(op, context, unit_of(place.space, Use));
}

// The modifiers that loads, stores and atomics have in common. Cache hints change no result.
PtxSpace take_access(PtxDecoder& d, MemoryScope scope) {
  const bool is_volatile = d.take("volatile") || d.take("mmio") || d.take("cv") || d.take("cg");
  d.op.flags.polls = is_volatile || d.has("relaxed") || d.has("acquire");
  d.take_order(MemoryOrder::kRelaxed, scope);
  if (d.op.order >= MemoryOrder::kRelease && d.op.scope > MemoryScope::kBlock) d.op.request = StepKind::kFence;
  while (d.choice("weak nc ca cs lu wb wt")) {
  }
  d.ignore_prefixed("L1::");
  d.ignore_prefixed("L2::");
  return d.take_space();
}

void decode_transfer(PtxDecoder& d) {
  if (d.take("async")) return decode_async_store(d);
  const bool has_hint = d.take("L2::cache_hint");
  const PtxSpace space = take_access(d, MemoryScope::kBlock);
  const unsigned width = d.take_vector_width();
  d.op.type = &d.take_type(kMemoryTypes);
  if (d.mnemonic() != "st") d.destination_vector(*d.op.type, width);
  d.address(0, space);
  if (d.mnemonic() == "st") d.source_vector(*d.op.type, width);
  if (has_hint) d.next();
  make_transfer(d.op);
}

enum Reduction : std::uint8_t {
  kAdd,
  kAnd,
  kOr,
  kXor,
  kIncrement,
  kDecrement,
  kMinimum,
  kMaximum,
  kExchange,
  kCompareAndSwap
};

using Element = std::array<std::uint32_t, 4>;

Element read_element(const PtxContext& context, PtxOperand operand, unsigned lane) {
  Element element{};
  for (unsigned i = 0; i < operand.rows; ++i) element[i] = context.rows(operand)[i][lane];
  return element;
}

// Returns whether it changed memory.
bool update(const PtxOp& op, PtxContext& context, std::uint8_t* at, unsigned lane, unsigned index, bool in_shared) {
  const unsigned bytes = op.type->bytes();
  const auto low = [](const Element& element) { return element[0] | std::uint64_t{element[1]} << 32; };
  Element old{};
  std::memcpy(old.data(), at, bytes);
  Element value = read_element(context, op.sources[index], lane);
  if (op.mode == kCompareAndSwap) {
    value = std::memcmp(old.data(), value.data(), bytes) == 0 ? read_element(context, op.sources[1], lane) : old;
  } else if (op.mode != kExchange) {
    const std::uint64_t result = reduce_element(op, low(old), low(value), in_shared);
    std::memcpy(value.data(), &result, sizeof result);
  }
  std::memcpy(at, value.data(), bytes);
  if (op.destination_count > 0) {
    const PtxOperand destination = op.destinations[index];
    for (unsigned i = 0; i < destination.rows; ++i) context.file[destination.index + i][lane] = old[i];
  }
  return std::memcmp(old.data(), value.data(), bytes) != 0;
}

void atomic(const PtxOp& op, PtxContext& context) {
  for_each_batch(op, context, MemoryUse::kAtomic, [&](const PtxBatch& batch) {
    const unsigned bytes = op.type->bytes();
    bool changed = false;
    for_each_lane(batch.lanes, [&](unsigned lane) {
      for (unsigned i = 0; i * bytes < op.bytes; ++i) {
        changed |= update(op, context, batch.host + batch.offsets[lane] + i * bytes, lane, i,
                          batch.space != PtxSpace::kGlobal);
      }
    });
    return changed;
  });
}

void decode_atomic(PtxDecoder& d) {
  if (d.mnemonic() == "red" && d.take("async")) return decode_async_store(d);
  PtxOp& op = d.op;
  const bool has_hint = d.take("L2::cache_hint");
  const PtxSpace space = take_access(d, MemoryScope::kDevice);
  const unsigned width = d.take_vector_width();
  take_reduction(d);
  if (op.mode >= kExchange && width > 1) d.refuse_form();
  if (d.mnemonic() == "atom") d.destination_vector(*op.type, width);
  d.address(0, space);
  d.source_vector(*op.type, width);
  if (op.mode == kCompareAndSwap) d.source(*op.type);
  if (has_hint) d.next();
  op.run = atomic;
  op.bytes = op.type->bytes() * width;
  op.unit = unit_of(op.addresses[0].space, MemoryUse::kAtomic);
  op.effect = PtxEffect::kAtomic;
  op.flags.polls = true;
}

// An instruction without operands that changes no result.
void decode_marker(PtxDecoder& d) {
  if (d.more()) d.refuse("the instruction has too many operands");
  decode_hint(d);
}

void decode_fence(PtxDecoder& d) {
  if (d.has("tensormap::generic") && d.has("acquire")) {
    d.address(0, PtxSpace::kGeneric);
    if (d.literal() != 128) d.refuse("a tensor map has 128 bytes");
  }
  if (d.has("proxy") || d.has("mbarrier_init")) return decode_marker(d);
  const bool restricted = d.choice("sync_restrict::shared::cta sync_restrict::shared::cluster").has_value();
  d.take_order(d.mnemonic() == "membar" ? MemoryOrder::kSequential : MemoryOrder::kAcquireRelease,
               MemoryScope::kDevice);
  d.take("gl");
  if (restricted) d.op.scope = MemoryScope::kBlock;
  d.op.unit = InstructionClass::kFence;
  d.op.request = StepKind::kFence;
  d.op.run = [](const PtxOp& op, PtxContext& context) {
    context.out.order = op.order;
    context.out.scope = op.scope;
  };
}

void decode_policy(PtxDecoder& d) {
  d.destination(ptx_type("b64"));
  decode_hint(d);
  d.each_lane([](const PtxOp&, const LaneSources&) { return LaneResult{}; });
}

constexpr auto kMemoryInstructions = std::to_array<PtxInstruction>({
    {"ld ldu st", decode_transfer},
    {"atom red", decode_atomic},
    {"fence membar", decode_fence},
    {"prefetch prefetchu applypriority discard pmevent", decode_hint},
    {"griddepcontrol", decode_marker},
    {"createpolicy", decode_policy},
});

}  // namespace

void decode_hint(PtxDecoder& d) {
  d.ignore_prefixed("");
  while (d.more()) d.next();
  d.op.run = [](const PtxOp&, PtxContext&) {};
}

void make_transfer(PtxOp& op) {
  const bool is_load = op.destination_count > 0;
  const bool is_signed = op.type->is_signed();
  if (op.type->bits == 8) {
    op.run = !is_load ? store<std::uint8_t> : is_signed ? load<std::int8_t> : load<std::uint8_t>;
  } else if (op.type->bits == 16) {
    op.run = !is_load ? store<std::uint16_t> : is_signed ? load<std::int16_t> : load<std::uint16_t>;
  } else {
    op.run = is_load ? load<std::uint32_t> : store<std::uint32_t>;
  }
  op.bytes = op.type->bytes() * (op.destination_count + op.source_count);
  if (op.type->bits == 32 && op.bytes == sizeof(std::uint32_t) && op.destinations[0].rows <= 1) {
    op.run = is_load ? transfer_word<MemoryUse::kLoad> : transfer_word<MemoryUse::kStore>;
  }
  op.unit = unit_of(op.addresses[0].space, is_load ? MemoryUse::kLoad : MemoryUse::kStore);
  op.effect = is_load ? PtxEffect::kLoad : PtxEffect::kStore;
}

void take_reduction(PtxDecoder& d) {
  const bool exchanges = d.mnemonic() == "atom";
  d.op.mode =
      d.required_choice(exchanges ? "add and or xor inc dec min max exch cas" : "add and or xor inc dec min max");
  d.take("noftz");
  const bool arithmetic = d.op.mode == kAdd || d.op.mode == kMinimum || d.op.mode == kMaximum;
  d.op.type = &d.take_type(arithmetic               ? "u32 s32 u64 s64 f32 f64 f16 f16x2 bf16 bf16x2"
                           : d.op.mode >= kExchange ? "b16 b32 b64 b128"
                                                    : "b32 b64 u32 s32 u64 s64");
}

std::uint64_t reduce_element(const PtxOp& op, std::uint64_t old, std::uint64_t operand, bool in_shared) {
  const PtxType& type = *op.type;
  if (type.is_float()) {
    return op.mode == kAdd ? float_sum(type, old, operand, in_shared)
                           : float_extreme(type, old, operand, op.mode == kMaximum);
  }
  old = extend_bits(old, type);
  operand = extend_bits(operand, type);
  const bool less =
      type.is_signed() ? static_cast<std::int64_t>(old) < static_cast<std::int64_t>(operand) : old < operand;
  switch (op.mode) {
    case kAdd:
      return old + operand;
    case kAnd:
      return old & operand;
    case kOr:
      return old | operand;
    case kXor:
      return old ^ operand;
    case kIncrement:
      return less ? old + 1 : 0;
    case kDecrement:
      return old == 0 || old > operand ? operand : old - 1;
    default:
      return less == (op.mode == kMinimum) ? old : operand;
  }
}

std::span<const PtxInstruction> memory_instructions() { return kMemoryInstructions; }

}  // namespace cbar
