#include "tb/env/waves/wave_export.h"

#include <fstream>
#include <unordered_map>
#include <utility>

#include "tb/env/waves/wave_writer.h"

namespace cbar {
namespace {

// Reads Verilator's VCD a cycle at a time. It has two time units for a cycle; the value after the second counts.
class RtlTrace {
 public:
  explicit RtlTrace(const std::string& path) : in_(path) {}

  void declare(WaveWriter& writer) {
    writer.open_scope("internals");
    for (std::string word; in_ >> word && word != "$enddefinitions";) {
      if (word == "$scope" && in_ >> word >> word) writer.open_scope(word);
      if (word == "$upscope") writer.close_scope();
      if (word == "$var") declare_variable(writer);
    }
    writer.close_scope();
    next_cycle_ = 0;
  }

  Cycle next_cycle() const { return next_cycle_; }

  // Writes what has changed up to the end of `cycle`.
  void copy_through(Cycle cycle, WaveWriter& writer) {
    while (next_cycle_ <= cycle) read_time_step();
    for (Variable* variable : changed_) {
      writer.write_bits(variable->handle, variable->digits);
      variable->changed = false;
    }
    changed_.clear();
  }

 private:
  struct Variable {
    unsigned handle = 0;
    std::string digits;
    bool changed = false;
  };

  void declare_variable(WaveWriter& writer) {
    std::string type;
    unsigned bits = 0;
    std::string code;
    std::string name;
    in_ >> type >> bits >> code >> name;
    const auto [known, is_new] = variables_.try_emplace(code);
    known->second.handle = writer.declare(name, bits, is_new ? std::nullopt : std::optional(known->second.handle));
  }

  void read_time_step() {
    next_cycle_ = kNever;
    for (std::string word, code; in_ >> word;) {
      if (word.front() == '#') {
        next_cycle_ = std::stoull(word.substr(1)) / 2;
        return;
      }
      if (word.front() == 'b' && in_ >> code) note(code, word.substr(1));
      if (word.front() == '0' || word.front() == '1') note(word.substr(1), word.substr(0, 1));
    }
  }

  void note(const std::string& code, std::string digits) {
    const auto known = variables_.find(code);
    if (known == variables_.end()) return;
    known->second.digits = std::move(digits);
    if (!std::exchange(known->second.changed, true)) changed_.push_back(&known->second);
  }

  std::ifstream in_;
  std::unordered_map<std::string, Variable> variables_;
  std::vector<Variable*> changed_;
  Cycle next_cycle_ = kNever;
};

class Exporter final : public SignalStore::Listener {
 public:
  Exporter(SignalStore& store, const std::string& path, const std::string& rtl_trace)
      : store_(store), writer_(make_wave_writer(path)), targets_(store.size()) {
    if (!rtl_trace.empty()) rtl_trace_ = std::make_unique<RtlTrace>(rtl_trace);
  }

  void run(Cycle end) {
    for (const auto& scope : store_.root().children) declare(*scope, scope->name == "rtl");
    store_.replay(*this);
    copy_rtl_before(store_.last_cycle() + 1);
    writer_->set_cycle(end);
    writer_->commit();
  }

  void cycle(Cycle cycle) override {
    if (cycle != store_.first_cycle()) copy_rtl_before(cycle);
    writer_->set_cycle(cycle);
    if (rtl_trace_) rtl_trace_->copy_through(cycle, *writer_);
  }

  void change(unsigned signal, std::uint64_t value) override {
    const Target target = targets_[signal];
    if (target.is_text) return writer_->write_text(target.handle, store_.text(signal, value));
    writer_->write_number(target.handle, value);
  }

 private:
  struct Target {
    unsigned handle = 0;
    bool is_text = false;
  };

  void declare(const WaveScope& scope, bool is_rtl) {
    writer_->open_scope(scope.name);
    for (const unsigned signal : scope.signals) {
      const SignalInfo& info = store_.info(signal);
      const bool is_text = info.format == WaveFormat::kText;
      targets_[signal] = {writer_->declare(info.name, is_text ? WaveWriter::kText : info.bits, std::nullopt), is_text};
    }
    for (const auto& child : scope.children) declare(*child, false);
    if (is_rtl && rtl_trace_) rtl_trace_->declare(*writer_);
    writer_->close_scope();
  }

  // The cycles in which only the RTL's internals change.
  void copy_rtl_before(Cycle cycle) {
    while (rtl_trace_ && rtl_trace_->next_cycle() < cycle) {
      writer_->set_cycle(rtl_trace_->next_cycle());
      rtl_trace_->copy_through(rtl_trace_->next_cycle(), *writer_);
    }
  }

  SignalStore& store_;
  std::unique_ptr<WaveWriter> writer_;
  std::vector<Target> targets_;  // For each signal of the store.
  std::unique_ptr<RtlTrace> rtl_trace_;
};

}  // namespace

void export_waves(SignalStore& store, const std::string& path, const std::string& rtl_trace, Cycle end) {
  Exporter(store, path, rtl_trace).run(end);
}

}  // namespace cbar
