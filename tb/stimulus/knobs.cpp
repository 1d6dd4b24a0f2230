#include "tb/stimulus/knobs.h"

#include "tb/stimulus/dice.h"

namespace cbar {
namespace {

constexpr std::uint64_t kOperationsPerSeed = 8000;

void draw_run(Dice& dice, StimulusKnobs& knobs) {
  knobs.operations = kOperationsPerSeed;
  knobs.clock_gating = dice.percent(70);
  // The hardware's time has 32 bits and is compared as a signed difference, so some runs cross each boundary.
  if (dice.once_in(4)) {
    knobs.first_cycle = bit(dice.between(31, 32));
    knobs.first_cycle -= dice.between(100, 4000);
  }
  knobs.pause_every = dice.one_of({0, 0, 500, 3000});
  knobs.reset_every = dice.one_of({0, 0, 0, 1000, 4000});
}

void draw_clusters(Dice& dice, const HardwareSizes& sizes, StimulusKnobs& knobs) {
  knobs.clusters = dice.one_of({1U, 3U, 6U, 12U, 24U, sizes.sms * sizes.slots});
  knobs.largest_cluster = dice.one_of({1U, 2U, 4U, 6U, 8U, kMaxRanks, kMaxRanks});
  knobs.largest_block = std::min(dice.one_of({1U, 2U, 3U, 4U, 8U, kMaxWarps, kMaxWarps}), sizes.block_warps);
  knobs.program_length = std::min<unsigned>(dice.one_of({40, 150, 400, 1500}), 2 * knobs.operations / knobs.clusters);
  knobs.same_sm = dice.one_of({0, 0, 50, 95});
  knobs.preempt_every = dice.one_of({0, 0, 100, 300, 1000});
  knobs.abort_every = dice.one_of({0, 0, 300, 2000});
  knobs.faulty = dice.one_of({0, 5, 20, 60});
}

void draw_programs(Dice& dice, StimulusKnobs& knobs) {
  for (unsigned& weight : knobs.weights) weight = dice.one_of({0, 1, 2, 2, 8});
  ++knobs.weights[dice.below(kEpisodes)];
  knobs.divergence = dice.one_of({0, 10, 30, 70});
  knobs.lane_exits = dice.one_of({0, 2, 15});
  knobs.warp_exits = dice.one_of({0, 1, 3, 12});
  knobs.warnings = dice.one_of({0, 5, 20});
  knobs.remote = dice.one_of({0, 30, 60, 100});
  knobs.storm = dice.one_of({2, 4, 8, 48});
}

void draw_ports(Dice& dice, bool registers, StimulusKnobs& knobs) {
  knobs.issue_rate = dice.one_of({100, 100, 100, 80, 35});
  knobs.command_rate = dice.one_of({100, 100, 40, 15});
  knobs.same_warp = dice.one_of({0, 50, 95});
  knobs.garbage = dice.one_of({0, 30, 100});
  knobs.early_offers = dice.one_of({0, 0, 30, 100});
  knobs.longest_stall = dice.one_of({1, 3, 12, 60});
  for (unsigned& every : knobs.stall_every) every = dice.one_of({0, 0, 2, 8}) * knobs.longest_stall;
  knobs.longest_latency = dice.one_of({1, 2, 6, 24});
  knobs.peek_every = dice.one_of({0, 0, 30});
  const unsigned transfer_every = dice.one_of({0, 2, 10, 100});
  knobs.transfer_every = registers ? transfer_every : 0;
}

}  // namespace

StimulusKnobs draw_knobs(std::uint64_t seed, const HardwareSizes& sizes, bool registers) {
  Dice dice(~seed);
  StimulusKnobs knobs;
  draw_run(dice, knobs);
  draw_clusters(dice, sizes, knobs);
  draw_programs(dice, knobs);
  draw_ports(dice, registers, knobs);
  return knobs;
}

}  // namespace cbar
