#include "tb/env/waves/save_file.h"

#include <algorithm>
#include <cmath>

#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

constexpr unsigned kOpenSms = 4;    // More would push each other off the screen.
constexpr unsigned kOpenSlots = 2;  // In each SM.
constexpr Cycle kCyclesFromStart = 2000;

enum class Colour : std::uint8_t { kNormal, kRed, kOrange, kYellow };

// A signal with its full name, and with the shorter one that it has in its group. GTKWave would cut that at a dot.
struct Row {
  unsigned signal = 0;
  std::string path;
  std::string label;
};

bool is_slot(const WaveScope& scope) { return scope.name.starts_with("slot") && scope.number >= 0; }

class SaveFile {
 public:
  explicit SaveFile(const SignalStore& store) : store_(store) {}

  const std::string& text() const { return text_; }

  void add_view(const std::string& wave_file, const std::optional<WaveMarker>& marker, std::vector<WaveMarker> named) {
    const Cycle first = store_.first_cycle();
    const Cycle span = marker ? 2 * kCyclesAfterMarker : std::min(store_.last_cycle() + 1 - first, kCyclesFromStart);
    const Cycle lead = span * 3 / 4;
    const Cycle start = marker && marker->cycle > first + lead ? marker->cycle - lead : first;
    const std::string mark = marker ? std::to_string(marker->cycle) : "-1";

    // At zoom z, 200 pixels show 2^-z cycles.
    constexpr double kPixels = 1150;
    const double zoom = std::min(0.0, -std::log2(static_cast<double>(span) * 200 / kPixels));
    text_ += "[dumpfile] \"" + printable(wave_file) + "\"\n[timestart] " + std::to_string(start) + "\n";
    text_ += "[size] 1600 1000\n*" + std::to_string(zoom) + ' ' + mark;
    if (marker) named.insert(named.begin(), *marker);
    named.resize(std::min<std::size_t>(named.size(), 26));
    for (const WaveMarker& each : named) text_ += ' ' + std::to_string(each.cycle);
    text_ += '\n';
    char letter = 'A';
    for (const WaveMarker& each : named) text_ += "[markername] " + (letter++ + printable(each.what)) + '\n';
    text_ += "[signals_width] 260\n[sst_expanded] 0\n";
  }

  // A scope of the caller's own.
  void add_scope(const WaveScope& scope) {
    begin_group(scope.name, true);
    add_shown(rows_of(scope, ""));
    end_group(scope.name, true);
  }

  // The signals that differ between two engines in the last cycle.
  void add_differences(const WaveScope& left, const WaveScope& right) {
    constexpr unsigned kMostPairs = 8;
    const std::vector<Row> lefts = rows_of(left, "", true);
    const std::vector<Row> rights = rows_of(right, "", true);
    unsigned pairs = 0;
    for (std::size_t at = 0; at < lefts.size() && pairs < kMostPairs; ++at) {
      if (store_.value(lefts[at].signal) == store_.value(rights[at].signal)) continue;
      if (pairs++ == 0) begin_group("differences", true);
      add_row({lefts[at].signal, lefts[at].path, left.name + ' ' + lefts[at].label}, Colour::kRed);
      add_row({rights[at].signal, rights[at].path, right.name + ' ' + rights[at].label}, Colour::kRed);
    }
    if (pairs != 0) end_group("differences", true);
  }

  // One SM: the first engine's signals, then a closed group for each other engine.
  void add_sm(const std::vector<WaveScope*>& sides, std::size_t child, bool open) {
    const std::string title = "SM " + std::to_string(sides.front()->children[child]->number);
    begin_group(title, open);
    for (const WaveScope* side : sides) {
      if (side != sides.front()) begin_group(side->name, false);
      add_sm_rows(*side->children[child], side->name + '.');
      if (side != sides.front()) end_group(side->name, false);
    }
    end_group(title, open);
  }

 private:
  void add_sm_rows(const WaveScope& sm, const std::string& prefix) {
    add_shown(rows_of(sm, prefix));
    unsigned slots = 0;
    for (const auto& slot : sm.children) {
      if (!is_slot(*slot)) continue;
      const std::vector<Row> rows = rows_of(*slot, prefix + sm.name + '.');
      const auto used = [&](const Row& row) { return store_.info(row.signal).used; };
      if (std::none_of(rows.begin(), rows.end(), used)) continue;
      const std::string title = "slot " + std::to_string(slot->number);
      const bool open = slots++ < kOpenSlots;
      begin_group(title, open);
      add_shown(rows);
      end_group(title, open);
    }
  }

  std::vector<Row> rows_of(const WaveScope& scope, const std::string& prefix, bool with_slots = false) const {
    const std::string path = prefix + scope.name + '.';
    std::vector<Row> rows;
    for (const unsigned signal : scope.signals) {
      rows.push_back({signal, path + store_.info(signal).name, store_.info(signal).name});
    }
    for (const auto& child : scope.children) {
      if (is_slot(*child) && !with_slots) continue;
      for (Row& row : rows_of(*child, path, with_slots)) {
        if (child->name != "named_barriers" && child->name != "mbarriers") row.label = child->name + ' ' + row.label;
        rows.push_back(std::move(row));
      }
    }
    return rows;
  }

  void add_shown(const std::vector<Row>& rows) {
    for (const Row& row : rows) {
      const SignalInfo& info = store_.info(row.signal);
      if (info.showing == Showing::kAlways || (info.showing == Showing::kIfUsed && info.used)) {
        add_row(row, colour_of(row.label));
      }
    }
  }

  static Colour colour_of(const std::string& label) {
    if (label.starts_with("fault")) return Colour::kRed;
    if (label.starts_with("up ") || label.starts_with("down ")) return Colour::kOrange;
    if (label.starts_with("warp")) return Colour::kYellow;
    return Colour::kNormal;
  }

  void add_row(const Row& row, Colour colour) {
    const SignalInfo& info = store_.info(row.signal);
    const bool is_vector = info.format != WaveFormat::kText && info.bits > 1;
    text_ += !is_vector ? "@28\n" : info.format == WaveFormat::kHex ? "@22\n" : "@24\n";
    if (colour != Colour::kNormal) text_ += "[color] " + std::to_string(index(colour)) + '\n';
    text_ += "+{" + row.label + "} " + row.path;
    text_ += is_vector ? '[' + std::to_string(info.bits - 1) + ":0]\n" : "\n";
  }

  void begin_group(const std::string& title, bool open) {
    text_ += (open ? "@800200\n-" : "@c00200\n-") + title + '\n';
  }
  void end_group(const std::string& title, bool open) {
    text_ += (open ? "@1000200\n-" : "@1401200\n-") + title + '\n';
  }

  const SignalStore& store_;
  std::string text_;
};

// The places of the SMs among the children of an engine's scope, in the order in which they are shown.
std::vector<std::size_t> sm_order(const WaveScope& side, const std::optional<WaveMarker>& marker) {
  std::vector<std::size_t> order;
  for (std::size_t child = 0; child < side.children.size(); ++child) {
    const int number = side.children[child]->number;
    const bool marked = marker && marker->sm == static_cast<SmId>(number);
    if (number >= 0) order.insert(marked ? order.begin() : order.end(), child);
  }
  return order;
}

}  // namespace

std::string save_file_text(const SignalStore& store, const DeviceSignals& signals, const std::string& wave_file,
                           const std::optional<WaveMarker>& marker, std::vector<WaveMarker> others) {
  const std::vector<WaveScope*>& sides = signals.sides();
  SaveFile file(store);
  file.add_view(wave_file, marker, std::move(others));
  if (sides.size() == 2 && signals.sides_in_step()) file.add_differences(*sides[0], *sides[1]);
  for (const auto& scope : store.root().children) {
    if (std::find(sides.begin(), sides.end(), scope.get()) == sides.end()) file.add_scope(*scope);
  }

  unsigned shown = 0;
  for (const std::size_t child : sm_order(*sides.front(), marker)) file.add_sm(sides, child, shown++ < kOpenSms);
  return file.text();
}

}  // namespace cbar
