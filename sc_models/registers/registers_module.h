// The register block as a SystemC module, for the units of one interconnect.
#pragma once

#include "sc_models/ports/clocked_module.h"
#include "sc_models/registers/barrier_registers.h"

namespace cbar {

class RegistersModule final : public ClockedModule {
 public:
  sc_core::sc_in<std::uint32_t> time{"time"};  // The cycle number.
  InPort<std::optional<ApbRequest>> request{"request"};
  OutPort<BusOutputs> response{"response"};

  // High when a unit takes registers().control_offer(). Whoever drives the units' commands passes that on.
  sc_core::sc_port<sc_core::sc_signal_in_if<bool>, 1, sc_core::SC_ZERO_OR_MORE_BOUND> control_taken{"control_taken"};

  // One of each for each unit.
  sc_core::sc_vector<InPort<UnitOutputs>> units;
  sc_core::sc_vector<InPort<UpLink>> up;
  sc_core::sc_vector<InPort<DownLink>> down;
  sc_core::sc_vector<OutPort<std::optional<SlotId>>> probes;
  sc_core::sc_vector<InPort<UnitReplies>> replies;

  InPort<LinkStalls> stalls{"stalls"};
  OutPort<std::optional<ClusterId>> cluster_probe{"cluster_probe"};
  InPort<std::optional<ClusterReply>> cluster_reply{"cluster_reply"};

  RegistersModule(const sc_core::sc_module_name& name, const HardwareSizes& sizes)
      : ClockedModule(name),
        units("units", sizes.sms),
        up("up", sizes.sms),
        down("down", sizes.sms),
        probes("probes", sizes.sms),
        replies("replies", sizes.sms),
        registers_(sizes) {}

  const BarrierRegisters& registers() const { return registers_; }

 private:
  void on_reset() override {
    registers_.reset();
    drive_outputs();
  }

  void on_clock() override {
    RegisterInputs inputs{.bus = request->read(), .cluster = cluster_reply->read()};
    inputs.control_taken = control_taken.size() > 0 && control_taken->read();
    for (unsigned sm = 0; sm < units.size(); ++sm) {
      const bool message_taken = up[sm]->read().message && down[sm]->read().up_ready && !(stalls->read().up & bit(sm));
      registers_.observe(static_cast<SmId>(sm), units[sm]->read(), message_taken);
      const UnitReplies& reply = replies[sm]->read();
      if (reply.block) inputs.block = reply.block;
      if (reply.named) inputs.named = reply.named;
    }
    registers_.tick(time.read(), inputs);
    drive_outputs();
  }

  // It listens to every unit, so it would have to wake for almost every cycle that is not skipped.
  bool busy() const override { return true; }

  void drive_outputs() {
    const RegisterProbes& wanted = registers_.probes();
    for (unsigned sm = 0; sm < probes.size(); ++sm) {
      probes[sm]->write(sm == index(wanted.sm) ? wanted.slot : std::nullopt);
    }
    cluster_probe->write(wanted.cluster);
    response->write(registers_.bus());
  }

  BarrierRegisters registers_;
};

}  // namespace cbar
