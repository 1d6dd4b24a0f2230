// The packets of GDB's remote protocol, on a loopback socket or on the standard streams.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cbar {

class GdbConnection {
 public:
  static constexpr std::size_t kPacketLimit = 0x4000;

  // Waits for a debugger at this port, or at any free one for 0. Throws InputError. Without a port it takes over
  // standard input and output, and what the program prints goes to standard error.
  explicit GdbConnection(std::optional<std::uint16_t> port);
  GdbConnection(const GdbConnection&) = delete;
  GdbConnection& operator=(const GdbConnection&) = delete;
  ~GdbConnection();

  // Nothing if the debugger has gone, or a signal has come.
  std::optional<std::string> receive();
  void send(std::string_view payload);

  // Without waiting: whether the debugger has sent Ctrl-C, or has gone.
  bool wants_attention();

 private:
  bool fill(int timeout);
  std::optional<char> take();
  void write(std::string_view bytes) const;

  int in_ = -1;
  int out_ = -1;
  bool closed_ = false;
  std::string received_;
  std::size_t taken_ = 0;
};

}  // namespace cbar
