// The passes between decoding a function and running it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tb/harness/ptx/link/function_builder.h"

namespace cbar {

using PtxGraph = std::vector<std::vector<std::uint32_t>>;  // each node's successors

// The strongly connected components that node 0 can reach, each sorted. Every edge between two leads to a later one,
// and within that rule lower nodes come first.
std::vector<std::vector<std::uint32_t>> ordered_components(const PtxGraph& graph);

// Drops what cannot be reached, and orders the rest as LaneGroups needs it: each loop is one run of operations that
// ends in its only edge back, and every other edge leads forward. False if loops nest too deeply.
bool order_for_reconvergence(PtxBody& body);

// Fuses multiplications with the additions that use them, where NVIDIA's assembler does.
void fuse_multiply_adds(PtxBody& body);

// Sets PtxFlags::unread. Registers must not yet share places.
void mark_unread_results(PtxBody& body);

// Where each register goes, counted from the function's first row or first predicate. Registers that are never live
// together share a place, which keeps a warp within few cache lines.
std::vector<std::uint32_t> allocate_registers(const PtxBody& body, PtxRoutine& routine);

// For each operation, the PC of the first of the run that it is in. Control enters a run only at its first operation.
std::vector<std::uint32_t> straight_runs(const PtxBody& body);

}  // namespace cbar
