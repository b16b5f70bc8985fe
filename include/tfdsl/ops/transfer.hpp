#pragma once

#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl::detail {

template <class T, class To, class From>
struct Transfer {
  static constexpr const char* name = "to";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;

  static Value<T, To> forward(const Value<T, From>& x) { return Value<T, To>::from(x); }

  static bool to_batch(Batch& batch) { return batch.stretch(); }

  static void backward(Backward& pass) {
    pass.give(0, run(Transfer<T, From, To>{}, Value<T, To>{pass.gradient()}));
  }
};

template <class To, class T, class From>
Value<T, To> transferred(const Value<T, From>& x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else {
    return run(Transfer<T, To, From>{}, x);
  }
}

}  // namespace tfdsl::detail
