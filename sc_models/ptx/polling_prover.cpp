#include "sc_models/ptx/polling_prover.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <set>

#include "sc_models/ptx/isa/memory.h"
#include "sc_models/ptx/syntax/syntax.h"

namespace cbar {
namespace {

// The work that one attempt may do, in instructions; copying a state counts for its size.
constexpr std::int64_t kBudget = 1 << 15;
constexpr std::int64_t kBytesPerInstruction = 4096;
constexpr std::size_t kOuterLoopsTried = 3;
constexpr std::uint32_t kNoLoop = UINT32_MAX;

// Lanes with one call stack, somewhere in the future.
struct Path {
  ThreadState threads;
  std::vector<std::uint32_t> unknown;  // for each register slot, the lanes in which its value is not known
  LocalMemory unknown_local;           // non-zero for such a byte
  std::uint32_t pc = 0;
  std::uint32_t lanes = 0;
  std::uint16_t depth = 0;
  bool guessed = false;  // it has branched on an unknown value since it last passed the outer loop's start
};

// An earlier round of a loop that is being unrolled.
struct Checkpoint {
  std::optional<Path> path;
  unsigned rounds = 0;
};

std::vector<std::uint32_t> call_stack(const ThreadState& threads, unsigned lane, unsigned depth) {
  std::vector<std::uint32_t> sites;
  for (unsigned level = 0; level < depth; ++level) sites.push_back(threads.calls[level][lane].call_pc);
  return sites;
}

class Prover {
 public:
  Prover(const PtxCode& code, const BlockEnvironment& block, const AnswerLog& answers)
      : code_(code), block_(block), answers_(answers) {}

  // Without `outer`, states merge at the start of every loop. That forgets the index of an inner loop, such as a scan
  // of flags; with it, other loops are unrolled.
  std::optional<PollingProof> prove(const ThreadState& threads, const std::vector<LaneGroup>& groups,
                                    std::optional<std::uint32_t> outer) {
    outer_ = outer;
    budget_ = outer == kNoLoop ? kBudget / 16 : kBudget;
    unstable_.clear();
    for (std::size_t known_unstable = 0;; known_unstable = unstable_.size()) {
      proof_ = {};
      seen_.clear();
      checkpoints_.clear();
      paths_.clear();
      for (const LaneGroup& group : groups) start(threads, group);
      if (!explore()) return std::nullopt;
      if (unstable_.size() == known_unstable) break;
    }
    proof_.changed.assign(unstable_.begin(), unstable_.end());
    const auto is_plain = [&](const PolledObject& object) { return !code_.ops[object.pc].flags.polls; };
    if (!std::all_of(proof_.polled.begin(), proof_.polled.end(), is_plain)) std::erase_if(proof_.polled, is_plain);
    return proof_;
  }

  std::vector<std::uint32_t> loops;  // whose start was reached, in that order
  bool lost_polled_address = false;

 private:
  void start(const ThreadState& threads, const LaneGroup& group) {
    for (std::uint32_t rest = group.lanes; rest != 0; rest &= ~paths_.back().lanes) {
      Path& path = paths_.emplace_back(Path{.threads = threads,
                                            .unknown = std::vector<std::uint32_t>(code_.slots),
                                            .pc = group.pc,
                                            .depth = group.depth});
      path.unknown_local.reset(threads.local.stride());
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
      while (!code_.ops[path.pc].flags.starts_loop || is_new(path)) {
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
    if (std::find(loops.begin(), loops.end(), path.pc) == loops.end()) loops.push_back(path.pc);
    std::vector<std::uint32_t> key = call_stack(path.threads, first_lane(path.lanes), path.depth);
    key.insert(key.end(), {path.pc, path.lanes});
    if (outer_ && *outer_ != path.pc && !path.guessed) return !repeats(checkpoints_[key], path);
    if (outer_ == path.pc) path.guessed = false;
    charge_copy(path);
    const auto [entry, is_first] = seen_.try_emplace(std::move(key), path);
    if (is_first) return true;
    const bool registers_widened = widen_registers(entry->second, path);
    if (!widen_stack(entry->second, path) && !registers_widened) return false;
    path.unknown = entry->second.unknown;
    return true;
  }

  // Brent's search for a cycle, which ends the unrolling of a loop that goes round a few flags.
  bool repeats(Checkpoint& checkpoint, const Path& path) {
    if (checkpoint.path && covers(*checkpoint.path, path)) return true;
    if (std::has_single_bit(++checkpoint.rounds)) {
      charge_copy(path);
      checkpoint.path = path;
    }
    return false;
  }

  bool covers(const Path& seen, const Path& path) const {
    for (std::uint32_t slot = 0; slot < code_.slots; ++slot) {
      if (newly_unknown(seen, path, slot) != 0) return false;
    }
    Path wider = seen;
    Path same = path;
    return !widen_stack(wider, same);
  }

  // The lanes in which the path holds something in a register that `seen` does not allow for.
  std::uint32_t newly_unknown(const Path& seen, const Path& path, std::uint32_t slot) const {
    std::uint32_t differing = 0;
    if (slot >= code_.rows) {
      const std::uint32_t word = slot - code_.rows;
      const std::uint32_t row = kFixedRegisters + word / kPtxLanes;
      differing = seen.threads.rows[row][word % kPtxLanes] ^ path.threads.rows[row][word % kPtxLanes];
    } else if (slot < kFixedRegisters || slot >= code_.first_value_row) {
      differing =
          lanes_where([&](unsigned lane) { return seen.threads.rows[slot][lane] != path.threads.rows[slot][lane]; });
    }
    return (differing | path.unknown[slot]) & path.lanes & ~seen.unknown[slot];
  }

  bool widen_registers(Path& seen, const Path& path) const {
    bool widened = false;
    for (std::uint32_t slot = 0; slot < code_.slots; ++slot) {
      const std::uint32_t added = newly_unknown(seen, path, slot);
      seen.unknown[slot] |= added;
      widened |= added != 0;
    }
    return widened;
  }

  static bool widen_stack(Path& seen, Path& path) {
    bool widened = false;
    for_each_lane(path.lanes, [&](unsigned lane) {
      const auto top = [lane](const Path& of) { return of.threads.rows[kStackPointer.index][lane]; };
      for (std::uint32_t at = 0; at < std::min(top(seen), top(path)); ++at) {
        std::uint8_t& unknown = *seen.unknown_local.at(lane, at);
        if (unknown == 0 && (*path.unknown_local.at(lane, at) != 0 ||
                             *seen.threads.local.at(lane, at) != *path.threads.local.at(lane, at))) {
          unknown = 1;
          widened = true;
        }
        *path.unknown_local.at(lane, at) = unknown;
      }
    });
    return widened;
  }

  std::uint32_t unknown_in(const Path& path, PtxOperand operand) const {
    std::uint32_t lanes = 0;
    for (unsigned i = 0; operand.is_register && i < operand.slots(); ++i)
      lanes |= path.unknown[code_.slot_of(operand) + i];
    return lanes & path.lanes;
  }

  void set_results(Path& path, const PtxOp& op, std::uint32_t unknown) const {
    for_each_write(op, [&](PtxOperand operand) {
      for (unsigned i = 0; i < operand.slots(); ++i) path.unknown[code_.slot_of(operand) + i] = unknown;
    });
  }

  // False if the lanes may do something that a polling loop does not.
  bool step(Path& path) {
    const PtxOp& op = code_.ops[path.pc];
    PtxContext context(code_, path.threads, block_, scratch_);
    const std::uint32_t doubtful = unknown_in(path, op.guard);
    const std::uint32_t certain = path.lanes & context.predicate(op.guard) & ~doubtful;
    path.guessed |= doubtful != 0;
    if ((certain | doubtful) == 0) {
      path.pc = op.next;
      return true;
    }
    if (certain != path.lanes) fork(path, path.lanes & ~certain, op.next);
    context.lanes = path.lanes = certain | doubtful;
    context.next = op.next;
    context.depth = path.depth;
    context.local_mirror = &path.unknown_local;
    scratch_.pc = path.pc;

    std::uint32_t unknown = 0;
    for (const PtxOperand source : op.sources) unknown |= unknown_in(path, source);
    lost_polled_address |= op.flags.polls && unknown_in(path, op.addresses[0].base) != 0;
    if (!execute(path, op, context, unknown)) return false;
    path.pc = context.next;
    path.depth = context.depth;
    return true;
  }

  bool execute(Path& path, const PtxOp& op, PtxContext& context, std::uint32_t unknown) {
    switch (op.effect) {
      case PtxEffect::kNone:
      case PtxEffect::kUnpredictable:
        op.run(op, context);
        set_results(path, op, op.effect == PtxEffect::kNone ? unknown : kEveryLane);
        return true;
      case PtxEffect::kLoad:
      case PtxEffect::kStore:
      case PtxEffect::kAtomic:
        return access(path, op, context, unknown);
      case PtxEffect::kBranch:
      case PtxEffect::kCall:
      case PtxEffect::kReturn:
        return unknown == 0 && transfer(path, op, context);
      case PtxEffect::kRequest:
        return answer(path, op, context, unknown | unknown_in(path, op.addresses[0].base));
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

  void note_polled(PolledObject object) {
    const auto same = std::find_if(proof_.polled.begin(), proof_.polled.end(), [&](const PolledObject& other) {
      return other.pc == object.pc && other.address == object.address && other.rank == object.rank;
    });
    if (same == proof_.polled.end()) return proof_.polled.push_back(object);
    same->lanes |= object.lanes;
  }

  // Runs the access on real memory, and undoes what it wrote there.
  bool access(Path& path, const PtxOp& op, PtxContext& context, std::uint32_t unknown_values) {
    struct Touched {
      std::uint8_t* host;
      unsigned lane;
      std::array<std::uint8_t, 128> before;
    };
    const bool writes = op.effect != PtxEffect::kLoad;
    std::uint32_t unknown = unknown_in(path, op.addresses[0].base);
    if (writes && unknown != 0) return false;
    context.lanes &= ~unknown;
    std::vector<Touched> touched;
    for_each_lane(context.lanes, [&](unsigned lane) {
      const PtxPlace place =
          locate(context, op.addresses[0], lane, {writes ? MemoryUse::kStore : MemoryUse::kLoad, op.bytes, op.bytes});
      if (place.space == PtxSpace::kLocal) {
        std::uint8_t* marks = path.unknown_local.at(lane, place.address);
        if (op.effect != PtxEffect::kStore && std::count(marks, marks + op.bytes, 0) != op.bytes) unknown |= 1U << lane;
        if (writes) std::fill_n(marks, op.bytes, has_lane(unknown | unknown_values, lane));
      } else if (place.space < PtxSpace::kLocal) {
        // What the loop itself changes is unknown, so the loop does not wait for it.
        const bool own = unstable_.lower_bound(place.host) != unstable_.lower_bound(place.host + op.bytes);
        if (own) unknown |= 1U << lane;
        std::copy_n(place.host, op.bytes, touched.emplace_back(Touched{place.host, lane}).before.begin());
        const auto kind = place.is_shared() ? PolledObject::Kind::kShared : PolledObject::Kind::kGlobal;
        if (op.destination_count > 0 && !own) {
          note_polled({kind, place.rank, place.address, path.pc, 1U << lane, {place.host, op.bytes}});
        }
      }
    });
    const std::uint64_t changes = block_.device->memory_changes;
    op.run(op, context);
    block_.device->memory_changes = changes;
    for (const Touched& each : touched) {
      if (!writes ||
          (!has_lane(unknown_values, each.lane) && std::memcmp(each.host, each.before.data(), op.bytes) == 0))
        continue;
      for (std::uint32_t i = 0; i < op.bytes; ++i) unstable_.insert(each.host + i);
      std::copy_n(each.before.begin(), op.bytes, each.host);
    }
    set_results(path, op, unknown);
    return true;
  }

  void note_request(const Path& path, const PtxOp& op, PtxContext& context) {
    const bool asks = op.flags.polls || op.request == StepKind::kWarpSync || op.request == StepKind::kCopyWait;
    proof_.synchronizes |= !asks;
    if (!op.flags.polls) return;
    if (op.request != StepKind::kMbarrier)
      return note_polled({PolledObject::Kind::kClusterStatus, 0, 0, path.pc, path.lanes});
    const std::uint32_t lost = unknown_in(path, op.addresses[0].base);
    for (std::uint32_t rest = path.lanes & ~lost; rest != 0; rest &= ~context.lanes) {
      context.lanes = rest;
      op.run(op, context);
      note_polled(
          {PolledObject::Kind::kMbarrier, scratch_.mbarrier.rank, scratch_.mbarrier.offset, path.pc, context.lanes});
    }
  }

  // A request with the same operands gets the answer that it got last time.
  bool answer(Path& path, const PtxOp& op, PtxContext& context, std::uint32_t unknown) {
    const auto& entries = answers_.entries;
    const auto entry = std::find_if(entries.begin(), entries.end(), [&](const auto& e) { return e.pc == path.pc; });
    if (entry == entries.end() || (path.lanes & ~entry->lanes) != 0) return false;
    proof_.stale |= entry->stale;
    note_request(path, op, context);
    if (unknown != 0 && op.unit == InstructionClass::kCollective) unknown = kEveryLane;
    unknown |= entry->varied;
    for_each_lane(path.lanes, [&](unsigned lane) {
      const auto& results = entry->results[lane];
      for (unsigned i = 0; i < op.destination_count; ++i) context.write(op.destinations[i], lane, results[i]);
      for (const PtxFrameSlot slot : op.results) {
        const std::uint32_t at = context.read32(kFramePointer, lane) + slot.offset;
        std::memcpy(path.threads.local.at(lane, at), results.data(),
                    std::min<std::size_t>(slot.bytes, sizeof results[0]));
        std::fill_n(path.unknown_local.at(lane, at), slot.bytes, has_lane(unknown, lane));
      }
    });
    set_results(path, op, unknown);
    return true;
  }

  const PtxCode& code_;
  const BlockEnvironment& block_;
  const AnswerLog& answers_;
  WarpStep scratch_;
  std::optional<std::uint32_t> outer_;
  std::int64_t budget_ = 0;
  PollingProof proof_;
  std::vector<Path> paths_;
  std::map<std::vector<std::uint32_t>, Path> seen_;
  std::map<std::vector<std::uint32_t>, Checkpoint> checkpoints_;
  std::set<const std::uint8_t*> unstable_;  // the bytes of shared and global memory that the loops change
};

}  // namespace

std::optional<PollingProof> prove_endless(const PtxCode& code, const BlockEnvironment& block,
                                          const ThreadState& threads, const std::vector<LaneGroup>& groups,
                                          const AnswerLog& answers) {
  Prover prover(code, block, answers);
  std::optional<PollingProof> proof = prover.prove(threads, groups, std::nullopt);
  // Unrolling is dear, so it is tried only where it can help. Each attempt may come upon further loops.
  for (std::size_t i = 0; !proof && prover.lost_polled_address && i <= std::min(prover.loops.size(), kOuterLoopsTried);
       ++i) {
    proof = prover.prove(threads, groups, i == 0 ? kNoLoop : prover.loops[i - 1]);
  }
  return proof;
}

void record_answer(AnswerLog& answers, std::uint32_t pc, const PtxOp& op, const PtxWake& wake) {
  auto entry = std::find_if(answers.entries.begin(), answers.entries.end(), [pc](const auto& e) { return e.pc == pc; });
  if (entry == answers.entries.end()) entry = answers.entries.insert(entry, {.pc = pc});
  for_each_lane(wake.lanes, [&](unsigned lane) {
    std::array<std::uint64_t, 2> results = {op.results.empty() ? 0 : wake.result};
    for (unsigned i = 0; i < op.destination_count; ++i) results[i] = wake.read(op.destinations[i], lane);
    if (has_lane(entry->lanes, lane) && entry->results[lane] != results) entry->varied |= 1U << lane;
    entry->results[lane] = results;
  });
  entry->lanes |= wake.lanes;
  entry->stale = false;
}

}  // namespace cbar
