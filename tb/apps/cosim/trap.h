// An exception or an interrupt, in the terms of the RISC-V privileged specification.
#pragma once

#include <cstdint>
#include <string>

namespace cbar {

// The values of mcause. An interrupt's low bits are its bit in mip and mie.
enum class TrapCause : std::uint32_t {
  kFetchFault = 1,
  kIllegalInstruction = 2,
  kBreakpoint = 3,
  kMisalignedLoad = 4,
  kLoadFault = 5,
  kMisalignedStore = 6,  // This and the next are for atomics too.
  kStoreFault = 7,
  kEnvironmentCall = 11,
  kSoftwareInterrupt = 0x8000'0003,
  kTimerInterrupt = 0x8000'0007,
  kExternalInterrupt = 0x8000'000b,
};

constexpr bool is_interrupt(TrapCause cause) { return cause >= TrapCause::kSoftwareInterrupt; }
constexpr unsigned code_of(TrapCause cause) { return static_cast<std::uint32_t>(cause) & 31; }

constexpr const char* describe(TrapCause cause) {
  switch (cause) {
    case TrapCause::kFetchFault:
      return "a jump to an address that is not executable memory";
    case TrapCause::kIllegalInstruction:
      return "an illegal instruction";
    case TrapCause::kBreakpoint:
      return "a breakpoint";
    case TrapCause::kMisalignedLoad:
      return "a misaligned load";
    case TrapCause::kMisalignedStore:
      return "a misaligned store or atomic";
    case TrapCause::kLoadFault:
    case TrapCause::kStoreFault:
      return "a bus error";
    case TrapCause::kEnvironmentCall:
      return "an ecall";
    case TrapCause::kSoftwareInterrupt:
      return "the software interrupt";
    case TrapCause::kTimerInterrupt:
      return "the timer interrupt";
    case TrapCause::kExternalInterrupt:
      break;
  }
  return "the device's interrupt";
}

struct Trap {
  TrapCause cause{};
  std::uint32_t value = 0;  // For mtval.
  std::string detail;       // Continues describe(cause) in a message.
};

}  // namespace cbar
