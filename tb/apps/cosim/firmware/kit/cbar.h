/* The driver: launches kernels, and reads the state of their barriers. docs/firmware.md is its guide.
 * Every function may be called from a handler, and while a handler may interrupt it. */
#pragma once

#include "cbar_barriers.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Enables the device's interrupts. False if no device of this version is there. */
bool cbar_init(void);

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

/* Sleeps while the job is queued or running, unless it is held or stuck, or the barrier block has barked. */
enum cbar_job_state cbar_wait(int job);

/* These sleep until they have taken effect, or the job has stopped for another reason. */
enum cbar_job_state cbar_preempt(int job);
enum cbar_job_state cbar_kill(int job);

void cbar_resume(int job);

const char* cbar_state_name(enum cbar_job_state state);

/* The job watchdog. It counts only the cycles in which a job runs, and never minds one that has faulted. */

struct cbar_stuck {
  int job;
  struct cbar_place place; /* Of the block, at the time of the bark. */
  unsigned warp;           /* Numbered in the block. */
  bool on_mbarrier;
};

void cbar_watch_jobs(uint32_t period);          /* 0 turns it off. */
bool cbar_take_stuck(struct cbar_stuck* stuck); /* False unless a job is stuck. Otherwise watches that job anew. */

/* Commanding a job's barriers. While a job is held, the control calls of cbar_barriers.h may be used on it. */

bool cbar_hold(int job); /* Sleeps until it is held. False if it has no cluster on the SMs. */
bool cbar_held_cluster(int job, unsigned index, struct cbar_seats* cluster); /* False if there are no more. */
void cbar_release(int job); /* Each cluster must be thawed, or its slots free. */

/* Preemption by those means. The first is false if the job has nothing on the SMs, has faulted, or does not fit the
 * context; the second sleeps until there has been room for all that was saved. */
bool cbar_swap_out(int job, struct cbar_context* context);
void cbar_swap_in(int job, const struct cbar_context* context);

/* Define this to hear of each interrupt, with the bits of INTR_STATE and JOB_INTR_STATE that the driver has cleared. */
void cbar_on_interrupt(uint32_t barrier, uint32_t dispatcher);

#ifdef __cplusplus
}
#endif
