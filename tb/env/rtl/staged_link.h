// A link with any number of stages, as a chain of Verilated cbar_links that have one stage each way.
#pragma once

#include <Vcbar_link.h>

#include <algorithm>
#include <deque>
#include <string>

#include "sc_models/ports/bundles.h"
#include "tb/env/rtl/model_ports.h"

namespace cbar {

class StagedLink {
 public:
  StagedLink(RtlContext& context, const std::string& name, unsigned up_stages, unsigned down_stages) {
    while (up_.size() < up_stages) up_.emplace_back(&context, (name + "_up" + std::to_string(up_.size())).c_str());
    while (down_.size() < down_stages) {
      down_.emplace_back(&context, (name + "_down" + std::to_string(down_.size())).c_str());
    }
  }

  void reset() {
    for_each_stage([](Vcbar_link& stage) {
      stage.rst_ni = stage.up_valid_i = stage.down_valid_i = 0;
      stage.begun_i = 0;
      set_clock(stage, false);
      set_clock(stage, true);
      stage.rst_ni = 1;
    });
  }

  // What each end sees, given what the other end drives.
  UpLink to_interconnect(UpLink unit) const {
    if (!up_.empty()) sample_up(up_.back(), unit);
    if (!down_.empty()) unit.down_ready = down_.front().down_ready_o != 0;
    return unit;
  }

  DownLink to_unit(DownLink interconnect) const {
    if (!down_.empty()) sample_down(down_.back(), interconnect);
    if (!up_.empty()) interconnect.up_ready = up_.front().up_ready_o != 0;
    return interconnect;
  }

  // A stage that is empty, and is offered nothing new, is not clocked.
  void tick(const UpLink& unit, const DownLink& interconnect) {
    UpLink up = unit;
    for (std::size_t at = 0; at < up_.size(); ++at) {
      Vcbar_link& stage = up_[at];
      drive_offer(stage.up_valid_i, stage.up_i, 0, up.message);
      stage.begun_i = up.begun;
      stage.up_ready_i = at + 1 < up_.size() ? up_[at + 1].up_ready_o != 0 : interconnect.up_ready;
      sample_up(stage, up);
    }
    DownLink down = interconnect;
    for (std::size_t at = 0; at < down_.size(); ++at) {
      Vcbar_link& stage = down_[at];
      drive_offer(stage.down_valid_i, stage.down_i, 0, down.message);
      if (down.message) stage.down_slots_i = down.message->slots;
      stage.down_ready_i = at + 1 < down_.size() ? down_[at + 1].down_ready_o != 0 : unit.down_ready;
      sample_down(stage, down);
    }
    for_each_stage([](Vcbar_link& stage) {
      const bool offered = stage.up_valid_i != 0 || stage.down_valid_i != 0 || stage.begun_i != stage.begun_o;
      if (!offered && stage.up_valid_o == 0 && stage.down_valid_o == 0) return;
      set_clock(stage, false);
      set_clock(stage, true);
    });
  }

  // Whether a clock edge would change nothing, while neither end offers a message.
  bool idle(SlotMask begun) const {
    return std::ranges::all_of(
               up_, [&](const Vcbar_link& stage) { return stage.up_valid_o == 0 && stage.begun_o == begun; }) &&
           std::ranges::all_of(down_, [](const Vcbar_link& stage) { return stage.down_valid_o == 0; });
  }

 private:
  static void sample_up(const Vcbar_link& stage, UpLink& up) {
    sample_offer(stage.up_valid_o, stage.up_o, 0, up.message);
    up.begun = stage.begun_o;
  }

  static void sample_down(const Vcbar_link& stage, DownLink& down) {
    sample_offer(stage.down_valid_o, stage.down_o, 0, down.message);
    if (down.message) down.message->slots = stage.down_slots_o;
  }

  void for_each_stage(const auto& action) {
    std::ranges::for_each(up_, action);
    std::ranges::for_each(down_, action);
  }

  // Each in the order in which a message passes them.
  std::deque<Vcbar_link> up_;
  std::deque<Vcbar_link> down_;
};

}  // namespace cbar
