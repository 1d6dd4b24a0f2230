// The register block's view of the hardware: its bus, and the replies that make up its snapshots.
#pragma once

#include <array>
#include <cstdint>

#include "sc_models/ports/sizes.h"
#include "sc_models/ports/transactions.h"

namespace cbar {

// One cycle of an APB transfer; PSEL is high while there is one.
struct ApbRequest {
  static constexpr std::uint8_t kAllBytes = 0xf;

  bool enable = false;
  bool write = false;
  std::uint8_t strobe = 0;
  std::uint32_t address = 0;
  std::uint32_t data = 0;

  static constexpr ApbRequest write_word(std::uint32_t address, std::uint64_t data) {
    return {.write = true, .strobe = kAllBytes, .address = address, .data = static_cast<std::uint32_t>(data)};
  }

  bool operator==(const ApbRequest&) const = default;
};

struct BusOutputs {
  bool ready = false;
  bool error = false;
  bool interrupt = false;
  std::uint32_t data = 0;

  bool operator==(const BusOutputs&) const = default;
};

// A unit's first reply to a probe. All zero for a free slot.
struct BlockReply {
  bool occupied = false;
  bool frozen = false;
  bool phase = false;
  std::uint16_t rounds = 0;
  std::uint16_t open = 0;  // One NamedReply follows for each of these ids.
  BlockPlace place;
  WarpMask live = 0;
  WarpMask gathering = 0;
  WarpMask arrived = 0;
  WarpMask cluster_wait = 0;
  WarpMask group_wait = 0;
  WarpMask parked = 0;

  bool operator==(const BlockReply&) const = default;
};

struct NamedReply {
  BarrierId id{};
  std::uint8_t arrivals = 0;
  std::uint8_t target = 0;
  WarpMask waiters = 0;

  bool operator==(const NamedReply&) const = default;
};

// The interconnect's reply to a probe. All zero for a free entry, as are the places of ranks that have not joined.
struct ClusterReply {
  bool valid = false;
  bool phase = false;
  std::uint8_t cluster_size = 0;
  std::uint8_t group_size = 0;
  RankMask joined = 0;
  RankMask arrived = 0;
  RankMask group_arrived = 0;
  RankMask exited = 0;
  std::uint16_t exited_groups = 0;
  std::uint32_t status = 0;  // Of the open round.
  std::array<std::uint8_t, kMaxRanks> links{};
  std::array<SlotId, kMaxRanks> slots{};

  bool operator==(const ClusterReply&) const = default;
};

}  // namespace cbar
