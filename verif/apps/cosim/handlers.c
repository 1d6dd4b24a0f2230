/* Scenarios in which handlers use the driver while the main program does. */
#include "scenario.h"

static volatile unsigned ticks, done_in_handler, depth, deepest;
static void (*on_tick)(void);

void cbar_on_timer(void) {
  if (++depth > deepest) deepest = depth;
  ++ticks;
  if (on_tick) on_tick();
  --depth;
}

static void add_and_wait(void) {
  uint32_t* sum = cbar_alloc(sizeof *sum);
  const uint32_t triple[] = {0, 0, 0};
  const int job = launch("add_up", (uint64_t[]){(uintptr_t)sum, 3, (uintptr_t)triple, 0}, 4);
  cbar_sleep(50);
  if (cbar_wait(job) == CBAR_JOB_STATE_DONE && *sum == 3 * 128) ++done_in_handler;
  cbar_read_block((struct cbar_place){.sm = 3, .slot = 9});
}

SCENARIO(has_a_periodic_timer) {
  cbar_set_timer(1000);
  cbar_sleep(10500);
  cbar_set_timer(0);
  cbar_sleep(5000);
  cbar_printf("%u ticks\n", ticks);
}

/* The period is prime, so the handler comes at ever other points of the main program's calls. */
SCENARIO(uses_the_driver_in_a_handler) {
  const int stuck = launch("wait_for_nobody", NULL, 0);
  cbar_sleep(1000);
  const struct cbar_place place = cbar_read_cluster(cbar_job_cluster(stuck)).places[0];
  on_tick = add_and_wait;
  cbar_set_timer(5003);
  unsigned wrong = 0;
  while (ticks < 60) {
    uint32_t* word = cbar_alloc(sizeof *word);
    wrong += cbar_wait(launch("store", (uint64_t[]){(uintptr_t)word}, 1)) != CBAR_JOB_STATE_DONE || *word != 1;
    wrong += cbar_read_block(place).named[1].arrivals != 2;
    cbar_sleep(30);
  }
  cbar_set_timer(0);
  cbar_printf("%u wrong here, %u there, depth %u\n", wrong, ticks - done_in_handler, deepest);
}
