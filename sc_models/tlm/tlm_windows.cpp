#include "sc_models/tlm/tlm_windows.h"

namespace cbar {
namespace {

// Of WarpRequest::operation, whose low bytes are the opcode, the id and the rank.
constexpr std::uint32_t kAligned = 1U << 24;
constexpr std::uint32_t kHasCount = 1U << 25;
constexpr std::uint32_t kNoComplete = 1U << 26;
constexpr std::uint32_t kParity = 1U << 27;

constexpr unsigned kByteBits = 8;

std::uint32_t three_bytes(unsigned low, unsigned middle, unsigned high) {
  return low | middle << kByteBits | high << 2 * kByteBits;
}

template <class Field>
Field byte_of(std::uint32_t word, unsigned position) {
  return static_cast<Field>(word >> position * kByteBits & low_bits(kByteBits));
}

template <class Field>
Field saturated_byte(std::uint32_t word) {
  return static_cast<Field>(saturate(word, kByteBits));
}

}  // namespace

WarpRequest to_request(const Operation& operation) {
  const std::uint32_t flags = (operation.aligned ? kAligned : 0) | (operation.has_count ? kHasCount : 0) |
                              (operation.no_complete ? kNoComplete : 0) | (operation.parity ? kParity : 0);
  return {.lanes = operation.lanes,
          .mask = operation.mask,
          .tag = operation.tag,
          .count = operation.count,
          .value = operation.value,
          .address = operation.address,
          .slot = index(operation.slot),
          .operation = three_bytes(index(operation.opcode), index(operation.id), index(operation.rank)) | flags};
}

Operation to_operation(const WarpRequest& request, WarpId warp) {
  return {.opcode = byte_of<Opcode>(request.operation, 0),
          .slot = saturated_byte<SlotId>(request.slot),
          .warp = warp,
          .id = byte_of<BarrierId>(request.operation, 1),
          .rank = byte_of<Rank>(request.operation, 2),
          .aligned = (request.operation & kAligned) != 0,
          .has_count = (request.operation & kHasCount) != 0,
          .no_complete = (request.operation & kNoComplete) != 0,
          .parity = (request.operation & kParity) != 0,
          .tag = static_cast<Tag>(request.tag & low_bits(kTagBits)),
          .count = saturate(request.count, kCountBits),
          .value = saturate(request.value, kCountBits),
          .address = saturate(request.address, kAddressBits),
          .lanes = request.lanes,
          .mask = request.mask};
}

SlotRequest to_request(const Command& command, std::uint64_t shared) {
  return {.warps = command.place.warps,
          .shared = shared,
          .data = command.data,
          .cluster = static_cast<std::uint16_t>(command.place.cluster),
          .rank = static_cast<std::uint8_t>(command.place.rank),
          .cluster_size = command.place.cluster_size,
          .group_size = command.place.group_size,
          .word = three_bytes(index(command.part), index(command.warp), command.item),
          .command = index(command.kind)};
}

Command to_command(const SlotRequest& request, SlotId slot) {
  return {.kind = saturated_byte<CommandKind>(request.command),
          .slot = slot,
          .place = {ClusterId{request.cluster}, Rank{request.rank}, request.cluster_size,
                    saturated_byte<std::uint8_t>(request.group_size), request.warps},
          .part = byte_of<ContextPart>(request.word, 0),
          .warp = byte_of<WarpId>(request.word, 1),
          .item = byte_of<std::uint8_t>(request.word, 2),
          .data = request.data};
}

}  // namespace cbar
