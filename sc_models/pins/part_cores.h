// What is behind the pins of a unit or an interconnect: the cycle model or the Verilated RTL.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sc_models/ports/bundles.h"

namespace cbar {

// Everything that a unit reads in one cycle.
struct UnitStimulus {
  std::uint32_t time = 0;
  SmInputs sm;
  DownLink link;
  std::optional<SlotId> probe;
};

// Everything that it shows.
struct UnitResponse {
  UnitOutputs sm;
  UpLink link;
  UnitReplies replies;

  bool operator==(const UnitResponse&) const = default;
};

template <>
inline constexpr std::tuple kFields<UnitResponse> = {PortField{"sm", &UnitResponse::sm},
                                                     PortField{"link", &UnitResponse::link},
                                                     PortField{"replies", &UnitResponse::replies}};

struct InterconnectResponse {
  std::vector<DownLink> links;
  std::optional<ClusterReply> reply;
  bool idle = true;
};

// Each function is a clock edge, and returns what shows after it.
class UnitCore {
 public:
  virtual ~UnitCore() = default;
  virtual UnitResponse reset() = 0;
  virtual UnitResponse tick(const UnitStimulus& stimulus) = 0;
};

class InterconnectCore {
 public:
  virtual ~InterconnectCore() = default;
  virtual InterconnectResponse reset() = 0;
  virtual InterconnectResponse tick(std::span<const UpLink> links, std::optional<ClusterId> probe) = 0;
};

}  // namespace cbar
