// CUDA graphs that are chains.

#include <cuda_runtime_api.h>

#include "kernel.hpp"

using namespace emulated;

namespace {

/// A node's handle is its position, counted from 1.
using Chain = std::vector<Node>;

Chain& chain_of(void* graph) { return *static_cast<Chain*>(graph); }

Node node_of(const cudaKernelNodeParams* node) {
  return {static_cast<const Kernel*>(node->func)
              ->launch(node->gridDim, node->blockDim, node->kernelParams)};
}

Node node_of(void* graph) {
  Node whole{[copy = chain_of(graph)] {
    for (const Node& node : copy) node.work();
  }};
  for (const Node& node : chain_of(graph)) whole.cluster = std::max(whole.cluster, node.cluster);
  return whole;
}

cudaError_t append(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* before,
                   std::size_t count, Node added) {
  Chain& chain = chain_of(graph);
  require(chain.empty() ? count == 0
                        : count == 1 && std::bit_cast<std::size_t>(*before) == chain.size(),
          "a node that does not follow the last");
  chain.push_back(std::move(added));
  *node = std::bit_cast<cudaGraphNode_t>(chain.size());
  return cudaSuccess;
}

/// An update keeps the cluster dimensions. It succeeds, but a kernel that needs others then leaves
/// its result unwritten.
cudaError_t replace(cudaGraphExec_t graph, cudaGraphNode_t node, Node next) {
  if (!emulated_controls.updates_nodes) return cudaErrorInvalidValue;
  ++emulated_controls.node_updates;
  Node& old = chain_of(graph).at(std::bit_cast<std::size_t>(node) - 1);
  old.work = next.cluster == old.cluster ? std::move(next.work) : [] {};
  return cudaSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  *graph = reinterpret_cast<cudaGraph_t>(new Chain);
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete &chain_of(graph);
  return cudaSuccess;
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* before, std::size_t count,
                                   const cudaKernelNodeParams* parameters) {
  return append(node, graph, before, count, node_of(parameters));
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* before, std::size_t count,
                                       cudaGraph_t child) {
  return append(node, graph, before, count, node_of(child));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  *executable = reinterpret_cast<cudaGraphExec_t>(new Chain(chain_of(graph)));
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete &chain_of(executable);
  return cudaSuccess;
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  return replace(executable, node, node_of(parameters));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaGraph_t child) {
  return replace(executable, node, node_of(child));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  ++emulated_controls.graph_launches;
  device().submit(stream, node_of(executable).work);
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  require(!std::exchange(reinterpret_cast<Stream*>(stream)->is_capturing, true),
          "a capture within a capture");
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = reinterpret_cast<cudaGraph_t>(
      new Chain(std::exchange(*reinterpret_cast<Stream*>(stream), {}).captured));
  return cudaSuccess;
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
