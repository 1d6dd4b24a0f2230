// A graph as the program holds it. Its nodes run one after another in the order in which they were added, and a node
// can only depend on earlier ones.
#pragma once

#include <functional>
#include <vector>

#include "tb/harness/runtime/library/client.h"

namespace cbar::cuda {

using GraphNode = std::function<Error(Stream)>;
using GraphNodes = std::vector<GraphNode>;

// Adds what only the program can do to the graph that the stream is capturing.
Error capture_on_host(Stream stream, GraphNode node);

// Calls the function when the stream gets there, which it waits for. A stream that is being captured keeps the call.
Error call_back(Stream stream, void (*function)(void*), void* argument);

Error end_capture(Stream stream, GraphNodes** graph);
Error copy_graph(GraphNodes** copy, const GraphNodes* graph);
Error launch_graph(const GraphNodes* graph, Stream stream);

}  // namespace cbar::cuda
