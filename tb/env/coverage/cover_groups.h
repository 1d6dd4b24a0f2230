// The groups of coverage points. A group crosses up to three axes, and leaves out what cannot happen.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "sc_models/ports/ids.h"
#include "tb/env/coverage/coverage.h"

namespace cbar {

inline constexpr unsigned kRoundBits = std::numeric_limits<decltype(BlockState::rounds)>::digits;
inline constexpr unsigned kTimeBits = 32;  // The counters have as many.

// The axes of each are given beside its name in cover_groups.cpp.
enum class CoverGroup : std::uint8_t {
  kOperation,
  kOutcome,
  kFault,
  kExitFault,
  kExitWake,
  kNamedRound,
  kNamedId,
  kAnswer,
  kStatus,
  kRelease,
  kJoin,
  kReport,
  kMbarrier,
  kMbarrierFault,
  kMbarrierWord,
  kUnpark,
  kCommand,
  kContext,
  kBlock,
  kFull,
  kOperationPair,
  kStepPair,
  kUp,
  kDown,
  kMemory,
  kOffer,
  kRegister,
  kBus,
  kReset,
  kClock,
  kVotes,
  kNearMask,
  kNearKind,
  kNearTag,
  kLastBit,
  kRoundsCarry,
  kDeadlineCarry,
  kCounterCarry,
  kTimerWrap,
  kLink,
  kRank,
  kTopIndex,
  kControl,
  kLoad,
};

// Positions on the axes that are not an enumeration of the ports or a plain yes or no.
enum class CoverLanes : std::uint8_t { kAll, kSome, kCopy };
enum class CoverOutcome : std::uint8_t { kWakes, kSilent, kDropped };
enum class CoverFamily : std::uint8_t { kExit, kWarpSync, kNamed, kCluster, kMbarrier };
enum class CoverNearness : std::uint8_t { kSameWarp, kSameBlock, kOtherBlock };
enum class CoverAmount : std::uint8_t { kLeast, kBetween, kMost };
enum class CoverFlow : std::uint8_t { kTaken, kStalled, kRefused };
enum class CoverExitWake : std::uint8_t { kGather, kWarpSync, kNamed };
enum class CoverResource : std::uint8_t { kSlots, kWarps, kReads };
enum class CoverInFlight : std::uint8_t { kWaiters, kMessage, kRead, kAlarm, kTransfer };
enum class CoverClock : std::uint8_t { kWakesUp, kSkipsToAlarm, kAlarmWraps };
enum class CoverVotes : std::uint8_t { kWholeWarp, kAllButOne, kLargestBlock };
enum class CoverTop : std::uint8_t { kSlot, kWarp, kCluster };

using CoverIndex = std::array<unsigned, 3>;

class CoverTable {
 public:
  CoverTable();

  // The position of a point in coverage_points(), unless the group leaves it out.
  std::optional<std::size_t> find(CoverGroup group, const CoverIndex& at) const;

  const std::vector<std::string>& names() const { return names_; }

 private:
  struct Cross {
    CoverIndex sizes{};
    std::vector<std::optional<std::size_t>> points;
  };

  std::vector<Cross> crosses_;
  std::vector<std::string> names_;
};

class CoverSampler {
 public:
  explicit CoverSampler(CoverageHits& hits) : hits_(hits) {}

  // Takes the point's bin on each axis of its group.
  template <class... Bins>
  void operator()(CoverGroup group, Bins... bins) const {
    if (const auto point = table_.find(group, {static_cast<unsigned>(bins)...})) hits_.hit(*point);
  }

 private:
  CoverTable table_;
  CoverageHits& hits_;
};

}  // namespace cbar
