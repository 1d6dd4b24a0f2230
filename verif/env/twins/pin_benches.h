// Pin-level modules and their twins side by side, as engines that the random stimulus can drive. Both get the same
// inputs, and every signal of the one is compared with the other's after every clock edge.
#pragma once

#include <deque>
#include <sstream>

#include "tb/env/stimulus/rng.h"
#include "tb/env/twins/twins.h"

namespace cbar {

// Makes a signal for a port, and finds it again by the port.
class Patchbay {
 public:
  template <class Value>
  void operator()(sc_core::sc_in<Value>& port, sc_core::sc_in<Value>& twin) {
    PinSignal<Value>& signal = make<Value>();
    port(signal);
    twin(signal);
  }

  template <class Value>
  void operator()(sc_core::sc_out<Value>& port, sc_core::sc_out<Value>& twin) {
    PinSignal<Value>& ours = make<Value>();
    PinSignal<Value>& theirs = make<Value>();
    port(ours);
    twin(theirs);
    comparisons_.push_back([&] {
      if (ours.read() == theirs.read()) return;
      std::ostringstream text;
      text << port.name() << " is " << ours.read() << ", but its twin is " << theirs.read();
      throw CheckFailure(text.str());
    });
  }

  template <class Port>
  void operator()(sc_core::sc_vector<Port>& ports, sc_core::sc_vector<Port>& twins) {
    for (std::size_t at = 0; at < ports.size(); ++at) (*this)(ports[at], twins[at]);
  }

  template <class Module, class Twin, class... Members>
  void join(Module& module, Twin& twin, Members... members) {
    ((*this)(module.*members, twin.*members), ...);
  }

  void compare() const {
    for (const auto& comparison : comparisons_) comparison();
  }

 private:
  template <class Value>
  PinSignal<Value>& make() {
    return dynamic_cast<PinSignal<Value>&>(*signals_.emplace_back(std::make_unique<PinSignal<Value>>()));
  }

  std::vector<std::unique_ptr<sc_core::sc_interface>> signals_;
  std::vector<std::function<void()>> comparisons_;
};

template <class Value>
PinSignal<Value>& signal_of(sc_core::sc_in<Value>& port) {
  return dynamic_cast<PinSignal<Value>&>(*port.get_interface());
}

template <class Value, class Written>
void drive(sc_core::sc_in<Value>& port, const Written& value) {
  signal_of(port).write(value);
}

template <class Value>
void drive(sc_core::sc_in<bool>& valid, sc_core::sc_in<Value>& payload, const std::optional<Value>& offer) {
  write_offer(signal_of(valid), signal_of(payload), offer);
}

class PinBench : public Engine {
 public:
  explicit PinBench(const HardwareSizes& sizes) : sizes_(sizes), shown_(sizes.sms) {
    for (unsigned sm = 0; sm < sizes.sms; ++sm) all_.push_back(static_cast<SmId>(sm));
  }

  const HardwareSizes& sizes() const override { return sizes_; }
  Cycle now() const override { return now_; }
  std::span<const SmId> active() const override { return all_; }
  const SmOutputs& outputs(SmId sm) const override { return shown_[index(sm)]; }
  const BusOutputs& bus() const override { return bus_; }
  void skip_to(Cycle cycle) override { now_ = std::max(now_, cycle); }
  void inspect(SmId /*sm*/, SlotId /*slot*/, SlotState& /*state*/) const override { throw std::logic_error("no pins"); }

  void reset() override { edge(false, {}); }
  void tick(const CycleInputs& inputs) override {
    edge(true, inputs);
    ++now_;
  }

  std::uint64_t edges = 0;

 protected:
  virtual void drive_inputs(bool running, std::span<const SmInputs> sms, const std::optional<ApbRequest>& bus) = 0;
  virtual void sample_outputs() = 0;

  template <class Side, class Pick>
  static void drive_sm(Side& side, const Pick& pick, const SmInputs& in) {
    drive(pick(side.issue_valid_i), pick(side.issue_i), in.issue);
    drive(pick(side.command_valid_i), pick(side.command_i), in.command);
    drive(pick(side.word_valid_i), pick(side.word_i), in.word);
    drive(pick(side.memory_ready_i), !in.stall_memory);
  }

  template <class Side, class Pick>
  static SmOutputs sample_sm(Side& side, const Pick& pick) {
    return {.issue_ready = pick(side.issue_ready_o).read(),
            .command_ready = pick(side.command_ready_o).read(),
            .idle = pick(side.idle_o).read(),
            .waiting = pick(side.waiting_o).read(),
            .alarm = read_offer(pick(side.alarm_valid_o), pick(side.alarm_o)),
            .wake = read_offer(pick(side.wake_valid_o), pick(side.wake_o)),
            .event = read_offer(pick(side.event_valid_o), pick(side.event_o)),
            .fault = read_offer(pick(side.fault_valid_o), pick(side.fault_o)),
            .commit = read_offer(pick(side.commit_valid_o), pick(side.commit_o)),
            .memory = read_offer(pick(side.memory_valid_o), pick(side.memory_o))};
  }

  Cycle cycle_of(std::uint32_t alarm) const { return now_ + std::max(static_cast<std::int32_t>(alarm - now_), 0); }

  HardwareSizes sizes_;
  std::vector<SmOutputs> shown_;
  BusOutputs bus_;
  Patchbay bay_;
  PinSignal<bool> clk_{"clk"};

 private:
  void edge(bool running, const CycleInputs& inputs) {
    std::vector<SmInputs> sms(sizes_.sms);
    for (const SmInputs& sm : inputs.sms) sms[index(sm.sm)] = sm;
    drive_inputs(running, sms, inputs.bus);
    for (const bool level : {false, true}) {
      clk_.write(level);
      sc_core::wait(1, sc_core::SC_NS);
    }
    ++edges;
    bay_.compare();
    sample_outputs();
  }

  std::vector<SmId> all_;
  Cycle now_ = 0;
};

// The bench itself carries the links' signals, so that it can stall them. It also sends probes at random.
class PartsBench final : public PinBench {
 public:
  explicit PartsBench(const HardwareSizes& sizes) : PinBench(sizes), hub_("hub", sizes), hub_twin_("hub_twin", sizes) {
    using U = UnitPins;
    using I = InterconnectPins;
    for (unsigned sm = 0; sm < sizes.sms; ++sm) {
      UnitPins& unit = units_.emplace_back(sc_core::sc_gen_unique_name("unit"), sizes);
      UnitPins& twin = twins_.emplace_back(sc_core::sc_gen_unique_name("twin"), sizes);
      unit.clk_i(clk_), twin.clk_i(clk_);
      for_each_sm_port([&](auto& port, auto& other) { bay_(port, other); }, unit, twin);
      bay_.join(unit, twin, &U::rst_ni, &U::time_i, &U::up_valid_o, &U::up_ready_i, &U::up_o, &U::down_valid_i,
                &U::down_ready_o, &U::down_slots_i, &U::down_i, &U::begun_o, &U::probe_valid_i, &U::probe_i,
                &U::block_reply_valid_o, &U::block_reply_o, &U::named_reply_valid_o, &U::named_reply_o);
    }
    hub_.clk_i(clk_), hub_twin_.clk_i(clk_);
    bay_.join(hub_, hub_twin_, &I::rst_ni, &I::up_valid_i, &I::up_ready_o, &I::up_i, &I::down_valid_o, &I::down_ready_i,
              &I::down_slots_o, &I::down_o, &I::begun_i, &I::probe_valid_i, &I::probe_i, &I::cluster_reply_valid_o,
              &I::cluster_reply_o, &I::idle_o);
  }

  Cycle next_activity() const override {
    Cycle next = hub_.idle_o.read() ? kNever : now();
    for (const SmOutputs& sm : shown_) next = std::min(next, !sm.idle ? now() : sm.alarm ? cycle_of(*sm.alarm) : next);
    return next;
  }

  // Replies that said something.
  unsigned block_replies = 0;
  unsigned named_replies = 0;
  unsigned cluster_replies = 0;

 private:
  void drive_inputs(bool running, std::span<const SmInputs> sms, const std::optional<ApbRequest>& /*bus*/) override {
    for (unsigned sm = 0; sm < sms.size(); ++sm) {
      UnitPins& unit = units_[sm];
      const SmInputs& in = sms[sm];
      const SmOutputs& out = shown_[sm];
      drive(unit.rst_ni, running);
      drive(unit.time_i, now());
      drive_sm(unit, std::identity(), in);
      drive(unit.up_ready_i, out.up_ready && !in.stall_up);
      drive(unit.down_valid_i, unit.down_i, in.stall_down ? std::nullopt : out.down);
      drive(unit.down_slots_i, hub_.down_slots_o[sm].read());
      drive(hub_.up_valid_i[sm], hub_.up_i[sm], in.stall_up ? std::nullopt : out.up);
      drive(hub_.down_ready_i[sm], out.down_ready && !in.stall_down);
      drive(hub_.begun_i[sm], out.begun);
      drive(unit.probe_valid_i, unit.probe_i, probe<SlotId>(sm, running, sizes_.slots));
    }
    drive(hub_.rst_ni, running);
    drive(hub_.probe_valid_i, hub_.probe_i, probe<ClusterId>(kMaxLinks, running, sizes_.clusters()));
  }

  template <class Id>
  std::optional<Id> probe(unsigned part, bool running, unsigned ids) {
    if (!running) probing_ = 0;
    if (!running || (probing_ & bit(part)) != 0 || !rng_.once_in(50)) return std::nullopt;
    probing_ |= bit(part);
    return static_cast<Id>(rng_.below(ids));
  }

  void sample_outputs() override {
    for (unsigned sm = 0; sm < sizes_.sms; ++sm) {
      UnitPins& unit = units_[sm];
      SmOutputs& out = shown_[sm] = sample_sm(unit, std::identity());
      out.up = read_offer(unit.up_valid_o, unit.up_o);
      out.up_ready = hub_.up_ready_o[sm].read();
      out.down = read_offer(hub_.down_valid_o[sm], hub_.down_o);
      if (out.down) out.down->slots = hub_.down_slots_o[sm].read();
      out.down_ready = unit.down_ready_o.read();
      out.begun = unit.begun_o.read();
      if (unit.block_reply_valid_o.read()) probing_ &= ~bit(sm);
      block_replies += unit.block_reply_o.read().occupied;
      named_replies += unit.named_reply_valid_o.read();
    }
    if (hub_.cluster_reply_valid_o.read()) probing_ &= ~bit(kMaxLinks);
    cluster_replies += hub_.cluster_reply_o.read().valid;
  }

  InterconnectModel hub_;
  InterconnectRtl hub_twin_;
  std::deque<UnitModel> units_;
  std::deque<UnitRtl> twins_;
  Rng rng_{1};
  std::uint64_t probing_ = 0;  // A bit for each unit, and then the interconnect's.
};

class TopBench final : public PinBench {
 public:
  explicit TopBench(const HardwareSizes& sizes) : PinBench(sizes), top_("top", sizes), twin_("twin", sizes) {
    using T = TopPins;
    top_.clk_i(clk_), twin_.clk_i(clk_);
    for_each_sm_port([&](auto& ports, auto& others) { bay_(ports, others); }, top_, twin_);
    bay_.join(top_, twin_, &T::rst_ni, &T::clock_gating_i, &T::time_i, &T::psel_i, &T::penable_i, &T::pwrite_i,
              &T::pstrb_i, &T::paddr_i, &T::pwdata_i, &T::pready_o, &T::pslverr_o, &T::prdata_o, &T::interrupt_o,
              &T::stall_up_i, &T::stall_down_i, &T::shared_idle_o, &T::shared_alarm_valid_o, &T::shared_alarm_o);
  }

  Cycle next_activity() const override {
    if (!top_.shared_idle_o.read()) return now();
    return top_.shared_alarm_valid_o.read() ? cycle_of(top_.shared_alarm_o.read()) : kNever;
  }

  std::optional<ControlOffer> control_offer() const override { return top_.engine().control_offer(); }

  unsigned reads = 0;  // Of registers that were not zero.

 private:
  static auto element(unsigned sm) {
    return [sm](auto& vector) -> auto& { return vector[sm]; };
  }

  void drive_inputs(bool running, std::span<const SmInputs> sms, const std::optional<ApbRequest>& bus) override {
    drive(top_.rst_ni, running);
    drive(top_.time_i, now());
    for (unsigned sm = 0; sm < sms.size(); ++sm) {
      drive_sm(top_, element(sm), sms[sm]);
      drive(top_.stall_up_i[sm], sms[sm].stall_up);
      drive(top_.stall_down_i[sm], sms[sm].stall_down);
    }
    const ApbRequest request = bus.value_or(ApbRequest{});
    drive(top_.psel_i, bus.has_value());
    drive(top_.penable_i, request.enable);
    drive(top_.pwrite_i, request.write);
    drive(top_.pstrb_i, request.strobe);
    drive(top_.paddr_i, request.address);
    drive(top_.pwdata_i, request.data);
  }

  void sample_outputs() override {
    for (unsigned sm = 0; sm < sizes_.sms; ++sm) shown_[sm] = sample_sm(top_, element(sm));
    bus_ = {top_.pready_o.read(), top_.pslverr_o.read(), top_.interrupt_o.read(), top_.prdata_o.read()};
    reads += bus_.ready && bus_.data != 0;
  }

  TopModel top_;
  TopRtl twin_;
};

}  // namespace cbar
