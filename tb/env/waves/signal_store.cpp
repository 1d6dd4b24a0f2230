#include "tb/env/waves/signal_store.h"

namespace cbar {

SignalStore::SignalStore(const WaveOptions& options, const Journal& journal)
    : options_(options), journal_(journal), index_(std::in_place, journal.index(), options.path) {
  write({JournalRecord::kOptions, {options.from, options.last, options.words, options.period}});
  move_to(0);
}

unsigned SignalStore::add_engine(const std::string& scope) {
  write({JournalRecord::kEngine, {}, {scope}});
  engines_.push_back({scope});
  return engines_.size() - 1;
}

unsigned SignalStore::find_vocabulary(const SignalInfo& info) {
  const bool is_fixed = !info.words.empty();
  const std::string& name = is_fixed ? info.vocabulary : info.name;
  const auto [known, is_new] = vocabularies_.try_emplace({name, is_fixed}, interned_.size());
  if (is_new) {
    JournalRecord record{JournalRecord::kVocabulary, {}, {name}};
    record.texts.insert(record.texts.end(), info.words.begin(), info.words.end());
    write(record);
    interned_.emplace_back();
  }
  return known->second;
}

unsigned SignalStore::add(const WaveScope& scope, const SignalInfo& info) {
  const bool is_text = info.format == WaveFormat::kText;
  const Type type{info.bits, is_text ? find_vocabulary(info) : 0};
  write({JournalRecord::kSignal,
         {index(info.format), is_text ? type.vocabulary : type.bits, index(info.showing)},
         {scope.child(info.name).path}});
  types_.push_back(type);
  values_.push_back(0);
  return values_.size() - 1;
}

std::uint64_t SignalStore::intern(unsigned signal, std::string_view text) {
  if (text.empty()) return 0;
  const unsigned vocabulary = types_[signal].vocabulary;
  auto& values = interned_.at(vocabulary);
  auto known = values.find(text);
  if (known == values.end()) {
    known = values.emplace(text, values.size() + 1).first;
    write({JournalRecord::kWord, {vocabulary}, {known->first}});
  }
  return known->second;
}

void SignalStore::change(unsigned signal, std::uint64_t value) {
  values_[signal] = value;
  if (recording_) changes_->put({signal + 1, value});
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
  if (spools_ == 0 && cycle >= options_.from) start_spool(options_.from);
  if (past_window()) publish();
  recording_ = changes_ && !past_window();
  if (!recording_) return;
  if (options_.last != 0 && cycle - spool_start_ >= options_.last && changes_->has_flushed()) start_spool(cycle);
  changes_->put({kCycleKey, cycle});
}

void SignalStore::start_spool(Cycle cycle) {
  if (changes_) changes_->publish(cycle - 1);
  if (spools_ >= 2) std::remove(journal_.changes(spools_ - 2).c_str());
  recording_ = false;
  starting_ = true;
  changes_.emplace(journal_.changes(spools_++), options_.path);
  starting_ = false;
  recording_ = true;
  spool_start_ = cycle;
  for (unsigned signal = 0; signal < values_.size(); ++signal) {
    if (values_[signal] != 0) changes_->put({signal + 1, values_[signal]});
  }
}

void SignalStore::finish() {
  if (!later_.empty()) advance(later_.rbegin()->first);
  if (!changes_) start_spool(now_);  // The run ended before the window, so its last cycle is all there is to show.
  publish();
  recording_ = false;
  changes_.reset();
  index_.reset();
}

}  // namespace cbar
