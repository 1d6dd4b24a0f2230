// Serves a TLM-2.0 generic payload from 32-bit registers, with the response codes that the standard gives.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "sc_models/registers/register_info.h"

namespace tlm {
class tlm_generic_payload;
}  // namespace tlm

namespace cbar {

// A read gives nothing and a write gives false to refuse.
using WordReader = std::function<std::optional<std::uint32_t>(std::uint32_t offset)>;
using WordWriter = std::function<bool(std::uint32_t offset, std::uint32_t value)>;

bool all_bytes_enabled(const tlm::tlm_generic_payload& payload);

// For b_transport. Byte enables, unless all are on, give TLM_BYTE_ENABLE_ERROR_RESPONSE; a length other than 4 or a
// narrower streaming width TLM_BURST_ERROR_RESPONSE; a refusal TLM_ADDRESS_ERROR_RESPONSE where no register is, and
// otherwise TLM_COMMAND_ERROR_RESPONSE.
void transport_word(tlm::tlm_generic_payload& payload, RegisterTable table, const WordReader& read,
                    const WordWriter& write);

// For transport_dbg: reads whole registers up to the first gap, and returns the number of bytes. Writes none, because
// a write to a register has side effects.
unsigned debug_words(tlm::tlm_generic_payload& payload, RegisterTable table, const WordReader& peek);

}  // namespace cbar
