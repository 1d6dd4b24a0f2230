// What a regression tells its reader. It does not depend on the order in which results came, so merged shards give
// the same bytes as one run, but for the times in JUnit.
#pragma once

#include <string>
#include <vector>

#include "tb/apps/regress/journal.h"

namespace cbar {

struct FailureGroup {
  std::string cause;
  std::vector<const TrialResult*> results;  // By seed.
};

// In the order of their lowest seeds.
std::vector<FailureGroup> group_failures(const RegressRecord& record);

class RegressReport {
 public:
  // `seeds` is how many the record should have. `program` and `folder` are for the commands that it gives.
  RegressReport(const RegressRecord& record, std::uint64_t seeds, std::string program, std::string folder);

  std::uint64_t failed() const { return failed_; }
  std::uint64_t missing() const { return seeds_ - record_.results.size(); }

  std::string text() const;
  std::string html() const;
  std::string junit() const;
  std::string coverage_table() const;  // For each point, its name and the number of seeds that hit it.

 private:
  bool has_trace(const TrialResult& result) const;
  std::string command(const TrialResult& result) const;
  std::string headline() const;
  std::string html_failure(const FailureGroup& group) const;
  std::string html_coverage() const;

  const RegressRecord& record_;
  std::uint64_t seeds_;
  std::string program_;
  std::string folder_;
  std::vector<FailureGroup> groups_;
  std::vector<std::uint64_t> traced_;  // The seeds whose reproducers are shown, in order.
  const std::vector<std::string>& points_;
  std::vector<std::uint64_t> hits_;
  std::uint64_t failed_ = 0;
  std::uint64_t operations_ = 0;
  std::uint64_t ticks_ = 0;
  double seconds_ = 0;
};

}  // namespace cbar
