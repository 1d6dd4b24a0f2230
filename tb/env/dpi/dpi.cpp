#include "tb/env/dpi/dpi.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <utility>

#include "sc_models/pins/model_cores.h"
#include "sc_models/ports/field_printer.h"
#include "sc_models/reference/port_duties.h"
#include "tb/env/dpi/port_scoreboard.h"

namespace cbar {
namespace {

// By their numbers. They last as long as the process, so that the coverage has them all.
std::map<int, PortScoreboard>& groups() {
  static std::map<int, PortScoreboard> all;
  return all;
}

// The cycle model of one unit. It stops at an input that breaks a duty, and starts at a reset.
class Predictor {
 public:
  explicit Predictor(const HardwareSizes& sizes) : core_(make_model_unit(sizes)), ports_(sizes) {}

  const std::optional<UnitResponse>& shown() const { return shown_; }

  void tick(const UnitEdge& edge) {
    const std::optional<UnitResponse> before = std::exchange(shown_, std::nullopt);
    if (!edge.running) {
      ports_ = PortTracker(ports_.sizes());
      unanswered_ = 0;
      shown_ = core_->reset();
    } else if (before) {
      check_duties(before->sm, edge.stimulus.sm);
      shown_ = core_->tick(edge.stimulus);
    }
  }

  void compare(const UnitResponse& seen, std::uint32_t time) {
    if (!shown_ || *shown_ == seen) return;
    std::ostringstream text;
    text << "predictor: cycle " << time;
    const auto compare_port = [&](const char* port, const auto& predicted, const auto& in_rtl) {
      if (predicted == in_rtl) return;
      print_field(text << "\n  " << port << " is ", in_rtl);
      print_field(text << ", not ", predicted);
    };
    for_each_field([&](const char* /*side*/, const auto&... sides) { for_each_field(compare_port, sides...); }, *shown_,
                   seen);
    shown_.reset();
    throw CheckFailure(text.str());
  }

 private:
  void check_duties(const UnitOutputs& shown, const SmInputs& in) {
    const auto take = [&](const char* port, const auto& request) {
      const std::string_view duty = broken_duty(ports_, {}, request);
      if (!duty.empty()) throw CheckFailure(fmt::format("{}: {}", port, duty));
      ports_.accept({}, request);
    };
    ports_.observe({}, {.wake = shown.wake, .event = shown.event});
    if (in.issue && shown.issue_ready) take("issue_i", *in.issue);
    if (in.command && shown.command_ready) take("command_i", *in.command);
    if (in.word && unanswered_-- == 0) throw CheckFailure("word_i: a word answers no read of an earlier cycle");
    if (shown.memory && !shown.memory->write && !in.stall_memory) ++unanswered_;
  }

  std::unique_ptr<UnitCore> core_;
  PortTracker ports_;
  unsigned unanswered_ = 0;
  std::optional<UnitResponse> shown_;
};

// What is behind a chandle.
struct DpiUnit {
  std::string name;
  HardwareSizes sizes;
  unsigned input_bits = 0;
  unsigned output_bits = 0;
  PortScoreboard* group = nullptr;
  std::optional<Predictor> predictor;
  bool usable = false;
  std::string error;     // Not yet returned.
  std::string returned;  // The simulator copies it.

  // No exception may reach the simulator.
  template <class Work>
  void attempt(const Work& work) {
    try {
      if (usable) work();
    } catch (const std::exception& failure) {
      error += (error.empty() ? "" : "\n") + std::string(failure.what());
    }
  }

  const char* take_error() { return (returned = std::exchange(error, {})).c_str(); }

  template <class Ports>
  Ports read(const std::uint32_t* vector, unsigned bits) const {
    Ports ports;
    walk(packing::bit_reader(sizes, vector, bits), ports);
    return ports;
  }
};

DpiUnit& unit_of(void* handle) { return *static_cast<DpiUnit*>(handle); }

}  // namespace
}  // namespace cbar

void* cbar_open(const char* name, int group, int predict, int lanes, int warps, int slots, int block_warps,
                int switches, int queue_depth, int sync_masks, int input_bits, int output_bits) {
  using namespace cbar;
  const auto number = [](int value) { return static_cast<unsigned>(value); };
  HardwareSizes sizes{.sms = 1,
                      .lanes = number(lanes),
                      .warps = number(warps),
                      .slots = number(slots),
                      .block_warps = number(block_warps),
                      .options = {.queue_depth = number(queue_depth), .sync_masks = number(sync_masks)}};
  for (unsigned at = 0; at < kOptionSwitches.size(); ++at) {
    sizes.options.*kOptionSwitches[at].member = (switches & bit(at)) != 0;
  }
  auto* unit = new DpiUnit{name, sizes, number(input_bits), number(output_bits)};
  unit->error = size_error(sizes);
  if (unit->error.empty() &&
      (unit->input_bits != vector_width<UnitEdge>(sizes) || unit->output_bits != vector_width<UnitResponse>(sizes))) {
    unit->error = "the ports are not as wide as the sizes make them";
  }
  unit->usable = unit->error.empty();
  unit->attempt([&] {
    if (predict != 0) unit->predictor.emplace(sizes);
    if (group < 0) return;
    PortScoreboard& joined = groups().try_emplace(group, sizes).first->second;
    joined.add_unit(name, sizes);
    unit->group = &joined;
  });
  return unit;
}

void cbar_close(void* unit) { delete &cbar::unit_of(unit); }

const char* cbar_check(void* handle, const std::uint32_t* inputs, const std::uint32_t* outputs) {
  using namespace cbar;
  DpiUnit& unit = unit_of(handle);
  if (!unit.usable) return unit.take_error();
  const auto edge = unit.read<UnitEdge>(inputs, unit.input_bits);
  const auto shown = unit.read<UnitResponse>(outputs, unit.output_bits);
  if (unit.group) unit.attempt([&] { unit.group->sample(unit.name, edge, shown); });
  if (unit.predictor) {
    unit.attempt([&] {
      if (edge.running) unit.predictor->compare(shown, edge.stimulus.time);
      unit.predictor->tick(edge);
    });
  }
  return unit.take_error();
}

const char* cbar_predict(void* handle, const std::uint32_t* inputs, std::uint32_t* outputs) {
  using namespace cbar;
  DpiUnit& unit = unit_of(handle);
  if (!unit.predictor) return unit.take_error();
  unit.attempt([&] { unit.predictor->tick(unit.read<UnitEdge>(inputs, unit.input_bits)); });
  UnitResponse shown = unit.predictor->shown().value_or(UnitResponse{});
  std::fill_n(outputs, (unit.output_bits + 31) / 32, 0);
  walk(packing::bit_writer(unit.sizes, outputs, unit.output_bits), shown);
  return unit.take_error();
}

const char* cbar_finish(void* handle, std::uint32_t time) {
  cbar::DpiUnit& unit = cbar::unit_of(handle);
  if (unit.group) unit.attempt([&] { unit.group->finish(time); });
  return unit.take_error();
}

const char* cbar_write_coverage(void* handle, const char* path) {
  cbar::DpiUnit& unit = cbar::unit_of(handle);
  const std::vector<std::string> points = cbar::coverage_points();
  std::vector<std::uint64_t> hits(points.size());
  for (const auto& [number, group] : cbar::groups()) group.hits().add_to(hits);
  std::ofstream file(path);
  for (std::size_t at = 0; at < points.size(); ++at) file << points[at] << '\t' << hits[at] << '\n';
  if (!file.flush()) unit.error = fmt::format("cannot write '{}': {}", path, std::strerror(errno));
  return unit.take_error();
}
