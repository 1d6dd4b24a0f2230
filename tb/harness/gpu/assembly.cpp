#include "tb/harness/gpu/assembly.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "sc_models/ports/ids.h"
#include "tb/harness/gpu/basic_block.h"
#include "tb/harness/gpu/selection.h"

namespace cbar {
namespace {

// Longer blocks are cut, and a folded instruction stands for no more results, so that the work stays linear.
constexpr unsigned kLongestBlock = 256;
constexpr unsigned kMostOrigins = 8;

// From a barrier to the next instruction that keeps its order.
constexpr unsigned kBarrierStall = 6;

class Assembler {
 public:
  Assembler(const PtxCode& code, const GpuConfig& config)
      : code_(code),
        config_(config),
        flow_(trace_values(code)),
        chosen_(select_instructions(code, flow_, config)),
        results_(flow_.size()),
        block_(config) {}

  MachineCode assemble() {
    find_origins();
    for (std::uint32_t pc = 0; pc < flow_.size(); ++pc) {
      if (chosen_[pc].starts_block || block_.size() > kLongestBlock) end_block(pc);
      begin(pc);
      add(pc);
    }
    end_block(flow_.size());
    return std::move(machine_);
  }

 private:
  struct Result {
    std::vector<std::uint32_t> origins;  // The instructions that make it: itself, unless it is folded.
    std::uint64_t mark = 0;
    unsigned node = 0;  // In its block.
  };

  // The second pass sees what comes round loops.
  void find_origins() {
    for (unsigned pass = 0; pass < 2; ++pass) {
      for (std::uint32_t pc = 0; pc < flow_.size(); ++pc) {
        std::vector<std::uint32_t> origins;
        if (chosen_[pc].instructions > 0 || chosen_[pc].uses_window) {
          origins = {pc};
        } else {
          for (const std::uint32_t input : flow_[pc].inputs) {
            origins.insert(origins.end(), results_[input].origins.begin(), results_[input].origins.end());
          }
        }
        origins.resize(std::min<std::size_t>(origins.size(), kMostOrigins));
        results_[pc].origins = std::move(origins);
        if (pass == 0 && chosen_[pc].is_slow && chosen_[pc].instructions > 0) results_[pc].mark = new_mark();
      }
    }
  }

  std::uint64_t new_mark() { return bit(marks_++ % kScoreboardMarks); }

  // Adds an instruction for `pc` that needs these results, and the guard that it is under.
  unsigned add_reader(std::uint32_t pc, MachineInstruction instruction, const std::vector<std::uint32_t>& inputs) {
    const unsigned node = block_.size();
    std::vector<std::pair<unsigned, bool>> uses;
    const auto need = [&](std::uint32_t input, bool as_guard) {
      if (input == kNoPc) return;
      for (const std::uint32_t origin : results_[input].origins) {
        instruction.awaited |= results_[origin].mark;
        const bool is_made = chosen_[origin].instructions > 0 || window_;
        if (origin >= begin_ && origin < pc && is_made) uses.emplace_back(results_[origin].node, as_guard);
      }
    };
    for (const std::uint32_t input : inputs) need(input, input == chosen_[pc].guard);
    if (pc < guarded_until_) need(guard_, true);
    block_.add(instruction);
    for (const auto& [writer, as_guard] : uses) block_.use(writer, node, as_guard);
    return node;
  }

  // Returns the last of a chain of arithmetic.
  unsigned add_chain(std::uint32_t pc, MachineInstruction each, unsigned length,
                     const std::vector<std::uint32_t>& inputs) {
    const unsigned total = each.latency;
    each.latency = total - (length - 1) * (total / length);
    unsigned last = add_reader(pc, each, inputs);
    each.latency = total / length;
    for (unsigned i = 1; i < length; ++i) {
      const unsigned before = std::exchange(last, block_.add(each));
      block_.follow(before, last, i == 1 ? total - (length - 1) * each.latency : each.latency);
    }
    return last;
  }

  // What the assembler puts before the instruction itself.
  void begin(std::uint32_t pc) {
    const Selection& own = chosen_[pc];
    if (const auto [count, cycles] = own.preheader; count != 0) {
      machine_.instructions.insert(machine_.instructions.end(), count, {.stall = std::max(cycles / count, 1U)});
      entry_ = machine_.instructions.size();
    }
    if (own.reconverges) machine_.instructions.push_back({.pipe = IssuePipe::kBranch, .stall = config_.join_latency});
    if (own.diverges) block_.add({});  // Notes where the lanes will meet.
    if (own.reads_window) {
      window_mark_ = new_mark();
      window_ = block_.add({.latency = config_.address_latency, .mark = window_mark_});
    }
    if (own.op.kind == MachineKind::kPredicate) {
      if (flow_[pc].guard != kNoPc) guard_ = flow_[pc].guard;
      guarded_until_ = std::max(guarded_until_, own.op.target);
    }
  }

  void add(std::uint32_t pc) {
    const Selection& own = chosen_[pc];
    Result& result = results_[pc];
    machine_.ops.push_back(own.op);
    const std::uint64_t awaited = own.uses_window ? window_mark_ : 0;
    if (own.instructions == 0) {
      result.mark = awaited;
      result.node = window_.value_or(0);
      return;
    }
    const unsigned first = block_.size();
    const MachineInstruction instruction{.pipe = own.pipe,
                                         .unrolled = own.unrolled,
                                         .in_order = !own.op.floats(),
                                         .latency = own.latency,
                                         .mark = result.mark,
                                         .awaited = awaited};
    result.node = own.op.floats() ? add_chain(pc, instruction, own.instructions, flow_[pc].inputs)
                                  : add_in_order(pc, instruction);
    if (own.uses_window && window_) block_.use(*window_, first);
    // The next comparison gets the register of a guard that this block has worked out, once that is free.
    if (own.compares && guarded_) block_.follow(*guarded_, first);
    if (pc < guarded_until_ && guard_ != kNoPc && guard_ >= begin_ && chosen_[guard_].instructions > 0) {
      guarded_ = result.node;
    }
  }

  unsigned add_in_order(std::uint32_t pc, MachineInstruction instruction) {
    const Selection& own = chosen_[pc];
    const MachineKind kind = own.op.kind;
    std::optional<unsigned> prepared;
    if (own.steps > 0) {
      prepared = add_chain(pc, {.pipe = IssuePipe::kInteger, .latency = own.steps * config_.alu_latency}, own.steps,
                           {own.prepared});
    }
    if (kind == MachineKind::kBranch) instruction.stall = config_.branch_latency;
    if (kind == MachineKind::kBarrier) instruction.awaited |= std::exchange(proxy_mark_, 0);
    if (kind == MachineKind::kProxyFence) proxy_mark_ = instruction.mark;
    // The fence of an access that releases need not wait for its operands.
    const bool releases = kind == MachineKind::kAccess && code_.ops[pc].request == StepKind::kFence;
    const unsigned node = add_reader(pc, instruction, releases ? std::vector<std::uint32_t>{} : flow_[pc].inputs);
    if (prepared && !releases) block_.use(*prepared, node);
    const bool follows_barrier = ordered_ && chosen_[*ordered_].op.kind == MachineKind::kBarrier;
    if (ordered_) block_.follow(results_[*ordered_].node, node, follows_barrier ? kBarrierStall : 1);
    if (kind >= MachineKind::kFence) {
      // A block's last barriers have time to spare, and so come late.
      if (follows_barrier) block_.delay(barriers_, node);
      for (unsigned other = 0; other < node; ++other) block_.follow(other, node);
    }
    if (own.invalidates) block_.use(node, block_.add({.awaited = instruction.mark}));
    if (kind == MachineKind::kBarrier && !follows_barrier) barriers_ = node;
    ordered_ = pc;
    return node;
  }

  void end_block(std::uint32_t end) {
    const std::vector<std::uint32_t> places = block_.issue(machine_.instructions);
    std::uint32_t next = machine_.instructions.size();
    for (std::uint32_t pc = end; pc-- > begin_;) {
      MachineOp& op = machine_.ops[pc];
      if (!op.floats()) next = op.position = places[results_[pc].node];
      op.entry = pc == begin_ ? entry_ : next;
    }
    begin_ = end;
    entry_ = machine_.instructions.size();
    ordered_.reset();
    window_.reset();
    guarded_.reset();
  }

  const PtxCode& code_;
  const GpuConfig& config_;
  std::vector<ValueFlow> flow_;
  std::vector<Selection> chosen_;
  std::vector<Result> results_;
  MachineCode machine_;
  unsigned marks_ = 0;
  std::uint64_t window_mark_ = 0;
  std::uint64_t proxy_mark_ = 0;  // Of a proxy fence, which the next barrier awaits.
  std::uint32_t guard_ = kNoPc;   // The predicate of the last branch that became a guard.
  std::uint32_t guarded_until_ = 0;

  // The block that is being filled.
  BasicBlock block_;
  std::uint32_t begin_ = 0;
  std::uint32_t entry_ = 0;
  std::optional<std::uint32_t> ordered_;  // Its last PC that keeps its order.
  unsigned barriers_ = 0;                 // The first of its last run of barriers.
  std::optional<unsigned> guarded_;       // Its last instruction under such a guard.
  std::optional<unsigned> window_;        // Its read of the window of shared memory.
};

}  // namespace

MachineCode assemble(const KernelProgram& program, const GpuConfig& config) {
  return Assembler(program.code(), config).assemble();
}

}  // namespace cbar
