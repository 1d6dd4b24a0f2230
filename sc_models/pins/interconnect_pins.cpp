#include "sc_models/pins/interconnect_pins.h"

#include <utility>

#include "sc_models/pins/duty_monitor.h"
#include "sc_models/pins/model_cores.h"

namespace cbar {

InterconnectModel::InterconnectModel(const sc_core::sc_module_name& name, const HardwareSizes& sizes)
    : InterconnectPins(name, sizes, make_model_interconnect) {}

InterconnectPins::InterconnectPins(const sc_core::sc_module_name& name, const HardwareSizes& sizes, MakeCore& make_core)
    : sc_module(name),
      core_(make_or_report(*this, make_core, sizes)),
      clusters_(sizes.clusters()),
      links_(sizes.links) {
  const auto init = [&](auto&... vectors) { (vectors.init(sizes.links), ...); };
  init(up_valid_i, up_ready_o, up_i, down_valid_o, down_ready_i, down_slots_o, begun_i);
  SC_HAS_PROCESS(InterconnectPins);
  SC_METHOD(on_edge);
  sensitive << clk_i.pos();
}

// It also runs once at the start, which is as good as a reset.
void InterconnectPins::on_edge() {
  const InterconnectResponse shown = std::exchange(started_, true) && rst_ni.read() ? tick() : core_->reset();
  DownMessage shared;
  for (unsigned link = 0; link < links_.size(); ++link) {
    const std::optional<DownMessage>& message = shown.links[link].message;
    if (message) shared = *message;
    up_ready_o[link].write(shown.links[link].up_ready);
    down_valid_o[link].write(message.has_value());
    down_slots_o[link].write(std::exchange(shared.slots, 0));
  }
  down_o.write(shared);
  write_offer(cluster_reply_valid_o, cluster_reply_o, shown.reply);
  idle_o.write(shown.idle);
}

InterconnectResponse InterconnectPins::tick() {
  for (unsigned link = 0; link < links_.size(); ++link) {
    UpLink& up = links_[link];
    up = {read_offer(up_valid_i[link], up_i[link]), down_ready_i[link].read(), begun_i[link].read()};
    if (up.message && !exists(up.message->cluster, up_i[link])) up.message.reset();
  }
  std::optional<ClusterId> probe = read_offer(probe_valid_i, probe_i);
  if (probe && !exists(*probe, probe_i)) probe.reset();
  return core_->tick(links_, probe);
}

bool InterconnectPins::exists(ClusterId cluster, const sc_core::sc_object& port) const {
  if (index(cluster) >= clusters_) report_duty(port, "there is no such cluster id");
  return index(cluster) < clusters_;
}

}  // namespace cbar
