// The RTL as one Verilated object for each unit and each interconnect. This file is their wiring and their clock gates:
// a part that is idle and has no input is not evaluated.
#include <Vcbar_interconnect.h>
#include <Vcbar_unit.h>

#include <deque>

#include "tb/env/rtl/inspector.h"
#include "tb/env/rtl/model_ports.h"
#include "tb/env/rtl/rtl_context.h"
#include "tb/env/rtl/staged_link.h"

namespace cbar {
namespace {

void set_member(LinkMask& links, unsigned link, bool member) { packing::set_bits(links, link, 1, member); }

template <class Model>
void pulse_reset(Model& model) {
  model.probe_valid_i = 0;
  model.rst_ni = 0;
  set_clock(model, false);
  set_clock(model, true);
  model.rst_ni = 1;
}

struct Unit {
  Unit(RtlContext& context, const std::string& name)
      : model(&context, name.c_str()), inspector(context, name + ".cbar_unit", &Vcbar_unit::cbar_inspect) {
    add_to_trace(model, context);
  }

  Vcbar_unit model;
  UnitInspector inspector;
  std::unique_ptr<StagedLink> link;  // Unless it is plain wires.
  SmOutputs outputs;
  const SmInputs* inputs = &kUndriven;  // Of the tick in progress.
};

// One interconnect and the units on its links.
class Island {
 public:
  Island(RtlContext& context, const std::string& name, bool clock_gating)
      : model_(&context, name.c_str()), clock_gating_(clock_gating) {
    add_to_trace(model_, context);
  }

  void connect(Unit& unit) {
    if (unit.link) staged_ |= bit(units_.size());
    units_.push_back(&unit);
  }

  void reset() {
    model_.up_valid_i = 0;
    pulse_reset(model_);
    for (Unit* unit : units_) {
      drive_sm_ports(unit->model, 0, kUndriven);
      unit->model.down_valid_i = 0;
      pulse_reset(unit->model);
      if (unit->link) unit->link->reset();
    }
    clocked_ = all_links();
    sample(all_links());
  }

  void accept(unsigned link, const SmInputs& inputs) {
    units_[link]->inputs = &inputs;
    driven_ |= bit(link);
    if (inputs.issue || inputs.command || inputs.word) fed_ |= bit(link);
    if (inputs.stall_up) stall_up_ |= bit(link);
    if (inputs.stall_down) stall_down_ |= bit(link);
  }

  // The first half of a cycle: the parts that need a clock edge get their inputs.
  void drive(Cycle now) {
    // Each as the end that listens sees it.
    LinkMask up_valid = up_valid_ & ~stall_up_;
    LinkMask up_ready = model_.up_ready_o & ~stall_up_;
    LinkMask down_valid = model_.down_valid_o & ~stall_down_;
    LinkMask down_ready = down_ready_ & ~stall_down_;
    for (const unsigned link : Members(staged_)) {
      const SmOutputs& near = units_[link]->outputs;
      const UpLink far = drive_link(link);
      set_member(up_valid, link, far.message.has_value());
      set_member(down_ready, link, far.down_ready);
      set_member(up_ready, link, near.up_ready && !flag_at(stall_up_, link));
      set_member(down_valid, link, near.down && !flag_at(stall_down_, link));
    }

    clocked_ = clock_gating_ ? busy_ | fed_ | down_valid : all_links();
    for (const unsigned link : Members(armed_)) {
      if (alarm_cycle(now, units_[link]->model.alarm_o) == now) clocked_ |= bit(link);
    }
    for (const unsigned link : Members(clocked_)) {
      drive_unit(link, now, flag_at(up_ready, link), flag_at(down_valid, link));
    }

    interconnect_clocked_ = !clock_gating_ || model_.idle_o == 0 || up_valid != 0;
    if (interconnect_clocked_) {
      model_.up_valid_i = up_valid;
      model_.down_ready_i = down_ready;
      for (const unsigned link : Members(up_valid & up_ready & ~staged_)) {
        packing::pack(model_.up_i, link, units_[link]->outputs.up.value_or(UpMessage{}));
      }
      set_clock(model_, false);
    }

    for (const unsigned link : Members(driven_)) units_[link]->inputs = &kUndriven;
    driven_ = fed_ = stall_up_ = stall_down_ = 0;
  }

  // The clock edge.
  void advance() {
    LinkMask links_changed = 0;
    if (interconnect_clocked_) {
      const LinkMask offered = model_.down_valid_o;
      const LinkMask was_ready = model_.up_ready_o;
      set_clock(model_, true);
      links_changed = (offered | model_.down_valid_o | (was_ready ^ model_.up_ready_o)) & all_links();
    }
    for (const unsigned link : Members(clocked_)) set_clock(units_[link]->model, true);
    sample(links_changed);
  }

  LinkMask active() const { return active_; }

  Cycle next_activity(Cycle now) const {
    if (busy_ != 0 || model_.idle_o == 0) return now;
    for (const unsigned link : Members(staged_)) {
      if (!units_[link]->link->idle(units_[link]->outputs.begun)) return now;
    }
    Cycle next = kNever;
    for (const unsigned link : Members(armed_)) next = std::min(next, alarm_cycle(now, units_[link]->model.alarm_o));
    return next;
  }

 private:
  LinkMask all_links() const { return low_bits(units_.size()); }

  DownLink interconnect_end(unsigned link) const {
    SmOutputs shown;
    sample_down(model_.down_valid_o, model_.down_slots_o, model_.down_o, link, shown);
    return {shown.down, flag_at(model_.up_ready_o, link)};
  }

  // Gives the interconnect what the stages show, and clocks them. A stall is at the unit's end.
  UpLink drive_link(unsigned link) {
    Unit& unit = *units_[link];
    const UpLink near{flag_at(stall_up_, link) ? std::nullopt : unit.outputs.up,
                      unit.outputs.down_ready && !flag_at(stall_down_, link), unit.outputs.begun};
    const UpLink far = unit.link->to_interconnect(near);
    if (far.message) packing::pack(model_.up_i, link, *far.message);
    packing::set_bits(model_.begun_i, link * packing::kSlots, packing::kSlots, far.begun);
    unit.link->tick(near, interconnect_end(link));
    return far;
  }

  void drive_unit(unsigned link, Cycle now, bool up_ready, bool down_valid) {
    Vcbar_unit& unit = units_[link]->model;
    drive_sm_ports(unit, 0, *units_[link]->inputs);
    unit.time_i = static_cast<std::uint32_t>(now);
    unit.up_ready_i = up_ready;
    unit.down_valid_i = down_valid;
    if (const std::optional<DownMessage>& message = units_[link]->outputs.down; message && down_valid) {
      packing::pack(unit.down_i, 0, *message);
      unit.down_slots_i = message->slots;
    }
    set_clock(unit, false);
  }

  void sample(LinkMask links_changed) {
    for (const unsigned link : Members(clocked_)) sample_unit(link);
    for (const unsigned link : Members(links_changed & ~staged_)) {
      SmOutputs& outputs = units_[link]->outputs;
      outputs.up_ready = flag_at(model_.up_ready_o, link);
      sample_down(model_.down_valid_o, model_.down_slots_o, model_.down_o, link, outputs);
    }
    active_ = clocked_ | links_changed;
    for (const unsigned link : Members(staged_)) {
      SmOutputs& outputs = units_[link]->outputs;
      const DownLink near = units_[link]->link->to_unit(interconnect_end(link));
      if (near.message || outputs.down || near.up_ready != outputs.up_ready) active_ |= bit(link);
      outputs.down = near.message;
      outputs.up_ready = near.up_ready;
    }
  }

  void sample_unit(unsigned link) {
    const Vcbar_unit& unit = units_[link]->model;
    SmOutputs& outputs = units_[link]->outputs;
    sample_sm_ports(unit, 0, outputs);
    sample_offer(unit.up_valid_o, unit.up_o, 0, outputs.up);
    outputs.down_ready = unit.down_ready_o != 0;
    outputs.begun = unit.begun_o;
    packing::set_bits(model_.begun_i, link * packing::kSlots, packing::kSlots, outputs.begun);
    set_member(busy_, link, !outputs.idle);
    set_member(armed_, link, outputs.alarm.has_value());
    set_member(up_valid_, link, outputs.up.has_value());
    set_member(down_ready_, link, outputs.down_ready);
  }

  Vcbar_interconnect model_;
  std::vector<Unit*> units_;
  bool clock_gating_;
  LinkMask staged_ = 0;

  // What the units show.
  LinkMask busy_ = 0;
  LinkMask armed_ = 0;
  LinkMask up_valid_ = 0;
  LinkMask down_ready_ = 0;
  LinkMask active_ = 0;

  // The tick in progress.
  LinkMask driven_ = 0;
  LinkMask fed_ = 0;
  LinkMask stall_up_ = 0;
  LinkMask stall_down_ = 0;
  LinkMask clocked_ = 0;
  bool interconnect_clocked_ = false;
};

class PartsEngine final : public Engine {
 public:
  PartsEngine(const HardwareSizes& sizes, const RtlOptions& options) : sizes_(sizes), context_(options) {
    for (unsigned sm = 0; sm < sizes.sms; ++sm) {
      if (sm % sizes.links == 0) {
        islands_.emplace_back(context_, "interconnect" + std::to_string(islands_.size()), options.clock_gating);
      }
      units_.push_back(std::make_unique<Unit>(context_, "sm" + std::to_string(sm)));
      if (const unsigned link = sm % sizes.links; sizes.has_stages(link)) {
        units_.back()->link = std::make_unique<StagedLink>(context_, "link" + std::to_string(sm), sizes.up_stages[link],
                                                           sizes.down_stages[link]);
      }
      islands_.back().connect(*units_.back());
    }
  }
  ~PartsEngine() override { context_.finish(); }

  const HardwareSizes& sizes() const override { return sizes_; }
  Cycle now() const override { return now_; }

  void reset() override {
    context_.enter(now_);
    for (Island& island : islands_) island.reset();
    context_.record(0);
    list_active();
  }

  void tick(const CycleInputs& inputs) override {
    context_.enter(now_);
    for (const SmInputs& sm : inputs.sms) {
      islands_.at(index(sm.sm) / sizes_.links).accept(index(sm.sm) % sizes_.links, sm);
    }
    for (Island& island : islands_) island.drive(now_);
    context_.record(1);
    for (Island& island : islands_) island.advance();
    context_.record(2);
    list_active();
    ++now_;
  }

  std::span<const SmId> active() const override { return active_; }
  const SmOutputs& outputs(SmId sm) const override { return units_[index(sm)]->outputs; }
  const BusOutputs& bus() const override { return bus_; }

  Cycle next_activity() const override {
    Cycle next = kNever;
    for (const Island& island : islands_) next = std::min(next, island.next_activity(now_));
    return next;
  }

  void skip_to(Cycle cycle) override {
    if (cycle > now_) active_.clear();
    now_ = cycle;
  }

  void inspect(SmId sm, SlotId slot, SlotState& state) const override {
    units_[index(sm)]->inspector.inspect(slot, now_, state);
  }

 private:
  void list_active() {
    active_.clear();
    unsigned first = 0;
    for (const Island& island : islands_) {
      for (const unsigned link : Members(island.active())) active_.push_back(static_cast<SmId>(first + link));
      first += sizes_.links;
    }
  }

  HardwareSizes sizes_;
  RtlContext context_;
  std::vector<std::unique_ptr<Unit>> units_;
  std::deque<Island> islands_;
  std::vector<SmId> active_;
  BusOutputs bus_;
  Cycle now_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_parts_engine(const HardwareSizes& sizes, const RtlOptions& options) {
  return std::make_unique<PartsEngine>(sizes, options);
}

}  // namespace cbar
