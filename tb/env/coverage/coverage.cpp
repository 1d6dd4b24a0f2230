#include "tb/env/coverage/coverage.h"

#include <algorithm>

#include "sc_models/ports/control.h"
#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/registers/register_map.h"
#include "tb/env/coverage/unit_coverage.h"

namespace cbar {
namespace {

constexpr unsigned kCounters = (BarrierMap::kCountPreset.offset - BarrierMap::kCountOperations.offset) / kRegisterBytes;
constexpr std::string_view kDigits = "0123456789abcdef";

class CoverageEngine final : public ForwardingEngine {
 public:
  CoverageEngine(std::unique_ptr<Engine> engine, bool clock_gating, CoverageHits& hits)
      : ForwardingEngine(std::move(engine)), clock_gating_(clock_gating), sample_(hits) {}

  void reset() override {
    for (unsigned sm = 0; sm < units_.size(); ++sm) see_reset(units_[sm], outputs(static_cast<SmId>(sm)));
    units_ = std::vector<UnitCoverage>(sizes().sms, UnitCoverage(sizes(), sample_));
    transferring_ = false;
    counts_ = {};
    inner().reset();
  }

  void tick(const CycleInputs& from_sms) override {
    const CycleInputs& inputs = unit_inputs_.of(inner(), from_sms);
    if (const auto offer = control_offer()) {
      const bool ready = outputs(offer->sm).command_ready;
      sample_(CoverGroup::kControl, offer->command.kind, unit_inputs_.has_control() ? 0 : ready ? 1 : 2);
    }
    for (const SmInputs& driven : inputs.sms) {
      units_[index(driven.sm)].see_inputs(driven, outputs(driven.sm));
      if (outputs(driven.sm).idle && driven.issue) sample_(CoverGroup::kClock, CoverClock::kWakesUp, clock_gating_);
    }
    for (const SmId sm : active()) {
      const auto driven = std::find_if(inputs.sms.begin(), inputs.sms.end(), [&](auto& each) { return each.sm == sm; });
      const SmOutputs& shown = outputs(sm);
      units_[index(sm)].see_step(shown, now());
      units_[index(sm)].see_outputs(shown, driven == inputs.sms.end() ? kUndriven : *driven);
      if (shown.up && shown.up_ready) sample_(CoverGroup::kLink, index(sm) % sizes().links, 0);
      if (shown.down && shown.down_ready) sample_(CoverGroup::kLink, index(sm) % sizes().links, 1);
      if (shown.alarm) see_deadline(now() + static_cast<std::int32_t>(*shown.alarm - now()));
    }
    see_load();
    transferring_ = inputs.bus.has_value();
    if (inputs.bus && inputs.bus->enable && bus().ready) see_transfer(*inputs.bus, bus());
    inner().tick(from_sms);
  }

  void skip_to(Cycle cycle) override {
    bool for_unit = false;
    for (unsigned sm = 0; sm < units_.size(); ++sm) {
      for_unit |= outputs(static_cast<SmId>(sm)).alarm == static_cast<std::uint32_t>(cycle);
    }
    if (for_unit) sample_(CoverGroup::kClock, CoverClock::kSkipsToAlarm, clock_gating_);
    if (cycle > now() && cycle == next_activity() && carry_between(now(), cycle) >= kTimeBits - 1) {
      sample_(CoverGroup::kTimerWrap, !for_unit, carry_between(now(), cycle) >= kTimeBits, clock_gating_);
    }
    inner().skip_to(cycle);
  }

 private:
  // The registers' counters add up what all SMs do in a cycle.
  void see_load() const {
    unsigned operations = 0;
    unsigned wakes = 0;
    for (const SmId sm : active()) {
      const SmOutputs& shown = outputs(sm);
      operations += shown.commit && shown.commit->step == UnitStep::kOperation ? 1 : 0;
      wakes += shown.wake ? 1 : 0;
    }
    if (operations != 0) sample_(CoverGroup::kLoad, 0, std::bit_width(operations) - 1);
    if (wakes != 0) sample_(CoverGroup::kLoad, 1, std::bit_width(wakes) - 1);
  }

  void see_deadline(Cycle deadline) const {
    if (deadline <= now()) return;
    const unsigned carry = std::min(carry_between(now(), deadline), kTimeBits);
    sample_(CoverGroup::kDeadlineCarry, carry);
    if (carry == kTimeBits) sample_(CoverGroup::kClock, CoverClock::kAlarmWraps, clock_gating_);
  }

  void see_reset(const UnitCoverage& unit, const SmOutputs& shown) const {
    if (shown.waiting != 0) sample_(CoverGroup::kReset, CoverInFlight::kWaiters);
    if (shown.up || shown.down) sample_(CoverGroup::kReset, CoverInFlight::kMessage);
    if (unit.reads_in_flight()) sample_(CoverGroup::kReset, CoverInFlight::kRead);
    if (shown.alarm) sample_(CoverGroup::kReset, CoverInFlight::kAlarm);
    if (transferring_) sample_(CoverGroup::kReset, CoverInFlight::kTransfer);
  }

  void see_transfer(const ApbRequest& request, const BusOutputs& reply) {
    sample_(CoverGroup::kBus, request.write, reply.error, reply.interrupt);
    const RegisterInfo* info = find_register(BarrierMap::kRegisters, request.address % kRegisterBlockBytes);
    if (info == nullptr || reply.error) return;
    if (info->offset == BarrierMap::kCountPreset.offset && request.write) counts_.fill(request.data);
    if (const unsigned counter = (info->offset - BarrierMap::kCountOperations.offset) / kRegisterBytes;
        counter < kCounters) {
      const Cycle before = std::exchange(counts_[counter], reply.data);
      const Cycle after = before + static_cast<std::uint32_t>(reply.data - before);
      if (after != before) sample_(CoverGroup::kCounterCarry, std::min(carry_between(before, after), kTimeBits));
    }
    if (!request.write && reply.data == 0) return;
    sample_(CoverGroup::kRegister, info - BarrierMap::kRegisters.data(), request.write);
  }

  bool clock_gating_;
  CoverSampler sample_;
  UnitInputs unit_inputs_;
  std::array<std::uint32_t, kCounters> counts_{};  // As they were last read or preset.
  std::vector<UnitCoverage> units_;
  bool transferring_ = false;
};

}  // namespace

std::vector<std::string> coverage_points() { return CoverTable().names(); }

void CoverageHits::hit(std::size_t point) {
  if (point / 4 >= nibbles_.size()) nibbles_.resize(point / 4 + 1);
  size_ += ~nibbles_[point / 4] >> point % 4 & 1;
  nibbles_[point / 4] |= bit(point % 4);
}

void CoverageHits::add_to(std::vector<std::uint64_t>& counts) const {
  for (std::size_t point = 0; point < std::min(counts.size(), 4 * nibbles_.size()); ++point) {
    counts[point] += nibbles_[point / 4] >> point % 4 & 1;
  }
}

std::string CoverageHits::to_hex() const {
  std::string digits;
  for (const std::uint8_t nibble : nibbles_) digits += kDigits[nibble];
  return digits;
}

CoverageHits CoverageHits::from_hex(std::string_view digits) {
  CoverageHits hits;
  for (const char digit : digits) hits.nibbles_.push_back(std::min(kDigits.find(digit), kDigits.size()) % 16);
  return hits;
}

std::unique_ptr<Engine> with_coverage(std::unique_ptr<Engine> engine, bool clock_gating, CoverageHits& hits) {
  return std::make_unique<CoverageEngine>(std::move(engine), clock_gating, hits);
}

}  // namespace cbar
