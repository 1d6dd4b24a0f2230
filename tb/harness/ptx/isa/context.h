// What a handler sees of its warp, and the loops over lanes that handlers share.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "tb/harness/ptx/link/code.h"

namespace cbar {

constexpr std::uint32_t kEveryLane = ~std::uint32_t{0};

// 1 << lane, as a table, because SSE2 cannot shift each element by its own amount.
inline constexpr RegisterRow kLaneBits = [] {
  RegisterRow bits{};
  for (unsigned lane = 0; lane < kPtxLanes; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

constexpr bool has_lane(std::uint32_t lanes, unsigned lane) { return (lanes & kLaneBits[lane]) != 0; }
constexpr unsigned first_lane(std::uint32_t lanes) { return std::countr_zero(lanes); }

template <class Visit>
void for_each_lane(std::uint32_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

// The mask of all lanes that pass a test, which must be safe for inactive lanes too.
template <class Test>
std::uint32_t lanes_where(Test test) {
  std::uint32_t lanes = 0;
  for (unsigned lane = 0; lane < kPtxLanes; ++lane) lanes |= kLaneBits[lane] & (0U - test(lane));
  return lanes;
}

// Reads any operand, and writes registers for the lanes in `lanes`.
struct PtxRegisters {
  PtxRegisters(const PtxCode& code, ThreadState& threads)
      : threads(threads), banks{code.constants.data(), threads.rows.data()}, file(threads.rows.data()) {}

  const RegisterRow* rows(PtxOperand operand) const { return banks[operand.is_register] + operand.index; }

  std::uint32_t predicate(PtxOperand operand) const {
    return banks[operand.is_register][operand.index / kPtxLanes][operand.index % kPtxLanes] ^ (0U - operand.negated);
  }

  std::uint64_t read(PtxOperand operand, unsigned lane) const {
    if (operand.rows == 0) return predicate(operand) >> lane & 1;
    const RegisterRow* row = rows(operand);
    return row[0][lane] | (operand.rows > 1 ? std::uint64_t{row[1][lane]} << 32 : 0);
  }

  std::uint32_t read32(PtxOperand operand, unsigned lane) const { return (*rows(operand))[lane]; }

  void write(PtxOperand operand, unsigned lane, std::uint64_t value) {
    if (operand.rows == 0) return blend_predicate(operand, 1U << lane, value != 0 ? kEveryLane : 0);
    file[operand.index][lane] = static_cast<std::uint32_t>(value);
    if (operand.rows > 1) file[operand.index + 1][lane] = value >> 32;
  }

  void write_predicate(PtxOperand operand, std::uint32_t values) { blend_predicate(operand, lanes, values); }

  void blend_predicate(PtxOperand operand, std::uint32_t changed, std::uint32_t values) {
    std::uint32_t& word = file[operand.index / kPtxLanes][operand.index % kPtxLanes];
    word = (word & ~changed) | (values & changed);
  }

  void write_row(std::uint32_t row, const RegisterRow& values) {
    if (converged) {
      file[row] = values;
    } else {
      blend_row(row, RegisterRow(values));  // Were the address of `values` to escape, its loop would not be vectorized.
    }
  }

  void blend_row(std::uint32_t row, const RegisterRow& values);

  ThreadState& threads;
  std::array<const RegisterRow*, 2> banks;
  RegisterRow* file;
  std::uint32_t lanes = 0;
  bool converged = false;  // no other lane is live, so whole rows may be overwritten
};

// One step of one group of lanes. A handler reports a fault by throwing an ExecutionFault.
struct PtxContext : PtxRegisters {
  PtxContext(const PtxCode& code, ThreadState& threads, const BlockEnvironment& block, WarpStep& out)
      : PtxRegisters(code, threads), code(code), block(block), out(out) {}

  // Leaves for a later step the lanes whose key differs from the first lane's, and returns that key.
  template <class Key>
  auto narrow(Key key) {
    const auto first = key(first_lane(lanes));
    for_each_lane(lanes, [&](unsigned lane) {
      if (key(lane) != first) lanes &= ~(1U << lane);
    });
    converged = false;
    return first;
  }

  // The same for a 32-bit operand.
  std::uint32_t uniform(PtxOperand operand) {
    const RegisterRow& row = *rows(operand);
    const std::uint32_t first = row[first_lane(lanes)];
    if (operand.is_register) lanes &= lanes_where([&](unsigned lane) { return row[lane] == first; });
    converged = false;
    return first;
  }

  // The smallest that a 32-bit operand is in any of the lanes.
  std::uint32_t least(PtxOperand operand) const {
    std::uint32_t least = read32(operand, first_lane(lanes));
    if (operand.is_register)
      for_each_lane(lanes, [&](unsigned lane) { least = std::min(least, read32(operand, lane)); });
    return least;
  }

  [[noreturn]] void trap(std::string cause) const;
  void warn(ExecutionFault::Kind kind, std::string_view message) const { out.warning = {kind, out.pc, lanes, message}; }

  const PtxCode& code;
  const BlockEnvironment& block;
  WarpStep& out;
  std::uint64_t now = 0;
  std::uint32_t next = 0;               // where `lanes` go
  std::uint32_t needs = 0;              // see LaneGroup
  std::uint16_t depth = 0;              // of calls
  LocalMemory* local_mirror = nullptr;  // calls and returns move its bytes as they move the stack's
};

// The end of a request, for the woken lanes that are at one instruction.
struct PtxWake : PtxRegisters {
  using PtxRegisters::PtxRegisters;

  std::uint64_t result = 0;
  std::uint32_t woken = 0;                       // at all instructions
  std::array<std::uint64_t, kPtxLanes> offered;  // by each woken lane that is at a collective
};

// The handler of operations that are not worth vectorizing: calls op.lane for each lane.
void run_each_lane(const PtxOp& op, PtxContext& context);

// Gives a kernel its frame.
void run_prologue(const PtxOp& op, PtxContext& context);

// The handlers of mov, of bra, and of every instruction whose last source is the mask of a warp sync.
void run_move(const PtxOp& op, PtxContext& context);
void run_branch(const PtxOp& op, PtxContext& context);
void request_warp_sync(const PtxOp& op, PtxContext& context);

// Reads an operand's lanes as values of type T, without a branch.
template <class T>
struct LaneReader {
  LaneReader(const PtxRegisters& registers, PtxOperand operand) : row(registers.rows(operand)) {}

  T operator[](unsigned lane) const {
    if constexpr (sizeof(T) == 8) {
      return std::bit_cast<T>(row[0][lane] | std::uint64_t{row[1][lane]} << 32);
    } else if constexpr (std::is_floating_point_v<T>) {
      return std::bit_cast<T>(row[0][lane]);
    } else {
      return static_cast<T>(row[0][lane]);
    }
  }

  const RegisterRow* row;
};

// Writes compute(lane), a value of 32 or 64 bits. It is computed for inactive lanes too, so the loop has no branch.
template <class Compute>
void write_all_lanes(PtxRegisters& registers, PtxOperand destination, Compute compute) {
  constexpr bool kWide = sizeof(compute(0)) == 8;
  RegisterRow low;
  RegisterRow high;
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kPtxLanes; ++lane) {
    const auto bits = std::bit_cast<std::conditional_t<kWide, std::uint64_t, std::uint32_t>>(compute(lane));
    low[lane] = static_cast<std::uint32_t>(bits);
    if constexpr (kWide) high[lane] = bits >> 32;
  }
  registers.write_row(destination.index, low);
  if constexpr (kWide) registers.write_row(destination.index + 1, high);
}

template <auto Function, class Result, class... Sources, std::size_t... Index>
void run_vectorized(const PtxOp& op, PtxContext& context, Result (*)(Sources...), std::index_sequence<Index...>) {
  write_all_lanes(context, op.destinations[0],
                  [... sources = LaneReader<Sources>(context, op.sources[Index])](unsigned lane) {
                    return Function(sources[lane]...);
                  });
}

template <class Result, class... Sources>
constexpr auto source_indexes(Result (*)(Sources...)) {
  return std::index_sequence_for<Sources...>{};
}

// The handler that applies a plain function to all lanes at once. Its signature says how to read and write them.
template <auto Function>
void vectorized(const PtxOp& op, PtxContext& context) {
  run_vectorized<Function>(op, context, Function, source_indexes(Function));
}

}  // namespace cbar
