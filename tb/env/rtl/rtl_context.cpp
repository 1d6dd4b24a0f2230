#include "tb/env/rtl/rtl_context.h"

#include <fmt/core.h>
#include <verilated_cov.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <limits>
#include <utility>

#include "tb/env/rtl/verilated_print.h"

namespace cbar {
namespace {

// Verilator would find out too late, or not say why.
void require_writable(const std::string& path) {
  if (path.empty()) return;
  std::FILE* file = std::fopen(path.c_str(), "w");
  if (file == nullptr) throw std::invalid_argument(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  std::fclose(file);
}

}  // namespace

RtlContext::RtlContext(const RtlOptions& options)
    : trace_file_(options.trace_file), coverage_file_(options.coverage_file) {
  require_writable(trace_file_);
  require_writable(coverage_file_);
  enter(0);
  threads(1);
  randReset(2);  // Random values, not zeros or ones.
  // Verilator takes a seed of zero from the time of day.
  randSeed(static_cast<int>(options.seed % std::numeric_limits<int>::max()) + 1);
  if (!trace_file_.empty()) {
    traceEverOn(true);
    trace_ = std::make_unique<VerilatedVcdC>();
  }
}

RtlContext::~RtlContext() = default;

void RtlContext::dump(std::uint64_t time) {
  if (time < next_dump_) return;  // A reset takes no time.
  if (!trace_->isOpen()) {
    for (const TraceConnector& connect : std::exchange(trace_connectors_, {})) connect(*trace_);
    trace_->open(trace_file_.c_str());
  }
  trace_->dump(time);
  trace_->flush();  // The file may be read while the engine lives, as after a failure.
  next_dump_ = time + 1;
}

void RtlContext::finish() {
  enter(cycle_);
  trace_.reset();
  if (!coverage_file_.empty()) coveragep()->write(coverage_file_.c_str());
}

void RtlContext::print(const std::string& text) {
  constexpr std::string_view kLead = "Assertion failed in ";
  const std::size_t lead = text.find(kLead);
  if (lead == std::string::npos) {
    std::fputs(text.c_str(), stdout);
    return;
  }
  const std::size_t name = lead + kLead.size();
  assertion_ = text.substr(name, text.find_first_of(":\n", name) - name);
}

void RtlContext::fail(const std::string& file, int line, const std::string& reason) {
  const std::string assertion = std::exchange(assertion_, "");
  const std::string what = assertion.empty() ? reason : fmt::format("assertion {} failed", assertion);
  throw CheckFailure(fmt::format("{}:{}: in cycle {}, the RTL's {}", file, line, cycle_, what));
}

void verilated_print(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::string text(std::vsnprintf(nullptr, 0, format, arguments), '\0');
  va_end(arguments);
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size() + 1, format, arguments);
  va_end(arguments);
  RtlContext::current().print(text);
}

}  // namespace cbar

// Verilator's runtime calls these in place of its own, which end the process.
void vl_stop(const char* file, int line, const char* /*scope*/) {
  cbar::RtlContext::current().fail(file, line, "simulation stopped");
}

void vl_fatal(const char* file, int line, const char* /*scope*/, const char* message) {
  cbar::RtlContext::current().fail(file, line, fmt::format("simulation failed: {}", message));
}

extern "C" void* cbar_unit_behind(const char* shell) { return cbar::RtlContext::current().behind_shells.at(shell); }
