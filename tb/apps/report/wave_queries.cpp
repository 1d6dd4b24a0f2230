#include "tb/apps/report/wave_queries.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "tb/apps/diagnosis/wording.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

using Variable = WaveFile::Variable;

constexpr std::size_t kMostDifferences = 20;
constexpr std::size_t kLongestText = 600;
constexpr std::array<std::string_view, 19> kMasks = {
    "arrived",    "begun",   "cluster_wait", "exited",  "gathering", "group_arrived", "group_ranks",
    "group_wait", "groups",  "lanes",        "live",    "mask",      "missing",       "owes_wait",
    "parked",     "syncing", "waiters",      "waiting", "warps"};

std::string scope_of(const std::string& path) { return path.substr(0, path.rfind('.')); }
std::string name_of(const std::string& path) { return path.substr(path.rfind('.') + 1); }
bool is_blank(const std::string& text) { return text == "0" || text == "-" || text == "{}"; }

// "sm0.slot1.warp2" has its lines in "sm0.slot1.lines.warp2".
std::string lines_of(const std::string& warp) { return scope_of(warp) + ".lines." + name_of(warp); }

// A mask is the set of its bits' numbers.
std::string text_of(const WaveFile& file, const Variable& variable) {
  const std::string name = name_of(variable.path);
  if (variable.bits < 2 || variable.bits > 64) return printable(file.text(variable), kLongestText);
  if (name == "address" || name == "data" || name == "pc") return fmt::format("{:#x}", file.number(variable));
  if (std::find(kMasks.begin(), kMasks.end(), name) == kMasks.end())
    return printable(file.text(variable), kLongestText);
  std::string set;
  for (const auto [first, last] : ranges_of(file.number(variable))) {
    set += (set.empty() ? "" : ",") + (first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return '{' + set + '}';
}

// "-" for a signal that the file lacks.
std::string text_at(const WaveFile& file, const std::string& path) {
  const Variable* variable = file.find(path);
  return variable == nullptr ? "-" : text_of(file, *variable);
}

std::string engine_of(const WaveFile& file, const WaveQuery& query) {
  const std::vector<std::string>& engines = file.engines();
  if (query.engine.empty()) return engines.front();
  if (std::find(engines.begin(), engines.end(), query.engine) != engines.end()) return query.engine;
  throw InputError(fmt::format("'{}' has no engine '{}'; {}", printable(file.path()), printable(query.engine),
                               suggest(query.engine, engines)));
}

// Goes to a cycle that the file must have. `see` is called for each cycle on the way that has a change.
template <class See>
void seek(WaveFile& file, Cycle cycle, See see) {
  for (see(); file.next_cycle() <= cycle && file.next_cycle() != kNever; see()) file.step();
  const bool is_late = cycle != kNever && file.next_cycle() == kNever && cycle > file.last_cycle();
  if (cycle >= file.first_cycle() && !is_late) return;
  throw InputError(fmt::format("'{}' has no cycle {}: its {} is {}", printable(file.path()), cycle,
                               is_late ? "last" : "first", is_late ? file.last_cycle() : file.first_cycle()));
}

// The signals that should be equal in two files, or in two engines of one.
class Comparison {
 public:
  Comparison(const WaveFile& left, const WaveFile& right) : files_{&left, &right} {}

  // A signal that only one has was never used in the other, and some port has differed before. But a block on
  // an SM that the other lacks counts.
  void add(const std::string& left_scope, const std::string& right_scope) {
    const std::array scopes = {left_scope + '.', right_scope + '.'};
    for (const unsigned side : {0, 1}) {
      for (const Variable& variable : files_[side]->variables()) {
        if (!variable.path.starts_with(scopes[side]) || variable.path == scopes[side] + "clk") continue;
        const std::string name = variable.path.substr(scopes[side].size());
        const Variable* twin = files_[1 - side]->find(scopes[1 - side] + name);
        if (twin != nullptr ? side == 1 : !name.ends_with(".context_port.warps")) continue;
        const Pair pair = side == 0 ? Pair{&variable, twin} : Pair{twin, &variable};
        for (const unsigned each : {0, 1}) {
          if (pair[each] != nullptr) by_signal_[each].emplace(pair[each]->signal, pairs_.size());
        }
        pairs_.push_back(pair);
      }
    }
  }

  bool any_differs() const {
    return std::any_of(pairs_.begin(), pairs_.end(), [&](const Pair& pair) { return differs(pair); });
  }

  // Looks only at some signals of one side.
  bool any_differs(unsigned side, const std::vector<unsigned>& signals) const {
    return std::any_of(signals.begin(), signals.end(), [&](unsigned signal) {
      const auto found = by_signal_[side].find(signal);
      return found != by_signal_[side].end() && differs(pairs_[found->second]);
    });
  }

  void print(std::FILE* out) const {
    std::size_t count = 0;
    for (const Pair& pair : pairs_) {
      if (!differs(pair) || ++count > kMostDifferences) continue;
      fmt::print(out, "  {:<52} {:<16} {}\n", printable(pair[pair[0] != nullptr ? 0 : 1]->path), text(pair, 0),
                 text(pair, 1));
    }
    if (count > kMostDifferences) fmt::print(out, "  ... and {} more\n", count - kMostDifferences);
  }

 private:
  using Pair = std::array<const Variable*, 2>;

  std::string text(const Pair& pair, unsigned side) const {
    return pair[side] == nullptr ? "absent" : text_of(*files_[side], *pair[side]);
  }

  bool differs(const Pair& pair) const {
    if (pair[0] == nullptr) return files_[1]->number(*pair[1]) != 0;
    if (pair[1] == nullptr) return files_[0]->number(*pair[0]) != 0;
    return files_[0]->text(*pair[0]) != files_[1]->text(*pair[1]);
  }

  std::array<const WaveFile*, 2> files_;
  std::vector<Pair> pairs_;
  std::array<std::map<unsigned, std::size_t>, 2> by_signal_;
};

class StatePrinter {
 public:
  StatePrinter(const WaveFile& file, const std::string& engine, std::FILE* out)
      : file_(file), prefix_(engine + '.'), out_(out) {
    for (const Variable& variable : file.variables()) {
      const std::string scope = scope_of(variable.path);
      std::vector<const Variable*>& members = scopes_[scope];
      if (members.empty()) order_.push_back(scope);
      members.push_back(&variable);
    }
  }

  void print() const {
    const std::vector<std::string>& engines = file_.engines();
    bool has_blocks = false;
    for (const std::string& scope : order_) {
      const std::string top = scope.substr(0, scope.find('.'));
      const bool is_own = top != "notes" && std::find(engines.begin(), engines.end(), top) == engines.end();
      const bool is_cluster = scope.starts_with(prefix_ + "interconnect") && file_.find(scope + ".size") != nullptr &&
                              file_.number(*file_.find(scope + ".size")) > 1;
      if (is_own || is_cluster) print_line(is_own ? scope : scope.substr(prefix_.size()), fields(scope));
      if (scope.starts_with(prefix_) && text_at(file_, scope + ".context_port.state") != "-") {
        print_slot(scope);
        has_blocks = true;
      }
    }
    if (!has_blocks) fmt::print(out_, "no block is resident\n");
  }

 private:
  void print_line(const std::string& name, const std::string& text) const {
    if (!text.empty()) fmt::print(out_, "{:<24} {}\n", printable(name), text);
  }

  // "arrivals 2, waiters {0-1}". Those that are zero are left out, but a phase only if all are.
  std::string fields(const std::string& scope) const {
    std::string list;
    bool has_any = false;
    for (const Variable* variable : scopes_.at(scope)) {
      const std::string name = name_of(variable->path);
      const std::string text = text_of(file_, *variable);
      has_any |= !is_blank(text);
      if (!is_blank(text) || name == "phase" || name == "pending")
        list += (list.empty() ? "" : ", ") + printable(name) + ' ' + text;
    }
    return has_any ? list : "";
  }

  void print_slot(const std::string& slot) const {
    const std::string kernel = text_at(file_, slot + ".kernel");
    const std::string labels = fmt::format("kernel {}, cluster {}, ", kernel, text_at(file_, slot + ".cluster"));
    print_line(slot.substr(prefix_.size()),
               fmt::format("{}rank {}, {}", kernel == "-" ? "" : labels, text_at(file_, slot + ".rank"),
                           text_at(file_, slot + ".context_port.state")));
    for (const char* part : {".named_barriers.", ".cluster_barrier", ".mbarriers."}) {
      for (auto scope = scopes_.lower_bound(slot + part);
           scope != scopes_.end() && scope->first.starts_with(slot + part); ++scope) {
        print_line("  " + scope->first.substr(slot.size() + 1), fields(scope->first));
      }
    }
    print_warps(slot);
  }

  // Warps in one state at one line share a row, with the cycle in which the last of them came.
  void print_warps(const std::string& slot) const {
    struct Row {
      std::string state;
      std::string lines;
      NumberRanges warps;
      Cycle since = 0;
    };
    std::vector<Row> rows;
    for (unsigned number = 0; const Variable* warp = file_.find(slot + ".warp" + std::to_string(number)); ++number) {
      const std::string state = text_of(file_, *warp);
      if (state == "-") continue;
      std::string lines;
      for (const auto& [signal, language] : {std::pair(".cuda", "CUDA"), std::pair(".ptx", "PTX")}) {
        const std::string line = text_at(file_, lines_of(warp->path) + signal);
        if (!is_blank(line)) lines += fmt::format(", {} line {}", language, line);
      }
      auto row = std::find_if(rows.begin(), rows.end(),
                              [&](const Row& each) { return each.state == state && each.lines == lines; });
      if (row == rows.end()) row = rows.insert(row, {state, lines});
      extend(row->warps, number);
      row->since = std::max(row->since, file_.changed_in(*warp));
    }
    for (const Row& row : rows) {
      const std::string since = row.since == file_.first_cycle() ? "" : fmt::format(" since cycle {}", row.since);
      print_line("  " + numbered("warp", row.warps), row.state + since + row.lines);
    }
  }

  const WaveFile& file_;
  std::string prefix_;
  std::FILE* out_;
  std::map<std::string, std::vector<const Variable*>> scopes_;
  std::vector<std::string> order_;
};

// The signals that a name stands for, within the engine's scope or else from the top.
std::vector<const Variable*> columns_of(const WaveFile& file, const std::string& engine, const std::string& name) {
  std::vector<const Variable*> columns;
  const std::string in_engine = engine + '.' + name;
  for (const std::string& path : {in_engine, name}) {
    for (const Variable& variable : file.variables()) {
      const std::string scope = scope_of(variable.path);
      if (variable.path == path || scope == path || scope == lines_of(path)) columns.push_back(&variable);
    }
    if (!columns.empty()) return columns;
  }

  // What there is instead, below the longest part of the name that exists.
  std::string known = engine + '.' + (name.starts_with(engine + '.') ? name.substr(engine.size() + 1) : name);
  for (std::set<std::string> choices;; known = scope_of(known)) {
    for (const Variable& variable : file.variables()) {
      if (!variable.path.starts_with(known + '.')) continue;
      choices.insert(
          variable.path.substr(known.size() + 1, variable.path.find('.', known.size() + 1) - known.size() - 1));
    }
    if (choices.empty()) continue;
    std::string list;
    for (const std::string& choice : choices) list += (list.empty() ? "" : ", ") + choice;
    throw InputError(fmt::format("'{}' has no signals in '{}'; {} has {}", printable(file.path()), printable(name),
                                 printable(known), printable(list, kLongestText)));
  }
}

}  // namespace

void print_wave_state(WaveFile& file, const WaveQuery& query, std::FILE* out) {
  const std::string engine = engine_of(file, query);
  const Variable* marker = file.find("notes.marker");
  std::string markers;
  seek(file, query.to, [&] {
    if (marker == nullptr || file.changed_in(*marker) != file.cycle() || file.text(*marker) == "-") return;
    markers += fmt::format("{:<24} {}\n", fmt::format("marker in cycle {}", file.cycle()), text_of(file, *marker));
  });
  const std::string when = query.to != kNever ? "in cycle " + std::to_string(query.to)
                                              : "after the last change, in cycle " + std::to_string(file.cycle());
  fmt::print(out, "{}: {} {}\n{}", printable(file.path()), printable(engine), when, markers);
  if (const std::string cause = text_at(file, "notes.cause"); cause != "-")
    fmt::print(out, "{:<24} {}\n", "cause", cause);
  StatePrinter(file, engine, out).print();

  if (file.engines().size() != 2) return;
  Comparison engines(file, file);
  engines.add(file.engines()[0], file.engines()[1]);
  if (!engines.any_differs()) return;
  fmt::print(out, "{} and {} differ:\n", printable(file.engines()[0]), printable(file.engines()[1]));
  engines.print(out);
}

void print_wave_history(WaveFile& file, const std::string& name, const WaveQuery& query, std::FILE* out) {
  const std::vector<const Variable*> columns = columns_of(file, engine_of(file, query), name);
  const auto print_row = [&](const std::string& cycle, auto cell) {
    std::string row = fmt::format("{:>10}", cycle);
    for (const Variable* column : columns) {
      const std::size_t width = column->coding == WaveReader::Coding::kNumber ? 8 : 14;
      row += fmt::format("  {:<{}}", cell(*column), std::max(width, name_of(column->path).size()));
    }
    fmt::print(out, "{}\n", row.erase(row.find_last_not_of(' ') + 1));
  };
  const auto print_values = [&](Cycle cycle) {
    print_row(std::to_string(cycle), [&](const Variable& column) { return text_of(file, column); });
  };

  if (query.to < file.first_cycle()) seek(file, query.to, [] {});
  const Cycle from = std::max(query.from, file.first_cycle());
  seek(file, from, [] {});
  print_row("cycle", [](const Variable& column) { return printable(name_of(column.path)); });
  print_values(from);
  while (file.next_cycle() != kNever && file.next_cycle() <= query.to && std::ferror(out) == 0) {
    file.step();
    const auto has_changed = [&](const Variable* column) { return file.changed_in(*column) == file.cycle(); };
    if (std::any_of(columns.begin(), columns.end(), has_changed)) print_values(file.cycle());
  }
}

bool print_wave_difference(WaveFile& left, WaveFile& right, const WaveQuery& query, std::FILE* out) {
  // Scopes of one name are compared. Runs on different engines have none, and then the first of each is.
  Comparison comparison(left, right);
  std::set<std::string> tops;
  for (const Variable& variable : left.variables()) tops.insert(variable.path.substr(0, variable.path.find('.')));
  tops.erase("notes");
  const auto is_shared = [&](const std::string& engine) { return tops.contains(engine); };
  if (!query.engine.empty() || std::none_of(right.engines().begin(), right.engines().end(), is_shared)) {
    comparison.add(engine_of(left, query), engine_of(right, query));
  }
  for (const std::string& top : tops) {
    const auto has = [&](const WaveFile& file) {
      return std::count(file.engines().begin(), file.engines().end(), top) != 0;
    };
    if (query.engine.empty() && has(left) == has(right)) comparison.add(top, top);
  }

  const Cycle first = std::max({query.from, left.first_cycle(), right.first_cycle()});
  if (first > query.to) throw InputError(fmt::format("the two have no cycle in common before {}", first));
  for (WaveFile* file : {&left, &right}) seek(*file, first, [] {});
  const auto end_of = [](const WaveFile& file) { return file.next_cycle() == kNever ? file.last_cycle() : kNever; };
  Cycle now = first;
  for (bool differs = comparison.any_differs(); !differs;) {
    now = std::min(left.next_cycle(), right.next_cycle());
    if (const Cycle last = std::min({query.to, end_of(left), end_of(right)}); now > last) {
      fmt::print(out, "no difference in cycles {} to {}\n", first, last);
      if (last != query.to && end_of(left) != end_of(right)) {
        fmt::print(out, "{} goes on after that\n", printable((end_of(left) == last ? right : left).path()));
      }
      return false;
    }
    const std::vector<unsigned> none;
    const std::vector<unsigned>& lefts = left.next_cycle() == now ? left.step() : none;
    const std::vector<unsigned>& rights = right.next_cycle() == now ? right.step() : none;
    differs = comparison.any_differs(0, lefts) || comparison.any_differs(1, rights);
  }
  fmt::print(out, "{:<54} {:<16} {}\n", fmt::format("the first difference is in cycle {}", now), printable(left.path()),
             printable(right.path()));
  comparison.print(out);
  return true;
}

}  // namespace cbar
