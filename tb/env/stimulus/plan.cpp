#include "tb/env/stimulus/plan.h"

#include <numeric>

#include "tb/env/stimulus/planner.h"

namespace cbar {
namespace {

Operation query(Planner& planner, LaneMask lanes) {
  return {.opcode = planner.rng.opcode([](Opcode opcode) { return is_query(opcode); }), .lanes = lanes};
}

Operation from(LaneMask lanes, Operation operation) {
  operation.lanes = lanes;
  return operation;
}

// Brings every live warp of a block to a barrier that has no count, or lets it exit instead.
void bring_block(Planner& planner, unsigned rank, Operation operation) {
  for (const unsigned number : Members(planner.blocks[rank].live)) {
    const PlannedWarp warp{rank, number};
    if (planner.rng.percent(planner.knobs.warp_exits)) {
      planner.exit(warp, planner.lanes(warp));
      continue;
    }
    if (planner.rng.percent(planner.knobs.warnings)) operation.tag = planner.other_tag(operation.tag);
    planner.gather(warp, operation);
  }
}

Operation barrier_operation(Planner& planner, Opcode opcode) {
  return {.opcode = opcode, .aligned = planner.rng.percent(50), .tag = planner.any_tag()};
}

Operation named_operation(Planner& planner, unsigned rank) {
  const Opcode reduction = planner.rng.one_of({Opcode::kRedPopc, Opcode::kRedAnd, Opcode::kRedOr});
  Operation operation = barrier_operation(planner, planner.rng.percent(50) ? Opcode::kSync : reduction);
  operation.id = planner.free_id(rank);
  // Mostly unanimous, or `and` and `or` would always give the same answer.
  operation.mask = planner.rng.one_of({LaneMask{0}, ~LaneMask{0}, planner.rng.bits()}) & planner.sizes.all_lanes();
  return operation;
}

void block_barrier(Planner& planner, unsigned rank) {
  Operation operation = named_operation(planner, rank);
  operation.has_count = planner.rng.once_in(8);  // Of zero, which is none.
  for (unsigned rounds = planner.rng.skewed(1, 3); rounds > 0; --rounds) bring_block(planner, rank, operation);
  planner.blocks[rank].busy_ids = 0;
}

void plan_block_barrier(Planner& planner) { block_barrier(planner, planner.rng.member(planner.live)); }

// Every live thread votes alike but perhaps one, and nobody leaves: the largest sums, and the narrowest majorities.
void plan_landslide(Planner& planner) {
  Rng& rng = planner.rng;
  const unsigned rank = rng.member(planner.live);
  Operation operation = named_operation(planner, rank);
  operation.opcode = rng.one_of({Opcode::kRedPopc, rng.opcode(is_reduction)});
  const WarpMask dissenter = rng.percent(50) ? bit(planner.any_warp(rank).number) : 0;
  for (const unsigned number : Members(planner.blocks[rank].live)) {
    const LaneMask lanes = planner.lanes({rank, number});
    operation.mask = operation.opcode == Opcode::kRedOr ? 0 : lanes;
    if (bit(number) == dissenter) operation.mask ^= bit(rng.member(lanes));
    planner.add({rank, number}, from(lanes, operation));
  }
  planner.blocks[rank].busy_ids = 0;
}

void plan_counted_barrier(Planner& planner) {
  Rng& rng = planner.rng;
  const unsigned rank = rng.member(planner.live);
  PlannedBlock& block = planner.blocks[rank];
  // The last free id is kept for the barrier that frees the others.
  if (std::popcount(block.busy_ids) == kNamedBarriers - 1) return block_barrier(planner, rank);

  Operation operation = named_operation(planner, rank);
  block.busy_ids |= bit(operation.id);
  const WarpMask members = rng.percent(40) ? block.live : rng.some(block.live);
  const WarpMask arrivers = operation.opcode == Opcode::kSync && rng.percent(70) ? rng.some(members) : 0;
  const auto warps = static_cast<unsigned>(std::popcount(members));
  const bool repeats = arrivers != 0 && warps < planner.sizes.block_warps && rng.percent(planner.knobs.warnings);
  operation.has_count = true;
  operation.count = (warps + (repeats ? 1 : 0)) * planner.sizes.lanes;

  Operation arrive = operation;
  arrive.opcode = Opcode::kArrive;
  if (repeats) planner.gather({rank, rng.member(members)}, arrive);
  // A warp that does not wait could get ahead into the round that is still open.
  for (unsigned rounds = arrivers == 0 ? rng.skewed(1, 3) : 1; rounds > 0; --rounds) {
    for (const unsigned number : Members(members)) {
      planner.gather({rank, number}, (arrivers & bit(number)) != 0 ? arrive : operation);
    }
  }
}

// Two masks that share lanes, both pending at once.
void overlapping_syncs(Planner& planner, PlannedWarp warp) {
  const LaneMask shared = planner.rng.part(planner.lanes(warp));
  const LaneMask first = planner.rng.part(planner.lanes(warp) & ~shared);
  const LaneMask second = planner.lanes(warp) & ~shared & ~first;
  if (first == 0) return;
  const Operation outer = planner.any_sync(first | shared);
  const Operation inner = planner.any_sync(second | shared);
  for (const Operation& each : {from(first, outer), from(second, inner), from(shared, inner), from(shared, outer)}) {
    planner.add(warp, each);
  }
}

// Two masks that differ in one lane, both pending at once.
void neighbouring_syncs(Planner& planner, PlannedWarp warp) {
  const LaneMask odd = bit(planner.rng.member(planner.lanes(warp)));
  if (odd == planner.lanes(warp)) return;
  const Operation narrow = planner.any_sync(planner.rng.some(planner.lanes(warp) & ~odd));
  Operation wide = narrow;
  wide.mask |= odd;
  planner.add(warp, from(odd, wide));
  for (const Operation& each : {narrow, wide}) {
    for (const LaneMask lanes : planner.split(narrow.mask)) planner.add(warp, from(lanes, each));
  }
}

// Several masks at once, which may also name lanes that have exited or are about to.
void tiled_syncs(Planner& planner, PlannedWarp warp) {
  Rng& rng = planner.rng;
  const LaneMask leaving = rng.percent(2 * planner.knobs.lane_exits) ? rng.part(planner.lanes(warp)) : 0;
  const LaneMask staying = planner.lanes(warp) & ~leaving;
  std::vector<Operation> pieces;
  const std::vector<LaneMask> tiles = planner.split(staying);
  if (tiles.size() > planner.sizes.options.sync_masks) planner.plan.faulty = true;
  for (const LaneMask tile : tiles) {
    const Operation sync = planner.any_sync(tile | (rng.once_in(3) ? 0 : planner.sizes.all_lanes() & ~staying));
    for (const LaneMask lanes : planner.split(tile)) pieces.push_back(from(lanes, sync));
  }
  rng.shuffle(pieces);
  const std::size_t before_exit = pieces.size() - rng.skewed(0, pieces.size() - 1);
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    planner.add(warp, pieces[piece]);
    if (piece + 1 == before_exit && leaving != 0) planner.exit(warp, leaving);
  }
}

void plan_warp_syncs(Planner& planner) {
  const unsigned rank = planner.rng.member(planner.live);
  for (const unsigned number : Members(planner.rng.some(planner.blocks[rank].live))) {
    planner.rng.one_of({overlapping_syncs, neighbouring_syncs, tiled_syncs, tiled_syncs})(planner, {rank, number});
  }
}

// The arrival, the wait, or both, so that other sequences also come between them.
void plan_cluster_barrier(Planner& planner) {
  for (unsigned halves = planner.rng.between(1, 3); halves > 0; --halves) {
    const Operation half =
        barrier_operation(planner, planner.owes_wait ? Opcode::kClusterWait : Opcode::kClusterArrive);
    for (const unsigned rank : Members(planner.live)) bring_block(planner, rank, half);
    planner.owes_wait = !planner.owes_wait;
  }
}

// One block is late, and then exits. That opens the cluster barrier and its group's barrier at once.
void straggler_exits(Planner& planner) {
  const unsigned straggler = planner.rng.member(planner.live);
  for (unsigned delay = planner.rng.between(2, 12); delay > 0; --delay) {
    const PlannedWarp warp = planner.any_warp(straggler);
    planner.add(warp, {.opcode = Opcode::kClusterStatus, .lanes = planner.lanes(warp)});
  }
  planner.exit_block(straggler);
  for (const Opcode opcode : {Opcode::kClusterArrive, Opcode::kGroupSync}) {
    for (const unsigned rank : Members(planner.live)) bring_block(planner, rank, {.opcode = opcode});
  }
  planner.owes_wait = true;
}

void plan_group_barrier(Planner& planner) {
  const unsigned size = planner.plan.group_size;
  if (size > 1 && !planner.owes_wait && planner.rng.once_in(4)) return straggler_exits(planner);
  const Operation operation = barrier_operation(planner, Opcode::kGroupSync);
  const std::uint64_t groups = planner.rng.some(low_bits(planner.blocks.size() / size));
  for (const unsigned rank : Members(planner.live)) {
    if ((groups & bit(rank / size)) != 0) bring_block(planner, rank, operation);
  }
}

void plan_queries(Planner& planner) {
  for (unsigned queries = planner.rng.skewed(1, 8); queries > 0; --queries) {
    const PlannedWarp warp = planner.any_warp();
    planner.add(warp, query(planner, planner.rng.some(planner.lanes(warp))));
  }
}

// In the order of Sequence.
constexpr std::array<void (*)(Planner&), kSequences> kSequencePlans = {
    plan_block_barrier, plan_counted_barrier, plan_warp_syncs,     plan_cluster_barrier,
    plan_group_barrier, plan_queries,         plan_mbarrier_phase, plan_landslide};

void plan_sequence(Planner& planner) {
  const auto& weights = planner.knobs.weights;
  unsigned drawn = planner.rng.below(std::accumulate(weights.begin(), weights.end(), 0U));
  unsigned sequence = 0;
  while (drawn >= weights[sequence]) drawn -= weights[sequence++];
  kSequencePlans[sequence](planner);
}

void plan_ending(Planner& planner, unsigned rank) {
  if (planner.rng.percent(planner.knobs.warnings)) {
    const Operation unmatched{
        .opcode = Opcode::kArrive, .id = planner.free_id(rank), .has_count = true, .count = 2 * planner.sizes.lanes};
    planner.gather(planner.any_warp(rank), unmatched);
  }
  planner.exit_block(rank);
}

void add_block(Planner& planner, unsigned warps) {
  Rng& rng = planner.rng;
  const LaneMask all = planner.sizes.all_lanes();
  const LaneMask last = rng.percent(70) ? all : low_bits(rng.skewed(1, planner.sizes.lanes));
  planner.live |= bit(planner.blocks.size());
  planner.plan.blocks.emplace_back().last_lanes = last;
  planner.plan.blocks.back().warps.resize(warps);

  PlannedBlock& block = planner.blocks.emplace_back();
  block.live = low_bits(warps);
  block.lanes.assign(warps, all);
  block.lanes.back() = last;
  // Blocks often use the same addresses, and a block's differ in one bit, to catch comparisons that leave one out.
  const std::uint32_t base = rng.one_of({0U, 0U, rng.below(bit(kAddressBits - 3)) * 8});
  block.mbarriers[0].address = base;
  block.mbarriers[1].address = base ^ bit(rng.between(3, 9));
  block.mbarriers[2].address = base ^ bit(rng.between(10, kAddressBits - 1));
}

}  // namespace

void Planner::add(PlannedWarp warp, const Operation& operation, AccessGate gate) {
  plan.blocks[warp.rank].warps[warp.number].push_back({operation, gate});
  ++plan.operations;
}

void Planner::exit(PlannedWarp warp, LaneMask leaving) {
  PlannedBlock& block = blocks[warp.rank];
  block.lanes[warp.number] &= ~leaving;
  if (block.lanes[warp.number] == 0) block.live &= ~bit(warp.number);
  AccessGate gate;
  if (block.live == 0) {
    live &= ~bit(warp.rank);
    gate = {static_cast<Rank>(warp.rank), true, block.accesses};
  }
  for (const LaneMask piece : split(leaving))
    add(warp, {.opcode = Opcode::kExit, .tag = any_tag(), .lanes = piece}, gate);
}

void Planner::exit_block(unsigned rank) {
  for (const unsigned number : Members(blocks[rank].live)) exit({rank, number}, lanes({rank, number}));
}

std::vector<LaneMask> Planner::split(LaneMask rest) {
  std::vector<LaneMask> pieces;
  while (!std::has_single_bit(rest) && rng.percent(knobs.divergence)) {
    pieces.push_back(rng.part(rest));
    rest &= ~pieces.back();
  }
  pieces.push_back(rest);
  return pieces;
}

void Planner::gather(PlannedWarp warp, const Operation& operation) {
  const LaneMask leaving = rng.percent(knobs.lane_exits) ? rng.part(lanes(warp)) : 0;
  const std::vector<LaneMask> pieces = split(lanes(warp) & ~leaving);
  const LaneMask before_exit = rng.percent(60) ? pieces.back() : pieces.front();
  const LaneMask waiters = pieces[rng.below(pieces.size())];
  for (const LaneMask lanes : pieces) {
    // The lanes that have not come yet are free to do other things.
    if (lanes != pieces.front() && rng.once_in(4)) {
      const Operation other = rng.percent(50) ? query(*this, lanes) : from(lanes, any_sync(lanes));
      if (sizes.options.has(other.opcode)) add(warp, other);
    }
    Operation piece = operation;
    piece.lanes = lanes;
    if (is_reduction(piece.opcode) && rng.once_in(16)) piece.mask ^= bit(rng.member(lanes));
    piece.mask &= lanes;
    if (!piece.aligned) piece.tag = any_tag();
    if (piece.opcode == Opcode::kSync && piece.count != 0 && lanes != waiters && rng.percent(30)) {
      piece.opcode = Opcode::kArrive;
    }
    add(warp, piece);
    if (lanes == before_exit && leaving != 0) exit(warp, leaving);
  }
}

Operation Planner::any_sync(LaneMask mask) {
  if (rng.percent(40)) return {.opcode = Opcode::kWarpSync, .mask = mask};
  return {.opcode = Opcode::kCollective, .id = static_cast<BarrierId>(rng.between(0, kLastKind)), .mask = mask};
}

BarrierId Planner::free_id(unsigned rank) {
  const std::uint64_t free = low_bits(kNamedBarriers) & ~std::uint64_t{blocks[rank].busy_ids};
  return static_cast<BarrierId>(rng.percent(40) ? lowest_bit(free) : rng.member(free));
}

ClusterPlan plan_cluster(const std::vector<unsigned>& warps, const HardwareSizes& sizes, const StimulusKnobs& knobs,
                         Rng& rng) {
  Planner planner{sizes, knobs, rng};
  for (const unsigned count : warps) add_block(planner, count);
  do {
    planner.plan.group_size = rng.between(1, warps.size());
  } while (warps.size() % planner.plan.group_size != 0);

  const auto plan_up_to = [&](std::size_t operations) {
    while (planner.live != 0 && planner.plan.operations < operations) plan_sequence(planner);
  };
  const unsigned length = rng.between(1, knobs.program_length);
  if (rng.percent(knobs.faulty)) {
    plan_up_to(rng.skewed(0, length));
    planner.plan.faulty |= planner.live != 0;
    if (planner.live != 0) plan_fault(planner);
  }
  plan_up_to(length);
  for (const unsigned rank : Members(planner.live)) plan_ending(planner, rank);
  return std::move(planner.plan);
}

}  // namespace cbar
