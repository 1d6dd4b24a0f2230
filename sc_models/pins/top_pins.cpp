#include "sc_models/pins/top_pins.h"

#include "sc_models/barrier/model_engine.h"
#include "sc_models/ports/simulate.h"

namespace cbar {
namespace {

HardwareSizes sizes_of_top(const sc_core::sc_object& module, HardwareSizes sizes) {
  if (sizes.sms == 0 || sizes.sms > kMaxLinks) {
    report_size(module, "sms must be 1 to 16, not " + std::to_string(sizes.sms));
  }
  sizes.links = sizes.sms;
  return sizes;
}

auto element(unsigned sm) {
  return [sm](auto& vector) -> auto& { return vector[sm]; };
}

}  // namespace

TopModel::TopModel(const sc_core::sc_module_name& name, const HardwareSizes& sizes)
    : TopPins(name, sizes, [](const HardwareSizes& top) { return make_model_engine(top, true); }) {}

TopPins::TopPins(const sc_core::sc_module_name& name, HardwareSizes sizes, const MakeEngine& make_engine)
    : sc_module(name),
      engine_(make_or_report(*this, make_engine, sizes_of_top(*this, sizes))),
      duties_(engine_->sizes()) {
  for_each_sm_port([&](auto& vector) { vector.init(sizes.sms); }, *this);
  stall_up_i.init(sizes.sms);
  stall_down_i.init(sizes.sms);
  SC_HAS_PROCESS(TopPins);
  SC_THREAD(run);
  set_stack_size(kThreadStackBytes);
  sensitive << clk_i.pos();
}

void TopPins::bind(unsigned sm, SmSignals& signals) {
  for_each_sm_port([sm](auto& vector, auto& signal) { vector.at(sm).bind(signal); }, *this, signals);
}

// The start is as good as a reset.
void TopPins::run() {
  for (bool in_reset = true;; in_reset = !rst_ni.read()) {
    if (in_reset) {
      engine_->reset();
      duties_.reset();
    } else {
      follow_time();
      read_inputs();
      engine_->tick(inputs_);
    }
    write_outputs();
    wait();
  }
}

// An engine counts its own cycles. They leap with the time while it is idle.
void TopPins::follow_time() {
  const Cycle now = engine_->now();
  const Cycle cycle = now + static_cast<std::uint32_t>(time_i.read() - now);
  if (cycle <= engine_->next_activity()) return engine_->skip_to(cycle);
  report_duty(time_i, "the time must grow by one in each cycle");
}

void TopPins::read_inputs() {
  for (const SmId sm : engine_->active()) duties_.observe(sm, engine_->outputs(sm));
  inputs_.sms.clear();
  for (unsigned sm = 0; sm < issue_i.size(); ++sm) {
    SmInputs& inputs = inputs_.sms.emplace_back(read_sm_inputs(*this, element(sm)));
    inputs.sm = static_cast<SmId>(sm);
    inputs.stall_up = stall_up_i[sm].read();
    inputs.stall_down = stall_down_i[sm].read();
    duties_.check({issue_i[sm], command_i[sm], word_i[sm]}, engine_->outputs(inputs.sm), inputs);
  }
  if (const auto control = taken_control(*engine_, inputs_)) duties_.check(pwdata_i, *control);
  inputs_.bus.reset();
  if (!psel_i.read()) return;
  inputs_.bus = {.enable = penable_i.read(),
                 .write = pwrite_i.read(),
                 .strobe = static_cast<std::uint8_t>(pstrb_i.read() & low_bits(4)),
                 .address = static_cast<std::uint32_t>(paddr_i.read() & low_bits(12)),
                 .data = pwdata_i.read()};
}

void TopPins::write_outputs() {
  for (unsigned sm = 0; sm < issue_i.size(); ++sm) {
    write_sm_outputs(*this, element(sm), engine_->outputs(static_cast<SmId>(sm)));
  }
  const BusOutputs& bus = engine_->bus();
  pready_o.write(bus.ready);
  pslverr_o.write(bus.error);
  prdata_o.write(bus.data);
  interrupt_o.write(bus.interrupt);

  const Cycle next = engine_->next_activity();
  const bool idle = next > engine_->now();
  shared_idle_o.write(idle);
  write_offer(shared_alarm_valid_o, shared_alarm_o,
              idle && next != kNever ? std::optional(static_cast<std::uint32_t>(next)) : std::nullopt);
}

}  // namespace cbar
