#include "sc_models/pins/model_cores.h"

#include "sc_models/barrier/unit.h"
#include "sc_models/interconnect/interconnect.h"

namespace cbar {
namespace {

class ModelUnit final : public UnitCore {
 public:
  explicit ModelUnit(const HardwareSizes& sizes) : unit_(sizes) {}

  UnitResponse reset() override {
    unit_ = BarrierUnit(unit_.sizes());
    return response();
  }

  UnitResponse tick(const UnitStimulus& in) override {
    unit_.tick(in.sm, in.link, in.probe, in.time);
    return response();
  }

 private:
  UnitResponse response() const { return {unit_.outputs(), unit_.link(), unit_.replies()}; }

  BarrierUnit unit_;
};

class ModelInterconnect final : public InterconnectCore {
 public:
  explicit ModelInterconnect(const HardwareSizes& sizes) : sizes_(sizes) {}

  InterconnectResponse reset() override {
    interconnect_ = Interconnect(sizes_.clusters(), sizes_.options);
    return response();
  }

  InterconnectResponse tick(std::span<const UpLink> links, std::optional<ClusterId> probe) override {
    std::array<const UpLink*, kMaxLinks> ends{};
    for (unsigned link = 0; link < links.size(); ++link) ends[link] = &links[link];
    interconnect_.tick({ends.data(), links.size()}, {}, probe);
    return response();
  }

 private:
  InterconnectResponse response() const {
    InterconnectResponse shown{.reply = interconnect_.reply(), .idle = interconnect_.idle()};
    for (unsigned link = 0; link < sizes_.links; ++link) shown.links.push_back(interconnect_.link(link));
    return shown;
  }

  HardwareSizes sizes_;
  Interconnect interconnect_{0};
};

}  // namespace

std::unique_ptr<UnitCore> make_model_unit(const HardwareSizes& sizes) { return std::make_unique<ModelUnit>(sizes); }

std::unique_ptr<InterconnectCore> make_model_interconnect(const HardwareSizes& sizes) {
  return std::make_unique<ModelInterconnect>(sizes);
}

}  // namespace cbar
