// Why a target has answered with an error. An initiator that wants to know puts one on its payload.
#pragma once

#include <string>
#include <tlm>

namespace cbar {

struct Refusal : tlm::tlm_extension<Refusal> {
  std::string reason;

  tlm_extension_base* clone() const override { return new Refusal(*this); }
  void copy_from(const tlm_extension_base& other) override { *this = static_cast<const Refusal&>(other); }
};

}  // namespace cbar
