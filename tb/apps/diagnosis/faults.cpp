#include "tb/apps/diagnosis/faults.h"

#include <fmt/core.h>

#include <algorithm>

#include "sc_models/ports/names.h"
#include "tb/apps/diagnosis/deadlock.h"
#include "tb/apps/diagnosis/stalls.h"
#include "tb/apps/diagnosis/wording.h"

namespace cbar {
namespace {

// What is known about one fault of the hardware whose lanes still wait in their operation.
struct Evidence {
  const GpuFault& fault;
  const Operation& operation;
  const BlockRun& block;
  const KernelProgram& program;
  BlockState state;
  unsigned block_threads;
  HardwareOptions options;

  unsigned id() const { return index(operation.id); }
  const NamedState& round() const { return state.named[id() % kNamedBarriers]; }
  const GatherState& gather() const { return state.warps[fault.warp].gather; }
  std::string where(Tag tag) const { return full_location(program.place(tag)); }

  std::string who_gathered() const {
    return fmt::format("{} of this warp came first, at {}", numbered("lane", ranges_of(gather().lanes)),
                       where(gather().tag));
  }
  std::string who_opened() const {
    return fmt::format("the round was opened at {}, and {} had arrived", where(round().tag),
                       numbered("warp", ranges_of(round().seen)));
  }
};

std::string for_whom(unsigned warps) { return warps == 0 ? "the whole block" : counted(warps * kWarpLanes, "thread"); }

std::string at_least_if_saturated(std::uint32_t value, unsigned bits) {
  return std::to_string(value) + (value == low_bits(bits) ? " or more" : "");
}

void explain_count_mismatch(const Evidence& e, Diagnostic& d) {
  const unsigned target = e.operation.has_count ? e.operation.count / kWarpLanes : 0;
  const bool among_lanes = e.gather().lanes != 0 && e.gather().target != target;
  d.message = fmt::format("this round of barrier {} is for {}, but this arrival is for {}", e.id(),
                          for_whom(among_lanes ? e.gather().target : e.round().target), for_whom(target));
  d.notes.push_back(among_lanes ? e.who_gathered() : e.who_opened());
}

void explain_bad_count(const Evidence& e, Diagnostic& d) {
  const std::uint32_t count = e.operation.count;
  const std::string cause = count == 0                ? "is zero, which only a barrier that waits may have"
                            : count > e.block_threads ? fmt::format("is above {}, the largest block", e.block_threads)
                                                      : "is no multiple of 32";
  d.message = fmt::format("the count of barrier {}, {}, {}", e.id(), at_least_if_saturated(count, kCountBits), cause);
}

void explain_bad_id(const Evidence& e, Diagnostic& d) {
  if (!e.options.has(e.operation.opcode)) {
    d.message = fmt::format("this barrier hardware was built without {}", name(e.operation.opcode));
    d.help = "turn its option on under [hardware] in the configuration";
    return;
  }
  d.message = fmt::format("there is no barrier {}", at_least_if_saturated(e.id(), kIdBits));
}

void explain_divergence(const Evidence& e, Diagnostic& d) {
  if (e.gather().lanes == 0) return;
  const std::string first = barrier_name(e.gather().opcode, e.gather().id);
  const std::string second = barrier_name(e.operation.opcode, e.operation.id);
  d.message = first == second ? fmt::format("lanes of one warp reach {} at different instructions", first)
                              : fmt::format("lanes of one warp are split between {} and {}", first, second);
  d.notes.push_back(e.who_gathered());
}

void explain_mixed_reduction(const Evidence& e, Diagnostic& d) {
  const bool among_lanes = e.gather().lanes != 0 && e.gather().opcode != e.operation.opcode;
  const Reduction reduction = e.round().reduction;
  const std::string first = among_lanes                     ? std::string(name(e.gather().opcode))
                            : reduction == Reduction::kNone ? "a plain arrival"
                                                            : fmt::format("red_{}", name(reduction));
  d.message = fmt::format("{} meets {} in one round of barrier {}", name(e.operation.opcode), first, e.id());
  d.notes.push_back(among_lanes ? e.who_gathered() : e.who_opened());
}

void explain_bad_mask(const Evidence& e, Diagnostic& d) {
  if (is_subset(e.operation.lanes, e.operation.mask)) {
    d.message = fmt::format("the lanes of this warp already wait under {} other masks", e.options.sync_masks);
    d.help = "raise hardware.sync_masks in the configuration";
    return;
  }
  d.message = fmt::format("the mask {:#010x} leaves out {}, which issued it", e.operation.mask,
                          numbered("lane", ranges_of(e.operation.lanes & ~e.operation.mask)));
}

const BlockRun* holder(const Evidence& e) {
  const std::vector<BlockRun>& blocks = e.block.cluster->blocks;
  return index(e.operation.rank) < blocks.size() ? &blocks[index(e.operation.rank)] : nullptr;
}

void explain_invalid_mbarrier(const Evidence& e, Diagnostic& d) {
  if (holder(e) == nullptr) return;
  const std::string object = mbarrier_name(*holder(e), e.operation.address);
  const std::string_view operation = name(e.operation.opcode);
  if (e.operation.address % sizeof(std::uint64_t) != 0) {
    d.message = fmt::format("{} is not aligned to 8 bytes", object);
    d.help = "declare an mbarrier as a 64-bit variable, or with alignas(8)";
  } else if (holder(e) != &e.block && read_mbarrier(*holder(e), e.operation.address)) {
    d.message = fmt::format("{} cannot reach {} of another block, rank {}", operation, object, index(e.operation.rank));
    d.help = "only arrivals and transaction counts may go to another block; wait on an mbarrier of your own block";
  } else {
    d.message = fmt::format("{} finds that {} is not set up", operation, object);
  }
}

void explain_mbarrier_range(const Evidence& e, Diagnostic& d) {
  if (holder(e) == nullptr) return;
  const Operation& op = e.operation;
  const std::string object = mbarrier_name(*holder(e), op.address);
  const std::optional<MbarrierWord> word = read_mbarrier(*holder(e), op.address);
  const bool arrives = is_arrival(op.opcode);
  const auto limit = static_cast<std::uint32_t>(MbarrierWord::kLimit);
  if ((arrives || op.opcode == Opcode::kMbarInit) && (op.count == 0 || op.count > limit)) {
    d.message = fmt::format("the count {} for {} is outside 1 to {}", at_least_if_saturated(op.count, kCountBits),
                            object, limit);
  } else if (arrives && word && op.count > static_cast<std::uint32_t>(word->pending)) {
    d.message = fmt::format("{} gets {}, with only {} pending", object, counted(op.count, "arrival"), word->pending);
  } else if (op.no_complete) {
    d.message = fmt::format("a .noComplete arrival would complete the phase of {}", object);
    d.help = "leave the last arrival of a phase to an arrive without .noComplete";
  } else {
    d.message = fmt::format("{} takes {} out of its range of {}", name(op.opcode), object, limit);
  }
  if (word && op.opcode != Opcode::kMbarInit) d.notes.push_back(fmt::format("{} {}", object, mbarrier_state(*word)));
}

// The message stands where neither the executor nor `explain` has a better one.
struct FaultWording {
  FaultKind kind;
  const char* message;
  const char* help;
  void (*explain)(const Evidence&, Diagnostic&) = nullptr;
};

using enum FaultKind;
constexpr std::array<FaultWording, kNames<FaultKind>.size()> kWordings = {{
    {kCountMismatch, "two arrivals in one round of a barrier give different counts",
     "give every arrival of a round the same count, or give this group of warps an id of its own",
     explain_count_mismatch},
    {kBadCount, "a barrier's count is not a whole number of warps",
     "a count is in threads, and a warp always arrives as 32", explain_bad_count},
    {kBadBarrierId, "a barrier's id is above 15", "a block has the ids 0 to 15; for more barriers, use mbarriers",
     explain_bad_id},
    {kDivergentBarrier, "lanes of one warp wait at different barriers",
     "move the barrier out of the branch, or make the condition the same for the whole warp", explain_divergence},
    {kMixedReduction, "a reduction meets another kind of arrival in one round of a barrier",
     "use the same reduction in every warp of the round, or give it an id of its own", explain_mixed_reduction},
    {kBadMask, "a lane is not in its own mask", "every lane that runs a warp sync must be named in its mask",
     explain_bad_mask},
    {kDoubleArrive, "a warp arrives at the cluster barrier again before it has waited",
     "follow each barrier.cluster.arrive with one barrier.cluster.wait; cluster.sync() does both"},
    {kWaitWithoutArrive, "a warp waits at the cluster barrier without having arrived",
     "put one barrier.cluster.arrive before each barrier.cluster.wait; cluster.sync() does both"},
    {kExitedBlockAccess, "an operation reaches an mbarrier of a block that has exited",
     "end the kernel with cluster.sync(), so that no block leaves while another still uses its shared memory"},
    {kMbarrierInvalid, "an operation reaches an mbarrier that is not set up",
     "run mbarrier.init first, and synchronize the block (the cluster, for remote use) before any other use",
     explain_invalid_mbarrier},
    {kMbarrierRange, "an mbarrier gets more arrivals than are pending, or a count leaves its range",
     "counts are in threads: the count of mbarrier.init must cover every thread that arrives in a phase",
     explain_mbarrier_range},
    {kBadAddress, "an operation names a rank outside the cluster",
     "check the index, and the sizes of the buffers, the shared memory and the cluster in the launch"},
    {kArrivedTwice, "a warp arrives twice in one round of a barrier, and is counted twice",
     "wait for the round to complete before arriving again, or alternate between two ids"},
    {kDifferentSites, "warps meet in one round of an aligned barrier from different instructions",
     "this works on an H100 but is undefined; move the barrier out of the branch, or use barrier.sync"},
    {kMbarrierReinit, "mbarrier.init is applied to an mbarrier that is already set up",
     "let one thread set it up, and run mbarrier.inval before setting it up again"},
    {kIncompleteBarrier, "a block exits while a named barrier has arrivals that nobody has met",
     "match each bar.arrive with a bar.sync; a producer's last arrival is often left over"},
    {kDeadlock, "no thread can go on", ""},
    {kTrap, "the kernel trapped", ""},
}};
static_assert(std::is_sorted(kWordings.begin(), kWordings.end(), [](auto& a, auto& b) { return a.kind < b.kind; }));

const BlockRun* find_block(const Gpu& gpu, const GpuFault& fault) {
  for (const ClusterRun* cluster : gpu.clusters()) {
    if (cluster->launch->id == fault.launch && cluster->position == fault.cluster) return &cluster->blocks[fault.rank];
  }
  return nullptr;
}

}  // namespace

Diagnostic diagnose(const Gpu& gpu, const GpuFault& fault) {
  const FaultWording& wording = kWordings[index(fault.kind)];
  const LaunchRun& launch = gpu.launch(fault.launch);
  const KernelProgram& program = launch.request.program;
  Diagnostic diagnostic{
      .kind = std::string(name(fault.kind)),
      .message = fault.detail.empty() ? wording.message : fault.detail,
      .cycle = fault.cycle,
      .place = ThreadLocation{launch_name(launch), fault.cluster, fault.block, fault.rank, index(fault.sm), fault.warp,
                              fault.lanes, place_from(program, fault.pc, own_site(program, fault.pc, fault.callers))},
      .help = wording.help};
  if (fault.kind == kDeadlock) {
    explain_deadlock(gpu, fault, diagnostic);
  } else if (fault.kind == kMbarrierInvalid && !fault.detail.empty()) {
    diagnostic.help.clear();  // It is for an object that is not set up.
  } else if (fault.operation && wording.explain != nullptr && fault.detail.empty()) {
    if (const BlockRun* block = find_block(gpu, fault)) {
      const unsigned block_threads = hardware_sizes(gpu.config()).block_warps * kWarpLanes;
      wording.explain({fault, *fault.operation, *block, program, gpu.barrier_state(*block), block_threads,
                       hardware_sizes(gpu.config()).options},
                      diagnostic);
    }
  } else if (fault.operation && is_warning(fault.kind) && is_named(fault.operation->opcode)) {
    diagnostic.notes.push_back(fmt::format("it is barrier {}", index(fault.operation->id)));
  }
  if (const std::optional<WarpSite>& other = fault.other) {
    const std::uint32_t site = own_site(program, other->pc, other->callers);
    diagnostic.notes.push_back(fmt::format("warp {} waits in the same round at {}", other->warp,
                                           full_location(place_from(program, other->pc, site))));
  }
  return diagnostic;
}

}  // namespace cbar
