/* A driver that is nothing but bugs: it reads and writes registers at random, between launches that are nearly right.
 */
#include "scenario.h"

static volatile char seed[16] = "the random seed";
static uint32_t state, errors;

static uint32_t below(uint32_t limit) {
  state = state * 1664525 + 1013904223;
  return (uint64_t)(state ^ state >> 15) * 2654435761u % (limit != 0 ? limit : 1ull << 32);
}

__attribute__((interrupt("machine"), aligned(4))) static void skip_instruction(void) {
  uintptr_t pc;
  __asm__ volatile("csrr %0, mepc" : "=r"(pc));
  __asm__ volatile("csrw mepc, %0" : : "r"(pc + ((*(uint16_t*)pc & 3) == 3 ? 4 : 2)));
  ++errors;
}

static uint32_t any_value(void) {
  static const uint32_t edges[] = {0,          1,          32,         1024,       65535,     0x7fffffff,
                                   UINT32_MAX, 0x80000000, 0x80fffffc, 0x90000000, 0x9ffffffc};
  const uint32_t values[] = {below(5), below(64), 1u << below(32), below(0), edges[below(sizeof edges / 4)]};
  return values[below(5)];
}

static uintptr_t any_address(void) {
  const uintptr_t words[] = {CBAR_BARRIER_BASE + 4 * below(64), CBAR_DISPATCHER_BASE + 4 * below(32),
                             CBAR_BARRIER_BASE + 4 * below(2048)};
  return words[below(3)] + (below(50) == 0 ? below(4) : 0);
}

static void command(unsigned action) {
  cbar_write(CBAR_COMMAND, cbar_put(CBAR_COMMAND_JOB, below(6)) | cbar_put(CBAR_COMMAND_ACTION, action));
}

static void describe_a_launch(void) {
  static const char* const kernels[] = {"store", "bad_id", "poll", "wait_for_nobody"};
  static uint64_t argument;
  const unsigned kernel = below(4);
  argument = kernel == 1 ? below(20) : below(8) != 0 ? 0x90000000 + 4 * below(4) : any_value();
  const uint32_t cluster = 1 << below(3);
  cbar_write(CBAR_LAUNCH_NAME, (uintptr_t)kernels[kernel]);
  cbar_write(CBAR_LAUNCH_ARGUMENTS, (uintptr_t)&argument);
  cbar_write(CBAR_LAUNCH_ARGUMENT_COUNT, kernel != 3);
  for (uintptr_t at = CBAR_LAUNCH_SHARED; at < CBAR_LAUNCH_OPTIONS; at += 4) cbar_write(at, 0);
  cbar_write(CBAR_LAUNCH_GRID(0), cluster * (1 + below(3)));
  cbar_write(CBAR_LAUNCH_BLOCK(0), 1 + below(below(8) == 0 ? 1024 : 100));
  cbar_write(CBAR_LAUNCH_CLUSTER(0), cluster);
  cbar_write(CBAR_LAUNCH_OPTIONS, below(0) & 0x10301);
  if (below(3) == 0) cbar_write(CBAR_LAUNCH_NAME + 4 * below(17), any_value());
}

/* Gives a command to the blocks of a held cluster, or to most of them. */
static void control(void) {
  const unsigned job = below(6), kind = below(8);
  for (unsigned rank = 0; rank < 4; rank += 1 + (below(10) == 0)) {
    cbar_write(CBAR_HELD_SELECT, cbar_put(CBAR_HELD_SELECT_JOB, job) | cbar_put(CBAR_HELD_SELECT_RANK, rank));
    cbar_write(CBAR_CONTROL_SELECT, cbar_read(CBAR_HELD_BLOCK) | (below(2) == 0 ? below(0) & 0x3f3ff000 : 0));
    cbar_write(CBAR_CONTROL_PLACE, cbar_read(CBAR_HELD_PLACE));
    cbar_write64(CBAR_CONTROL_WARPS, cbar_read64(CBAR_HELD_WARPS));
    cbar_write(CBAR_CONTROL_COMMAND, kind);
  }
}

SCENARIO(acts_at_random) {
  __asm__ volatile("csrw mtvec, %0" : : "r"(skip_instruction));
  for (const volatile char* at = seed; *at; ++at) state = state * 31 + *at;
  for (unsigned step = 0; step < 500; ++step) {
    const unsigned choice = below(20);
    if (choice < 5) cbar_write(any_address(), any_value());
    if (choice == 5) cbar_read(any_address());
    if (choice == 6) *(volatile uint8_t*)any_address() = any_value();
    if (choice == 7 || choice == 8) describe_a_launch();
    if (choice >= 7 && choice <= 9) command(CBAR_COMMAND_ACTION_LAUNCH);
    if (choice >= 10 && choice < 16) command(below(8));
    if (choice >= 16) control();
  }
  cbar_printf("%lu bus errors\n", errors);
}
