#include "tb/apps/regress/regression.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

#include "tb/apps/regress/report.h"
#include "tb/apps/regress/reproducer.h"
#include "tb/env/coverage/coverage.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::array kReproducerFiles = {".trace", ".vcd", ".gtkw"};

void say(const std::string& text) { std::fputs(text.c_str(), stderr); }

void make_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError(fmt::format("{}: cannot make this folder: {}", path, error.message()));
}

// Shards may share a folder, so each has files of its own.
std::string out_file(const RegressOptions& options, std::string_view stem, std::string_view extension) {
  const auto& shard = options.shard;
  const std::string part = shard ? fmt::format("-{}-of-{}", shard->number, shard->count) : "";
  return fmt::format("{}/{}{}{}", options.out, stem, part, extension);
}

void prepare_outputs(const RegressOptions& options) {
  make_folder(options.out);
  if (!options.rtl_coverage.empty()) make_folder(options.rtl_coverage);
  if (!options.junit.empty()) check_writable(options.junit);
}

RegressOutcome publish(const RegressRecord& record, std::uint64_t seeds, const RegressOptions& options) {
  const RegressReport report(record, seeds, options.program, options.out);
  const std::string page = out_file(options, "report", ".html");
  std::fputs(report.text().c_str(), stdout);
  write_file(page, report.html());
  write_file(out_file(options, "coverage", ".tsv"), report.coverage_table());
  write_file(options.junit.empty() ? out_file(options, "junit", ".xml") : options.junit, report.junit());
  std::fputs(fmt::format("report: {}\n", page).c_str(), stdout);
  if (report.failed() != 0) return RegressOutcome::kFailed;
  return report.missing() == 0 ? RegressOutcome::kPassed : RegressOutcome::kIncomplete;
}

// On a terminal, one line that keeps changing. In a log, a line now and then.
class RegressProgress {
 public:
  RegressProgress() = default;
  RegressProgress(const RegressProgress&) = delete;
  RegressProgress& operator=(const RegressProgress&) = delete;
  ~RegressProgress() { say(terminal_ ? "\r\x1b[K" : ""); }

  void show(std::string_view stage, std::uint64_t done, std::uint64_t total, std::uint64_t failed) {
    if (Clock::now() - shown_ < std::chrono::milliseconds(terminal_ ? 200 : 10'000)) return;
    shown_ = Clock::now();
    const double seconds = std::chrono::duration<double>(shown_ - start_).count();
    std::string line = fmt::format("{:.0f} s: {} of {} {}", seconds, done, total, stage);
    if (failed != 0) line += fmt::format(", {} failed", failed);
    if (done != 0) line += fmt::format(", about {:.0f} s to go", seconds * double(total - done) / double(done));
    say(terminal_ ? "\r\x1b[K" + line : line + '\n');
  }

 private:
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

class Regression {
 public:
  Regression(const TestBench& bench, const RegressOptions& options, const std::function<bool()>& interrupted)
      : bench_(bench), options_(options), interrupted_(interrupted), journal_(out_file(options, "journal", ".jsonl")) {}

  RegressOutcome run() {
    const RegressPlan& plan = options_.plan;
    const RegressShard shard = options_.shard.value_or(RegressShard{});
    open_journal();
    std::deque<std::uint64_t> seeds;
    for (std::uint64_t offset = shard.number - 1; offset < plan.seeds; offset += shard.count) {
      if (!record_.results.contains(plan.first_seed + offset)) seeds.push_back(plan.first_seed + offset);
    }
    const std::uint64_t total = record_.results.size() + seeds.size();
    if (!record_.results.empty())
      say(fmt::format("continuing: {} of {} seeds are done\n", total - seeds.size(), total));

    if (!run_all("seeds", std::move(seeds), &Regression::start_seed) ||
        !run_all("failures shrunk", seeds_to_shrink(), &Regression::start_shrinking)) {
      say(fmt::format("interrupted after {} of {} seeds; the same command continues\n", record_.results.size(), total));
      return RegressOutcome::kInterrupted;
    }
    const RegressOutcome outcome = publish(record_, total, options_);
    if (!record_.finished) journal_.finish();
    return outcome;
  }

 private:
  using Start = std::unique_ptr<ChildProcess> (Regression::*)(std::uint64_t) const;

  struct Job {
    std::uint64_t seed = 0;
    std::unique_ptr<ChildProcess> child;
    Clock::time_point started = Clock::now();
  };

  // A finished shard is kept, because other shards of its run may not be finished.
  void open_journal() {
    try {
      record_ = read_journal(out_file(options_, "journal", ".jsonl"));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}; remove the file, or give another --out", error.what()));
    }
    if (record_.plan == options_.plan && (!record_.finished || options_.shard)) return journal_.resume();
    if (!record_.finished && !record_.results.empty()) {
      say("starting afresh: the unfinished run in this folder had other options or another build\n");
    }
    std::error_code ignored;
    for (const auto& [seed, result] : record_.results) {
      if (result.status == TrialStatus::kPassed) continue;
      for (const char* extension : kReproducerFiles) {
        fs::remove(fs::path(options_.out) / (reproducer_stem(seed) + extension), ignored);
      }
    }
    fs::remove(out_file(options_, "report", ".html"), ignored);
    record_ = {options_.plan};
    journal_.start(options_.plan);
  }

  Trial trial_of(std::uint64_t seed) const {
    return {.bench = &bench_,
            .engine = options_.engine,
            .seed = seed,
            .soak = options_.plan.soak,
            .timeout = std::chrono::seconds(options_.timeout)};
  }

  std::unique_ptr<ChildProcess> start_seed(std::uint64_t seed) const {
    Trial trial = trial_of(seed);
    if (!options_.rtl_coverage.empty())
      trial.rtl_coverage = fmt::format("{}/{}.dat", options_.rtl_coverage, reproducer_stem(seed));
    return start_trial(trial);
  }

  // This child only starts others and watches them, so it cannot hang.
  std::unique_ptr<ChildProcess> start_shrinking(std::uint64_t seed) const {
    const auto shrink = [&](ChildPulse& /*pulse*/) {
      TrialResult result = record_.results.at(seed);
      result.reproducer = make_reproducer(trial_of(seed), result, options_.out);
      return to_json_line(result);
    };
    return std::make_unique<ChildProcess>(shrink, ChildProcess::Duration::max());
  }

  std::deque<std::uint64_t> seeds_to_shrink() const {
    std::deque<std::uint64_t> seeds;
    for (const FailureGroup& group : group_failures(record_)) {
      for (std::size_t each = 0; each < std::min<std::size_t>(group.results.size(), options_.plan.shrink); ++each) {
        const Reproducer& made = group.results[each]->reproducer;
        if (made.recorded_lines == 0 && made.note.empty()) seeds.push_back(group.results[each]->seed);
      }
    }
    return seeds;
  }

  // Returns false if it is interrupted.
  bool run_all(std::string_view stage, std::deque<std::uint64_t> seeds, Start start) {
    const std::size_t total = seeds.size();
    RegressProgress progress;
    std::vector<Job> jobs;
    while (!seeds.empty() || !jobs.empty()) {
      for (; !seeds.empty() && jobs.size() < options_.jobs; seeds.pop_front()) {
        jobs.push_back({seeds.front(), (this->*start)(seeds.front())});
      }
      std::vector<ChildProcess*> children(jobs.size());
      std::transform(jobs.begin(), jobs.end(), children.begin(), [](const Job& job) { return job.child.get(); });
      ChildProcess::watch(children);
      if (interrupted_()) return false;
      std::erase_if(jobs, [&](const Job& job) { return collect(job, seeds); });
      progress.show(stage, total - seeds.size() - jobs.size(), total, failed_);
    }
    return true;
  }

  // Returns whether the job has ended.
  bool collect(const Job& job, std::deque<std::uint64_t>& seeds) {
    if (job.child->state() == ChildProcess::State::kRunning) return false;
    // A scheduler that kills the whole job may reach the child first, which says nothing about the seed.
    if (job.child->killed_from_outside() && killed_.insert(job.seed).second) {
      seeds.push_front(job.seed);
      return true;
    }
    TrialResult result = result_of(*job.child, job.seed);
    if (result.status == TrialStatus::kBadInput) throw InputError(result.message);
    result.seconds = std::chrono::duration<double>(Clock::now() - job.started).count();
    const auto [known, is_new] = record_.results.emplace(job.seed, result);
    if (!is_new) known->second.reproducer = result.reproducer;
    if (is_new && result.status != TrialStatus::kPassed) ++failed_;
    journal_.add(known->second);
    return true;
  }

  const TestBench& bench_;
  const RegressOptions& options_;
  const std::function<bool()>& interrupted_;
  Journal journal_;
  RegressRecord record_;
  std::set<std::uint64_t> killed_;
  std::uint64_t failed_ = 0;
};

std::vector<fs::path> journals_in(const std::string& folder) {
  std::vector<fs::path> journals;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string file = entry.path().filename();
    if (file.starts_with("journal") && file.ends_with(".jsonl")) journals.push_back(entry.path());
  }
  if (journals.empty()) {
    throw InputError(fmt::format("{}: {}; --merge takes the --out of a shard", folder,
                                 error ? error.message() : "there is no journal here"));
  }
  std::sort(journals.begin(), journals.end());
  return journals;
}

void copy_reproducer(std::uint64_t seed, const fs::path& from, const fs::path& to) {
  for (const char* extension : kReproducerFiles) {
    const std::string file = reproducer_stem(seed) + extension;
    if (!fs::exists(from / file) || fs::equivalent(from, to)) continue;
    fs::copy_file(from / file, to / file, fs::copy_options::overwrite_existing);
  }
}

}  // namespace

RegressOutcome run_regression(const TestBench& bench, RegressOptions options,
                              const std::function<bool()>& interrupted) {
  options.plan.engine = name(options.engine);
  options.plan.points = coverage_points();
  options.plan.program = fmt::format("{:016x}", std::hash<std::string>()(read_file("/proc/self/exe", bit(32))));
  prepare_outputs(options);
  return Regression(bench, options, interrupted).run();
}

RegressOutcome merge_regression(const std::vector<std::string>& folders, const RegressOptions& options) {
  RegressRecord merged;
  fs::path first;
  std::map<std::uint64_t, fs::path> homes;  // Of the reproducers.
  for (const std::string& folder : folders) {
    for (const fs::path& path : journals_in(folder)) {
      const RegressRecord shard = read_journal(path);
      if (shard.plan.seeds == 0) continue;  // It was killed before its first line.
      if (first.empty()) std::tie(first, merged.plan) = std::tie(path, shard.plan);
      if (shard.plan != merged.plan) {
        throw InputError(fmt::format("{} and {} are not shards of one run: their builds or options differ",
                                     first.string(), path.string()));
      }
      for (const auto& [seed, result] : shard.results) {
        if (!homes.contains(seed)) merged.results[seed] = result;
        if (result.reproducer.recorded_lines != 0) homes.emplace(seed, folder);
      }
    }
  }
  if (first.empty()) throw InputError("no shard has begun, so there is nothing to merge");
  prepare_outputs(options);
  for (const auto& [seed, home] : homes) copy_reproducer(seed, home, options.out);
  return publish(merged, merged.plan.seeds, options);
}

}  // namespace cbar
