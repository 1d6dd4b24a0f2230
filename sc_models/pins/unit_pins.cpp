#include "sc_models/pins/unit_pins.h"

#include <functional>
#include <utility>

#include "sc_models/pins/model_cores.h"

namespace cbar {

UnitModel::UnitModel(const sc_core::sc_module_name& name, const HardwareSizes& sizes)
    : UnitPins(name, sizes, make_model_unit) {}

UnitPins::UnitPins(const sc_core::sc_module_name& name, const HardwareSizes& sizes, MakeCore& make_core)
    : sc_module(name),
      core_(make_or_report(*this, make_core, sizes)),
      slots_(sizes.slots),
      answers_probes_(sizes.options.snapshots),
      duties_([&] {
        HardwareSizes one = sizes;
        one.sms = 1;
        return one;
      }()) {
  SC_HAS_PROCESS(UnitPins);
  SC_METHOD(on_edge);
  sensitive << clk_i.pos();
}

void UnitPins::bind(SmSignals& signals) {
  for_each_sm_port([](auto& port, auto& signal) { port.bind(signal); }, *this, signals);
}

// It also runs once at the start, which is as good as a reset.
void UnitPins::on_edge() {
  if (last_time_ && rst_ni.read()) {
    shown_ = core_->tick(read_inputs());
  } else {
    shown_ = core_->reset();
    duties_.reset();
    probing_ = false;
  }
  last_time_ = time_i.read();
  write_outputs();
}

UnitStimulus UnitPins::read_inputs() {
  UnitStimulus in{.time = time_i.read(),
                  .sm = read_sm_inputs(*this, std::identity()),
                  .link = {read_offer(down_valid_i, down_i), up_ready_i.read()},
                  .probe = read_offer(probe_valid_i, probe_i)};
  if (in.link.message) in.link.message->slots = down_slots_i.read();
  if (!shown_.sm.idle && last_time_ != in.time - 1) report_duty(time_i, "the time must grow by one in each cycle");
  duties_.observe({}, shown_.sm);
  duties_.check({issue_i, command_i, word_i}, shown_.sm, in.sm);
  check_probe(in.probe);
  return in;
}

void UnitPins::check_probe(std::optional<SlotId>& probe) {
  if (shown_.replies.block) probing_ = false;
  if (!probe || !answers_probes_) return;
  if (index(*probe) < slots_ && !std::exchange(probing_, true)) return;
  const char* duty = index(*probe) < slots_ ? "the last probe has not been answered" : "there is no such slot";
  probe.reset();
  report_duty(probe_i, duty);
}

void UnitPins::write_outputs() {
  write_sm_outputs(*this, std::identity(), shown_.sm);
  write_offer(up_valid_o, up_o, shown_.link.message);
  down_ready_o.write(shown_.link.down_ready);
  begun_o.write(shown_.link.begun);
  write_offer(block_reply_valid_o, block_reply_o, shown_.replies.block);
  write_offer(named_reply_valid_o, named_reply_o, shown_.replies.named);
}

}  // namespace cbar
