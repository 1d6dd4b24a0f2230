// The clusters, blocks and warps that have begun and not ended, as the harness keeps them and reports read them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sc_models/ports/context.h"
#include "tb/harness/gpu/launch.h"
#include "tb/harness/gpu/operation_log.h"
#include "tb/harness/gpu/timed_queue.h"
#include "tb/harness/ptx/warp.h"

namespace cbar {

struct BlockRun;
struct ClusterRun;

// An operation whose lanes have not been woken. Its tag is the instruction's PC.
struct BarrierRequest {
  Operation operation;  // Its lanes are those that still wait. Its slot and warp are those that it was issued from.
  Cycle since = 0;      // When the instruction ran.
};

// The copies that some lanes made before a commit instruction.
struct CopyGroup {
  std::uint32_t lanes = 0;
  bool bulk = false;
  Cycle landed = 0;
};

// When a warp's asynchronous copies land.
struct WarpCopies {
  std::array<Cycle, 3> last{};  // By AsyncCopy::Completion.
  Cycle last_store = 0;         // st.async and red.async, which a cluster arrival that releases has to follow.
  std::vector<CopyGroup> groups;
};

// The wgmma that a warp has started, by their numbers.
struct ProductQueue {
  struct Group {
    std::uint64_t products = 0;  // From the warp's first up to the end of the group.
    Cycle done = 0;
  };

  Group started;
  std::vector<Group> groups;     // Committed, and not yet waited for.
  std::optional<Group> awaited;  // While the warp waits for the rest of its warpgroup to start these.
};

// As on the GPU, the sleeping lanes of a warp wake together, at the earliest of their times.
struct WarpSleep {
  std::uint32_t lanes = 0;
  Cycle until = kNever;
};

// Counts for each thread, which setmaxnreg changes.
struct WarpRegisters {
  std::uint32_t held = 0;
  std::uint32_t wanted = 0;
  std::uint32_t lanes = 0;  // That wait for the block's pool.
  std::uint32_t pc = 0;
};

// Where a warp stands in its machine code, under detailed timing. These cycles may be ahead of the device's.
struct WarpTimes {
  const MachineCode* code = nullptr;
  std::uint32_t pc = 0;         // Where its lanes are, unless they have jumped.
  std::uint32_t position = 0;   // Of its next machine instruction,
  Cycle turn = 0;               // which issues no earlier than this.
  Cycle issue = 0;              // Of the one before.
  bool stopped = false;         // Its last instruction made a request,
  std::uint64_t requested = 0;  // whose result has this mark.
  Cycle overlaps_until = 0;     // Arithmetic goes on for so long,
  Cycle resumed = 0;            // and then waits for the answer.
  Cycle accessed = 0;           // The result of its last access.
  std::uint32_t trips = 0;      // That it has made of an unrolled loop,
  Cycle trip_began = 0;         // and when the present one began.
  Cycle offered = 0;            // Its last operation on its own barrier unit,
  Cycle offered_remote = 0;     // and on another.
};

// What every instruction needs comes first, and shares a cache line.
struct alignas(64) WarpRun {
  BlockRun* block = nullptr;
  Cycle not_before = 0;           // Of its next instruction.
  Cycle timer = kNever;           // When some of its lanes wake from a sleep, or stop holding up the others.
  std::vector<Cycle> scoreboard;  // When each register slot has its value, or each mark under detailed timing.
  std::uint32_t classes_run = 0;  // A bit for each InstructionClass since the hang detector last cleared them.
  std::uint32_t number = 0;       // In the block.
  WarpId id{};                    // In the SM.
  std::vector<BarrierRequest> requests;
  Cycle settled = 0;  // The latest in the scoreboard, which spares most looks at it.
  Warp threads;       // Live and blocked lanes, and their PCs.

  WarpTimes order;
  WarpSleep sleep;
  WarpRegisters registers;
  WarpCopies copies;
  ProductQueue products;
  std::optional<Operation> last_unawaited;  // Remote or of a copy: a fault in it comes when no lanes wait in it.
  std::optional<PollingProof> polling;      // After a deadlock: what its lanes poll, if they were proved to.
};

struct CopyInFlight {
  std::uint32_t warp = 0;  // In the block.
  AsyncCopy copy;
};

// What every instruction needs comes first here too.
struct alignas(64) BlockRun {
  ClusterRun* cluster = nullptr;
  SmId sm{};  // Where it is or, while its cluster is saved, where it was.
  SlotId slot{};
  BlockEnvironment environment;  // Has the block's position in the grid and its rank.
  WarpMask sm_warps = 0;
  std::vector<WarpRun> warps;
  std::uint32_t live_warps = 0;
  std::vector<std::uint8_t> shared;
  TimedQueue<CopyInFlight> copies;
  std::uint32_t free_registers = 0;  // In the pool of setmaxnreg, in registers of a whole warp.
  bool registers_stated = false;
  BlockLog log;

  // What is kept while it does not run: operations that the engine has not seen, with warps numbered within the
  // block, and the barrier state.
  TimedQueue<Operation> held;
  BlockContext context;
  std::optional<ContextReader> reader;
};

enum class ClusterState : std::uint8_t { kStarting, kRunning, kDraining, kSaving, kFreeing, kSaved, kEnded };

struct ClusterRun {
  LaunchRun* launch = nullptr;
  std::uint64_t unfinished = 0;  // Live warps, copies in flight and operations that the engine has yet to accept.
  bool progressed = false;       // It has run an instruction since it last started.
  std::uint64_t number = 0;      // In the grid, with x fastest.
  Dim3 position;                 // %clusterid
  ClusterId id{};
  ClusterState state = ClusterState::kStarting;
  std::vector<BlockRun> blocks;  // By rank.
  std::vector<BlockSharedMemory> shared;

  std::uint32_t unanswered = 0;  // Blocks that have yet to answer the dispatcher's last commands.
  bool evict = false;            // It is to be saved.
  bool hold = false;             // It is to be held: stopped, with its slots left to the caller's commands.
  bool held = false;
  bool restored = false;  // It has been saved before.
  Cycle stopped = 0;      // When it last stopped running.

  bool resident() const { return state < ClusterState::kSaved; }
};

}  // namespace cbar
