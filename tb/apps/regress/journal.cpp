#include "tb/apps/regress/journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

using Json = nlohmann::json;

constexpr int kFormat = 1;
constexpr std::uint64_t kLargestJournal = bit(34);
constexpr std::string_view kFinished = R"({"finished":true})";

constexpr auto kUnnamedPoints = std::to_array<const char*>({
#include "tb/apps/regress/unnamed_points.inc"
});

// What an engine prints need not be UTF-8.
std::string one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

template <class Read>
auto from_line(std::string_view line, Read read) {
  static constexpr int kDeepest = 8;
  static constexpr const char* kForeign = "this is not a line that cbar regress wrote";
  const auto is_shallow = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepest) throw InputError(kForeign);
    return true;
  };
  try {
    return read(Json::parse(line, is_shallow));
  } catch (const Json::exception&) {
    throw InputError(kForeign);
  }
}

// The library would convert a negative number or a fraction.
std::uint64_t count_at(const Json& json, const char* key) {
  if (!json.at(key).is_number_unsigned()) throw InputError(fmt::format("'{}' is not a count", key));
  return json.at(key);
}

RegressPlan plan_from_json(std::string_view line) {
  return from_line(line, [](const Json& json) {
    if (json.at("format") != kFormat) throw InputError("another version of cbar wrote this");
    return RegressPlan{json.at("program"),
                       json.at("engine"),
                       count_at(json, "first_seed"),
                       count_at(json, "seeds"),
                       count_at(json, "shrink"),
                       json.value("points", Json(kUnnamedPoints)),
                       json.contains("soak") ? count_at(json, "soak") : 0};
  });
}

}  // namespace

std::string to_json_line(const TrialResult& result) {
  const Reproducer& reproducer = result.reproducer;
  return one_line({{"seed", result.seed},
                   {"verdict", name(result.status)},
                   {"message", result.message},
                   {"cycle", result.cycle},
                   {"ticks", result.ticks},
                   {"operations", result.operations},
                   {"seconds", result.seconds},
                   {"coverage", result.coverage},
                   {"recorded_lines", reproducer.recorded_lines},
                   {"lines", reproducer.lines},
                   {"note", reproducer.note}});
}

TrialResult result_from_json(std::string_view line) {
  return from_line(line, [](const Json& json) {
    const auto status = from_name<TrialStatus>(json.at("verdict").get<std::string>());
    if (!status) throw InputError("the verdict is unknown");
    return TrialResult{
        count_at(json, "seed"),    *status,
        json.at("message"),        count_at(json, "cycle"),
        count_at(json, "ticks"),   count_at(json, "operations"),
        json.at("coverage"),       {count_at(json, "recorded_lines"), count_at(json, "lines"), json.at("note")},
        json.value("seconds", 0.0)};
  });
}

RegressRecord read_journal(const std::string& path) {
  const std::string text = read_file(path, kLargestJournal);
  RegressRecord record;
  unsigned number = 0;
  for (std::size_t begin = 0, end = 0; (end = text.find('\n', begin)) != std::string::npos; begin = end + 1) {
    std::string_view line(&text[begin], end - begin);
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    if (++number > 1 && line.empty()) continue;
    with_location(fmt::format("{}:{}", path, number), [&] {
      if (number == 1) {
        record.plan = plan_from_json(line);
      } else if (line == kFinished) {
        record.finished = true;
      } else {
        const TrialResult result = result_from_json(line);
        record.results[result.seed] = result;
      }
    });
  }
  return record;
}

Journal::Journal(const std::string& path) : path_(path), file_(std::fopen(path.c_str(), "a"), std::fclose) {
  if (!file_) fail();
  // This kind of lock lasts while the file is read through another descriptor. A file system may have no locks.
  flock whole{.l_type = F_WRLCK};
  if (fcntl(fileno(file_.get()), F_OFD_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES)) {
    throw InputError(path + ": another regression is writing this; give one of them another --out");
  }
}

void Journal::fail() const { throw InputError(fmt::format("{}: cannot be written: {}", path_, std::strerror(errno))); }

void Journal::start(const RegressPlan& plan) {
  if (ftruncate(fileno(file_.get()), 0) != 0) fail();
  append(one_line({{"format", kFormat},
                   {"program", plan.program},
                   {"engine", plan.engine},
                   {"first_seed", plan.first_seed},
                   {"seeds", plan.seeds},
                   {"shrink", plan.shrink},
                   {"soak", plan.soak},
                   {"points", plan.points}}));
}

void Journal::resume() {
  const std::size_t whole_lines = read_file(path_, kLargestJournal).rfind('\n') + 1;
  if (ftruncate(fileno(file_.get()), static_cast<off_t>(whole_lines)) != 0) fail();
}

void Journal::finish() { append(std::string(kFinished)); }

void Journal::append(const std::string& line) {
  if (std::fputs((line + '\n').c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) fail();
}

}  // namespace cbar
