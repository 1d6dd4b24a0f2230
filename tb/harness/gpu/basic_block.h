// The instructions of one basic block, and the order in which the assembler's list scheduler issues them.
#pragma once

#include <cstdint>
#include <vector>

#include "tb/harness/gpu/config.h"
#include "tb/harness/gpu/machine_code.h"

namespace cbar {

// The cycles for which an instruction holds its scheduler's pipe.
unsigned pipe_interval(IssuePipe pipe, const GpuConfig& config);

class BasicBlock {
 public:
  explicit BasicBlock(const GpuConfig& config) : config_(&config) {}

  unsigned size() const { return nodes_.size(); }

  // Instructions are numbered as they are added. Each can follow only earlier ones.
  unsigned add(const MachineInstruction& instruction);
  void follow(unsigned first, unsigned second, unsigned cycles = 1);
  void use(unsigned writer, unsigned reader, bool as_guard = false);

  // Makes an instruction follow all that it can, except those that lead to `spared`.
  void delay(unsigned instruction, unsigned spared);

  // Appends them with their stalls and empties the block. Returns the place of each, by its number.
  std::vector<std::uint32_t> issue(std::vector<MachineInstruction>& code);

 private:
  struct Edge {
    unsigned from = 0;
    unsigned cycles = 0;
    bool is_result = false;
  };

  struct Node {
    MachineInstruction instruction;
    std::vector<Edge> edges;
    unsigned height = 0;  // The cycles from its issue to the end of the block, at least.
  };

  unsigned cycles(const Edge& edge, const Node& node, bool expected) const;
  std::vector<unsigned> order();

  const GpuConfig* config_;
  std::vector<Node> nodes_;
};

}  // namespace cbar
