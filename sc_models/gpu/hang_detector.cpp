#include "sc_models/gpu/hang_detector.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "sc_models/gpu/operations.h"

namespace cbar {
namespace {

// Longer than any message stays in the barrier hardware.
constexpr Cycle kLeastCyclesBetweenLooks = 512;

// The work between looks, in instructions and cycles.
constexpr std::uint64_t kLeastWork = 8192;
constexpr std::uint64_t kWorkForEachWarp = 32;
constexpr std::uint64_t kWorkForEachProof = 128;

// A proof may need an earlier attempt. So each success pays for this many attempts on further warps: a busy device
// costs one attempt a look, and a hung one is covered in a few looks.
constexpr std::uint64_t kAttemptsForEachProof = 32;

// Proved loops that have side effects get this part of the watchdog's patience.
constexpr std::uint64_t kSideEffectShare = 256;

constexpr std::uint32_t kReadsMemory = bit(InstructionClass::kSharedLoad) | bit(InstructionClass::kSharedAtomic) |
                                       bit(InstructionClass::kRemoteLoad) | bit(InstructionClass::kRemoteAtomic) |
                                       bit(InstructionClass::kGlobalLoad) | bit(InstructionClass::kGlobalAtomic) |
                                       bit(InstructionClass::kMbarrier) | bit(InstructionClass::kBarrier);

// Whether a loop changes what another polls. Then they may be getting on, though each look finds the same values.
bool overlap(std::vector<const std::uint8_t*>& changed, const std::vector<std::span<const std::uint8_t>>& polled) {
  std::sort(changed.begin(), changed.end(), std::less());
  return std::any_of(polled.begin(), polled.end(), [&](std::span<const std::uint8_t> bytes) {
    const auto first = std::lower_bound(changed.begin(), changed.end(), bytes.data(), std::less());
    return first != changed.end() && std::less()(*first, bytes.data() + bytes.size());
  });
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
  const bool bitten = watchdog_bites(progressed);

  Survey survey{.stuck = !awaited && std::none_of(sms.begin(), sms.end(), [](const Sm* sm) { return sm->copying(); })};
  for_each_live_warp([&](WarpRun& warp) { examine(warp, survey); });
  if (survey.stuck && overlap(survey.changed, survey.polled)) survey.stuck = false;
  certain_looks_ = survey.stuck && !survey.side_effects && !progressed ? certain_looks_ + 1 : 0;
  if (!survey.stuck || survey.values != values_) stuck_since_ = state_->instructions;
  looked_ = state_->now;
  changes_ = changes;
  values_ = survey.values;
  next_look_ = state_->instructions + cycles_ + kLeastWork + survey.warps * kWorkForEachWarp +
               survey.proofs_tried * kWorkForEachProof;

  // The second look shows that no wake was on its way during the first.
  if (certain_looks_ >= 2)
    return deadlock(false, "every thread is blocked, or polls for something that nothing will change");
  const std::uint64_t patience = state_->options.watchdog;
  if (survey.side_effects && state_->instructions - stuck_since_ > patience / kSideEffectShare) {
    return deadlock(true, fmt::format("every thread is blocked, or polls for something that has not changed in {} warp "
                                      "instructions",
                                      state_->instructions - stuck_since_));
  }
  if (!bitten) return std::nullopt;
  return deadlock(true, fmt::format("{} warp instructions have changed no memory and reached no barrier", patience));
}

void HangDetector::examine(WarpRun& warp, Survey& survey) const {
  ++survey.warps;
  warp.polling.reset();
  std::uint32_t lanes = warp.threads.live_lanes();
  for (const BarrierRequest& request : warp.requests) {
    const bool long_blocked = request.since < looked_ && !is_poll(request.operation.opcode);
    if (long_blocked) lanes &= ~request.operation.lanes;
  }
  if (lanes == 0 || survey.proofs_tried - survey.proved > survey.proved * kAttemptsForEachProof) return;

  ++survey.proofs_tried;
  warp.polling = warp.threads.prove_polling(warp.block->environment, lanes);
  if (!warp.polling) {
    survey.stuck = false;
    return;
  }
  ++survey.proved;
  const std::vector<const std::uint8_t*>& changed = warp.polling->changed;
  survey.changed.insert(survey.changed.end(), changed.begin(), changed.end());
  survey.side_effects |= !changed.empty() || warp.polling->synchronizes || warp.polling->stale;
  for (const PolledObject& object : warp.polling->polled) {
    constexpr std::uint64_t kMixer = 0x9E37'79B9'7F4A'7C15;
    for (const std::uint8_t byte : object.bytes) survey.values = (survey.values + byte) * kMixer;
    if (!object.bytes.empty()) survey.polled.push_back(object.bytes);
    // The cluster's status is not in memory, so the proof holds only if the warp has asked since the last change.
    const bool has_asked = (warp.classes_run & bit(InstructionClass::kBarrier)) != 0;
    if (object.kind == PolledObject::Kind::kClusterStatus && !has_asked) survey.stuck = false;
  }
}

// A warp that reads no memory in the second half of the watchdog's time computes or counts time, and so is left alone.
bool HangDetector::watchdog_bites(bool progressed) {
  const std::uint64_t barren = state_->instructions - barren_since_;
  const bool expired = half_way_ && barren >= state_->options.watchdog;
  if (!progressed && !expired && (half_way_ || barren < state_->options.watchdog / 2)) return false;

  bool computes = false;
  for_each_live_warp([&](WarpRun& warp) {
    computes |= warp.classes_run != 0 && (warp.classes_run & kReadsMemory) == 0;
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
  return fault;
}

}  // namespace cbar
