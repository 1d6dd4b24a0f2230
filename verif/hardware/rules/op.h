// Operations written as prose: `Op::sync(3).count(64).from(kLowHalf)`.
#pragma once

#include <cstdint>
#include <optional>

#include "sc_models/ports/transactions.h"

namespace cbar {

inline constexpr LaneMask kLowHalf = 0x0000ffff;
inline constexpr LaneMask kHighHalf = 0xffff0000;
inline constexpr LaneMask kWholeWarp = 0xffffffff;

// Unless told otherwise, it comes from all live lanes and names an mbarrier of the caller's own block.
struct Op {
  Operation fields;
  std::optional<LaneMask> lanes;
  std::optional<unsigned> rank;

  static Op exit() { return {{Opcode::kExit}}; }
  static Op warp_sync(LaneMask mask) { return {{.opcode = Opcode::kWarpSync, .mask = mask}}; }
  static Op collective(std::uint8_t kind, LaneMask mask) { return named(Opcode::kCollective, kind, mask); }
  static Op sync(std::uint8_t id) { return named(Opcode::kSync, id); }
  static Op arrive(std::uint8_t id) { return named(Opcode::kArrive, id); }
  static Op popc(std::uint8_t id, LaneMask votes) { return named(Opcode::kRedPopc, id, votes); }
  static Op all(std::uint8_t id, LaneMask votes) { return named(Opcode::kRedAnd, id, votes); }
  static Op any(std::uint8_t id, LaneMask votes) { return named(Opcode::kRedOr, id, votes); }

  static Op cluster_arrive() { return {{Opcode::kClusterArrive}}; }
  static Op cluster_wait() { return {{Opcode::kClusterWait}}; }
  static Op cluster_test() { return {{Opcode::kClusterTest}}; }
  static Op cluster_status() { return {{Opcode::kClusterStatus}}; }
  static Op group_sync() { return {{Opcode::kGroupSync}}; }

  // Each of these is for one thread, and for the object at address 0.
  static Op init(std::uint32_t count) { return mbarrier(Opcode::kMbarInit, count); }
  static Op inval() { return mbarrier(Opcode::kMbarInval); }
  static Op mbar_arrive(std::uint32_t count = 1) { return mbarrier(Opcode::kMbarArrive, count); }
  static Op arrive_expect_tx(std::uint32_t bytes) { return mbarrier(Opcode::kMbarArrive, 1, bytes); }
  static Op drop(std::uint32_t count = 1) { return mbarrier(Opcode::kMbarDrop, count); }
  static Op add_pending(std::uint32_t count = 1) { return mbarrier(Opcode::kMbarAddPending, count); }
  static Op expect_tx(std::uint32_t bytes) { return mbarrier(Opcode::kMbarExpectTx, 0, bytes); }
  static Op complete_tx(std::uint32_t bytes) { return mbarrier(Opcode::kMbarCompleteTx, 0, bytes); }
  static Op test_wait(unsigned parity) { return wait(Opcode::kMbarTestWait, parity, 0); }
  static Op try_wait(unsigned parity, std::uint32_t cycles) { return wait(Opcode::kMbarTryWait, parity, cycles); }

  Op from(LaneMask some) const { return {fields, some, rank}; }
  Op by_copy() const { return from(0); }
  Op to_rank(unsigned holder) const { return {fields, lanes, holder}; }
  Op count(std::uint32_t threads) const { return with(&Operation::has_count, true).with(&Operation::count, threads); }
  Op site(Tag tag) const { return with(&Operation::tag, tag); }
  Op aligned_at(Tag tag) const { return site(tag).with(&Operation::aligned, true); }
  Op on(std::uint32_t address) const { return with(&Operation::address, address); }
  Op no_complete() const { return with(&Operation::no_complete, true); }
  Op with_id(std::uint8_t id) const { return with(&Operation::id, BarrierId{id}); }

 private:
  static Op named(Opcode opcode, std::uint8_t id, LaneMask votes = 0) {
    return {{.opcode = opcode, .id = BarrierId{id}, .mask = votes}};
  }
  static Op mbarrier(Opcode opcode, std::uint32_t count = 0, std::uint32_t value = 0) {
    return {{.opcode = opcode, .count = count, .value = value}, 1};
  }
  static Op wait(Opcode opcode, unsigned parity, std::uint32_t cycles) {
    return mbarrier(opcode, 0, cycles).with(&Operation::parity, parity != 0);
  }

  template <class Value>
  Op with(Value Operation::*field, Value value) const {
    Op changed = *this;
    changed.fields.*field = value;
    return changed;
  }
};

}  // namespace cbar
