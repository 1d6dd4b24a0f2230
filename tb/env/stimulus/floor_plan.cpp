#include "tb/env/stimulus/floor_plan.h"

namespace cbar {

FloorPlan::FloorPlan(const HardwareSizes& sizes)
    : sizes_(sizes),
      free_(sizes.sms, {static_cast<SlotMask>(low_bits(sizes.slots)), low_bits(sizes.warps)}),
      used_ids_(sizes.interconnects() * sizes.clusters()) {}

std::uint64_t FloorPlan::links_with_room(unsigned interconnect, unsigned warps) const {
  std::uint64_t links = 0;
  for (unsigned link = 0, sm = interconnect * sizes_.links; link < sizes_.links && sm < sizes_.sms; ++link, ++sm) {
    if (free_[sm].slots != 0 && std::popcount(free_[sm].warps) >= static_cast<int>(warps)) links |= bit(link);
  }
  return links;
}

// Half of the choices are the lowest that is free, so that what has just been freed is soon used again.
void FloorPlan::seat_block(ClusterSeats& seats, unsigned link, unsigned warps, Rng& rng) {
  const unsigned sm = seats.interconnect * sizes_.links + link;
  Room& room = free_[sm];
  const bool lowest = rng.percent(50);
  const auto pick = [&](std::uint64_t mask) { return lowest ? lowest_bit(mask) : rng.member(mask); };
  BlockSeat seat{static_cast<SmId>(sm), static_cast<SlotId>(pick(room.slots))};
  for (; warps > 0; --warps) seat.warps |= bit(pick(room.warps & ~seat.warps));
  room.slots &= ~bit(seat.slot);
  room.warps &= ~seat.warps;
  seats.blocks.push_back(seat);
}

// There are as many ids as slots, and a cluster keeps a slot for as long as it has an id.
void FloorPlan::take_id(ClusterSeats& seats, Rng& rng) {
  unsigned id = rng.percent(50) ? 0 : rng.below(sizes_.clusters());
  do {
    seats.id = static_cast<ClusterId>(id++ % sizes_.clusters());
  } while (used_ids_[id_index(seats)]);
  used_ids_[id_index(seats)] = true;
}

std::optional<ClusterSeats> FloorPlan::seat_new(const StimulusKnobs& knobs, Rng& rng) {
  ClusterSeats seats{.interconnect = rng.below(sizes_.interconnects())};
  const unsigned size = rng.once_in(4) ? knobs.largest_cluster : rng.between(1, knobs.largest_cluster);
  unsigned link = kMaxLinks;
  while (seats.blocks.size() < size) {
    unsigned warps = rng.once_in(5) ? knobs.largest_block : rng.skewed(1, knobs.largest_block);
    if (links_with_room(seats.interconnect, warps) == 0) warps = 1;
    const std::uint64_t links = links_with_room(seats.interconnect, warps);
    if (links == 0) break;
    if ((links & bit(link)) == 0 || !rng.percent(knobs.same_sm)) link = rng.member(links);
    seat_block(seats, link, warps, rng);
  }
  if (seats.blocks.empty()) return std::nullopt;
  take_id(seats, rng);
  return seats;
}

std::optional<ClusterSeats> FloorPlan::seat_again(const ClusterSeats& before, Rng& rng) {
  // A tight cluster may fit only where it was.
  const bool stays = rng.once_in(8);
  ClusterSeats seats{.interconnect = stays ? before.interconnect : rng.below(sizes_.interconnects())};
  for (const BlockSeat& old : before.blocks) {
    const unsigned warps = std::popcount(old.warps);
    std::uint64_t links = links_with_room(seats.interconnect, warps);
    if (stays) links &= bit(index(old.sm) % sizes_.links);
    if (links == 0) {
      for (const BlockSeat& seat : seats.blocks) release(seat);
      return std::nullopt;
    }
    seat_block(seats, rng.member(links), warps, rng);
  }
  take_id(seats, rng);
  return seats;
}

void FloorPlan::release(const BlockSeat& seat) {
  free_[index(seat.sm)].slots |= bit(seat.slot);
  free_[index(seat.sm)].warps |= seat.warps;
}

}  // namespace cbar
