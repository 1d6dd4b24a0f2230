// C++ names. A mangled name can refer to its own parts, so one of 200 letters may stand for a terabyte of text.
#include <cxxabi.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <memory>

#include "tb/harness/ptx/syntax/syntax.h"

namespace cbar {
namespace {

constexpr std::size_t kLongestName = 1024;
constexpr std::size_t kLongestText = PIPE_BUF;  // A longer one would help no reader.
constexpr int kFewReferences = 12;
constexpr itimerval kPatience = {.it_value = {.tv_usec = 50'000}};  // Of CPU time. A real name takes microseconds.

// Empty if it is no C++ name, or too long a one.
std::string demangle(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                         &std::free);
  return text && std::string_view(text.get()).size() <= kLongestText ? text.get() : "";
}

// The demangler has no limit of its own, and only a process can be stopped from outside.
std::string demangle_in_child(const std::string& name) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return "";
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGPROF, SIG_DFL);
    setitimer(ITIMER_PROF, &kPatience, nullptr);
    const std::string text = demangle(name);
    _exit(write(ends[1], text.data(), text.size()) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
  }
  close(ends[1]);
  while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  std::string text(kLongestText, '\0');
  text.resize(std::max<ssize_t>(read(ends[0], text.data(), text.size()), 0));
  close(ends[0]);
  return text;
}

}  // namespace

std::string demangle_ptx_name(std::string_view name) {
  std::string plain(name);
  if (!name.starts_with("_Z") || name.size() > kLongestName) return plain;
  // A reference ends in an underscore, and the expansion of a pack, which repeats, begins with one of these.
  const bool may_grow = std::ranges::count(name, '_') > kFewReferences || name.find("Dp") != std::string_view::npos ||
                        name.find("sp") != std::string_view::npos;
  const std::string text = may_grow ? demangle_in_child(plain) : demangle(plain);
  return text.empty() ? plain : text;
}

}  // namespace cbar
