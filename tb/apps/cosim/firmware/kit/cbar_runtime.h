/* What firmware has in place of a C library: registers, the console, time, traps and the end of the run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cbar_registers.h"

static inline uint32_t cbar_read(uintptr_t address) { return *(volatile uint32_t*)address; }
static inline void cbar_write(uintptr_t address, uint32_t value) { *(volatile uint32_t*)address = value; }

/* From a register's value to a field's, and back. */
static inline uint32_t cbar_get(uint32_t value, uint32_t field) { return (value & field) / (field & -field); }
static inline uint32_t cbar_put(uint32_t field, uint32_t value) { return value * (field & -field) & field; }

/* Reads both words of a register, again if the high one changes meanwhile. */
uint64_t cbar_read64(uintptr_t address);

/* Knows %c, %s, %d, %u, %x and %%, with a width, 0 to pad with zeros, and l or ll. */
__attribute__((format(printf, 1, 2))) void cbar_printf(const char* format, ...);

/* Ends the run, as returning from main does. Any status but 0 is a failure. */
_Noreturn void cbar_exit(int status);

uint64_t cbar_time(void);
void cbar_sleep(uint64_t cycles);

/* Enables interrupts, and sleeps between them until `done` is true. No interrupt is lost between test and sleep. */
void cbar_sleep_until(bool (*done)(void* context), void* context);

/* Define this to handle exceptions. It returns the address at which to go on. Without it, one ends the run. */
uintptr_t cbar_on_exception(uint32_t cause, uintptr_t pc, uint32_t value);

/* The driver's handler of the external interrupt. */
void cbar_on_external_interrupt(void);

/* The compiler may call these of its own accord. */
void* memset(void* to, int byte, size_t bytes);
void* memcpy(void* to, const void* from, size_t bytes);
void* memmove(void* to, const void* from, size_t bytes);
int memcmp(const void* left, const void* right, size_t bytes);
