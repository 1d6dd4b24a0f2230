#include "tb/harness/runtime/host_program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "tb/harness/runtime/refusal.h"

namespace cbar::cuda {
namespace {

constexpr std::chrono::milliseconds kMoment{10};
constexpr int kMomentsToEnd = 200;
constexpr int kLoaderFailure = 127;

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

// The signals that cbar ignores have their usual effect on it.
pid_t spawn(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGPIPE, SIGXFSZ}) sigaddset(&signals, number);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t process = 0;
  const int error = posix_spawnp(&process, command[0].c_str(), nullptr, &attributes, pointers_to(command).data(),
                                 pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), fmt::format("cannot start '{}'", command[0]));
  return process;
}

// They are in lib/cbar beside bin, in a build folder as in an installation.
std::string library_path() {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/cbar";
  if (!std::filesystem::exists(folder / "libcuda.so.1"))
    throw Unsupported(fmt::format("cbar's own libcuda.so.1 is not in {}", folder.string()));
  const char* const others = std::getenv("LD_LIBRARY_PATH");
  return others == nullptr || *others == '\0' ? folder.string() : fmt::format("{}:{}", folder.string(), others);
}

std::vector<std::string> environment_with(const std::map<std::string, std::string, std::less<>>& changes) {
  std::vector<std::string> variables;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (!changes.contains(variable.substr(0, variable.find('=')))) variables.emplace_back(variable);
  }
  for (const auto& [name, value] : changes) variables.push_back(fmt::format("{}={}", name, value));
  return variables;
}

}  // namespace

// A socket's path has to be short, so TMPDIR is not asked.
HostProgram::Folder::Folder() : path("/tmp/cbar.XXXXXX") {
  checked(mkdtemp(path.data()) != nullptr ? 0 : -1, "cannot make a folder in /tmp");
}

HostProgram::Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

HostProgram::HostProgram(std::vector<std::string> command, const std::string& shared_file)
    : command_(std::move(command)) {
  const std::string path = folder_.path + "/socket";
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int listener = sockets_.emplace_back(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket").number();
  checked(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
  checked(listen(listener, SOMAXCONN), "listen");
  environment_ =
      environment_with({{"LD_LIBRARY_PATH", library_path()}, {kSocketVariable, path}, {kMemoryVariable, shared_file}});
  process_ = spawn(command_, environment_);
}

HostProgram::~HostProgram() { stop(); }

bool HostProgram::serve(const Server& server) {
  std::vector<pollfd> events(sockets_.size());
  std::ranges::transform(sockets_, events.begin(), [](const Descriptor& socket) {
    return pollfd{socket.number(), POLLIN};
  });
  if (poll(events.data(), events.size(), kMoment.count()) <= 0) return !has_ended(WNOHANG);
  for (std::size_t i = events.size() - 1; i > 0; --i) {
    if (events[i].revents == 0) continue;
    std::string data;
    if (const std::optional<Request> request = receive_request(events[i].fd, data)) {
      const std::optional<Reply> reply = server(*request, std::move(data));
      if (!reply) return false;
      if (send_reply(events[i].fd, *reply)) continue;
    }
    sockets_.erase(sockets_.begin() + static_cast<std::ptrdiff_t>(i));
  }
  if (events[0].revents != 0) sockets_.emplace_back(accept4(events[0].fd, nullptr, nullptr, SOCK_CLOEXEC), "accept");
  return true;
}

bool HostProgram::has_ended(int options) {
  constexpr int kSignalled = 128;
  int status = 0;
  if (!status_ && waitpid(process_, &status, options) == process_) {
    status_ = WIFSIGNALED(status) ? kSignalled + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return status_.has_value();
}

// A process that loses its device flushes its output and ends.
void HostProgram::stop() {
  sockets_.clear();
  for (int i = 0; i < kMomentsToEnd && !has_ended(WNOHANG); ++i) std::this_thread::sleep_for(kMoment);
  if (!has_ended(WNOHANG)) kill(process_, SIGKILL);
  has_ended(0);
}

int HostProgram::finish() {
  stop();
  if (status_ != kLoaderFailure) return status_.value_or(EXIT_FAILURE);
  std::string missing;
  for (const std::string& call : missing_calls()) missing += (missing.empty() ? "" : ", ") + call;
  if (missing.empty()) return kLoaderFailure;
  throw Unsupported(
      fmt::format("'{}' uses {}, which cbar lacks; docs/programs.md lists what it has. If the program can do without, "
                  "{} -Xlinker -z,lazy",
                  command_[0], missing, kHowToBuild));
}

// The loader stops at the first, so it is asked for all.
std::set<std::string> HostProgram::missing_calls() const {
  const std::string log = folder_.path + "/symbols";
  waitpid(spawn({"sh", "-c", R"sh(ldd -r "$(command -v "$0")" >"$1" 2>&1)sh", command_[0], log}, environment_), nullptr,
          0);
  std::set<std::string> missing;
  std::ifstream words(log);
  for (std::string before, word; words >> word; before = word) {
    const bool is_ours = word.starts_with("cu") || word.starts_with("__cuda");
    if (before == "symbol:" && is_ours) missing.insert(word.substr(0, word.find(',')));
  }
  return missing;
}

}  // namespace cbar::cuda
