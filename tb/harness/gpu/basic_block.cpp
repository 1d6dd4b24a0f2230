#include "tb/harness/gpu/basic_block.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "sc_models/ports/ids.h"

namespace cbar {

unsigned pipe_interval(IssuePipe pipe, const GpuConfig& config) {
  const std::array intervals = {0U,
                                config.integer_interval,
                                config.integer_interval,
                                config.double_interval,
                                config.sfu_interval * config.schedulers,
                                config.access_interval,
                                config.branch_interval};
  return intervals[index(pipe)];
}

unsigned BasicBlock::add(const MachineInstruction& instruction) {
  nodes_.push_back({instruction});
  return size() - 1;
}

void BasicBlock::follow(unsigned first, unsigned second, unsigned cycles) {
  nodes_[second].edges.push_back({first, cycles});
}

void BasicBlock::use(unsigned writer, unsigned reader, bool as_guard) {
  nodes_[reader].edges.push_back({writer, as_guard ? config_->guard_latency : 0, true});
}

void BasicBlock::delay(unsigned instruction, unsigned spared) {
  std::vector<bool> exempt(size());
  std::vector<bool> behind(size());
  exempt[spared] = behind[instruction] = true;
  for (unsigned i = size(); i-- > 0;) {
    for (const Edge& edge : nodes_[i].edges) exempt[edge.from] = exempt[edge.from] || (exempt[i] && edge.is_result);
  }
  for (unsigned i = 0; i < size(); ++i) {
    for (const Edge& edge : nodes_[i].edges) behind[i] = behind[i] || behind[edge.from];
    if (!exempt[i] && !behind[i]) follow(i, instruction);
  }
}

// A marked result is awaited, so its latency counts only as `expected`. Others take longer to reach another pipe.
unsigned BasicBlock::cycles(const Edge& edge, const Node& node, bool expected) const {
  const MachineInstruction& writer = nodes_[edge.from].instruction;
  if (!edge.is_result) return edge.cycles;
  if (writer.mark != 0) return expected ? writer.latency : 1;
  return writer.latency + edge.cycles + (writer.pipe != node.instruction.pipe ? config_->forward_latency : 0);
}

// Of the instructions that could issue first, that with the longest way to go does.
std::vector<unsigned> BasicBlock::order() {
  // Only `delay` makes edges that point back, and the second pass sees those.
  for (unsigned pass = 0; pass < 2; ++pass) {
    for (unsigned i = size(); i-- > 0;) {
      for (const Edge& edge : nodes_[i].edges) {
        unsigned& height = nodes_[edge.from].height;
        height = std::max(height, nodes_[i].height + cycles(edge, nodes_[i], true));
      }
    }
  }
  std::vector<unsigned> chosen;
  std::vector<Cycle> issued(size(), kNever);
  std::array<Cycle, index(IssuePipe::kEither)> free{};
  for (Cycle now = 0; chosen.size() < size(); ++now) {
    std::tuple<Cycle, unsigned, unsigned> best{kNever, 0, 0};
    for (unsigned i = 0; i < size(); ++i) {
      if (issued[i] != kNever) continue;
      Cycle ready = std::max(now, free[index(nodes_[i].instruction.pipe)]);
      for (const Edge& edge : nodes_[i].edges) {
        if (issued[edge.from] == kNever) ready = kNever;
        if (ready == kNever) break;
        ready = std::max(ready, issued[edge.from] + cycles(edge, nodes_[i], true));
      }
      best = std::min(best, {ready, ~nodes_[i].height, i});
    }
    const Node& node = nodes_[chosen.emplace_back(std::get<2>(best))];
    now = issued[chosen.back()] = std::get<0>(best);
    free[index(node.instruction.pipe)] = now + pipe_interval(node.instruction.pipe, *config_);
  }
  return chosen;
}

std::vector<std::uint32_t> BasicBlock::issue(std::vector<MachineInstruction>& code) {
  // Sums go to the pipe that has less to do.
  const auto users = [&](IssuePipe pipe) {
    return std::ranges::count(nodes_, pipe, [](const Node& node) { return node.instruction.pipe; });
  };
  for (Node& node : nodes_) {
    if (node.instruction.pipe != IssuePipe::kEither) continue;
    const bool integer = users(IssuePipe::kInteger) < users(IssuePipe::kMultiply);
    node.instruction.pipe = integer ? IssuePipe::kInteger : IssuePipe::kMultiply;
  }
  std::vector<std::uint32_t> places(size());
  std::vector<Cycle> issued(size());
  Cycle next = 0;
  Cycle done = 0;
  for (const unsigned i : order()) {
    const Node& node = nodes_[i];
    issued[i] = next;
    for (const Edge& edge : node.edges) issued[i] = std::max(issued[i], issued[edge.from] + cycles(edge, node, false));
    if (issued[i] > next) code.back().stall += issued[i] - next;
    places[i] = code.size();
    code.push_back(node.instruction);
    next = issued[i] + node.instruction.stall;
    if (node.instruction.mark == 0 && !node.instruction.in_order) {
      done = std::max(done, issued[i] + node.instruction.latency);
    }
  }
  // The next block takes all unmarked results for granted.
  if (done > next) code.back().stall += done - next;
  nodes_.clear();
  return places;
}

}  // namespace cbar
