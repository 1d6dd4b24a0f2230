#include "cbar_runtime.h"

#include <stdarg.h>
#include <stdio.h>

#pragma weak cbar_on_exception
#pragma weak cbar_on_timer

enum { MSTATUS_MIE = 1 << 3, TIMER_INTERRUPT = 7, EXTERNAL_INTERRUPT = 11 };

unsigned cbar_running_handlers;
static uint64_t timer_period;

uint64_t cbar_read64(uintptr_t address) {
  for (;;) {
    const uint32_t high = cbar_read(address + 4);
    const uint32_t low = cbar_read(address);
    if (cbar_read(address + 4) == high) return (uint64_t)high << 32 | low;
  }
}

void cbar_write64(uintptr_t address, uint64_t value) {
  cbar_write(address, value);
  cbar_write(address + 4, value >> 32);
}

/* What the C library needs: the console and an end. Its files are the host's, by semihosting. */

static int print_character(char character, FILE* file) {
  (void)file;
  cbar_write(CBAR_CONSOLE, (uint8_t)character);
  return (uint8_t)character;
}

static FILE console = FDEV_SETUP_STREAM(print_character, NULL, NULL, _FDEV_SETUP_WRITE);
__attribute__((weak)) FILE *const stdin = &console, *const stdout = &console, *const stderr = &console;

void cbar_printf(const char* format, ...) {
  va_list values;
  va_start(values, format);
  vfprintf(&console, format, values);
  va_end(values);
}

void cbar_exit(int status) {
  for (;;) cbar_write(CBAR_EXIT, status);
}

__attribute__((weak)) void _exit(int status) { cbar_exit(status); }

/* Interrupts */

bool cbar_disable_interrupts(void) {
  uint32_t status;
  __asm__ volatile("csrrc %0, mstatus, %1" : "=r"(status) : "i"(MSTATUS_MIE) : "memory");
  return status & MSTATUS_MIE;
}

void cbar_restore_interrupts(bool enabled) {
  __asm__ volatile("csrs mstatus, %0" : : "r"(enabled ? MSTATUS_MIE : 0) : "memory");
}

/* A pending interrupt ends wfi even while interrupts are off, and is taken when they are on again. In a handler they
 * stay off, so that no handler runs inside another. */
void cbar_sleep_until(bool (*done)(void* context), void* context) {
  __asm__ volatile("csrs mie, %0" : : "r"(1 << TIMER_INTERRUPT | 1 << EXTERNAL_INTERRUPT));
  for (bool finished = false; !finished;) {
    cbar_disable_interrupts();
    finished = done(context);
    if (!finished) __asm__ volatile("wfi");
    cbar_restore_interrupts(cbar_running_handlers == 0);
  }
}

/* Time. A sleep has ALARM, and the timer has the CLINT. */

uint64_t cbar_time(void) { return cbar_read64(CBAR_TIME); }

/* It sets the alarm each time, because a handler may have slept meanwhile. */
static bool has_passed(void* time) {
  cbar_write(CBAR_TIMER, 0);
  if (cbar_time() >= *(uint64_t*)time) return true;
  cbar_write64(CBAR_ALARM, *(uint64_t*)time);
  cbar_write(CBAR_TIMER, CBAR_TIMER_ENABLE);
  return false;
}

void cbar_sleep(uint64_t cycles) {
  uint64_t end;
  if (__builtin_add_overflow(cbar_time(), cycles, &end)) end = UINT64_MAX;
  cbar_sleep_until(has_passed, &end);
}

void cbar_set_timer(uint64_t period) {
  const bool enabled = cbar_disable_interrupts();
  timer_period = period;
  cbar_write64(CBAR_MTIMECMP, period != 0 ? cbar_read64(CBAR_MTIME) + period : UINT64_MAX);
  __asm__ volatile("csrs mie, %0" : : "r"(1 << TIMER_INTERRUPT));
  cbar_restore_interrupts(enabled || (period != 0 && cbar_running_handlers == 0));
}

static void on_timer_interrupt(void) {
  if (cbar_time() >= cbar_read64(CBAR_ALARM)) cbar_write(CBAR_TIMER, 0);
  const uint64_t due = cbar_read64(CBAR_MTIMECMP);
  const uint64_t now = cbar_read64(CBAR_MTIME);
  if (now < due) return;
  cbar_write64(CBAR_MTIMECMP, timer_period != 0 ? now + timer_period - (now - due) % timer_period : UINT64_MAX);
  if (cbar_on_timer) cbar_on_timer();
}

/* Called by cbar_trap. Returns the address at which to go on. */
uintptr_t cbar_handle_trap(int32_t cause, uintptr_t pc, uint32_t value) {
  ++cbar_running_handlers;
  if (cause == INT32_MIN + EXTERNAL_INTERRUPT) {
    cbar_on_external_interrupt();
  } else if (cause == INT32_MIN + TIMER_INTERRUPT) {
    on_timer_interrupt();
  } else if (cbar_on_exception) {
    pc = cbar_on_exception(cause, pc, value);
  } else {
    /* The instruction traps again, now with no handler, and cbar-cosim says where and why. */
    __asm__ volatile("csrw mtvec, zero");
  }
  --cbar_running_handlers;
  return pc;
}
