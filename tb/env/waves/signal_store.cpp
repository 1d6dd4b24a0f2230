#include "tb/env/waves/signal_store.h"

#include <algorithm>
#include <utility>

namespace cbar {

WaveScope& WaveScope::child(std::string child_name, int child_number) {
  if (child_number >= 0) child_name += std::to_string(child_number);
  for (const auto& known : children) {
    if (known->name == child_name) return *known;
  }
  const auto place = std::find_if(children.begin(), children.end(),
                                  [&](const auto& sibling) { return sibling->number > child_number; });
  auto added = std::make_unique<WaveScope>();
  added->name = std::move(child_name);
  added->number = child_number;
  return **children.insert(place, std::move(added));
}

SignalStore::SignalStore(const WaveOptions& options) : options_(options) { move_to(0); }

unsigned SignalStore::add(WaveScope& scope, SignalInfo info) {
  scope.signals.push_back(size());
  infos_.push_back(std::move(info));
  values_.push_back(0);
  return scope.signals.back();
}

std::uint64_t SignalStore::intern(std::string_view text) {
  if (text.empty()) return 0;
  auto known = text_values_.find(text);
  if (known == text_values_.end()) {
    known = text_values_.emplace(text, texts_.size() + 1).first;
    texts_.emplace_back(known->first);
  }
  return known->second;
}

std::string_view SignalStore::text(unsigned signal, std::uint64_t value) const {
  if (value == 0) return "-";
  const std::span<const char* const> words = infos_[signal].words;
  if (words.empty()) return texts_.at(value - 1);
  return value <= words.size() ? words[value - 1] : "undefined";
}

void SignalStore::change(unsigned signal, std::uint64_t value) {
  values_[signal] = value;
  if (recording_) newer_->put({signal + 1, value});
}

void SignalStore::set_later(unsigned signal, std::uint64_t value, Cycle cycle) {
  if (cycle <= now_) return set(signal, value);
  if (cycle <= options_.to) later_.insert({cycle, {signal, value}});
}

void SignalStore::advance(Cycle cycle) {
  for (; !later_.empty() && later_.begin()->first <= cycle; later_.erase(later_.begin())) {
    const auto& [due, change] = *later_.begin();
    if (due > now_) move_to(due);
    set(change.first, change.second);
  }
  if (cycle > now_) move_to(cycle);
}

void SignalStore::move_to(Cycle cycle) {
  now_ = cycle;
  if (!newer_ && cycle >= options_.from) start_spool(options_.from);
  recording_ = newer_ && !past_window();
  if (!recording_) return;
  if (options_.last != 0 && cycle - newer_start_ >= options_.last && newer_->has_flushed()) start_spool(cycle);
  newer_->put({kCycleMark, cycle});
}

void SignalStore::start_spool(Cycle cycle) {
  older_ = std::exchange(newer_, std::make_unique<Spool>(options_.path));
  newer_start_ = cycle;
  for (unsigned signal = 0; signal < size(); ++signal) {
    if (values_[signal] != 0) newer_->put({signal + 1, values_[signal]});
  }
}

void SignalStore::finish() {
  if (!later_.empty()) advance(later_.rbegin()->first);
  if (!newer_) start_spool(now_);  // The run ended before the window, so its last cycle is all there is to show.
  recording_ = false;
}

Cycle SignalStore::first_cycle() const {
  const Cycle last = last_cycle();
  const Cycle kept_from = options_.last != 0 && last >= options_.last ? last - options_.last + 1 : 0;
  return std::min(std::max(options_.from, kept_from), last);
}

void SignalStore::replay(Listener& listener) {
  std::vector<std::uint64_t> shown(size());
  std::vector<std::uint64_t> used(size());
  bool begun = false;
  const auto show = [&](unsigned signal) {
    used[signal] |= shown[signal];
    listener.change(signal, shown[signal]);
  };
  const auto begin = [&] {
    if (std::exchange(begun, true)) return;
    listener.cycle(first_cycle());
    for (unsigned signal = 0; signal < size(); ++signal) show(signal);
  };

  for (Spool* spool : {older_.get(), newer_.get()}) {
    if (spool == nullptr) continue;
    for (spool->rewind(); !spool->at_end();) {
      const auto [key, value] = spool->get();
      if (key != kCycleMark) {
        if (std::exchange(shown[key - 1], value) != value && begun) show(key - 1);
      } else if (value > first_cycle()) {
        begin();
        listener.cycle(value);
      }
    }
  }
  begin();
  for (unsigned signal = 0; signal < size(); ++signal) infos_[signal].used = used[signal] != 0;
}

}  // namespace cbar
