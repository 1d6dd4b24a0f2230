// The mix of one seed. Each seed turns some features off and others up, which reaches more than an even mix does.
#pragma once

#include <array>
#include <cstdint>

#include "sc_models/ports/sizes.h"
#include "tb/env/stimulus/rng.h"

namespace cbar {

// The things that a cluster's program is made of.
enum class Sequence : std::uint8_t {
  kBlockBarrier,
  kCountedBarrier,
  kWarpSync,
  kClusterBarrier,
  kGroupBarrier,
  kQuery,
  kMbarrierPhase,
  kLandslide,
};
inline constexpr unsigned kSequences = index(Sequence::kLandslide) + 1;

// Each number is a chance in percent unless it says otherwise. "Every" gives a mean; zero there means never.
struct StimulusKnobs {
  // The run.
  std::uint64_t operations = 0;  // After this many, clusters are launched only for the soak.
  bool clock_gating = true;
  bool registers = false;
  Cycle first_cycle = 0;
  unsigned pause_every = 0;
  unsigned leap_every = 0;  // A pause that ends just before a carry in the time.
  unsigned reset_every = 0;

  // Clusters.
  unsigned clusters = 1;  // The most that run at once.
  unsigned largest_cluster = 1;
  unsigned largest_block = 1;
  unsigned program_length = 0;  // The most operations of a cluster.
  unsigned same_sm = 0;
  unsigned preempt_every = 0;  // Operations.
  unsigned thaw_every = 0;     // Operations. The cluster is quiesced, and resumed where it is.
  unsigned abort_every = 0;    // Operations.
  unsigned faulty = 0;

  // Programs.
  std::array<unsigned, kSequences> weights{};
  bool pipelines = false;  // An mbarrier phase is a stage of a matrix kernel's ring of buffers.
  unsigned divergence = 0;
  unsigned lane_exits = 0;
  unsigned warp_exits = 0;
  unsigned warnings = 0;
  unsigned remote = 0;
  unsigned storm = 1;    // The most arrivals on an mbarrier in one phase.
  unsigned corners = 0;  // Of a number being a power of two or its neighbour.

  // The ports.
  unsigned issue_rate = 100;
  unsigned command_rate = 100;
  unsigned by_registers = 0;  // Of a command going through them.
  unsigned same_warp = 0;
  unsigned garbage = 0;
  unsigned early_offers = 0;  // Of offering something to a port that is not ready.
  std::array<unsigned, 3> stall_every{};
  unsigned longest_stall = 1;
  unsigned longest_latency = 1;
  unsigned peek_every = 0;      // A `save` of one word from a running block.
  unsigned transfer_every = 0;  // A register access.

  std::uint64_t soak = 0;  // Operations that follow the others, under full load.
};

// `registers` says whether the engine has a register bus.
StimulusKnobs draw_knobs(std::uint64_t seed, const HardwareSizes& sizes, bool registers);

// The same sizes with uneven link stages and, if `options`, with some options changed.
HardwareSizes draw_hardware(std::uint64_t seed, HardwareSizes sizes, bool options);

// The mix that the pipelines of CUTLASS and FlashAttention-3 have. One seed in twelve begins with it.
void use_pipeline_mix(const HardwareSizes& sizes, StimulusKnobs& knobs);

// Draws the clusters, the programs and the ports anew.
void draw_mix(Rng& rng, const HardwareSizes& sizes, StimulusKnobs& knobs);

// The same for the soak. In other mixes, most units wait for the interconnect. In these, all issue in most cycles.
void draw_soak_mix(Rng& rng, const HardwareSizes& sizes, StimulusKnobs& knobs);

}  // namespace cbar
