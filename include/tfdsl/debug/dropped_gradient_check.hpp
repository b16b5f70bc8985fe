#pragma once

#include "tfdsl/core/tape/observer.hpp"
#include "tfdsl/core/tape/tape.hpp"

namespace tfdsl {

/// While it lives, `item`, `at`, `to_vector` and `values` on its thread throw a `ValueError` for a
/// tensor that is being differentiated, since no gradient flows through what they give. To read one
/// on purpose, read `stop_gradient(x)`.
class DroppedGradientCheck final : detail::Observer {
 public:
  DroppedGradientCheck() = default;

 private:
  void hand_over(const char* method, const detail::Array& array) const override {
    if (!detail::is_tracked(array)) return;
    detail::fail<ValueError>(
        "{}: a tensor of sizes {} is being differentiated, and no gradient flows through plain "
        "numbers. Index it as x[i], or read stop_gradient(x)",
        method, detail::Sizes{array.extents});
  }

  void before(const detail::OpRun& /*op*/) const override {}
  void after(const detail::OpRun& /*op*/, detail::Arrays /*outputs*/) const override {}
};

}  // namespace tfdsl
