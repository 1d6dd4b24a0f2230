// A kernel as NVIDIA's assembler would make it, as far as its time depends on that.
#pragma once

#include <cstdint>
#include <vector>

namespace cbar {

// What a PTX instruction becomes.
enum class MachineKind : std::uint8_t {
  // These float: the assembler puts them wherever in their basic block it likes.
  kArithmetic,
  kPredicate,  // A short forward branch, which becomes a guard on what it would skip

  // These keep their order.
  kAccess,
  kQueued,  // Anything else that goes to the memory pipe: a shuffle, a copy, an mbarrier operation
  kRedux,
  kVote,
  kProxyFence,
  kOther,
  kBarrier,

  // Nothing moves past these.
  kFence,
  kBranch,
};

// Of a warp scheduler.
enum class IssuePipe : std::uint8_t {
  kNone,  // It takes an issue slot alone.
  kInteger,
  kMultiply,
  kDouble,
  kSfu,
  kMemory,
  kBranch,
  kEither,  // kInteger or kMultiply, until the instruction has its place.
};

// Results whose time varies are marked in a scoreboard. The assembler covers all other latencies with stalls.
inline constexpr unsigned kScoreboardMarks = 64;

// The trips of an unrolled loop go in groups. The first of each is timed as if the loop were rolled, and the others
// overlap it.
inline constexpr unsigned kUnrolledTrips = 4;

enum class Unrolled : std::uint8_t { kNo, kInEachTrip, kInEachGroup };

struct MachineInstruction {
  IssuePipe pipe = IssuePipe::kNone;
  Unrolled unrolled = Unrolled::kNo;
  bool in_order = false;      // Its PTX instruction runs when it issues, and that decides its latency.
  std::uint32_t latency = 0;  // Otherwise, and as the assembler expects it.
  std::uint32_t stall = 1;    // Cycles to the warp's next instruction.
  std::uint64_t mark = 0;     // One bit or none.
  std::uint64_t awaited = 0;  // Marks.
};

struct MachineOp {
  MachineKind kind = MachineKind::kArithmetic;
  std::int8_t partner = 0;  // From its address to that of an earlier access, which it joins if both are aligned.
  bool result_unused = false;
  bool fixed_address = false;    // It follows from constants alone.
  bool sums_lanes = false;       // An atomic that one lane makes for all, since they are known to name one word.
  bool swaps = false;            // An atomic that shared memory lacks, and so a loop round a compare-and-swap.
  std::uint32_t target = 0;      // Of kPredicate.
  std::uint32_t recurrence = 0;  // Of the branch that ends an unrolled loop: the cycles that a trip takes at least.
  std::uint32_t entry = 0;       // The first instruction for lanes that jump here.
  std::uint32_t position = 0;    // Its own, unless it floats.

  bool floats() const { return kind <= MachineKind::kPredicate; }
};

struct MachineCode {
  std::vector<MachineOp> ops;  // By PC.
  std::vector<MachineInstruction> instructions;
};

}  // namespace cbar
