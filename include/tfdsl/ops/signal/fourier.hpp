#pragma once

// The op under every Fourier transform, along the last axis.

#include <algorithm>
#include <complex>
#include <type_traits>

#include "tfdsl/backend/cpu_fourier.hpp"
#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/ops/extra_creation.hpp"
#include "tfdsl/ops/slice.hpp"
#include "tfdsl/ops/transpose.hpp"

namespace tfdsl::detail {

/// The first `count` of `scale * sum(x[j] exp(-2 pi i j k / length))`, or with the other sign. If
/// `Out` is real, it takes the real parts. Its adjoint is the same op the other way round.
template <class In, class Out>
struct Dft {
  using R = Real<In>;
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;
  const char* name;
  Index length;
  Index count;
  bool is_inverse;
  R scale;

  [[nodiscard]] Value<Out, Cpu> forward(const Value<In, Cpu>& x) const {
    const int last = x.extents.rank - 1;
    auto y = Value<Out, Cpu>::make(name, x.extents.with(last, count));
    if (y.extents.count() == 0) return y;
    fourier_rows(
        x.on, Fourier<R>{{reinterpret_cast<const R*>(x.data()), x.extents[last], !is_complex<In>},
                         {reinterpret_cast<R*>(y.writable()), count, !is_complex<Out>},
                         x.extents.count(0, last),
                         length,
                         is_inverse,
                         scale});
    return y;
  }

  static bool to_batch(Batch& batch) { return batch.stretch(); }

  void backward(Backward& pass) const {
    const Dft<Out, In> adjoint{name, length, pass.input(0).extents.back(), !is_inverse, scale};
    pass.give(0, run(adjoint, Value<Out, Cpu>{pass.gradient()}));
  }
};

template <class T>
using Spectrum = std::complex<Real<T>>;

inline void check_length(const char* op, Index length) {
  if (length >= 1 && length <= max_elements) return;
  fail<ShapeError>("{}: the length of a transform must be in [1, 2^42], not {}", op, length);
}

/// `f(x)` for an `f` along the last axis, along `axis` instead.
template <class T, class F>
auto along_axis(const Value<T, Cpu>& x, int axis, const F& f) {
  Extents order;
  while (order.rank < x.extents.rank) order.push_back(order.rank);
  std::swap(order[axis], order[order.rank - 1]);
  return transposed(f(transposed(x, order)), order);
}

/// The first `count` of the transform of `x`, which is cut or padded to `length`.
template <class Out, class In>
Value<Out, Cpu> transformed(const char* op, const Value<In, Cpu>& x, Index length, Index count,
                            bool is_inverse) {
  check_length(op, length);
  const int last = x.extents.rank - 1;
  const Real<In> scale = is_inverse ? 1 / static_cast<Real<In>>(length) : 1;
  return run(Dft<In, Out>{op, length, count, is_inverse, scale},
             sliced(op, x, last, 0, std::min(length, x.extents[last])));
}

/// The real signal of `length` whose spectrum begins with `x`. A bin stands for its mirror image
/// too.
template <class R>
Value<R, Cpu> from_half_spectrum(const char* op, const Value<std::complex<R>, Cpu>& x,
                                 Index length) {
  check_length(op, length);
  const int last = x.extents.rank - 1;
  const Index bins = std::min(length / 2 + 1, x.extents[last]);
  const auto copies = tabulated<std::complex<R>, Cpu>(
      op, extents_of(bins), [&](Index bin) { return bin == 0 || 2 * bin == length ? 1.0 : 2.0; });
  return transformed<R>(op, mapped<formula::Multiply>(op, sliced(op, x, last, 0, bins), copies),
                        length, length, true);
}

}  // namespace tfdsl::detail
