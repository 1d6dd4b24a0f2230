#include "tb/harness/gpu/assembly.h"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string_view>
#include <utility>

#include "tb/harness/ptx/link/code.h"
#include "tb/harness/ptx/syntax/syntax.h"

namespace cbar {
namespace {

constexpr std::uint32_t kNoPc = UINT32_MAX;

// Issue slots of the sequences that stand for one PTX instruction.
constexpr std::uint8_t kDivisionSlots = 14;
constexpr std::uint8_t kConstantDivisionSlots = 3;

// Dependent instructions that pack a barrier's id with its count, that put the window of shared memory into an
// address, and that sum the lanes of an atomic on one word.
constexpr unsigned kPackingSteps = 3;
constexpr unsigned kWindowSteps = 6;
constexpr unsigned kSummingSteps = 4;

bool named(const PtxOp& op, std::initializer_list<std::string_view> mnemonics) {
  return op.statement != nullptr && std::ranges::count(mnemonics, op.statement->mnemonic) != 0;
}

bool modified(const PtxOp& op, std::initializer_list<std::string_view> modifiers) {
  return op.statement != nullptr &&
         std::ranges::find_first_of(op.statement->modifiers, modifiers) != op.statement->modifiers.end();
}

bool on_floats(const PtxOp& op) { return modified(op, {"f32", "f64", "f16", "f16x2", "bf16", "bf16x2"}); }
bool has_constant(const PtxOp& op) { return op.source_count > 1 && !op.sources[1].is_register; }
bool is_add(const PtxOp& op) { return named(op, {"add", "sub"}) && !on_floats(op); }
bool is_logic(const PtxOp& op) { return named(op, {"and", "or", "xor", "not"}); }

// Whether two instructions make one: a shift or product and a sum, a sum or a logical function of three, or a test.
bool merges(const PtxOp& first, const PtxOp& second) {
  if (is_add(second)) {
    return is_add(first) || (named(first, {"shl"}) && has_constant(first)) ||
           (named(first, {"mul"}) && !on_floats(first) && !modified(first, {"hi"}));
  }
  return is_logic(first) && (is_logic(second) || (named(second, {"setp"}) && has_constant(second)));
}

MachineKind ordered_kind(const PtxOp& op) {
  using enum InstructionClass;
  if (op.unit == kBranch || op.unit == kExit) return MachineKind::kBranch;
  if (op.unit >= kLocal && op.unit <= kGlobalAtomic) return MachineKind::kAccess;
  if (named(op, {"fence"}) && modified(op, {"proxy"})) return MachineKind::kProxyFence;
  if (op.unit == kFence || op.unit == kClock || op.unit == kSleep) return MachineKind::kFence;
  if (named(op, {"vote", "elect"})) return MachineKind::kVote;
  if (named(op, {"redux", "match"})) return MachineKind::kRedux;
  if (op.unit == kMbarrier || op.unit == kCollective || op.request == StepKind::kCopy) return MachineKind::kQueued;
  return op.unit == kBarrier && op.request != StepKind::kWarpSync ? MachineKind::kBarrier : MachineKind::kOther;
}

class Assembler {
 public:
  Assembler(const PtxCode& code, const GpuConfig& config)
      : code_(code), config_(config), machine_(code.ops.size()), values_(code.ops.size()) {}

  std::vector<MachineOp> assemble() {
    trace_values();
    for (std::uint32_t pc = 0; pc < size(); ++pc) select(pc);
    for (std::uint32_t pc = 0; pc < size(); ++pc) fold(pc);
    widen_loads();
    for (const std::uint32_t pc : spin_exits_) machine_[pc].joins = machine_[pc].reconverges = true;
    for (std::uint32_t pc = size(); pc-- > 0;) convert_branch(pc);
    for (std::uint32_t pc = 0; pc < size(); ++pc) add_forwarding(pc);
    return std::move(machine_);
  }

 private:
  // What an instruction writes. Its readers are found in the order of the text, which is close enough for timing.
  struct Value {
    std::vector<std::uint32_t> readers;
    bool carried = false;  // Round a loop, perhaps to an earlier reader.
    bool varies = false;   // From lane to lane.
    bool in_loop = false;
    bool conditional = false;                // In its loop.
    std::array<std::uint32_t, 4> sources{};  // The writers of its first ones.
    std::uint32_t base = kNoPc;              // And of its address.
    std::uint32_t loop_begin = 0;
    bool replaced = false;  // By a value that a loop carries.
    bool gathered = false;  // It follows from a shuffle or the like under the same branch.
    bool has_merged = false;
  };

  struct Loop {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::uint32_t conditional_until = 0;
  };

  std::uint32_t size() const { return code_.ops.size(); }

  std::vector<std::uint32_t> loop_ends() const {
    std::vector<std::uint32_t> ends(size(), kNoPc);
    for (std::uint32_t pc = 0; pc < size(); ++pc) {
      for (const std::uint32_t target : code_.ops[pc].targets) {
        if (target <= pc) ends[target] = pc;
      }
    }
    return ends;
  }

  void trace_values() {
    const std::vector<std::uint32_t> ends = loop_ends();
    std::vector<std::uint32_t> writers(code_.slots, kNoPc);
    std::vector<Loop> loops = {{.end = kNoPc}};
    for (std::uint32_t pc = 0; pc < size(); ++pc) {
      while (loops.back().end < pc) loops.pop_back();
      if (ends[pc] != kNoPc) {
        // Lanes that spin under a branch are brought together again after their loop.
        if (loops.size() > 1 && pc < loops.back().conditional_until && code_.ops[pc].flags.polls)
          spin_exits_.push_back(code_.ops[ends[pc]].next);
        loops.push_back({pc, ends[pc]});
      }
      const PtxOp& op = code_.ops[pc];
      const IssueInfo& info = code_.issue[pc];
      Loop& loop = loops.back();
      Value& value = values_[pc];
      const std::string_view text = op.statement != nullptr ? op.statement->text : "";
      value.varies =
          op.effect == PtxEffect::kAtomic || text.find("%tid") != text.npos || text.find("%lane") != text.npos;
      for (const std::uint16_t slot : std::span(info.reads).first(info.read_count)) {
        if (writers[slot] == kNoPc) continue;
        values_[writers[slot]].readers.push_back(pc);
        value.varies |= values_[writers[slot]].varies;
        value.gathered |= values_[writers[slot]].gathered;
      }
      const auto writer_of = [&](PtxOperand operand) {
        return operand.is_register ? writers[code_.slot_of(operand)] : kNoPc;
      };
      std::transform(op.sources.begin(), op.sources.begin() + value.sources.size(), value.sources.begin(), writer_of);
      value.conditional = pc < loop.conditional_until;
      value.gathered = value.conditional && (value.gathered || op.request == StepKind::kWarpSync);
      value.base = writer_of(op.addresses[0].base);
      value.in_loop = loops.size() > 1;
      value.loop_begin = loop.begin;
      for (const std::uint16_t slot : std::span(info.writes).first(info.write_count)) {
        const std::uint32_t earlier = std::exchange(writers[slot], pc);
        if (earlier < loop.begin && !values_[earlier].readers.empty() &&
            values_[earlier].readers.back() >= loop.begin) {
          value.carried = values_[earlier].replaced = true;
        }
      }
      for (const std::uint32_t target : op.targets) loop.conditional_until = std::max(loop.conditional_until, target);
    }
  }

  void select(std::uint32_t pc) {
    const PtxOp& op = code_.ops[pc];
    MachineOp& machine = machine_[pc];
    const bool computes = op.request == StepKind::kOrdinary && op.destination_count > 0 &&
                          (op.unit <= InstructionClass::kSfu || op.unit == InstructionClass::kConstant);
    if (computes) {
      machine = arithmetic(op, values_[pc]);
    } else {
      machine.kind = ordered_kind(op);
      prepare_operands(pc);
    }
    machine.result_unused = values_[pc].readers.empty() && !values_[pc].carried;
    machine.releases = machine.kind == MachineKind::kAccess && op.request == StepKind::kFence;
    if (op.guard.is_register) {
      machine.guard = code_.slot_of(op.guard);
    } else if (machine.kind == MachineKind::kVote && op.sources[0].is_register) {
      machine.guard = code_.slot_of(op.sources[0]);
    }
  }

  // Some operands have to be packed or shifted first.
  void prepare_operands(std::uint32_t pc) {
    const PtxOp& op = code_.ops[pc];
    const auto is_computed = [&](std::uint32_t writer) {
      return writer != kNoPc && code_.issue[writer].read_count > 0;
    };
    const Value& value = values_[pc];
    unsigned steps = 0;
    if (op.request >= StepKind::kNamedSync && op.request <= StepKind::kNamedOr) {
      steps = is_computed(value.sources[0]) ? kPackingSteps : 0;
    } else if (op.unit == InstructionClass::kMbarrier) {
      steps = modified(op, {"parity"}) && std::ranges::any_of(value.sources, is_computed) ? 1 : 0;
    } else if (op.request == StepKind::kWarpSync) {
      // Under a branch, the first of a run makes sure that the lanes are together.
      const bool follows_another = std::ranges::any_of(
          value.sources, [&](std::uint32_t writer) { return writer != kNoPc && values_[writer].gathered; });
      steps = value.conditional && !follows_another ? 2 : 0;
    } else if (machine_[pc].kind == MachineKind::kAccess) {
      const PtxSpace space = op.addresses[0].space;
      if (space == PtxSpace::kGeneric || space == PtxSpace::kCluster)
        steps = value.in_loop && value.conditional ? kWindowSteps : 1;
      const bool one_word = value.base == kNoPc || !values_[value.base].varies;
      if (op.effect == PtxEffect::kAtomic && modified(op, {"add"}) && one_word) steps += kSummingSteps;
    }
    machine_[pc].instructions += steps;
    machine_[pc].latency = steps * config_.alu_latency;
  }

  // Loads of neighbouring shared words become one, unless something between them may write.
  void widen_loads() {
    std::map<std::uint32_t, std::uint64_t> loaded;  // The last offset from each base.
    for (std::uint32_t pc = 0; pc < size(); ++pc) {
      const PtxOp& op = code_.ops[pc];
      if (op.unit == InstructionClass::kSharedLoad && !op.flags.polls && !op.guarded()) {
        const std::uint64_t offset = op.addresses[0].offset;
        const auto [last, is_new] = loaded.try_emplace(values_[pc].base, offset);
        machine_[pc].may_widen = !is_new && std::exchange(last->second, offset) + op.bytes == offset;
      } else if (!machine_[pc].floats() || !op.targets.empty()) {
        loaded.clear();
      }
    }
  }

  bool has_fixed_divisor(const Value& value) const {
    const std::uint32_t writer = value.sources[1];
    return value.in_loop && !value.conditional && writer != kNoPc && !values_[writer].replaced &&
           (writer < value.loop_begin || code_.issue[writer].read_count == 0);
  }

  MachineOp arithmetic(const PtxOp& op, const Value& value) const {
    using enum MachineKind;
    const auto one = [](MachineKind kind, unsigned latency, unsigned instructions = 1) {
      return MachineOp{.kind = kind, .instructions = static_cast<std::uint8_t>(instructions), .latency = latency};
    };
    const unsigned alu = config_.alu_latency;
    // Rather than keep a register for them, the assembler works out the bases of shared memory where they are used.
    if (value.in_loop && named(op, {"cvta"}) && modified(op, {"shared"}) && !modified(op, {"to"})) {
      return one(kAdd, config_.shared_latency, 2);
    }
    if (value.in_loop && op.sources[0] == kSharedBase) {
      return one(kAdd, config_.address_latency * (value.conditional ? 2 : 1));
    }
    const bool widens = named(op, {"cvt"}) && !on_floats(op) && modified(op, {"u64", "s64"});
    if (op.unit == InstructionClass::kConstant || named(op, {"mov", "cvta"}) || widens ||
        (is_logic(op) && modified(op, {"pred"}))) {
      return one(kFolded, 0, 0);
    }
    if (named(op, {"div", "rem"}) && !on_floats(op)) {
      if (has_constant(op)) return one(kAdd, kConstantDivisionSlots * alu, kConstantDivisionSlots);
      const unsigned halves = has_fixed_divisor(value) ? 1 : 2;  // The reciprocal, and then the quotient.
      return one(kAdd, halves * config_.divide_latency, halves * kDivisionSlots);
    }
    if (named(op, {"div", "sqrt", "rcp"}) && !modified(op, {"approx", "full"})) {
      return one(kFloat, config_.divide_latency, kDivisionSlots);
    }
    if (op.unit == InstructionClass::kDouble) return one(kDouble, config_.double_latency);
    // Numbers near zero are scaled first, under a guard.
    if (named(op, {"ex2", "lg2", "rsqrt"}) && !modified(op, {"ftz"})) {
      return one(kSfu, config_.sfu_latency + 3 * alu + config_.guard_latency);
    }
    const bool cheap_conversion = named(op, {"cvt"}) && !modified(op, {"f64", "rni", "rzi", "rmi", "rpi"});
    if ((op.unit == InstructionClass::kSfu && !cheap_conversion) || named(op, {"popc", "clz", "bfind", "brev"})) {
      return one(kSfu, config_.sfu_latency);
    }
    if (on_floats(op)) return one(named(op, {"add", "sub", "mul", "fma", "mad"}) ? kFloat : kInteger, alu);
    const unsigned words = modified(op, {"u64", "s64", "b64"}) && !named(op, {"mapa"}) ? 2 : 1;
    const bool adds = is_add(op) || named(op, {"neg"}) || (named(op, {"shl"}) && has_constant(op));
    return one(adds ? kAdd : named(op, {"mul", "mad"}) ? kMultiply : kInteger, words * alu, words);
  }

  void fold(std::uint32_t pc) {
    const PtxOp& op = code_.ops[pc];
    const Value& value = values_[pc];
    if (!machine_[pc].floats() || machine_[pc].kind == MachineKind::kFolded || value.carried) return;
    const auto all_readers = [&](auto test) {
      return std::ranges::all_of(value.readers, [&](std::uint32_t reader) { return test(code_.ops[reader], reader); });
    };
    const auto drop = [&](std::uint32_t at) {
      machine_[at].kind = MachineKind::kFolded;
      machine_[at].instructions = machine_[at].latency = 0;
    };
    // A predicate that is made a number only to be tested again.
    if (named(op, {"selp"}) && !op.sources[0].is_register && has_constant(op) &&
        all_readers(
            [](const PtxOp& reader, std::uint32_t) { return named(reader, {"setp"}) && has_constant(reader); })) {
      std::ranges::for_each(value.readers, drop);
      return drop(pc);
    }
    const auto takes_offset = [&](const PtxOp& reader, std::uint32_t) {
      return reader.addresses[0].base == op.destinations[0];
    };
    if (is_add(op) && has_constant(op) && all_readers(takes_offset)) return drop(pc);
    const auto takes_it_in = [&](const PtxOp& reader, std::uint32_t at) {
      return merges(op, reader) && !values_[at].has_merged;
    };
    if (value.has_merged || !all_readers(takes_it_in)) return;
    for (const std::uint32_t reader : value.readers) values_[reader].has_merged = true;
    drop(pc);
  }

  // Whether the code that a branch skips is short, and straight but for a jump at its end.
  bool can_predicate(std::uint32_t pc, std::uint32_t target) const {
    constexpr std::uint32_t kFurthest = 64;
    if (target <= pc || target - pc > kFurthest) return false;
    unsigned instructions = 0;
    for (std::uint32_t at = pc + 1; at < target; ++at) {
      const PtxOp& op = code_.ops[at];
      if (op.flags.starts_loop || (!op.targets.empty() && (op.guarded() || at + 1 != target))) return false;
      instructions += machine_[at].instructions;
    }
    return instructions <= config_.predicated_instructions;
  }

  void convert_branch(std::uint32_t pc) {
    const PtxOp& op = code_.ops[pc];
    if (op.effect == PtxEffect::kBranch && op.targets.size() == 1 && can_predicate(pc, op.targets[0])) {
      machine_[pc].kind = MachineKind::kPredicate;
      machine_[pc].instructions = 0;
      machine_[pc].target = op.targets[0];
      machine_[op.targets[0]].ends_guard = true;
      return;
    }
    for (const std::uint32_t target : op.targets) {
      machine_[target].joins |= target > pc;
      machine_[target].reconverges |= target > pc && values_[pc].varies;
    }
  }

  // A result takes longer to reach another pipe.
  void add_forwarding(std::uint32_t pc) {
    MachineOp& machine = machine_[pc];
    if (machine.kind == MachineKind::kFolded || machine.kind > MachineKind::kFloat) return;
    const std::vector<std::uint32_t>& readers = values_[pc].readers;
    std::uint32_t reader = readers.empty() ? pc : readers.front();
    if (machine_[reader].kind == MachineKind::kFolded && !values_[reader].readers.empty()) {
      reader = values_[reader].readers.front();
    }
    if (machine_[reader].kind != machine.kind) machine.latency += config_.forward_latency;
  }

  const PtxCode& code_;
  const GpuConfig& config_;
  std::vector<MachineOp> machine_;
  std::vector<Value> values_;
  std::vector<std::uint32_t> spin_exits_;
};

}  // namespace

std::vector<MachineOp> assemble(const KernelProgram& program, const GpuConfig& config) {
  return Assembler(program.code(), config).assemble();
}

}  // namespace cbar
