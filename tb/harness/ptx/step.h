// What one step of a warp did: an ordinary instruction, a request for the harness, or a fault.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tb/harness/ptx/environment.h"

namespace cbar {

struct PtxType;

// What an instruction occupies, for the timing model.
enum class InstructionClass : std::uint8_t {
  kAlu,
  kDouble,  // 64-bit floating point
  kSfu,     // division, roots, transcendentals and conversions
  kBranch,  // also calls and returns
  kClock,
  kConstant,  // a load from constant or parameter space
  kLocal,
  kSharedLoad,
  kSharedStore,
  kSharedAtomic,
  kRemoteLoad,
  kRemoteStore,
  kRemoteAtomic,
  kGlobalLoad,
  kGlobalStore,
  kGlobalAtomic,
  kFence,
  kSleep,
  kAsyncCopy,
  kMatrix,
  kCollective,  // shfl, vote, match, redux and elect
  kBarrier,     // any other request to the barrier hardware but an mbarrier's
  kMbarrier,
  kExit,
};
constexpr unsigned kInstructionClasses = static_cast<unsigned>(InstructionClass::kExit) + 1;

enum class MemoryScope : std::uint8_t { kBlock, kCluster, kDevice, kSystem };
enum class MemoryOrder : std::uint8_t { kRelaxed, kAcquire, kRelease, kAcquireRelease, kSequential };

// What is known of an instruction before it issues. Slots are below KernelProgram::register_slots(), and are reused
// once a value is dead, so a scoreboard should track only reads after writes.
struct IssueInfo {
  InstructionClass type = InstructionClass::kAlu;  // a generic or cluster address counts as global or remote here
  std::uint8_t read_count = 0;
  std::uint8_t write_count = 0;
  std::array<std::uint16_t, 10> reads{};
  std::array<std::uint16_t, 8> writes{};
};

enum class StepKind : std::uint8_t {
  // The lanes go on by themselves.
  kOrdinary,
  kFence,  // order, scope. Also a store or atomic that releases beyond its block; never a proxy or mbarrier_init fence.
  kCopy,   // copies
  kCopyCommit,     // bulk. Each lane closes a group of its earlier copies.
  kProduct,        // count, chunks. Starts the warp's part of a wgmma, which keeps the tensor core for `count` cycles.
  kProductCommit,  // closes a group of the warp's products
  kExit,           // the lanes are gone
  kFault,          // fault. The warp must not step again.

  // The lanes are blocked until Warp::resume.
  kWarpSync,       // mask; id, which differs between instructions that must not meet, and is 0 for bar.warp.sync
  kNamedSync,      // id, count, aligned
  kNamedArrive,    // id, count, aligned
  kNamedPopc,      // id, count, aligned, votes; resumed with the number of true votes
  kNamedAnd,       // the same; resumed with 0 or 1
  kNamedOr,        // the same; resumed with 0 or 1
  kClusterArrive,  // aligned, order
  kClusterWait,    // aligned, order
  kClusterStatus,  // resumed with the status word
  kClusterTest,    // resumed with 0 or 1
  kGroupSync,
  kMbarrier,     // mbarrier, order, scope; resumed with an arrival's token, or with 0 or 1 for a wait
  kSleep,        // nanoseconds
  kRegisters,    // count, increases: setmaxnreg
  kCopyWait,     // bulk, count: resume each lane when at most `count` of its newest groups are incomplete
  kCopyArrive,   // mbarrier (rank, offset, no_increment): each lane arrives when its earlier cp.async copies are done
  kProductWait,  // count: resume when the warpgroup has finished all but the newest `count` groups of products
};

constexpr bool blocks_lanes(StepKind kind) { return kind >= StepKind::kWarpSync; }

enum class MbarrierAction : std::uint8_t {
  kInit,
  kInvalidate,
  kArrive,
  kArriveDrop,
  kExpectTx,
  kCompleteTx,
  kTestWait,
  kTryWait,
};

// One operation on one object, for all the lanes of a step. A token has the phase before the arrival in bit 0, and the
// pending count before it in bits 20:1.
struct MbarrierStep {
  MbarrierAction action = MbarrierAction::kInit;
  std::uint32_t rank = 0;    // within the cluster, whose block may have exited
  std::uint32_t offset = 0;  // within that block's shared memory, but perhaps misaligned
  std::uint32_t count = 0;   // kInit: the expected count. Arrivals: the lanes' sum, which saturates.
  std::uint32_t bytes = 0;   // the lanes' sum of transaction bytes, which saturates; an arrival may have some too
  bool parity = false;       // waits: the phase whose end is awaited, from a token or a .parity operand
  bool no_complete = false;
  bool no_increment = false;
  std::optional<std::uint32_t> time_limit_ns;  // kTryWait
};

// One end of an asynchronous copy.
struct CopyAddress {
  bool shared = false;
  std::uint32_t rank = 0;     // if shared
  std::uint64_t address = 0;  // global, or an offset into that block's shared memory
};

// One lane's copy to one destination, whose addresses were checked when it issued.
struct AsyncCopy {
  enum class Completion : std::uint8_t { kGroup, kBulkGroup, kMbarrier };

  std::uint32_t pc = 0;
  std::uint32_t lane = 0;
  Completion completion = Completion::kGroup;
  CopyAddress to;
  std::uint32_t bytes = 0;
  std::uint32_t mbarrier_rank = 0;  // kMbarrier: after landing, complete_tx of `bytes` on this object
  std::uint32_t mbarrier_offset = 0;

  // The rest concerns only KernelProgram::land.
  std::optional<CopyAddress> from;
  std::uint32_t source_bytes = 0;  // the remainder is filled with `value`, repeated
  std::array<std::uint8_t, 16> value{};
  const PtxType* element = nullptr;  // of a tensor copy, whose map says what is reduced or rounded
};

// What tells faults of one kind apart to a CUDA program, which gets an error code for each.
enum class FaultCause : std::uint8_t { kOther, kMisaligned, kAssertion };

struct ExecutionFault {
  enum class Kind : std::uint8_t { kBadAddress, kTrap, kExitedBlockAccess, kMbarrierInvalid };

  Kind kind = Kind::kTrap;
  std::uint32_t lanes = 0;
  std::uint64_t address = 0;
  std::string message;  // the cause, without the place: "a 4-byte store is 8 bytes past the end of out"
  FaultCause cause = FaultCause::kOther;
};

// Something that the ISA forbids, and that does what its author meant on an H100.
struct ExecutionWarning {
  ExecutionFault::Kind kind{};
  std::uint32_t pc = 0;
  std::uint32_t lanes = 0;
  std::string_view message;
};

// The harness keeps one and passes it to every step. Only the first four members, and those that the comment on
// `kind` names, are set. When operands differ between lanes, a step takes lanes that agree and leaves the others ready.
struct WarpStep {
  StepKind kind = StepKind::kOrdinary;
  InstructionClass type = InstructionClass::kAlu;  // by the memory that was really touched
  std::uint32_t pc = 0;
  std::uint32_t lanes = 0;  // zero if the guard was false in all of them, and then `kind` is kOrdinary

  std::uint32_t mask = 0;
  std::uint32_t id = 0;
  std::optional<std::uint32_t> count;
  std::uint32_t votes = 0;  // the lanes whose predicate is true
  bool aligned = false;
  bool bulk = false;
  bool increases = false;
  MemoryOrder order = MemoryOrder::kRelaxed;
  MemoryScope scope = MemoryScope::kBlock;
  std::uint32_t nanoseconds = 0;
  MbarrierStep mbarrier;
  std::vector<AsyncCopy> copies;
  std::vector<std::uint32_t> chunks;  // the offsets in its block's shared memory of each 16 bytes that it will read
  ExecutionFault fault;
  std::optional<ExecutionWarning> warning;  // Any step may set it, and it stays until the harness takes it.
};

}  // namespace cbar
