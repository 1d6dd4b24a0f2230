#include "tb/harness/runtime/library/graph.h"

#include <map>
#include <mutex>

namespace cbar::cuda {
namespace {

// The host functions of open captures, by the graph and the node that stand for them in the device.
struct HostNodes {
  std::mutex turn;
  std::map<std::pair<Graph, std::uint64_t>, GraphNode> nodes;
};

HostNodes& host_nodes() {
  static HostNodes only;
  return only;
}

}  // namespace

Error capture_on_host(Stream stream, GraphNode node) {
  const Reply place = call(CaptureEmptyNode{stream});
  const std::lock_guard lock(host_nodes().turn);
  host_nodes().nodes[{Graph{place.values[0]}, place.values[1]}] = std::move(node);
  return place.error;
}

Error call_back(Stream stream, void (*function)(void*), void* argument) {
  const Error error = ask(Synchronize{stream});
  if (error == Error::kSuccess) function(argument);
  if (error != Error::kCaptureUnsupported) return error;
  return capture_on_host(stream, [=](Stream in) { return call_back(in, function, argument); });
}

Error end_capture(Stream stream, GraphNodes** graph) {
  const Reply captured = call(EndCapture{stream});
  if (captured.error != Error::kSuccess || graph == nullptr) return std::max(captured.error, Error::kInvalidValue);
  const Graph handle{captured.values[0]};
  const std::lock_guard lock(host_nodes().turn);
  *graph = new GraphNodes;
  for (std::uint64_t node = 0; node < captured.values[1]; ++node) {
    const auto on_host = host_nodes().nodes.extract({handle, node});
    (*graph)->push_back(on_host ? on_host.mapped() : [=](Stream in) { return ask(LaunchNode{in, handle, node}); });
  }
  return Error::kSuccess;
}

Error copy_graph(GraphNodes** copy, const GraphNodes* graph) {
  return copy == nullptr || graph == nullptr ? Error::kInvalidValue : give(copy, new GraphNodes(*graph));
}

Error launch_graph(const GraphNodes* graph, Stream stream) {
  if (graph == nullptr) return Error::kInvalidValue;
  for (const GraphNode& node : *graph) {
    if (const Error error = node(stream); error != Error::kSuccess) return error;
  }
  return Error::kSuccess;
}

}  // namespace cbar::cuda
