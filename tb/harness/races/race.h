// What the checker finds, as plain data for reports.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sc_models/ports/names.h"
#include "tb/harness/gpu/launch.h"

namespace cbar {

enum class RaceKind : std::uint8_t {
  kDataRace,
  kUninitializedRead,
  kBarrierShared,
  kSkippedBarrier,
  kPhaseOverrun,
  kUnstartedBlockAccess,
  kMbarrierOverwritten,
  kCopyOutlivesBlock,
  kExitedBlockAccess,
};

template <>
inline constexpr std::array kNames<RaceKind> = {
    "data_race",           "uninitialized_read",     "barrier_shared",       "skipped_barrier",
    "phase_overrun",       "unstarted_block_access", "mbarrier_overwritten", "copy_outlives_block",
    "exited_block_access",
};

// Why two events are not ordered.
enum class RaceCause : std::uint8_t {
  kNone,  // No synchronization leads from one to the other.

  // Of a data race.
  kOtherLaunch,
  kAccessScope,  // Both are strong, but one's scope leaves out the other's thread.
  kNoProxyFence,
  kCopyIncomplete,  // The earlier is asynchronous, and nobody has waited for it.
  kAccumulator,     // The same, of a register that a wgmma writes.
  kOtherLane,       // Another lane of the earlier one's warp has synchronized, but not this one.
  kNoAcquire,       // It was released, and a relaxed read has seen that.
  kNarrowScope,     // Of a release or an acquire.
  kThroughCopy,     // Only the completion of a copy lies between them.
  kRelaxed,         // Only relaxed operations or warp collectives lie between them.

  // Of a phase overrun.
  kEitherPhase,     // The later may count in the phase that the earlier counted in.
  kLappedWaiter,    // The wait, which is the earlier, may miss its phase, since the later may end the next.
  kStaleParity,     // The wait, which is the later, may see the phase two before its own.
  kLateExpect,      // The arrival, which is the later, may end the phase before the earlier extends it.
  kUnexpectedBytes  // Copies bring more bytes than the phase expects.
};

// A launch in the high half. In the low half the cluster's number times its size, plus the rank.
using BlockKey = std::uint64_t;

constexpr LaunchId launch_of(BlockKey block) { return static_cast<LaunchId>(block >> 32); }

// Whether all of one launch comes before all of another.
using LaunchOrder = std::function<bool(LaunchId earlier, LaunchId later)>;

// Who performs an access. The first four belong to a thread.
enum class Actor : std::uint8_t { kThread, kCopy, kBulkRead, kBulkWrite, kProduct, kMbarrier };

enum class AccessUse : std::uint8_t { kRead, kWrite, kAtomic, kMbarrier, kMbarrierSetUp, kBarrier, kExit };

// An instruction, and the calls that it is in, the outermost first.
struct CallSite {
  std::uint32_t pc = 0;
  std::vector<std::uint32_t> callers;

  bool operator==(const CallSite&) const = default;
};

// One side of a race. For an asynchronous one, the thread that issued it and the cycle in which it did.
struct RaceEvent {
  BlockKey block = 0;
  std::uint32_t sm = 0;
  std::uint32_t warp = 0;
  std::uint32_t lanes = 0;
  CallSite site;
  Cycle cycle = 0;
  Actor actor = Actor::kThread;
  AccessUse use = AccessUse::kRead;
};

enum class SyncKind : std::uint8_t { kWarp, kBarrier, kMbarrier, kFlag, kCopyWait };

struct RaceSync {
  SyncKind kind{};
  CallSite site;
  Cycle cycle = 0;
  bool of_earlier = false;  // Which of the two threads passed it.
};

struct Race {
  RaceKind kind{};
  RaceCause cause = RaceCause::kNone;
  RaceEvent later;  // In this run.
  std::optional<RaceEvent> earlier;
  std::string object;                 // "tile+16", "full of rank 1", or "barrier 3".
  MemoryScope scope{};                // The narrowest that holds both threads.
  std::optional<RaceSync> last_sync;  // That could have included both.
};

}  // namespace cbar
