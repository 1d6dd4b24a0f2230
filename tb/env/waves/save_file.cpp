#include "tb/env/waves/save_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"
#include "tb/env/waves/filters.h"

namespace cbar {
namespace {

using Scope = Recording::Scope;

constexpr unsigned kOpenSms = 4;       // More would push each other off the screen.
constexpr unsigned kOpenSlots = 2;     // In each SM.
constexpr unsigned kOpenClusters = 1;  // In each interconnect.
constexpr unsigned kMostDifferences = 8;
constexpr std::size_t kLongestLabel = 48;
constexpr std::size_t kMarkerLetters = 26;
constexpr Cycle kCyclesFromStart = 2000;
constexpr Cycle kCyclesBeforeMarker = 22;
constexpr Cycle kCyclesAfterMarker = 7;

enum class Colour : std::uint8_t { kNormal, kRed, kOrange, kYellow };

// A signal, with the short name that it has in its group.
struct Row {
  unsigned signal = 0;
  std::string label;
};

bool is_a(const Scope& scope, std::string_view kind) { return split_number(scope.name).first == kind; }

// "slot 3"
std::string title_of(const Scope& scope) {
  const auto [kind, number] = split_number(scope.name);
  return fmt::format("{} {}", kind == "sm" ? "SM" : kind, number);
}

const Recording::Marker* failure_of(const Recording& recording) {
  const bool has_one = !recording.markers.empty() && recording.markers.front().role != MarkerRole::kNamed;
  return has_one ? &recording.markers.front() : nullptr;
}

// The cycles on the screen.
Recording::Span opening_view(const Recording& recording) {
  const auto [first, last] = recording.cycles;
  Recording::Span view{first, std::min(last, first + kCyclesFromStart - 1)};
  if (recording.view && recording.view->first <= last && recording.view->last >= first) {
    view = {std::max(recording.view->first, first), std::min(recording.view->last, last)};
  } else if (const Recording::Marker* failure = failure_of(recording)) {
    view = {failure->cycle, failure->cycle};
  } else if (!recording.markers.empty() && recording.markers.front().cycle > view.last) {
    view = {recording.markers.front().cycle, recording.markers.front().cycle};
  } else {
    return view;
  }
  const Cycle length = view.last - view.first;
  const Cycle before = std::max(kCyclesBeforeMarker - std::min(length, kCyclesBeforeMarker), 3 + length / 12);
  return {view.first - std::min(before, view.first - first), view.last + std::max(kCyclesAfterMarker, length / 5)};
}

class SaveFile {
 public:
  SaveFile(const Recording& recording, const std::string& waveform)
      : recording_(recording),
        waveform_(waveform),
        has_strings_(recording.options.words || has_extension(waveform, ".fst")),
        first_sm_(recording.faulty_sm) {
    add_view();
    text_ += "@28\n" + recording.engines.front() + ".clk\n";
    for (const char* path : {Recording::kCausePath, Recording::kMarkerPath}) add_pin({.path = path}, Colour::kRed);
    if (recording.engines.size() == 2 && recording.in_step) add_differences();
    add_pins();
    for (const Scope* scope : recording.find_scope("")->children) {
      const bool is_engine = std::count(recording.engines.begin(), recording.engines.end(), scope->name) != 0;
      if (!is_engine) add_group(scope->name, true, [&] { add_shown(rows_of(*scope)); });
    }
    add_device();
  }

  const std::string& text() const { return text_; }

 private:
  // Given the save file's own name, GTKWave finds the waveform beside it wherever the two have been moved.
  void add_view() {
    const std::uint64_t units = TimeScale(recording_.options.period).named_units();
    const Recording::Span view = opening_view(recording_);
    std::filesystem::path name = std::filesystem::path(waveform_).filename();
    text_ += "[dumpfile] \"./" + printable(name.string(), FILENAME_MAX) + "\"\n";
    text_ += "[savefile] \"./" + printable(name.replace_extension(".gtkw").string(), FILENAME_MAX) + "\"\n";

    // At zoom z, 200 pixels show 2^-z units.
    constexpr double kPixels = 1170;
    const double zoom = -std::log2(static_cast<double>((view.last + 1 - view.first) * units) * 200 / kPixels);
    const Recording::Marker* failure = failure_of(recording_);
    const Cycle cursor = failure != nullptr ? failure->cycle : view.first + (view.last - view.first) * 3 / 4;
    text_ += fmt::format("[timestart] {}\n[size] 1600 1000\n*{:f} {}", view.first * units, std::min(zoom, 0.0),
                         failure != nullptr || recording_.view ? std::to_string(cursor * units) : "-1");
    std::string names;
    for (std::size_t letter = 0; letter < std::min(recording_.markers.size(), kMarkerLetters); ++letter) {
      const Recording::Marker& marker = recording_.markers[letter];
      text_ += ' ' + std::to_string(marker.cycle * units);
      names += fmt::format("[markername] {:c}{}\n", 'A' + letter, printable(marker.name));
    }
    text_ += '\n' + names + "[signals_width] 340\n[sst_expanded] 0\n";
  }

  // The signals that differ between two engines in the last cycle.
  void add_differences() {
    const Scope* left = recording_.find_scope(recording_.engines[0]);
    const Scope* right = recording_.find_scope(recording_.engines[1]);
    if (right == nullptr) return;
    const std::vector<Row> lefts = rows_of(*left, true);
    const std::vector<Row> rights = rows_of(*right, true);
    add_group("differences", true, [&] {
      unsigned pairs = 0;
      for (std::size_t at = 0; at < std::min(lefts.size(), rights.size()) && pairs < kMostDifferences; ++at) {
        if (recording_.last_value(lefts[at].signal) == recording_.last_value(rights[at].signal)) continue;
        if (pairs++ == 0) first_sm_ = lefts[at].label.substr(0, lefts[at].label.find(' '));
        add_row({lefts[at].signal, left->name + ' ' + lefts[at].label}, Colour::kRed);
        add_row({rights[at].signal, right->name + ' ' + rights[at].label}, Colour::kOrange);
      }
    });
  }

  void add_pins() {
    for (auto pin = recording_.pins.begin(); pin != recording_.pins.end();) {
      const std::string& group = pin->group;
      add_group(group, true, [&] {
        for (; pin != recording_.pins.end() && pin->group == group; ++pin) add_pin(*pin, colour_of(pin->label));
      });
    }
  }

  void add_pin(const Recording::Pin& pin, Colour colour) {
    for (const std::string& path : {recording_.engines.front() + '.' + pin.path, pin.path}) {
      if (const std::optional<unsigned> signal = recording_.find_signal(path)) {
        if (first_sm_.empty() && pin.path.starts_with("sm")) first_sm_ = pin.path.substr(0, pin.path.find('.'));
        return add_row({*signal, pin.label.empty() ? recording_.signals[*signal].name() : pin.label}, colour);
      }
      if (const Scope* scope = recording_.find_scope(path)) {
        for (const Row& row : rows_of(*scope)) {
          if (recording_.was_used(row.signal)) add_row({row.signal, pin.label + ' ' + row.label}, colour);
        }
        return;
      }
    }
  }

  // The interconnects, and then the SMs.
  void add_device() {
    std::vector<const Scope*> parts = recording_.find_scope(recording_.engines.front())->children;
    std::stable_partition(parts.begin(), parts.end(), [&](const Scope* part) { return part->name == first_sm_; });
    unsigned sms = 0;
    for (const Scope* part : parts) {
      if (is_a(*part, "sm")) add_part(*part, sms++ < kOpenSms, "slot", kOpenSlots);
      if (is_a(*part, "interconnect")) add_part(*part, split_number(part->name).second == 0, "cluster", kOpenClusters);
    }
  }

  // The first engine's signals, then a closed group for each other engine.
  void add_part(const Scope& part, bool open, std::string_view member, unsigned open_members) {
    const auto add_rows = [&](const Scope& scope) {
      add_shown(rows_of(scope));
      unsigned members = 0;
      for (const Scope* child : scope.children) {
        if (!is_a(*child, member)) continue;
        const std::vector<Row> rows = rows_of(*child);
        const auto has_news = [&](const Row& row) { return is_shown(row) && recording_.was_used(row.signal); };
        if (std::none_of(rows.begin(), rows.end(), has_news)) continue;
        add_group(title_of(*child), members++ < open_members, [&] { add_shown(rows); });
      }
    };
    add_group(title_of(part), open, [&] {
      add_rows(part);
      for (const std::string& engine : std::span(recording_.engines).subspan(1)) {
        const Scope* twin = recording_.find_scope(engine + '.' + part.name);
        if (twin != nullptr) add_group(engine, false, [&] { add_rows(*twin); });
      }
    });
  }

  std::vector<Row> rows_of(const Scope& scope, bool with_members = false) const {
    std::vector<Row> rows;
    for (const unsigned signal : scope.signals) rows.push_back({signal, recording_.signals[signal].name()});
    for (const Scope* child : scope.children) {
      if (!with_members && (is_a(*child, "slot") || is_a(*child, "cluster"))) continue;
      for (Row& row : rows_of(*child, with_members)) {
        if (child->name != "named_barriers" && child->name != "mbarriers") row.label = child->name + ' ' + row.label;
        rows.push_back(std::move(row));
      }
    }
    return rows;
  }

  bool is_shown(const Row& row) const {
    const Showing showing = recording_.signals[row.signal].showing;
    return showing == Showing::kAlways || (showing == Showing::kIfUsed && recording_.was_used(row.signal));
  }

  void add_shown(const std::vector<Row>& rows) {
    for (const Row& row : rows) {
      if (is_shown(row)) add_row(row, colour_of(row.label));
    }
  }

  static Colour colour_of(const std::string& label) {
    if (label.starts_with("fault") || label.starts_with("trap")) return Colour::kRed;
    if (label.starts_with("up ") || label.starts_with("down ")) return Colour::kOrange;
    if (label.find("warp") != std::string::npos && label != "issue warp") return Colour::kYellow;
    return Colour::kNormal;
  }

  // The flags say: 28 binary, 24 decimal, 22 hexadecimal, 820 ASCII, and 2000 translated.
  void add_row(const Row& row, Colour colour) {
    const Recording::Signal& signal = recording_.signals[row.signal];
    const Vocabulary* vocabulary = has_strings_ ? nullptr : signal.vocabulary;
    const unsigned bits = vocabulary != nullptr ? vocabulary->bits() : signal.bits;
    if (vocabulary == nullptr) {
      text_ += bits <= 1 ? "@28\n" : signal.format == WaveFormat::kHex ? "@22\n" : "@24\n";
    } else {
      text_ += vocabulary->is_fixed ? "@2024\n" + filter_line(*vocabulary) : "@820\n";
    }
    if (colour != Colour::kNormal) text_ += fmt::format("[color] {}\n", index(colour));

    // GTKWave would cut a label at a dot, and end it at a brace.
    std::string label = printable(row.label, kLongestLabel);
    std::replace_if(
        label.begin(), label.end(), [](char letter) { return letter == '.' || letter == '}'; }, ' ');
    text_ += "+{" + label + "} " + signal.path + (bits > 1 ? fmt::format("[{}:0]\n", bits - 1) : "\n");
  }

  const std::string& filter_line(const Vocabulary& vocabulary) {
    std::string& line = filters_[&vocabulary];
    if (line.empty()) line = fmt::format("^{} {}\n", filters_.size(), filter_for(vocabulary, waveform_));
    return line;
  }

  // An empty group is left out.
  template <class AddRows>
  void add_group(const std::string& title, bool open, AddRows add_rows) {
    const std::size_t before = text_.size();
    text_ += (open ? "@800200\n-" : "@c00200\n-") + printable(title, kLongestLabel) + '\n';
    const std::size_t begun = text_.size();
    add_rows();
    if (text_.size() == begun) return text_.resize(before);
    text_ += (open ? "@1000200\n-" : "@1401200\n-") + printable(title, kLongestLabel) + '\n';
  }

  const Recording& recording_;
  const std::string& waveform_;
  bool has_strings_;
  std::string first_sm_;
  std::map<const Vocabulary*, std::string> filters_;
  std::string text_;
};

}  // namespace

Cycle held_until(const Recording& recording) {
  const auto [first, last] = opening_view(recording);
  return recording.view || !recording.markers.empty() ? std::max(recording.cycles.last, last + (last - first) / 4)
                                                      : recording.cycles.last;
}

std::string save_file_text(const Recording& recording, const std::string& waveform) {
  return SaveFile(recording, waveform).text();
}

}  // namespace cbar
