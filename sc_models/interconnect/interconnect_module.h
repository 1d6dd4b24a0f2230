// The interconnect and the stages of its links as a SystemC module, whose ports are the units' ends of the links. It
// sleeps while it is idle and no link offers a message.
#pragma once

#include <algorithm>
#include <vector>

#include "sc_models/interconnect/interconnect.h"
#include "sc_models/interconnect/link.h"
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
        sizes_(sizes),
        interconnect_(sizes.clusters(), sizes.options),
        staged_ends_(links) {
    for (unsigned link = 0; link < links; ++link) {
      sensitive << up[link];
      links_.emplace_back(sizes.up_stages[link], sizes.down_stages[link]);
      if (sizes.has_stages(link)) staged_ |= bit(link);
    }
    sensitive << probe;
  }

 private:
  // A signal keeps its current value in one place, so the links are looked up once instead of in every cycle.
  void end_of_elaboration() override {
    for (unsigned link = 0; link < up.size(); ++link) {
      unit_ends_.push_back(&up[link]->read());
      interconnect_ends_.push_back((staged_ & bit(link)) != 0 ? &staged_ends_[link] : unit_ends_.back());
    }
  }

  void on_reset() override {
    interconnect_ = Interconnect(sizes_.clusters(), sizes_.options);
    for (const unsigned link : Members(staged_)) links_[link] = Link(sizes_.up_stages[link], sizes_.down_stages[link]);
    drive_outputs(low_bits(down.size()), true);
  }

  void on_clock() override {
    const LinkStalls& stalled = stalls->read();
    for (const unsigned link : Members(staged_)) {
      // A stall is at the unit's end.
      UpLink unit = *unit_ends_[link];
      if ((stalled.up & bit(link)) != 0) unit.message.reset();
      if ((stalled.down & bit(link)) != 0) unit.down_ready = false;
      staged_ends_[link] = links_[link].to_interconnect(unit);
      links_[link].tick(unit, interconnect_.link(link));
    }
    const LinkStalls direct{stalled.up & ~staged_, stalled.down & ~staged_};
    const LinkMask changed = interconnect_.tick(interconnect_ends_, direct, probe->read());
    drive_outputs(changed, links_are_idle());
  }

  bool links_are_idle() const {
    for (const unsigned link : Members(staged_)) {
      if (!links_[link].idle(unit_ends_[link]->begun)) return false;
    }
    return true;
  }

  bool busy() const override {
    const auto offers = [](const UpLink* link) { return link->message.has_value(); };
    return !interconnect_.idle() || probe->read() || std::ranges::any_of(unit_ends_, offers) || !links_are_idle();
  }

  void drive_outputs(LinkMask changed, bool links_idle) {
    for (const unsigned link : Members(changed & ~staged_)) down[link]->write(interconnect_.link(link));
    for (const unsigned link : Members(staged_)) down[link]->write(links_[link].to_unit(interconnect_.link(link)));
    reply->write(interconnect_.reply());
    idle.write(interconnect_.idle() && links_idle);
  }

  HardwareSizes sizes_;
  Interconnect interconnect_;
  std::vector<Link> links_;
  LinkMask staged_ = 0;  // The links that have any stage.

  // What each unit drives, and what reaches the interconnect.
  std::vector<const UpLink*> unit_ends_;
  std::vector<const UpLink*> interconnect_ends_;
  std::vector<UpLink> staged_ends_;
};

}  // namespace cbar
