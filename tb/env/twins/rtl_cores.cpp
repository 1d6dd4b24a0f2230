#include "tb/env/twins/rtl_cores.h"

#include <Vcbar_interconnect.h>
#include <Vcbar_unit.h>

#include "tb/env/rtl/model_ports.h"

namespace cbar {
namespace {

using packing::kSlots;

// One Verilated object in a context of its own.
template <class Model>
class Part {
 public:
  explicit Part(const char* name) : model(&context_, name) {}
  ~Part() { context_.finish(); }

  void clock(bool running, Cycle cycle) {
    context_.enter(cycle);
    model.rst_ni = running;
    set_clock(model, false);
    set_clock(model, true);
  }

 private:
  RtlContext context_{RtlOptions{}};

 public:
  Model model;
};

class RtlUnit final : public UnitCore {
 public:
  UnitResponse reset() override { return edge(false, {}); }
  UnitResponse tick(const UnitStimulus& stimulus) override { return edge(true, stimulus); }

 private:
  UnitResponse edge(bool running, const UnitStimulus& in) {
    Vcbar_unit& unit = part_.model;
    unit.time_i = in.time;
    drive_sm_ports(unit, 0, in.sm);
    unit.up_ready_i = in.link.up_ready;
    drive_offer(unit.down_valid_i, unit.down_i, 0, in.link.message);
    unit.down_slots_i = in.link.message ? in.link.message->slots & low_bits(kSlots) : 0;
    unit.probe_valid_i = in.probe.has_value();
    unit.probe_i = index(in.probe.value_or(SlotId{}));
    part_.clock(running, in.time);

    UnitResponse out;
    sample_sm_ports(unit, 0, out.sm);
    sample_offer(unit.up_valid_o, unit.up_o, 0, out.link.message);
    out.link.down_ready = unit.down_ready_o != 0;
    out.link.begun = unit.begun_o;
    sample_offer(unit.block_reply_valid_o, unit.block_reply_o, 0, out.replies.block);
    sample_offer(unit.named_reply_valid_o, unit.named_reply_o, 0, out.replies.named);
    return out;
  }

  Part<Vcbar_unit> part_{"unit"};
};

class RtlInterconnect final : public InterconnectCore {
 public:
  explicit RtlInterconnect(const HardwareSizes& sizes) : sizes_(sizes) {}

  InterconnectResponse reset() override { return edge(false, {}, {}); }
  InterconnectResponse tick(std::span<const UpLink> links, std::optional<ClusterId> probe) override {
    return edge(true, links, probe);
  }

 private:
  InterconnectResponse edge(bool running, std::span<const UpLink> links, std::optional<ClusterId> probe) {
    Vcbar_interconnect& hub = part_.model;
    hub.up_valid_i = 0;
    for (unsigned link = 0; link < links.size(); ++link) {
      drive_offer(hub.up_valid_i, hub.up_i, link, links[link].message);
      packing::set_bits(hub.down_ready_i, link, 1, links[link].down_ready);
      packing::set_bits(hub.begun_i, link * kSlots, kSlots, links[link].begun);
    }
    hub.probe_valid_i = probe.has_value();
    hub.probe_i = index(probe.value_or(ClusterId{}));
    part_.clock(running, edges_++);

    InterconnectResponse out{.idle = hub.idle_o != 0};
    for (unsigned link = 0; link < sizes_.links; ++link) {
      SmOutputs end;
      sample_down(hub.down_valid_o, hub.down_slots_o, hub.down_o, link, end);
      out.links.push_back({end.down, flag_at(hub.up_ready_o, link)});
    }
    if (hub.cluster_reply_valid_o != 0) {
      const auto& reply = hub.cluster_reply_o;
      packing::bit_reader(kBuiltSizes, reply, packing::kBits<ClusterReply>)(out.reply.emplace());
    }
    return out;
  }

  HardwareSizes sizes_;
  Cycle edges_ = 0;  // It has no time input.
  Part<Vcbar_interconnect> part_{"interconnect"};
};

}  // namespace

std::unique_ptr<UnitCore> make_rtl_unit(const HardwareSizes& sizes) {
  require_rtl_sizes(sizes, false);
  return std::make_unique<RtlUnit>();
}

std::unique_ptr<InterconnectCore> make_rtl_interconnect(const HardwareSizes& sizes) {
  require_rtl_sizes(sizes, false);
  return std::make_unique<RtlInterconnect>(sizes);
}

std::unique_ptr<Engine> make_rtl_top(const HardwareSizes& sizes) { return make_rtl_engine(sizes, {.assembled = true}); }

}  // namespace cbar
