#include "sc_models/reference/mbarrier_rules.h"

#include <cstdlib>

#include "sc_models/ports/mbarrier_word.h"

namespace cbar {
namespace {

constexpr std::int32_t kLimit = MbarrierWord::kLimit;
constexpr MbarrierOutcome kOutOfRange{.fault = FaultKind::kMbarrierRange};

bool is_count(std::uint32_t count) { return count >= 1 && count <= kLimit; }

MbarrierOutcome init(const Operation& operation, std::uint64_t word) {
  if (!is_count(operation.count)) return kOutOfRange;
  const auto count = static_cast<std::int32_t>(operation.count);
  MbarrierOutcome outcome{.write = MbarrierWord{.pending = count, .expected = count}.encode()};
  if (MbarrierWord::is_set_up(word)) outcome.fault = FaultKind::kMbarrierReinit;
  return outcome;
}

MbarrierOutcome add_pending(const Operation& operation, MbarrierWord object) {
  if (!is_count(operation.count)) return kOutOfRange;
  object.pending += static_cast<std::int32_t>(operation.count);
  if (object.pending > kLimit) return kOutOfRange;
  return {.write = object.encode()};
}

// An arrival, a drop or a transaction.
MbarrierOutcome advance(const Operation& operation, MbarrierWord object) {
  const bool arrives = is_arrival(operation.opcode);
  if ((arrives && !is_count(operation.count)) || operation.value > kLimit) return kOutOfRange;
  const auto count = static_cast<std::int32_t>(operation.count);
  const auto bytes = static_cast<std::int32_t>(operation.value);
  const std::uint32_t token = arrives ? object.token() : 0;

  object.tx += operation.opcode == Opcode::kMbarCompleteTx ? -bytes : bytes;
  if (arrives) object.pending -= count;
  if (operation.opcode == Opcode::kMbarDrop) object.expected -= count;
  if (object.pending < 0 || object.expected < 0 || std::abs(object.tx) > kLimit) return kOutOfRange;

  const bool ends = object.pending == 0 && object.tx == 0;
  if (ends) {
    if (arrives && operation.no_complete) return kOutOfRange;
    object.phase = !object.phase;
    object.pending = object.expected;
  }
  return {.write = object.encode(), .phase_ended = ends, .result = token};
}

}  // namespace

MbarrierOutcome apply_to_mbarrier(const Operation& operation, std::uint64_t word) {
  if (operation.opcode == Opcode::kMbarInit) return init(operation, word);
  if (!MbarrierWord::is_set_up(word)) return {.fault = FaultKind::kMbarrierInvalid};
  const MbarrierWord object = MbarrierWord::decode(word);
  switch (operation.opcode) {
    case Opcode::kMbarInval:
      return {.write = 0};
    case Opcode::kMbarAddPending:
      return add_pending(operation, object);
    case Opcode::kMbarTestWait:
    case Opcode::kMbarTryWait:
      return {.result = object.phase != operation.parity ? 1U : 0U};
    default:
      return advance(operation, object);
  }
}

bool may_be_remote(const Operation& operation) {
  return may_be_remote(operation.opcode) && !(is_arrival(operation.opcode) && operation.no_complete);
}

}  // namespace cbar
