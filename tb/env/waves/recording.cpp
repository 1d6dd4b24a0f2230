#include "tb/env/waves/recording.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <stdexcept>
#include <utility>

#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

constexpr std::size_t kLongestText = 512;  // A standard VCD has eight bits for each letter of a signal's longest text.

void expect_of_journal(bool holds) {
  if (!holds) throw InputError("the journal is damaged");
}

// A name that every reader takes.
std::string identifier(std::string text) {
  for (char& letter : text) letter = std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : '_';
  return text.empty() || std::isdigit(static_cast<unsigned char>(text.front())) != 0 ? '_' + text : text;
}

std::string plain_path(const std::string& path) {
  const std::size_t dot = path.find('.');
  if (dot == std::string::npos) return identifier(path);
  return identifier(path.substr(0, dot)) + '.' + plain_path(path.substr(dot + 1));
}

std::string parent_of(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  return path.substr(0, dot == std::string::npos ? 0 : dot);
}

}  // namespace

std::pair<std::string_view, unsigned> split_number(std::string_view name) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  unsigned number = 0;
  std::from_chars(name.data() + digits, name.data() + name.size(), number);
  return {name.substr(0, digits == name.size() ? 0 : digits), number};
}

Recording::Recording(const Journal& journal, bool was_killed) : spools_(journal.all_changes()) {
  SpoolReader index(journal.index());
  try {
    while (std::optional<JournalRecord> record = JournalRecord::read(index)) read(*record);
  } catch (const std::out_of_range&) {
    expect_of_journal(false);
  }
  if (spools_.empty() || engines.empty() || find_scope(engines.front()) == nullptr) {
    throw InputError("the run was killed before the first cycle that it was to keep");
  }
  for (const std::string& spool : spools_) cycles.last = std::max(cycles.last, SpoolReader(spool).cycle());
  const Cycle kept_from = options.last != 0 && cycles.last >= options.last ? cycles.last - options.last + 1 : 0;
  cycles.first = std::min(std::max(options.from, kept_from), cycles.last);

  recorded_ = signals.size();
  if (was_killed) markers.push_back({cycles.last, MarkerRole::kFailure, "killed"});
  add_markers();
  if (!cause_.empty()) add_note(kCausePath, {{cycles.first, cause_}});
  for (std::size_t number = 0, pin = 0; number < texts_.size(); ++number, ++pin) {
    while (!pins[pin].path.empty()) ++pin;
    pins[pin].path = "notes.text" + std::to_string(number);
    add_note(pins[pin].path, {{cycles.first, texts_[number]}});
  }
}

void Recording::read(JournalRecord& record) {
  const auto number = [&](std::size_t which) { return record.numbers.at(which); };
  const auto text = [&](std::size_t which) { return record.texts.at(which); };
  switch (record.kind) {
    case JournalRecord::kOptions:
      options = {.from = number(0), .last = number(1), .words = number(2) != 0, .period = number(3)};
      return expect_of_journal(options.period != 0 && options.period <= WaveOptions::kLongestPeriod);
    case JournalRecord::kEngine:
      return engines.push_back(plain_path(text(0)));
    case JournalRecord::kVocabulary:
      vocabularies_.push_back({identifier(text(0)), record.texts.size() > 1});
      return vocabularies_.back().words.assign(record.texts.begin() + 1, record.texts.end());
    case JournalRecord::kWord:
      return vocabularies_.at(number(0)).words.push_back(text(0).substr(0, kLongestText));
    case JournalRecord::kSignal: {
      const auto format = static_cast<WaveFormat>(number(0));
      const auto showing = static_cast<Showing>(number(2));
      const std::string path = plain_path(text(0));
      if (format == WaveFormat::kText) return add_signal({path, format, 0, &vocabularies_.at(number(1)), showing});
      expect_of_journal(number(1) >= 1 && number(1) <= 64);
      return add_signal({path, format, static_cast<unsigned>(number(1)), nullptr, showing});
    }
    case JournalRecord::kMarker:
      if (!text(1).empty()) cause_ = text(1);
      if (!text(2).empty()) faulty_sm = text(2);
      return markers.push_back({number(0), static_cast<MarkerRole>(number(1)), text(0)});
    case JournalRecord::kView:
      view = {number(0), number(1)};
      return;
    case JournalRecord::kPin:
      return pins.push_back({text(0), text(1), plain_path(text(2))});
    case JournalRecord::kPinnedText:
      texts_.push_back(text(2));
      return pins.push_back({text(0), text(1)});
    case JournalRecord::kOutOfStep:
      in_step = false;
      return;
  }
  expect_of_journal(false);
}

Recording::Scope& Recording::add_scope(const std::string& path) {
  const auto [known, is_new] = scopes_.try_emplace(path);
  Scope& scope = known->second;
  if (!is_new || path.empty()) return scope;
  scope.name = path.substr(path.rfind('.') + 1);
  std::vector<const Scope*>& siblings = add_scope(parent_of(path)).children;
  const auto precedes = [](const Scope* a, const Scope* b) { return split_number(a->name) < split_number(b->name); };
  siblings.insert(std::upper_bound(siblings.begin(), siblings.end(), &scope, precedes), &scope);
  return scope;
}

void Recording::add_signal(Signal signal) {
  add_scope(parent_of(signal.path)).signals.push_back(signals.size());
  signals.push_back(std::move(signal));
}

void Recording::add_note(const std::string& path, const std::map<Cycle, std::string>& texts) {
  Vocabulary& vocabulary = vocabularies_.emplace_back();
  for (const auto& [cycle, text] : texts) {
    vocabulary.words.push_back(text.substr(0, kLongestText));
    notes_.insert({cycle, {static_cast<std::uint32_t>(signals.size()), vocabulary.words.size()}});
  }
  add_signal({path, WaveFormat::kText, 0, &vocabulary});
}

// They are also a signal, for the viewers that read no save file.
void Recording::add_markers() {
  std::erase_if(markers, [&](const Marker& each) { return each.cycle < cycles.first || each.cycle > cycles.last; });
  if (markers.empty()) return;
  const auto by_role = [](const Marker& a, const Marker& b) { return a.role < b.role; };
  const auto main = std::max_element(markers.rbegin(), markers.rend(), by_role);
  if (main->role != MarkerRole::kNamed) std::rotate(markers.begin(), main.base() - 1, main.base());
  const auto repeats = [&](const Marker& each) {
    return each.role == MarkerRole::kFault && each.name == markers.front().name;
  };
  markers.erase(std::remove_if(markers.begin() + 1, markers.end(), repeats), markers.end());

  // Two in one cycle would be drawn over each other.
  std::map<Cycle, std::string> names;
  std::vector<Marker> merged;
  for (const Marker& each : markers) {
    const auto [known, is_new] = names.try_emplace(each.cycle, each.name);
    if (is_new) merged.push_back(each);
    if (!is_new && known->second.size() < kLongestText) known->second += ", " + each.name;
  }
  markers = std::move(merged);
  for (Marker& each : markers) each.name = names[each.cycle];
  add_note(kMarkerPath, names);
}

const Recording::Scope* Recording::find_scope(const std::string& path) const {
  const auto known = scopes_.find(path);
  return known == scopes_.end() ? nullptr : &known->second;
}

std::optional<unsigned> Recording::find_signal(const std::string& path) const {
  const Scope* scope = find_scope(parent_of(path));
  if (scope == nullptr) return std::nullopt;
  const auto found = std::find_if(scope->signals.begin(), scope->signals.end(),
                                  [&](unsigned signal) { return signals[signal].path == path; });
  return found == scope->signals.end() ? std::nullopt : std::optional(*found);
}

void Recording::replay(const std::function<void(Cycle, std::span<const WaveChange>)>& take) {
  states_.assign(signals.size(), {});
  std::vector<WaveChange> changes;
  Cycle now = cycles.first;
  const auto end_cycle = [&] {
    for (; !notes_.empty() && notes_.begin()->first == now; notes_.erase(notes_.begin())) {
      changes.push_back(notes_.begin()->second);
      states_[changes.back().signal] = {changes.back().value, 1};
    }
    if (now == cycles.first) {
      changes.clear();
      for (std::uint32_t signal = 0; signal < signals.size(); ++signal) {
        changes.push_back({signal, states_[signal].ever = states_[signal].value});
      }
    }
    if (!changes.empty()) take(now, changes);
    changes.clear();
  };
  const auto move_to = [&](Cycle cycle) {
    for (; now < cycle; now = std::min(cycle, notes_.empty() ? kNever : notes_.begin()->first)) end_cycle();
  };

  for (const std::string& path : spools_) {
    SpoolReader spool(path);
    for (SpoolEntry entry; spool.get(entry) && (entry.key != kCycleKey || entry.value <= cycles.last);) {
      if (entry.key == kCycleKey) {
        move_to(entry.value);
        continue;
      }
      expect_of_journal(entry.key <= recorded_);
      State& state = states_[entry.key - 1];
      if (std::exchange(state.value, entry.value) == entry.value) continue;
      state.ever |= entry.value;
      if (now != cycles.first) changes.emplace_back() = {entry.key - 1, entry.value};
    }
  }
  move_to(cycles.last);
  end_cycle();
}

}  // namespace cbar
