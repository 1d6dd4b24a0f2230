#include "tb/apps/cosim/tohost.h"

#include <fmt/core.h>

#include <array>
#include <cstdio>

namespace cbar {
namespace {

// A request has a device and a command in its top 16 bits.
constexpr unsigned kPayloadBits = 48;
constexpr std::uint64_t kSystemCall = 0x0000, kPutCharacter = 0x0101;
constexpr std::uint64_t kWriteCall = 64, kExitCall = 93;

}  // namespace

void Tohost::poll() {
  const std::uint64_t request = to_ ? memory_.read<std::uint64_t>(*to_).value_or(0) : 0;
  if (std::exchange(seen_, request) != request || request == 0) return;
  memory_.write(*to_, seen_ = 0);
  if (const std::optional<std::uint64_t> answer = serve(request)) {
    if (from_ && *answer != 0) memory_.write(*from_, *answer);
    return;
  }
  end_.finish({RunStatus::kFault, "firmware_trap",
               fmt::format("{:#x} in tohost is not an exit, a character, or a write to the console", request)});
}

// Returns the answer for fromhost, or zero if there is none.
std::optional<std::uint64_t> Tohost::serve(std::uint64_t request) {
  const std::uint64_t payload = request & low_bits(kPayloadBits);
  if (request >> kPayloadBits == kPutCharacter) {
    std::putchar(static_cast<unsigned char>(payload));
    return 0;
  }
  if (request >> kPayloadBits != kSystemCall) return std::nullopt;
  if (payload % 2 == 0) return system_call(payload) ? std::optional(1) : std::nullopt;
  end_.exit(static_cast<std::int64_t>(payload / 2));
  return 0;
}

// The call's number, which its result replaces, and three arguments.
bool Tohost::system_call(std::uint32_t address) {
  const auto [number, first, text, bytes] =
      memory_.read<std::array<std::uint64_t, 4>>(address).value_or(std::array<std::uint64_t, 4>{});
  if (number == kExitCall) end_.exit(static_cast<std::int32_t>(first));
  if (number != kWriteCall) return number == kExitCall;
  if ((first != 1 && first != 2) || memory_.from(text).size() < bytes) return false;
  if (bytes > 0) std::fwrite(memory_.from(text).data(), 1, bytes, first == 1 ? stdout : stderr);
  return memory_.write(address, bytes);
}

}  // namespace cbar
