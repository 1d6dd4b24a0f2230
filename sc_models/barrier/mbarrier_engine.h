// Reads, changes and writes mbarrier objects in shared memory, with several operations in flight.
#pragma once

#include <cstdlib>
#include <optional>

#include "sc_models/barrier/step_types.h"
#include "sc_models/ports/hardware_queue.h"
#include "sc_models/ports/mbarrier_word.h"
#include "sc_models/ports/messages.h"

namespace cbar {

// An operation on an object in the shared memory of `slot`, from the block `origin`.
struct MbarrierJob {
  Errand request;
  SlotId slot{};
  Rank origin{};
  bool remote = false;
  bool too_late = false;  // It came from another block when this one had exited.
  bool no_complete = false;
  bool parity = false;
};

class MbarrierEngine {
 public:
  struct Outcome {
    Finding finding;
    std::uint32_t result = 0;
    bool phase_ended = false;
  };

  explicit MbarrierEngine(unsigned depth) : jobs_(depth), memory_(depth) {}

  // The checks that the issuing block can make without the object.
  static Finding check_operands(const Operation& op, const BlockPlace& place) {
    if (index(op.rank) >= place.cluster_size) return FaultKind::kBadAddress;
    const bool travels = may_be_remote(op.opcode) && !(is_arrival(op.opcode) && op.no_complete);
    if (op.address % 8 != 0 || (op.rank != place.rank && !travels)) return FaultKind::kMbarrierInvalid;
    return {};
  }

  bool empty() const { return jobs_.empty() && memory_.empty(); }
  bool has_room(bool executing) const { return jobs_.has_room(executing) && memory_.has_room(executing); }
  bool can_step(bool executing) const { return answered_ != 0 && memory_.has_room(executing); }
  const MbarrierJob& oldest() const { return jobs_.head().job; }

  bool has_request() const { return !memory_.empty(); }
  const WordRequest& request() const { return memory_.head(); }
  void request_taken() { memory_.pop(); }

  void enter(const MbarrierJob& job) {
    jobs_.push({job});
    memory_.push({.slot = job.slot, .address = job.request.address});
  }

  void answer(std::uint64_t word) {
    if (answered_ == jobs_.size()) return;  // A read from before a reset.
    std::optional<std::uint64_t>& known = jobs_[answered_++].word;
    if (!known) known = word;
  }

  // Applies the oldest job to its word. The job stays until it is retired.
  Outcome step() {
    const MbarrierJob& job = oldest();
    const Opcode opcode = job.request.opcode;
    const std::uint64_t word = jobs_.head().word.value_or(0);
    if (job.too_late) return {FaultKind::kExitedBlockAccess};
    if (opcode == Opcode::kMbarInit) return init(job, word);
    if (!MbarrierWord::is_set_up(word)) return {FaultKind::kMbarrierInvalid};

    const MbarrierWord object = MbarrierWord::decode(word);
    if (is_poll(opcode)) {
      return {.result = object.phase != job.parity ? 1U : 0U};
    }
    if (opcode == Opcode::kMbarInval) {
      store(0);
      return {};
    }
    return opcode == Opcode::kMbarAddPending ? add_pending(job, object) : count_down(job, object);
  }

  void retire() {
    jobs_.pop();
    --answered_;
  }

 private:
  static constexpr std::int32_t kLimit = MbarrierWord::kLimit;

  struct Entry {
    MbarrierJob job;
    std::optional<std::uint64_t> word;  // From memory, or forwarded by an older job.
  };

  static bool count_fits(const Errand& request) { return request.count >= 1 && request.count <= kLimit; }

  Outcome init(const MbarrierJob& job, std::uint64_t word) {
    if (!count_fits(job.request)) return {FaultKind::kMbarrierRange};
    const auto count = static_cast<std::int32_t>(job.request.count);
    store(MbarrierWord{.pending = count, .expected = count}.encode());
    return {MbarrierWord::is_set_up(word) ? Finding{FaultKind::kMbarrierReinit} : Finding{}};
  }

  Outcome add_pending(const MbarrierJob& job, MbarrierWord object) {
    object.pending += static_cast<std::int32_t>(job.request.count);
    if (!count_fits(job.request) || object.pending > kLimit) return {FaultKind::kMbarrierRange};
    store(object.encode());
    return {};
  }

  // Arrivals and transactions: the operations that can end a phase.
  Outcome count_down(const MbarrierJob& job, MbarrierWord object) {
    const Errand& request = job.request;
    const bool arrival = is_arrival(request.opcode);
    if (request.value > kLimit || (arrival && !count_fits(request))) return {FaultKind::kMbarrierRange};

    const std::uint32_t result = arrival ? object.token() : 0;
    const auto bytes = static_cast<std::int32_t>(request.value);
    const auto count = static_cast<std::int32_t>(request.count);
    object.tx += request.opcode == Opcode::kMbarCompleteTx ? -bytes : bytes;
    if (arrival) object.pending -= count;
    if (request.opcode == Opcode::kMbarDrop) object.expected -= count;

    const bool ends = object.pending == 0 && object.tx == 0;
    const bool in_range = object.pending >= 0 && object.expected >= 0 && std::abs(object.tx) <= kLimit;
    if (!in_range || (ends && arrival && job.no_complete)) return {FaultKind::kMbarrierRange};
    if (ends) {
      object.phase = !object.phase;
      object.pending = object.expected;
    }
    store(object.encode());
    return {.result = result, .phase_ended = ends};
  }

  // The reads of younger jobs are ahead of this write, so those on the same object get the word from here.
  void store(std::uint64_t word) {
    const MbarrierJob& job = oldest();
    memory_.push({.write = true, .slot = job.slot, .address = job.request.address, .data = word});
    for (unsigned age = 1; age < jobs_.size(); ++age) {
      Entry& younger = jobs_[age];
      if (younger.job.slot == job.slot && younger.job.request.address == job.request.address) younger.word = word;
    }
  }

  unsigned answered_ = 0;  // The oldest jobs, whose reads memory has answered.
  HardwareQueue<Entry, kMaxQueueDepth> jobs_;
  HardwareQueue<WordRequest, kMaxQueueDepth> memory_;
};

}  // namespace cbar
