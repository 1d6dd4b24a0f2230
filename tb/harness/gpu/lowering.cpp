#include "tb/harness/gpu/lowering.h"

#include <algorithm>

namespace cbar {
namespace {

// The lengths of the sequences that stand for one PTX instruction.
constexpr unsigned kFloatDivisionSlots = 14;
constexpr unsigned kIntegerDivisionSlots = 20;
constexpr unsigned kConstantDivisionSlots = 3;

bool on_floats(const PtxOp& op) { return modified(op, {"f32", "f64", "f16", "f16x2", "bf16", "bf16x2"}); }
bool is_wide(const PtxOp& op) { return modified(op, {"u64", "s64", "b64"}); }
bool is_logic(const PtxOp& op) { return named(op, {"and", "or", "xor", "not"}); }

bool needs_window(const PtxOp& op) {
  return op.sources[0] == kSharedBase || op.addresses[0].base == kSharedBase || reads_rank(op) ||
         (named(op, {"cvta"}) && modified(op, {"shared"}) && !modified(op, {"to"}));
}

// Constants, copies, halves of a pair of registers and signs are all operands of the instructions that use them.
bool is_operand(const PtxCode& code, const PtxOp& op) {
  if (on_floats(op) && named(op, {"neg", "abs", "mul"})) return !named(op, {"mul"}) || op.destination_count == 2;
  if (named(op, {"shr"})) return is_wide(op) && has_constant(op) && code.constants[op.sources[1].index][0] == 32;
  return op.unit == InstructionClass::kConstant || named(op, {"mov", "cvta"}) ||
         (named(op, {"cvt"}) && !on_floats(op) && is_wide(op)) || (is_logic(op) && modified(op, {"pred"}));
}

Selection arithmetic(const PtxCode& code, const PtxOp& op, const GpuConfig& config) {
  using enum IssuePipe;
  const auto chain = [](IssuePipe pipe, unsigned latency, unsigned instructions = 1) {
    return Selection{.pipe = pipe, .instructions = instructions, .latency = latency, .is_slow = pipe == kSfu};
  };
  const unsigned alu = config.alu_latency;
  if (op.sources[0] == kSharedBase) return chain(kInteger, kVariableSlots * alu, kVariableSlots);
  if (is_operand(code, op)) return chain(kNone, 0, 0);
  if (named(op, {"div", "rem"}) && !on_floats(op)) {
    if (has_constant(op)) return chain(kEither, kConstantDivisionSlots * alu, kConstantDivisionSlots);
    return chain(kEither, 2 * config.divide_latency, kIntegerDivisionSlots);
  }
  if (named(op, {"div", "sqrt", "rcp"}) && !modified(op, {"approx", "full"})) {
    Selection division = chain(kNone, (modified(op, {"f64"}) ? 2 : 1) * config.divide_latency, kFloatDivisionSlots);
    division.ends_block = true;  // It branches round the code for rare operands.
    return division;
  }
  if (op.unit == InstructionClass::kDouble) return chain(kDouble, config.double_latency);
  // Numbers near zero are scaled first, under a guard.
  if (named(op, {"ex2", "lg2", "rsqrt"}) && !modified(op, {"ftz"})) {
    return chain(kSfu, config.sfu_latency + 3 * alu + config.guard_latency);
  }
  const bool cheap_conversion = named(op, {"cvt"}) && !modified(op, {"f64", "rni", "rzi", "rmi", "rpi"});
  if ((op.unit == InstructionClass::kSfu && !cheap_conversion) || named(op, {"popc", "clz", "bfind", "brev"})) {
    return chain(kSfu, config.sfu_latency);
  }
  if (on_floats(op)) return chain(named(op, {"add", "sub", "mul", "fma", "mad"}) ? kNone : kInteger, alu);
  const unsigned words = is_wide(op) && !named(op, {"mapa", "shr"}) ? 2 : 1;
  const bool adds = is_add(op) || named(op, {"neg"}) || (named(op, {"shl"}) && has_constant(op));
  return chain(adds ? kEither : named(op, {"mul", "mad"}) ? kMultiply : kInteger, words * alu, words);
}

MachineKind ordered_kind(const PtxOp& op) {
  using enum InstructionClass;
  if (op.unit == kBranch || op.unit == kExit) return MachineKind::kBranch;
  if (op.unit >= kLocal && op.unit <= kGlobalAtomic) return MachineKind::kAccess;
  if (named(op, {"fence"}) && modified(op, {"proxy"})) return MachineKind::kProxyFence;
  const bool spans_blocks = op.request == StepKind::kClusterArrive || op.request == StepKind::kClusterWait;
  if (op.unit == kFence || op.unit == kClock || op.unit == kSleep || spans_blocks) return MachineKind::kFence;
  if (named(op, {"vote", "elect"})) return MachineKind::kVote;
  if (named(op, {"redux", "match"})) return MachineKind::kRedux;
  if (op.unit == kMbarrier || op.unit == kCollective || op.request == StepKind::kCopy) return MachineKind::kQueued;
  return op.unit == kBarrier && op.request != StepKind::kWarpSync ? MachineKind::kBarrier : MachineKind::kOther;
}

Selection ordered(const PtxOp& op, MachineKind kind, bool writes, const GpuConfig& config) {
  using enum MachineKind;
  const bool is_far = op.unit >= InstructionClass::kRemoteLoad && op.unit <= InstructionClass::kGlobalAtomic;
  return {.op = {.kind = kind},
          .pipe = kind <= kRedux    ? IssuePipe::kMemory
                  : kind == kBranch ? IssuePipe::kBranch
                                    : IssuePipe::kNone,
          .latency = kind == kVote ? config.alu_latency
                     : is_far      ? config.remote_latency
                                   : config.shared_latency,
          .is_slow = writes || kind == kProxyFence};
}

}  // namespace

Selection lower(const PtxCode& code, std::uint32_t pc, const ValueFlow& flow, const GpuConfig& config) {
  const PtxOp& op = code.ops[pc];
  const bool computes = op.request == StepKind::kOrdinary && op.destination_count > 0 &&
                        (op.unit <= InstructionClass::kSfu || op.unit == InstructionClass::kConstant);
  // Arithmetic that goes on elsewhere stands for the branch there.
  const MachineKind kind = computes ? MachineKind::kBranch : ordered_kind(op);
  Selection own = computes && flow.jumps.empty() ? arithmetic(code, op, config)
                                                 : ordered(op, kind, code.issue[pc].write_count > 0, config);
  own.op.result_unused = op.flags.unread;
  own.op.swaps = op.effect == PtxEffect::kAtomic && (on_floats(op) || is_wide(op)) && !modified(op, {"exch", "cas"});
  own.guard = own.op.kind == MachineKind::kVote ? flow.sources[0] : flow.guard;
  own.uses_window = needs_window(op);
  own.divides = named(op, {"div", "rem"}) && own.instructions >= kFloatDivisionSlots;
  own.compares = named(op, {"setp"});
  own.invalidates = modified(op, {"try_wait", "test_wait"}) && modified(op, {"cluster"}) && !modified(op, {"relaxed"});
  return own;
}

bool merges(const PtxOp& first, const PtxOp& second) {
  if (is_add(second)) {
    return is_add(first) || (named(first, {"shl", "shr"}) && has_constant(first)) ||
           (named(first, {"mul"}) && !on_floats(first) && !modified(first, {"hi"}));
  }
  return is_logic(first) && (is_logic(second) || (named(second, {"setp"}) && has_constant(second)));
}

bool named(const PtxOp& op, std::initializer_list<std::string_view> mnemonics) {
  return op.statement != nullptr && std::ranges::count(mnemonics, op.statement->mnemonic) != 0;
}

bool modified(const PtxOp& op, std::initializer_list<std::string_view> modifiers) {
  return op.statement != nullptr &&
         std::ranges::find_first_of(op.statement->modifiers, modifiers) != op.statement->modifiers.end();
}

bool has_constant(const PtxOp& op) { return op.source_count > 1 && !op.sources[1].is_register; }
bool is_add(const PtxOp& op) { return named(op, {"add", "sub"}) && !on_floats(op); }

bool reads_rank(const PtxOp& op) {
  return op.statement != nullptr && op.statement->text.find("%cluster_ctarank") != std::string_view::npos;
}

}  // namespace cbar
