#include "tb/harness/ptx/link/layout.h"

#include <algorithm>
#include <numeric>
#include <queue>

#include "tb/harness/ptx/isa/context.h"

namespace cbar {
namespace {

using Nodes = std::vector<std::uint32_t>;
constexpr std::uint32_t kNone = UINT32_MAX;

template <class Op, class Visit>
void for_each_successor(Op& op, Visit visit) {
  if (op.falls_through()) visit(op.next);
  for (auto& target : op.targets) visit(target);
}

// Names each node's component by its lowest node, or kNone if it cannot be reached. This is Tarjan's algorithm,
// without recursion because a function may be a million operations deep.
Nodes find_components(const PtxGraph& graph) {
  Nodes component(graph.size(), kNone);
  Nodes place(graph.size(), kNone);  // in `open`
  Nodes lowest(graph.size());
  Nodes open;
  std::vector<std::pair<std::uint32_t, std::size_t>> path;
  const auto enter = [&](std::uint32_t node) {
    place[node] = lowest[node] = open.size();
    open.push_back(node);
    path.emplace_back(node, 0);
  };
  for (enter(0); !path.empty();) {
    const auto [node, edge] = path.back();
    if (edge < graph[node].size()) {
      const std::uint32_t to = graph[node][edge];
      if (place[to] == kNone) {
        enter(to);
        continue;
      }
      if (component[to] == kNone) lowest[node] = std::min(lowest[node], lowest[to]);
      ++path.back().second;
      continue;
    }
    path.pop_back();
    if (lowest[node] != place[node]) continue;
    const auto members = open.begin() + place[node];
    const std::uint32_t name = *std::min_element(members, open.end());
    std::for_each(members, open.end(), [&](std::uint32_t member) { component[member] = name; });
    open.erase(members, open.end());
  }
  return component;
}

class Orderer {
 public:
  explicit Orderer(std::vector<PtxOp>& ops) : ops_(ops) {}

  // Orders `nodes` as if no edge led to the first of them.
  bool order(const Nodes& nodes, std::uint32_t depth) {
    if (depth > PtxLimits::kNesting) return false;
    const PtxGraph graph = subgraph(nodes, depth == 0);
    std::vector<bool> entered(nodes.size());
    entered[0] = true;
    for (const Nodes& component : ordered_components(graph)) {
      const Nodes& first_edges = graph[component[0]];
      if (component.size() == 1 && std::count(first_edges.begin(), first_edges.end(), component[0]) == 0) {
        sequence.push_back(nodes[component[0]]);
      } else {
        Nodes loop = component;
        const auto header = std::find_if(loop.begin(), loop.end(), [&](std::uint32_t node) { return entered[node]; });
        std::rotate(loop.begin(), header, header + 1);
        for (std::uint32_t& node : loop) node = nodes[node];
        if (!order_loop(loop, depth)) return false;
      }
      for (const std::uint32_t node : component) {
        for (const std::uint32_t to : graph[node]) entered[to] = true;
      }
    }
    return true;
  }

  Nodes sequence;

 private:
  PtxGraph subgraph(const Nodes& nodes, bool whole) {
    local_.resize(ops_.size(), kNone);
    for (std::uint32_t i = whole ? 0 : 1; i < nodes.size(); ++i) local_[nodes[i]] = i;
    PtxGraph graph(nodes.size());
    for (std::uint32_t i = 0; i < nodes.size(); ++i) {
      for_each_successor(ops_[nodes[i]], [&](std::uint32_t to) {
        if (local_[to] != kNone) graph[i].push_back(local_[to]);
      });
    }
    for (const std::uint32_t node : nodes) local_[node] = kNone;
    return graph;
  }

  // Lanes that go round by different edges have to meet first, so those edges get a common branch.
  bool order_loop(Nodes& loop, std::uint32_t depth) {
    const std::uint32_t header = loop[0];
    ops_[header].flags.starts_loop = true;
    std::vector<std::uint32_t*> edges;
    for (const std::uint32_t node : loop) {
      for_each_successor(ops_[node], [&](std::uint32_t& to) {
        if (to == header) edges.push_back(&to);
      });
    }
    if (edges.size() > 1) {
      for (std::uint32_t* edge : edges) *edge = ops_.size();
      loop.push_back(ops_.size());
      ops_.push_back({.run = run_branch,
                      .unit = InstructionClass::kBranch,
                      .effect = PtxEffect::kBranch,
                      .targets = {header},
                      .statement = ops_[header].statement,
                      .function = ops_[header].function});
    }
    return order(loop, depth + 1);
  }

  std::vector<PtxOp>& ops_;
  Nodes local_;
};

// Lanes that branch to an exit leave at once, as on the GPU, rather than wait there for the others.
void exit_early(std::vector<PtxOp>& ops) {
  for (PtxOp& op : ops) {
    if (op.run != run_branch) continue;
    const PtxOp& target = ops[op.targets[0]];
    if (target.request != StepKind::kExit || target.guarded()) continue;
    op.run = target.run;
    op.unit = target.unit;
    op.effect = target.effect;
    op.request = target.request;
    op.targets.clear();
  }
}

}  // namespace

std::vector<Nodes> ordered_components(const PtxGraph& graph) {
  const Nodes component = find_components(graph);
  std::vector<Nodes> members(graph.size());
  Nodes unplaced_edges(graph.size());
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    if (component[node] == kNone) continue;
    members[component[node]].push_back(node);
    for (const std::uint32_t to : graph[node]) unplaced_edges[component[to]] += component[to] != component[node];
  }
  std::vector<Nodes> result;
  std::priority_queue<std::uint32_t, Nodes, std::greater<>> ready;
  for (ready.push(0); !ready.empty();) {
    const std::uint32_t name = ready.top();
    ready.pop();
    for (const std::uint32_t node : members[name]) {
      for (const std::uint32_t to : graph[node]) {
        if (component[to] != name && --unplaced_edges[component[to]] == 0) ready.push(component[to]);
      }
    }
    result.push_back(std::move(members[name]));
  }
  return result;
}

bool order_for_reconvergence(PtxBody& body) {
  exit_early(body.ops);
  Nodes all(body.ops.size());
  std::iota(all.begin(), all.end(), 0);
  Orderer orderer(body.ops);
  if (!orderer.order(all, 0)) return false;

  Nodes new_pc(body.ops.size());
  std::vector<PtxOp> ordered;
  ordered.reserve(orderer.sequence.size());
  for (const std::uint32_t old_pc : orderer.sequence) {
    new_pc[old_pc] = ordered.size();
    ordered.push_back(std::move(body.ops[old_pc]));
  }
  for (PtxOp& op : ordered) {
    if (!op.falls_through()) op.next = 0;
    for_each_successor(op, [&](std::uint32_t& to) { to = new_pc[to]; });
  }
  body.ops = std::move(ordered);
  return true;
}

Nodes straight_runs(const PtxBody& body) {
  Nodes runs(body.ops.size());
  for (std::uint32_t pc = 0; pc < body.ops.size(); ++pc) {
    for_each_successor(body.ops[pc], [&](std::uint32_t to) {
      if (to != pc + 1 || !body.ops[pc].targets.empty()) runs[to] = to;
    });
  }
  std::partial_sum(runs.begin(), runs.end(), runs.begin(), [](auto a, auto b) { return std::max(a, b); });
  return runs;
}

void mark_unread_results(PtxBody& body) {
  std::vector<bool> is_read(body.register_rows.size());
  for (const PtxOp& op : body.ops) for_each_read(op, [&](PtxOperand operand) { is_read[operand.index] = true; });
  for (PtxOp& op : body.ops) {
    op.flags.unread = true;
    for_each_write(op, [&](PtxOperand operand) { op.flags.unread &= !is_read[operand.index]; });
  }
}

namespace {

// The PCs between which a register may be live.
struct Lifetime {
  std::uint32_t first = kNone;
  std::uint32_t last = 0;
  bool starts_defined = false;
};

std::vector<Lifetime> lifetimes(const PtxBody& body) {
  std::vector<Lifetime> lives(body.register_rows.size());
  Nodes loop_begin(body.ops.size());  // of the outermost loop around each operation
  Nodes loop_end(body.ops.size());
  for (std::uint32_t pc = 0; pc < body.ops.size(); ++pc) {
    const PtxOp& op = body.ops[pc];
    const auto touch = [&](PtxOperand operand, bool defines) {
      Lifetime& life = lives[operand.index];
      if (life.first == kNone) life = {pc, pc, defines};
      life.last = pc;
    };
    for_each_read(op, [&](PtxOperand operand) { touch(operand, false); });
    for_each_write(op, [&](PtxOperand operand) { touch(operand, !op.guarded()); });
    loop_begin[pc] = loop_end[pc] = pc;
    for_each_successor(op, [&](std::uint32_t to) {
      if (to > pc) return;
      std::fill(&loop_begin[to], &loop_begin[pc] + 1, to);
      std::fill(&loop_end[to], &loop_end[pc] + 1, pc);
    });
  }
  const Nodes runs = straight_runs(body);
  for (Lifetime& life : lives) {
    if (life.first == kNone || (life.starts_defined && runs[life.first] == runs[life.last])) continue;
    life = {loop_begin[life.first], loop_end[life.last]};
  }
  return lives;
}

}  // namespace

Nodes allocate_registers(const PtxBody& body, PtxRoutine& routine) {
  const std::vector<Lifetime> lives = lifetimes(body);
  std::vector<Nodes> born(body.ops.size());
  std::vector<Nodes> dying(body.ops.size());
  for (std::uint32_t number = kFixedRegisters; number < lives.size(); ++number) {
    if (lives[number].first == kNone) continue;
    born[lives[number].first].push_back(number);
    dying[lives[number].last].push_back(number);
  }
  Nodes places(lives.size());
  std::array<Nodes, 5> free;  // by size in rows
  for (std::uint32_t pc = 0; pc < body.ops.size(); ++pc) {
    for (const std::uint32_t number : born[pc]) {
      const unsigned rows = body.register_rows[number];
      if (free[rows].empty()) {
        places[number] = rows == 0 ? routine.predicates++ : std::exchange(routine.rows, routine.rows + rows);
      } else {
        places[number] = free[rows].back();
        free[rows].pop_back();
      }
    }
    for (const std::uint32_t number : dying[pc]) free[body.register_rows[number]].push_back(places[number]);
  }
  return places;
}

}  // namespace cbar
