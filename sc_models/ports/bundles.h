// The hardware's ports, bundled by who drives them and who listens. Each bundle is one signal of the SystemC model.
// The defaults are the values after reset.
#pragma once

#include <cstdint>
#include <optional>

#include "sc_models/ports/fields.h"

namespace cbar {

using LinkMask = std::uint32_t;

// From a unit to its SM and to the registers.
struct UnitOutputs {
  bool issue_ready = true;
  bool command_ready = true;
  bool idle = true;
  std::optional<Commit> commit;
  WarpMask waiting = 0;
  std::optional<std::uint32_t> alarm;
  std::optional<Wake> wake;
  std::optional<SlotEvent> event;
  std::optional<Fault> fault;
  std::optional<WordRequest> memory;

  bool operator==(const UnitOutputs&) const = default;
};

// From a unit to the registers.
struct UnitReplies {
  std::optional<BlockReply> block;
  std::optional<NamedReply> named;

  bool operator==(const UnitReplies&) const = default;
};

// From a unit to the interconnect.
struct UpLink {
  std::optional<UpMessage> message;
  bool down_ready = true;
  SlotMask begun = 0;

  bool operator==(const UpLink&) const = default;
};

// From the interconnect to a unit.
struct DownLink {
  std::optional<DownMessage> message;
  bool up_ready = true;

  bool operator==(const DownLink&) const = default;
};

// The links on which SmInputs::stall_up and stall_down are high. Only a testbench has a use for them.
struct LinkStalls {
  LinkMask up = 0;
  LinkMask down = 0;

  bool operator==(const LinkStalls&) const = default;
};

template <>
inline constexpr std::tuple kFields<UnitOutputs> = {PortField{"issue_ready", &UnitOutputs::issue_ready},
                                                    PortField{"command_ready", &UnitOutputs::command_ready},
                                                    PortField{"idle", &UnitOutputs::idle},
                                                    PortField{"commit", &UnitOutputs::commit},
                                                    PortField{"waiting", &UnitOutputs::waiting},
                                                    PortField{"alarm", &UnitOutputs::alarm},
                                                    PortField{"wake", &UnitOutputs::wake},
                                                    PortField{"event", &UnitOutputs::event},
                                                    PortField{"fault", &UnitOutputs::fault},
                                                    PortField{"memory", &UnitOutputs::memory}};

template <>
inline constexpr std::tuple kFields<BlockReply> = {PortField{"occupied", &BlockReply::occupied},
                                                   PortField{"frozen", &BlockReply::frozen},
                                                   PortField{"phase", &BlockReply::phase},
                                                   PortField{"rounds", &BlockReply::rounds},
                                                   PortField{"open", &BlockReply::open},
                                                   PortField{"place", &BlockReply::place},
                                                   PortField{"live", &BlockReply::live},
                                                   PortField{"gathering", &BlockReply::gathering},
                                                   PortField{"arrived", &BlockReply::arrived},
                                                   PortField{"cluster_wait", &BlockReply::cluster_wait},
                                                   PortField{"group_wait", &BlockReply::group_wait},
                                                   PortField{"parked", &BlockReply::parked}};

template <>
inline constexpr std::tuple kFields<NamedReply> = {
    PortField{"id", &NamedReply::id}, PortField{"arrivals", &NamedReply::arrivals},
    PortField{"target", &NamedReply::target}, PortField{"waiters", &NamedReply::waiters}};

template <>
inline constexpr std::tuple kFields<ClusterReply> = {PortField{"valid", &ClusterReply::valid},
                                                     PortField{"phase", &ClusterReply::phase},
                                                     PortField{"cluster_size", &ClusterReply::cluster_size},
                                                     PortField{"group_size", &ClusterReply::group_size},
                                                     PortField{"joined", &ClusterReply::joined},
                                                     PortField{"arrived", &ClusterReply::arrived},
                                                     PortField{"group_arrived", &ClusterReply::group_arrived},
                                                     PortField{"exited", &ClusterReply::exited},
                                                     PortField{"exited_groups", &ClusterReply::exited_groups},
                                                     PortField{"status", &ClusterReply::status},
                                                     PortField{"links", &ClusterReply::links},
                                                     PortField{"slots", &ClusterReply::slots}};

template <>
inline constexpr std::tuple kFields<UnitReplies> = {PortField{"block", &UnitReplies::block},
                                                    PortField{"named", &UnitReplies::named}};

template <>
inline constexpr std::tuple kFields<UpLink> = {PortField{"message", &UpLink::message},
                                               PortField{"down_ready", &UpLink::down_ready},
                                               PortField{"begun", &UpLink::begun}};

template <>
inline constexpr std::tuple kFields<DownLink> = {PortField{"message", &DownLink::message},
                                                 PortField{"up_ready", &DownLink::up_ready}};

template <>
inline constexpr std::tuple kFields<LinkStalls> = {PortField{"up", &LinkStalls::up},
                                                   PortField{"down", &LinkStalls::down}};

}  // namespace cbar
