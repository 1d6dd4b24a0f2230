#include "tb/apps/cosim/processor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sc_models/ports/simulate.h"
#include "tb/apps/cosim/clock.h"
#include "tb/apps/cosim/refusal.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

constexpr Cycle kQuantum = 100;  // Bounds the time from an interrupt to its handler while the processor computes.

constexpr unsigned kFirstArgument = 10;

std::string describe_refusal(const tlm::tlm_generic_payload& payload) {
  const tlm::tlm_response_status status = payload.get_response_status();
  if (const std::string& reason = payload.get_extension<Refusal>()->reason; !reason.empty()) return reason;
  if (status == tlm::TLM_ADDRESS_ERROR_RESPONSE) return "nothing is there";
  if (status == tlm::TLM_BURST_ERROR_RESPONSE) return "registers take whole words";
  return "the register is read-only, or refuses the value";
}

const char* describe(const DataAccess& access) {
  return access.atomic() ? "an atomic" : access.writes() ? "a store" : "a load";
}

Trap misaligned(const DataAccess& access, std::uint32_t address) {
  return {access.writes() ? TrapCause::kMisalignedStore : TrapCause::kMisalignedLoad, address,
          fmt::format(" at {:#010x}", address)};
}

}  // namespace

Processor::Processor(const sc_core::sc_module_name& name, const FirmwareImage& firmware, CosimEnd& end)
    : sc_module(name), firmware_(firmware), end_(end), pc_(firmware.entry()) {
  payload_.set_extension(new Refusal);  // The payload owns it.
  SC_THREAD(run);
  set_stack_size(kThreadStackBytes);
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
      memory_.add({static_cast<std::uint32_t>(address), bytes});
      hart_.map_memory(address, bytes);
    } else {
      hart_.map_bus(address, size);
    }
    address += size;
  }
}

void Processor::load_firmware() {
  for (const FirmwareSegment& segment : firmware_.segments()) {
    const std::span<std::uint8_t> memory = memory_.from(segment.address);
    if (memory.size() < segment.size) {
      throw InputError(fmt::format("the segment of {} bytes at {:#010x} is not in memory; link with cbar.ld",
                                   segment.size, segment.address));
    }
    std::copy(segment.bytes.begin(), segment.bytes.end(), memory.begin());
  }
}

void Processor::run_to_next_stop() {
  std::optional<Trap> trap = hart_.run(pc_);
  const Stop stop = std::exchange(stop_, Stop::kNone);
  if (end_.reached()) return;
  if (stop == Stop::kException) {
    // Unicorn cannot abandon an access, so what the instruction went on to write is undone.
    for (unsigned number = 0; number < registers_before_.size(); ++number) {
      hart_.set_register(number, registers_before_[number]);
    }
    enter(exception_);
  } else if (stop == Stop::kEmulate) {
    emulate();
  } else if (stop == Stop::kInterrupt) {
    enter({csrs_.interrupt()});
  } else if (stop == Stop::kDebugger) {
    debugger->serve();
  } else if (trap && trap->cause == TrapCause::kFetchFault) {
    // The kit's handler returns to a fault that it cannot mend, and that return is not the cause.
    if (instruction_.word != Instruction::kMret || jumped_from_ == 0) jumped_from_ = pc_;
    pc_ = trap->value;
    ++instructions_;
    enter({trap->cause, pc_, ", from " + firmware_.describe(jumped_from_)});
  } else if (trap) {
    enter({trap->cause, instruction_.word});
  }
}

bool Processor::step(std::uint32_t pc) {
  if (stop_ != Stop::kNone) return false;
  pc_ = pc;
  if (now_ - synced_ >= kQuantum) {
    tohost_.poll();
    sync();
  }
  const Instruction instruction = instruction_at(pc);
  if (csrs_.interrupts()) {
    stop_ = Stop::kInterrupt;
  } else if (debugger != nullptr && debugger->stops_before(pc, instruction)) {
    stop_ = Stop::kDebugger;
  } else {
    for (CosimObserver* observer : observers) observer->instruction(now_, pc);
    instruction_ = instruction;
    ++instructions_;
    ++now_;
    if (instruction.is_system() || instruction.is_fence_i()) stop_ = Stop::kEmulate;
    if (instruction.is_atomic() || csrs_.protection().enforced()) examine();
  }
  return stop_ == Stop::kNone;
}

// Makes the checks that Unicorn lacks.
void Processor::examine() {
  if (!csrs_.protection().allows(pc_, instruction_.bytes(), MemoryProtection::kExecute)) {
    return raise({TrapCause::kFetchFault, pc_, ": a locked PMP entry forbids it"});
  }
  if (const std::optional<DataAccess> access = instruction_.data_access()) examine(*access);
}

void Processor::examine(const DataAccess& access) {
  const std::uint32_t address = address_of(access);
  const std::uint8_t rights =
      (access.reads() ? MemoryProtection::kRead : 0) | (access.writes() ? MemoryProtection::kWrite : 0);
  if (access.atomic() && address % access.bytes != 0) return raise(misaligned(access, address));
  if (!csrs_.protection().allows(address, access.bytes, rights)) {
    return raise_access_fault(access, "a locked PMP entry forbids it");
  }
  const bool reserves = access.kind == DataAccess::Kind::kLoadReserved;
  if (!reserves && access.kind != DataAccess::Kind::kStoreConditional) return;
  if (memory_.from(address).empty()) return raise_access_fault(access, "only memory can be reserved");
  if (!std::exchange(reserved_, reserves) && !reserves) stop_ = Stop::kEmulate;
}

void Processor::raise(Trap trap) {
  stop_ = Stop::kException;
  exception_ = std::move(trap);
  registers_before_ = hart_.registers();
}

void Processor::raise_access_fault(const DataAccess& access, std::string_view reason) {
  const std::uint32_t address = address_of(access);
  raise(
      {access.writes() ? TrapCause::kStoreFault : TrapCause::kLoadFault, address,
       fmt::format(": {} of {} bytes at {:#010x} failed because {}", describe(access), access.bytes, address, reason)});
}

std::uint32_t Processor::access(bool write, std::uint32_t address, unsigned bytes, std::uint32_t value) {
  if (stop_ != Stop::kNone) return 0;
  // Unicorn splits a misaligned access, and makes a load and a store of an atomic.
  const DataAccess whole = instruction_.data_access().value_or(DataAccess{});
  if (address_of(whole) % whole.bytes != 0) {
    raise(misaligned(whole, address_of(whole)));
    return 0;
  }
  if (!transport(write, address, bytes, value)) raise_access_fault(whole, describe_refusal(payload_));
  return value;
}

bool Processor::transport(bool write, std::uint32_t address, unsigned bytes, std::uint32_t& value) {
  payload_.get_extension<Refusal>()->reason.clear();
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
  return payload_.is_response_ok();
}

void Processor::emulate() {
  const std::uint32_t word = instruction_.word;
  if (word == Instruction::kWfi) return sleep();
  if (word == Instruction::kEcall) return enter({TrapCause::kEnvironmentCall});
  if (word == Instruction::kMret) {
    pc_ = csrs_.leave();
    reserved_ = false;
    entering_.reset();
    for (CosimObserver* observer : observers) observer->trap_return(now_);
    return;
  }
  if (word == Instruction::kEbreak && semihosting_.is_call(pc_)) {
    hart_.set_register(kFirstArgument, semihosting_.call(hart_.get_register(kFirstArgument),
                                                         hart_.get_register(kFirstArgument + 1), now_));
  } else if (word == Instruction::kEbreak || word == Instruction::kShortEbreak) {
    return enter({TrapCause::kBreakpoint, pc_});
  } else if (instruction_.is_fence_i()) {
    for (const PlainMemory::Region& region : memory_.regions()) hart_.forget_code(region.base, region.bytes.size());
  } else if (instruction_.is_atomic()) {
    hart_.set_register(instruction_.rd(), 1);  // An sc.w without a reservation fails.
  } else if (!instruction_.is_csr() || !access_csr()) {
    return enter({TrapCause::kIllegalInstruction, word});
  }
  if (!end_.reached()) pc_ += instruction_.bytes();
}

// Returns whether the instruction is legal. Setting or clearing with x0, or with an immediate 0, does not write.
bool Processor::access_csr() {
  const unsigned number = instruction_.bits(31, 20);
  if (number == Csrs::kMip) sync();
  const std::optional<std::uint32_t> old = csrs_.read(number, counts(1));
  if (!old) return false;
  const unsigned source = instruction_.rs1();
  const std::uint32_t operand = instruction_.funct3() > 4 ? source : hart_.get_register(source);
  const unsigned operation = instruction_.funct3() % 4 - 1;
  const std::array write_set_clear = {operand, *old | operand, *old & ~operand};
  if ((operation == 0 || source != 0) && !write_csr(number, write_set_clear[operation])) return false;
  hart_.set_register(instruction_.rd(), *old);
  entering_.reset();
  return true;
}

void Processor::sleep() {
  // What the firmware has left in tohost is whole.
  tohost_.poll();
  tohost_.poll();
  if (!csrs_.can_wake()) {
    return fail("firmware_asleep", "the firmware sleeps, and nothing can wake it: mie enables no interrupt");
  }
  pc_ += instruction_.bytes();
  asleep_ = true;
  for (sync(); asleep_ && !csrs_.wakes(); sync()) {
    // A stop for the debugger must not sample the lines, or the run would differ.
    do {
      wait(timer_interrupt.value_changed_event() | external_interrupt.value_changed_event() | attention_);
      now_ = current_cycle();
      if (debugger != nullptr && debugger->stops_asleep()) debugger->serve();
    } while (asleep_ && !timer_interrupt.event() && !external_interrupt.event());
  }
  asleep_ = false;
}

void Processor::poll_debugger() {
  if (debugger != nullptr && debugger->wants_attention() && asleep_) attention_.notify(sc_core::SC_ZERO_TIME);
}

void Processor::jump(std::uint32_t pc) {
  asleep_ &= pc == pc_;
  pc_ = pc & ~1U;
}

// Registers are read as whole words.
std::string Processor::peek(std::uint32_t address, std::size_t bytes) {
  const unsigned skipped = address % kRegisterBytes;
  std::string words((skipped + bytes + kRegisterBytes - 1) / kRegisterBytes * kRegisterBytes, 0);
  tlm::tlm_generic_payload payload;
  payload.set_read();
  payload.set_address(address - skipped);
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(words.data()));
  payload.set_data_length(words.size());
  words.resize(socket->transport_dbg(payload));
  return words.substr(std::min<std::size_t>(skipped, words.size()), bytes);
}

bool Processor::poke(std::uint32_t address, std::string_view bytes) {
  if (const std::span<std::uint8_t> memory = memory_.from(address); memory.size() >= bytes.size()) {
    std::copy(bytes.begin(), bytes.end(), memory.begin());
    hart_.forget_code(address, bytes.size());
    return true;
  }
  std::uint32_t value = 0;
  if (bytes.size() > sizeof value || sc_core::sc_get_status() != sc_core::SC_RUNNING) return false;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  asleep_ = false;
  return transport(true, address, bytes.size(), value);
}

void Processor::enter(const Trap& trap) {
  for (CosimObserver* observer : observers) observer->trap(now_, pc_, trap);
  const auto what = [&] { return describe(trap.cause) + trap.detail; };
  if (!csrs_.has_handler()) return fail("firmware_trap", "the firmware has no handler for " + what());
  if (!is_interrupt(trap.cause)) {
    ++exceptions_;
    if (std::exchange(last_exception_pc_, pc_) == pc_ && entering_) {
      return fail("firmware_trap", "the trap handler cannot start after " + *entering_);
    }
    if (!entering_) entering_ = fmt::format("{}, at {}", what(), firmware_.describe(pc_));
  }
  reserved_ = false;
  pc_ = csrs_.enter(trap, pc_);
}

void Processor::fail(const char* kind, std::string message) {
  end_.finish({RunStatus::kFault, kind, std::move(message)});
}

// Lets the others catch up, and samples the interrupt lines as they were in the cycle before.
void Processor::sync() {
  wait(duration_of(now_ - current_cycle()));
  synced_ = now_;
  csrs_.set_pending(software_interrupt.read() << code_of(TrapCause::kSoftwareInterrupt) |
                    timer_interrupt.read() << code_of(TrapCause::kTimerInterrupt) |
                    external_interrupt.read() << code_of(TrapCause::kExternalInterrupt));
}

Instruction Processor::instruction_at(std::uint32_t pc) const {
  const std::span<std::uint8_t> bytes = memory_.from(pc);
  const auto half = [&](unsigned at) { return at + 1 < bytes.size() ? bytes[at] | bytes[at + 1] << 8 : 0U; };
  return {(half(0) & 3) == 3 ? half(0) | half(2) << 16 : half(0)};
}

}  // namespace cbar
