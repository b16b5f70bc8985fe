#pragma once

// How an optimizer that spans several processes takes part in a step. Such an optimizer has a
// `tfdsl_share()`, and may be the `inner` of others. For any other, all of this does nothing.

#include <cstddef>

#include "tfdsl/storage/array.hpp"

namespace tfdsl::detail {

struct Replicas {
  struct Alone {
    void offer(std::size_t /*position*/, const Array& /*gradient*/) const {}
    void meet() const {}
  };

  /// What spans a step. It is offered each gradient as that becomes ready, and must `meet` the
  /// other processes before the optimizer is called.
  template <class Optimizer>
  static auto join(Optimizer& optimizer, [[maybe_unused]] bool is_wrapped = false) {
    if constexpr (requires { optimizer.tfdsl_share(); }) {
      return optimizer.tfdsl_share().join(is_wrapped);
    } else if constexpr (requires { optimizer.inner; }) {
      return join(optimizer.inner, true);
    } else {
      return Alone{};
    }
  }

  /// For a wrapper that decides by its gradients whether to call `optimizer`. The gradients of a
  /// batch of the weight 0 are never read, so they have no say.
  template <class Optimizer>
  static bool everywhere(Optimizer& optimizer, bool holds) {
    if constexpr (requires { optimizer.tfdsl_weight(); }) {
      holds = holds || optimizer.tfdsl_weight() == 0;
    }
    if constexpr (requires { optimizer.tfdsl_share(); }) {
      return optimizer.tfdsl_share().everywhere(holds);
    } else if constexpr (requires { optimizer.inner; }) {
      return everywhere(optimizer.inner, holds);
    } else {
      return holds;
    }
  }
};

/// A function that calls `inner`, as a wrapper that `Replicas` sees through.
template <class Optimizer, class Step>
struct AroundMinimizer : Step {
  Optimizer& inner;
};

}  // namespace tfdsl::detail
