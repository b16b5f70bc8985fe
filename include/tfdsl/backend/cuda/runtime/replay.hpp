#pragma once

// Commands as a CUDA graph. The host code of a step runs each time, so counts, schedules and random
// streams advance. Only the nodes whose arguments have changed since the last time are touched.

#include <algorithm>
#include <memory>
#include <vector>

#include "tfdsl/backend/cuda/runtime/command.hpp"

namespace tfdsl::detail::gpu {

struct DestroyGraph {
  void operator()(cudaGraph_t graph) const { succeeded(cudaGraphDestroy(graph)); }
  void operator()(cudaGraphExec_t graph) const { succeeded(cudaGraphExecDestroy(graph)); }
};
using GraphTemplate = std::unique_ptr<std::remove_pointer_t<cudaGraph_t>, DestroyGraph>;

/// What a command would launch. `spare` is a stream with no work.
inline GraphTemplate captured(const Command& command, cudaStream_t spare) {
  constexpr const char* doing = "capturing a graph";
  check(cudaStreamBeginCapture(spare, cudaStreamCaptureModeRelaxed), doing);
  cudaGraph_t graph = nullptr;
  try {
    command.run(spare);
  } catch (...) {
    if (succeeded(cudaStreamEndCapture(spare, &graph))) DestroyGraph()(graph);
    throw;
  }
  check(cudaStreamEndCapture(spare, &graph), doing);
  return GraphTemplate(graph);
}

/// A chain of commands, with the graph that was made for them.
class Replay {
 public:
  [[nodiscard]] bool suits(const std::vector<Command>& commands) const {
    return std::ranges::equal(commands, commands_, &Command::is_like);
  }

  /// Says whether the graph had to be built anew. Unless this is new, it must suit the commands.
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
  using Executable = std::unique_ptr<std::remove_pointer_t<cudaGraphExec_t>, DestroyGraph>;

  static constexpr const char* doing = "building a graph";

  struct KernelNode {
    explicit KernelNode(const Command& command)
        : pointers(command.arguments.pointers()),
          parameters{command.kernel, command.blocks, block_threads, 0, pointers.data(), nullptr} {}

    PoolVector<void*> pointers;
    cudaKernelNodeParams parameters;
  };

  bool update(cudaGraphExec_t executable, const std::vector<Command>& commands,
              cudaStream_t spare) {
    for (std::size_t i = 0; i < commands.size(); ++i) {
      if (commands[i] == commands_[i]) continue;
      if (commands[i].library != nullptr) {
        const GraphTemplate child = captured(commands[i], spare);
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
        const GraphTemplate child = captured(commands[i], spare);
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
  GraphTemplate template_;
  Executable executable_;
};

/// The graphs for the last few sets of kernels and shapes, the latest first.
class RecentReplays {
 public:
  Replay& for_commands(const std::vector<Command>& commands) {
    auto found = std::ranges::find_if(all_, [&](const Replay& own) { return own.suits(commands); });
    if (found == all_.end()) {
      if (all_.size() == most) all_.pop_back();
      found = all_.emplace(all_.end());
    }
    std::rotate(all_.begin(), found, found + 1);
    return all_.front();
  }

 private:
  static constexpr std::size_t most = 16;

  std::vector<Replay> all_;
};

/// A step is cut into stretches by what cannot wait for its end: a copy to or from the host.
struct Recording {
  std::vector<Command> pending;
  std::vector<RecentReplays> stretches;
  std::size_t next = 0;
  Index builds = 0;
  Index launches = 0;

  void send(cudaStream_t stream, cudaStream_t spare) {
    if (pending.empty()) return;
    try {
      if (next == stretches.size()) stretches.emplace_back();
      Replay& replay = stretches[next++].for_commands(pending);
      builds += replay.prepare(pending, spare) ? 1 : 0;
      replay.launch(stream);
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
