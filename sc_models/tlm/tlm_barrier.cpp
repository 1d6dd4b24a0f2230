#include "sc_models/tlm/tlm_barrier.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "sc_models/reference/port_duties.h"
#include "sc_models/registers/register_map.h"
#include "sc_models/registers/word_access.h"

namespace cbar {

TlmBarrier::TlmBarrier(const sc_core::sc_module_name& name, const HardwareSizes& sizes, const sc_core::sc_time& period)
    : sc_module(name),
      runner_("runner", (check(sizes, period), make_tlm_engine(sizes, sizes.sms == sizes.links)), false, period, memory,
              interrupt) {
  register_callbacks();
}

TlmBarrier::TlmBarrier(const sc_core::sc_module_name& name, std::unique_ptr<Engine> engine,
                       const sc_core::sc_time& period)
    : sc_module(name),
      runner_("runner", (check(engine->sizes(), period), std::move(engine)), true, period, memory, interrupt) {
  register_callbacks();
}

// Whatever the report's handler does, the module cannot be built.
void TlmBarrier::check(const HardwareSizes& sizes, const sc_core::sc_time& period) const {
  const std::string error = period == sc_core::SC_ZERO_TIME ? "the clock period is zero" : size_error(sizes);
  if (error.empty()) return;
  const std::string message = fmt::format("{}: {}", name(), error);
  try {
    SC_REPORT_ERROR("/cbar/size", message.c_str());
  } catch (const sc_core::sc_report&) {
    throw std::invalid_argument(message);
  }
  throw std::invalid_argument(message);
}

void TlmBarrier::register_callbacks() {
  bus.register_b_transport(this, &TlmBarrier::b_transport);
  bus.register_nb_transport_fw(this, &TlmBarrier::nb_transport_fw);
  bus.register_transport_dbg(this, &TlmBarrier::transport_dbg);
  SC_HAS_PROCESS(TlmBarrier);
  SC_METHOD(watch_reset);
  sensitive << rst_n;
}

void TlmBarrier::watch_reset() {
  if (in_reset()) reset();
}

void TlmBarrier::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  execute(payload, delay, Timing::kLoose);
}

tlm::tlm_sync_enum TlmBarrier::nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                               sc_core::sc_time& delay) {
  return phases_.forward(payload, phase, delay);
}

void TlmBarrier::execute_in_phases(tlm::tlm_generic_payload& payload) {
  sc_core::sc_time delay;
  execute(payload, delay, Timing::kApproximate);
  wait(delay);
}

unsigned TlmBarrier::transport_dbg(tlm::tlm_generic_payload& payload) {
  const auto at = runner_.windows().decode(payload.get_address());
  if (!at) {
    return debug_words(payload, BarrierMap::kRegisters, [this](std::uint32_t offset) { return runner_.peek(offset); });
  }
  if (!payload.is_read()) return 0;
  const std::span<unsigned char> window = runner_.windows().bytes(*at);
  const unsigned length = std::min<std::size_t>(payload.get_data_length(), window.size());
  std::copy_n(window.begin(), length, payload.get_data_ptr());
  return length;
}

void TlmBarrier::execute(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay, Timing timing) {
  // The second is the module's own access to an mbarrier, which the platform has routed back to it.
  if (in_reset() || runner_.is_callers_turn()) return payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
  const sc_core::sc_time start = sc_core::sc_time_stamp() + delay;
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
    const EngineRunner::Turn turn(runner_, sc_core::SC_ZERO_TIME);
    payload.set_response_status(probe(payload.get_address()));
    delay = time_until(start);
    return;
  }
  const EngineRunner::Turn turn(runner_, start);
  if (timing == Timing::kLoose) runner_.settle();
  if (has_register_at(payload.get_address())) {
    access_register(payload);
  } else {
    const sc_core::sc_time before = runner_.time();
    if (payload.is_read()) runner_.tick();  // So that a read shows all that is notified until its response.
    payload.set_response_status(access_window(payload));
    if (runner_.time() == before) runner_.tick();
  }
  if (timing == Timing::kLoose) runner_.settle();
  delay = time_until(runner_.time());
}

bool TlmBarrier::has_register_at(std::uint64_t address) {
  return address < kRegisterBlockBytes && find_register(BarrierMap::kRegisters, address) != nullptr && runner_.peek(0);
}

// An ignored command may have no data and no length, so only its address counts.
tlm::tlm_response_status TlmBarrier::probe(std::uint64_t address) {
  const bool exists = has_register_at(address) || (address % kRegisterBytes == 0 && runner_.windows().decode(address));
  return exists ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE;
}

void TlmBarrier::access_register(tlm::tlm_generic_payload& payload) {
  std::string_view refusal;
  transport_word(
      payload, BarrierMap::kRegisters, [this](std::uint32_t offset) { return runner_.transfer({.address = offset}); },
      [&](std::uint32_t offset, std::uint32_t value) {
        const auto [busy, gives] = runner_.preview(offset, value);
        refusal = gives ? runner_.windows().broken_duty({.sm = gives->sm, .command = gives->command}) : busy;
        return refusal.empty() && runner_.transfer(ApbRequest::write_word(offset, value)).has_value();
      });
  if (refusal.empty()) return;
  SC_REPORT_WARNING("/cbar/refused",
                    fmt::format("{}: CONTROL registers: refused, because {}", name(), refusal).c_str());
  payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
}

tlm::tlm_response_status TlmBarrier::access_window(tlm::tlm_generic_payload& payload) {
  const auto at = runner_.windows().decode(payload.get_address());
  if (!at || at->offset % kRegisterBytes != 0) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (!all_bytes_enabled(payload)) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  const unsigned length = payload.get_data_length();
  if (length == 0 || length % kRegisterBytes != 0 || payload.get_streaming_width() < length) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  const std::uint64_t end = at->offset + length;
  if (end > at->window_bytes()) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  const std::span<unsigned char> window = runner_.windows().bytes(*at);
  if (payload.is_read()) {
    std::copy_n(window.begin(), length, payload.get_data_ptr());
    return tlm::TLM_OK_RESPONSE;
  }
  if (end > at->request_bytes()) return tlm::TLM_COMMAND_ERROR_RESPONSE;
  std::copy_n(payload.get_data_ptr(), length, window.begin());
  return end == at->request_bytes() ? submit(*at) : tlm::TLM_OK_RESPONSE;
}

tlm::tlm_response_status TlmBarrier::submit(const WindowAddress& at) {
  const SmInputs request = runner_.windows().request(at);
  if (const std::string_view duty = runner_.windows().broken_duty(request); !duty.empty()) {
    const std::string message = fmt::format("{}: SM {}, {} {}: refused, because {}", name(), index(at.sm),
                                            at.of_warp ? "warp" : "slot", at.number, duty);
    SC_REPORT_WARNING("/cbar/refused", message.c_str());
    return tlm::TLM_GENERIC_ERROR_RESPONSE;
  }
  runner_.offer(request);
  if (request.command) runner_.settle();  // Its event is then in the window, whatever the engine and the protocol.
  return tlm::TLM_OK_RESPONSE;
}

}  // namespace cbar
