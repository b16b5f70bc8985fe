#pragma once

// Normalising each row along the last axis. With float16 and bfloat16, the scale and the offset may
// be `float`.

#include <span>

#include "tfdsl/core/tape/composite.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/checks.hpp"
#include "tfdsl/ops/reshape.hpp"

namespace tfdsl {
namespace detail {

inline void check_epsilon(const char* op, double epsilon) {
  if (holds_nan(epsilon) || epsilon < 0)
    fail<ValueError>("{}: epsilon must not be negative, but is {}", op, epsilon);
}

/// The inputs are `x`, the scale, and perhaps the offset.
template <class T, class Device>
struct RowNorm {
  using V = Value<T, Device>;
  const char* name;
  bool centers;
  T epsilon;

  void explain(const Listener& tell) const { tell(op::RowNorm{centers, epsilon}); }

  [[nodiscard]] V forward(std::span<const V> inputs) const {
    V result = V::make(name, inputs[0].extents);
    normalize_rows(V::on, job(inputs[0], inputs[1]), inputs.size() > 2 ? inputs[2].data() : nullptr,
                   result.writable());
    return result;
  }

  void differentiate(Backward& pass) const {
    const Extents& sizes = pass.input(0).extents;
    const T* upstream = static_cast<const T*>(pass.gradient().bytes());
    V gradient =
        pass.gradient().is_exclusive() ? V{pass.gradient().detached()} : V::make(name, sizes);
    const V sums = V::make(name, extents_of(2 * sizes.back()));
    normalize_gradient_rows(V::on, job(V{pass.input(0)}, V{pass.input(1)}), upstream,
                            gradient.writable(), sums.writable());
    if (pass.wants(0)) pass.give(0, std::move(gradient));
    if (pass.wants(1))
      pass.give(1, sums.copy_of(name, slice_layout(sums.extents, 0, 0, sizes.back())));
    if (pass.wants(2))
      pass.give(2, sums.copy_of(name, slice_layout(sums.extents, 0, sizes.back(), sizes.back())));
  }

  [[nodiscard]] V compose(std::span<const V> inputs) const {
    using P = Recorded<T, Device>;
    const Extents& sizes = inputs[0].extents;
    const auto mean = [&](const V& rows) {
      return P{sum_to(rows, sizes.with(sizes.rank - 1, 1))} /
             P::number(static_cast<T>(sizes.back()));
    };
    const P x = centers ? P{inputs[0]} - mean(inputs[0]) : P{inputs[0]};
    const P y =
        x / (mean(x * x) + P::number(epsilon)).template call<formula::Sqrt>("sqrt") * P{inputs[1]};
    return inputs.size() > 2 ? y + P{inputs[2]} : y;
  }

 private:
  [[nodiscard]] NormRows<T> job(const V& x, const V& scale) const {
    return {x.data(),         scale.data(), x.extents.count(0, x.extents.rank - 1),
            x.extents.back(), epsilon,      centers};
  }
};

template <class T, class Device, class U, class... Offset>
Value<T, Device> row_normalized(const char* op, bool centers, double epsilon,
                                const Value<T, Device>& x, const Value<U, Device>& scale,
                                const Offset&... offset) {
  using C = Compute<T>;
  check_channels(op, x.extents, "scale", scale.extents);
  (check_channels(op, x.extents, "offset", offset.extents), ...);
  check_epsilon(op, epsilon);
  const Value<C, Device> inputs[] = {cast_value<C>(x), cast_value<C>(scale),
                                     cast_value<C>(offset)...};
  return cast_value<T>(
      run_composite(RowNorm<C, Device>{op, centers, static_cast<C>(epsilon)}, inputs));
}

template <class S, class... Vectors>
inline constexpr bool are_last_dimension = (is_last_dimension<S, Vectors> && ...);

}  // namespace detail

/// Each of `Vectors` has one dimension, which agrees with the last of `S`.
template <class S, class... Vectors>
concept EachHasOneValuePerChannel = detail::are_last_dimension<S, Vectors...>;

/// `(x - mean) / sqrt(variance + epsilon) * scale + offset`.
template <OneOf<FloatTypes> T, class S, class Device, class U, class Scale, class Offset>
  requires OneOf<U, T, detail::Compute<T>> && EachHasOneValuePerChannel<S, Scale, Offset>
auto layer_norm(const Tensor<T, S, Device>& x, const Tensor<U, Scale, Device>& scale,
                const Tensor<U, Offset, Device>& offset, double epsilon = 1e-3) {
  using namespace detail;
  return Access::tensor<Normal<S>>(row_normalized("layer_norm", true, epsilon, Access::value(x),
                                                  Access::value(scale), Access::value(offset)));
}

/// `x / sqrt(mean(square(x)) + epsilon) * scale`.
template <OneOf<FloatTypes> T, class S, class Device, class U, class Scale>
  requires OneOf<U, T, detail::Compute<T>> && OneValuePerChannel<S, Scale>
auto rms_norm(const Tensor<T, S, Device>& x, const Tensor<U, Scale, Device>& scale,
              double epsilon = 1e-6) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      row_normalized("rms_norm", false, epsilon, Access::value(x), Access::value(scale)));
}

}  // namespace tfdsl
