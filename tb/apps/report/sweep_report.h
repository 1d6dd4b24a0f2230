// The results of a sweep, as a table for people, as CSV and as a plot.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sc_models/ports/ids.h"

namespace cbar {

struct SweepAxis {
  std::string name;
  std::vector<std::string> values;
};

struct SweepFigures {
  Cycle cycles = 0;
  Cycle lost = 0;         // At barriers, summed over warps.
  Cycle warp_cycles = 0;  // For which warps were resident, summed in the same way.
  std::uint64_t waits = 0;
  std::uint64_t warp_instructions = 0;
  std::uint64_t barrier_operations = 0;
};

struct SweepPoint {
  std::vector<std::size_t> choices;  // An index into the values of each axis.
  std::string status;                // As in the JSON report, or "refused". Only "success" has figures.
  SweepFigures figures;
  std::string costliest;  // The barrier at which most was lost.
  std::string message;    // Why it failed.

  bool succeeded() const { return status == "success"; }
};

// The points come in the order of nested loops, with the first axis innermost.
struct SweepReport {
  std::string title;
  std::vector<SweepAxis> axes;
  std::vector<SweepPoint> points;

  // "latency.link=4, schedule=oldest", from the axis `first` on.
  std::string describe(const SweepPoint& point, std::size_t first = 0) const;
};

std::string sweep_as_table(const SweepReport& report);
std::string sweep_as_csv(const SweepReport& report);

// Cycles and cycles lost along the first axis, with a curve for each choice of the others.
std::string sweep_as_svg(const SweepReport& report);

}  // namespace cbar
