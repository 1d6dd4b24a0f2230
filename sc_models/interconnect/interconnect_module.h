// The interconnect as a SystemC module. It sleeps while it is idle and no link offers a message.
#pragma once

#include <algorithm>
#include <vector>

#include "sc_models/interconnect/interconnect.h"
#include "sc_models/ports/clocked_module.h"

namespace cbar {

class InterconnectModule final : public ClockedModule {
 public:
  sc_core::sc_vector<InPort<UpLink>> up;
  sc_core::sc_vector<OutPort<DownLink>> down;
  InPort<LinkStalls> stalls{"stalls"};
  InPort<std::optional<ClusterId>> probe{"probe"};
  OutPort<std::optional<ClusterReply>> reply{"reply"};
  sc_core::sc_out<bool> idle{"idle"};

  // `links` is the number that have a unit, which may be less than `sizes.links`.
  InterconnectModule(const sc_core::sc_module_name& name, const HardwareSizes& sizes, unsigned links)
      : ClockedModule(name),
        up("up", links),
        down("down", links),
        clusters_(sizes.clusters()),
        interconnect_(clusters_) {
    for (unsigned link = 0; link < links; ++link) sensitive << up[link];
    sensitive << probe;
  }

 private:
  // A signal keeps its current value in one place, so the links are looked up once instead of in every cycle.
  void end_of_elaboration() override {
    // NOLINTNEXTLINE(modernize-loop-convert): sc_vector's iterators compare ambiguously in C++20.
    for (std::size_t link = 0; link < up.size(); ++link) up_links_.push_back(&up[link]->read());
  }

  void on_reset() override {
    interconnect_ = Interconnect(clusters_);
    drive_outputs(low_bits(down.size()));
  }

  void on_clock() override { drive_outputs(interconnect_.tick(up_links_, stalls->read(), probe->read())); }

  bool busy() const override {
    const auto offers = [](const UpLink* link) { return link->message.has_value(); };
    return !interconnect_.idle() || probe->read() || std::any_of(up_links_.begin(), up_links_.end(), offers);
  }

  void drive_outputs(LinkMask changed) {
    for (const unsigned link : Members(changed)) down[link]->write(interconnect_.link(link));
    reply->write(interconnect_.reply());
    idle.write(interconnect_.idle());
  }

  unsigned clusters_;
  Interconnect interconnect_;
  std::vector<const UpLink*> up_links_;
};

}  // namespace cbar
