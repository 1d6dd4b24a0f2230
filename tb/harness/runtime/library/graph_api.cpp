// The runtime's calls that build, change and launch graphs. A node's handle is its number, from 1.
#include <bit>

#include "tb/harness/runtime/library/graph.h"
#include "tb/harness/runtime/library/registry.h"

namespace cbar::cuda {
namespace {

using enum Error;

// cudaKernelNodeParams
struct KernelNode {
  const void* stub = nullptr;
  Dim3 grid;
  Dim3 block;
  unsigned shared_bytes = 0;
  void** arguments = nullptr;
  void** extra = nullptr;
};

// cudaMemsetParams
struct FillNode {
  Lines to;
  std::uint32_t value = 0;
  unsigned element_bytes = 0;
  Extent elements;
};

// cudaMemcpy3DParms
struct CopyNode {
  struct End {
    const void* array = nullptr;
    Size x = 0;
    Size y = 0;
    Size z = 0;
    Lines lines;
    Extent slice;

    Lines of_slice(Size depth) const {
      return {lines.address + x + (y + (z + depth) * slice.height) * lines.pitch, lines.pitch};
    }
  };

  End from;
  End to;
  Extent extent;
  Size depth = 0;
};

// cudaHostNodeParams
struct HostNode {
  void (*function)(void*) = nullptr;
  void* argument = nullptr;
};

// Empty if the parameters are not valid.
GraphNode node_of(const KernelNode& node) {
  const Kernel kernel = registered_kernel(node.stub);
  std::string parameters;
  if (pack_parameters(parameters, kernel, node.arguments, node.extra) != kSuccess) return {};
  return [=](Stream stream) {
    return call(Launch{kernel, stream, node.grid, node.block, node.shared_bytes}, parameters).error;
  };
}

GraphNode node_of(const FillNode& node) {
  if (node.element_bytes > sizeof node.value || !std::has_single_bit(node.element_bytes)) return {};
  return [node](Stream stream) {
    return fill(node.to, bytes_of(node.value).substr(0, node.element_bytes),
                {node.elements.width * node.element_bytes, node.elements.height}, stream);
  };
}

GraphNode node_of(const CopyNode& node) {
  if (node.from.array != nullptr || node.to.array != nullptr) return {};
  return [node](Stream stream) {
    Error error = kSuccess;
    for (Size depth = 0; depth < node.depth && error == kSuccess; ++depth) {
      error = copy(node.to.of_slice(depth), node.from.of_slice(depth), node.extent, stream);
    }
    return error;
  };
}

GraphNode node_of(const HostNode& node) {
  return [node](Stream stream) { return call_back(stream, node.function, node.argument); };
}

Error add(Size* handle, GraphNodes* graph, GraphNode node) {
  if (graph == nullptr || !node) return noted(kInvalidValue);
  graph->push_back(std::move(node));
  return noted(give(handle, graph->size()));
}

template <class Node>
Error add(Size* handle, GraphNodes* graph, const Node* node) {
  return add(handle, graph, node != nullptr ? node_of(*node) : GraphNode{});
}

}  // namespace

extern "C" {

Error cudaStreamBeginCapture(Stream stream) { return noted(ask(BeginCapture{stream})); }
Error cudaStreamEndCapture(Stream stream, GraphNodes** graph) { return noted(end_capture(stream, graph)); }

Error cudaGraphCreate(GraphNodes** graph) { return noted(give(graph, new GraphNodes)); }
Error cudaGraphClone(GraphNodes** copy, const GraphNodes* graph) { return noted(copy_graph(copy, graph)); }
[[gnu::alias("cudaGraphClone")]] decltype(cudaGraphClone) cudaGraphInstantiate, cudaGraphInstantiateWithFlags;
Error cudaGraphLaunch(const GraphNodes* graph, Stream stream) { return noted(launch_graph(graph, stream)); }
Error cudaGraphDestroy(const GraphNodes* graph) {
  delete graph;
  return kSuccess;
}
[[gnu::alias("cudaGraphDestroy")]] decltype(cudaGraphDestroy) cudaGraphExecDestroy;

Error cudaGraphAddKernelNode(Size* handle, GraphNodes* graph, const Size*, Size, const KernelNode* node) {
  return add(handle, graph, node);
}
Error cudaGraphAddMemsetNode(Size* handle, GraphNodes* graph, const Size*, Size, const FillNode* node) {
  return add(handle, graph, node);
}
Error cudaGraphAddMemcpyNode(Size* handle, GraphNodes* graph, const Size*, Size, const CopyNode* node) {
  return add(handle, graph, node);
}
Error cudaGraphAddHostNode(Size* handle, GraphNodes* graph, const Size*, Size, const HostNode* node) {
  return add(handle, graph, node);
}
Error cudaGraphAddEmptyNode(Size* handle, GraphNodes* graph) {
  return add(handle, graph, [](Stream) { return kSuccess; });
}

Error cudaGraphGetNodes(const GraphNodes* graph, Size* handles, Size* count) {
  if (graph == nullptr || count == nullptr) return noted(kInvalidValue);
  for (Size i = 0; handles != nullptr && i < *count; ++i) handles[i] = i < graph->size() ? i + 1 : 0;
  return give(count, handles != nullptr ? std::min(*count, graph->size()) : graph->size());
}

Error cudaGraphExecKernelNodeSetParams(GraphNodes* graph, Size handle, const KernelNode* node) {
  const GraphNode changed = node != nullptr ? node_of(*node) : GraphNode{};
  return noted(graph == nullptr || handle - 1 >= graph->size() || !changed ? kInvalidValue
                                                                           : give(&(*graph)[handle - 1], changed));
}

// Any change succeeds.
Error cudaGraphExecUpdate(GraphNodes* runnable, const GraphNodes* graph, std::array<Size, 3>* outcome) {
  return noted(graph == nullptr ? kInvalidValue : std::max(give(outcome, {}), give(runnable, *graph)));
}

}  // extern "C"

}  // namespace cbar::cuda
