/* For firmware that does one thing, right or wrong. A test chooses which by writing its name into the ELF file. */
#pragma once

#include "cbar.h"

struct scenario {
  char name[32];
  void (*run)(void);
};

#define SCENARIO(name)                                                                             \
  static void name(void);                                                                          \
  __attribute__((used, section("scenarios"))) static struct scenario name##_entry = {#name, name}; \
  static void name(void)

static inline int launch(const char* kernel, const uint64_t* arguments, uint16_t count) {
  return cbar_launch(&(struct cbar_launch){
      .kernel = kernel, .grid = {2}, .block = {64}, .cluster = {2}, .arguments = arguments, .argument_count = count});
}

static inline void print_state(enum cbar_job_state state) { cbar_printf("%s\n", cbar_state_name(state)); }
