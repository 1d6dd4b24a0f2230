// A parsed PTX file: its kernels, and what a launch of each has to respect.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cbar {

// Anything wrong with a PTX file or with the choice of a kernel. The text gives the place, the cause and the line.
class PtxError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What the front end accepts. Each is far above what compilers emit.
struct PtxLimits {
  static constexpr std::uint64_t kFileBytes = 256U << 20;
  static constexpr std::uint32_t kNesting = 256;            // of scopes, initializers and expressions
  static constexpr std::uint32_t kInstructions = 1U << 20;  // that one kernel can reach
  static constexpr std::uint32_t kRegisterSlots = 1U << 14;
  static constexpr std::uint32_t kCallDepth = 4096;
  static constexpr std::uint32_t kStackBytes = 512U << 10;   // for each thread
  static constexpr std::uint64_t kAllStackBytes = 2U << 30;  // for all the threads that can be resident
  static constexpr std::uint32_t kParameterBytes = 32764;
  static constexpr std::uint32_t kConstantBytes = 64U << 10;
  static constexpr std::uint32_t kSharedBytes = 1U << 20;
  static constexpr std::uint64_t kVariableBytes = 1U << 30;  // all of a kernel's global variables
  static constexpr std::uint64_t kHeapBytes = 64U << 20;     // for malloc in a kernel
};

// The shape of a grid, cluster or block, or a position in one.
struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
  bool operator==(const Dim3&) const = default;
};

struct KernelParameter {
  std::string name;
  std::string type;          // of one element, without the dot: "u64", "f32", "b8"
  std::uint32_t offset = 0;  // in KernelLaunch::parameters
  std::uint32_t bytes = 0;
  bool is_array = false;  // a structure passed by value
};

struct KernelInfo {
  std::string name;        // as in the file: "_ZN3app5scaleILi4EEEvPfi"
  std::string signature;   // demangled: "void app::scale<4>(float*, int)"
  std::string plain_name;  // "app::scale<4>"
  std::uint32_t line = 0;
  std::vector<KernelParameter> parameters;
  std::uint32_t parameter_bytes = 0;
  std::optional<Dim3> required_block;          // .reqntid
  std::optional<Dim3> max_block;               // .maxntid, which limits only the volume
  std::optional<Dim3> required_cluster;        // .reqnctapercluster
  std::optional<std::uint32_t> max_cluster;    // .maxclusterrank
  bool explicit_cluster = false;               // .explicitcluster
  bool blocks_are_clusters = false;            // .blocksareclusters: a launch's grid counts clusters
  std::optional<std::uint32_t> max_registers;  // .maxnreg
  std::optional<std::uint32_t> min_blocks;     // .minnctapersm

  // One line for a list of kernels: "ring(u64, u32)".
  std::string describe() const;
};

struct PtxSyntax;

// Cheap to copy. Every function that can fail throws PtxError.
class PtxModule {
 public:
  static PtxModule load(const std::string& path);
  static PtxModule parse(std::string text, std::string file_name);

  const std::vector<KernelInfo>& kernels() const;

  // Takes a mangled name, a signature, or a plain name with or without its namespace and template arguments.
  // An empty name means the only kernel. The error for no match or several lists the candidates.
  const KernelInfo& kernel(std::string_view name) const;

  const std::string& file_name() const;
  const PtxSyntax& syntax() const { return *syntax_; }

 private:
  explicit PtxModule(std::shared_ptr<const PtxSyntax> syntax) : syntax_(std::move(syntax)) {}

  std::shared_ptr<const PtxSyntax> syntax_;
};

}  // namespace cbar
