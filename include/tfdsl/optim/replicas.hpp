#pragma once

// How a minimizer that spans several processes takes part in a step. Such a minimizer has a
// `share()`; for any other, all of this does nothing.

#include <cstddef>

#include "tfdsl/storage/array.hpp"

namespace tfdsl::detail {

struct Replicas {
  struct Alone {
    void offer(std::size_t /*position*/, const Array& /*gradient*/) const {}
  };

  /// What is offered each gradient as it becomes ready. Behind a wrapper, which may change the
  /// gradients or hold them back, it could do nothing with them.
  template <class Optimizer>
  static auto open_step(Optimizer& minimizer) {
    if constexpr (requires { minimizer.share(); }) {
      return minimizer.share().open_step();
    } else {
      return Alone{};
    }
  }

  /// While its result lives, each process draws other numbers from the default generator.
  template <class Optimizer>
  static auto own_noise(Optimizer& minimizer) {
    if constexpr (requires { minimizer.share(); }) {
      return minimizer.share().own_noise();
    } else if constexpr (requires { minimizer.inner; }) {
      return own_noise(minimizer.inner);
    } else {
      return Alone{};
    }
  }

  /// For a wrapper that decides by its gradients whether to call `minimizer`.
  template <class Optimizer>
  static bool everywhere(Optimizer& minimizer, bool holds) {
    if constexpr (requires { minimizer.share(); }) {
      return minimizer.share().everywhere(holds);
    } else if constexpr (requires { minimizer.inner; }) {
      return everywhere(minimizer.inner, holds);
    } else {
      return holds;
    }
  }
};

}  // namespace tfdsl::detail
