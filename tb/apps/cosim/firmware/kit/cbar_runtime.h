/* The platform under the driver and the C library: registers, time, interrupts and the end of the run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cbar_registers.h"

#ifdef __cplusplus
extern "C" {
#else
/* These alone of <string.h>, so that firmware may have functions of its own by the other names. */
void* memset(void* to, int byte, size_t bytes);
void* memcpy(void* to, const void* from, size_t bytes);
void* memmove(void* to, const void* from, size_t bytes);
int memcmp(const void* left, const void* right, size_t bytes);
#endif

#ifdef CBAR_OWN_BUS /* The platform's registers are not in this program's address space. */
uint32_t cbar_read(uintptr_t address);
void cbar_write(uintptr_t address, uint32_t value);
#else
static inline uint32_t cbar_read(uintptr_t address) { return *(volatile uint32_t*)address; }
static inline void cbar_write(uintptr_t address, uint32_t value) { *(volatile uint32_t*)address = value; }
#endif

/* From a register's value to a field's, and back. */
static inline uint32_t cbar_get(uint32_t value, uint32_t field) { return (value & field) / (field & -field); }
static inline uint32_t cbar_put(uint32_t field, uint32_t value) { return value * (field & -field) & field; }

/* For a register of two words. A read is made again if the high one changes meanwhile. */
uint64_t cbar_read64(uintptr_t address);
void cbar_write64(uintptr_t address, uint64_t value);

/* The C library's printf, to the console. */
__attribute__((format(printf, 1, 2))) void cbar_printf(const char* format, ...);

/* Ends the run at once. Any status but 0 is a failure. */
__attribute__((noreturn)) void cbar_exit(int status);

uint64_t cbar_time(void);
void cbar_sleep(uint64_t cycles);

/* Sleeps between interrupts until `done` is true, and loses none between test and sleep. It leaves interrupts on,
 * except in a handler: there they wait until the handler returns. */
void cbar_sleep_until(bool (*done)(void* context), void* context);

/* Turns interrupts on, and calls cbar_on_timer every `period` cycles, or not at all for 0. A missed call is left out.
 */
void cbar_set_timer(uint64_t period);
void cbar_on_timer(void);

/* Give the result of the first to the second. */
bool cbar_disable_interrupts(void);
void cbar_restore_interrupts(bool enabled);

/* Define this to handle exceptions. It returns the address at which to go on. Without it, one ends the run. */
uintptr_t cbar_on_exception(uint32_t cause, uintptr_t pc, uint32_t value);

/* The driver's handler of the external interrupt. An operating system with its own trap vector calls it. */
void cbar_on_external_interrupt(void);
extern unsigned cbar_running_handlers;

#ifdef __cplusplus
}
#endif
