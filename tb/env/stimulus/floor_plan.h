// Finds random room for clusters: a cluster id on one interconnect, and for each block an SM, a slot and warps.
#pragma once

#include <optional>
#include <vector>

#include "sc_models/ports/transactions.h"
#include "tb/env/stimulus/knobs.h"
#include "tb/env/stimulus/rng.h"

namespace cbar {

struct BlockSeat {
  SmId sm{};
  SlotId slot{};
  WarpMask warps = 0;
};

struct ClusterSeats {
  unsigned interconnect = 0;
  ClusterId id{};
  std::vector<BlockSeat> blocks;
};

class FloorPlan {
 public:
  explicit FloorPlan(const HardwareSizes& sizes);

  // A new cluster takes a shape that fits.
  std::optional<ClusterSeats> seat_new(const StimulusKnobs& knobs, Rng& rng);

  // One try to seat a cluster of the shape that it had before.
  std::optional<ClusterSeats> seat_again(const ClusterSeats& before, Rng& rng);

  void release(const BlockSeat& seat);
  void release_id(const ClusterSeats& seats) { used_ids_[id_index(seats)] = false; }

 private:
  struct Room {
    SlotMask slots = 0;
    WarpMask warps = 0;
  };

  unsigned id_index(const ClusterSeats& seats) const {
    return seats.interconnect * sizes_.clusters() + index(seats.id);
  }
  std::uint64_t links_with_room(unsigned interconnect, unsigned warps) const;
  void seat_block(ClusterSeats& seats, unsigned link, unsigned warps, Rng& rng);
  void take_id(ClusterSeats& seats, Rng& rng);

  HardwareSizes sizes_;
  std::vector<Room> free_;
  std::vector<bool> used_ids_;
};

}  // namespace cbar
