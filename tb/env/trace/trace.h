// A trace as data: what to drive at the ports and what to expect, line by line. docs/traces.md describes the text.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sc_models/ports/names.h"
#include "tb/env/trace/recorder.h"

namespace cbar {

enum class TraceVerb : std::uint8_t {
  kOperation,  // TraceLine::kind is the Opcode.
  kCommand,    // The CommandKind.
  kStall,      // The StalledPort.
  kSaveBlock,
  kRestoreBlock,
  kLatency,
  kPoke,
  kRead,
  kWrite,
  kReset,
  kWait,
  kExpectFault,  // The FaultKind.
  kExpectEvent,  // The SlotEventKind.
  kExpectWake,
  kExpectWaiting,
  kExpectWord,
  kExpectInterrupt,
};

enum class TraceKey : std::uint8_t {
  kSlot,
  kWarp,
  kWarps,
  kLanes,
  kMask,
  kId,
  kRank,
  kAligned,
  kHasCount,
  kNoComplete,
  kParity,
  kTag,
  kCount,
  kValue,
  kAddress,
  kCluster,
  kClusterSize,
  kGroupSize,
  kPart,
  kItem,
  kData,
  kContext,
  kCycles,
  kStrobe,
  kError,
  kResult,
  kOrigin,
  kLevel,
};

template <>
inline constexpr std::array kNames<TraceKey> = {
    "slot",    "warp",      "warps",        "lanes",      "mask",   "id",     "rank",
    "aligned", "has_count", "no_complete",  "parity",     "tag",    "count",  "value",
    "address", "cluster",   "cluster_size", "group_size", "part",   "item",   "data",
    "context", "cycles",    "strobe",       "error",      "result", "origin", "level"};

struct TraceLine {
  TraceVerb verb{};
  std::uint8_t kind = 0;
  SmId sm{};
  bool offer = false;       // Driven only into a port that is not ready.
  std::optional<Cycle> at;  // Not before this cycle.
  std::vector<std::pair<TraceKey, std::uint64_t>> fields;
  unsigned number = 0;  // In its file.

  std::optional<std::uint64_t> find(TraceKey key) const;

  template <class Value>
  Value get(TraceKey key, Value otherwise = {}) const {
    const std::optional<std::uint64_t> value = find(key);
    return value ? static_cast<Value>(*value) : otherwise;
  }
};

struct TraceHeader {
  HardwareSizes sizes;
  TraceSetup setup;
  bool allow_skips = false;  // A line that cannot be driven is left out, instead of failing the replay.

  bool operator==(const TraceHeader&) const = default;
};

using TraceLineTaker = std::function<void(TraceLine)>;

struct Trace {
  std::string path;
  TraceHeader header;
  std::vector<TraceLine> lines;
  std::function<void(const TraceLineTaker&)> read_lines;  // Instead of `lines`, if they were left in the file.
};

// `top` has the sizes for a trace that states none. These throw InputError, with the file and the line.
Trace parse_trace(std::string_view text, const std::string& path, const HardwareSizes& top);
Trace read_trace(const std::string& path, const HardwareSizes& top);

// Checks the whole file, but keeps none of its lines unless it is a pipe, which cannot be read again.
Trace open_trace(const std::string& path, const HardwareSizes& top);

std::string format_header(const TraceHeader& header);
std::string format_line(const TraceLine& line);  // Without a line end.
std::string format_trace(const Trace& trace);

// From an input to its shortest line and back. An operation's slot is that of its warp, so the line has none.
TraceLine line_of(const Operation& operation, const HardwareSizes& sizes);
TraceLine line_of(const Command& command, const HardwareSizes& sizes);
Operation operation_of(const TraceLine& line, LaneMask live, Rank own_rank);
Command command_of(const TraceLine& line, CommandKind kind, const HardwareSizes& sizes);

}  // namespace cbar
