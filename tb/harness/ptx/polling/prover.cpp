#include "tb/harness/ptx/polling/prover.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "tb/harness/ptx/polling/evidence.h"
#include "tb/harness/ptx/syntax/syntax.h"

namespace cbar {
namespace {

// The work that one attempt may do, in instructions; copying a state counts for its size.
constexpr std::int64_t kBudget = 1 << 15;
constexpr std::int64_t kBytesPerInstruction = 4096;
constexpr std::size_t kMostBriefInstructions = 48;  // different ones, outside calls
constexpr std::size_t kOuterLoopsTried = 3;
constexpr std::uint32_t kNoLoop = UINT32_MAX;

struct Strategy {
  // Without it, states merge at the start of every loop. That forgets the index of an inner loop, such as a scan of
  // flags; with it, other loops are unrolled.
  std::optional<std::uint32_t> outer;
  bool trusts_profiles = false;
};

// An earlier round of a loop that is being unrolled.
struct Checkpoint {
  std::optional<Path> path;
  unsigned rounds = 0;
};

class Attempt {
 public:
  // Adds to `loops` those whose start it reaches.
  Attempt(const Suspect& suspect, Strategy strategy, std::vector<std::uint32_t>& loops)
      : evidence(suspect.history, suspect.changed_by_others, suspect.failing, strategy.trusts_profiles),
        suspect_(suspect),
        code_(suspect.code),
        strategy_(strategy),
        loops_(loops),
        budget_(strategy.outer == kNoLoop ? kBudget / 16 : kBudget) {}

  std::optional<PollingProof> prove() {
    do {
      evidence.start_again();
      seen_.clear();
      checkpoints_.clear();
      for (const LaneGroup& group : suspect_.groups) start(group);
      if (!explore()) return std::nullopt;
    } while (evidence.is_outdated());
    PollingProof proof = evidence.proof(code_);
    proof.brief &= visited_.size() <= kMostBriefInstructions;
    return proof;
  }

  Evidence evidence;

 private:
  void start(const LaneGroup& group) {
    const ThreadState& threads = suspect_.threads;
    for (std::uint32_t rest = group.lanes; rest != 0; rest &= ~paths_.back().lanes) {
      Path& path = paths_.emplace_back(Path{.code = &code_,
                                            .threads = threads,
                                            .doubts = std::vector<Doubt>(code_.slots),
                                            .pc = group.pc,
                                            .depth = group.depth});
      path.local_doubts.reset(threads.local.stride());
      const auto sites = call_stack(threads, first_lane(rest), group.depth);
      for_each_lane(rest, [&](unsigned lane) {
        path.lanes |= std::uint32_t{call_stack(threads, lane, group.depth) == sites} << lane;
      });
    }
  }

  bool explore() try {
    while (!paths_.empty()) {
      Path path = std::move(paths_.back());
      paths_.pop_back();
      while (path.lanes != 0 && (!code_.ops[path.pc].flags.starts_loop || is_new(path))) {
        if (path.guessed && is_library_assertion(code_.ops[path.pc])) break;
        if (--budget_ < 0 || !step(path)) return false;
      }
    }
    return true;
  } catch (const ExecutionFault&) {
    return false;
  }

  // Under -G, libcu++ asserts that the time of its back-off is in range. A guess that it is not leads nowhere.
  bool is_library_assertion(const PtxOp& op) const {
    const std::vector<PtxFunction>& functions = code_.module.syntax().functions;
    return !op.arguments.empty() && !op.guarded() && functions[op.immediate].name.starts_with("__assert") &&
           functions[op.function].name.starts_with("_ZN4cuda");
  }

  void charge_copy(const Path& path) {
    budget_ -= (code_.rows * sizeof(RegisterRow) + 2 * kPtxLanes * path.threads.local.stride()) / kBytesPerInstruction;
  }

  void fork(const Path& path, std::uint32_t lanes, std::uint32_t pc) {
    charge_copy(path);
    Path& other = paths_.emplace_back(path);
    other.lanes = lanes;
    other.pc = pc;
  }

  // Merges the path with what was seen at the start of this loop. False if that adds nothing.
  bool is_new(Path& path) {
    if (std::find(loops_.begin(), loops_.end(), path.pc) == loops_.end()) loops_.push_back(path.pc);
    std::vector<std::uint32_t> key = call_stack(path.threads, first_lane(path.lanes), path.depth);
    key.insert(key.end(), {path.pc, path.lanes});
    if (strategy_.outer && *strategy_.outer != path.pc && !path.guessed) return !repeats(checkpoints_[key], path);
    if (strategy_.outer == path.pc) path.guessed = false;
    if (strategy_.trusts_profiles) path.free_all_doubts();
    charge_copy(path);
    const auto [entry, is_first] = seen_.try_emplace(std::move(key), path);
    return is_first || entry->second.widen(path);
  }

  // Brent's search for a cycle, which ends the unrolling of a loop that goes round a few flags.
  bool repeats(Checkpoint& checkpoint, const Path& path) {
    if (checkpoint.path && checkpoint.path->covers(path)) return true;
    if (std::has_single_bit(++checkpoint.rounds)) {
      charge_copy(path);
      checkpoint.path = path;
    }
    return false;
  }

  // False if the lanes may do something that a polling loop does not.
  bool step(Path& path) {
    const PtxOp& op = code_.ops[path.pc];
    if (path.depth == 0 && visited_.size() <= kMostBriefInstructions) visited_.insert(path.pc);
    PtxContext context(code_, path.threads, suspect_.block, scratch_);
    const Doubt guard = path.doubt_in(op.guard);
    std::uint32_t may_run = (path.lanes & context.predicate(op.guard)) | guard.lanes;
    std::uint32_t may_skip = (path.lanes & ~may_run) | guard.lanes;
    path.guessed |= guard.lanes != 0;
    if (guard.lanes != 0 && evidence.has_profile(guard)) {
      const WarpHistory::Profile& profile = evidence.assume_profile(path.pc, guard);
      may_run &= profile.ran | ~guard.lanes;
      may_skip &= profile.skipped | ~guard.lanes;
    }
    if (may_run == 0) {
      path.lanes = may_skip;
      path.pc = op.next;
      return true;
    }
    if (may_skip != 0) fork(path, may_skip, op.next);
    context.lanes = path.lanes = may_run;
    context.next = op.next;
    context.depth = path.depth;
    context.local_mirror = &path.local_doubts;
    scratch_.pc = path.pc;

    Doubt sources;
    for (const PtxOperand source : op.sources) sources |= path.doubt_in(source);
    if (!execute(path, op, context, sources)) return false;
    path.pc = context.next;
    path.depth = context.depth;
    return true;
  }

  bool execute(Path& path, const PtxOp& op, PtxContext& context, Doubt sources) {
    switch (op.effect) {
      case PtxEffect::kNone:
      case PtxEffect::kUnpredictable:
        op.run(op, context);
        path.set_results(op, op.effect == PtxEffect::kNone ? sources : Doubt::free(kEveryLane));
        return true;
      case PtxEffect::kPrint:
        path.set_frame_results(op, Doubt::free(kEveryLane));
        return true;
      case PtxEffect::kLoad:
      case PtxEffect::kStore:
      case PtxEffect::kAtomic:
        return evidence.access(path, op, context, sources);
      case PtxEffect::kBranch:
      case PtxEffect::kCall:
      case PtxEffect::kReturn:
        return sources.lanes == 0 && transfer(path, op, context);
      case PtxEffect::kRequest:
        return evidence.answer(path, op, context, sources);
      default:
        return false;
    }
  }

  bool transfer(Path& path, const PtxOp& op, PtxContext& context) {
    const bool returns = op.effect == PtxEffect::kReturn;
    const PtxOp& site = returns ? code_.ops[path.threads.calls[path.depth - 1][first_lane(path.lanes)].call_pc] : op;
    if (site.flags.recursive) return false;
    op.run(op, context);
    if (context.lanes != path.lanes) fork(path, path.lanes & ~context.lanes, path.pc);
    path.lanes = context.lanes;
    return true;
  }

  const Suspect& suspect_;
  const PtxCode& code_;
  Strategy strategy_;
  std::vector<std::uint32_t>& loops_;
  std::int64_t budget_;
  WarpStep scratch_;
  std::vector<Path> paths_;
  std::set<std::uint32_t> visited_;
  std::map<std::vector<std::uint32_t>, Path> seen_;
  std::map<std::vector<std::uint32_t>, Checkpoint> checkpoints_;
};

}  // namespace

std::optional<PollingProof> prove_endless(const Suspect& suspect) {
  std::vector<std::uint32_t> loops;
  Attempt plain(suspect, {}, loops);
  std::optional<PollingProof> proof = plain.prove();
  // Unrolling is dear, so it is tried only where it can help. Each attempt may come upon further loops.
  const bool unrolls = plain.evidence.lost_polled_address && !suspect.history.follows_addresses();
  for (std::size_t i = 0; !proof && unrolls && i <= std::min(loops.size(), kOuterLoopsTried); ++i) {
    proof = Attempt(suspect, {.outer = i == 0 ? kNoLoop : loops[i - 1]}, loops).prove();
  }
  if (!proof && plain.evidence.profiles_may_help) proof = Attempt(suspect, {.trusts_profiles = true}, loops).prove();
  return proof;
}

}  // namespace cbar
