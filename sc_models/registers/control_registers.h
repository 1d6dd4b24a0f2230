// Between a command and the CONTROL registers, through which firmware gives it to a unit.
#pragma once

#include <array>
#include <optional>

#include "sc_models/ports/engine.h"
#include "sc_models/registers/register_map.h"

namespace cbar {

constexpr bool is_control_register(std::uint64_t offset) {
  return offset >= BarrierMap::kControlSelect.offset && offset <= BarrierMap::kControlCommand.offset;
}

// The command that the registers hold, or nothing if its SM or slot does not exist. `word` reads one at an offset.
template <class Read>
std::optional<ControlOffer> control_command(const HardwareSizes& sizes, CommandKind kind, Read word) {
  using Map = BarrierMap;
  const auto get = [&](RegisterField field) {
    const std::uint64_t high = field.width > 32 ? word(field.offset + kRegisterBytes) : 0;
    return field.extract(high << 32 | word(field.offset));
  };
  if (get(Map::kControlSelectSm) >= sizes.sms || get(Map::kControlSelectSlot) >= sizes.slots) return std::nullopt;
  return ControlOffer{
      static_cast<SmId>(get(Map::kControlSelectSm)),
      {.kind = kind,
       .slot = static_cast<SlotId>(get(Map::kControlSelectSlot)),
       .place = {static_cast<ClusterId>(get(Map::kControlPlaceCluster)), static_cast<Rank>(get(Map::kControlPlaceRank)),
                 static_cast<std::uint8_t>(get(Map::kControlPlaceClusterSize)),
                 static_cast<std::uint8_t>(get(Map::kControlPlaceGroupSize)), get(Map::kControlWarps)},
       .part = static_cast<ContextPart>(get(Map::kControlSelectPart)),
       .warp = static_cast<WarpId>(get(Map::kControlSelectWarp)),
       .item = static_cast<std::uint8_t>(get(Map::kControlSelectItem)),
       .data = get(Map::kControlData)}};
}

// The writes that give a command, in order.
inline std::array<ApbRequest, 7> control_writes(const ControlOffer& offer) {
  using Map = BarrierMap;
  constexpr auto write = ApbRequest::write_word;
  const Command& command = offer.command;
  const BlockPlace& place = command.place;
  return {write(Map::kControlSelect.offset,
                Map::kControlSelectSm.place(index(offer.sm)) | Map::kControlSelectSlot.place(index(command.slot)) |
                    Map::kControlSelectPart.place(index(command.part)) |
                    Map::kControlSelectWarp.place(index(command.warp)) | Map::kControlSelectItem.place(command.item)),
          write(Map::kControlPlace.offset, Map::kControlPlaceCluster.place(index(place.cluster)) |
                                               Map::kControlPlaceRank.place(index(place.rank)) |
                                               Map::kControlPlaceClusterSize.place(place.cluster_size) |
                                               Map::kControlPlaceGroupSize.place(place.group_size)),
          write(Map::kControlWarps.offset, place.warps),
          write(Map::kControlWarps.offset + kRegisterBytes, place.warps >> 32),
          write(Map::kControlData.offset, command.data),
          write(Map::kControlData.offset + kRegisterBytes, command.data >> 32),
          write(Map::kControlCommand.offset, index(command.kind))};
}

// For a bridge that refuses what the hardware would only assert.
struct ControlWrite {
  std::string_view refusal;
  std::optional<ControlOffer> gives;
};

// What a write to any barrier register would mean to the units.
inline ControlWrite preview_write(Engine& engine, std::uint32_t offset, std::uint32_t value) {
  if (!is_control_register(offset)) return {};
  if (engine.control_offer()) return {"the last command is still pending"};
  if (offset != BarrierMap::kControlCommand.offset) return {};
  const auto kind = static_cast<CommandKind>(BarrierMap::kControlCommandKind.extract(value));
  const auto offer =
      control_command(engine.sizes(), kind, [&](std::uint32_t at) { return engine.peek(at).value_or(0); });
  return {offer ? "" : "there is no such SM or slot", offer};
}

}  // namespace cbar
