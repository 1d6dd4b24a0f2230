#include "tb/env/trace/recorder.h"

#include <algorithm>
#include <deque>

#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"
#include "tb/env/stimulus/port_driver.h"
#include "tb/env/trace/trace.h"

namespace cbar {
namespace {

// A stall's length and a read's latency are known only later. So their lines are left open, and lines are
// written out when none is.
class Recorder final : public RecordingEngine {
 public:
  Recorder(std::unique_ptr<Engine> engine, const std::string& path, const TraceSetup& setup)
      : RecordingEngine(std::move(engine)), file_(path), words_(sizes()), sms_(sizes().sms) {
    file_.write(format_header({sizes(), setup, true}));
  }

  ~Recorder() override {
    try {
      finish();
    } catch (const InputError&) {
      // A caller who wants to know calls finish.
    }
  }

  void finish() override {
    if (!std::exchange(unfinished_, false)) return;
    close_open_lines();
    flush();
    file_.commit();
  }

  void reset() override {
    unfinished_ = true;
    close_open_lines();
    if (ticked_) add({}, {.verb = TraceVerb::kReset});
    inner().reset();
  }

  void tick(const CycleInputs& inputs) override {
    ticked_ = true;
    for (const SmInputs& driven : inputs.sms) record(driven);
    if (const auto taken = taken_control(inner(), inputs)) take_command(taken->sm, taken->command);
    for (const SmId sm : active()) {
      const std::optional<WordRequest>& request = outputs(sm).memory;
      if (request && sms_[index(sm)].stalls[index(StalledPort::kMemory)].end <= now()) take_access(sm, *request);
    }
    if (inputs.bus && !inputs.bus->enable) record(*inputs.bus);
    end_ = now() + 1;
    constexpr std::size_t kBatch = 1024;
    if (lines_.size() >= kBatch && std::none_of(sms_.begin(), sms_.end(), [&](auto& sm) { return is_open(sm); }))
      flush();
    inner().tick(inputs);
  }

 private:
  struct Stall {
    Cycle begin = 0;
    Cycle end = 0;
    std::optional<std::size_t> line;
  };

  // An access that waits behind a read without an answer. Without a request, the slot's memory is cleared.
  struct Access {
    SlotId slot{};
    std::optional<WordRequest> request;
    Cycle taken = 0;
    std::size_t line = 0;  // The first of a read's two.
  };

  struct Sm {
    std::array<Stall, kStallInputs.size()> stalls;
    std::deque<Access> accesses;
    Cycle latency = 1;
    Cycle last_answer = 0;
  };

  bool is_open(const Sm& sm) const {
    return !sm.accesses.empty() ||
           std::any_of(sm.stalls.begin(), sm.stalls.end(), [&](const Stall& stall) { return stall.end > now(); });
  }

  static TraceLine stamped(TraceLine line, SmId sm, Cycle at) {
    line.sm = sm;
    line.at = at;
    return line;
  }

  void add(SmId sm, TraceLine line, bool taken = true) {
    line.offer = !taken;
    lines_.emplace_back(stamped(std::move(line), sm, now()));
  }

  void record(const SmInputs& driven) {
    const SmId sm = driven.sm;
    if (driven.issue) add(sm, line_of(*driven.issue, sizes()), outputs(sm).issue_ready);
    if (driven.command) {
      add(sm, line_of(*driven.command, sizes()), outputs(sm).command_ready);
      if (outputs(sm).command_ready) take_command(sm, *driven.command);
    }
    if (driven.word) answer(sm, *driven.word);
    for (std::size_t port = 0; port < kStallInputs.size(); ++port) {
      if (driven.*kStallInputs[port]) stall(sm, port);
    }
  }

  void take_command(SmId sm, const Command& command) {
    if (places_block(command, sizes().options)) queue(sm, {command.slot});
  }

  void record(const ApbRequest& request) {
    TraceLine line{.verb = request.write ? TraceVerb::kWrite : TraceVerb::kRead,
                   .fields = {{TraceKey::kAddress, request.address}}};
    if (request.write || request.data != 0) line.fields.emplace_back(TraceKey::kData, request.data);
    if (request.strobe != (request.write ? ApbRequest::kAllBytes : 0)) {
      line.fields.emplace_back(TraceKey::kStrobe, request.strobe);
    }
    add({}, std::move(line));
  }

  void stall(SmId sm, std::size_t port) {
    Stall& stall = sms_[index(sm)].stalls[port];
    if (!stall.line || stall.end != now()) {
      stall = {.begin = now(), .line = lines_.size()};
      lines_.emplace_back();
    }
    stall.end = now() + 1;
    lines_[*stall.line] = stamped({.verb = TraceVerb::kStall,
                                   .kind = static_cast<std::uint8_t>(port),
                                   .fields = {{TraceKey::kCycles, stall.end - stall.begin}}},
                                  sm, stall.begin);
  }

  void take_access(SmId sm, const WordRequest& request) {
    queue(sm, {request.slot, request, now(), lines_.size()});
    if (!request.write) lines_.resize(lines_.size() + 2);
  }

  void queue(SmId sm, const Access& access) {
    sms_[index(sm)].accesses.push_back(access);
    apply_writes(sm);
  }

  // Keeps a copy of the memory that the player will have, up to the oldest read without an answer.
  void apply_writes(SmId sm) {
    for (auto& accesses = sms_[index(sm)].accesses; !accesses.empty(); accesses.pop_front()) {
      const std::optional<WordRequest>& request = accesses.front().request;
      SlotWords& words = words_.of(sm, accesses.front().slot);
      if (!request) {
        words.clear();
      } else if (request->write) {
        words[request->address] = request->data;
      } else {
        return;
      }
    }
  }

  void answer(SmId sm, std::uint64_t word) {
    Sm& state = sms_[index(sm)];
    const Access read = state.accesses.at(0);
    answer_at(sm, now());
    const std::uint32_t address = read.request.value_or(WordRequest{}).address;
    if (std::exchange(words_.of(sm, read.slot)[address], word) != word) {
      const TraceLine poke{
          .verb = TraceVerb::kPoke,
          .fields = {{TraceKey::kSlot, index(read.slot)}, {TraceKey::kAddress, address}, {TraceKey::kData, word}}};
      lines_[read.line + 1] = stamped(poke, sm, read.taken);
    }
    apply_writes(sm);
  }

  // Sets the latency with which the player answers the oldest read in this cycle.
  void answer_at(SmId sm, Cycle cycle) {
    Sm& state = sms_[index(sm)];
    const Access& read = state.accesses.front();
    if (std::max(read.taken + state.latency, state.last_answer + 1) != cycle) {
      state.latency = cycle - read.taken;
      lines_[read.line] =
          stamped({.verb = TraceVerb::kLatency, .fields = {{TraceKey::kCycles, state.latency}}}, sm, read.taken);
    }
    state.last_answer = cycle;
    state.accesses.pop_front();
  }

  // A read that is still open must not be answered within the recorded cycles.
  void close_open_lines() {
    for (unsigned sm = 0; sm < sms_.size(); ++sm) {
      if (!sms_[sm].accesses.empty()) answer_at(static_cast<SmId>(sm), end_);
      sms_[sm] = {};
    }
  }

  void flush() {
    for (const std::optional<TraceLine>& line : lines_) {
      if (line) file_.write(format_line(*line) + '\n');
    }
    lines_.clear();
    for (Sm& sm : sms_) sm.stalls = {};
  }

  OutputFile file_;
  WordStore words_;
  std::vector<Sm> sms_;
  std::vector<std::optional<TraceLine>> lines_;
  Cycle end_ = 0;  // The cycle after the last that was recorded.
  bool ticked_ = false;
  bool unfinished_ = false;
};

}  // namespace

std::unique_ptr<RecordingEngine> with_recorder(std::unique_ptr<Engine> engine, const std::string& path,
                                               const TraceSetup& setup) {
  return std::make_unique<Recorder>(std::move(engine), path, setup);
}

}  // namespace cbar
