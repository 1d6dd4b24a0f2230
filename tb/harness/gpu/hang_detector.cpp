#include "tb/harness/gpu/hang_detector.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tb/harness/gpu/operations.h"

namespace cbar {
namespace {

// Longer than any message stays in the barrier hardware.
constexpr Cycle kLeastCyclesBetweenLooks = 512;

// The work between looks, in instructions and cycles.
constexpr std::uint64_t kLeastWork = 8192;
constexpr std::uint64_t kWorkForEachWarp = 32;
constexpr std::uint64_t kWorkForEachProof = 128;
constexpr std::uint64_t kWorkForEachAddress = 16;

// A proof may need an earlier attempt. So each success pays for this many attempts on further warps: a busy device
// costs one attempt a look, and a hung one is covered in a few looks.
constexpr std::uint64_t kAttemptsForEachProof = 32;

// Loops whose proofs leave a doubt get this part of the poll limit.
constexpr std::uint64_t kUnsureShare = 256;

// And those that keep drawing new tickets get this part, since a count may be on its way to an end.
constexpr std::uint64_t kTicketShare = 4;

// A shorter rest may be a wake on its way.
constexpr Cycle kLeastRest = 32;

constexpr const char* kNothingWillChange = "every thread is blocked, or polls for something that nothing will change";

// Enough to tell a word that goes back and forth from one that starts again from zero.
constexpr unsigned kLooksAtContention = 8;

constexpr std::uint32_t kReadsMemory = bit(InstructionClass::kSharedLoad) | bit(InstructionClass::kSharedAtomic) |
                                       bit(InstructionClass::kRemoteLoad) | bit(InstructionClass::kRemoteAtomic) |
                                       bit(InstructionClass::kGlobalLoad) | bit(InstructionClass::kGlobalAtomic) |
                                       bit(InstructionClass::kMbarrier) | bit(InstructionClass::kBarrier);

// Whether a loop changes what a proof took to be steady.
bool undermines(const ChangedBytes& changed, const std::vector<const PolledObject*>& polled) {
  return std::any_of(polled.begin(), polled.end(), [&](const PolledObject* object) {
    const std::span<const std::uint8_t> bytes = object->bytes;
    return !object->contended && changed.lower_bound(bytes.data()) != changed.lower_bound(bytes.data() + bytes.size());
  });
}

bool leaves_doubt(const PollingProof& proof) {
  return !proof.changed.empty() || proof.synchronizes || proof.stale || proof.assumes;
}

void merge(ChangedBytes& all, const ChangedBytes& more) {
  for (const auto& [byte, change] : more) {
    Change& known = all.try_emplace(byte, change).first->second;
    known = std::max(known, change);
  }
}

}  // namespace

template <class Visit>
void HangDetector::for_each_live_warp(Visit visit) const {
  dispatcher_->for_each_cluster([&](ClusterRun& cluster) {
    if (!cluster.resident()) return;
    for (BlockRun& block : cluster.blocks) {
      for (WarpRun& warp : block.warps) {
        if (!warp.threads.finished()) visit(warp);
      }
    }
  });
}

std::optional<GpuFault> HangDetector::look() {
  if (residency_->changing() || state_->now < looked_ + kLeastCyclesBetweenLooks) return std::nullopt;
  const bool awaited = dispatcher_->next() != kNever || dispatcher_->awaits_caller();
  const auto sms = residency_->occupied();
  const std::uint64_t changes = state_->signals + state_->environment.memory_changes;
  const bool progressed = awaited || changes != changes_ ||
                          std::any_of(sms.begin(), sms.end(), [](const Sm* sm) { return sm->port().has_signal(); });
  const bool at_limit = reaches_poll_limit(progressed);

  Survey survey{.stuck = !awaited && std::none_of(sms.begin(), sms.end(), [](const Sm* sm) { return sm->copying(); })};
  if (!progressed) changed_.clear();
  for_each_live_warp([&](WarpRun& warp) { examine(warp, survey); });
  remember(survey);
  certain_looks_ = survey.stuck && !survey.unsure && !progressed ? certain_looks_ + 1 : 0;
  looked_ = state_->now;
  changes_ = changes;
  next_look_ = state_->instructions + cycles_ + kLeastWork + survey.warps * kWorkForEachWarp +
               survey.proofs_tried * kWorkForEachProof + (survey.polled.size() + changed_.size()) * kWorkForEachAddress;

  // The second look shows that no wake was on its way during the first.
  if (certain_looks_ >= 2) return deadlock(false, kNothingWillChange);
  const std::uint64_t limit = state_->options.poll_limit;
  if (survey.unsure && has_waited_enough(survey)) {
    return deadlock(true, fmt::format("every thread is blocked, or has polled for {} warp instructions and found "
                                      "nothing new",
                                      state_->instructions - stuck_since_));
  }
  if (has_drawn_enough(survey)) {
    return deadlock(true, fmt::format("every thread is blocked, or has done nothing but poll and draw tickets for {} "
                                      "warp instructions",
                                      state_->instructions - polling_since_));
  }
  if (!at_limit) return std::nullopt;
  return deadlock(true, fmt::format("{} warp instructions have changed no memory and reached no barrier", limit));
}

std::optional<GpuFault> HangDetector::look_at_rest(Cycle time_out) {
  const std::uint64_t changes = state_->signals + state_->environment.memory_changes;
  if (time_out < state_->now + kLeastRest || residency_->changing() || dispatcher_->awaits_caller() ||
      std::exchange(changes_at_rest_, changes) == changes) {
    return std::nullopt;
  }
  bool stuck = true;
  for_each_live_warp([&](WarpRun& warp) {
    std::uint32_t lanes = warp.threads.live_lanes() & ~warp.registers.lanes;
    std::vector<MbarrierStep> parked;
    for (const auto& [operation, since] : warp.requests) {
      if (operation.opcode == Opcode::kMbarTryWait) {
        parked.push_back({.rank = index(operation.rank), .offset = operation.address, .parity = operation.parity});
      } else {
        lanes &= ~operation.lanes;
      }
    }
    warp.polling.reset();
    if (!stuck || parked.empty()) return;
    warp.polling = warp.threads.prove_polling(warp.block->environment, lanes, {}, parked);
    stuck = warp.polling && !leaves_doubt(*warp.polling);
  });
  return stuck ? std::optional(deadlock(false, kNothingWillChange)) : std::nullopt;
}

void HangDetector::examine(WarpRun& warp, Survey& survey) const {
  ++survey.warps;
  warp.polling.reset();
  std::uint32_t lanes = warp.threads.live_lanes() & ~warp.registers.lanes;
  for (const BarrierRequest& request : warp.requests) {
    const bool long_blocked = request.since < looked_ && !is_poll(request.operation.opcode);
    if (long_blocked) lanes &= ~request.operation.lanes;
  }
  if (lanes == 0 || warp.products.awaited) return;
  if (survey.proofs_tried - survey.proved > survey.proved * kAttemptsForEachProof)
    return warp.threads.forget_profiles();

  ++survey.proofs_tried;
  warp.polling = warp.threads.prove_polling(warp.block->environment, lanes, changed_);
  if (!warp.polling) {
    survey.stuck = false;
    return;
  }
  ++survey.proved;
  const PollingProof& proof = *warp.polling;
  merge(survey.changed, proof.changed);
  survey.unsure |= leaves_doubt(proof);
  survey.brief &= proof.brief;
  survey.repeated_since = std::min(survey.repeated_since, proof.repeated_since);
  survey.rewritten_since = std::min(survey.rewritten_since, proof.rewritten_since);
  for (const PolledObject& object : proof.polled) {
    if (!object.bytes.empty()) survey.polled.push_back(&object);
    survey.contended |= object.contended;
    // The cluster's status is not in memory, so the proof holds only if the warp has asked since the last change.
    const bool has_asked = (warp.classes_run & bit(InstructionClass::kBarrier)) != 0;
    if (object.kind == PolledObject::Kind::kClusterStatus && !has_asked) survey.stuck = false;
  }
}

// What the loops change goes into the next proofs. Any news starts the count again.
void HangDetector::remember(Survey& survey) {
  bool news = !survey.stuck;
  if (survey.stuck) {
    merge(changed_, survey.changed);
    for (const PolledObject* object : survey.polled) news |= words_.note(object->bytes);
    survey.stuck = !undermines(survey.changed, survey.polled);
  } else {
    changed_.clear();
    words_.clear();
  }
  news |= std::exchange(changed_bytes_, changed_.size()) < changed_.size();
  ++stuck_looks_;
  if (news || !survey.stuck) start_waiting();
}

void HangDetector::start_waiting() {
  stuck_since_ = state_->instructions;
  stuck_since_cycle_ = state_->now;
  stuck_looks_ = 0;
  words_.forget_moves();
}

bool HangDetector::has_waited_enough(const Survey& survey) {
  // A loop may be slow to come to an arrival or a write that lets another warp go on.
  const Cycle repeated_since = std::min(survey.repeated_since, survey.contended ? survey.rewritten_since : kNever);
  if (state_->instructions - stuck_since_ <= state_->options.poll_limit / kUnsureShare ||
      repeated_since < stuck_since_cycle_ || (survey.contended && stuck_looks_ < kLooksAtContention)) {
    return false;
  }
  if (!words_.drifts()) return true;
  start_waiting();
  return false;
}

bool HangDetector::has_drawn_enough(const Survey& survey) {
  if (!survey.stuck || !survey.brief) {
    polling_since_ = state_->instructions;
    polling_since_cycle_ = state_->now;
  }
  return survey.contended && std::min(survey.repeated_since, survey.rewritten_since) > polling_since_cycle_ &&
         state_->instructions - polling_since_ > state_->options.poll_limit / kTicketShare;
}

// A warp that makes no poll in the second half of the poll limit computes or counts time, and so is left alone.
bool HangDetector::reaches_poll_limit(bool progressed) {
  const std::uint64_t barren = state_->instructions - barren_since_;
  const bool expired = half_way_ && barren >= state_->options.poll_limit;
  if (!progressed && !expired && (half_way_ || barren < state_->options.poll_limit / 2)) return false;

  bool computes = false;
  for_each_live_warp([&](WarpRun& warp) {
    const bool polls = warp.threads.take_polled() && (warp.classes_run & kReadsMemory) != 0;
    computes |= warp.classes_run != 0 && !polls;
    warp.classes_run = 0;
  });
  half_way_ = !progressed && !expired;
  if (!half_way_) barren_since_ = state_->instructions;
  return expired && !progressed && !computes;
}

GpuFault HangDetector::standstill() const {
  for_each_live_warp([](WarpRun& warp) { warp.polling.reset(); });
  return deadlock(false, "every thread is blocked");
}

// Its place is that of the first live warp.
GpuFault HangDetector::deadlock(bool presumed, std::string detail) const {
  std::optional<GpuFault> first;
  for_each_live_warp([&](const WarpRun& warp) {
    if (first) return;
    const LaneGroup group = warp.threads.lane_groups().front();
    first = state_->locate(FaultKind::kDeadlock, warp, group.lanes, group.pc);
  });
  GpuFault fault = first.value_or(GpuFault{.kind = FaultKind::kDeadlock, .cycle = state_->now});
  fault.detail = first ? std::move(detail) : "the barrier hardware does not answer a command";
  fault.presumed = presumed;
  fault.quiet_since = state_->last_signal;
  return fault;
}

}  // namespace cbar
