// The C side of cbar_dpi_pkg.sv. It needs neither svdpi.h nor SystemC, so one library serves any simulator.
// A function that returns a string returns an error, or an empty string.
#pragma once

#include <cstdint>

extern "C" {

// For one instance of cbar_monitor or cbar_predictor. A negative group has no scoreboard. An error in the arguments is
// returned at the first edge. `switches` has a bit for each of kOptionSwitches.
void* cbar_open(const char* name, int group, int predict, int lanes, int warps, int slots, int block_warps,
                int switches, int queue_depth, int sync_masks, int input_bits, int output_bits);
void cbar_close(void* unit);

// Checks what a unit shows at a clock edge.
const char* cbar_check(void* unit, const std::uint32_t* inputs, const std::uint32_t* outputs);
// Gives what the model shows after a clock edge.
const char* cbar_predict(void* unit, const std::uint32_t* inputs, std::uint32_t* outputs);

// Checks the cycles before `time`, at the end of the simulation.
const char* cbar_finish(void* unit, std::uint32_t time);
// Writes the coverage as `cbar regress` does: a line for each point, with its name, a tab and the groups that hit it.
const char* cbar_write_coverage(void* unit, const char* path);
}
