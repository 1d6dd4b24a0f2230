// What an SM and its barrier unit exchange. docs/interfaces.md describes each field; rtl/cbar_pkg.sv is the twin.
#pragma once

#include <cstdint>

#include "sc_models/ports/ids.h"
#include "sc_models/ports/opcodes.h"

namespace cbar {

// What some lanes of one warp ask for. Except after kExit, they stop until a Wake names them.
struct Operation {
  Opcode opcode{};
  SlotId slot{};
  WarpId warp{};
  BarrierId id{};  // A named barrier, or the kind of a kCollective.
  Rank rank{};     // mbarriers: the block that holds the object, which may be the caller's own.
  bool aligned = false;
  bool has_count = false;    // Named barriers.
  bool no_complete = false;  // kMbarArrive and kMbarDrop.
  bool parity = false;       // kMbarTestWait and kMbarTryWait: the phase that must have ended.
  Tag tag = 0;
  std::uint32_t count = 0;    // Threads.
  std::uint32_t value = 0;    // Transaction bytes, or the time-out of kMbarTryWait in cycles.
  std::uint32_t address = 0;  // mbarriers: the byte offset in the block's shared memory.
  LaneMask lanes = 0;         // Empty for an mbarrier operation that a copy makes: nobody is woken.
  LaneMask mask = 0;          // Warp syncs: the member mask. Reductions: the lanes whose predicate is true.

  bool operator==(const Operation&) const = default;
};

// Lets the live lanes among `lanes` of each of `warps` go on.
struct Wake {
  WarpMask warps = 0;
  LaneMask lanes = 0;
  std::uint32_t result = 0;

  bool operator==(const Wake&) const = default;
};

// Where a block is in its cluster and in its SM.
struct BlockPlace {
  ClusterId cluster{};
  Rank rank{};
  std::uint8_t cluster_size = 0;
  std::uint8_t group_size = 0;
  WarpMask warps = 0;  // The lowest is the block's first warp.

  bool operator==(const BlockPlace&) const = default;
};

enum class CommandKind : std::uint8_t { kLaunch, kQuiesce, kAbort, kFree, kSave, kLoad, kRestore, kResume };

// Whether it exists only in hardware that has the option `contexts`.
constexpr bool needs_contexts(CommandKind kind) {
  return is_among<CommandKind::kSave, CommandKind::kLoad, CommandKind::kRestore>(kind);
}

// One 64-bit word of a block's context.
enum class ContextPart : std::uint8_t {
  kBlock,
  kNamed,
  kSeen,
  kLive,
  kFlags,
  kGathered,
  kGather,
  kVotes,
  kSyncing,
  kSyncMask,
  kParked,
  kPark,
  kSyncKind,
};

constexpr bool is_of_barrier(ContextPart part) { return is_among<ContextPart::kNamed, ContextPart::kSeen>(part); }
constexpr bool is_of_warp(ContextPart part) { return part >= ContextPart::kLive; }
constexpr bool is_of_lane(ContextPart part) { return is_among<ContextPart::kSyncMask, ContextPart::kSyncKind>(part); }

// What the dispatcher does to a slot.
struct Command {
  CommandKind kind{};
  SlotId slot{};
  BlockPlace place;        // kLaunch and kLoad.
  ContextPart part{};      // kSave and kRestore.
  WarpId warp{};           // kSave and kRestore, for the parts of a warp.
  std::uint8_t item = 0;   // The barrier id or the lane, for the parts of one.
  std::uint64_t data = 0;  // kLaunch: the lanes of the last warp. kRestore: the word.

  bool operator==(const Command&) const = default;
};

enum class SlotEventKind : std::uint8_t { kStarted, kQuiet, kFreed, kSaved };

// The answer to a command.
struct SlotEvent {
  SlotEventKind kind{};
  SlotId slot{};
  std::uint64_t data = 0;  // kSaved: the word.

  bool operator==(const SlotEvent&) const = default;
};

enum class FaultKind : std::uint8_t {
  kCountMismatch,
  kBadCount,
  kBadBarrierId,
  kDivergentBarrier,
  kMixedReduction,
  kBadMask,
  kDoubleArrive,
  kWaitWithoutArrive,
  kExitedBlockAccess,
  kMbarrierInvalid,
  kMbarrierRange,
  kBadAddress,
  // Warnings: the operation takes effect.
  kArrivedTwice,
  kDifferentSites,
  kMbarrierReinit,
  kIncompleteBarrier,
  // The hardware cannot see these; whatever runs the threads reports them.
  kDeadlock,
  kTrap,
};

// An operation or command that the hardware was built without names a barrier that it does not have.
inline constexpr FaultKind kNotBuiltIn = FaultKind::kBadBarrierId;

constexpr bool is_warning(FaultKind kind) {
  return kind >= FaultKind::kArrivedTwice && kind <= FaultKind::kIncompleteBarrier;
}

// A fault or a warning, found in `slot`. The warp and lanes belong to the block `origin` of that slot's cluster.
struct Fault {
  FaultKind kind{};
  SlotId slot{};
  Rank origin{};
  WarpId warp{};
  Tag tag = 0;
  LaneMask lanes = 0;

  bool operator==(const Fault&) const = default;
};

// An access to an mbarrier's word in a block's shared memory. Only reads are answered.
struct WordRequest {
  bool write = false;
  SlotId slot{};
  std::uint32_t address = 0;
  std::uint64_t data = 0;

  bool operator==(const WordRequest&) const = default;
};

enum class UnitStep : std::uint8_t { kOperation, kCommand, kMessage, kMbarrier, kVisit, kFollowUp, kNotice, kProbe };

// Says what the unit did in the cycle before, and so gives the order in which operations took effect.
struct Commit {
  UnitStep step{};
  SlotId slot{};
  Rank origin{};         // kMbarrier: the block that issued the operation.
  bool dropped = false;  // The slot was frozen, so the step did nothing.

  bool operator==(const Commit&) const = default;
};

}  // namespace cbar
