// What barrier units and their interconnect exchange. A field that a message's kind does not use is zero.
#pragma once

#include <cstdint>

#include "sc_models/ports/transactions.h"

namespace cbar {

// The part of an operation that travels: all of it for a remote mbarrier operation, warp and lanes for a query.
struct Errand {
  Opcode opcode{};
  WarpId warp{};
  Tag tag = 0;
  std::uint32_t count = 0;
  std::uint32_t value = 0;
  std::uint32_t address = 0;
  LaneMask lanes = 0;

  bool operator==(const Errand&) const = default;
};

enum class UpKind : std::uint8_t { kJoin, kArrive, kQuery, kRemote, kFault, kLeave };

// From a block to the interconnect.
struct UpMessage {
  UpKind kind{};
  ClusterId cluster{};
  Rank rank{};
  bool arrived = false;           // kJoin and kArrive.
  bool group_arrived = false;     // kJoin and kArrive.
  bool exited = false;            // kJoin and kArrive.
  bool phase = false;             // kJoin and kQuery.
  SlotId slot{};                  // kJoin.
  std::uint8_t cluster_size = 0;  // kJoin.
  std::uint8_t group_size = 0;    // kJoin.
  Rank target{};                  // kRemote.
  Errand errand;                  // kQuery and kRemote.

  bool operator==(const UpMessage&) const = default;
};

enum class DownKind : std::uint8_t { kStart, kRelease, kAnswer, kRemote, kFreeze, kDrained };

// From the interconnect to some slots of one SM.
struct DownMessage {
  DownKind kind{};
  SlotMask slots = 0;
  bool opened = false;       // kRelease: the cluster barrier has opened.
  RankMask group_ranks = 0;  // kRelease: the blocks whose group barrier has opened.
  Rank origin{};             // kRemote.
  std::uint32_t status = 0;  // kAnswer.
  Errand errand;             // kAnswer and kRemote.

  bool operator==(const DownMessage&) const = default;
};

}  // namespace cbar
