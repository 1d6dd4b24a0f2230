// The assembled RTL top, with its own clock gates and its registers, as an engine.
#pragma once

#include <random>

#include "tb/env/rtl/model_ports.h"

namespace cbar {

template <class Top>
void tie_off_extended_ports(Top& top) {
  if constexpr (requires { top.test_enable_i; }) top.test_enable_i = top.pprot_i = 0;
}

inline std::string unit_scope(unsigned sm) { return "top.cbar_top.g_sm[" + std::to_string(sm) + "].u_unit"; }

// `Units` is made of the context and the number of SMs. It inspects a unit, and says whether its outputs may have
// changed.
template <class Top, class Units, unsigned kSms>
class TopEngine final : public Engine {
 public:
  TopEngine(const HardwareSizes& sizes, const RtlOptions& options)
      : sizes_(sizes), context_(options), model_(&context_, "top"), units_(context_, kSms) {
    add_to_trace(model_, context_);
    model_.clock_gating_i = options.clock_gating;
    tie_off_extended_ports(model_);
  }
  ~TopEngine() override { context_.finish(); }

  const HardwareSizes& sizes() const override { return sizes_; }
  Cycle now() const override { return now_; }

  void reset() override {
    context_.enter(now_);
    drive({});
    model_.rst_ni = 0;
    for (unsigned cycle = 0; cycle < kResetCycles; ++cycle) {
      set_clock(model_, false);
      set_clock(model_, true);
    }
    model_.rst_ni = 1;
    context_.record(0);
    sample();
  }

  void tick(const CycleInputs& inputs) override {
    context_.enter(now_);
    drive(inputs);
    set_clock(model_, false);
    context_.record(1);
    set_clock(model_, true);
    context_.record(2);
    sample();
    ++now_;
  }

  std::span<const SmId> active() const override { return active_; }
  const SmOutputs& outputs(SmId sm) const override { return outputs_[index(sm)]; }
  const BusOutputs& bus() const override { return bus_; }

  Cycle next_activity() const override {
    if (model_.shared_idle_o == 0 || model_.idle_o != low_bits(kSms)) return now_;
    Cycle next = model_.shared_alarm_valid_o != 0 ? alarm_cycle(now_, model_.shared_alarm_o) : kNever;
    for (const SmOutputs& outputs : outputs_) {
      if (outputs.alarm) next = std::min(next, alarm_cycle(now_, *outputs.alarm));
    }
    return next;
  }

  void skip_to(Cycle cycle) override {
    if (cycle > now_) active_.clear();
    now_ = cycle;
  }

  // Without a clock edge, the address reaches only the read multiplexer.
  std::optional<std::uint32_t> peek(std::uint32_t offset) override {
    context_.enter(now_);
    model_.time_i = static_cast<std::uint32_t>(now_);
    model_.paddr_i = offset & kBusAddressMask;
    model_.eval();
    return model_.rootp->cbar_top__DOT__u_registers__DOT__u_apb__DOT__value;
  }

  std::optional<ControlOffer> control_offer() const override {
    const auto& inside = *model_.rootp;
    if (inside.cbar_top__DOT__control_valid == 0) return std::nullopt;
    ControlOffer offer{static_cast<SmId>(lowest_bit(inside.cbar_top__DOT__control_valid))};
    packing::unpack(inside.cbar_top__DOT__control, 0, offer.command);
    return offer;
  }

  void inspect(SmId sm, SlotId slot, SlotState& state) const override {
    units_.inspector(index(sm)).inspect(slot, now_, state);
  }

 private:
  static constexpr unsigned kResetCycles = 2;
  static constexpr std::uint32_t kBusAddressMask = 0xFFF;

  void drive(const CycleInputs& inputs) {
    model_.time_i = static_cast<std::uint32_t>(now_);
    model_.issue_valid_i = model_.command_valid_i = model_.word_valid_i = 0;
    model_.stall_up_i = model_.stall_down_i = 0;
    model_.memory_ready_i = low_bits(kSms);
    for (const SmInputs& sm : inputs.sms) {
      drive_sm_ports(model_, index(sm.sm), sm);
      packing::set_bits(model_.stall_up_i, index(sm.sm), 1, sm.stall_up);
      packing::set_bits(model_.stall_down_i, index(sm.sm), 1, sm.stall_down);
    }

    const ApbRequest request = inputs.bus ? *inputs.bus : other_traffic();
    model_.psel_i = inputs.bus.has_value();
    model_.penable_i = request.enable;
    model_.pwrite_i = request.write;
    model_.pstrb_i = request.strobe & low_bits(4);
    model_.paddr_i = request.address & kBusAddressMask;
    model_.pwdata_i = request.data;
  }

  // A bus has other slaves, whose transfers differ only in PSEL.
  ApbRequest other_traffic() {
    const auto bits = static_cast<std::uint32_t>(random_());
    return {.enable = (bits & 1) != 0,
            .write = (bits & 2) != 0,
            .strobe = ApbRequest::kAllBytes,
            .address = bits & 0xfc,
            .data = bits};
  }

  void sample() {
    active_.clear();
    const auto& inside = *model_.rootp;
    for (unsigned sm = 0; sm < kSms; ++sm) {
      SmOutputs& outputs = outputs_[sm];
      const bool link_changed = outputs.down || flag_at(inside.cbar_top__DOT__down_valid, sm) ||
                                outputs.up_ready != flag_at(inside.cbar_top__DOT__up_ready, sm);
      if (!units_.take_change(sm) && !link_changed) continue;
      active_.push_back(static_cast<SmId>(sm));
      sample_sm_ports(model_, sm, outputs);
      sample_offer(inside.cbar_top__DOT__up_valid, inside.cbar_top__DOT__up, sm, outputs.up);
      sample_offer(inside.cbar_top__DOT__down_valid, inside.cbar_top__DOT__down, sm, outputs.down);
      if (outputs.down) {
        outputs.down->slots =
            packing::get_bits(inside.cbar_top__DOT__down_slots, sm * packing::kSlots, packing::kSlots);
      }
      outputs.up_ready = flag_at(inside.cbar_top__DOT__up_ready, sm);
      outputs.down_ready = flag_at(inside.cbar_top__DOT__down_ready, sm);
      outputs.begun = packing::get_bits(inside.cbar_top__DOT__begun, sm * packing::kSlots, packing::kSlots);
    }
    bus_ = {.ready = model_.pready_o != 0,
            .error = model_.pslverr_o != 0,
            .interrupt = model_.interrupt_o != 0,
            .data = model_.prdata_o};
  }

  HardwareSizes sizes_;
  RtlContext context_;
  Top model_;
  Units units_;
  std::vector<SmId> active_;
  std::array<SmOutputs, kSms> outputs_;
  BusOutputs bus_;
  std::minstd_rand random_;
  Cycle now_ = 0;
};

}  // namespace cbar
