#include "tb/apps/regress/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "tb/apps/regress/child_process.h"
#include "tb/apps/regress/reproducer.h"
#include "tb/env/coverage/coverage.h"

namespace cbar {
namespace {

constexpr std::size_t kListedSeeds = 12;

constexpr std::string_view kPageHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>cbar regression</title><style>
:root { color-scheme: light dark }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em }
pre { background: #8882; padding: .6em; overflow-x: auto }
td { padding: 0 1em } td + td { text-align: right }
summary { cursor: pointer } meter { width: 10em; margin-right: 1em }
.good { color: #2a8a3e } .bad { color: #d0342c }
</style></head><body>
)";

// For HTML and XML, neither of which can hold a control character.
std::string escaped(std::string_view text) {
  std::string markup;
  for (const unsigned char letter : text) {
    if (letter == '<' || letter == '>' || letter == '&' || letter == '"') {
      markup += fmt::format("&#{};", letter);
    } else {
      markup += letter < ' ' && letter != '\n' ? '?' : static_cast<char>(letter);
    }
  }
  return markup;
}

std::string indented(std::string_view text) {
  std::string lines = "  ";
  for (const char letter : text) lines += letter == '\n' ? "\n  " : std::string(1, letter);
  return lines + '\n';
}

std::string first_line(const TrialResult& result) { return result.message.substr(0, result.message.find('\n')); }

std::string seed_list(const FailureGroup& group) {
  const std::size_t count = group.results.size();
  std::string list = count == 1 ? "seed" : fmt::format("{} seeds:", count);
  for (std::size_t each = 0; each < std::min(count, kListedSeeds); ++each) {
    list += fmt::format(" {}", group.results[each]->seed);
  }
  return count > kListedSeeds ? list + " ..." : list;
}

std::size_t count_hit(std::span<const std::uint64_t> hits) {
  return hits.size() - std::count(hits.begin(), hits.end(), 0);
}

std::string share(std::span<const std::uint64_t> hits) {
  // Rounded down, so that only all is 100%.
  const std::size_t permille = 1000 * count_hit(hits) / std::max<std::size_t>(hits.size(), 1);
  return fmt::format("{} of {} points ({}.{}%)", count_hit(hits), hits.size(), permille / 10, permille % 10);
}

}  // namespace

std::vector<FailureGroup> group_failures(const RegressRecord& record) {
  std::vector<FailureGroup> groups;
  for (const auto& [seed, result] : record.results) {
    if (result.status == TrialStatus::kPassed) continue;
    const std::string cause = failure_cause(result);
    auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& each) { return each.cause == cause; });
    if (group == groups.end()) group = groups.insert(group, {cause});
    group->results.push_back(&result);
  }
  return groups;
}

RegressReport::RegressReport(const RegressRecord& record, std::uint64_t seeds, std::string program, std::string folder)
    : record_(record),
      seeds_(seeds),
      program_(std::move(program)),
      folder_(std::move(folder)),
      groups_(group_failures(record)),
      points_(record.plan.points),
      hits_(points_.size()) {
  for (const auto& [seed, result] : record.results) {
    operations_ += result.operations;
    ticks_ += result.ticks;
    seconds_ += result.seconds;
    CoverageHits::from_hex(result.coverage).add_to(hits_);
  }
  for (const FailureGroup& group : groups_) {
    failed_ += group.results.size();
    for (std::size_t each = 0; each < std::min<std::size_t>(group.results.size(), record.plan.shrink); ++each) {
      if (group.results[each]->reproducer.recorded_lines != 0) traced_.push_back(group.results[each]->seed);
    }
  }
  std::sort(traced_.begin(), traced_.end());
}

bool RegressReport::has_trace(const TrialResult& result) const {
  return std::binary_search(traced_.begin(), traced_.end(), result.seed);
}

std::string RegressReport::command(const TrialResult& result) const {
  const std::string stem = folder_ + '/' + reproducer_stem(result.seed);
  std::string what = fmt::format("regress --first-seed {} --seeds 1 --out {}", result.seed, shell_word(stem));
  if (record_.plan.soak != RegressPlan::kUsualSoak) what += fmt::format(" --soak {}", record_.plan.soak);
  if (has_trace(result)) what = "replay " + shell_word(stem + ".trace");
  return fmt::format("{} {} --engine {}", shell_word(program_), what, shell_word(record_.plan.engine));
}

std::string RegressReport::headline() const {
  std::string line =
      fmt::format("{} of {} seeds passed on {}", record_.results.size() - failed_, seeds_, record_.plan.engine);
  if (failed_ != 0) line += fmt::format(", {} failed", failed_);
  if (missing() != 0) line += fmt::format(", {} were not run", missing());
  return line + fmt::format(": {} barrier operations in {} clocked cycles", operations_, ticks_);
}

std::string RegressReport::text() const {
  std::string text;
  for (const FailureGroup& group : groups_) {
    const TrialResult& first = *group.results.front();
    const Reproducer& reproducer = first.reproducer;
    text += fmt::format("FAILED {}\n{}", seed_list(group), indented(first.message));
    if (has_trace(first))
      text += fmt::format("  shrunk:    from {} lines to {}\n", reproducer.recorded_lines, reproducer.lines);
    if (!reproducer.note.empty()) {
      text += fmt::format("  note:      {}\n", reproducer.note);
    } else if (has_trace(first)) {
      text += fmt::format("  waves:     {}/{}.vcd\n", folder_, reproducer_stem(first.seed));
    }
    text += fmt::format("  reproduce: {}\n\n", command(first));
  }
  return text + fmt::format("{}\nfunctional coverage: {}\n", headline(), share(hits_));
}

std::string RegressReport::html_failure(const FailureGroup& group) const {
  const TrialResult& first = *group.results.front();
  std::string html =
      fmt::format("<h3 class=\"bad\">{}</h3>\n<p>{}</p>\n<pre>{}</pre>\n<pre>{}</pre>\n", escaped(first_line(first)),
                  seed_list(group), escaped(first.message), escaped(command(first)));
  if (!first.reproducer.note.empty()) html += fmt::format("<p>Note: {}</p>\n", escaped(first.reproducer.note));
  for (const TrialResult* result : group.results) {
    if (!has_trace(*result)) continue;
    html += fmt::format(
        "<p><a href=\"{0}.trace\">{0}.trace</a>, shrunk from {1} lines to {2}, and its <a "
        "href=\"{0}.vcd\">waves</a></p>\n",
        reproducer_stem(result->seed), result->reproducer.recorded_lines, result->reproducer.lines);
  }
  return html;
}

std::string RegressReport::html_coverage() const {
  std::string html =
      fmt::format("<h2>Functional coverage: {}</h2>\n<p>For each point, the seeds that hit it.</p>\n", share(hits_));
  for (std::size_t begin = 0, end = 0; begin < points_.size(); begin = end) {
    const std::string group = points_[begin].substr(0, points_[begin].find('.'));
    std::string rows;
    for (; end < points_.size() && (end == begin || points_[end].starts_with(group + '.')); ++end) {
      rows += fmt::format("<tr{}><td>{}</td><td>{}</td></tr>\n", hits_[end] == 0 ? " class=\"bad\"" : "",
                          escaped(points_[end]), hits_[end]);
    }
    const auto hits = std::span(hits_).subspan(begin, end - begin);
    html += fmt::format(
        "<details><summary><meter value=\"{}\" max=\"{}\"></meter><b>{}</b>: "
        "{}</summary>\n<table>\n{}</table></details>\n",
        count_hit(hits), hits.size(), escaped(group), share(hits), rows);
  }
  return html;
}

std::string RegressReport::html() const {
  const RegressPlan& plan = record_.plan;
  const bool good = failed_ == 0 && missing() == 0;
  std::string html = fmt::format(
      "{}<h1>cbar regression: <span class=\"{}\">{}</span></h1>\n<p>{}. The run has the seeds {} to {}.</p>\n",
      kPageHead, good ? "good" : "bad",
      good           ? "passed"
      : failed_ != 0 ? "failed"
                     : "incomplete",
      escaped(headline()), plan.first_seed, plan.first_seed + plan.seeds - 1);
  if (!groups_.empty()) html += "<h2>Failures by cause</h2>\n";
  for (const FailureGroup& group : groups_) html += html_failure(group);
  return html + html_coverage() + "</body></html>\n";
}

std::string RegressReport::junit() const {
  const std::string suite = escaped("regress." + record_.plan.engine);
  const unsigned errors = missing() == 0 ? 0 : 1;
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" time=\"{:.3f}\">\n",
      suite, record_.results.size() + errors, failed_, errors, seconds_);
  const auto add_case = [&](const std::string& title, double seconds, const std::string& inside) {
    xml += fmt::format("  <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n", suite, title,
                       seconds, inside);
  };
  for (const auto& [seed, result] : record_.results) {
    const bool passed = result.status == TrialStatus::kPassed;
    add_case(fmt::format("seed {}", seed), result.seconds,
             passed
                 ? ""
                 : fmt::format("<failure type=\"{}\" message=\"{}\">{}\nreproduce: {}</failure>", name(result.status),
                               escaped(first_line(result)), escaped(result.message), escaped(command(result))));
  }
  if (errors != 0) add_case("all seeds", 0, fmt::format("<error message=\"{} seeds were not run\"/>", missing()));
  return xml + "</testsuite>\n</testsuites>\n";
}

std::string RegressReport::coverage_table() const {
  std::string table;
  for (std::size_t point = 0; point < points_.size(); ++point)
    table += fmt::format("{}\t{}\n", points_[point], hits_[point]);
  return table;
}

}  // namespace cbar
