#include "tb/apps/diagnosis/races.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "tb/apps/diagnosis/stalls.h"
#include "tb/apps/diagnosis/wording.h"

namespace cbar {
namespace {

using enum RaceCause;

// The texts may name {later} and {earlier}, the two events; {of} {object}; {other}, the earlier's thread as the later
// sees it; {scope}, the narrowest that holds both; and {barrier} and {wait}, which would order them.
struct RaceWording {
  RaceKind kind;
  RaceCause cause;
  const char* message;
  const char* reason;
  const char* help;
};

constexpr const char* kRaces = "{later} {of} {object} races with {earlier} by {other}";

constexpr auto kRaceWordings = std::to_array<RaceWording>({
    {RaceKind::kDataRace, kNone, kRaces, "no synchronization leads from the one to the other",
     "put {barrier} between them"},
    {RaceKind::kDataRace, kOtherLaunch, kRaces, "the two launches can run at the same time",
     "put them in one stream, let the later wait for an event, or release and acquire a flag with the scope {scope}"},
    {RaceKind::kDataRace, kAccessScope, kRaces,
     "both are atomic or strong, but the scope of one leaves out the other's thread",
     "give both a wider scope: {scope}"},
    {RaceKind::kDataRace, kNoProxyFence, kRaces,
     "threads are ordered, but the later is in the async proxy, and no proxy fence lies between the two",
     "put a proxy fence, fence.proxy.async, after the write and before the barrier that follows it"},
    {RaceKind::kDataRace, kCopyIncomplete, kRaces,
     "the earlier is asynchronous, so only its completion orders it, and nothing that comes before the later has "
     "waited for that",
     "{wait}, and only then let other threads go on"},
    {RaceKind::kDataRace, kAccumulator, "{later} {of} {object} races with {earlier}",
     "the ISA leaves the value undefined; ptxas may add a wait of its own, which makes the products run one by one",
     "{wait} first, and name the accumulators as its operands, so that the compiler moves no use above it"},
    {RaceKind::kDataRace, kOtherLane, kRaces,
     "another lane of the earlier's warp has synchronized, but it had not met this lane",
     "put __syncwarp() before the one lane's arrival or release, or let every lane arrive"},
    {RaceKind::kDataRace, kNoAcquire, kRaces,
     "the earlier was released, but the read or wait that saw this does not acquire it",
     "make that .acquire with the scope {scope}, or put a fence of that scope after it"},
    {RaceKind::kDataRace, kNarrowScope, kRaces,
     "a release, an acquire or a fence between them leaves out the other thread",
     "give both the release and the acquire a wider scope: {scope}"},
    {RaceKind::kDataRace, kThroughCopy, kRaces,
     "a copy's completion publishes the copy, but not what its thread did before it",
     "arrive on the mbarrier after the earlier access"},
    {RaceKind::kDataRace, kRelaxed, kRaces,
     "only relaxed operations, shuffles or votes lie between them, and those order no memory",
     "release after the earlier access, by .release or a fence, or put {barrier} between them"},
    {RaceKind::kSkippedBarrier, kNone,
     "{later} {of} {object} races with {earlier} by a thread that skipped the barrier",
     "the barrier completed only because that thread exited, and an exit publishes nothing",
     "let every thread that touches the data reach the barrier, and return after it"},
    {RaceKind::kUninitializedRead, kNone, "{later} {of} {object}, which nothing in this block has written",
     "shared memory is zero here, but on a GPU it holds what an earlier block left",
     "write it first, or check the index and the size of the block"},
    {RaceKind::kBarrierShared, kNone, "which warps meet at {object} depends on the schedule",
     "this arrival need not come after the other, so it could have counted in that one's round",
     "give each role its own barrier id, or finish one round before the next begins"},
    {RaceKind::kPhaseOverrun, kEitherPhase, "an operation on {object} may count in either of two phases",
     "it need not come after the end of the phase that the other counted in",
     "check the mbarrier's count and the bytes that it expects, and wait for a phase before adding to the next"},
    {RaceKind::kPhaseOverrun, kLappedWaiter, "{object} can advance two phases past a waiter",
     "the phase after the one that it waits for can end first, and then the wait does not return",
     "check the wait's parity and stage, and let the producer wait until every consumer has seen a phase"},
    {RaceKind::kPhaseOverrun, kStaleParity, "a wait on {object} may see either of two phases with its parity",
     "it need not come after the end of the phase between them, which the other counted in",
     "check the wait's parity and stage, and let the producer wait until every consumer has seen a phase"},
    {RaceKind::kPhaseOverrun, kLateExpect, "a phase of {object} can end before it has been told to wait for a copy",
     "no arrival of the phase has to come after the other operation",
     "expect the bytes before the thread's own arrival, or with it, by arrive.expect_tx"},
    {RaceKind::kPhaseOverrun, kUnexpectedBytes, "copies bring {object} more bytes than its phase expects",
     "depending on when they land, the phase ends early or never",
     "expect all the bytes before the last arrival, also those that other blocks send"},
    {RaceKind::kUnstartedBlockAccess, kNone, "{later} {of} {object}, whose block may not have started",
     "nothing that this thread has synchronized with comes from that block",
     "put a cluster barrier before the first access to a peer; its arrival may be .relaxed"},
    {RaceKind::kMbarrierOverwritten, kNone, "{later} hits {object}, which is a live mbarrier", "",
     "run mbarrier.inval before its memory is used for data, or check the index and the size"},
    {RaceKind::kCopyOutlivesBlock, kNone, "a block exits while {earlier} at its {object} may be in flight",
     "none of its threads has waited for that, or for a thread that has", "{wait} before the block exits"},
    {RaceKind::kExitedBlockAccess, kNone, "a block may exit before {earlier} at its {object} by another block",
     "none of its threads has to come after that", "put a cluster barrier before the end of the kernel"},
});

std::string_view noun_of(const RaceEvent& event) {
  constexpr std::array kOfThreads = {"a read",           "a write",    "an atomic", "an mbarrier operation",
                                     "an init or inval", "an arrival", "an exit"};
  constexpr std::array kOfCopies = {"a copy's read", "a copy's write", "a copy's reduction", "a copy's completion"};
  if (event.actor == Actor::kProduct) return event.use == AccessUse::kRead ? "a wgmma's read" : "a wgmma's write";
  return event.actor == Actor::kThread ? kOfThreads.at(index(event.use)) : kOfCopies.at(index(event.use));
}

std::string_view other_thread(const RaceEvent& earlier, const RaceEvent& later) {
  if (launch_of(earlier.block) != launch_of(later.block)) return "another launch";
  if (earlier.block != later.block) return "another block";
  if (earlier.warp != later.warp) return "another warp";
  return earlier.lanes == later.lanes ? "the same thread" : "another lane";
}

std::string_view barrier_for(const Race& race) {
  constexpr std::array kBarriers = {"a block barrier, __syncthreads(),", "a cluster barrier", "a grid barrier",
                                    "a release and an acquire of a flag with the scope .sys"};
  const bool one_warp =
      race.earlier && race.earlier->block == race.later.block && race.earlier->warp == race.later.warp;
  return one_warp ? "a warp barrier, __syncwarp()," : kBarriers[index(race.scope)];
}

// By Actor.
constexpr std::array kWaits = {"",
                               "wait for the copy's group with cp.async.wait_group",
                               "wait for the copy's group with cp.async.bulk.wait_group.read",
                               "wait for the copy's group with cp.async.bulk.wait_group, without .read",
                               "wait for the product's group with wgmma.wait_group",
                               "wait for the phase of the mbarrier in which the copy completes"};

// What is wrong with the last synchronization, if no more can be said.
std::string_view fault_of_sync(const RaceSync& sync, const RaceEvent& earlier) {
  if (sync.of_earlier || sync.cycle < earlier.cycle) return "which is before both accesses";
  if (sync.kind == SyncKind::kFlag) return "but the other thread released nothing to it";
  return "but the other thread had no part in it after its access";
}

const char* help_for(const Race& race, const RaceWording& wording) {
  if (race.kind != RaceKind::kDataRace) return wording.help;
  if (race.cause == kRelaxed && race.earlier && race.earlier->use == AccessUse::kMbarrierSetUp) {
    return "put fence.mbarrier_init.release.cluster after the init, or make the arrival after it a release";
  }
  if (race.cause != kNone || !race.last_sync) return wording.help;
  switch (race.last_sync->kind) {
    case SyncKind::kFlag:
      return "put a fence of the scope {scope} before the flag's write and after its read, or use {barrier} instead";
    case SyncKind::kMbarrier:
      return "check that wait's parity, stage and count, and arrive only after the access; or put {barrier} between "
             "them";
    default:
      return wording.help;
  }
}

class RaceWriter {
 public:
  explicit RaceWriter(const Gpu& gpu) : gpu_(gpu) {}

  Diagnostic describe(const Race& race) const {
    const RaceWording& wording = *std::ranges::find_if(
        kRaceWordings, [&](const RaceWording& each) { return each.kind == race.kind && each.cause == race.cause; });
    const RaceEvent& earlier = race.earlier ? *race.earlier : race.later;
    const auto fill = [&](const char* text) {
      constexpr std::array kScopes = {".cta", ".cluster", ".gpu", ".sys"};
      return fmt::format(
          fmt::runtime(text), fmt::arg("later", noun_of(race.later)), fmt::arg("earlier", noun_of(earlier)),
          fmt::arg("of", race.later.use <= AccessUse::kWrite ? "of" : "on"), fmt::arg("object", race.object),
          fmt::arg("other", other_thread(earlier, race.later)), fmt::arg("scope", kScopes[index(race.scope)]),
          fmt::arg("barrier", barrier_for(race)), fmt::arg("wait", kWaits[index(earlier.actor)]));
    };
    Diagnostic diagnostic{.kind = std::string(name(race.kind)),
                          .message = fill(wording.message),
                          .cycle = race.later.cycle,
                          .place = locate(race.later),
                          .help = fill(help_for(race, wording)),
                          .variable = race.object};
    if (race.earlier) diagnostic.earlier = {std::string(noun_of(earlier)), locate(earlier), earlier.cycle};
    if ((race.kind == RaceKind::kDataRace && race.cause != kAccumulator) || race.kind == RaceKind::kSkippedBarrier)
      diagnostic.notes.push_back(last_sync(race, earlier));
    if (*wording.reason != '\0') diagnostic.notes.push_back(fill(wording.reason));
    return diagnostic;
  }

 private:
  SourceLocation source_of(BlockKey block, const CallSite& site) const {
    const KernelProgram& program = gpu_.launch(launch_of(block)).request.program;
    return place_from(program, site.pc, own_site(program, site.pc, site.callers));
  }

  ThreadLocation locate(const RaceEvent& event) const {
    const LaunchRun& launch = gpu_.launch(launch_of(event.block));
    const Dim3 grid = launch.request.grid;
    const Dim3 shape = launch.plan.cluster;
    const auto number = static_cast<std::uint32_t>(event.block);
    const std::uint32_t rank = number % launch.plan.cluster_blocks;
    const Dim3 cluster = position_in({grid.x / shape.x, grid.y / shape.y, grid.z / shape.z}, number / shape.volume());
    const Dim3 within = position_in(shape, rank);
    const Dim3 block = {cluster.x * shape.x + within.x, cluster.y * shape.y + within.y, cluster.z * shape.z + within.z};
    return {launch_name(launch),
            cluster,
            block,
            rank,
            event.sm,
            event.warp,
            event.lanes,
            source_of(event.block, event.site)};
  }

  std::string last_sync(const Race& race, const RaceEvent& earlier) const {
    if (!race.last_sync) return "no synchronization that could include both threads comes before it";
    const SourceLocation source = source_of(race.later.block, race.last_sync->site);
    const std::string text = fmt::format("the last synchronization is the {} thread's {} at {}, in cycle {}",
                                         race.last_sync->of_earlier ? "earlier" : "later", opcode_in(source.text),
                                         nested_location(source), race.last_sync->cycle);
    const bool explains = race.kind == RaceKind::kDataRace && race.cause == kNone;
    return explains ? fmt::format("{}, {}", text, fault_of_sync(*race.last_sync, earlier)) : text;
  }

  static std::string_view opcode_in(std::string_view instruction) {
    if (instruction.starts_with('@')) instruction.remove_prefix(instruction.find(' ') + 1);
    return instruction.substr(0, instruction.find_first_of(" \t;"));
  }

  const Gpu& gpu_;
};

}  // namespace

std::vector<Diagnostic> diagnose_races(const RaceChecker& checker) {
  std::vector<Diagnostic> diagnostics;
  std::set<std::tuple<RaceKind, std::string, std::string>> reported;
  const RaceWriter writer(checker.gpu());
  for (const Race& race : checker.races()) {
    Diagnostic diagnostic = writer.describe(race);
    const std::string later = diagnostic.place ? nested_location(diagnostic.place->source) : "";
    const std::string earlier = diagnostic.earlier ? nested_location(diagnostic.earlier->location.source) : later;
    if (reported.emplace(race.kind, std::min(earlier, later), std::max(earlier, later)).second) {
      diagnostics.push_back(std::move(diagnostic));
    }
  }
  return diagnostics;
}

}  // namespace cbar
