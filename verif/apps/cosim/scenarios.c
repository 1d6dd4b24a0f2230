/* Scenarios for the driver, and for firmware that fails. */
#include "scenario.h"

static volatile bool handles_exceptions, exits_in_the_handler;

uintptr_t cbar_on_exception(uint32_t cause, uintptr_t pc, uint32_t value) {
  if (exits_in_the_handler) cbar_exit(1);
  if (!handles_exceptions) {
    __asm__ volatile("csrw mtvec, zero");
    return pc;
  }
  cbar_printf("exception %lu, value %lx\n", cause, cause == 3 ? value - pc : value);
  return pc + ((*(uint16_t*)pc & 3) == 3 ? 4 : 2);
}

/* Failures */

SCENARIO(exits_with_seven) { cbar_exit(7); }
SCENARIO(illegal) { __asm__ volatile("unimp"); }
SCENARIO(breaks) { __asm__ volatile("ebreak"); }
SCENARIO(calls_the_environment) { __asm__ volatile("ecall"); }
SCENARIO(reads_nothing) { cbar_read(0x20000000); }
SCENARIO(reads_reserved) { cbar_read(CBAR_BARRIER_BASE + 0xffc); }
SCENARIO(reads_a_byte) { (void)*(volatile uint8_t*)CBAR_ID; }
SCENARIO(reads_askew) { __asm__ volatile("lw t0, 2(%0)" : : "r"(CBAR_ID) : "t0"); }
SCENARIO(writes_read_only) { cbar_write(CBAR_ID, 0); }
SCENARIO(jumps_away) { ((void (*)(void))CBAR_BARRIER_BASE)(); }
SCENARIO(loses_its_stack) { __asm__ volatile("li sp, 0x80000000; sw zero, -4(sp)"); }
SCENARIO(sleeps_masked) { __asm__ volatile("wfi"); }
SCENARIO(spins) { __asm__ volatile("1: j 1b"); }
SCENARIO(waits_for_a_deadlock) { cbar_wait(launch("wait_for_nobody", NULL, 0)); }
SCENARIO(waits_for_a_poller) { cbar_wait(launch("poll", (uint64_t[]){(uintptr_t)cbar_alloc(4)}, 1)); }
SCENARIO(kills_no_job) { cbar_kill(-1); }
SCENARIO(fails_in_a_handler) { exits_in_the_handler = true, cbar_read(0); }

SCENARIO(spins_loudly) {
  cbar_printf("started\n");
  __asm__ volatile("1: j 1b");
}

SCENARIO(sleeps_beside_a_poller) {
  launch("poll", (uint64_t[]){(uintptr_t)cbar_alloc(4)}, 1);
  cbar_printf("started\n");
  cbar_sleep(1ull << 50);
}

SCENARIO(has_no_vector) {
  __asm__ volatile("csrw mtvec, zero");
  cbar_sleep(100);
}

SCENARIO(launches_a_job_twice) {
  const int job = launch("wait_for_nobody", NULL, 0);
  cbar_write(CBAR_COMMAND, cbar_put(CBAR_COMMAND_JOB, job) | cbar_put(CBAR_COMMAND_ACTION, CBAR_COMMAND_ACTION_LAUNCH));
}

/* Successes */

SCENARIO(prints) {
  cbar_printf("%d|%5d|%05d|%u|%08lx|%llx|%lld|%4s|%c|%%\n", -12, -12, -12, 4000000000u, 0xbeeful, 0x123456789abcdefull,
              INT64_MIN, "ab", 'z');
}

SCENARIO(survives_exceptions) {
  handles_exceptions = true;
  uintptr_t address = 0x20000000;
  __asm__ volatile("lw %0, 0(%0); sw zero, 4(%0); ecall; ebreak; unimp" : "+r"(address) : : "memory");
  cbar_printf("the register is still %x\n", address);
}

SCENARIO(keeps_time) {
  const uint64_t start = cbar_time();
  cbar_sleep(1ull << 33);
  uint32_t cycles, instructions;
  __asm__ volatile("rdcycleh %0; rdinstret %1" : "=r"(cycles), "=r"(instructions));
  cbar_printf("slept %llu thousand, mcycleh %lu, %s\n", (cbar_time() - start) / 1000000 * 1000, cycles,
              instructions < 10000 ? "few instructions" : "many instructions");
}

static volatile uint32_t heard;

void cbar_on_interrupt(uint32_t barrier, uint32_t dispatcher) { heard |= barrier << 8 | dispatcher; }

SCENARIO(is_interrupted_while_busy) {
  cbar_sleep(1);
  cbar_write(CBAR_INTR_TEST, CBAR_INTR_TEST_WATCHDOG);
  cbar_write(CBAR_JOB_INTR_TEST, CBAR_JOB_INTR_TEST_PREEMPTED);
  launch("store", (uint64_t[]){(uintptr_t)cbar_alloc(4)}, 1);
  while (!(heard & CBAR_JOB_INTR_STATE_ENDED)) {
  }
  cbar_printf("heard %lx\n", heard);
}

SCENARIO(passes_arguments) {
  uint32_t* sum = cbar_alloc(sizeof *sum);
  const uint32_t triple[] = {10, 100, 1000};
  print_state(cbar_wait(launch("add_up", (uint64_t[]){(uintptr_t)sum, 1, (uintptr_t)triple, 10000ull << 32}, 4)));
  cbar_printf("sum %lu, no room %d\n", *sum, cbar_alloc(1u << 30) == NULL);
}

SCENARIO(has_launches_refused) {
  print_state(cbar_wait(launch("no_such_kernel", NULL, 0)));
  print_state(cbar_wait(launch("store", NULL, 0)));
  print_state(cbar_wait(launch("store", NULL, 1)));
  print_state(cbar_wait(launch((const char*)CBAR_BARRIER_BASE, NULL, 0)));
  print_state(cbar_wait(cbar_launch(&(struct cbar_launch){.kernel = "wait_for_nobody", .grid = {1}, .block = {2000}})));
}

SCENARIO(handles_faults) {
  const int job = launch("bad_id", (uint64_t[]){16}, 1);
  print_state(cbar_wait(job));
  struct cbar_fault fault;
  while (!cbar_take_fault(&fault)) {
  }
  const struct cbar_block block = cbar_read_block(fault.place);
  cbar_printf("%s in warp %u of rank %u, lanes %llx, frozen %d\n", cbar_fault_name(fault.kind),
              fault.warp - __builtin_ctzll(block.warps), fault.origin, fault.lanes, block.frozen);
  print_state(cbar_kill(job));

  const int stray = launch("store", (uint64_t[]){0x80000000}, 1);
  print_state(cbar_wait(stray));
  cbar_printf("%s\n", cbar_fault_name(cbar_get(cbar_read(CBAR_JOB(stray)), CBAR_JOB_FAULT)));
  print_state(cbar_kill(stray));
  print_state(cbar_wait(launch("bad_id", (uint64_t[]){0}, 1)));
}

SCENARIO(fills_the_queue) {
  int jobs = 0;
  while (launch("wait_for_nobody", NULL, 0) >= 0) ++jobs;
  cbar_printf("%d jobs\n", jobs);
  print_state(cbar_preempt(3));
  print_state(cbar_kill(3));
  print_state(cbar_preempt(3));
  const int job = launch("store", (uint64_t[]){(uintptr_t)cbar_alloc(4)}, 1);
  cbar_printf("job %d\n", job);
  print_state(cbar_wait(job));
}
