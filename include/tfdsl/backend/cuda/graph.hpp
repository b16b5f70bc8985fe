#pragma once

#include <concepts>
#include <functional>

#include "tfdsl/backend/cuda/context.hpp"

namespace tfdsl::cuda {

/// Sends the work of a step to the GPU as one CUDA graph, which saves the cost of each launch:
///
///     cuda::Graph graph;
///     for (int step = 0; step < steps; ++step) graph([&] { minimize_with(adam, loss, model); });
///
/// The step's C++ runs every time, so it means just what it does without a graph. A graph is kept
/// for each of the last 16 sets of kernels and shapes, and any other step builds a new one.
class Graph {
 public:
  /// Calls `step()`, launches the GPU work that it queued as one graph, and returns its result.
  template <std::invocable Step>
  decltype(auto) operator()(Step&& step) {
    Scope scope(recording_);
    if constexpr (std::is_void_v<std::invoke_result_t<Step>>) {
      std::invoke(std::forward<Step>(step));
      scope.end();
    } else {
      std::invoke_result_t<Step> result = std::invoke(std::forward<Step>(step));
      scope.end();
      if constexpr (std::is_reference_v<decltype(result)>) {
        return static_cast<decltype(result)>(result);
      } else {
        return result;
      }
    }
  }

  /// One for each step, and one more for each copy to or from the host within a step.
  [[nodiscard]] Index launch_count() const { return recording_.launches; }
  /// How many of those launches could not reuse a graph.
  [[nodiscard]] Index build_count() const { return recording_.builds; }

 private:
  class Scope {
   public:
    explicit Scope(detail::gpu::Recording& recording)
        : is_open_(detail::gpu::Locked()->begin(recording)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    /// A step that throws has still done what came before, and its own error is the one to report.
    ~Scope() {
      try {
        end();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      }
    }

    void end() {
      if (std::exchange(is_open_, false)) detail::gpu::Locked()->end();
    }

   private:
    bool is_open_;
  };

  detail::gpu::Recording recording_;
};

}  // namespace tfdsl::cuda
