// The ways in which a program breaks the rules, each as close to legal as it can be.
#include <functional>

#include "tb/env/stimulus/planner.h"

namespace cbar {
namespace {

constexpr unsigned kLargest = low_bits(kCountBits);

// An operation that is legal, and that leaves its round open.
Operation any_named(Planner& planner, PlannedWarp warp) {
  return {.opcode = planner.rng.opcode(is_named),
          .id = planner.free_id(warp.rank),
          .aligned = planner.rng.percent(30),
          .has_count = true,
          .tag = planner.any_tag(),
          .count = planner.rng.skewed(2, planner.sizes.block_warps) * planner.sizes.lanes,
          .lanes = planner.lanes(warp)};
}

void bad_id(Planner& planner, PlannedWarp warp) {
  Operation operation = any_named(planner, warp);
  operation.opcode = planner.rng.opcode([](Opcode each) { return opcode_info(each).reads("id"); });
  operation.mask = planner.rng.once_in(4) ? 0 : operation.lanes;
  const unsigned legal_bits = std::bit_width(opcode_info(operation.opcode).operand("id").most);
  operation.id = static_cast<BarrierId>(index(operation.id) | bit(planner.rng.between(legal_bits, kIdBits - 1)));
  planner.add(warp, operation);
}

void bad_count(Planner& planner, PlannedWarp warp) {
  Rng& rng = planner.rng;
  Operation operation = any_named(planner, warp);
  const unsigned lanes = planner.sizes.lanes;
  const unsigned stray_bit = 1U << rng.below(lowest_bit(lanes));
  const unsigned high_bit = 1U << rng.between(std::bit_width(planner.sizes.block_warps * lanes), kCountBits - 1);
  operation.count = rng.one_of(
      {operation.count | stray_bit, operation.count | high_bit, (planner.sizes.block_warps + 1) * lanes, kLargest});
  if (rng.once_in(6)) operation = {.opcode = Opcode::kArrive, .has_count = rng.percent(50), .lanes = operation.lanes};
  planner.add(warp, operation);
}

void bad_mask(Planner& planner, PlannedWarp warp) {
  const LaneMask lanes = planner.rng.some(planner.lanes(warp));
  Operation operation = planner.any_sync(lanes & ~planner.rng.some(lanes));
  operation.lanes = lanes;
  planner.add(warp, operation);
}

// Two parts of a warp that would meet, were it not for one bit of their kinds or masks.
void syncs_disagree(Planner& planner, PlannedWarp warp) {
  Rng& rng = planner.rng;
  const LaneMask leaving = rng.percent(50) ? bit(rng.member(planner.lanes(warp))) : 0;
  const LaneMask staying = planner.lanes(warp) & ~leaving;
  if (std::popcount(staying) < 2) return;
  Operation operation = planner.any_sync(planner.lanes(warp));
  operation.lanes = rng.part(staying);
  planner.add(warp, operation);
  operation.lanes ^= staying;
  if (leaving != 0 && rng.percent(50)) {
    operation.mask ^= leaving;
  } else {
    operation.opcode = Opcode::kCollective;
    operation.id = static_cast<BarrierId>(index(operation.id) ^ bit(rng.below(std::bit_width(kLastKind))));
  }
  planner.add(warp, operation);
  if (leaving != 0) planner.exit(warp, leaving);
}

void out_of_turn(Planner& planner, PlannedWarp warp) {
  planner.gather(warp, {.opcode = planner.owes_wait ? Opcode::kClusterArrive : Opcode::kClusterWait});
}

// Makes the operation differ from what it was in its count or its reduction.
void alter_round(Planner& planner, Operation& operation) {
  Rng& rng = planner.rng;
  if (rng.percent(50)) {
    operation.opcode = rng.opcode(is_named);
  } else if (operation.opcode != Opcode::kArrive && rng.percent(30)) {
    operation.has_count = false;
  } else {
    const unsigned most = planner.sizes.block_warps;
    const unsigned warps = operation.count / planner.sizes.lanes ^ 1U << rng.below(std::bit_width(most));
    operation.count = (warps <= most ? warps : rng.between(1, most)) * planner.sizes.lanes;
  }
}

void lanes_disagree(Planner& planner, PlannedWarp warp) {
  Rng& rng = planner.rng;
  Operation first = any_named(planner, warp);
  const Opcode cluster_half = planner.owes_wait ? Opcode::kClusterWait : Opcode::kClusterArrive;
  if (rng.once_in(4)) first.opcode = rng.one_of({cluster_half, Opcode::kGroupSync});
  first.lanes = rng.part(first.lanes);
  if (first.lanes == 0) return;
  Operation second = first;
  second.lanes = rng.some(planner.lanes(warp) & ~first.lanes);
  switch (rng.below(5)) {
    case 0:
      second.aligned = !first.aligned || rng.percent(50);
      second.tag ^= bit(rng.below(kTagBits));
      break;
    case 1:
      second.id = static_cast<BarrierId>(index(first.id) ^ bit(rng.below(4)));
      break;
    case 2:
      second.opcode = rng.one_of({cluster_half, rng.opcode(gathers_lanes)});
      break;
    default:
      alter_round(planner, second);
  }
  planner.add(warp, first);
  planner.add(warp, second);
}

void warps_disagree(Planner& planner, PlannedWarp warp) {
  Operation operation = any_named(planner, warp);
  const PlannedWarp other = planner.any_warp(warp.rank);
  if (other.number == warp.number) operation.opcode = Opcode::kArrive;
  planner.add(warp, operation);
  alter_round(planner, operation);
  // It may be an exit that makes the second warp arrive.
  const LaneMask leaving = planner.rng.percent(40) ? planner.rng.part(planner.lanes(other)) : 0;
  operation.lanes = planner.lanes(other) & ~leaving;
  planner.add(other, operation);
  if (leaving != 0) planner.exit(other, leaving);
}

void never_completes(Planner& planner, PlannedWarp warp) { planner.gather(warp, any_named(planner, warp)); }

// Adds an access to a block's first mbarrier, in order after those before it.
void access(Planner& planner, PlannedWarp warp, unsigned rank, Operation operation) {
  PlannedBlock& block = planner.blocks[rank];
  operation.rank = static_cast<Rank>(rank);
  operation.tag = planner.any_tag();
  operation.address ^= block.mbarriers[0].address;
  operation.lanes = planner.rng.some(planner.lanes(warp));
  planner.add(warp, operation, {operation.rank, false, block.accesses++});
}

Operation any_mbarrier(Rng& rng) {
  return {.opcode = rng.opcode(is_mbarrier), .no_complete = rng.once_in(4), .count = 1, .value = rng.below(2)};
}

void bad_rank(Planner& planner, PlannedWarp warp) {
  Rng& rng = planner.rng;
  Operation operation = any_mbarrier(rng);
  const auto size = static_cast<unsigned>(planner.blocks.size());
  operation.rank = static_cast<Rank>(rng.one_of({size, warp.rank | 1U << rng.between(4, kIdBits - 1)}));
  operation.lanes = planner.lanes(warp);
  planner.add(warp, operation);
}

void misaligned(Planner& planner, PlannedWarp warp) {
  Operation operation = any_mbarrier(planner.rng);
  operation.address = bit(planner.rng.below(3));
  access(planner, warp, warp.rank, operation);
}

// Any block is tried, so this also makes remote operations that must be local.
void not_set_up(Planner& planner, PlannedWarp warp) {
  const unsigned rank = planner.rng.percent(50) ? warp.rank : planner.rng.member(planner.live);
  if (planner.blocks[rank].mbarriers[0].word) {
    access(planner, planner.any_warp(rank), rank, {.opcode = Opcode::kMbarInval});
  }
  access(planner, warp, rank, any_mbarrier(planner.rng));
}

void block_has_exited(Planner& planner, PlannedWarp warp) {
  const unsigned rank = planner.rng.below(planner.blocks.size());
  if (rank == warp.rank) return;
  planner.exit_block(rank);
  // A round of the cluster barrier makes sure that the exits come first.
  for (const bool arrives : {!planner.owes_wait, planner.owes_wait}) {
    for (const unsigned other : Members(planner.live)) {
      for (const unsigned number : Members(planner.blocks[other].live)) {
        planner.gather({other, number}, {.opcode = arrives ? Opcode::kClusterArrive : Opcode::kClusterWait});
      }
    }
  }
  access(planner, warp, rank, {.opcode = planner.rng.opcode(may_be_remote), .count = 1});
}

void out_of_range(Planner& planner, PlannedWarp warp) {
  Rng& rng = planner.rng;
  const unsigned count =
      rng.percent(50) ? rng.corner(MbarrierWord::kLimit - 1) : rng.skewed(1, MbarrierWord::kLimit - 1);
  const unsigned too_large =
      rng.one_of({MbarrierWord::kLimit + 1U, 1 | 1U << rng.between(20, kCountBits - 1), kLargest});
  const Opcode arrival = rng.one_of({Opcode::kMbarArrive, Opcode::kMbarDrop});
  const Opcode counted = rng.one_of({Opcode::kMbarInit, arrival, arrival, Opcode::kMbarAddPending});
  const Opcode transfer = rng.one_of({Opcode::kMbarExpectTx, Opcode::kMbarCompleteTx});
  const Operation harmless{.opcode = Opcode::kMbarTestWait};
  // A legal operation, and one that is out of range after it.
  const auto [first, second] = rng.one_of<std::array<Operation, 2>>({
      {harmless, {.opcode = counted, .count = 0}},
      {harmless, {.opcode = counted, .count = too_large}},
      {harmless, {.opcode = rng.one_of({arrival, transfer}), .count = 1, .value = too_large}},
      {harmless, {.opcode = arrival, .count = count + rng.one_of({1U, rng.corner(MbarrierWord::kLimit - count)})}},
      {harmless, {.opcode = arrival, .no_complete = true, .count = count}},
      {harmless, {.opcode = Opcode::kMbarAddPending, .count = MbarrierWord::kLimit - count + 1}},
      {Operation{.opcode = Opcode::kMbarAddPending, .count = 1}, {.opcode = Opcode::kMbarDrop, .count = count + 1}},
      {Operation{.opcode = transfer, .value = MbarrierWord::kLimit}, {.opcode = transfer, .value = 1}},
      {Operation{.opcode = Opcode::kMbarExpectTx, .value = MbarrierWord::kLimit},
       {.opcode = arrival, .count = 1, .value = 1}},
  });
  access(planner, warp, warp.rank, {.opcode = Opcode::kMbarInit, .count = count});
  access(planner, warp, warp.rank, first);
  access(planner, rng.percent(50) ? warp : planner.any_warp(), warp.rank, second);
}

// Operations without any plan, from few values so that they meet each other. They find what the others leave out.
void run_wild(Planner& planner, PlannedWarp first) {
  Rng& rng = planner.rng;
  access(planner, first, first.rank, {.opcode = Opcode::kMbarInit, .count = rng.between(1, 4)});
  for (unsigned left = rng.between(4, 40); left > 0; --left) {
    const PlannedWarp warp = rng.percent(70) ? planner.any_warp(first.rank) : planner.any_warp();
    const LaneMask lanes = planner.split(planner.lanes(warp)).front();
    planner.add(warp, {.opcode = rng.opcode(std::not_fn(is_exit)),
                       .id = static_cast<BarrierId>(rng.below(2)),
                       .rank = static_cast<Rank>(first.rank),
                       .aligned = rng.once_in(4),
                       .has_count = rng.percent(80),
                       .parity = rng.percent(50),
                       .tag = rng.below(2),
                       .count = rng.between(1, 2),
                       .value = rng.below(3),
                       .address = planner.blocks[first.rank].mbarriers[0].address,
                       .lanes = lanes,
                       .mask = lanes | (rng.percent(50) ? 0 : planner.lanes(warp))});
    Operation& added = planner.plan.blocks[warp.rank].warps[warp.number].back().operation;
    if (is_named(added.opcode)) added.count *= planner.sizes.lanes;
  }
}

}  // namespace

void plan_fault(Planner& planner) {
  const auto plant = planner.rng.one_of(
      {bad_id,         bad_count,        bad_mask,       syncs_disagree,  syncs_disagree, out_of_turn, lanes_disagree,
       lanes_disagree, warps_disagree,   warps_disagree, never_completes, bad_rank,       misaligned,  not_set_up,
       not_set_up,     block_has_exited, out_of_range,   out_of_range,    out_of_range,   run_wild,    run_wild});
  plant(planner, planner.any_warp());
}

}  // namespace cbar
