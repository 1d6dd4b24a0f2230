// The words for the ports' enumerators, as messages, traces and waves show them.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "sc_models/ports/block_state.h"
#include "sc_models/ports/messages.h"

namespace cbar {

// Each table is in the order of its enumeration.
template <class Enum>
inline constexpr std::array<const char*, 0> kNames{};

template <>
inline constexpr auto kNames<Opcode> = [] {
  std::array<const char*, kOpcodes.size()> names{};
  std::transform(kOpcodes.begin(), kOpcodes.end(), names.begin(), [](const OpcodeInfo& each) { return each.name; });
  return names;
}();

template <>
inline constexpr std::array kNames<CommandKind> = {"launch", "quiesce", "abort",   "free",
                                                   "save",   "load",    "restore", "resume"};

template <>
inline constexpr std::array kNames<ContextPart> = {"block",    "named",  "seen",     "live",    "flags",
                                                   "gathered", "gather", "votes",    "syncing", "sync_mask",
                                                   "parked",   "park",   "sync_kind"};

template <>
inline constexpr std::array kNames<SlotEventKind> = {"started", "quiet", "freed", "saved"};

template <>
inline constexpr std::array kNames<FaultKind> = {"count_mismatch",
                                                 "bad_count",
                                                 "bad_barrier_id",
                                                 "divergent_barrier",
                                                 "mixed_reduction",
                                                 "bad_mask",
                                                 "double_arrive",
                                                 "wait_without_arrive",
                                                 "exited_block_access",
                                                 "mbarrier_invalid",
                                                 "mbarrier_range",
                                                 "bad_address",
                                                 "arrived_twice",
                                                 "different_sites",
                                                 "mbarrier_reinit",
                                                 "incomplete_barrier",
                                                 "deadlock",
                                                 "trap"};

template <>
inline constexpr std::array kNames<UnitStep> = {"operation", "command",   "message", "mbarrier",
                                                "visit",     "follow_up", "notice",  "probe"};

template <>
inline constexpr std::array kNames<UpKind> = {"join", "arrive", "query", "remote", "fault", "leave"};

template <>
inline constexpr std::array kNames<DownKind> = {"start", "release", "answer", "remote", "freeze", "drained"};

template <>
inline constexpr std::array kNames<Reduction> = {"none", "popc", "and", "or"};

template <class Enum>
concept NamedEnum = !kNames<Enum>.empty();

template <NamedEnum Enum>
constexpr std::string_view name(Enum value) {
  return index(value) < kNames<Enum>.size() ? kNames<Enum>[index(value)] : "undefined";
}

template <NamedEnum Enum>
constexpr std::optional<Enum> from_name(std::string_view word) {
  const auto found = std::find(kNames<Enum>.begin(), kNames<Enum>.end(), word);
  if (found == kNames<Enum>.end()) return std::nullopt;
  return static_cast<Enum>(found - kNames<Enum>.begin());
}

}  // namespace cbar
