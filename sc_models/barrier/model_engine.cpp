#include "sc_models/barrier/model_engine.h"

#include <algorithm>
#include <utility>

#include "sc_models/barrier/fabric.h"
#include "sc_models/ports/control.h"
#include "sc_models/registers/registers_module.h"

namespace cbar {
namespace {

// Stands in for the SMs of one fabric: drives its signals, and copies out those of the links where something happens.
class FabricDriver {
 public:
  FabricDriver(const HardwareSizes& sizes, unsigned first_sm)
      : first_sm_(first_sm),
        fabric_(sc_core::sc_gen_unique_name("fabric"), sizes, std::min(sizes.links, sizes.sms - first_sm)),
        outputs_(fabric_.nodes.size()),
        grants_(!sizes.options.input_queues) {}

  BarrierFabric& fabric() { return fabric_; }
  const BarrierUnit& unit(SmId sm) const { return fabric_.nodes[link_of(sm)].unit.unit(); }
  const SmOutputs& outputs(SmId sm) const { return outputs_[link_of(sm)]; }

  void drive(const SmInputs& inputs) {
    const unsigned link = link_of(inputs.sm);
    fabric_.nodes[link].from_sm.write(inputs);
    driven_ |= bit(link);
    if (inputs.stall_up) stalls_.up |= bit(link);
    if (inputs.stall_down) stalls_.down |= bit(link);
  }

  // Withdraws what was driven in the cycle before and is not driven again.
  void finish_driving() {
    if ((driven_ | was_driven_) == 0) return;
    for (const unsigned link : Members(was_driven_ & ~driven_)) fabric_.nodes[link].from_sm.write({});
    fabric_.stalls.write(std::exchange(stalls_, {}));
    was_driven_ = std::exchange(driven_, 0);
  }

  // Makes the next `sample` look at every link.
  void watch_all() { busy_ = all_links(); }

  // To be called in the delta cycle in which the outputs change.
  void sample(std::vector<SmId>& active) {
    const bool interconnect_was_busy = std::exchange(interconnect_busy_, !fabric_.interconnect_idle.read());
    // A grant moves, and a probe takes it away, even from an interconnect that was idle.
    const bool links_may_change = interconnect_was_busy || (grants_ && (interconnect_busy_ || busy_ != 0));
    const LinkMask watched = links_may_change ? all_links() : was_driven_ | busy_ | armed_;
    for (const unsigned link : Members(watched)) {
      if (sample_link(link)) active.push_back(static_cast<SmId>(first_sm_ + link));
    }
  }

  Cycle next_activity(Cycle now) const {
    if (busy_ != 0 || interconnect_busy_) return now;
    Cycle next = kNever;
    for (const unsigned link : Members(armed_)) {
      next = std::min(next, now + cycles_until(outputs_[link].alarm.value_or(0), static_cast<std::uint32_t>(now)));
    }
    return next;
  }

 private:
  unsigned link_of(SmId sm) const { return index(sm) - first_sm_; }
  LinkMask all_links() const { return low_bits(outputs_.size()); }

  // Returns whether the SM has to look at its outputs.
  bool sample_link(unsigned link) {
    const BarrierFabric::Node& node = fabric_.nodes[link];
    SmOutputs& out = outputs_[link];
    const bool unit_changed = node.to_sm.event();
    const bool link_changed = node.up.event() || node.down.event();
    if (unit_changed) copy(node.to_sm.read(), out);
    if (link_changed) copy(node.up.read(), node.down.read(), out);

    const bool busy = !out.idle || out.down;
    set_member(busy_, link, busy);
    set_member(armed_, link, out.alarm.has_value());
    return busy || unit_changed || link_changed;
  }

  static void copy(const UnitOutputs& unit, SmOutputs& out) {
    out.issue_ready = unit.issue_ready;
    out.command_ready = unit.command_ready;
    out.idle = unit.idle;
    out.waiting = unit.waiting;
    out.alarm = unit.alarm;
    out.wake = unit.wake;
    out.event = unit.event;
    out.fault = unit.fault;
    out.commit = unit.commit;
    out.memory = unit.memory;
  }

  static void copy(const UpLink& up, const DownLink& down, SmOutputs& out) {
    out.up = up.message;
    out.down_ready = up.down_ready;
    out.begun = up.begun;
    out.down = down.message;
    out.up_ready = down.up_ready;
  }

  unsigned first_sm_;
  LinkMask driven_ = 0;
  LinkMask was_driven_ = 0;
  LinkMask busy_ = 0;   // The unit is not idle, or a message is on its way to it.
  LinkMask armed_ = 0;  // The unit has an alarm.
  LinkStalls stalls_;
  bool interconnect_busy_ = false;
  BarrierFabric fabric_;
  std::vector<SmOutputs> outputs_;
  bool grants_;
};

// The register block on a fabric, and the signals of its bus.
struct AttachedRegisters {
  AttachedRegisters(const HardwareSizes& sizes, BarrierFabric& fabric) : module("registers", sizes) {
    module.request(request);
    module.response(response);
    module.control_taken(control_taken);
    for (unsigned sm = 0; sm < sizes.sms; ++sm) {
      BarrierFabric::Node& node = fabric.nodes[sm];
      module.units[sm](node.to_sm);
      module.up[sm](node.up);
      module.down[sm](node.down);
      module.probes[sm](node.probe);
      module.replies[sm](node.replies);
    }
    module.stalls(fabric.stalls);
    module.cluster_probe(fabric.probe);
    module.cluster_reply(fabric.reply);
  }

  Wire<std::optional<ApbRequest>> request{"bus_request"};
  Wire<BusOutputs> response{"bus_response"};
  Wire<bool> control_taken{"control_taken"};
  RegistersModule module;
};

// Makes its own clock, with two delta cycles for a tick. In the first, the caller's thread drives the inputs and raises
// the clock. In the second, the modules that are awake take the edge, and the clock falls.
class ModelEngine final : public Engine, public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(ModelEngine);

  ModelEngine(const sc_core::sc_module_name& name, const HardwareSizes& sizes, bool registers)
      : sc_module(name), sizes_(sizes) {
    SC_METHOD(lower_clock);
    sensitive << clk_.posedge_event();
    dont_initialize();

    for (unsigned sm = 0; sm < sizes.sms; ++sm) {
      if (sm % sizes.links == 0) add_fabric(sm);
      driver_of_.push_back(drivers_.back().get());
    }
    if (registers) add_registers();
    active_.reserve(sizes.sms);
  }

  const HardwareSizes& sizes() const override { return sizes_; }
  Cycle now() const override { return now_; }
  std::span<const SmId> active() const override { return active_; }
  const SmOutputs& outputs(SmId sm) const override { return driver_of_[index(sm)]->outputs(sm); }
  const BusOutputs& bus() const override { return registers_ ? registers_->response.read() : kNoBus; }

  std::optional<std::uint32_t> peek(std::uint32_t offset) override {
    return registers_ ? std::optional(registers_->module.registers().peek(now_, offset)) : std::nullopt;
  }

  std::optional<ControlOffer> control_offer() const override {
    return registers_ ? registers_->module.registers().control_offer() : std::nullopt;
  }

  void reset() override {
    rst_n_.write(false);
    for (const auto& driver : drivers_) driver->watch_all();
    pulse_clock();
    rst_n_.write(true);
  }

  void tick(const CycleInputs& inputs) override {
    for (const SmInputs& sm : (registers_ ? unit_inputs_.of(*this, inputs) : inputs).sms)
      driver_of_[index(sm.sm)]->drive(sm);
    if (registers_) drive_bus(inputs.bus);
    pulse_clock();
    ++now_;
  }

  Cycle next_activity() const override {
    Cycle next = registers_ ? registers_->module.registers().next_activity(now_) : kNever;
    for (const auto& driver : drivers_) next = std::min(next, driver->next_activity(now_));
    return next;
  }

  void skip_to(Cycle cycle) override {
    if (cycle > now_) active_.clear();
    now_ = std::max(now_, cycle);
  }

  void inspect(SmId sm, SlotId slot, SlotState& state) const override {
    driver_of_[index(sm)]->unit(sm).inspect(slot, static_cast<std::uint32_t>(now_), state);
  }

 private:
  static constexpr BusOutputs kNoBus{};

  void add_fabric(unsigned first_sm) {
    BarrierFabric& fabric = drivers_.emplace_back(std::make_unique<FabricDriver>(sizes_, first_sm))->fabric();
    fabric.clk(clk_);
    fabric.rst_n(rst_n_);
    fabric.time(time_);
  }

  void add_registers() {
    registers_ = std::make_unique<AttachedRegisters>(sizes_, drivers_.front()->fabric());
    registers_->module.clk(clk_);
    registers_->module.rst_n(rst_n_);
    registers_->module.time(time_);
  }

  void drive_bus(const std::optional<ApbRequest>& request) {
    registers_->request.write(request);
    registers_->control_taken.write(unit_inputs_.has_control());
    if (registers_->module.registers().probes().slot) drivers_.front()->watch_all();
  }

  void pulse_clock() {
    for (const auto& driver : drivers_) driver->finish_driving();
    time_.write(static_cast<std::uint32_t>(now_));
    clk_.write(true);
    sc_core::wait(clk_.negedge_event());
    active_.clear();
    for (const auto& driver : drivers_) driver->sample(active_);
  }

  void lower_clock() { clk_.write(false); }

  HardwareSizes sizes_;
  Cycle now_ = 0;
  Wire<bool> clk_{"clk"};
  Wire<bool> rst_n_{"rst_n"};
  Wire<std::uint32_t> time_{"time"};
  std::vector<std::unique_ptr<FabricDriver>> drivers_;
  std::vector<FabricDriver*> driver_of_;  // For each SM.
  std::vector<SmId> active_;
  std::unique_ptr<AttachedRegisters> registers_;
  UnitInputs unit_inputs_;
};

}  // namespace

std::unique_ptr<Engine> make_model_engine(const HardwareSizes& sizes, bool registers) {
  return std::make_unique<ModelEngine>(sc_core::sc_gen_unique_name("model"), sizes, registers);
}

}  // namespace cbar
