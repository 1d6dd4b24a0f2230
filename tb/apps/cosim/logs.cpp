#include "tb/apps/cosim/logs.h"

#include <fmt/core.h>

#include <utility>

#include "sc_models/registers/register_map.h"

namespace cbar {

void RegisterLog::access(const BusAccess& access) {
  if (!access.ended || access.address == SystemMap::kBase + SystemMap::kConsole.offset) return;
  const std::string fields = access.info != nullptr && !access.error ? describe_fields(*access.info, access.data) : "";
  fmt::print(stderr, "{:>10}  {:<5}  {:<24} {}{}{}\n", access.cycle, access.write ? "write" : "read", access.name,
             access.error ? "bus error" : fmt::format("{:#010x}", access.data), fields.empty() ? "" : "  ", fields);
}

void FunctionLog::instruction(Cycle now, std::uint32_t pc) {
  const FirmwareSymbol* function = firmware_.symbol_at(pc);
  if (std::exchange(function_, function) == function) return;
  fmt::print(stderr, "{:>10}  pc     {}\n", now, firmware_.describe(pc));
}

void FunctionLog::trap(Cycle now, std::uint32_t pc, const Trap& trap) {
  fmt::print(stderr, "{:>10}  trap   {}: {}{}\n", now, firmware_.describe(pc), describe(trap.cause), trap.detail);
}

}  // namespace cbar
