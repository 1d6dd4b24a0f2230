/* The demonstration: five things that firmware does with the barrier hardware, each checked. It prints no times, so
 * its output is the same on every engine. */
#include "cbar.h"

enum { BLOCKS = 4, GROUP = 2, THREADS = 64, POLL_CYCLES = 500, POLLS = 200, WATCHDOG_CYCLES = 5000 };

/* A launch, with its buffers. */
struct run {
  int job;
  uint32_t* data;
  volatile uint32_t* gates;
};

static volatile unsigned job_interrupts, watchdog_interrupts;

void cbar_on_interrupt(uint32_t barrier, uint32_t dispatcher) {
  (void)barrier;
  if (dispatcher & CBAR_JOB_INTR_STATE_ENDED) ++job_interrupts;
  if (dispatcher & CBAR_JOB_INTR_STATE_STUCK) ++watchdog_interrupts;
}

static void expect(bool holds, const char* what) {
  if (holds) return;
  cbar_printf("   FAILED: %s\n", what);
  cbar_exit(1);
}

static int launch(const char* kernel, uint64_t first, uint64_t second) {
  const uint64_t arguments[] = {first, second};
  return cbar_launch(&(struct cbar_launch){.kernel = kernel,
                                           .grid = {BLOCKS},
                                           .block = {THREADS},
                                           .cluster = {BLOCKS},
                                           .group = GROUP,
                                           .arguments = arguments,
                                           .argument_count = 2});
}

static uint32_t* squares(void) {
  uint32_t* data = cbar_alloc(BLOCKS * THREADS * sizeof *data);
  for (unsigned at = 0; at < BLOCKS * THREADS; ++at) data[at] = at * at;
  return data;
}

static struct run start_ring(unsigned steps) {
  struct run run = {.data = squares()};
  run.job = launch("ring", (uintptr_t)run.data, steps);
  return run;
}

static struct run start_gated(void) {
  struct run run = {.data = squares(), .gates = cbar_alloc((BLOCKS + 1) * sizeof *run.gates)};
  run.job = launch("gated", (uintptr_t)run.data, (uintptr_t)run.gates);
  return run;
}

static void open_gates(struct run run, unsigned count) {
  for (unsigned gate = 0; gate < count; ++gate) run.gates[gate] = 1;
}

static void finish(struct run run, unsigned steps) {
  if (run.gates) open_gates(run, BLOCKS + 1);
  expect(cbar_wait(run.job) == CBAR_JOB_STATE_DONE, "the kernel ends");
  uint32_t sum = 0;
  for (unsigned at = 0; at < BLOCKS * THREADS; ++at) {
    const unsigned source = (at + steps * THREADS) % (BLOCKS * THREADS);
    expect(run.data[at] == source * source + steps, "the data has gone round the ring");
    sum += run.data[at];
  }
  cbar_printf("   job %d is done, and its %d words are right (sum %lu)\n", run.job, BLOCKS * THREADS, sum);
}

/* Polls until the job's cluster has ended some rounds, and exactly these ranks have arrived in the next. */
static struct cbar_cluster await(int job, unsigned rounds, unsigned ranks) {
  for (unsigned poll = 0;; ++poll) {
    expect(poll < POLLS, "the blocks arrive");
    cbar_sleep(POLL_CYCLES);
    const int id = cbar_job_cluster(job);
    if (id < 0) continue;
    const struct cbar_cluster cluster = cbar_read_cluster(id);
    if (cluster.arrived == ranks && cbar_read_block(cluster.places[0]).rounds == rounds) return cluster;
  }
}

static void show_groups(const char* when, struct cbar_cluster cluster, unsigned begun, unsigned complete) {
  cbar_printf("   %s:", when);
  for (unsigned group = 0; group < cluster.size / cluster.group_size; ++group) {
    const bool all = cluster.groups_complete >> group & 1;
    const bool some = cluster.groups_begun >> group & 1;
    cbar_printf("%s group %u %s", group > 0 ? "," : "", group, all ? "all" : some ? "some" : "none");
  }
  cbar_printf("\n");
  expect(cluster.groups_begun == begun && cluster.groups_complete == complete, "the groups' status");
}

static void launch_and_sleep(void) {
  cbar_printf("1. Launch a cluster, and sleep until its interrupt\n");
  finish(start_ring(5), 5);
  expect(job_interrupts == 1, "one interrupt");
}

static void watch_a_round(void) {
  cbar_printf("2. Watch the groups arrive\n");
  const struct run run = start_gated();
  show_groups("no gate open", await(run.job, 0, 0x0), 0x0, 0x0);
  open_gates(run, 1);
  show_groups("1 gate open", await(run.job, 0, 0x1), 0x1, 0x0);
  open_gates(run, 3);
  show_groups("3 gates open", await(run.job, 0, 0x7), 0x3, 0x1);
  open_gates(run, 4);
  await(run.job, 2, 0x0);
  cbar_printf("   4 gates open: all have arrived, and the barrier has opened\n");
  finish(run, 1);
}

static void preempt_at_a_barrier(void) {
  cbar_printf("3. Preempt a cluster at its barrier\n");
  const struct run run = start_gated();
  open_gates(run, 3);
  const struct cbar_cluster before = await(run.job, 0, 0x7);
  show_groups("before", before, 0x3, 0x1);
  expect(cbar_preempt(run.job) == CBAR_JOB_STATE_PREEMPTED, "the job is preempted");
  for (unsigned rank = 0; rank < BLOCKS; ++rank) expect(!cbar_read_block(before.places[rank]).occupied, "free slots");
  cbar_printf("   job %d is preempted, and its slots are free\n", run.job);
  finish(start_ring(2), 2);
  cbar_resume(run.job);
  show_groups("resumed", await(run.job, 0, 0x7), 0x3, 0x1);
  finish(run, 1);
}

/* Prints each live warp that has not arrived at the cluster barrier, and where it is. Returns how many there are. */
static unsigned print_missing(struct cbar_block block) {
  unsigned missing = 0;
  for (uint64_t warps = block.live & ~block.arrived; warps != 0; warps &= warps - 1, ++missing) {
    const uint64_t warp = warps & -warps;
    cbar_printf("   missing: warp %d of rank %u", __builtin_popcountll(block.warps & (warp - 1)), block.rank);
    for (unsigned id = 0; id < CBAR_NAMED_COUNT; ++id) {
      const struct cbar_named named = block.named[id];
      if (!(named.waiters & warp)) continue;
      cbar_printf(", which waits at barrier %u with %u of %u warps", id, named.arrivals, named.target);
    }
    cbar_printf("\n");
  }
  return missing;
}

static bool holds_place(const struct cbar_cluster* cluster, struct cbar_place place) {
  for (unsigned rank = 0; rank < cluster->size; ++rank) {
    if (cluster->places[rank].sm == place.sm && cluster->places[rank].slot == place.slot) return true;
  }
  return false;
}

static void recover_from_a_deadlock(void) {
  cbar_printf("4. Find and kill a deadlock\n");
  cbar_watch_jobs(WATCHDOG_CYCLES);
  const int job = launch("stuck", 2, 1);
  struct cbar_stuck bark;
  expect(cbar_wait(job) == CBAR_JOB_STATE_RUNNING && watchdog_interrupts == 1, "the watchdog interrupts");
  cbar_watch_jobs(0);
  expect(cbar_take_stuck(&bark) && bark.job == job, "the watchdog names the job");

  const struct cbar_cluster stuck = cbar_read_cluster(cbar_read_block(bark.place).cluster);
  cbar_printf("   the watchdog has barked: %d of %u blocks have arrived\n", __builtin_popcount(stuck.arrived),
              stuck.size);
  unsigned missing = 0;
  for (unsigned rank = 0; rank < stuck.size; ++rank) missing += print_missing(cbar_read_block(stuck.places[rank]));
  expect(missing == 1 && stuck.arrived == 0xb, "one warp of rank 2 is missing");
  expect(cbar_kill(job) == CBAR_JOB_STATE_KILLED, "the job is killed");

  const struct run run = start_gated();
  const struct cbar_cluster next = await(run.job, 0, 0x0);
  for (unsigned rank = 0; rank < BLOCKS; ++rank) expect(holds_place(&stuck, next.places[rank]), "the same slots");
  cbar_printf("   job %d is killed, and job %d has its slots\n", job, run.job);
  finish(run, 1);
}

static void preempt_by_hand(void) {
  cbar_printf("5. Preempt a cluster through the barrier registers\n");
  const struct run run = start_gated();
  open_gates(run, 3);
  show_groups("before", await(run.job, 0, 0x7), 0x3, 0x1);
  struct cbar_word words[32];
  struct cbar_context context = {words, sizeof words / sizeof *words};
  expect(cbar_swap_out(run.job, &context), "the job is saved");
  cbar_printf("   job %d is %s, and the firmware has its %u words of barrier state\n", run.job,
              cbar_state_name(cbar_job_state(run.job)), context.count);
  finish(start_ring(2), 2);
  cbar_swap_in(run.job, &context);
  show_groups("restored", await(run.job, 0, 0x7), 0x3, 0x1);
  finish(run, 1);
}

int main(void) {
  expect(cbar_init(), "the device is there");
  const struct cbar_sizes sizes = cbar_read_sizes();
  cbar_printf("cbar: %u SMs, each with %u slots and %u warps\n", sizes.sms, sizes.slots, sizes.warps);
  launch_and_sleep();
  watch_a_round();
  preempt_at_a_barrier();
  recover_from_a_deadlock();
  preempt_by_hand();
  cbar_printf("All checks passed.\n");
  return 0;
}
