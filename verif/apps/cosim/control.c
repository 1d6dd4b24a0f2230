/* Scenarios in which firmware commands the barrier units itself, and those of the job watchdog. */
#include "scenario.h"

enum { ROUNDS = 12, THREADS = 64, ROOM = 1024, PERIOD = 4000 };

static struct cbar_word* const words = (struct cbar_word*)0x98000000; /* In device memory, which nobody need clear. */

static int launch_mixed(uint32_t* sum, uint32_t blocks, uint32_t shared_bytes) {
  return cbar_launch(&(struct cbar_launch){.kernel = "mixed",
                                           .grid = {blocks},
                                           .block = {THREADS},
                                           .cluster = {2},
                                           .arguments = (uint64_t[]){(uintptr_t)sum, ROUNDS},
                                           .argument_count = 2,
                                           .shared_bytes = shared_bytes});
}

static void finish_mixed(int job, const uint32_t* sum, uint32_t blocks) {
  print_state(cbar_wait(job));
  cbar_printf("the sum is %s\n", *sum == blocks * THREADS * ROUNDS * (THREADS + 1) ? "right" : "wrong");
}

static int hold_a_waiter(struct cbar_seats* cluster) {
  const int job = launch("wait_for_nobody", NULL, 0);
  cbar_sleep(500);
  cbar_hold(job);
  cbar_held_cluster(job, 0, cluster);
  return job;
}

SCENARIO(swaps_again_and_again) {
  uint32_t* sum = cbar_alloc(sizeof *sum);
  const int job = launch_mixed(sum, 4, 0);
  struct cbar_context context = {words, ROOM};
  unsigned parts = 0;
  for (unsigned turn = 0; cbar_sleep(turn * 37 % 200), cbar_swap_out(job, &context); ++turn) {
    for (size_t at = 0; at < context.count; ++at) parts |= 1 << words[at].part;
    cbar_swap_in(job, &context);
  }
  finish_mixed(job, sum, 4);
  cbar_printf("parts %x\n", parts);
}

/* An SM has room for one block, so the other job takes half of the room, and the clusters come back one by one. */
SCENARIO(swaps_into_less_room) {
  enum { SHARED = 150 << 10 };
  const uint32_t blocks = cbar_read_sizes().sms;
  uint32_t* sums = cbar_alloc(2 * sizeof *sums);
  const int job = launch_mixed(&sums[0], blocks, SHARED);
  cbar_sleep(1000);
  struct cbar_context context = {words, ROOM};
  cbar_swap_out(job, &context);
  print_state(cbar_job_state(job));
  const int other = launch_mixed(&sums[1], 2, SHARED);
  cbar_sleep(100);
  cbar_swap_in(job, &context);
  finish_mixed(other, &sums[1], 2);
  finish_mixed(job, &sums[0], blocks);
}

SCENARIO(has_no_room_for_the_context) {
  uint32_t* sum = cbar_alloc(sizeof *sum);
  const int job = launch_mixed(sum, 2, 0);
  struct cbar_context context = {words, 1};
  unsigned refusals = 0;
  for (; refusals < 5 && (cbar_sleep(300), !cbar_swap_out(job, &context));) refusals += context.count > 1;
  cbar_printf("%u refusals, %s\n", refusals, words[1].data == 0 ? "nothing overwritten" : "overwritten");
  finish_mixed(job, sum, 2);
}

SCENARIO(aborts_a_cluster) {
  struct cbar_seats cluster;
  const int job = hold_a_waiter(&cluster);
  cbar_abort(&cluster);
  cbar_printf("occupied %d, valid %d\n", cbar_read_block(cluster.blocks[1].place).occupied,
              cbar_read_cluster(cluster.id).valid);
  cbar_release(job);
  print_state(cbar_kill(job));
}

/* Failures */

SCENARIO(commands_without_a_hold) {
  struct cbar_seats cluster;
  cbar_release(hold_a_waiter(&cluster));
  cbar_freeze(&cluster);
}

SCENARIO(frees_a_running_block) {
  struct cbar_seats cluster;
  hold_a_waiter(&cluster);
  cbar_vacate(&cluster);
}

SCENARIO(releases_a_frozen_cluster) {
  struct cbar_seats cluster;
  const int job = hold_a_waiter(&cluster);
  cbar_freeze(&cluster);
  cbar_release(job);
}

static void swap_and_spoil(uint64_t flipped, size_t lost) {
  struct cbar_context context = {words, ROOM};
  const int job = launch("wait_for_nobody", NULL, 0);
  cbar_sleep(500);
  cbar_swap_out(job, &context);
  words[1].data ^= flipped;
  context.count -= lost;
  cbar_swap_in(job, &context);
}

SCENARIO(restores_a_wrong_word) { swap_and_spoil(1, 0); }
SCENARIO(restores_too_little) { swap_and_spoil(0, 1); }

/* The job watchdog */

static void print_bark(void) {
  struct cbar_stuck stuck;
  if (!cbar_take_stuck(&stuck)) return cbar_printf("no bark\n");
  cbar_printf("job %d, warp %u, mbarrier %d\n", stuck.job, stuck.warp, stuck.on_mbarrier);
}

SCENARIO(is_stuck_between_time_slices) {
  cbar_watch_jobs(PERIOD);
  const int job = launch("wait_for_nobody", NULL, 0);
  unsigned slices = 0;
  for (; cbar_sleep(PERIOD / 10), !(cbar_read(CBAR_JOB(job)) & CBAR_JOB_STUCK); ++slices) {
    cbar_preempt(job);
    cbar_sleep(PERIOD);
    cbar_resume(job);
  }
  cbar_printf("%s\n", slices >= 5 && slices <= 15 ? "in time" : "too early or late");
  print_bark();
}

SCENARIO(is_stuck_on_an_mbarrier) {
  cbar_watch_jobs(PERIOD);
  uint32_t* sum = cbar_alloc(sizeof *sum);
  const int honest = launch_mixed(sum, 2, 0);
  const int job = launch("wait_for_mbarrier", NULL, 0);
  finish_mixed(honest, sum, 2);
  for (unsigned bark = 0; bark < 2; ++bark) {
    print_state(cbar_wait(job));
    print_bark();
    print_bark();
  }
}

SCENARIO(faults_under_the_watchdogs) {
  cbar_watch_jobs(PERIOD);
  cbar_set_watchdog(PERIOD);
  print_state(cbar_wait(launch("fault_late", NULL, 0)));
  cbar_sleep(3 * PERIOD);
  print_bark();
  struct cbar_place place;
  cbar_printf("the barrier block's: %d\n", cbar_take_bark(&place));
}
