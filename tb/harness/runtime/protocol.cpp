#include "tb/harness/runtime/protocol.h"

#include <sys/socket.h>

#include <cerrno>

namespace cbar::cuda {
namespace {

template <class Byte, class Transfer>
bool transfer_all(int socket, Byte* bytes, std::size_t count, Transfer transfer) {
  while (count > 0) {
    const ssize_t done = transfer(socket, bytes, count, MSG_NOSIGNAL);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    bytes += done;
    count -= done;
  }
  return true;
}

bool put(int socket, std::string_view bytes) { return transfer_all(socket, bytes.data(), bytes.size(), send); }
bool put_sized(int socket, std::string_view bytes) { return put(socket, bytes_of(bytes.size())) && put(socket, bytes); }

template <class T>
bool get(int socket, T& value) {
  return transfer_all(socket, reinterpret_cast<char*>(&value), sizeof value, recv);
}

bool get_sized(int socket, std::string& bytes) {
  std::size_t size = 0;
  if (!get(socket, size)) return false;
  bytes.resize(size);
  return transfer_all(socket, bytes.data(), size, recv);
}

}  // namespace

bool send_request(int socket, const Request& request, std::string_view data) {
  return put(socket, bytes_of(request)) && put_sized(socket, data);
}

std::optional<Request> receive_request(int socket, std::string& data) {
  Request request;
  return get(socket, request) && get_sized(socket, data) ? std::optional(request) : std::nullopt;
}

bool send_reply(int socket, const Reply& reply) {
  return put(socket, bytes_of(reply.values)) && put(socket, bytes_of(reply.error)) && put_sized(socket, reply.data) &&
         put_sized(socket, reply.printed);
}

std::optional<Reply> receive_reply(int socket) {
  Reply reply;
  const bool whole = get(socket, reply.values) && get(socket, reply.error) && get_sized(socket, reply.data) &&
                     get_sized(socket, reply.printed);
  return whole ? std::optional(std::move(reply)) : std::nullopt;
}

}  // namespace cbar::cuda
