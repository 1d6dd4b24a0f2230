// The barrier operations: their numbers, operands and predicates, as operations.toml gives them.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>

#include "sc_models/ports/ids.h"

namespace cbar {

// A field of Operation that an opcode reads, and its legal values.
struct OperandInfo {
  std::string_view field;
  std::uint32_t least = 0;
  std::uint32_t most = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t usual = 0;  // What a trace means by leaving it out.

  constexpr bool allows(std::uint32_t value) const { return value >= least && value <= most; }
};

struct OpcodeInfo {
  const char* name = nullptr;
  std::array<OperandInfo, 5> operands{};

  // Without a field, and so without limits, if the opcode ignores it.
  constexpr OperandInfo operand(std::string_view field) const {
    for (const OperandInfo& each : operands) {
      if (each.field == field) return each;
    }
    return {};
  }

  constexpr bool reads(std::string_view field) const { return !operand(field).field.empty(); }
};

template <auto... Members>
constexpr bool is_among(auto value) {
  return ((value == Members) || ...);
}

// clang-format off
// Begin of what scripts/generate-operations writes.
enum class Opcode : std::uint8_t {
  kExit = 0,
  kWarpSync = 1,
  kSync = 2,
  kArrive = 3,
  kRedPopc = 4,
  kRedAnd = 5,
  kRedOr = 6,
  kClusterArrive = 7,
  kClusterWait = 8,
  kGroupSync = 9,
  kClusterTest = 10,
  kClusterStatus = 11,
  kMbarInit = 12,
  kMbarInval = 13,
  kMbarArrive = 14,
  kMbarDrop = 15,
  kMbarExpectTx = 16,
  kMbarCompleteTx = 17,
  kMbarAddPending = 18,
  kMbarTestWait = 19,
  kMbarTryWait = 20,
  kCollective = 21,
};

inline constexpr std::array kOpcodes = {
    OpcodeInfo{"exit"},
    OpcodeInfo{"warp_sync", {{{"mask"}}}},
    OpcodeInfo{"sync", {{{"id", 0, 15}, {"aligned"}, {"has_count"}, {"count"}}}},
    OpcodeInfo{"arrive", {{{"id", 0, 15}, {"aligned"}, {"has_count"}, {"count"}}}},
    OpcodeInfo{"red_popc", {{{"id", 0, 15}, {"aligned"}, {"has_count"}, {"count"}, {"mask"}}}},
    OpcodeInfo{"red_and", {{{"id", 0, 15}, {"aligned"}, {"has_count"}, {"count"}, {"mask"}}}},
    OpcodeInfo{"red_or", {{{"id", 0, 15}, {"aligned"}, {"has_count"}, {"count"}, {"mask"}}}},
    OpcodeInfo{"cluster_arrive", {{{"aligned"}}}},
    OpcodeInfo{"cluster_wait", {{{"aligned"}}}},
    OpcodeInfo{"group_sync", {{{"aligned"}}}},
    OpcodeInfo{"cluster_test"},
    OpcodeInfo{"cluster_status"},
    OpcodeInfo{"mbar_init", {{{"rank"}, {"address"}, {"count", 1, 1048575}}}},
    OpcodeInfo{"mbar_inval", {{{"rank"}, {"address"}}}},
    OpcodeInfo{"mbar_arrive", {{{"rank"}, {"address"}, {"count", 1, 1048575, 1}, {"value", 0, 1048575},
        {"no_complete"}}}},
    OpcodeInfo{"mbar_drop", {{{"rank"}, {"address"}, {"count", 1, 1048575, 1}, {"value", 0, 1048575},
        {"no_complete"}}}},
    OpcodeInfo{"mbar_expect_tx", {{{"rank"}, {"address"}, {"value", 0, 1048575}}}},
    OpcodeInfo{"mbar_complete_tx", {{{"rank"}, {"address"}, {"value", 0, 1048575}}}},
    OpcodeInfo{"mbar_add_pending", {{{"rank"}, {"address"}, {"count", 1, 1048575, 1}}}},
    OpcodeInfo{"mbar_test_wait", {{{"rank"}, {"address"}, {"parity"}}}},
    OpcodeInfo{"mbar_try_wait", {{{"rank"}, {"address"}, {"parity"}, {"value"}}}},
    OpcodeInfo{"collective", {{{"mask"}, {"id", 0, 31}}}},
};

// Removes lanes for good.
constexpr bool is_exit(Opcode opcode) {
  using enum Opcode;
  return is_among<kExit>(opcode);
}

// Waits for other lanes of its own warp.
constexpr bool is_warp_sync(Opcode opcode) {
  using enum Opcode;
  return is_among<kWarpSync, kCollective>(opcode);
}

// Uses a named barrier of the block.
constexpr bool is_named(Opcode opcode) {
  using enum Opcode;
  return is_among<kSync, kArrive, kRedPopc, kRedAnd, kRedOr>(opcode);
}

// Uses the cluster or group barrier.
constexpr bool is_cluster(Opcode opcode) {
  using enum Opcode;
  return is_among<kClusterArrive, kClusterWait, kGroupSync>(opcode);
}

// Asks about the cluster barrier.
constexpr bool is_query(Opcode opcode) {
  using enum Opcode;
  return is_among<kClusterTest, kClusterStatus>(opcode);
}

// Uses an mbarrier in shared memory.
constexpr bool is_mbarrier(Opcode opcode) {
  using enum Opcode;
  return is_among<kMbarInit, kMbarInval, kMbarArrive, kMbarDrop, kMbarExpectTx, kMbarCompleteTx, kMbarAddPending,
      kMbarTestWait, kMbarTryWait>(opcode);
}

// Counts only when all live lanes of the warp have come.
constexpr bool gathers_lanes(Opcode opcode) {
  using enum Opcode;
  return is_among<kSync, kArrive, kRedPopc, kRedAnd, kRedOr, kClusterArrive, kClusterWait, kGroupSync>(opcode);
}

// Combines a predicate over the threads of a round.
constexpr bool is_reduction(Opcode opcode) {
  using enum Opcode;
  return is_among<kRedPopc, kRedAnd, kRedOr>(opcode);
}

// Its purpose is to wait for other threads.
constexpr bool waits_for_others(Opcode opcode) {
  using enum Opcode;
  return is_among<kWarpSync, kSync, kRedPopc, kRedAnd, kRedOr, kClusterWait, kGroupSync, kMbarTestWait, kMbarTryWait,
      kCollective>(opcode);
}

// Changes nothing that another thread could see.
constexpr bool is_poll(Opcode opcode) {
  using enum Opcode;
  return is_among<kClusterTest, kClusterStatus, kMbarTestWait, kMbarTryWait>(opcode);
}

// Needs room in the up queue.
constexpr bool may_send(Opcode opcode) {
  using enum Opcode;
  return is_among<kExit, kClusterArrive, kGroupSync, kClusterStatus, kMbarInit, kMbarInval, kMbarArrive, kMbarDrop,
      kMbarExpectTx, kMbarCompleteTx, kMbarAddPending, kMbarTestWait, kMbarTryWait>(opcode);
}

// May name another block's mbarrier, unless it has no_complete.
constexpr bool may_be_remote(Opcode opcode) {
  using enum Opcode;
  return is_among<kMbarArrive, kMbarDrop, kMbarExpectTx, kMbarCompleteTx>(opcode);
}

// A copy engine may issue it, with no lanes.
constexpr bool may_lack_lanes(Opcode opcode) {
  using enum Opcode;
  return is_among<kMbarArrive, kMbarDrop, kMbarExpectTx, kMbarCompleteTx, kMbarAddPending>(opcode);
}

// Exists only in hardware that has the option `groups`.
constexpr bool needs_groups(Opcode opcode) {
  using enum Opcode;
  return is_among<kGroupSync, kClusterTest, kClusterStatus>(opcode);
}

// Lowers an mbarrier's pending count.
constexpr bool is_arrival(Opcode opcode) {
  using enum Opcode;
  return is_among<kMbarArrive, kMbarDrop>(opcode);
}

// Changes only an mbarrier's transaction count.
constexpr bool is_transaction(Opcode opcode) {
  using enum Opcode;
  return is_among<kMbarExpectTx, kMbarCompleteTx>(opcode);
}
// End of what it writes.
// clang-format on

constexpr bool is_defined(Opcode opcode) { return index(opcode) < kOpcodes.size(); }
constexpr const OpcodeInfo& opcode_info(Opcode opcode) { return kOpcodes.at(index(opcode)); }

}  // namespace cbar
