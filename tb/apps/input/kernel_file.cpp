#include "tb/apps/input/kernel_file.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "device_header.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

namespace fs = std::filesystem;

class ScratchFolder {
 public:
  ScratchFolder() : path_(fs::temp_directory_path() / "cbar-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw InputError(fmt::format("cannot make the folder '{}': {}", path_, std::strerror(errno)));
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string operator/(std::string_view name) const { return fs::path(path_) / name; }

 private:
  std::string path_;
};

void run_nvcc(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ)) {
    throw InputError(
        fmt::format("cannot start nvcc: {}. Put the CUDA toolkit on PATH, or give cbar the PTX from "
                    "'nvcc -arch=sm_90a -ptx -lineinfo'",
                    std::strerror(error)));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status != 0) throw InputError("nvcc could not compile it");
}

std::string as_string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') literal += '\\';
    literal += letter == '\n' ? '?' : letter;
  }
  return literal + '"';
}

// nvcc pastes its arguments into shell commands. So it sees only names of ours: a copy of the source, whose #line
// keeps the real name for messages, and a link to the source's folder for its includes.
std::string compile(const std::string& path) {
  const std::string source = read_text_file(path, PtxLimits::kFileBytes);
  const ScratchFolder scratch;
  fs::create_directory_symlink(fs::absolute(path).parent_path(), scratch / "source");
  fs::create_directory(scratch / "cbar");
  write_file(scratch / "cbar/cbar.cuh", kDeviceHeader);
  // An include is first looked for beside the copy, where it must find nothing.
  const std::string copy = scratch / "copy/of/source/cbar-input.cu";
  fs::create_directories(fs::path(copy).parent_path());
  write_file(copy, fmt::format("#line 1 {}\n{}", as_string_literal(fs::absolute(path).string()), source));
  with_location(printable(path), [&] {
    run_nvcc({"nvcc", "-std=c++17", "-arch=sm_90a", "-ptx", "-lineinfo", "-I", scratch / "source", "-I",
              scratch / "cbar", "-o", scratch / "kernel.ptx", copy});
  });
  std::string ptx = read_file(scratch / "kernel.ptx", PtxLimits::kFileBytes);
  // The scratch folder is about to go, so the files that were included through it get their relative names.
  const std::string link = scratch / "source/";
  for (std::size_t at = 0; (at = ptx.find(link, at)) != std::string::npos;) ptx.erase(at, link.size());
  return ptx;
}

}  // namespace

PtxModule load_kernel_file(const std::string& path) {
  if (!has_extension(path, ".cu")) return PtxModule::load(path);
  return PtxModule::parse(compile(path), path + ".ptx");
}

}  // namespace cbar
