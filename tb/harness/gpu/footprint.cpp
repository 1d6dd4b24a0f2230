#include "tb/harness/gpu/footprint.h"

#include <algorithm>
#include <span>

#include "sc_models/ports/ids.h"
#include "tb/harness/ptx/link/code.h"

namespace cbar {
namespace {

constexpr unsigned kBanks = 32;
constexpr unsigned kBankBytes = 4;
constexpr unsigned kSectorBytes = 32;

// Calls `visit` with the number of each piece of `size` bytes that the lanes touch.
template <class Visit>
void for_each_piece(const WarpAccess& access, std::uint32_t size, Visit visit) {
  RegisterRow pieces;
  auto end = pieces.begin();
  for (const unsigned lane : Members(access.lanes)) *end++ = access.addresses[lane] / size;
  if (access.merges) {
    std::sort(pieces.begin(), end);
    end = std::unique(pieces.begin(), end);
  }
  std::for_each(pieces.begin(), end, visit);
}

}  // namespace

WarpAccess access_of(const PtxOp& op, const MachineOp& machine, const ThreadState& threads) {
  const PtxAddress& address = op.addresses[0];
  WarpAccess access{.addresses = address.base.is_register ? threads.rows[address.base.index] : RegisterRow{},
                    .bytes = op.bytes,
                    .merges = op.effect != PtxEffect::kAtomic || machine.sums_lanes ||
                              (machine.result_unused && !op.sources[0].is_register),
                    .swaps = machine.swaps};
  for (std::uint32_t& each : access.addresses) each += address.offset;
  return access;
}

bool shares_piece(const WarpAccess& access, int partner, std::uint32_t bytes) {
  const std::uint32_t place = access.addresses[0] % bytes;
  const auto agrees = [=](std::uint32_t address) { return address % bytes == place; };
  return partner != 0 && place + partner < bytes && std::ranges::all_of(access.addresses, agrees);
}

unsigned bank_passes(const WarpAccess& access) {
  // A wide access takes several banks, and is aligned to them.
  const std::uint32_t size = std::clamp(access.bytes, kBankBytes, kSectorBytes);
  const std::uint32_t groups = kBanks * kBankBytes / size;
  std::array<unsigned, kBanks> users{};
  unsigned most = 1;
  for_each_piece(access, size, [&](std::uint32_t piece) { most = std::max(most, ++users[piece % groups]); });
  return most;
}

unsigned lanes_on_busiest_word(const WarpAccess& access) {
  unsigned most = 1;
  for (const unsigned lane : Members(access.lanes)) {
    unsigned same = 0;
    for (const unsigned other : Members(access.lanes)) same += access.addresses[other] == access.addresses[lane];
    most = std::max(most, same);
  }
  return most;
}

std::array<std::uint32_t, kMaxRanks> bytes_by_rank(const WarpAccess& access) {
  std::array<std::uint32_t, kMaxRanks> bytes{};
  WarpAccess merged = access;
  merged.merges = true;
  for_each_piece(merged, kSectorBytes, [&](std::uint32_t sector) {
    bytes[(sector * kSectorBytes >> kRankShift) % kMaxRanks] += kSectorBytes;
  });
  return bytes;
}

}  // namespace cbar
