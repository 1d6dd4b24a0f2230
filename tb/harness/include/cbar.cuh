// The barrier operations that cbar has and PTX lacks. nvcc turns each into a call to an external function, and cbar
// turns the call into an operation of the barrier unit. A kernel that uses them does not load on a real GPU.
#pragma once

// Describes the cluster round in which the caller has arrived and not yet waited, or else the open round. Never waits.
extern "C" __device__ unsigned cbar_cluster_status();

// 1 if the caller has arrived at the cluster barrier and its wait would return at once. Never waits.
extern "C" __device__ unsigned cbar_cluster_test();

// Waits for all live threads of the caller's group. The cluster's other groups run on.
extern "C" __device__ void cbar_group_sync();

namespace cbar {

// Whether a status shows that a warp of the group has arrived.
__device__ inline bool some_arrived(unsigned status, unsigned group) { return (status >> (16 + group) & 1) != 0; }

// Whether a status shows that no live thread of the group is still to arrive.
__device__ inline bool all_arrived(unsigned status, unsigned group) { return (status >> group & 1) != 0; }

}  // namespace cbar
