// The user's program, running with our libcuda and libcudart. It, or any process that it starts, may connect.
#pragma once

#include <sys/types.h>

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "tb/harness/runtime/descriptor.h"
#include "tb/harness/runtime/protocol.h"

namespace cbar::cuda {

class HostProgram {
 public:
  using Server = std::function<std::optional<Reply>(const Request&, std::string data)>;

  // Throws std::system_error if it cannot be started.
  HostProgram(std::vector<std::string> command, const std::string& shared_file);
  HostProgram(const HostProgram&) = delete;
  ~HostProgram();

  // Serves the requests that come within a moment. False once the program has ended, or a request has had no reply.
  bool serve(const Server& server);

  // Ends the program, if it still runs, and gives its exit status as a shell would. Throws Unsupported if it could not
  // run for want of a call.
  int finish();

 private:
  // A private folder.
  struct Folder {
    Folder();
    Folder(const Folder&) = delete;
    ~Folder();

    std::string path;
  };

  bool has_ended(int options);
  void stop();
  std::set<std::string> missing_calls() const;

  std::vector<std::string> command_;
  std::vector<std::string> environment_;
  Folder folder_;
  std::vector<Descriptor> sockets_;  // the first listens
  pid_t process_ = 0;
  std::optional<int> status_;
};

}  // namespace cbar::cuda
