// The file in which a regression notes each result as it comes. A run continues from it, and shards are merged from it.
// It has one line of JSON for the plan, and one for each result.
#pragma once

#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tb/apps/regress/trial_result.h"

namespace cbar {

// All that decides a regression's results. The shards of one run have it in common.
struct RegressPlan {
  static constexpr std::uint64_t kUsualSoak = 2000;

  std::string program;  // A digest of the executable, which has the RTL in it.
  std::string engine;
  std::uint64_t first_seed = 1;
  std::uint64_t seeds = 0;
  std::uint64_t shrink = 1;         // The seeds of each cause that get a reproducer.
  std::vector<std::string> points;  // Of coverage, in the order of the results' digits.
  std::uint64_t soak = kUsualSoak;  // Operations for each SM with which a seed ends.

  bool operator==(const RegressPlan&) const = default;
};

struct RegressRecord {
  RegressPlan plan;
  std::map<std::uint64_t, TrialResult> results;  // By seed.
  bool finished = false;
};

// A result as a line, which is also how a child process hands it over.
std::string to_json_line(const TrialResult& result);
TrialResult result_from_json(std::string_view line);

// Everything here throws InputError. A last line that was cut short is ignored.
RegressRecord read_journal(const std::string& path);

class Journal {
 public:
  // Opens or creates the file, and refuses one that another process has open.
  explicit Journal(const std::string& path);

  void start(const RegressPlan& plan);  // Replaces what the file holds.
  void resume();                        // Goes on after its last whole line.
  void add(const TrialResult& result) { append(to_json_line(result)); }
  void finish();

 private:
  void append(const std::string& line);
  [[noreturn]] void fail() const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace cbar
