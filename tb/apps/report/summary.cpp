#include "tb/apps/report/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/apps/diagnosis/stalls.h"
#include "tb/apps/diagnosis/wording.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

constexpr std::size_t kMostSites = 8;
constexpr std::size_t kMostLaunches = 12;
constexpr std::size_t kMostBuffers = 12;
constexpr std::size_t kPreviewBytes = 56;
constexpr std::size_t kNameBytes = 48;

using Row = std::vector<std::string>;

// A heading, and a row for each of the first `most` items.
template <class Item>
std::string table(const Row& heading, std::string_view alignment, const std::vector<Item>& items, std::size_t most,
                  Row (*describe)(const Item&)) {
  if (items.empty()) return "";
  std::vector<Row> rows = {heading};
  const std::size_t shown = std::min(items.size(), most);
  for (std::size_t i = 0; i < shown; ++i) rows.push_back(describe(items[i]));
  return tabulate(rows, alignment, items.size() - shown);
}

std::string cycle_or_dash(Cycle cycle) { return cycle == kNever ? "-" : with_commas(cycle); }

Row launch_row(const LaunchReport& launch) {
  const LaunchRun& run = *launch.run;
  const Occupancy& occupancy = run.plan.occupancy;
  return {printable(launch_name(run), kNameBytes),
          describe(run.request.grid),
          describe(run.request.block),
          run.plan.cluster_blocks == 1 ? "" : describe(run.plan.cluster),
          cycle_or_dash(run.statistics.started),
          cycle_or_dash(run.statistics.ended),
          launch.deadline ? with_commas(*launch.deadline) + (launch.late ? " missed" : " met") : "",
          fmt::format("{:.0f}%: {} an SM, limited by {}", 100 * occupancy.fraction, counted(occupancy.blocks, "block"),
                      occupancy.limit)};
}

Row buffer_row(const BufferReport& entry) {
  const BufferSpec& spec = entry.buffer->spec;
  std::string preview;
  std::uint64_t shown = 0;
  for (; shown < spec.count && preview.size() < kPreviewBytes; ++shown) {
    preview += (shown == 0 ? "" : " ") + spec.type.format(spec.type.load(entry.buffer->bytes, shown));
  }
  return {printable(spec.name, kNameBytes), fmt::format("{}[{}]", spec.type.name(), spec.count),
          preview + (shown < spec.count ? " ..." : ""),
          !entry.as_expected   ? ""
          : *entry.as_expected ? "as expected"
                               : "WRONG"};
}

std::string describe_last(const std::optional<LastArrival>& last) {
  if (!last) return "";
  const std::string rank = last->rank ? fmt::format("rank {} ", *last->rank) : "";
  const std::string warp = last->warp ? fmt::format("warp {} ", *last->warp) : "";
  return fmt::format("{}{}({:.0f}%)", rank, warp, 100 * last->share);
}

Row site_row(const BarrierSite& site) {
  return {nested_location(site.source),
          std::string(name(site.opcode)),
          with_commas(site.waits),
          with_commas(site.cycles),
          with_commas(site.cycles / std::max<std::uint64_t>(site.waits, 1)),
          with_commas(site.longest),
          describe_last(site.last)};
}

std::string describe_totals(const RunReport& report) {
  constexpr std::array kEndings = {"Finished in", "Failed after", "Stopped by a mismatch after",
                                   "Stopped at the limit of", "Interrupted after"};
  const LaunchStatistics& totals = report.totals;
  std::string text = fmt::format("\n{} {}: {}, {}.\n", kEndings[index(report.status)], counted(report.cycles, "cycle"),
                                 counted(totals.warp_instructions, "warp instruction"),
                                 counted(totals.barrier_operations, "barrier operation"));
  if (totals.preemptions != 0) {
    text += fmt::format("{} took {} on average, and {} at most.\n", counted(totals.preemptions, "preemption"),
                        counted(totals.preemption_cycles / totals.preemptions, "cycle"),
                        with_commas(totals.longest_preemption));
  }
  // By EngineKind.
  constexpr std::array kChecks = {"The tlm engine is loosely timed: its cycles are not the hardware's.\n",
                                  "The SystemC model ran alone; --engine lockstep checks it against the RTL.\n",
                                  "The RTL kept to the reference rules.\n",
                                  "The model and the RTL agreed on every cycle.\n"};
  return report.status == RunStatus::kMismatch ? text : text + kChecks[index(report.engine)];
}

}  // namespace

std::string tabulate(const std::vector<Row>& rows, std::string_view alignment, std::size_t left_out) {
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column < alignment.size(); ++column) {
    std::size_t width = 0;
    for (std::size_t i = 1; i < rows.size(); ++i) width = std::max(width, rows[i][column].size());
    if (width == 0) continue;
    width = std::max(width, rows[0][column].size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string& cell = rows[i][column];
      lines[i] +=
          alignment[column] == '<' ? fmt::format("{:<{}}  ", cell, width) : fmt::format("{:>{}}  ", cell, width);
    }
  }
  std::string text = "\n";
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return left_out == 0 ? text : text + fmt::format("... and {} more, which --json lists\n", with_commas(left_out));
}

std::string summarize(const RunReport& report) {
  std::string text;
  // After a fault, its message is what should stay on the screen.
  const bool stopped_by_fault =
      !report.faults.empty() && (report.faults[0].place || report.status == RunStatus::kMismatch);
  if (!stopped_by_fault) {
    text += table({"Launch", "Grid", "Block", "Cluster", "Start", "End", "Deadline", "Occupancy"}, "<>>>>><<",
                  report.launches, kMostLaunches, launch_row);
    text += table({"Buffer", "Type", "Contents", ""}, "<<<<", report.buffers, kMostBuffers, buffer_row);
    text += table({"Barrier", "Operation", "Waits", "Cycles lost", "Mean", "Longest", "Usually last"}, "<<>>>><",
                  report.sites, kMostSites, site_row);
  }
  return (text + describe_totals(report)).substr(1);
}

}  // namespace cbar
