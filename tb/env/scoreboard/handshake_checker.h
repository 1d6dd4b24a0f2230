// One unit's valid/ready outputs: an offer stays until it is taken, and a ready does not stay low.
#pragma once

#include <optional>

#include "sc_models/ports/engine.h"
#include "tb/env/scoreboard/findings.h"

namespace cbar {

class HandshakeChecker {
 public:
  HandshakeChecker(SmId sm, const CheckClock& clock) : sm_(sm), clock_(&clock) {}

  // Notes the offers that this cycle leaves untaken. Returns whether the environment stalls any of them.
  bool take_inputs(const SmOutputs& outputs, const SmInputs& inputs);
  bool holds_offer() const { return memory_ || up_ || down_; }

  // Both take the outputs of the next cycle.
  void check_offers(const SmOutputs& outputs);
  void note_readiness(const SmOutputs& outputs);

  void audit() const;
  bool owes() const { return issue_blocked_ || command_blocked_; }

 private:
  template <class Offer>
  void check_offer(std::optional<Offer>& held, const std::optional<Offer>& shown) const;

  SmId sm_;
  const CheckClock* clock_;
  std::optional<WordRequest> memory_;
  std::optional<UpMessage> up_;
  std::optional<DownMessage> down_;
  std::optional<ResponseTimer::Mark> issue_blocked_;
  std::optional<ResponseTimer::Mark> command_blocked_;
};

}  // namespace cbar
