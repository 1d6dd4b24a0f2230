// The register stages between one unit and the interconnect, as docs/cycles.md specifies them.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "sc_models/ports/bundles.h"
#include "sc_models/ports/hardware_queue.h"

namespace cbar {

// One direction of a link. Each stage is a queue of two, so a message can move on in every cycle.
template <class Message>
class Pipeline {
 public:
  explicit Pipeline(unsigned stages) : stages_(stages) {}

  bool empty() const { return std::ranges::all_of(stages_, &Stage::empty); }

  // What each end sees, given what the other end drives. Without stages, that is all there is.
  bool ready(bool receiver_ready) const { return stages_.empty() ? receiver_ready : stages_.front().ready(); }
  std::optional<Message> output(const std::optional<Message>& input) const {
    if (stages_.empty()) return input;
    return stages_.back().empty() ? std::nullopt : std::optional(stages_.back().head());
  }

  void tick(std::optional<Message> input, bool receiver_ready) {
    for (std::size_t at = 0; at < stages_.size(); ++at) {
      Stage& stage = stages_[at];
      const bool takes = input && stage.ready();
      const std::optional<Message> head = stage.empty() ? std::nullopt : std::optional(stage.head());
      if (head && (at + 1 == stages_.size() ? receiver_ready : stages_[at + 1].ready())) stage.pop();
      if (takes) stage.push(*input);
      input = head;
    }
  }

 private:
  using Stage = HardwareQueue<Message, 2>;
  std::vector<Stage> stages_;
};

class Link {
 public:
  Link(unsigned up_stages, unsigned down_stages) : up_(up_stages), down_(down_stages), begun_(up_stages) {}

  UpLink to_interconnect(const UpLink& unit) const {
    return {up_.output(unit.message), down_.ready(unit.down_ready), begun_.empty() ? unit.begun : begun_.back()};
  }

  DownLink to_unit(const DownLink& interconnect) const {
    return {down_.output(interconnect.message), up_.ready(interconnect.up_ready)};
  }

  // Whether a clock edge would change nothing, while neither end offers a message.
  bool idle(SlotMask begun) const {
    return up_.empty() && down_.empty() && std::ranges::all_of(begun_, [&](SlotMask stage) { return stage == begun; });
  }

  void tick(const UpLink& unit, const DownLink& interconnect) {
    up_.tick(unit.message, interconnect.up_ready);
    down_.tick(interconnect.message, unit.down_ready);
    begun_.push_front(unit.begun);
    begun_.pop_back();
  }

 private:
  Pipeline<UpMessage> up_;
  Pipeline<DownMessage> down_;
  std::deque<SlotMask> begun_;  // The stage next to the unit first.
};

}  // namespace cbar
