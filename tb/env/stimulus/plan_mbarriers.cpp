// One phase of some of a block's mbarriers. It has stages: within one the operations are legal in any order, and each
// is held back until those of the stage before have reached the block.
#include "tb/env/stimulus/planner.h"

namespace cbar {
namespace {

class PhasePlanner {
 public:
  PhasePlanner(Planner& planner, unsigned rank) : planner_(planner), rng_(planner.rng), rank_(rank) {}

  void run() {
    std::vector<PlannedMbarrier*> objects;
    for (const unsigned object : Members(rng_.some(low_bits(block().mbarriers.size())))) {
      objects.push_back(&block().mbarriers[object]);
    }
    for (const auto stage : {&PhasePlanner::set_up, &PhasePlanner::begin, &PhasePlanner::end, &PhasePlanner::retire}) {
      gate_ = {static_cast<Rank>(rank_), false, block().accesses};
      for (PlannedMbarrier* object : objects) (this->*stage)(*object);
      flush();
    }
  }

  // Copies fill a buffer, the block's warps wait for it, and the readers in all blocks hand it back.
  void run_stage() {
    PlannedMbarrier& full = block().mbarriers[0];
    PlannedMbarrier& empty = block().mbarriers[1];
    const auto next_stage = [this] {
      flush();
      gate_ = {static_cast<Rank>(rank_), false, block().accesses};
    };
    next_stage();
    if (!full.word) {
      initialize(full, 1);
      initialize(empty, rng_.between(2, 8));
      next_stage();
    }
    constexpr unsigned kCopyBytes = 4096;
    const unsigned copies = rng_.between(1, 5);
    change(full, {.opcode = Opcode::kMbarArrive, .count = 1, .value = copies * kCopyBytes});
    for (unsigned i = 0; i < copies; ++i) change(full, {.opcode = Opcode::kMbarCompleteTx, .value = kCopyBytes});
    for (unsigned left = rng_.between(4, 16); left > 0; --left) wait(full, full.word->phase, time_out(50));
    next_stage();
    for (unsigned left = rng_.between(2, 6); left > 0; --left) {
      const PlannedWarp warp = planner_.any_warp(rank_);
      planner_.add(warp, {.opcode = Opcode::kCollective, .lanes = planner_.lanes(warp), .mask = planner_.lanes(warp)});
    }
    for (int i = 0; i < empty.word->expected; ++i) change(empty, {.opcode = Opcode::kMbarArrive, .count = 1});
    wait(empty, empty.word->phase, time_out(50));
    flush();
    for (PlannedMbarrier* object : {&full, &empty}) object->word->phase = !object->word->phase;
  }

 private:
  PlannedBlock& block() { return planner_.blocks[rank_]; }
  bool at_corner() { return rng_.percent(planner_.knobs.corners); }

  unsigned amount(unsigned most) {
    return at_corner() ? rng_.corner(most) : rng_.skewed(1, rng_.percent(80) ? std::min(most, 64U) : most);
  }

  unsigned time_out(unsigned long_ones) {
    if (!rng_.percent(long_ones)) return rng_.skewed(0, 40);
    return at_corner() ? rng_.corner(low_bits(kCountBits)) : rng_.skewed(0, low_bits(kCountBits));
  }

  void change(const PlannedMbarrier& object, Operation operation) {
    operation.address = object.address;
    changes_.push_back(operation);
  }

  void set_up(PlannedMbarrier& object) {
    if (object.word && object.word->expected != 0 && !rng_.percent(planner_.knobs.warnings)) return;
    initialize(object, amount(MbarrierWord::kLimit));
  }

  void initialize(PlannedMbarrier& object, unsigned count) {
    object.word = {.pending = static_cast<std::int32_t>(count), .expected = static_cast<std::int32_t>(count)};
    change(object, {.opcode = Opcode::kMbarInit, .count = count});
  }

  // Operations that leave the phase open.
  void begin(PlannedMbarrier& object) {
    MbarrierWord& word = *object.word;
    unsigned spare = word.pending - 1;
    unsigned headroom = MbarrierWord::kLimit - word.pending;
    unsigned tx_room = MbarrierWord::kLimit;
    for (unsigned left = rng_.below(4); left > 0; --left) {
      const Opcode opcode =
          rng_.one_of({Opcode::kMbarArrive, Opcode::kMbarAddPending, Opcode::kMbarExpectTx, Opcode::kMbarCompleteTx});
      unsigned& room = opcode == Opcode::kMbarArrive ? spare : opcode == Opcode::kMbarAddPending ? headroom : tx_room;
      if (room == 0) continue;
      const unsigned size = amount(room);
      room -= size;
      if (opcode == Opcode::kMbarArrive) {
        arrive(object, {.no_complete = rng_.percent(50), .count = size});
      } else if (opcode == Opcode::kMbarAddPending) {
        word.pending += size;
        change(object, {.opcode = opcode, .count = size});
      } else {
        word.tx += opcode == Opcode::kMbarExpectTx ? size : -size;
        change(object, {.opcode = opcode, .value = size});
      }
    }
    // These find the phase open until they time out.
    while (rng_.percent(25)) wait(object, word.phase, time_out(15));
  }

  void arrive(PlannedMbarrier& object, Operation operation) {
    MbarrierWord& word = *object.word;
    const bool drops = static_cast<std::int32_t>(operation.count) <= word.expected && rng_.once_in(10);
    operation.opcode = drops ? Opcode::kMbarDrop : Opcode::kMbarArrive;
    if (drops) word.expected -= operation.count;
    word.pending -= operation.count;
    change(object, operation);
  }

  // The remaining arrivals and bytes, the last of which ends the phase, and the waits for that.
  void end(PlannedMbarrier& object) {
    MbarrierWord& word = *object.word;
    unsigned tx_room = MbarrierWord::kLimit - std::abs(word.tx);
    // Bytes that came early are expected by an arrival: without one, the phase could end before they are.
    unsigned early = std::max(-word.tx, 0);
    if (word.tx > 0) change(object, {.opcode = Opcode::kMbarCompleteTx, .value = static_cast<unsigned>(word.tx)});
    if (early != 0 && rng_.percent(50)) {
      change(object, {.opcode = Opcode::kMbarExpectTx, .value = std::exchange(early, 0)});
      tx_room = 0;
    }
    for (unsigned left = rng_.skewed(1, planner_.knobs.storm); word.pending > 0; --left) {
      const unsigned share =
          at_corner() ? rng_.corner(word.pending) : rng_.between(1, std::max(word.pending / left, 1U));
      const unsigned count = left == 1 ? word.pending : share;
      const unsigned bytes = tx_room != 0 && rng_.once_in(4) ? amount(tx_room) : 0;
      tx_room -= bytes;
      arrive(object, {.count = count, .value = bytes + std::exchange(early, 0)});
      if (bytes != 0) change(object, {.opcode = Opcode::kMbarCompleteTx, .value = bytes});
    }
    for (unsigned left = rng_.skewed(0, 5); left > 0; --left) wait(object, word.phase, time_out(50));
    if (rng_.once_in(4)) wait(object, !word.phase, rng_.below(10));
    word = {.phase = !word.phase, .pending = word.expected, .expected = word.expected};
  }

  void retire(PlannedMbarrier& object) {
    if (!rng_.once_in(5)) return;
    object.word.reset();
    change(object, {.opcode = Opcode::kMbarInval});
  }

  void wait(const PlannedMbarrier& object, bool parity, unsigned time_out) {
    waits_.push_back({.opcode = rng_.percent(75) ? Opcode::kMbarTryWait : Opcode::kMbarTestWait,
                      .parity = parity,
                      .value = time_out,
                      .address = object.address});
  }

  // Hands the stage's operations to warps. Waits come last, so that no warp waits for what it has yet to do.
  void flush() {
    rng_.shuffle(changes_);
    changes_.insert(changes_.end(), waits_.begin(), waits_.end());
    for (Operation& operation : changes_) {
      const bool travels = may_be_remote(operation.opcode) && !operation.no_complete;
      const unsigned rank = travels && rng_.percent(planner_.knobs.remote) ? rng_.below(planner_.blocks.size()) : rank_;
      const bool by_copy = planner_.blocks[rank].live == 0 || (may_lack_lanes(operation.opcode) && rng_.once_in(6));
      const PlannedWarp warp =
          by_copy ? PlannedWarp{rank, rng_.below(planner_.blocks[rank].lanes.size())} : planner_.any_warp(rank);
      operation.rank = static_cast<Rank>(rank_);
      operation.tag = planner_.any_tag();
      operation.lanes = by_copy ? 0 : rng_.some(planner_.lanes(warp));
      planner_.add(warp, operation, gate_);
    }
    block().accesses += changes_.size();
    changes_.clear();
    waits_.clear();
  }

  Planner& planner_;
  Rng& rng_;
  unsigned rank_;
  AccessGate gate_;
  std::vector<Operation> changes_;
  std::vector<Operation> waits_;
};

}  // namespace

void plan_mbarrier_phase(Planner& planner) {
  PhasePlanner phase(planner, planner.rng.member(planner.live));
  planner.knobs.pipelines ? phase.run_stage() : phase.run();
}

}  // namespace cbar
