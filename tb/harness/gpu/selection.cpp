#include "tb/harness/gpu/selection.h"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>

#include "tb/harness/ptx/syntax/syntax.h"

namespace cbar {
namespace {

// The lengths of the sequences that stand for one PTX instruction.
constexpr unsigned kDivisionSlots = 14;
constexpr unsigned kConstantDivisionSlots = 3;

// The first address of a block's shared memory is read from a special register, and a variable's is worked out from it.
constexpr unsigned kWindowSlots = 2;
constexpr unsigned kVariableSlots = 2;

// Dependent instructions that pack a barrier's id with its count, that put the window of shared memory into a generic
// address, and that sum the lanes of an atomic on one word.
constexpr unsigned kPackingSteps = 3;
constexpr unsigned kWindowSteps = 6;
constexpr unsigned kSummingSteps = 6;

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
  const bool spans_blocks = op.request == StepKind::kClusterArrive || op.request == StepKind::kClusterWait;
  if (op.unit == kFence || op.unit == kClock || op.unit == kSleep || spans_blocks) return MachineKind::kFence;
  if (named(op, {"vote", "elect"})) return MachineKind::kVote;
  if (named(op, {"redux", "match"})) return MachineKind::kRedux;
  if (op.unit == kMbarrier || op.unit == kCollective || op.request == StepKind::kCopy) return MachineKind::kQueued;
  return op.unit == kBarrier && op.request != StepKind::kWarpSync ? MachineKind::kBarrier : MachineKind::kOther;
}

bool reads_rank(const PtxOp& op) {
  return op.statement != nullptr && op.statement->text.find("%cluster_ctarank") != std::string_view::npos;
}

bool needs_window(const PtxOp& op) {
  return op.sources[0] == kSharedBase || op.addresses[0].base == kSharedBase || reads_rank(op) ||
         (named(op, {"cvta"}) && modified(op, {"shared"}) && !modified(op, {"to"}));
}

class Selector {
 public:
  Selector(const PtxCode& code, std::vector<ValueFlow>& flow, const GpuConfig& config)
      : code_(code), flow_(flow), config_(config), chosen_(flow.size()), notes_(flow.size()) {}

  std::vector<Selection> select() {
    for (std::uint32_t pc = 0; pc < size(); ++pc) choose(pc);
    for (std::uint32_t pc = 0; pc < size(); ++pc) fold(pc);
    convert_branches();
    find_blocks();
    for (std::uint32_t pc = 0; pc < size(); ++pc) hoist(pc);
    read_windows();
    drop_repeats();
    pair_accesses();
    for (std::uint32_t pc = 0; pc < size(); ++pc) prepare_operands(pc);
    return std::move(chosen_);
  }

 private:
  struct Notes {
    bool has_merged = false;
    bool conditional = false;  // A branch of its loop goes round it.
    bool branches = false;     // Of a loop's start: there is such a branch in the loop, or another loop.
    bool follows_spin = false;
    bool hoisted = false;
    bool constant = false;
    bool gathered = false;  // It follows from a shuffle or the like under a branch.
  };

  std::uint32_t size() const { return flow_.size(); }
  bool is_arithmetic(std::uint32_t pc) const { return chosen_[pc].op.kind == MachineKind::kArithmetic; }
  void drop(std::uint32_t pc) { chosen_[pc].instructions = 0; }

  void choose(std::uint32_t pc) {
    using enum MachineKind;
    const PtxOp& op = code_.ops[pc];
    Selection& own = chosen_[pc];
    const bool computes = op.request == StepKind::kOrdinary && op.destination_count > 0 &&
                          (op.unit <= InstructionClass::kSfu || op.unit == InstructionClass::kConstant);
    if (computes) {
      own = arithmetic(op);
    } else {
      const MachineKind kind = own.op.kind = ordered_kind(op);
      own.pipe = kind <= kRedux ? IssuePipe::kMemory : kind == kBranch ? IssuePipe::kBranch : IssuePipe::kNone;
      const bool is_far = op.unit >= InstructionClass::kRemoteLoad && op.unit <= InstructionClass::kGlobalAtomic;
      own.latency = kind == kVote ? config_.alu_latency : is_far ? config_.remote_latency : config_.shared_latency;
      own.is_slow = op.destination_count > 0 || kind == kProxyFence;
    }
    own.uses_window = needs_window(op);
    own.compares = named(op, {"setp"});
    own.invalidates =
        modified(op, {"try_wait", "test_wait"}) && modified(op, {"cluster"}) && !modified(op, {"relaxed"});
    const ValueFlow& flow = flow_[pc];
    notes_[pc].constant = computes && !flow.varies && !flow.merged &&
                          std::ranges::all_of(flow.inputs, [&](std::uint32_t input) { return notes_[input].constant; });
    own.guard = own.op.kind == kVote ? flow.sources[0] : flow.guard;
    own.op.fixed_address = flow.base == kNoPc || notes_[flow.base].constant;
    own.op.result_unused = flow_[pc].readers.empty();
  }

  Selection arithmetic(const PtxOp& op) const {
    using enum IssuePipe;
    const auto chain = [](IssuePipe pipe, unsigned latency, unsigned instructions = 1) {
      return Selection{.pipe = pipe, .instructions = instructions, .latency = latency, .is_slow = pipe == kSfu};
    };
    const unsigned alu = config_.alu_latency;
    if (op.sources[0] == kSharedBase) return chain(kInteger, kVariableSlots * alu, kVariableSlots);
    const bool widens = named(op, {"cvt"}) && !on_floats(op) && modified(op, {"u64", "s64"});
    if (op.unit == InstructionClass::kConstant || named(op, {"mov", "cvta"}) || widens ||
        (is_logic(op) && modified(op, {"pred"}))) {
      return chain(kNone, 0, 0);
    }
    if (named(op, {"div", "rem"}) && !on_floats(op)) {
      if (has_constant(op)) return chain(kEither, kConstantDivisionSlots * alu, kConstantDivisionSlots);
      return chain(kEither, 2 * config_.divide_latency, 2 * kDivisionSlots);  // The reciprocal, and the quotient.
    }
    if (named(op, {"div", "sqrt", "rcp"}) && !modified(op, {"approx", "full"})) {
      return chain(kNone, config_.divide_latency, kDivisionSlots);
    }
    if (op.unit == InstructionClass::kDouble) return chain(kDouble, config_.double_latency);
    // Numbers near zero are scaled first, under a guard.
    if (named(op, {"ex2", "lg2", "rsqrt"}) && !modified(op, {"ftz"})) {
      return chain(kSfu, config_.sfu_latency + 3 * alu + config_.guard_latency);
    }
    const bool cheap_conversion = named(op, {"cvt"}) && !modified(op, {"f64", "rni", "rzi", "rmi", "rpi"});
    if ((op.unit == InstructionClass::kSfu && !cheap_conversion) || named(op, {"popc", "clz", "bfind", "brev"})) {
      return chain(kSfu, config_.sfu_latency);
    }
    if (on_floats(op)) {
      const bool is_fused = named(op, {"mul"}) && op.destination_count == 2;
      return chain(named(op, {"add", "sub", "mul", "fma", "mad"}) ? kNone : kInteger, alu, is_fused ? 0 : 1);
    }
    const unsigned words = modified(op, {"u64", "s64", "b64"}) && !named(op, {"mapa", "shr"}) ? 2 : 1;
    const bool adds = is_add(op) || named(op, {"neg"}) || (named(op, {"shl"}) && has_constant(op));
    return chain(adds ? kEither : named(op, {"mul", "mad"}) ? kMultiply : kInteger, words * alu, words);
  }

  void fold(std::uint32_t pc) {
    const PtxOp& op = code_.ops[pc];
    const std::vector<std::uint32_t>& readers = flow_[pc].readers;
    if (!is_arithmetic(pc) || chosen_[pc].instructions == 0 || flow_[pc].merged) return;
    const auto all_readers = [&](auto test) {
      return std::ranges::all_of(readers, [&](std::uint32_t reader) { return test(code_.ops[reader], reader); });
    };
    // A predicate that is made a number only to be tested again.
    if (named(op, {"selp"}) && !op.sources[0].is_register && has_constant(op) &&
        all_readers(
            [](const PtxOp& reader, std::uint32_t) { return named(reader, {"setp"}) && has_constant(reader); })) {
      for (const std::uint32_t reader : readers) drop(reader);
      return drop(pc);
    }
    if (named(op, {"selp"})) return guard_operand(pc);
    const auto takes_offset = [&](const PtxOp& reader, std::uint32_t) {
      return reader.addresses[0].base == op.destinations[0];
    };
    if (is_add(op) && has_constant(op) && all_readers(takes_offset)) return drop(pc);
    const auto takes_it_in = [&](const PtxOp& reader, std::uint32_t at) {
      return merges(op, reader) && !notes_[at].has_merged;
    };
    if (notes_[pc].has_merged || !all_readers(takes_it_in)) return;
    for (const std::uint32_t reader : readers) {
      notes_[reader].has_merged = true;
      if (is_add(op) || named(op, {"mul"}))
        chosen_[reader].pipe = is_add(op) ? IssuePipe::kInteger : IssuePipe::kMultiply;
    }
    drop(pc);
  }

  // Of two results that are made only to choose between them, one overwrites the other under a guard.
  void guard_operand(std::uint32_t pc) {
    const std::array<std::uint32_t, 4>& sources = flow_[pc].sources;
    const auto serves_only_this = [&](std::uint32_t writer) {
      return writer != kNoPc && is_arithmetic(writer) && chosen_[writer].instructions == 1 &&
             !chosen_[writer].is_slow && !flow_[writer].merged && flow_[writer].readers.size() == 1;
    };
    if (!serves_only_this(sources[0]) || !serves_only_this(sources[1])) return;
    chosen_[pc].pipe = chosen_[sources[1]].pipe;
    chosen_[pc].guard = sources[2];
    drop(sources[1]);
  }

  // Whether the code that a branch skips is short, and straight but for a jump at its end.
  bool can_predicate(std::uint32_t pc, bool keeps_window) const {
    constexpr std::uint32_t kFurthest = 64;
    if (code_.ops[pc].effect != PtxEffect::kBranch || code_.ops[pc].targets.size() != 1) return false;
    const std::uint32_t target = code_.ops[pc].targets[0];
    if (target <= pc || target - pc > kFurthest) return false;
    unsigned instructions = 0;
    bool reads_window = false;
    for (std::uint32_t at = pc + 1; at < target; ++at) {
      const PtxOp& op = code_.ops[at];
      if (op.flags.starts_loop || (!op.targets.empty() && (op.guarded() || at + 1 != target))) return false;
      if (op.request == StepKind::kCopy && modified(op, {"bulk"})) return false;
      if (keeps_window && op.sources[0] == kSharedBase) continue;
      instructions += chosen_[at].instructions + (sums_lanes(at) ? kSummingSteps : 0);
      reads_window |= chosen_[at].uses_window && is_arithmetic(at);
    }
    return instructions + (reads_window ? kWindowSlots : 0) <= config_.predicated_instructions;
  }

  // A loop keeps the window of shared memory in a register if that lets all its branches become guards.
  void convert_branches() {
    for (std::uint32_t pc = 0; pc < size(); ++pc) {
      for (const std::uint32_t target : code_.ops[pc].targets) {
        const bool stays = target > pc ? !can_predicate(pc, true) : !flow_[target].spins && target > 0;
        const std::uint32_t loop = stays ? flow_[target > pc ? pc : target - 1].loop : kNoPc;
        if (loop != kNoPc) notes_[loop].branches = true;
      }
    }
    for (std::uint32_t pc = size(); pc-- > 0;) {
      if (!can_predicate(pc, flow_[pc].loop != kNoPc && !notes_[flow_[pc].loop].branches)) continue;
      chosen_[pc] = {.op = {.kind = MachineKind::kPredicate, .target = code_.ops[pc].targets[0]}, .instructions = 0};
    }
  }

  void find_blocks() {
    std::set<std::uint32_t> joins;  // Of the branches that go round the instruction.
    std::uint32_t guard = 0;        // The last branch that became one.
    for (std::uint32_t pc = 0; pc < size(); ++pc) {
      const PtxOp& op = code_.ops[pc];
      const ValueFlow& flow = flow_[pc];
      Selection& own = chosen_[pc];
      joins.erase(pc);
      if (flow.loop != kNoPc) notes_[pc].conditional = !joins.empty() && *joins.begin() <= flow_[flow.loop].loop_end;
      if (pc + 1 < size() && (own.op.kind >= MachineKind::kFence || op.next != pc + 1)) {
        chosen_[pc + 1].starts_block = true;
      }
      if (own.op.kind == MachineKind::kPredicate && op.guarded()) guard = pc;
      if (own.op.kind == MachineKind::kBranch) {
        own.diverges = flow.varies || (pc < chosen_[guard].op.target && flow_[guard].varies);
        for (const std::uint32_t target : op.targets) note_branch(pc, target, joins);
      }
    }
  }

  void note_branch(std::uint32_t pc, std::uint32_t target, std::set<std::uint32_t>& joins) {
    // The first try of a spin is part of the code before it. Lanes that spin apart are brought together afterwards.
    if (target <= pc && flow_[target].spins) {
      if (pc + 1 == size()) return;
      notes_[pc + 1].follows_spin = true;
      chosen_[pc].diverges = chosen_[pc + 1].reconverges = flow_[pc].varies;
      return;
    }
    chosen_[target].starts_block = true;
    if (target <= pc) return;
    // The branch that chooses between two arms leads to the second, and the first jumps to where they meet.
    const bool ends_arm = !code_.ops[pc].guarded() && joins.contains(pc + 1) && chosen_[pc + 1].reconverges;
    if (ends_arm) chosen_[pc + 1].reconverges = false;
    chosen_[target].reconverges |= chosen_[pc].diverges || ends_arm;
    joins.insert(target);
  }

  // What no trip changes is worked out before the loop, unless it is a comparison or under a branch. In a loop that has
  // branches, the assembler finds the window of shared memory anew rather than keep a register for it.
  void hoist(std::uint32_t pc) {
    const ValueFlow& flow = flow_[pc];
    Selection& own = chosen_[pc];
    if (flow.loop == kNoPc || notes_[pc].conditional || (own.uses_window && notes_[flow.loop].branches)) return;
    own.uses_window = false;
    if (!is_arithmetic(pc)) return;
    const auto is_fixed = [&](std::uint32_t writer) {
      return writer == kNoPc || notes_[writer].hoisted ||
             (writer < flow.loop && std::ranges::none_of(flow.inputs, [&](auto input) { return input >= pc; }));
    };
    if (!flow.merged && std::ranges::all_of(flow.inputs, is_fixed)) {
      notes_[pc].hoisted = true;
      if (!own.compares) drop(pc);
    } else if (own.instructions == 2 * kDivisionSlots && flow.sources[1] != kNoPc && !flow_[flow.sources[1]].merged &&
               (flow.sources[1] < flow.loop || notes_[flow.sources[1]].hoisted)) {
      own.instructions /= 2;
      own.latency /= 2;
    }
  }

  // Once in a basic block, unless the kernel has kept its rank, which is the same special register.
  void read_windows() {
    bool has_window = false;
    bool has_rank = false;
    for (std::uint32_t pc = 0; pc < size(); ++pc) {
      Selection& own = chosen_[pc];
      if (own.starts_block && !notes_[pc].follows_spin) has_window = has_rank;
      own.reads_window = own.uses_window && !std::exchange(has_window, true);
      has_rank |= flow_[pc].loop == kNoPc && reads_rank(code_.ops[pc]);
    }
  }

  void drop_repeats() {
    using Key = std::tuple<std::string_view, std::vector<std::string_view>, std::array<std::uint64_t, 4>>;
    std::map<Key, std::uint32_t> known;
    std::vector<std::uint32_t> same_as(size());
    for (std::uint32_t pc = 0; pc < size(); ++pc) {
      const PtxOp& op = code_.ops[pc];
      Selection& own = chosen_[same_as[pc] = pc];
      if (own.starts_block && !notes_[pc].follows_spin) known.clear();
      if (!is_arithmetic(pc) || op.statement == nullptr || op.guarded() || op.source_count < 2) continue;
      Key key{op.statement->mnemonic, op.statement->modifiers, {}};
      for (unsigned i = 0; i < flow_[pc].sources.size(); ++i) {
        const std::uint32_t writer = flow_[pc].sources[i];
        std::get<2>(key)[i] = writer != kNoPc ? same_as[writer] : ~std::uint64_t{op.sources[i].index};
      }
      const std::uint32_t first = same_as[pc] = known.try_emplace(std::move(key), pc).first->second;
      if (first == pc || chosen_[first].instructions == 0) continue;
      drop(pc);
      flow_[pc].inputs = {first};
    }
  }

  // Loads of neighbouring shared words become one, and so do stores, unless another access comes between.
  void pair_accesses() {
    std::map<std::uint32_t, std::uint64_t> last;  // The offset from each base.
    InstructionClass unit{};
    for (std::uint32_t pc = 0; pc < size(); ++pc) {
      const PtxOp& op = code_.ops[pc];
      if (chosen_[pc].starts_block || (!is_arithmetic(pc) && std::exchange(unit, op.unit) != op.unit)) last.clear();
      const bool is_shared = op.unit == InstructionClass::kSharedLoad || op.unit == InstructionClass::kSharedStore;
      if (!is_shared || op.flags.polls || op.guarded() || op.bytes > sizeof(std::uint32_t)) continue;
      const std::uint64_t offset = op.addresses[0].offset;
      const std::uint64_t before = std::exchange(last.try_emplace(flow_[pc].base, offset).first->second, offset);
      if (before + op.bytes == offset || offset + op.bytes == before) {
        chosen_[pc].op.partner = static_cast<std::int8_t>(before - offset);
      }
    }
  }

  bool sums_lanes(std::uint32_t pc) const {
    const std::uint32_t base = flow_[pc].base;
    return code_.ops[pc].effect == PtxEffect::kAtomic && modified(code_.ops[pc], {"add"}) &&
           (base == kNoPc || !flow_[base].varies);
  }

  // Some operands have to be packed or shifted first.
  void prepare_operands(std::uint32_t pc) {
    const PtxOp& op = code_.ops[pc];
    const ValueFlow& flow = flow_[pc];
    Selection& own = chosen_[pc];
    const auto is_computed = [&](std::uint32_t writer) {
      return writer != kNoPc && (code_.issue[writer].read_count > 0 || flow_[writer].merged);
    };
    const auto prepare = [&](std::uint32_t writer, unsigned steps) {
      own.prepared = writer;
      own.steps += steps;
    };
    const bool follows_gather = std::ranges::any_of(flow.inputs, [&](auto input) { return notes_[input].gathered; });
    notes_[pc].gathered = notes_[pc].conditional && (follows_gather || op.request == StepKind::kWarpSync);
    if (op.request >= StepKind::kNamedSync && op.request <= StepKind::kNamedOr) {
      if (is_computed(flow.sources[0])) prepare(flow.sources[0], kPackingSteps);
    } else if (op.unit == InstructionClass::kMbarrier) {
      const auto parity = std::ranges::find_if(flow.sources, is_computed);
      if (modified(op, {"parity"}) && parity != flow.sources.end()) prepare(*parity, 1);
    } else if (op.request == StepKind::kWarpSync) {
      // Under a branch, the first of a run makes sure that the lanes are together.
      if (notes_[pc].conditional && !follows_gather) prepare(flow.sources[0], 2);
    } else if (own.op.kind == MachineKind::kAccess) {
      const PtxSpace space = op.addresses[0].space;
      if (space == PtxSpace::kGeneric || space == PtxSpace::kCluster) {
        prepare(flow.base, notes_[pc].conditional ? kWindowSteps : 1);
      }
      if (sums_lanes(pc)) prepare(flow.sources[0], kSummingSteps);
    }
  }

  const PtxCode& code_;
  std::vector<ValueFlow>& flow_;
  const GpuConfig& config_;
  std::vector<Selection> chosen_;
  std::vector<Notes> notes_;
};

}  // namespace

std::vector<Selection> select_instructions(const PtxCode& code, std::vector<ValueFlow>& flow, const GpuConfig& config) {
  return Selector(code, flow, config).select();
}

}  // namespace cbar
