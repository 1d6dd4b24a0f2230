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
  cbar_write(CBAR_JOB_INTR_ENABLE,
             CBAR_JOB_INTR_ENABLE_ENDED | CBAR_JOB_INTR_ENABLE_PREEMPTED | CBAR_JOB_INTR_ENABLE_FAULTED);
  return true;
}

struct cbar_sizes cbar_read_sizes(void) {
  const uint32_t device = cbar_read(CBAR_DEVICE_SIZES);
  const uint32_t unit = cbar_read(CBAR_UNIT_SIZES);
  return (struct cbar_sizes){.sms = cbar_get(device, CBAR_DEVICE_SIZES_SMS),
                             .slots = cbar_get(device, CBAR_DEVICE_SIZES_SLOTS),
                             .lanes = cbar_get(unit, CBAR_UNIT_SIZES_LANES),
                             .warps = cbar_get(unit, CBAR_UNIT_SIZES_WARPS),
                             .block_warps = cbar_get(unit, CBAR_UNIT_SIZES_BLOCK_WARPS)};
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

static bool needs_attention(void* job) { return has_stopped(job) || cbar_read(CBAR_WATCHDOG_STATUS) != 0; }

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
