#include "tb/apps/cosim/gdb_connection.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <numeric>

#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

constexpr char kCtrlC = 3;
constexpr int kOn = 1;

std::string checksum(std::string_view payload) {
  return fmt::format("{:02x}", std::accumulate(payload.begin(), payload.end(), 0U) & 0xff);
}

int accept_one(std::uint16_t port) {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const auto check = [&](int result) {
    if (result < 0)
      throw InputError(fmt::format("--gdb: cannot listen on 127.0.0.1:{}: {}", port, std::strerror(errno)));
    return result;
  };
  const int listener = check(socket(AF_INET, SOCK_STREAM, 0));
  check(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &kOn, sizeof kOn));
  check(bind(listener, generic, size));
  check(listen(listener, 1));
  check(getsockname(listener, generic, &size));
  fmt::print(stderr, "waiting for GDB: target remote 127.0.0.1:{}\n", ntohs(address.sin_port));
  const int debugger = check(accept(listener, nullptr, nullptr));
  close(listener);
  setsockopt(debugger, IPPROTO_TCP, TCP_NODELAY, &kOn, sizeof kOn);
  return debugger;
}

}  // namespace

GdbConnection::GdbConnection(std::optional<std::uint16_t> port)
    : in_(port ? accept_one(*port) : dup(STDIN_FILENO)), out_(dup(port ? in_ : STDOUT_FILENO)) {
  if (port) return;
  dup2(STDERR_FILENO, STDOUT_FILENO);
  if (std::freopen("/dev/null", "r", stdin) == nullptr) throw InputError("--gdb: cannot open /dev/null");
}

GdbConnection::~GdbConnection() {
  close(in_);
  close(out_);
}

// The stream is reliable, so acknowledgements are passed over.
std::optional<std::string> GdbConnection::receive() {
  std::optional<std::string> payload;
  while (const std::optional<char> byte = take()) {
    if (*byte == '$') {
      payload.emplace();
    } else if (payload && *byte != '#') {
      if (payload->size() < kPacketLimit) payload->push_back(*byte);
    } else if (payload) {
      const bool whole = std::string{take().value_or(0), take().value_or(0)} == checksum(*payload);
      write(whole ? "+" : "-");
      if (whole) return payload;
      payload.reset();
    }
  }
  return std::nullopt;
}

void GdbConnection::send(std::string_view payload) { write(fmt::format("${}#{}", payload, checksum(payload))); }

bool GdbConnection::wants_attention() {
  fill(0);
  for (; taken_ < received_.size() && received_[taken_] != '$'; ++taken_) {
    if (received_[taken_] == kCtrlC) return true;
  }
  return closed_;
}

// Returns whether there is a byte to take.
bool GdbConnection::fill(int timeout) {
  if (taken_ < received_.size()) return true;
  pollfd input{.fd = in_, .events = POLLIN};
  if (closed_ || poll(&input, 1, timeout) <= 0) return false;
  std::array<char, 4096> bytes{};
  const ssize_t count = read(in_, bytes.data(), bytes.size());
  closed_ = count <= 0;
  received_.assign(bytes.data(), closed_ ? 0 : count);
  taken_ = 0;
  return !closed_;
}

std::optional<char> GdbConnection::take() { return fill(-1) ? std::optional(received_[taken_++]) : std::nullopt; }

// A debugger that has gone is noticed at the next read.
void GdbConnection::write(std::string_view bytes) const {
  for (ssize_t count = 0; !bytes.empty() && (count = ::write(out_, bytes.data(), bytes.size())) > 0;) {
    bytes.remove_prefix(count);
  }
}

}  // namespace cbar
