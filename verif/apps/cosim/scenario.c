#include "scenario.h"

extern struct scenario __start_scenarios[], __stop_scenarios[];

static volatile char chosen[32] = "the name of the scenario";

int main(void) {
  if (!cbar_init()) return 100;
  for (const struct scenario* scenario = __start_scenarios; scenario != __stop_scenarios; ++scenario) {
    if (memcmp(scenario->name, (const char*)chosen, sizeof chosen) != 0) continue;
    scenario->run();
    return 0;
  }
  return 101;
}
