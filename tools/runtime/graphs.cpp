#include <algorithm>

#include "tools/runtime/api.h"
#include "tools/runtime/copies.h"
#include "tools/runtime/launches.h"

namespace warpline::runtime {
namespace {

// A copy of a graph's nodes, each with the node that it came from.
using ReadyGraph = std::vector<std::pair<const Work*, Work>>;

struct KernelNode {
  const void* function;
  Dim3 grid;
  Dim3 block;
  unsigned dynamic_shared;
  void** arguments;
};

struct FillNode {
  void* pointer;
  size_t pitch;
  unsigned value;
  unsigned element;
  size_t width;
  size_t height;
};

struct HostNode {
  void (*function)(void*);
  void* data;
};

Status add_node(Work** node, Graph* graph, Work work) {
  return serve([&](Runtime&) {
    return graph != nullptr ? give(node, &graph->nodes.emplace_back(std::move(work))) : Status::InvalidValue;
  });
}

Status set_kernel(Work* node, const KernelNode* kernel) {
  return serve([&](Runtime& runtime) {
    if (node == nullptr) return Status::InvalidValue;
    return prepare_launch(runtime, kernel->function, {kernel->grid, kernel->block, kernel->dynamic_shared},
                          kernel->arguments, *node);
  });
}

ReadyGraph ready_from(const Graph& graph) {
  ReadyGraph ready;
  for (const Work& node : graph.nodes) ready.emplace_back(&node, node);
  return ready;
}

Work running(ReadyGraph ready) {
  return [ready = std::move(ready)] {
    Status status = Status::Success;
    for (auto node = ready.begin(); node != ready.end() && status == Status::Success; ++node) status = node->second();
    return status;
  };
}

template <typename Object>
Status destroy(const Object* object) {
  if (object == nullptr) return invalid_value();
  delete object;
  return accept();
}

}  // namespace

CUDA_FUNCTION(cudaGraphCreate, Graph** graph) { return answer(graph, new Graph); }
CUDA_FUNCTION(cudaGraphClone, Graph** clone, const Graph* graph) {
  if (graph == nullptr) return invalid_value();
  return answer(clone, new Graph(*graph));
}
CUDA_FUNCTION(cudaGraphDestroy, Graph* graph) { return destroy(graph); }
CUDA_FUNCTION(cudaGraphExecDestroy, ReadyGraph* ready) { return destroy(ready); }
CUDA_FUNCTION(cudaGraphInstantiate, ReadyGraph** ready, const Graph* graph) {
  if (graph == nullptr) return invalid_value();
  return answer(ready, new ReadyGraph(ready_from(*graph)));
}
CUDA_FUNCTION(cudaGraphInstantiateWithFlags, ReadyGraph** ready, const Graph* graph) {
  return cudaGraphInstantiate(ready, graph);
}
CUDA_FUNCTION(cudaGraphUpload) { return accept(); }

CUDA_FUNCTION(cudaGraphExecUpdate, ReadyGraph* ready, const Graph* graph, int* outcome) {
  if (ready == nullptr || graph == nullptr) return invalid_value();
  *ready = ready_from(*graph);
  return answer(outcome, 0);
}

CUDA_FUNCTION(cudaGraphLaunch, const ReadyGraph* ready, const void* stream) {
  if (ready == nullptr) return invalid_value();
  return serve([&](Runtime& runtime) { return runtime.enqueue(stream, running(*ready)); });
}

CUDA_FUNCTION(cudaGraphGetNodes, Graph* graph, Work** nodes, size_t* count) {
  if (graph == nullptr || count == nullptr) return invalid_value();
  *count = nodes == nullptr ? graph->nodes.size() : std::min(*count, graph->nodes.size());
  for (size_t i = 0; nodes != nullptr && i < *count; ++i) nodes[i] = &graph->nodes[i];
  return accept();
}

CUDA_FUNCTION(cudaGraphAddKernelNode, Work** node, Graph* graph, const void*, size_t, const KernelNode* kernel) {
  Work work;
  const Status status = set_kernel(&work, kernel);
  return status == Status::Success ? add_node(node, graph, work) : status;
}

CUDA_FUNCTION(cudaGraphKernelNodeSetParams, Work* node, const KernelNode* kernel) { return set_kernel(node, kernel); }

CUDA_FUNCTION(cudaGraphExecKernelNodeSetParams, ReadyGraph* ready, const Work* node, const KernelNode* kernel) {
  if (ready == nullptr) return invalid_value();
  const auto found = std::ranges::find(*ready, node, &ReadyGraph::value_type::first);
  return set_kernel(found != ready->end() ? &found->second : nullptr, kernel);
}

CUDA_FUNCTION(cudaGraphAddMemcpyNode, Work** node, Graph* graph, const void*, size_t, const Copy* copy) {
  return add_node(node, graph, copying(*copy));
}

CUDA_FUNCTION(cudaGraphAddMemcpyNode1D, Work** node, Graph* graph, const void*, size_t, void* to, const void* from,
              size_t size, CopyKind kind) {
  return add_node(node, graph, copying(linear_copy(to, from, size, kind)));
}

CUDA_FUNCTION(cudaGraphAddMemsetNode, Work** node, Graph* graph, const void*, size_t, const FillNode* fill) {
  if (fill->element != 1 && fill->element != 2 && fill->element != 4) return invalid_value();
  return add_node(
      node, graph,
      filling({fill->pointer, fill->pitch}, {fill->width * fill->element, fill->height}, fill->value, fill->element));
}

CUDA_FUNCTION(cudaGraphAddHostNode, Work** node, Graph* graph, const void*, size_t, const HostNode* call) {
  return add_node(node, graph, [host = *call] {
    host.function(host.data);
    return Status::Success;
  });
}

CUDA_FUNCTION(cudaGraphAddEmptyNode, Work** node, Graph* graph) { return add_node(node, graph, running({})); }

CUDA_FUNCTION(cudaGraphAddChildGraphNode, Work** node, Graph* graph, const void*, size_t, const Graph* child) {
  if (child == nullptr) return invalid_value();
  return add_node(node, graph, running(ready_from(*child)));
}

}  // namespace warpline::runtime
