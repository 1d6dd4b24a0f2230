/* The driver: launches kernels, and reads the state of their barriers. docs/firmware.md is its guide.
 * Every function may be called from a handler, and while a handler may interrupt it. */
#pragma once

#include "cbar_runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

struct cbar_sizes {
  unsigned sms, slots, lanes, warps, block_warps;
};

/* Enables the device's interrupts. False if no device of this version is there. */
bool cbar_init(void);
struct cbar_sizes cbar_read_sizes(void);

/* Buffers. A kernel and the firmware use the same pointer. */

void* cbar_alloc(size_t bytes); /* Zeroed; null if there is no room. */
void cbar_free_all(void);

/* Jobs */

struct cbar_shape {
  uint32_t x, y, z;
};

/* Members that are left zero have their usual defaults. */
struct cbar_launch {
  const char* kernel;
  struct cbar_shape grid, block, cluster;
  const uint64_t* arguments; /* One for each parameter: its bits, or a structure's address. */
  uint16_t argument_count;
  uint32_t shared_bytes;
  uint8_t group, priority;
  bool cooperative;
};

/* Returns the job, or -1 if all are in use. Jobs are used in turn, so a result lasts until its job's next turn. */
int cbar_launch(const struct cbar_launch* launch);

enum cbar_job_state cbar_job_state(int job);
int cbar_job_cluster(int job); /* The id of its first resident cluster, or -1. */

/* Sleeps while the job is queued or running, unless the watchdog has barked. */
enum cbar_job_state cbar_wait(int job);

/* These sleep until they have taken effect, or the job has stopped for another reason. */
enum cbar_job_state cbar_preempt(int job);
enum cbar_job_state cbar_kill(int job);

void cbar_resume(int job);

const char* cbar_state_name(enum cbar_job_state state);
const char* cbar_fault_name(enum cbar_fault_kind kind);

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

void cbar_set_watchdog(uint32_t period); /* 0 turns it off. */

/* False unless the watchdog has barked. Otherwise finds the block of the warp that waits, and watches again. */
bool cbar_take_bark(struct cbar_place* place);

/* Define this to hear of each interrupt, with the bits of INTR_STATE and JOB_INTR_STATE that the driver has cleared. */
void cbar_on_interrupt(uint32_t barrier, uint32_t dispatcher);

#ifdef __cplusplus
}
#endif
