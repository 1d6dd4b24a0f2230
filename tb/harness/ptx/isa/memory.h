// Turns a kernel's addresses into host memory. Every access of every instruction is checked here.
#pragma once

#include <cstdint>
#include <optional>

#include "tb/harness/ptx/isa/context.h"

namespace cbar {

class PtxDecoder;

enum class MemoryUse : std::uint8_t { kLoad, kStore, kAtomic, kMbarrier };

// An address, resolved. `space` is never generic, and is kCluster only for another block's shared memory.
struct PtxTarget {
  PtxSpace space = PtxSpace::kGlobal;
  std::uint32_t rank = 0;
  std::uint64_t address = 0;  // global, or an offset into the space
  std::uint8_t* host = nullptr;
  std::uint64_t before = 0;  // how many bytes of the same buffer precede it
  std::uint64_t after = 0;   // and start at it

  bool is_shared() const { return space == PtxSpace::kShared || space == PtxSpace::kCluster; }
};

struct PtxAccess {
  MemoryUse use = MemoryUse::kLoad;
  std::uint32_t bytes = 0;
  std::uint32_t alignment = 1;
};

// Both throw the fault for a bad access. The second names every active lane that has it.
PtxTarget locate(const PtxContext& context, PtxSpace space, std::uint64_t address, unsigned lane, PtxAccess access);
PtxTarget locate(const PtxContext& context, const PtxAddress& address, unsigned lane, PtxAccess access);

// The same for an operand that has to be in some block's shared memory.
PtxTarget locate_shared(const PtxContext& context, const PtxAddress& address, unsigned lane, PtxAccess access);

// The same for an operand of an asynchronous instruction, where .shared never means another block's memory.
PtxTarget locate_async(const PtxContext& context, const PtxAddress& address, unsigned lane, PtxAccess access);

// The mbarrier of a copy. It has to be aligned, and in the block that the copy goes to if that is given.
PtxTarget locate_mbarrier(const PtxContext& context, const PtxAddress& address, unsigned lane,
                          std::optional<std::uint32_t> destination_rank);

// Lanes whose accesses fall into one buffer.
struct PtxBatch {
  RegisterRow offsets;  // from `host`
  std::uint8_t* host = nullptr;
  std::uint32_t lanes = 0;
  PtxSpace space = PtxSpace::kGlobal;
};

// Resolves the access of a load, store or atomic for the first of `lanes`, and for all that go to the same buffer.
void locate_batch(const PtxContext& context, const PtxOp& op, std::uint32_t lanes, MemoryUse use, PtxBatch& batch);

// 32 words in a row, one for each lane, as most kernels arrange.
struct PtxRow {
  std::uint8_t* host = nullptr;  // null for any other access, and for a bad one
  PtxSpace space = PtxSpace::kGlobal;
};
PtxRow locate_row(const PtxContext& context, const PtxOp& op, MemoryUse use);

// Gives a plain load or store its handler, once its type, address and registers are set.
void make_transfer(PtxOp& op);

// st.async and red.async.
void decode_async_store(PtxDecoder& decoder);

// cp.async.bulk.tensor, with its reductions and prefetches.
void decode_tensor_copy(PtxDecoder& decoder);

// What a tensor copy does to elements that it loads: those of type tf32 are rounded.
void round_tensor_elements(const PtxType& type, std::span<std::uint8_t> bytes);

// For an instruction that changes no result, whatever its modifiers and operands.
void decode_hint(PtxDecoder& decoder);

// Sets op.mode to the atomic operation that the statement names, and op.type.
void take_reduction(PtxDecoder& decoder);

// What an atomic operation makes of one element in memory.
std::uint64_t reduce_element(const PtxOp& op, std::uint64_t old, std::uint64_t operand, bool in_shared);

// A sum, minimum or maximum of two values of a floating-point type, as the atomics compute it.
std::uint64_t float_sum(const PtxType& type, std::uint64_t old, std::uint64_t operand, bool in_shared);
std::uint64_t float_extreme(const PtxType& type, std::uint64_t a, std::uint64_t b, bool maximum);

}  // namespace cbar
