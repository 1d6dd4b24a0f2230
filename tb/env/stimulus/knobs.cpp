#include "tb/env/stimulus/knobs.h"

#include <utility>

namespace cbar {
namespace {

constexpr std::uint64_t kOperationsOfASeed = 8000;

// More SMs get more clusters at once, and do more in as many cycles.
unsigned scale(const HardwareSizes& sizes) { return (sizes.sms + 3) / 4; }

void draw_run(Rng& rng, const HardwareSizes& sizes, StimulusKnobs& knobs) {
  knobs.operations = kOperationsOfASeed * scale(sizes);
  knobs.clock_gating = !rng.once_in(2 * scale(sizes) + 1);  // Without it, every idle unit costs time.
  // The hardware's time has 32 bits and is compared as a signed difference, so some runs cross each boundary.
  if (rng.once_in(4)) {
    knobs.first_cycle = bit(rng.between(31, 32));
    knobs.first_cycle -= rng.between(100, 4000);
  }
  knobs.pause_every = rng.one_of({0, 0, 500, 3000});
  knobs.leap_every = rng.one_of({0, 100, 400});
  knobs.reset_every = rng.one_of({0, 0, 0, 1000, 4000});
}

void draw_clusters(Rng& rng, const HardwareSizes& sizes, StimulusKnobs& knobs) {
  knobs.clusters = rng.once_in(6) ? 1 : scale(sizes) * rng.one_of({3U, 6U, 12U, 24U, 4 * sizes.slots});
  knobs.largest_cluster = rng.one_of({1U, 2U, 4U, 6U, 8U, kMaxRanks, kMaxRanks});
  knobs.largest_block = std::min(rng.one_of({1U, 2U, 3U, 4U, 8U, kMaxWarps, kMaxWarps}), sizes.block_warps);
  knobs.program_length = std::min<unsigned>(rng.one_of({40, 150, 400, 1500}),
                                            std::max<unsigned>(knobs.operations / 2 / knobs.clusters, 1));
  knobs.same_sm = rng.one_of({0, 0, 50, 95});
  knobs.preempt_every = rng.one_of({0, 0, 100, 300, 1000});
  knobs.thaw_every = rng.one_of({0, 0, 50, 300});
  knobs.abort_every = rng.one_of({0, 0, 300, 2000});
  knobs.faulty = rng.one_of({0, 5, 20, 60});
  // Each fault ends a cluster, so the rarer ones need many small clusters that do little else.
  if (rng.once_in(6)) {
    knobs.clusters = 4 * sizes.sms;
    knobs.largest_cluster = knobs.largest_block = 2;
    knobs.program_length = 6;
    knobs.faulty = 100;
  }
}

void draw_programs(Rng& rng, StimulusKnobs& knobs) {
  for (unsigned& weight : knobs.weights) weight = rng.one_of({0, 1, 2, 2, 8});
  ++knobs.weights[rng.below(kSequences)];
  knobs.pipelines = false;
  knobs.divergence = rng.one_of({0, 10, 30, 70});
  knobs.lane_exits = rng.one_of({0, 2, 15});
  knobs.warp_exits = rng.one_of({0, 1, 3, 12});
  knobs.warnings = rng.one_of({0, 5, 20});
  knobs.remote = rng.one_of({0, 30, 60, 100});
  knobs.storm = rng.one_of({2, 4, 8, 48});
  knobs.corners = rng.one_of({10, 50, 90});
}

void draw_ports(Rng& rng, StimulusKnobs& knobs) {
  knobs.issue_rate = rng.one_of({100, 100, 100, 80, 35});
  knobs.command_rate = rng.one_of({100, 100, 40, 15});
  knobs.same_warp = rng.one_of({0, 50, 95});
  knobs.garbage = rng.one_of({0, 30, 100});
  knobs.early_offers = rng.one_of({0, 0, 30, 100});
  knobs.longest_stall = rng.one_of({1, 3, 12, 60});
  for (unsigned& every : knobs.stall_every) every = rng.one_of({0, 0, 2, 8}) * knobs.longest_stall;
  knobs.longest_latency = rng.one_of({1, 2, 6, 24});
  knobs.peek_every = rng.one_of({0, 0, 30});
  const unsigned transfer_every = rng.one_of({0, 2, 10, 100});
  knobs.transfer_every = knobs.registers ? transfer_every : 0;
  const unsigned by_registers = rng.one_of({0, 0, 3, 20});
  knobs.by_registers = knobs.registers ? by_registers : 0;
}

// What the hardware lacks is left to the programs that fault.
void keep_to(const HardwareOptions& options, StimulusKnobs& knobs) {
  const auto weight = [&](Sequence sequence) -> unsigned& { return knobs.weights[index(sequence)]; };
  const auto unless = [&](bool has, Sequence sequence) {
    if (!has) weight(Sequence::kClusterBarrier) += std::exchange(weight(sequence), 0);
  };
  unless(options.mbarriers, Sequence::kMbarrierPhase);
  unless(options.warp_sync, Sequence::kWarpSync);
  unless(options.groups, Sequence::kGroupBarrier);
  unless(options.groups, Sequence::kQuery);
  if (!options.contexts) knobs.preempt_every = 0;
}

}  // namespace

HardwareSizes draw_hardware(std::uint64_t seed, HardwareSizes sizes, bool options) {
  Rng rng(seed ^ bit(63));
  const unsigned most = rng.one_of({1U, 3U, 3U, kMaxLinkStages});
  for (unsigned link = 0; link < sizes.links; ++link) {
    sizes.up_stages.set(link, rng.between(0, most));
    sizes.down_stages.set(link, rng.between(0, most));
  }
  if (!options) return sizes;
  for (const OptionSwitch& option : kOptionSwitches) sizes.options.*option.member = rng.percent(70);
  sizes.options.queue_depth = rng.one_of({2U, kMaxQueueDepth});
  sizes.options.sync_masks = rng.one_of({2U, 3U, 4U, kMaxLanes});
  return sizes;
}

StimulusKnobs draw_knobs(std::uint64_t seed, const HardwareSizes& sizes, bool registers) {
  Rng rng(~seed);
  StimulusKnobs knobs{.registers = registers};
  draw_run(rng, sizes, knobs);
  draw_mix(rng, sizes, knobs);
  if (rng.once_in(12) && sizes.options.mbarriers && sizes.options.warp_sync) use_pipeline_mix(sizes, knobs);
  return knobs;
}

void use_pipeline_mix(const HardwareSizes& sizes, StimulusKnobs& knobs) {
  constexpr unsigned kThreeWarpgroups = 12;
  knobs.clusters = sizes.sms;
  knobs.largest_cluster = 8;
  knobs.largest_block = std::min(kThreeWarpgroups, sizes.block_warps);
  knobs.program_length = 1500;
  knobs.pipelines = true;
  knobs.weights = {};
  knobs.weights[index(Sequence::kMbarrierPhase)] = 80;
  knobs.weights[index(Sequence::kCountedBarrier)] = 8;
  knobs.weights[index(Sequence::kClusterBarrier)] = 1;
  knobs.remote = 85;
  knobs.issue_rate = 100;
  knobs.same_sm = knobs.faulty = knobs.divergence = knobs.lane_exits = knobs.warp_exits = knobs.warnings = 0;
}

void draw_mix(Rng& rng, const HardwareSizes& sizes, StimulusKnobs& knobs) {
  draw_clusters(rng, sizes, knobs);
  draw_programs(rng, knobs);
  draw_ports(rng, knobs);
  keep_to(sizes.options, knobs);
}

void draw_soak_mix(Rng& rng, const HardwareSizes& sizes, StimulusKnobs& knobs) {
  draw_programs(rng, knobs);
  draw_ports(rng, knobs);
  for (const Sequence local : {Sequence::kBlockBarrier, Sequence::kCountedBarrier, Sequence::kWarpSync}) {
    knobs.weights[index(local)] = rng.one_of({8, 16, 32, 500});
  }
  keep_to(sizes.options, knobs);
  knobs.pause_every = knobs.leap_every = knobs.reset_every = 0;
  knobs.clusters = sizes.sms * sizes.slots;
  knobs.largest_cluster = rng.one_of({2U, 4U, 8U, kMaxRanks});
  knobs.largest_block = std::min(rng.one_of({8U, 16U, kMaxWarps}), sizes.block_warps);
  knobs.program_length = 200 * knobs.largest_cluster;
  knobs.same_sm = knobs.faulty = knobs.abort_every = knobs.by_registers = 0;
  knobs.thaw_every = 20'000;
  knobs.preempt_every = sizes.options.contexts ? 20'000 : 0;
  knobs.lane_exits = std::min(knobs.lane_exits, 2U);
  knobs.warp_exits = std::min(knobs.warp_exits, 1U);
  knobs.issue_rate = knobs.command_rate = 100;
}

}  // namespace cbar
