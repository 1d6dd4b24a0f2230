#include "tb/apps/report/sweep_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/apps/diagnosis/wording.h"
#include "tb/apps/report/summary.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

using Cells = std::vector<std::string>;

double fraction(std::uint64_t part, std::uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1));
}

Cells names_of(const SweepReport& report) {
  Cells cells;
  for (const SweepAxis& axis : report.axes) cells.push_back(axis.name);
  return cells;
}

Cells values_of(const SweepReport& report, const SweepPoint& point) {
  Cells cells;
  for (std::size_t i = 0; i < report.axes.size(); ++i) cells.push_back(report.axes[i].values[point.choices[i]]);
  return cells;
}

Cells operator+(Cells first, const Cells& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// RFC 4180.
std::string csv_line(const Cells& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    const bool quoted = cell.find_first_of(",\"\r\n") != std::string::npos;
    line += &cell == cells.data() ? "" : ",";
    line += quoted ? "\"" : "";
    for (const char letter : cell) line.append(letter == '"' ? 2 : 1, letter);
    line += quoted ? "\"" : "";
  }
  return line + '\n';
}

}  // namespace

std::string SweepReport::describe(const SweepPoint& point, std::size_t first) const {
  std::string text;
  for (std::size_t i = first; i < axes.size(); ++i) {
    text += fmt::format("{}{}={}", i == first ? "" : ", ", axes[i].name, printable(axes[i].values[point.choices[i]]));
  }
  return text;
}

std::string sweep_as_table(const SweepReport& report) {
  std::vector<Cells> rows = {names_of(report) +
                             Cells{"Cycles", "Change", "Cycles lost", "Share", "Mean wait", "Most lost at", "Failure"}};
  const auto base = std::ranges::find_if(report.points, &SweepPoint::succeeded);
  for (const SweepPoint& point : report.points) {
    Cells values = values_of(report, point);
    for (std::string& value : values) value = printable(value);
    const SweepFigures& figures = point.figures;
    if (!point.succeeded()) {
      rows.push_back(values + Cells{"-", "-", "-", "-", "-", "", point.status});
      continue;
    }
    const double change = fraction(figures.cycles, base->figures.cycles) - 1;
    rows.push_back(values + Cells{with_commas(figures.cycles), fmt::format("{:+.1f}%", 100 * change),
                                  with_commas(figures.lost),
                                  fmt::format("{:.1f}%", 100 * fraction(figures.lost, figures.warp_cycles)),
                                  fmt::format("{:.1f}", fraction(figures.lost, figures.waits)), point.costliest, ""});
  }
  return tabulate(rows, std::string(report.axes.size(), '<') + ">>>>><<").substr(1);
}

std::string sweep_as_csv(const SweepReport& report) {
  const Cells numbers = {"cycles", "cycles_lost", "warp_cycles", "waits", "warp_instructions", "barrier_operations"};
  std::string text = csv_line(names_of(report) + Cells{"status"} + numbers + Cells{"most_lost_at"});
  for (const SweepPoint& point : report.points) {
    const SweepFigures& figures = point.figures;
    Cells cells = values_of(report, point) + Cells{point.status};
    for (const std::uint64_t number : {figures.cycles, figures.lost, figures.warp_cycles, figures.waits,
                                       figures.warp_instructions, figures.barrier_operations}) {
      cells.push_back(point.succeeded() ? std::to_string(number) : "");
    }
    text += csv_line(cells + Cells{point.costliest});
  }
  return text;
}

}  // namespace cbar
