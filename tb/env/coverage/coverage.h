// Functional coverage, sampled at the ports of any engine. A point's name is its group and its bin on each of the
// group's axes, as in "fault.bad_count.arrive". cover_groups.cpp lists the groups.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sc_models/ports/engine.h"

namespace cbar {

// The points of a group are next to each other.
std::vector<std::string> coverage_points();

// A set of points, by their positions in coverage_points().
class CoverageHits {
 public:
  void hit(std::size_t point);
  std::size_t size() const { return size_; }  // Of the points that `hit` has added.

  // Counts each point that was hit.
  void add_to(std::vector<std::uint64_t>& counts) const;

  std::string to_hex() const;
  static CoverageHits from_hex(std::string_view digits);

 private:
  std::vector<std::uint8_t> nibbles_;
  std::size_t size_ = 0;
};

// `hits` must outlive the result. The `tlm` engine has no messages, so it cannot reach every point.
std::unique_ptr<Engine> with_coverage(std::unique_ptr<Engine> engine, bool clock_gating, CoverageHits& hits);

}  // namespace cbar
