#pragma once

// Discrete Fourier transforms, on the CPU only, scaled as in NumPy: an inverse divides by the
// length. Any length takes O(n log n) time. float16 and bfloat16 give `std::complex<float>`.

#include <complex>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/complex.hpp"
#include "tfdsl/ops/signal/fourier.hpp"

namespace tfdsl {

/// `Device` can run Fourier transforms, which only `Cpu` can.
template <class Device>
concept DeviceHasFourierTransforms = std::is_same_v<Device, Cpu>;

namespace detail {

/// Along each of `axes`.
template <class T>
Value<Spectrum<T>, Cpu> transformed_along(const char* op, const Value<T, Cpu>& x, Axes axes,
                                          bool is_inverse) {
  auto y = cast_value<Spectrum<T>>(x);
  for (int axis = x.extents.rank; axis-- > 0;) {
    if (!has_axis(axes, axis)) continue;
    y = along_axis(y, axis, [&](const auto& rows) {
      return transformed<Spectrum<T>>(op, rows, x.extents[axis], x.extents[axis], is_inverse);
    });
  }
  return y;
}

/// The axis that a transform of real numbers halves: the last that is named.
template <class S, int... Axis>
inline constexpr int halved_axis =
    wrap_axis(static_cast<int>(extents_of(-1, Axis...).back()), S::rank);

constexpr Index halved_code(Index code) {
  return is_static_code(code) ? code / 2 + 1 : dynamic_code;
}
constexpr Index doubled_code(Index code) {
  return is_static_code(code) ? 2 * std::max<Index>(code - 1, 0) : dynamic_code;
}

template <int... Axis, class T, class S>
auto complex_transform(const char* op, const Tensor<T, S>& x, bool is_inverse) {
  return Access::tensor<Normal<S>>(
      transformed_along(op, Access::value(x), axes_of<S, Axis...>, is_inverse));
}

template <int... Axis, class T, class S>
auto real_transform(const char* op, const Tensor<T, S>& x) {
  constexpr int axis = halved_axis<S, Axis...>;
  const Index length = x.dim(axis);
  const auto half = along_axis(cast_value<Real<T>>(Access::value(x)), axis, [&](const auto& rows) {
    return transformed<Spectrum<T>>(op, rows, length, length / 2 + 1, false);
  });
  return Access::tensor<Resized<S, axis, halved_code(codes<S>[axis])>>(
      transformed_along(op, half, axes_of<S, Axis...> & ~axis_bit(axis), false));
}

/// `Code` is that of the `length`.
template <Index Code, int... Axis, class T, class S>
auto inverse_real_transform(const char* op, const Tensor<T, S>& x, Index length) {
  constexpr int axis = halved_axis<S, Axis...>;
  const auto half =
      transformed_along(op, Access::value(x), axes_of<S, Axis...> & ~axis_bit(axis), true);
  return Access::tensor<Resized<S, axis, Code>>(along_axis(
      half, axis, [&](const auto& rows) { return from_half_spectrum(op, rows, length); }));
}

/// To the even length that has that many bins.
template <int... Axis, class T, class S>
auto inverse_real_transform(const char* op, const Tensor<T, S>& x) {
  constexpr int axis = halved_axis<S, Axis...>;
  return inverse_real_transform<doubled_code(codes<S>[axis]), Axis...>(op, x,
                                                                       2 * (x.dim(axis) - 1));
}

}  // namespace detail

/// The discrete Fourier transform along the last axis, unscaled, on the CPU only.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1>
auto fft(const Tensor<T, S, Device>& x) {
  return detail::complex_transform<-1>("fft", x, false);
}

/// The inverse of `fft`, along the last axis. It divides by the length.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1>
auto ifft(const Tensor<T, S, Device>& x) {
  return detail::complex_transform<-1>("ifft", x, true);
}

/// The first `N / 2 + 1` bins of `fft`. The others are their conjugates.
template <OneOf<FloatTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1>
auto rfft(const Tensor<T, S, Device>& x) {
  return detail::real_transform<-1>("rfft", x);
}

/// The inverse of `rfft`, for an even length.
template <OneOf<ComplexTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1>
auto irfft(const Tensor<T, S, Device>& x) {
  return detail::inverse_real_transform<-1>("irfft", x);
}

/// For any length. Bins beyond it are dropped, and those that are missing are 0.
template <Index Length, OneOf<ComplexTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1> && (Length >= 1)
auto irfft(const Tensor<T, S, Device>& x) {
  return detail::inverse_real_transform<Length, -1>("irfft", x, Length);
}

template <OneOf<ComplexTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1>
auto irfft(const Tensor<T, S, Device>& x, IndexType auto length) {
  return detail::inverse_real_transform<detail::dynamic_code, -1>("irfft", x,
                                                                  detail::to_index(length));
}

/// The discrete Fourier transform along the last two axes.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 2>
auto fft2(const Tensor<T, S, Device>& x) {
  return detail::complex_transform<-2, -1>("fft2", x, false);
}

/// The inverse of `fft2`, along the last two axes. It divides by the product of their sizes.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 2>
auto ifft2(const Tensor<T, S, Device>& x) {
  return detail::complex_transform<-2, -1>("ifft2", x, true);
}

/// The `fft2` of real numbers, with only the first `N / 2 + 1` bins of the last axis.
template <OneOf<FloatTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 2>
auto rfft2(const Tensor<T, S, Device>& x) {
  return detail::real_transform<-2, -1>("rfft2", x);
}

template <OneOf<ComplexTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 2>
auto irfft2(const Tensor<T, S, Device>& x) {
  return detail::inverse_real_transform<-2, -1>("irfft2", x);
}

/// `length` is that of the axis that was halved.
template <OneOf<ComplexTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 2>
auto irfft2(const Tensor<T, S, Device>& x, IndexType auto length) {
  return detail::inverse_real_transform<detail::dynamic_code, -2, -1>("irfft2", x,
                                                                      detail::to_index(length));
}

/// The discrete Fourier transform along the given axes, or along all of them.
template <int... Axis, OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1> && AxesInRange<S, Axis...> &&
           NoAxisRepeated<S, Axis...>
auto fftn(const Tensor<T, S, Device>& x) {
  return detail::complex_transform<Axis...>("fftn", x, false);
}

/// The inverse of `fftn`, along the given axes or all of them. It divides by the product of their
/// sizes.
template <int... Axis, OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1> && AxesInRange<S, Axis...> &&
           NoAxisRepeated<S, Axis...>
auto ifftn(const Tensor<T, S, Device>& x) {
  return detail::complex_transform<Axis...>("ifftn", x, true);
}

/// The `fftn` of real numbers, along the given axes or all of them. The last of those axes keeps
/// only its first `N / 2 + 1` bins.
template <int... Axis, OneOf<FloatTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1> && AxesInRange<S, Axis...> &&
           NoAxisRepeated<S, Axis...>
auto rfftn(const Tensor<T, S, Device>& x) {
  return detail::real_transform<Axis...>("rfftn", x);
}

template <int... Axis, OneOf<ComplexTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1> && AxesInRange<S, Axis...> &&
           NoAxisRepeated<S, Axis...>
auto irfftn(const Tensor<T, S, Device>& x) {
  return detail::inverse_real_transform<Axis...>("irfftn", x);
}

/// `length` is that of the axis that was halved.
template <int... Axis, OneOf<ComplexTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1> && AxesInRange<S, Axis...> &&
           NoAxisRepeated<S, Axis...>
auto irfftn(const Tensor<T, S, Device>& x, IndexType auto length) {
  return detail::inverse_real_transform<detail::dynamic_code, Axis...>("irfftn", x,
                                                                       detail::to_index(length));
}

/// The real spectrum of a signal that is its own conjugate mirror image, from its first half.
template <OneOf<ComplexTypes> T, class S, class Device, IndexType... Length>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1> && (sizeof...(Length) <= 1)
auto hfft(const Tensor<T, S, Device>& x, Length... length) {
  const auto y = tfdsl::irfft(tfdsl::conj(x), length...);
  return y * y.dim(-1);
}

/// The inverse of `hfft`: `conj(rfft(x)) / N`, for a last axis of size `N`.
template <OneOf<FloatTypes> T, class S, class Device>
  requires DeviceHasFourierTransforms<Device> && RankAtLeast<S, 1>
auto ihfft(const Tensor<T, S, Device>& x) {
  return tfdsl::conj(tfdsl::rfft(x)) / x.dim(-1);
}

}  // namespace tfdsl
