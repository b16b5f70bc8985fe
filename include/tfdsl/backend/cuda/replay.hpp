#pragma once

// Commands as a CUDA graph. The host code of a step runs each time, so counts, schedules and random
// streams advance. Only the nodes whose arguments have changed since the last time are touched.

#include <algorithm>
#include <memory>
#include <vector>

#include "tfdsl/backend/cuda/command.hpp"

namespace tfdsl::detail::gpu {

/// A chain of commands, with the graph that was last made for them.
class Replay {
 public:
  /// Says whether the graph had to be built anew. `spare` is a stream with no work.
  bool prepare(const std::vector<Command>& commands, cudaStream_t spare) {
    // If this throws, the next call finds no graph.
    Executable executable = std::move(executable_);
    const bool builds = !executable || !update(executable.get(), commands, spare);
    executable_ = builds ? build(commands, spare) : std::move(executable);
    return builds;
  }

  void launch(cudaStream_t stream) const {
    check(cudaGraphLaunch(executable_.get(), stream), "launching a graph");
  }

 private:
  struct Destroy {
    void operator()(cudaGraph_t graph) const { succeeded(cudaGraphDestroy(graph)); }
    void operator()(cudaGraphExec_t graph) const { succeeded(cudaGraphExecDestroy(graph)); }
  };
  using Template = std::unique_ptr<std::remove_pointer_t<cudaGraph_t>, Destroy>;
  using Executable = std::unique_ptr<std::remove_pointer_t<cudaGraphExec_t>, Destroy>;

  static constexpr const char* doing = "building a graph";

  struct KernelNode {
    explicit KernelNode(const Command& command)
        : pointers(command.arguments.pointers()),
          parameters{command.kernel, command.blocks, block_threads, 0, pointers.data(), nullptr} {}

    PoolVector<void*> pointers;
    cudaKernelNodeParams parameters;
  };

  static Template captured(const Command& command, cudaStream_t spare) {
    check(cudaStreamBeginCapture(spare, cudaStreamCaptureModeRelaxed), doing);
    cudaGraph_t graph = nullptr;
    try {
      command.run(spare);
    } catch (...) {
      if (succeeded(cudaStreamEndCapture(spare, &graph))) Destroy()(graph);
      throw;
    }
    check(cudaStreamEndCapture(spare, &graph), doing);
    return Template(graph);
  }

  bool update(cudaGraphExec_t executable, const std::vector<Command>& commands,
              cudaStream_t spare) {
    const auto are_alike = [](const Command& a, const Command& b) {
      return a.kernel == b.kernel && a.library == b.library;
    };
    if (!std::ranges::equal(commands, commands_, are_alike)) return false;
    for (std::size_t i = 0; i < commands.size(); ++i) {
      if (commands[i] == commands_[i]) continue;
      if (commands[i].library != nullptr) {
        const Template child = captured(commands[i], spare);
        if (!succeeded(cudaGraphExecChildGraphNodeSetParams(executable, nodes_[i], child.get())))
          return false;
      } else {
        const KernelNode node(commands[i]);
        if (!succeeded(cudaGraphExecKernelNodeSetParams(executable, nodes_[i], &node.parameters)))
          return false;
      }
      commands_[i] = commands[i];
    }
    return true;
  }

  Executable build(const std::vector<Command>& commands, cudaStream_t spare) {
    cudaGraph_t graph = nullptr;
    check(cudaGraphCreate(&graph, 0), doing);
    template_.reset(graph);
    commands_ = commands;
    nodes_.assign(commands.size(), nullptr);
    for (std::size_t i = 0; i < commands.size(); ++i) {
      const cudaGraphNode_t* before = i > 0 ? &nodes_[i - 1] : nullptr;
      const std::size_t count = i > 0 ? 1 : 0;
      if (commands[i].library != nullptr) {
        const Template child = captured(commands[i], spare);
        check(cudaGraphAddChildGraphNode(&nodes_[i], graph, before, count, child.get()), doing);
      } else {
        const KernelNode node(commands[i]);
        check(cudaGraphAddKernelNode(&nodes_[i], graph, before, count, &node.parameters), doing);
      }
    }
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph, 0), doing);
    return Executable(executable);
  }

  std::vector<Command> commands_;
  /// They belong to the template.
  std::vector<cudaGraphNode_t> nodes_;
  Template template_;
  Executable executable_;
};

/// A step is cut into stretches by what cannot wait for its end: a copy to or from the host.
struct Recording {
  std::vector<Command> pending;
  std::vector<Replay> stretches;
  std::size_t next = 0;
  Index builds = 0;
  Index launches = 0;

  void send(cudaStream_t stream, cudaStream_t spare) {
    if (pending.empty()) return;
    try {
      if (next == stretches.size()) stretches.emplace_back();
      builds += stretches[next].prepare(pending, spare) ? 1 : 0;
      stretches[next++].launch(stream);
    } catch (...) {
      // The host has gone on as if they had run.
      for (const Command& command : std::exchange(pending, {})) command.run(stream);
      throw;
    }
    ++launches;
    pending.clear();
  }
};

}  // namespace tfdsl::detail::gpu
