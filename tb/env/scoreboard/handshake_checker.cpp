#include "tb/env/scoreboard/handshake_checker.h"

namespace cbar {

bool HandshakeChecker::take_inputs(const SmOutputs& outputs, const SmInputs& inputs) {
  if (outputs.memory && inputs.stall_memory) memory_ = outputs.memory;
  if (outputs.up && (inputs.stall_up || !outputs.up_ready)) up_ = outputs.up;
  if (outputs.down && (inputs.stall_down || !outputs.down_ready)) down_ = outputs.down;
  return memory_ || (up_ && inputs.stall_up) || (down_ && inputs.stall_down);
}

template <class Offer>
void HandshakeChecker::check_offer(std::optional<Offer>& held, const std::optional<Offer>& shown) const {
  if (held && held != shown) {
    fail_check(*clock_, {sm_}, "an offer changes before it is taken", spell_out(*held),
               shown ? spell_out(*shown) : "no offer");
  }
  held.reset();
}

void HandshakeChecker::check_offers(const SmOutputs& outputs) {
  check_offer(memory_, outputs.memory);
  check_offer(up_, outputs.up);
  check_offer(down_, outputs.down);
}

void HandshakeChecker::note_readiness(const SmOutputs& outputs) {
  const auto note = [this](bool ready, std::optional<ResponseTimer::Mark>& blocked) {
    if (ready) {
      blocked.reset();
    } else if (!blocked) {
      blocked = clock_->timer.mark();
    }
  };
  note(outputs.issue_ready, issue_blocked_);
  note(outputs.command_ready, command_blocked_);
}

void HandshakeChecker::audit() const {
  const auto overdue = [this](const auto& blocked) { return blocked && clock_->timer.expired(*blocked); };
  if (overdue(command_blocked_)) fail_overdue(*clock_, {sm_}, "`command_ready`", "high");
  if (overdue(issue_blocked_)) fail_overdue(*clock_, {sm_}, "`issue_ready`", "high");
}

}  // namespace cbar
