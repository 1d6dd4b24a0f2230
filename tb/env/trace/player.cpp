#include "tb/env/trace/player.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <sstream>

#include "sc_models/ports/context.h"
#include "sc_models/ports/field_printer.h"
#include "tb/env/files/input_error.h"
#include "tb/env/stimulus/port_driver.h"
#include "tb/env/trace/output_log.h"

namespace cbar {
namespace {

using enum TraceKey;

struct SavedBlock {
  BlockContext context;
  SlotWords words;
  int warps = 0;
};

std::string describe(const OutputLog::LoggedFault& logged) {
  std::ostringstream text;
  print_field(text << (is_warning(logged.fault.kind) ? "the warning " : "the fault "), logged.fault);
  return text.str() + fmt::format(" in cycle {}", logged.cycle);
}

class Player {
 public:
  Player(Engine& engine, const Trace& trace) : trace_(trace), sizes_(engine.sizes()), driver_(engine), log_(sizes_) {}

  ReplayTotals run() {
    const auto play_and_quote = [&](const TraceLine& line) {
      const auto quoted = [&](const std::exception& error) {
        return fmt::format("{}:{}: {}\n  {}", trace_.path, line.number, error.what(), format_line(line));
      };
      try {
        play(line);
      } catch (const TraceFailure& error) {
        throw TraceFailure(quoted(error));
      } catch (const InputError& error) {
        throw InputError(quoted(error));
      }
    };
    if (trace_.read_lines) trace_.read_lines(play_and_quote);
    for (const TraceLine& line : trace_.lines) play_and_quote(line);
    wait_for([] { return false; });
    check_no_fault_is_left();
    totals_.operations = driver_.operations();
    return totals_;
  }

 private:
  void play(const TraceLine& line) {
    if (line.at) wait_until(*line.at);
    if (line.verb >= TraceVerb::kExpectFault) return expect(line);
    switch (line.verb) {
      case TraceVerb::kOperation:
        return issue(line);
      case TraceVerb::kCommand:
        return command(line, command_of(line, static_cast<CommandKind>(line.kind), sizes_));
      case TraceVerb::kStall:
        return driver_.stall(line.sm, static_cast<StalledPort>(line.kind), line.get<Cycle>(kCycles));
      case TraceVerb::kSaveBlock:
        return save_block(line);
      case TraceVerb::kRestoreBlock:
        return restore_block(line);
      case TraceVerb::kLatency:
        return driver_.set_latency(line.sm, line.get<Cycle>(kCycles));
      case TraceVerb::kPoke:
        word(line) = line.get<std::uint64_t>(kData);
        return;
      case TraceVerb::kReset:
        return reset();
      case TraceVerb::kWait:
        return wait_until(driver_.now() + line.get<Cycle>(kCycles));
      default:
        return transfer(line);
    }
  }

  std::uint64_t& word(const TraceLine& line) {
    return driver_.words(line.sm, line.get<SlotId>(kSlot))[line.get<std::uint32_t>(kAddress)];
  }

  void advance(Cycle next_input) {
    driver_.advance(next_input);
    driven_ = false;
    if (const auto& taken = driver_.last_control(); taken && places_block(taken->command, sizes_.options)) {
      log_.note_placement(taken->sm, taken->command);
    }
    for (const SmId sm : driver_.engine().active()) {
      const SmOutputs& outputs = driver_.engine().outputs(sm);
      log_.note_outputs(sm, outputs, driver_.now());
      if (outputs.fault && !is_warning(outputs.fault->kind)) ++totals_.faults;
    }
  }

  void wait_until(Cycle cycle) {
    while (driver_.now() < cycle) advance(cycle);
  }

  // Returns false if the hardware comes to rest first.
  template <class Condition>
  bool wait_for(Condition holds) {
    while (!holds()) {
      if (driver_.settled()) {
        driver_.check_rest();
        return false;
      }
      advance(kNever);
    }
    return true;
  }

  // Waits until the SM may drive the input and the port takes it. Returns false if the line is skipped.
  template <class Input>
  bool drive(const TraceLine& line, const Input& input, std::optional<Input> SmInputs::*port, bool SmOutputs::*ready) {
    const auto is_ready = [&] { return driver_.engine().outputs(line.sm).*ready; };
    if (line.offer) {
      const bool refused = !is_ready() && !(driver_.driven(line.sm).*port);
      if (refused && !driver_.tracker().objection(line.sm, input)) driver_.offer(line.sm, input);
      return false;
    }
    Objection objection;
    wait_for([&] {
      objection = driver_.tracker().objection(line.sm, input);
      return objection ? !objection.may_pass : is_ready() && !(driver_.driven(line.sm).*port);
    });
    if (objection) return skip(line, objection);
    driven_ = driver_.offer(line.sm, input);
    return true;
  }

  bool skip(const TraceLine& line, const Objection& objection) {
    if (trace_.header.allow_skips) {
      ++totals_.skipped;
      return false;
    }
    if (objection.may_pass) fail(line, std::string(objection.reason));
    throw InputError(std::string(objection.reason));
  }

  // A line without a cycle has one to itself.
  void end(const TraceLine& line) {
    if (!line.at) advance(0);
  }

  void issue(const TraceLine& line) {
    const TrackedWarp& warp = driver_.tracker().warp(line.sm, line.get<WarpId>(kWarp));
    Operation operation = operation_of(line, warp.live, driver_.tracker().slot(line.sm, warp.slot).place.rank);
    operation.slot = warp.slot;
    const bool by_copy = line.find(kLanes) == LaneMask{0};
    if (trace_.header.allow_skips) operation.lanes &= warp.live;
    if (operation.lanes == 0 && !by_copy) {
      skip(line, {"the warp has no live lane"});
    } else if (drive(line, operation, &SmInputs::issue, &SmOutputs::issue_ready)) {
      log_.note_operation(line, operation, driver_.now());
      end(line);
    }
  }

  void command(const TraceLine& line, const Command& command) {
    const bool places = !line.offer && (command.kind == CommandKind::kLaunch || command.kind == CommandKind::kLoad);
    const std::pair cluster{index(line.sm) / sizes_.links, command.place.cluster};
    if (places && broken_clusters_.contains(cluster)) {
      ++totals_.skipped;
    } else if (drive(line, command, &SmInputs::command, &SmOutputs::command_ready)) {
      if (places_block(command, sizes_.options)) log_.note_placement(line.sm, command);
      end(line);
    } else if (places) {
      broken_clusters_.insert(cluster);
    }
  }

  void save_block(const TraceLine& line) {
    const auto id = line.get<SlotId>(kSlot);
    const TrackedSlot& slot = driver_.tracker().slot(line.sm, id);
    if (!wait_for([&] { return slot.life != SlotLife::kQuiescing; }) || slot.life != SlotLife::kQuiet) {
      throw InputError("the block is not quiet; quiesce every block of its cluster first");
    }
    const TraceLine answer{.kind = index(SlotEventKind::kSaved), .sm = line.sm, .fields = {{kSlot, index(id)}}};
    wait_for([&] { return slot.unanswered_saves == 0; });
    while (log_.claim_event(answer)) continue;

    ContextReader reader(id, slot.place.warps);
    while (reader.has_command()) {
      command(line, reader.take_command());
      wait_for([&] { return slot.unanswered_saves == 0; });
      reader.receive(log_.claim_event(answer).value_or(SlotEvent{}).data);
    }
    saved_[line.get<unsigned>(kContext)] = {reader.context(), driver_.words(line.sm, id),
                                            std::popcount(slot.place.warps)};
  }

  void restore_block(const TraceLine& line) {
    const auto found = saved_.find(line.get<unsigned>(kContext));
    if (found == saved_.end()) throw InputError("no save_block has saved this context");
    const SavedBlock& saved = found->second;
    const Command load = command_of(line, CommandKind::kLoad, sizes_);
    if (std::popcount(load.place.warps) != saved.warps) {
      throw InputError(fmt::format("the saved block has {} warps", saved.warps));
    }
    for (const Command& each : restore_commands(saved.context, load.slot, load.place)) command(line, each);
    driver_.words(line.sm, load.slot) = saved.words;
  }

  void transfer(const TraceLine& line) {
    const bool write = line.verb == TraceVerb::kWrite;
    const auto bus_is_free = [&] { return !driver_.transferring(); };
    wait_for(bus_is_free);
    driver_.begin_transfer({.write = write,
                            .strobe = line.get<std::uint8_t>(kStrobe, write ? ApbRequest::kAllBytes : 0),
                            .address = line.get<std::uint32_t>(kAddress),
                            .data = line.get<std::uint32_t>(kData)});
    const bool expects = line.find(kResult) || line.find(kError);
    if (line.at && !expects) return;
    wait_for(bus_is_free);
    if (!expects && trace_.header.setup.allow_faults) return;
    totals_.expectations += expects ? 1 : 0;
    const BusOutputs& reply = driver_.last_transfer();
    if (reply.error != line.get<bool>(kError)) fail(line, reply.error ? "the bus gives an error" : "there is no error");
    if (reply.data != line.get(kResult, reply.data)) fail(line, fmt::format("the register holds {:#x}", reply.data));
  }

  void reset() {
    if (driven_) advance(0);
    driver_.reset();
    broken_clusters_.clear();
  }

  void expect(const TraceLine& line) {
    ++totals_.expectations;
    if (line.verb == TraceVerb::kExpectWake) return await(line, "the wake", [&] { return log_.claim_wake(line); });
    if (line.verb == TraceVerb::kExpectFault) return await(line, "the fault", [&] { return log_.claim_fault(line); });
    if (line.verb == TraceVerb::kExpectEvent) {
      return await(line, "the event", [&] { return log_.claim_event(line).has_value(); });
    }
    // The others are about a state, so what has been driven must first have had its effect.
    advance(0);
    while (!driver_.idle() && !driver_.settled()) advance(0);
    if (line.verb == TraceVerb::kExpectWaiting) return expect_waiting(line);
    if (line.verb == TraceVerb::kExpectWord && word(line) != line.get<std::uint64_t>(kData)) {
      fail(line, fmt::format("the word is {:#x}", word(line)));
    }
    const bool interrupt = driver_.engine().bus().interrupt;
    if (line.verb == TraceVerb::kExpectInterrupt && interrupt != line.get(kLevel, true)) {
      fail(line, interrupt ? "the interrupt is high" : "the interrupt is low");
    }
  }

  template <class Claim>
  void await(const TraceLine& line, std::string_view what, Claim claim) {
    if (!wait_for(claim)) fail(line, fmt::format("{} never comes", what));
  }

  void expect_waiting(const TraceLine& line) const {
    for (const WarpId warp : Members<WarpId>(line.get<WarpMask>(kWarps))) {
      const LaneMask stopped = driver_.tracker().warp(line.sm, warp).stopped;
      if (stopped == 0 || !is_subset(log_.lanes_meant(line, warp), stopped)) {
        fail(line, fmt::format("of warp {} the lanes {:#x} wait", index(warp), stopped));
      }
    }
  }

  // A fault is the usual reason why something else does not happen.
  [[noreturn]] void fail(const TraceLine& line, std::string problem) const {
    for (const auto& logged : log_.faults(line.sm)) problem += "; there was " + describe(logged);
    throw TraceFailure(problem);
  }

  // A recorded run went on after its warnings, so its replay does too.
  void check_no_fault_is_left() const {
    if (trace_.header.setup.allow_faults) return;
    for (unsigned sm = 0; sm < sizes_.sms; ++sm) {
      for (const auto& logged : log_.faults(static_cast<SmId>(sm))) {
        if (is_warning(logged.fault.kind) && trace_.header.allow_skips) continue;
        throw TraceFailure(fmt::format("{}:{}: SM {} reports {}, which no line expects", trace_.path, logged.line, sm,
                                       describe(logged)));
      }
    }
  }

  const Trace& trace_;
  const HardwareSizes& sizes_;
  PortDriver driver_;
  OutputLog log_;
  ReplayTotals totals_;
  bool driven_ = false;  // In this cycle.
  std::map<unsigned, SavedBlock> saved_;
  // Clusters of which a block was skipped. A later cluster with the same id must not fill the gap.
  std::set<std::pair<unsigned, ClusterId>> broken_clusters_;
};

}  // namespace

ReplayTotals play_trace(Engine& engine, const Trace& trace) { return Player(engine, trace).run(); }

}  // namespace cbar
