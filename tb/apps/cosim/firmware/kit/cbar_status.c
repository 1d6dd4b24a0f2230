/* Sizes, snapshots, faults and the watchdog. */
#include "cbar_atomic.h"
#include "cbar_barriers.h"

struct cbar_sizes cbar_read_sizes(void) {
  const uint32_t device = cbar_read(CBAR_DEVICE_SIZES);
  const uint32_t unit = cbar_read(CBAR_UNIT_SIZES);
  return (struct cbar_sizes){.sms = cbar_get(device, CBAR_DEVICE_SIZES_SMS),
                             .slots = cbar_get(device, CBAR_DEVICE_SIZES_SLOTS),
                             .lanes = cbar_get(unit, CBAR_UNIT_SIZES_LANES),
                             .warps = cbar_get(unit, CBAR_UNIT_SIZES_WARPS),
                             .block_warps = cbar_get(unit, CBAR_UNIT_SIZES_BLOCK_WARPS)};
}

const char* cbar_fault_name(enum cbar_fault_kind kind) { return (const char* const[])CBAR_FAULT_KIND_NAMES[kind]; }

/* Snapshots */

static void take_snapshot(uint32_t selection, uint32_t kind) {
  cbar_write(CBAR_SELECT, selection);
  cbar_write(CBAR_SNAPSHOT, kind);
  while (cbar_read(CBAR_SNAPSHOT_BUSY) != 0) {
  }
}

struct cbar_block cbar_read_block(struct cbar_place place) {
  CBAR_ATOMIC;
  take_snapshot(cbar_put(CBAR_SELECT_SM, place.sm) | cbar_put(CBAR_SELECT_SLOT, place.slot), CBAR_SNAPSHOT_BLOCK);
  const uint32_t state = cbar_read(CBAR_BLOCK);
  const uint32_t in_cluster = cbar_read(CBAR_BLOCK_PLACE);
  struct cbar_block block = {.occupied = state & CBAR_BLOCK_OCCUPIED,
                             .frozen = state & CBAR_BLOCK_FROZEN,
                             .cluster = cbar_get(in_cluster, CBAR_BLOCK_PLACE_CLUSTER),
                             .rank = cbar_get(in_cluster, CBAR_BLOCK_PLACE_RANK),
                             .rounds = cbar_get(state, CBAR_BLOCK_ROUNDS),
                             .warps = cbar_read64(CBAR_BLOCK_WARPS),
                             .live = cbar_read64(CBAR_BLOCK_LIVE),
                             .gathering = cbar_read64(CBAR_BLOCK_GATHERING),
                             .arrived = cbar_read64(CBAR_BLOCK_ARRIVED),
                             .cluster_wait = cbar_read64(CBAR_BLOCK_CLUSTER_WAIT),
                             .group_wait = cbar_read64(CBAR_BLOCK_GROUP_WAIT),
                             .parked = cbar_read64(CBAR_BLOCK_PARKED)};
  for (uint32_t open = cbar_read(CBAR_BLOCK_OPEN); open != 0; open &= open - 1) {
    const unsigned id = __builtin_ctz(open);
    const uint32_t counts = cbar_read(CBAR_NAMED(id));
    block.named[id] = (struct cbar_named){cbar_get(counts, CBAR_NAMED_ARRIVALS), cbar_get(counts, CBAR_NAMED_TARGET),
                                          cbar_read64(CBAR_NAMED_WAITERS(id))};
  }
  return block;
}

struct cbar_cluster cbar_read_cluster(unsigned id) {
  CBAR_ATOMIC;
  take_snapshot(cbar_put(CBAR_SELECT_CLUSTER, id), CBAR_SNAPSHOT_CLUSTER);
  const uint32_t state = cbar_read(CBAR_CLUSTER);
  const uint32_t members = cbar_read(CBAR_CLUSTER_MEMBERS);
  const uint32_t arrived = cbar_read(CBAR_CLUSTER_ARRIVED);
  const uint32_t groups = cbar_read(CBAR_CLUSTER_GROUPS);
  struct cbar_cluster cluster = {.valid = state & CBAR_CLUSTER_VALID,
                                 .phase = state & CBAR_CLUSTER_PHASE,
                                 .size = cbar_get(state, CBAR_CLUSTER_SIZE),
                                 .group_size = cbar_get(state, CBAR_CLUSTER_GROUP_SIZE),
                                 .joined = cbar_get(members, CBAR_CLUSTER_MEMBERS_JOINED),
                                 .arrived = cbar_get(arrived, CBAR_CLUSTER_ARRIVED_CLUSTER),
                                 .group_arrived = cbar_get(arrived, CBAR_CLUSTER_ARRIVED_GROUP),
                                 .exited = cbar_get(members, CBAR_CLUSTER_MEMBERS_EXITED),
                                 .groups_begun = cbar_get(groups, CBAR_CLUSTER_GROUPS_BEGUN),
                                 .groups_complete = cbar_get(groups, CBAR_CLUSTER_GROUPS_COMPLETE),
                                 .groups_exited = cbar_read(CBAR_CLUSTER_EXITED_GROUPS)};
  for (unsigned rank = 0; rank < cluster.size; ++rank) {
    const uint32_t place = cbar_read(CBAR_RANK(rank));
    cluster.places[rank] = (struct cbar_place){cbar_get(place, CBAR_RANK_SM), cbar_get(place, CBAR_RANK_SLOT)};
  }
  return cluster;
}

/* Faults and the watchdog */

bool cbar_take_fault(struct cbar_fault* fault) {
  CBAR_ATOMIC;
  const uint32_t status = cbar_read(CBAR_FAULT_STATUS);
  if (!(status & CBAR_FAULT_STATUS_VALID)) return false;
  const uint32_t first = cbar_read(CBAR_FAULT);
  *fault = (struct cbar_fault){.kind = cbar_get(first, CBAR_FAULT_KIND),
                               .place = {cbar_get(first, CBAR_FAULT_SM), cbar_get(first, CBAR_FAULT_SLOT)},
                               .origin = cbar_get(first, CBAR_FAULT_ORIGIN),
                               .warp = cbar_get(first, CBAR_FAULT_WARP),
                               .tag = cbar_read(CBAR_FAULT_TAG),
                               .time = cbar_read(CBAR_FAULT_TIME),
                               .lanes = cbar_read64(CBAR_FAULT_LANES),
                               .more = status & CBAR_FAULT_STATUS_MORE};
  cbar_write(CBAR_FAULT_STATUS, status);
  return true;
}

void cbar_set_watchdog(uint32_t period) { cbar_write(CBAR_WATCHDOG_PERIOD, period); }

bool cbar_take_bark(struct cbar_place* place) {
  CBAR_ATOMIC;
  if (cbar_read(CBAR_WATCHDOG_STATUS) == 0) return false;
  const uint32_t bark = cbar_read(CBAR_WATCHDOG_PLACE);
  const uint64_t warp = 1ull << cbar_get(bark, CBAR_WATCHDOG_PLACE_WARP);
  const unsigned slots = cbar_read_sizes().slots;
  *place = (struct cbar_place){.sm = cbar_get(bark, CBAR_WATCHDOG_PLACE_SM)};
  while (place->slot < slots && !(cbar_read_block(*place).warps & warp)) ++place->slot;
  cbar_write(CBAR_WATCHDOG_STATUS, CBAR_WATCHDOG_STATUS_BARKED);

  /* A block that has left its slot since the bark is not stuck. */
  return place->slot < slots;
}
