#include "tb/apps/regress/child_process.h"

#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <utility>
#include <vector>

namespace cbar {
namespace {

constexpr std::size_t kLongestResult = 1 << 20;
constexpr std::size_t kLongestOutput = 8 << 10;
constexpr std::chrono::milliseconds kMoment{50};

[[noreturn]] void cannot_start() { throw std::system_error(errno, std::generic_category(), "cannot start a process"); }

}  // namespace

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? std::min<unsigned>(CPU_COUNT(&cores), kMostJobs) : 1;
}

std::string shell_word(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("/._-+:=,").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + '\'';
}

struct ChildProcess::Shared {
  ChildPulse pulse;
  bool returned = false;
  std::size_t length = 0;
  std::array<char, kLongestResult> result;
};

ChildProcess::ChildProcess(const std::function<std::string(ChildPulse&)>& body, Duration timeout)
    : shared_(nullptr, [](Shared* shared) { munmap(shared, sizeof(Shared)); }), timeout_(timeout) {
  void* memory = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) cannot_start();  // NOLINT(performance-no-int-to-ptr)
  shared_.reset(new (memory) Shared);
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) cannot_start();

  std::fflush(nullptr);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ == 0) be_child(body, ends[1], parent);
  close(ends[1]);
  output_ = ends[0];
  if (pid_ > 0) return;
  close(output_);
  cannot_start();
}

void ChildProcess::be_child(const std::function<std::string(ChildPulse&)>& body, int output, pid_t parent) {
  // The parent decides what an interrupt means, and its children end when it does.
  // Unlike SIG_IGN, a handler does not pass on to a program that the child starts.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, [](int) {});
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  close(output);

  // An exception must not unwind into the parent's code, of which this process has a copy.
  const std::string result = [&]() noexcept { return body(shared_->pulse); }();
  shared_->length = result.copy(shared_->result.data(), kLongestResult);
  shared_->returned = true;
  std::fflush(stdout);
  _exit(0);
}

ChildProcess::~ChildProcess() {
  if (state_ != State::kRunning) return;
  kill(pid_, SIGKILL);
  reap();
}

void ChildProcess::watch(std::span<ChildProcess* const> children) {
  std::vector<pollfd> outputs;
  for (const ChildProcess* child : children) outputs.push_back({child->output_, POLLIN});
  const auto before = std::chrono::steady_clock::now();
  poll(outputs.data(), outputs.size(), kMoment.count());
  // Time in which this process was suspended too does not count against a child.
  const auto elapsed = std::min<Duration>(std::chrono::steady_clock::now() - before, 2 * kMoment);
  for (std::size_t each = 0; each < children.size(); ++each) {
    if (outputs[each].revents != 0) children[each]->read_output();
    if (children[each]->state_ == State::kRunning) children[each]->take_pulse(elapsed);
  }
}

void ChildProcess::wait() {
  while (state_ == State::kRunning) watch(std::array{this});
}

void ChildProcess::read_output() {
  std::array<char, kLongestOutput> buffer{};
  const ssize_t count = read(output_, buffer.data(), buffer.size());
  if (count > 0) printed_.append(buffer.data(), std::min<std::size_t>(count, kLongestOutput - printed_.size()));
  if (count != 0) return;
  reap();
  state_ = shared_->returned ? State::kReturned : State::kDied;
}

void ChildProcess::take_pulse(Duration elapsed) {
  const std::uint64_t ticks = shared_->pulse.ticks;
  silence_ = std::exchange(last_ticks_, ticks) == ticks ? silence_ + elapsed : Duration{};
  if (silence_ < timeout_) return;
  kill(pid_, SIGKILL);
  reap();
  state_ = State::kHung;
}

void ChildProcess::reap() {
  close(std::exchange(output_, -1));
  while (waitpid(pid_, &status_, 0) < 0 && errno == EINTR) continue;
}

const ChildPulse& ChildProcess::pulse() const { return shared_->pulse; }

std::string ChildProcess::returned() const { return {shared_->result.data(), shared_->length}; }

std::string ChildProcess::cause_of_death() const {
  return WIFSIGNALED(status_) ? strsignal(WTERMSIG(status_)) : fmt::format("exit status {}", WEXITSTATUS(status_));
}

bool ChildProcess::killed_from_outside() const {
  return state_ == State::kDied && WIFSIGNALED(status_) && WTERMSIG(status_) == SIGKILL;
}

}  // namespace cbar
