/* The part of the driver that needs the barrier registers alone, and so runs on the RTL, on TlmBarrier and in
 * cbar-cosim alike. docs/firmware.md says what another platform must supply. */
#pragma once

#include "cbar_runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

struct cbar_sizes {
  unsigned sms, slots, lanes, warps, block_warps;
};

struct cbar_sizes cbar_read_sizes(void);

/* Snapshots. Sets of warps number them in their SM. */

struct cbar_place {
  unsigned sm, slot;
};

struct cbar_named {
  unsigned arrivals, target; /* In warps. A target of 0 stands for all live warps. */
  uint64_t waiters;
};

struct cbar_block {
  bool occupied, frozen;
  unsigned cluster, rank, rounds;
  uint64_t warps, live, gathering, arrived, cluster_wait, group_wait, parked;
  struct cbar_named named[CBAR_NAMED_COUNT];
};

struct cbar_cluster {
  bool valid, phase;
  unsigned size, group_size;
  uint16_t joined, arrived, group_arrived, exited;       /* Ranks. */
  uint16_t groups_begun, groups_complete, groups_exited; /* Groups. */
  struct cbar_place places[CBAR_RANK_COUNT];
};

struct cbar_block cbar_read_block(struct cbar_place place);
struct cbar_cluster cbar_read_cluster(unsigned id);

/* Faults and the watchdog */

struct cbar_fault {
  enum cbar_fault_kind kind;
  struct cbar_place place;
  unsigned origin, warp;
  uint32_t tag, time;
  uint64_t lanes;
  bool more;
};

/* False if no fault is latched. Otherwise makes room for the next. */
bool cbar_take_fault(struct cbar_fault* fault);

const char* cbar_fault_name(enum cbar_fault_kind kind);

/* The barrier block's own watchdog, which knows nothing of jobs. 0 turns it off. */
void cbar_set_watchdog(uint32_t period);

/* False unless the watchdog has barked. Otherwise finds the block of the warp that waits, and watches again. */
bool cbar_take_bark(struct cbar_place* place);

/* Control. The SMs must issue nothing for the blocks meanwhile. Each call returns when it has taken effect. */

struct cbar_seat {
  struct cbar_place place;
  uint64_t warps;
  uint32_t number; /* Of the caller's choosing: it names the block in a context, wherever the block is. */
};

/* All the blocks of one cluster, by rank. */
struct cbar_seats {
  unsigned id, size, group_size;
  struct cbar_seat blocks[CBAR_RANK_COUNT];
};

struct cbar_word {
  uint32_t block;
  uint8_t part, warp, item; /* The warp is numbered in its block. */
  uint64_t data;
};

/* The barrier state of any number of blocks, in the caller's storage. */
struct cbar_context {
  struct cbar_word* words;
  size_t room, count;
  unsigned clusters;
};

void cbar_start(const struct cbar_seats* cluster, uint64_t last_warp_lanes); /* In free slots. */
void cbar_freeze(const struct cbar_seats* cluster);
void cbar_thaw(const struct cbar_seats* cluster);   /* One that is frozen, and has had no fault; or is restored. */
void cbar_abort(const struct cbar_seats* cluster);  /* One that is not frozen. Frees its slots. */
void cbar_vacate(const struct cbar_seats* cluster); /* One that is frozen. Frees its slots. */

/* Adds a frozen cluster to the context. False if that has too little room; `count` is then what it would need. */
bool cbar_save(const struct cbar_seats* cluster, struct cbar_context* context);
void cbar_restore(const struct cbar_seats* cluster, const struct cbar_context* context); /* Into free slots. */

#ifdef __cplusplus
}
#endif
