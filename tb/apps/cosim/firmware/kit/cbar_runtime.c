#include "cbar_runtime.h"

#include <stdarg.h>

#pragma weak cbar_on_exception

enum { MSTATUS_MIE = 1 << 3, TIMER_INTERRUPT = 7, EXTERNAL_INTERRUPT = 11 };

uint64_t cbar_read64(uintptr_t address) {
  for (;;) {
    const uint32_t high = cbar_read(address + 4);
    const uint32_t low = cbar_read(address);
    if (cbar_read(address + 4) == high) return (uint64_t)high << 32 | low;
  }
}

_Noreturn void cbar_exit(int status) {
  for (;;) cbar_write(CBAR_EXIT, status);
}

/* Traps and time */

__attribute__((interrupt("machine"), aligned(4))) void cbar_trap(void) {
  int32_t cause;
  uintptr_t pc;
  uint32_t value;
  __asm__ volatile("csrr %0, mcause; csrr %1, mepc; csrr %2, mtval" : "=r"(cause), "=r"(pc), "=r"(value));
  if (cause == INT32_MIN + EXTERNAL_INTERRUPT) {
    cbar_on_external_interrupt();
  } else if (cause == INT32_MIN + TIMER_INTERRUPT) {
    cbar_write(CBAR_TIMER, 0);
  } else if (cbar_on_exception) {
    __asm__ volatile("csrw mepc, %0" : : "r"(cbar_on_exception(cause, pc, value)));
  } else {
    /* The instruction traps again, now with no handler, and cbar-cosim says where and why. */
    __asm__ volatile("csrw mtvec, zero");
  }
}

void cbar_sleep_until(bool (*done)(void* context), void* context) {
  __asm__ volatile("csrs mie, %0" : : "r"(1 << TIMER_INTERRUPT | 1 << EXTERNAL_INTERRUPT));
  for (bool finished = false; !finished;) {
    /* A pending interrupt ends wfi even while interrupts are off, and is taken when they are on again. */
    __asm__ volatile("csrc mstatus, %0" : : "i"(MSTATUS_MIE) : "memory");
    finished = done(context);
    if (!finished) __asm__ volatile("wfi");
    __asm__ volatile("csrs mstatus, %0" : : "i"(MSTATUS_MIE) : "memory");
  }
}

uint64_t cbar_time(void) { return cbar_read64(CBAR_TIME); }

static bool has_passed(void* time) { return cbar_time() >= *(uint64_t*)time; }

void cbar_sleep(uint64_t cycles) {
  uint64_t end = cbar_time() + cycles;
  cbar_write(CBAR_TIMER, 0);
  cbar_write(CBAR_ALARM, (uint32_t)end);
  cbar_write(CBAR_ALARM + 4, end >> 32);
  cbar_write(CBAR_TIMER, CBAR_TIMER_ENABLE);
  cbar_sleep_until(has_passed, &end);
}

/* The console */

struct padding {
  char fill;
  int width;
};

static void print_character(char character) { cbar_write(CBAR_CONSOLE, (uint8_t)character); }

static void print_text(const char* text, struct padding padding) {
  for (const char* at = text; *at; ++at) --padding.width;
  if (padding.fill == '0' && *text == '-') print_character(*text++);
  while (padding.width-- > 0) print_character(padding.fill);
  while (*text) print_character(*text++);
}

static void print_number(uint64_t magnitude, bool negative, unsigned base, struct padding padding) {
  char digits[sizeof "-18446744073709551615"] = {0};
  char* first = digits + sizeof digits - 1;
  do {
    *--first = "0123456789abcdef"[magnitude % base];
    magnitude /= base;
  } while (magnitude != 0);
  if (negative) *--first = '-';
  print_text(first, padding);
}

/* Prints one conversion, and returns the format after it. */
static const char* convert(const char* format, va_list* values) {
  struct padding padding = {*format == '0' ? '0' : ' ', 0};
  while (*format >= '0' && *format <= '9') padding.width = 10 * padding.width + *format++ - '0';
  const bool wide = format[0] == 'l' && format[1] == 'l';
  while (*format == 'l') ++format;

  if (*format == 'd') {
    const int64_t value = wide ? va_arg(*values, int64_t) : va_arg(*values, int32_t);
    print_number(value < 0 ? -(uint64_t)value : (uint64_t)value, value < 0, 10, padding);
  } else if (*format == 'u' || *format == 'x') {
    const uint64_t value = wide ? va_arg(*values, uint64_t) : va_arg(*values, uint32_t);
    print_number(value, false, *format == 'x' ? 16 : 10, padding);
  } else if (*format == 's') {
    print_text(va_arg(*values, const char*), padding);
  } else if (*format == 'c') {
    print_character((char)va_arg(*values, int));
  } else {
    print_character('%');
    return *format == '%' ? format + 1 : format;
  }
  return format + 1;
}

void cbar_printf(const char* format, ...) {
  va_list values;
  va_start(values, format);
  while (*format) {
    if (*format == '%') {
      format = convert(format + 1, &values);
    } else {
      print_character(*format++);
    }
  }
  va_end(values);
}

/* Memory */

void* memset(void* to, int byte, size_t bytes) {
  for (size_t at = 0; at < bytes; ++at) ((uint8_t*)to)[at] = byte;
  return to;
}

void* memcpy(void* to, const void* from, size_t bytes) { return memmove(to, from, bytes); }

void* memmove(void* to, const void* from, size_t bytes) {
  const bool forward = (uintptr_t)to < (uintptr_t)from;
  for (size_t step = 0; step < bytes; ++step) {
    const size_t at = forward ? step : bytes - 1 - step;
    ((uint8_t*)to)[at] = ((const uint8_t*)from)[at];
  }
  return to;
}

int memcmp(const void* left, const void* right, size_t bytes) {
  for (size_t at = 0; at < bytes; ++at) {
    const int difference = ((const uint8_t*)left)[at] - ((const uint8_t*)right)[at];
    if (difference != 0) return difference;
  }
  return 0;
}
