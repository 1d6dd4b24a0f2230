// One kernel and everything that it can call, decoded once and ready to run.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tb/harness/ptx/module.h"
#include "tb/harness/ptx/step.h"

namespace cbar {

struct CudaLine {
  std::string file;
  std::uint32_t line = 0;
  bool or_later = false;  // for a call that -G inlined, and to which it gave no line

  bool operator==(const CudaLine&) const = default;
};

// Where an instruction came from.
struct SourceLocation {
  std::string ptx_file;
  std::uint32_t ptx_line = 0;
  std::string text;            // the instruction, on one line
  std::vector<CudaLine> cuda;  // empty without -lineinfo or -G; then the calls that inlined it, the outermost last
};

// A variable of a module in global or constant space.
struct ModuleVariable {
  std::string name;           // as in the file
  std::uint64_t address = 0;  // in global memory, for a constant too
  std::uint64_t bytes = 0;
};

// Puts all of a module's variables into `memory`, where a host can change them. Kernels that are linked afterwards use
// these. Throws PtxError.
std::vector<ModuleVariable> load_variables(const PtxModule& module, GlobalMemory& memory);

struct PtxCode;

// Cheap to copy. A PC is below size(), which is below 2^24.
class KernelProgram {
 public:
  // Puts the module variables that the kernel uses into `memory`, unless another kernel of the file already has.
  // Throws PtxError for an instruction that the kernel can reach and cbar cannot run.
  KernelProgram(const PtxModule& module, const KernelInfo& kernel, GlobalMemory& memory);

  const KernelInfo& kernel() const;
  std::uint32_t size() const;
  std::uint32_t register_slots() const;

  // A block's whole shared memory. As on the GPU, the first KiB is reserved and the variables follow.
  std::uint32_t shared_bytes(std::uint32_t dynamic_bytes) const;
  static constexpr std::uint32_t kReservedSharedBytes = 1024;

  SourceLocation place(std::uint32_t pc) const;
  std::vector<std::string> cuda_files() const;

  // A shared offset in words: "full+8".
  std::string describe_shared(std::uint32_t offset) const;

  // Moves the data of a copy that a warp of `block` issued.
  std::optional<ExecutionFault> land(const AsyncCopy& copy, const BlockEnvironment& block) const;

  const PtxCode& code() const { return *code_; }

 private:
  std::shared_ptr<const PtxCode> code_;
};

}  // namespace cbar
