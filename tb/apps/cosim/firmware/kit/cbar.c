#include "cbar.h"

#include <assert.h>

#include "cbar_atomic.h"

#pragma weak cbar_on_interrupt

enum { BUFFER_ALIGNMENT = 256 };

extern char cbar_device_memory[], cbar_device_memory_end[];

static size_t allocated;
static unsigned next_job;

bool cbar_init(void) {
  const uint32_t id = cbar_put(CBAR_ID_MAGIC, CBAR_ID_MAGIC_VALUE) | cbar_put(CBAR_ID_VERSION, CBAR_ID_VERSION_VALUE);
  if (cbar_read(CBAR_ID) != id) return false;
  cbar_write(CBAR_INTR_ENABLE, CBAR_INTR_ENABLE_FAULT | CBAR_INTR_ENABLE_WATCHDOG);
  cbar_write(CBAR_JOB_INTR_ENABLE, CBAR_JOB_INTR_ENABLE_ENDED | CBAR_JOB_INTR_ENABLE_PREEMPTED |
                                       CBAR_JOB_INTR_ENABLE_FAULTED | CBAR_JOB_INTR_ENABLE_HELD |
                                       CBAR_JOB_INTR_ENABLE_STUCK);
  return true;
}

static uint32_t acknowledge(uintptr_t state, uintptr_t enable) {
  const uint32_t pending = cbar_read(state) & cbar_read(enable);
  if (pending != 0) cbar_write(state, pending);
  return pending;
}

void cbar_on_external_interrupt(void) {
  const uint32_t barrier = acknowledge(CBAR_INTR_STATE, CBAR_INTR_ENABLE);
  const uint32_t dispatcher = acknowledge(CBAR_JOB_INTR_STATE, CBAR_JOB_INTR_ENABLE);
  ++cbar_running_handlers;
  if (cbar_on_interrupt) cbar_on_interrupt(barrier, dispatcher);
  --cbar_running_handlers;
}

/* Buffers */

static void* reserve(size_t bytes) {
  CBAR_ATOMIC;
  if (bytes > (size_t)(cbar_device_memory_end - cbar_device_memory) - allocated) return NULL;
  char* buffer = cbar_device_memory + allocated;
  allocated += (bytes + BUFFER_ALIGNMENT - 1) / BUFFER_ALIGNMENT * BUFFER_ALIGNMENT;
  return buffer;
}

void* cbar_alloc(size_t bytes) {
  void* buffer = reserve(bytes);
  return buffer != NULL ? memset(buffer, 0, bytes) : NULL;
}

void cbar_free_all(void) { allocated = 0; }

/* Jobs */

static uint32_t read_job(int job) {
  assert(job >= 0 && job < CBAR_JOB_COUNT);
  return cbar_read(CBAR_JOB(job));
}

static void command(int job, enum cbar_command_action action) {
  assert(job >= 0 && job < CBAR_JOB_COUNT);
  /* The dispatcher and the kernel read what the firmware has written to memory. */
  __asm__ volatile("fence" : : : "memory");
  cbar_write(CBAR_COMMAND, cbar_put(CBAR_COMMAND_JOB, job) | cbar_put(CBAR_COMMAND_ACTION, action));
}

static void write_shape(uintptr_t address, struct cbar_shape shape) {
  cbar_write(address, shape.x);
  cbar_write(address + 4, shape.y);
  cbar_write(address + 8, shape.z);
}

static bool has_stopped(void* job) {
  const enum cbar_job_state state = cbar_job_state(*(int*)job);
  return state != CBAR_JOB_STATE_QUEUED && state != CBAR_JOB_STATE_RUNNING;
}

static bool is_free(void* job) {
  const enum cbar_job_state state = cbar_job_state(*(int*)job);
  return state == CBAR_JOB_STATE_UNUSED || state >= CBAR_JOB_STATE_DONE;
}

static bool needs_attention(void* job) {
  return has_stopped(job) || read_job(*(int*)job) & (CBAR_JOB_HELD | CBAR_JOB_STUCK) ||
         cbar_read(CBAR_WATCHDOG_STATUS) != 0;
}

static int find_free_job(void) {
  for (unsigned tries = 0; tries < CBAR_JOB_COUNT; ++tries) {
    int job = next_job++ % CBAR_JOB_COUNT;
    if (is_free(&job)) return job;
  }
  return -1;
}

int cbar_launch(const struct cbar_launch* launch) {
  CBAR_ATOMIC;
  const int job = find_free_job();
  if (job < 0) return job;
  cbar_write(CBAR_LAUNCH_NAME, (uintptr_t)launch->kernel);
  cbar_write(CBAR_LAUNCH_ARGUMENTS, (uintptr_t)launch->arguments);
  cbar_write(CBAR_LAUNCH_ARGUMENT_COUNT, launch->argument_count);
  cbar_write(CBAR_LAUNCH_SHARED, launch->shared_bytes);
  write_shape(CBAR_LAUNCH_GRID(0), launch->grid);
  write_shape(CBAR_LAUNCH_BLOCK(0), launch->block);
  write_shape(CBAR_LAUNCH_CLUSTER(0), launch->cluster);
  cbar_write(CBAR_LAUNCH_OPTIONS, cbar_put(CBAR_LAUNCH_OPTIONS_GROUP, launch->group) |
                                      cbar_put(CBAR_LAUNCH_OPTIONS_PRIORITY, launch->priority) |
                                      cbar_put(CBAR_LAUNCH_OPTIONS_COOPERATIVE, launch->cooperative));
  command(job, CBAR_COMMAND_ACTION_LAUNCH);
  return job;
}

enum cbar_job_state cbar_job_state(int job) { return cbar_get(read_job(job), CBAR_JOB_STATE); }

int cbar_job_cluster(int job) {
  const uint32_t status = read_job(job);
  return status & CBAR_JOB_RESIDENT ? (int)cbar_get(status, CBAR_JOB_CLUSTER) : -1;
}

enum cbar_job_state cbar_wait(int job) {
  cbar_sleep_until(needs_attention, &job);
  return cbar_job_state(job);
}

enum cbar_job_state cbar_preempt(int job) {
  command(job, CBAR_COMMAND_ACTION_PREEMPT);
  cbar_sleep_until(has_stopped, &job);
  return cbar_job_state(job);
}

enum cbar_job_state cbar_kill(int job) {
  command(job, CBAR_COMMAND_ACTION_KILL);
  cbar_sleep_until(is_free, &job);
  return cbar_job_state(job);
}

void cbar_resume(int job) { command(job, CBAR_COMMAND_ACTION_RESUME); }

const char* cbar_state_name(enum cbar_job_state state) { return (const char* const[])CBAR_JOB_STATE_NAMES[state]; }

/* The job watchdog */

void cbar_watch_jobs(uint32_t period) { cbar_write(CBAR_JOB_WATCHDOG, period); }

bool cbar_take_stuck(struct cbar_stuck* stuck) {
  CBAR_ATOMIC;
  for (int job = 0; job < CBAR_JOB_COUNT; ++job) {
    if (!(read_job(job) & CBAR_JOB_STUCK)) continue;
    const uint32_t bark = cbar_read(CBAR_JOB_BARK(job));
    *stuck = (struct cbar_stuck){.job = job,
                                 .place = {cbar_get(bark, CBAR_JOB_BARK_SM), cbar_get(bark, CBAR_JOB_BARK_SLOT)},
                                 .warp = cbar_get(bark, CBAR_JOB_BARK_WARP),
                                 .on_mbarrier = bark & CBAR_JOB_BARK_MBARRIER};
    command(job, CBAR_COMMAND_ACTION_WATCH);
    return true;
  }
  return false;
}

/* Holding */

static bool is_held(int job) { return read_job(job) & CBAR_JOB_HELD; }
static bool is_held_or_stopped(void* job) { return is_held(*(int*)job) || has_stopped(job); }

/* A cluster that is starting is held when it has started. */
bool cbar_hold(int job) {
  do {
    command(job, CBAR_COMMAND_ACTION_HOLD);
  } while (!is_held(job) && cbar_job_cluster(job) >= 0);
  return is_held(job);
}

bool cbar_held_cluster(int job, unsigned index, struct cbar_seats* cluster) {
  CBAR_ATOMIC;
  for (unsigned rank = 0; rank == 0 || rank < cluster->size; ++rank) {
    cbar_write(CBAR_HELD_SELECT, cbar_put(CBAR_HELD_SELECT_JOB, job) | cbar_put(CBAR_HELD_SELECT_CLUSTER, index) |
                                     cbar_put(CBAR_HELD_SELECT_RANK, rank));
    const uint32_t block = cbar_read(CBAR_HELD_BLOCK);
    if (!(block & CBAR_HELD_BLOCK_VALID)) return false;
    const uint32_t place = cbar_read(CBAR_HELD_PLACE);
    cluster->id = cbar_get(place, CBAR_HELD_PLACE_CLUSTER);
    cluster->size = cbar_get(place, CBAR_HELD_PLACE_CLUSTER_SIZE);
    cluster->group_size = cbar_get(place, CBAR_HELD_PLACE_GROUP_SIZE);
    cluster->blocks[rank] =
        (struct cbar_seat){.place = {cbar_get(block, CBAR_HELD_BLOCK_SM), cbar_get(block, CBAR_HELD_BLOCK_SLOT)},
                           .warps = cbar_read64(CBAR_HELD_WARPS),
                           .number = cbar_read(CBAR_HELD_NUMBER)};
  }
  return true;
}

void cbar_release(int job) { command(job, CBAR_COMMAND_ACTION_RELEASE); }

bool cbar_swap_out(int job, struct cbar_context* context) {
  if (cbar_job_state(job) == CBAR_JOB_STATE_FAULTED || !cbar_hold(job)) return false;
  struct cbar_seats cluster;
  context->count = context->clusters = 0;
  for (unsigned index = 0; cbar_held_cluster(job, index, &cluster); ++index) {
    cbar_freeze(&cluster);
    cbar_save(&cluster, context);
  }
  /* An operation that was on its way may have faulted since, and such a cluster cannot be thawed. */
  const bool faulted = cbar_job_state(job) == CBAR_JOB_STATE_FAULTED;
  const bool leaves = faulted || context->count <= context->room;
  for (unsigned index = 0; cbar_held_cluster(job, index, &cluster); ++index)
    (leaves ? cbar_vacate : cbar_thaw)(&cluster);
  cbar_release(job);
  if (leaves) cbar_sleep_until(has_stopped, &job);
  return leaves && !faulted;
}

void cbar_swap_in(int job, const struct cbar_context* context) {
  cbar_resume(job);
  struct cbar_seats cluster;
  for (unsigned restored = 0; restored < context->clusters; cbar_release(job)) {
    cbar_sleep_until(is_held_or_stopped, &job);
    if (!is_held(job)) return;
    for (unsigned index = 0; cbar_held_cluster(job, index, &cluster); ++index, ++restored) {
      cbar_restore(&cluster, context);
      cbar_thaw(&cluster);
    }
  }
}
