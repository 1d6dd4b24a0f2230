#include "tb/harness/gpu/selection.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>

#include "tb/harness/gpu/lowering.h"
#include "tb/harness/gpu/unrolling.h"

namespace cbar {
namespace {

// To read the first address of a block's shared memory from a special register.
constexpr unsigned kWindowSlots = 2;

// Dependent instructions that pack a barrier's id with its count, that put the window of shared memory into a generic
// address, that sum the lanes of an atomic on one word, and that check a mask of lanes which is known or varies.
constexpr unsigned kPackingSteps = 3;
constexpr unsigned kWindowSteps = 6;
constexpr unsigned kSummingSteps = 6;
constexpr unsigned kGatheringSteps = 2;
constexpr unsigned kMatchingSteps = 12;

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
    unroll_loops(code_, flow_, config_, chosen_);
    return std::move(chosen_);
  }

 private:
  struct Notes {
    bool has_merged = false;
    bool conditional = false;    // A branch of its loop goes round it.
    bool branches = false;       // Of a loop's start: there is such a branch in the loop, or another loop.
    bool hoists_window = false;  // Of the same: it does, but only as far as the loop around it.
    bool follows_spin = false;
    bool hoisted = false;
    bool constant = false;
    bool gathered = false;  // Its basic block has made sure that the lanes are together.
  };

  std::uint32_t size() const { return flow_.size(); }
  bool is_arithmetic(std::uint32_t pc) const { return chosen_[pc].op.kind == MachineKind::kArithmetic; }
  void drop(std::uint32_t pc) { chosen_[pc].instructions = 0; }

  void choose(std::uint32_t pc) {
    const ValueFlow& flow = flow_[pc];
    Selection& own = chosen_[pc] = lower(code_, pc, flow, config_);
    notes_[pc].constant = own.op.floats() && !flow.varies && !flow.merged &&
                          std::ranges::all_of(flow.inputs, [&](std::uint32_t input) { return notes_[input].constant; });
    own.op.fixed_address = flow.base == kNoPc || notes_[flow.base].constant;
    const PtxOp& op = code_.ops[pc];
    own.op.sums_lanes =
        op.effect == PtxEffect::kAtomic && !own.op.swaps && (flow.base == kNoPc || !flow_[flow.base].varies) &&
        (modified(op, {"add"}) || (op.flags.unread && modified(op, {"min", "max", "and", "or", "xor"})));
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
    if (code_.ops[pc].effect != PtxEffect::kBranch || flow_[pc].jumps.size() != 1) return false;
    const std::uint32_t target = flow_[pc].jumps[0];
    if (target <= pc || target - pc > kFurthest) return false;
    unsigned instructions = 0;
    bool reads_window = false;
    for (std::uint32_t at = pc + 1; at < target; ++at) {
      const PtxOp& op = code_.ops[at];
      if (op.flags.starts_loop || (!flow_[at].jumps.empty() && (op.guarded() || at + 1 != target))) return false;
      const bool copies_in_cluster = op.request == StepKind::kCopy && !modified(op, {"ca", "cg"});
      if (copies_in_cluster || op.unit == InstructionClass::kCollective || chosen_[at].op.swaps) return false;
      if (keeps_window && op.sources[0] == kSharedBase) continue;
      instructions += chosen_[at].instructions + (chosen_[at].op.sums_lanes ? kSummingSteps : 0);
      reads_window |= chosen_[at].uses_window && is_arithmetic(at);
    }
    return instructions + (reads_window ? kWindowSlots : 0) <= config_.predicated_instructions;
  }

  // A loop keeps the window of shared memory in a register if that lets all its branches become guards.
  void convert_branches() {
    for (std::uint32_t pc = 0; pc < size(); ++pc) {
      const ValueFlow& flow = flow_[pc];
      const bool skips = std::ranges::any_of(flow.jumps, [pc](std::uint32_t target) { return target > pc; });
      const bool stays = chosen_[pc].ends_block || (skips && !can_predicate(pc, true));
      if (stays && flow.loop != kNoPc) notes_[flow.loop].branches = true;
      if (flow.loop == pc && flow.outer != kNoPc) notes_[flow.outer].branches = true;
    }
    for (std::uint32_t pc = size(); pc-- > 0;) {
      if (!can_predicate(pc, flow_[pc].loop != kNoPc && !notes_[flow_[pc].loop].branches)) continue;
      chosen_[pc] = {.op = {.kind = MachineKind::kPredicate, .target = flow_[pc].jumps[0]}, .instructions = 0};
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
      if (pc + 1 < size() && (own.op.kind >= MachineKind::kFence || own.ends_block || op.next != pc + 1)) {
        chosen_[pc + 1].starts_block = true;
      }
      if (own.op.kind == MachineKind::kPredicate && op.guarded()) guard = pc;
      if (own.op.floats()) continue;
      own.diverges = op.unit == InstructionClass::kBranch && own.op.kind == MachineKind::kBranch &&
                     (flow.varies || (pc < chosen_[guard].op.target && flow_[guard].varies));
      for (const std::uint32_t target : flow.jumps) note_branch(pc, target, joins);
    }
  }

  void note_branch(std::uint32_t pc, std::uint32_t target, std::set<std::uint32_t>& joins) {
    // The first try of a spin is part of the code before it.
    const bool spins = target <= pc && flow_[target].spins;
    chosen_[target].starts_block |= !spins;
    if (target <= pc) {
      // Lanes that loop apart are brought together afterwards.
      chosen_[pc].diverges = spins && flow_[pc].varies;
      if (pc + 1 == size()) return;
      notes_[pc + 1].follows_spin = spins;
      chosen_[pc + 1].reconverges |= flow_[pc].varies;
      return;
    }
    // The branch that chooses between two arms leads to the second, and the first jumps to where they meet.
    const bool ends_arm = !code_.ops[pc].guarded() && joins.contains(pc + 1) && chosen_[pc + 1].reconverges;
    if (ends_arm) chosen_[pc + 1].reconverges = false;
    chosen_[target].reconverges |= chosen_[pc].diverges || ends_arm;
    joins.insert(target);
  }

  // What no trip changes is worked out before the loop, unless it is under a branch. In a loop that has branches, the
  // assembler compares and finds the window of shared memory anew rather than keep registers for them.
  void hoist(std::uint32_t pc) {
    const ValueFlow& flow = flow_[pc];
    Selection& own = chosen_[pc];
    if (flow.loop == kNoPc || notes_[pc].conditional || (own.uses_window && notes_[flow.loop].branches)) return;
    notes_[flow.loop].hoists_window |= std::exchange(own.uses_window, false) && flow_[flow.loop].outer != kNoPc;
    if (!is_arithmetic(pc)) return;
    const auto is_fixed = [&](std::uint32_t writer) {
      return writer == kNoPc || notes_[writer].hoisted ||
             (writer < flow.loop && std::ranges::none_of(flow.inputs, [&](auto input) { return input >= pc; }));
    };
    if (!flow.merged && std::ranges::all_of(flow.inputs, is_fixed)) {
      notes_[pc].hoisted = true;
      if (!own.compares || !notes_[flow.loop].branches) drop(pc);
    } else if (const std::uint32_t divisor = flow.sources[1];
               own.divides &&
               (divisor == kNoPc || notes_[divisor].hoisted || (divisor < flow.loop && !flow_[divisor].merged))) {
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
      if (notes_[pc].hoists_window && !has_window) {
        own.preheader = {1 + kVariableSlots, config_.address_latency + kVariableSlots * config_.alu_latency};
      }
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
    notes_[pc].gathered = pc > 0 && !own.starts_block && notes_[pc - 1].gathered;
    if (op.request >= StepKind::kNamedSync && op.request <= StepKind::kNamedOr) {
      if (is_computed(flow.sources[0])) prepare(flow.sources[0], kPackingSteps);
    } else if (op.unit == InstructionClass::kMbarrier) {
      const auto parity = std::ranges::find_if(flow.sources, is_computed);
      if (modified(op, {"parity"}) && parity != flow.sources.end()) prepare(*parity, 1);
    } else if (op.request == StepKind::kWarpSync) {
      const std::uint32_t mask = flow.sources[op.source_count - 1];
      const unsigned steps = mask != kNoPc && flow_[mask].varies ? kMatchingSteps
                             : notes_[pc].conditional            ? kGatheringSteps
                                                                 : 0;
      if (steps != 0 && !std::exchange(notes_[pc].gathered, true)) prepare(flow.sources[0], steps);
    } else if (own.op.kind == MachineKind::kAccess) {
      const PtxSpace space = op.addresses[0].space;
      if (space == PtxSpace::kGeneric || space == PtxSpace::kCluster) {
        prepare(flow.base, notes_[pc].conditional ? kWindowSteps : 1);
      }
      // Each lane's result is then worked out from that of the one.
      if (own.op.sums_lanes) prepare(flow.sources[0], (op.flags.unread ? 1 : 2) * kSummingSteps);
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
