#include "sc_models/registers/word_access.h"

#include <algorithm>
#include <cstring>
#include <tlm>

namespace cbar {
namespace {

bool read_into(unsigned char* data, std::uint64_t offset, const WordReader& read) {
  const std::optional<std::uint32_t> value = read(offset);
  if (value) std::memcpy(data, &*value, kRegisterBytes);
  return value.has_value();
}

bool write_from(const unsigned char* data, std::uint64_t offset, const WordWriter& write) {
  std::uint32_t value = 0;
  std::memcpy(&value, data, kRegisterBytes);
  return write(offset, value);
}

tlm::tlm_response_status respond(const tlm::tlm_generic_payload& payload, RegisterTable table, const WordReader& read,
                                 const WordWriter& write) {
  const std::uint64_t offset = payload.get_address();
  if (offset >= table_bytes(table)) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  const bool exists = find_register(table, offset) != nullptr;
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
    return exists ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  if (!all_bytes_enabled(payload)) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (payload.get_data_length() != kRegisterBytes || payload.get_streaming_width() < kRegisterBytes) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  unsigned char* data = payload.get_data_ptr();
  const bool done = payload.is_read() ? read_into(data, offset, read) : write_from(data, offset, write);
  if (done) return tlm::TLM_OK_RESPONSE;
  return exists ? tlm::TLM_COMMAND_ERROR_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE;
}

}  // namespace

bool all_bytes_enabled(const tlm::tlm_generic_payload& payload) {
  const unsigned char* enables = payload.get_byte_enable_ptr();
  if (enables == nullptr) return true;
  const unsigned used = std::min(payload.get_byte_enable_length(), payload.get_data_length());
  return used > 0 && std::all_of(enables, enables + used, [](unsigned char on) { return on == TLM_BYTE_ENABLED; });
}

void transport_word(tlm::tlm_generic_payload& payload, RegisterTable table, const WordReader& read,
                    const WordWriter& write) {
  payload.set_response_status(respond(payload, table, read, write));
}

unsigned debug_words(tlm::tlm_generic_payload& payload, RegisterTable table, const WordReader& peek) {
  unsigned bytes = 0;
  while (payload.is_read() && bytes + kRegisterBytes <= payload.get_data_length()) {
    const std::uint64_t offset = payload.get_address() + bytes;
    if (find_register(table, offset) == nullptr || !read_into(payload.get_data_ptr() + bytes, offset, peek)) break;
    bytes += kRegisterBytes;
  }
  return bytes;
}

}  // namespace cbar
