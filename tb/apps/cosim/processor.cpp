#include "tb/apps/cosim/processor.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "tb/apps/cosim/clock.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

constexpr int kStackBytes = 8 << 20;
constexpr Cycle kQuantum = 100;  // Bounds the time from an interrupt to its handler while the processor computes.

constexpr unsigned kReturnAddress = 1;
constexpr unsigned kFramePointer = 8;
constexpr std::size_t kCallersShown = 8;

constexpr std::uint32_t kInterrupt = 1U << 31;
constexpr std::uint32_t kTimerLine = 7;
constexpr std::uint32_t kExternalLine = 11;

constexpr std::uint32_t kMstatusMie = 1U << 3;
constexpr std::uint32_t kMstatusMpie = 1U << 7;
constexpr std::uint32_t kMstatusMachineBefore = 3U << 11;

constexpr std::uint32_t kEcall = 0x00000073;
constexpr std::uint32_t kEbreak = 0x00100073;
constexpr std::uint32_t kShortEbreak = 0x9002;
constexpr std::uint32_t kMret = 0x30200073;
constexpr std::uint32_t kWfi = 0x10500073;

constexpr bool is_system(std::uint32_t instruction) { return (instruction & 0x7f) == kEcall; }

constexpr std::array kExceptionNames = {"a misaligned instruction", "a jump to an address that is not memory",
                                        "an illegal instruction",   "a breakpoint",
                                        "a misaligned load",        "a bus error",
                                        "a misaligned store",       "a bus error"};

std::string describe_cause(std::uint32_t cause) {
  if (cause == (kInterrupt | kTimerLine)) return "the timer interrupt";
  if (cause == (kInterrupt | kExternalLine)) return "the device's interrupt";
  if (cause == Hart::kEnvironmentCall) return "an ecall";
  return cause < kExceptionNames.size() ? kExceptionNames[cause] : fmt::format("exception {}", cause);
}

const char* describe_response(tlm::tlm_response_status status) {
  if (status == tlm::TLM_ADDRESS_ERROR_RESPONSE) return "nothing is there";
  if (status == tlm::TLM_BURST_ERROR_RESPONSE) return "registers take whole words";
  return "the register is read-only, or refuses the value";
}

}  // namespace

Processor::Processor(const sc_core::sc_module_name& name, const FirmwareImage& firmware, CosimEnd& end)
    : sc_module(name), firmware_(firmware), end_(end), pc_(firmware.entry()) {
  SC_THREAD(run);
  set_stack_size(kStackBytes);
}

void Processor::run() {
  end_.guard([this] {
    map_address_space();
    load_firmware();
    while (!end_.reached()) run_to_next_stop();
  });
}

// An answer to a DMI request covers a range, whether it grants it or not.
void Processor::map_address_space() {
  constexpr std::uint64_t kSpace = bit(32);
  for (std::uint64_t address = 0; address < kSpace;) {
    tlm::tlm_generic_payload payload;
    payload.set_read();
    payload.set_address(address);
    tlm::tlm_dmi dmi;
    const bool plain = socket->get_direct_mem_ptr(payload, dmi) && dmi.is_read_write_allowed();
    const std::uint64_t size = std::min<std::uint64_t>(dmi.get_end_address(), kSpace - 1) + 1 - address;
    if (plain) {
      const std::span bytes(dmi.get_dmi_ptr() + (address - dmi.get_start_address()), size);
      memories_.push_back({static_cast<std::uint32_t>(address), bytes});
      hart_.map_memory(address, bytes);
    } else {
      hart_.map_bus(address, size);
    }
    address += size;
  }
}

void Processor::load_firmware() {
  for (const FirmwareSegment& segment : firmware_.segments()) {
    const std::span<std::uint8_t> memory = memory_from(segment.address);
    if (memory.size() < segment.size) {
      throw InputError(fmt::format("the segment of {} bytes at {:#010x} is not in memory; link with cbar.ld",
                                   segment.size, segment.address));
    }
    std::copy(segment.bytes.begin(), segment.bytes.end(), memory.begin());
  }
}

void Processor::run_to_next_stop() {
  const std::optional<std::uint32_t> exception = hart_.run(pc_);
  if (const auto fault = std::exchange(bus_fault_, std::nullopt)) {
    // Unicorn cannot abandon an access, so what the instruction went on to write is undone.
    for (unsigned number = 0; number < fault->registers.size(); ++number) {
      hart_.set_register(number, fault->registers[number]);
    }
    enter(fault->trap);
  } else if (exception == Hart::kFetchFault) {
    // The kit's handler returns to a fault that it cannot mend, and that return is not the cause.
    if (instruction_at(pc_) != kMret || jumped_from_ == 0) jumped_from_ = pc_;
    pc_ = hart_.fetch_address();
    enter({*exception, pc_, ", from " + firmware_.describe(jumped_from_)});
  } else if (exception) {
    enter({*exception, exception == Hart::kIllegalInstruction ? instruction_at(pc_) : 0});
  } else if (const auto instruction = std::exchange(to_emulate_, std::nullopt)) {
    emulate(*instruction);
  } else if (const std::uint32_t lines = takeable()) {
    enter({kInterrupt | ((lines & bit(kExternalLine)) != 0 ? kExternalLine : kTimerLine)});
  }
}

bool Processor::step(std::uint32_t pc) {
  if (bus_fault_ || to_emulate_) return false;
  pc_ = pc;
  if (now_ - synced_ >= kQuantum) sync();
  if (takeable() != 0) return false;
  if (on_instruction) on_instruction(now_, pc);
  ++instructions_;
  ++now_;
  has_loaded_ = false;

  const std::uint32_t instruction = instruction_at(pc);
  if (!is_system(instruction) && instruction != kShortEbreak) return true;
  entering_.reset();
  const bool traps = instruction == kEcall || instruction == kEbreak || instruction == kShortEbreak;
  if (traps || instruction == kWfi || own_csr(instruction)) to_emulate_ = instruction;
  return !to_emulate_;
}

std::uint32_t Processor::access(bool write, std::uint32_t address, unsigned bytes, std::uint32_t value) {
  if (bus_fault_) return 0;
  // Unicorn makes two aligned loads of a misaligned one.
  if (!write && std::exchange(has_loaded_, true)) {
    bus_fault_ = {{Hart::kMisalignedLoad, address, " from a register"}, hart_.registers()};
    return 0;
  }
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  payload_.set_command(write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  payload_.set_address(address);
  payload_.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
  payload_.set_data_length(bytes);
  payload_.set_streaming_width(bytes);
  sc_core::sc_time delay = duration_of(now_ - current_cycle());
  socket->b_transport(payload_, delay);
  // One more cycle, so that the next instruction sees what the access has done to an interrupt line.
  now_ = current_cycle() + cycles_in(delay) + 1;
  sync();
  if (payload_.is_response_error()) {
    const std::string detail =
        fmt::format(": {} of {} bytes at {:#010x} failed because {}", write ? "a store" : "a load", bytes, address,
                    describe_response(payload_.get_response_status()));
    bus_fault_ = {{write ? Hart::kStoreFault : Hart::kLoadFault, address, detail}, hart_.registers()};
  }
  return value;
}

// Does what Unicorn does not do, or not in the same way in every run.
void Processor::emulate(std::uint32_t instruction) {
  if (instruction == kWfi) {
    sleep();
  } else if (const std::optional<std::uint32_t> value = own_csr(instruction)) {
    hart_.set_register(instruction >> 7 & 0x1f, *value);
  } else {
    return enter(instruction == kEcall ? Trap{Hart::kEnvironmentCall} : Trap{Hart::kBreakpoint, pc_});
  }
  if (!end_.reached()) pc_ += sizeof instruction;
}

// The value of the CSR that an instruction reads, if that is mip or a counter. Writes to these are ignored.
std::optional<std::uint32_t> Processor::own_csr(std::uint32_t instruction) const {
  if (!is_system(instruction) || (instruction >> 12 & 3) == 0) return std::nullopt;
  const std::uint32_t csr = instruction >> 20;
  if (csr == 0x344) return lines_;
  if ((csr & 0xf60) != 0xb00 && (csr & 0xf60) != 0xc00) return std::nullopt;
  const std::array<std::uint64_t, 4> cycle_time_instret_other = {now_, now_, instructions_, 0};
  return cycle_time_instret_other[std::min(csr & 0x1f, 3U)] >> ((csr & 0x80) != 0 ? 32 : 0);
}

void Processor::sleep() {
  const std::uint32_t enabled = hart_.csr(HartCsr::kMie);
  if ((enabled & (bit(kTimerLine) | bit(kExternalLine))) == 0) {
    return fail("firmware_asleep", "the firmware sleeps, and nothing can wake it: mie enables no interrupt");
  }
  asleep_ = true;
  for (sync(); (lines_ & enabled) == 0; sync()) {
    wait(timer_interrupt.value_changed_event() | external_interrupt.value_changed_event());
    now_ = current_cycle();
  }
  asleep_ = false;
}

void Processor::enter(const Trap& trap) {
  const std::string what = describe_cause(trap.cause) + trap.detail;
  const std::uint32_t vector = hart_.csr(HartCsr::kMtvec);
  if (entering_) return fail("firmware_trap", fmt::format("the trap handler cannot start after {}", *entering_));
  if (vector == 0) return fail("firmware_trap", fmt::format("the firmware has no handler for {}", what));
  const bool interrupt = (trap.cause & kInterrupt) != 0;
  if (!interrupt) entering_ = fmt::format("{}, at {}", what, firmware_.describe(pc_));

  const std::uint32_t status = hart_.csr(HartCsr::kMstatus);
  const std::uint32_t saved = (status & kMstatusMie) != 0 ? kMstatusMpie : 0;
  hart_.set_csr(HartCsr::kMstatus, (status & ~(kMstatusMie | kMstatusMpie)) | saved | kMstatusMachineBefore);
  hart_.set_csr(HartCsr::kMepc, pc_);
  hart_.set_csr(HartCsr::kMcause, trap.cause);
  hart_.set_csr(HartCsr::kMtval, trap.value);
  const bool vectored = interrupt && (vector & 1) != 0;
  pc_ = (vector & ~3U) + (vectored ? 4 * (trap.cause & ~kInterrupt) : 0);
}

void Processor::fail(const char* kind, std::string message) {
  end_.finish({RunStatus::kFault, kind, std::move(message)});
}

// Lets the others catch up, and samples the interrupt lines as they were in the cycle before.
void Processor::sync() {
  wait(duration_of(now_ - current_cycle()));
  synced_ = now_;
  lines_ = (timer_interrupt.read() ? bit(kTimerLine) : 0) | (external_interrupt.read() ? bit(kExternalLine) : 0);
}

std::uint32_t Processor::takeable() const {
  if (lines_ == 0 || (hart_.csr(HartCsr::kMstatus) & kMstatusMie) == 0) return 0;
  return lines_ & hart_.csr(HartCsr::kMie);
}

// A frame ends with the caller's frame pointer and the return address, or in a leaf function with the pointer alone.
std::vector<std::uint32_t> Processor::callers() const {
  const Hart::Registers registers = hart_.registers();
  std::vector<std::uint32_t> calls;
  std::array<std::uint32_t, 2> end{};
  for (std::uint32_t frame = registers[kFramePointer]; calls.size() < kCallersShown; frame = end[0]) {
    const std::span<std::uint8_t> bytes = memory_from(frame - sizeof end);
    if (bytes.size() < sizeof end) break;
    std::memcpy(end.data(), bytes.data(), sizeof end);
    if (calls.empty() && firmware_.symbol_at(end[1] - 2) == nullptr) end = {end[1], registers[kReturnAddress]};
    const std::uint32_t call = end[1] - 2;
    if (firmware_.symbol_at(call) == nullptr) break;
    calls.push_back(call);
  }
  return calls;
}

std::span<std::uint8_t> Processor::memory_from(std::uint32_t address) const {
  for (const Memory& memory : memories_) {
    if (address - memory.base < memory.bytes.size()) return memory.bytes.subspan(address - memory.base);
  }
  return {};
}

std::uint32_t Processor::instruction_at(std::uint32_t pc) const {
  const std::span<std::uint8_t> bytes = memory_from(pc);
  const auto half = [&](unsigned at) { return at + 1 < bytes.size() ? bytes[at] | bytes[at + 1] << 8 : 0U; };
  return (half(0) & 3) == 3 ? half(0) | half(2) << 16 : half(0);
}

}  // namespace cbar
