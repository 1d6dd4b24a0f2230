#include "sc_models/tlm/tlm_barrier.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "sc_models/registers/register_map.h"
#include "sc_models/registers/word_access.h"

namespace cbar {
namespace {

constexpr std::uint8_t kAllStrobes = 0xf;

bool has_registers(const HardwareSizes& sizes) { return sizes.sms == sizes.links; }

const HardwareSizes& checked(const HardwareSizes& sizes) {
  const auto within = [](unsigned value, unsigned most) { return value >= 1 && value <= most; };
  if (sizes.sms == 0 || !within(sizes.links, kMaxLinks) || !within(sizes.lanes, kMaxLanes) ||
      !within(sizes.warps, kMaxWarps) || !within(sizes.slots, kMaxSlots) || !within(sizes.block_warps, sizes.warps)) {
    throw std::invalid_argument("TlmBarrier: a size is out of range; docs/interfaces.md lists the ranges");
  }
  return sizes;
}

Cycle whole_cycles(const sc_core::sc_time& time, const sc_core::sc_time& period) {
  return (time.value() + period.value() - 1) / period.value();
}

LaneMask stopped_lanes(const DeviceRules& rules, SmId sm, WarpId warp) {
  const BlockRules* block = rules.owner(sm, warp);
  if (block == nullptr) return 0;
  return block->live_lanes(warp) & ~(block->held() ? 0 : block->running_lanes(warp));
}

template <class Window>
std::span<unsigned char> bytes_of(Window& window) {
  return {reinterpret_cast<unsigned char*>(&window), sizeof window};
}

}  // namespace

TlmBarrier::TlmBarrier(const sc_core::sc_module_name& name, const HardwareSizes& sizes, const sc_core::sc_time& period)
    : sc_module(name),
      engine_(make_rules_engine(checked(sizes), has_registers(sizes))),
      period_(period),
      sms_(sizes.sms) {
  if (period == sc_core::SC_ZERO_TIME) throw std::invalid_argument("TlmBarrier: the clock period is zero");
  engine_->reset();
  bus.register_b_transport(this, &TlmBarrier::b_transport);
  bus.register_transport_dbg(this, &TlmBarrier::transport_dbg);
  SC_METHOD(on_timer);
  sensitive << timer_;
  dont_initialize();
  SC_METHOD(drive_interrupt);
  sensitive << interrupt_changed_;
}

void TlmBarrier::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const Cycle start = whole_cycles(sc_core::sc_time_stamp() + delay, period_);
  in_use_.lock();
  advance_to(std::max(start, whole_cycles(sc_core::sc_time_stamp(), period_)));
  if (payload.get_address() < kRegisterBlockBytes && has_registers(engine_->sizes())) {
    transport_word(
        payload, BarrierMap::kRegisters, [this](std::uint32_t offset) { return transfer({.address = offset}); },
        [this](std::uint32_t offset, std::uint32_t value) {
          return transfer({.write = true, .strobe = kAllStrobes, .address = offset, .data = value}).has_value();
        });
  } else {
    payload.set_response_status(access_window(payload));
    tick();
  }
  settle();
  set_timer();
  delay = time_until(engine_->now());
  in_use_.unlock();
}

unsigned TlmBarrier::transport_dbg(tlm::tlm_generic_payload& payload) {
  const auto access = decode(payload.get_address());
  if (!access) {
    return debug_words(payload, BarrierMap::kRegisters, [this](std::uint32_t offset) { return engine_->peek(offset); });
  }
  const std::span<unsigned char> window = window_bytes(*access);
  if (!payload.is_read() || access->offset >= window.size()) return 0;
  const unsigned length = std::min<std::uint64_t>(payload.get_data_length(), window.size() - access->offset);
  std::copy_n(&window[access->offset], length, payload.get_data_ptr());
  return length;
}

std::optional<std::uint32_t> TlmBarrier::transfer(const ApbRequest& request) {
  ApbRequest phase = request;
  for (; !engine_->bus().ready; phase.enable = true) {
    inputs_.bus = phase;
    tick();
  }
  const BusOutputs answer = engine_->bus();
  inputs_.bus = phase;
  tick();
  return answer.error ? std::nullopt : std::optional(answer.data);
}

std::optional<TlmBarrier::WindowAccess> TlmBarrier::decode(std::uint64_t address) const {
  const HardwareSizes& sizes = engine_->sizes();
  if (address < kSmWindowsBytes || address / kSmWindowsBytes > sizes.sms) return std::nullopt;
  const bool of_warp = address % kSmWindowsBytes < kSlotWindowsOffset;
  const std::uint64_t offset = address % kSmWindowsBytes - (of_warp ? 0 : kSlotWindowsOffset);
  const std::uint64_t stride = of_warp ? kWarpWindowBytes : kSlotWindowBytes;
  const auto number = static_cast<unsigned>(offset / stride);
  if (number >= (of_warp ? sizes.warps : sizes.slots)) return std::nullopt;
  return WindowAccess{static_cast<SmId>(address / kSmWindowsBytes - 1), of_warp, number, offset % stride};
}

std::span<unsigned char> TlmBarrier::window_bytes(const WindowAccess& access) {
  SmWindows& sm = sms_[index(access.sm)];
  if (access.of_warp) {
    WarpWindow& window = sm.warps[access.number];
    window.stopped = stopped_lanes(engine_->rules(), access.sm, static_cast<WarpId>(access.number));
    return bytes_of(window);
  }
  SlotWindow& window = sm.slots[access.number];
  const BlockRules& block = engine_->rules().block({access.sm, static_cast<SlotId>(access.number)});
  window.stage = index(block.stage());
  window.frozen = block.frozen() ? 1 : 0;
  return bytes_of(window);
}

tlm::tlm_response_status TlmBarrier::access_window(tlm::tlm_generic_payload& payload) {
  const auto access = decode(payload.get_address());
  if (!access || access->offset % kRegisterBytes != 0) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  const std::span<unsigned char> window = window_bytes(*access);
  const unsigned length = payload.get_data_length();
  if (access->offset >= window.size()) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (!all_bytes_enabled(payload)) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (length == 0 || length % kRegisterBytes != 0 || payload.get_streaming_width() < length) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  const std::uint64_t end = access->offset + length;
  if (end > window.size()) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &window[access->offset], length);
  if (!payload.is_write()) return tlm::TLM_OK_RESPONSE;

  const std::uint64_t writable = access->of_warp ? sizeof(WarpRequest) : sizeof(SlotRequest);
  if (end > writable) return tlm::TLM_COMMAND_ERROR_RESPONSE;
  std::memcpy(&window[access->offset], payload.get_data_ptr(), length);
  return end == writable ? submit(*access) : tlm::TLM_OK_RESPONSE;
}

// The engine has settled, so it is ready and takes the input in the next tick.
tlm::tlm_response_status TlmBarrier::submit(const WindowAccess& access) {
  SmWindows& sm = sms_[index(access.sm)];
  SmInputs driven{.sm = access.sm};
  std::string_view reason;
  if (access.of_warp) {
    driven.issue = to_operation(sm.warps[access.number].request, static_cast<WarpId>(access.number));
    reason = engine_->rules().misuse(access.sm, *driven.issue);
  } else {
    const SlotRequest& request = sm.slots[access.number].request;
    const Command command = to_command(request, static_cast<SlotId>(access.number));
    reason = engine_->rules().misuse(access.sm, command);
    const bool places = command.kind == CommandKind::kLaunch || command.kind == CommandKind::kLoad;
    if (places && reason.empty()) sm.shared[access.number] = request.shared;
    driven.command = command;
  }
  if (!reason.empty()) {
    const std::string message = fmt::format("{}: SM {}, {} {}: refused, because {}", name(), index(access.sm),
                                            access.of_warp ? "warp" : "slot", access.number, reason);
    SC_REPORT_WARNING("/cbar/refused", message.c_str());
    return tlm::TLM_GENERIC_ERROR_RESPONSE;
  }
  inputs_.sms.push_back(driven);
  return tlm::TLM_OK_RESPONSE;
}

// Between transactions only timers run, and they never touch memory, so this does not wait.
void TlmBarrier::on_timer() {
  if (in_use_.trylock() != 0) return;
  advance_to(whole_cycles(sc_core::sc_time_stamp(), period_) + 1);
  set_timer();
  in_use_.unlock();
}

void TlmBarrier::set_timer() {
  timer_.cancel();
  const Cycle next = engine_->next_activity();
  if (next != kNever) timer_.notify(time_until(next));
}

void TlmBarrier::drive_interrupt() { interrupt.write(interrupt_level_); }

void TlmBarrier::advance_to(Cycle cycle) {
  while (engine_->now() < cycle) {
    engine_->skip_to(std::min(cycle, engine_->next_activity()));
    if (engine_->now() < cycle) tick();
  }
  settle();
}

void TlmBarrier::settle() {
  while (engine_->next_activity() == engine_->now()) tick();
}

void TlmBarrier::tick() {
  if (answer_ && answer_->due <= engine_->now()) {
    inputs_.sms.push_back({.sm = answer_->sm, .word = answer_->word});
    answer_.reset();
  }
  for (const SmId sm : engine_->active()) {
    if (const auto& request = engine_->outputs(sm).memory) access_memory(sm, *request);
  }
  engine_->tick(inputs_);
  inputs_.sms.clear();
  inputs_.bus.reset();
  for (const SmId sm : engine_->active()) publish(sm, engine_->outputs(sm));
  if (interrupt_level_ != engine_->bus().interrupt) {
    interrupt_level_ = !interrupt_level_;
    interrupt_changed_.notify(time_until(engine_->now()));
  }
}

// Writes are posted. A read that fails finds no object, which is a fault of the program.
void TlmBarrier::access_memory(SmId sm, const WordRequest& request) {
  const std::uint64_t address = sms_[index(sm)].shared[index(request.slot)] + request.address;
  std::uint64_t word = request.data;
  sc_core::sc_time delay = time_until(engine_->now());
  if (!words_.access(request.write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, address, word, delay)) {
    const std::string message = fmt::format("{}: memory refuses to {} the mbarrier at {:#x}", name(),
                                            request.write ? "write" : "read", address);
    SC_REPORT_WARNING("/cbar/memory", message.c_str());
    word = 0;
  }
  if (!request.write) answer_ = {sm, whole_cycles(sc_core::sc_time_stamp() + delay, period_), word};
}

void TlmBarrier::publish(SmId id, const SmOutputs& outputs) {
  SmWindows& sm = sms_[index(id)];
  const sc_core::sc_time when = time_until(engine_->now());
  if (const auto& wake = outputs.wake) {
    for (const unsigned warp : Members(wake->warps)) {
      for (const unsigned lane : Members(wake->lanes)) sm.warps[warp].results[lane] = wake->result;
      sm.woken[warp].notify(when);
    }
  }
  if (outputs.fault) sm.changed[index(outputs.fault->slot)].notify(when);
  if (const auto& event = outputs.event) {
    sm.changed[index(event->slot)].notify(when);
    if (event->kind == SlotEventKind::kSaved) sm.slots[index(event->slot)].saved = event->data;
    if (event->kind != SlotEventKind::kStarted) return;
    for (const unsigned warp : Members(engine_->rules().block({id, event->slot}).place().warps)) {
      sm.woken[warp].notify(when);
    }
  }
}

sc_core::sc_time TlmBarrier::time_until(Cycle cycle) const {
  const auto then = sc_core::sc_time::from_value(cycle * period_.value());
  return then > sc_core::sc_time_stamp() ? then - sc_core::sc_time_stamp() : sc_core::SC_ZERO_TIME;
}

}  // namespace cbar
