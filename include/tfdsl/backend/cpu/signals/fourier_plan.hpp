#pragma once

// The discrete Fourier transform of any length, on `Value`s that are numbers, or packets with one
// signal in each lane.

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <type_traits>
#include <utility>

#include "tfdsl/backend/cpu/simd/packet.hpp"
#include "tfdsl/storage/pool.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

template <class Value>
struct Pair {
  Value re;
  Value im;

  template <class T>
  static Pair of(const Pair<T>& number) {
    if constexpr (std::is_same_v<T, Value>) {
      return number;
    } else {
      return {splat(number.re), splat(number.im)};
    }
  }

  [[nodiscard]] Pair swapped() const { return {im, re}; }

  friend Pair operator+(Pair a, Pair b) { return {a.re + b.re, a.im + b.im}; }
  friend Pair operator-(Pair a, Pair b) { return {a.re - b.re, a.im - b.im}; }
  friend Pair operator*(Pair a, Pair b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
};

/// `exp(-2 pi i k / count)` for each `k`, as products from two short tables.
template <class T>
PoolVector<Pair<T>> roots_of_unity(Index count) {
  const auto root = [count](Index k) {
    const double angle =
        -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(count);
    return Pair<double>{std::cos(angle), std::sin(angle)};
  };
  const auto step = static_cast<Index>(std::sqrt(static_cast<double>(count)));
  PoolVector<Pair<double>> fine;
  for (Index k = 0; k < step; ++k) fine.push_back(root(k));
  PoolVector<Pair<T>> roots;
  roots.reserve(static_cast<std::size_t>(count + step));
  for (Index first = 0; first < count; first += step) {
    const Pair<double> coarse = root(first);
    for (const Pair<double>& each : fine) {
      const Pair<double> both = coarse * each;
      roots.push_back({static_cast<T>(both.re), static_cast<T>(both.im)});
    }
  }
  return roots;
}

/// Stockham's algorithm, for a length with small factors. Any other length becomes a convolution,
/// by transforms of a power of 2 (Bluestein, 1970).
template <class T>
class FourierPlan {
 public:
  explicit FourierPlan(Index length) : length_(length), size_(length) {
    Index rest = length;
    while (rest > 1 && radix_of(rest) > 0) rest /= radix_of(rest);
    if (rest > 1)
      size_ = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(2 * length - 1)));
    roots_ = roots_of_unity<T>(size_);
    if (size_ != length_) make_chirp();
  }

  /// The elements that `run` needs at each of its two pointers.
  [[nodiscard]] Index room() const { return size_; }

  /// Transforms the first `length` of `x`. It returns one of the two, which then holds the result.
  template <class Value>
  Pair<Value>* run(Pair<Value>* x, Pair<Value>* spare) const {
    using Z = Pair<Value>;
    if (size_ == length_) return stockham(x, spare);
    const Pair<T>* const chirp = chirp_.data();
    const Pair<T>* const kernel = kernel_.data();
    for (Index k = 0; k < size_; ++k) x[k] = k < length_ ? x[k] * Z::of(chirp[k]) : Z{};
    if (stockham(x, spare) == spare) std::swap(x, spare);
    // With the two parts swapped before and after, a transform is its inverse.
    for (Index k = 0; k < size_; ++k) x[k] = (x[k] * Z::of(kernel[k])).swapped();
    x = stockham(x, spare);
    for (Index k = 0; k < length_; ++k) x[k] = x[k].swapped() * Z::of(chirp[k]);
    return x;
  }

 private:
  static constexpr Index largest_radix = 13;

  /// 0 if it has no small factor.
  static Index radix_of(Index length) {
    for (const Index radix : {4, 2, 3, 5, 7, 11, 13}) {
      if (length % radix == 0) return radix;
    }
    return 0;
  }

  void make_chirp() {
    const PoolVector<Pair<T>> halves = roots_of_unity<T>(2 * length_);
    const auto count = static_cast<std::size_t>(size_);
    const T share = 1 / static_cast<T>(size_);
    kernel_.resize(count);
    for (Index k = 0, square = 0; k < length_; square = (square + 2 * k++ + 1) % (2 * length_)) {
      const Pair<T> each = chirp_.emplace_back(halves[static_cast<std::size_t>(square)]);
      kernel_[static_cast<std::size_t>(k)] =
          kernel_[static_cast<std::size_t>(size_ - k) % count] = {share * each.re,
                                                                  -share * each.im};
    }
    PoolVector<Pair<T>> spare(count);
    if (stockham(kernel_.data(), spare.data()) == spare.data()) kernel_.swap(spare);
  }

  /// Each pass turns `stride` interleaved transforms into `radix` times as many shorter ones.
  template <class Z>
  Z* stockham(Z* x, Z* y) const {
    for (Index stride = 1; stride < size_; std::swap(x, y)) {
      const Index radix = radix_of(size_ / stride);
      const Index gap = size_ / radix;
      for (Index first = 0; first < gap; first += stride) {
        if (radix == 4) {
          by_four(x + first, y + 4 * first, first, stride);
        } else if (radix == 2) {
          by_two(x + first, y + 2 * first, first, stride);
        } else {
          by_any(radix, x + first, y + radix * first, first, stride);
        }
      }
      stride *= radix;
    }
    return x;
  }

  template <class Z>
  [[gnu::always_inline]] void by_four(const Z* x, Z* y, Index turn, Index stride) const {
    const Pair<T>* const roots = roots_.data();
    const Index gap = size_ / 4;
    const Z once = Z::of(roots[turn]);
    const Z twice = Z::of(roots[2 * turn]);
    const Z thrice = Z::of(roots[3 * turn]);
    for (const Z* const end = x + stride; x != end; ++x, ++y) {
      const Z even = x[0] + x[2 * gap];
      const Z odd = x[gap] + x[3 * gap];
      const Z a = x[0] - x[2 * gap];
      const Z b = x[gap] - x[3 * gap];
      y[0] = even + odd;
      y[stride] = Z{a.re + b.im, a.im - b.re} * once;
      y[2 * stride] = (even - odd) * twice;
      y[3 * stride] = Z{a.re - b.im, a.im + b.re} * thrice;
    }
  }

  template <class Z>
  void by_two(const Z* x, Z* y, Index turn, Index stride) const {
    const Index gap = size_ / 2;
    const Z once = Z::of(roots_.data()[turn]);
    for (const Z* const end = x + stride; x != end; ++x, ++y) {
      y[0] = x[0] + x[gap];
      y[stride] = (x[0] - x[gap]) * once;
    }
  }

  /// For an odd radix. Outputs `k` and `radix - k` share their products, of the sums and
  /// differences of such pairs.
  template <class Z>
  void by_any(Index radix, const Z* x, Z* y, Index turn, Index stride) const {
    const Pair<T>* const roots = roots_.data();
    const Index gap = size_ / radix;
    const Index pairs = (radix - 1) / 2;
    Z twiddles[largest_radix];
    for (Index k = 1; k < radix; ++k) twiddles[k] = Z::of(roots[k * turn]);
    for (const Z* const end = x + stride; x != end; ++x, ++y) {
      y[0] = x[0];
      for (Index j = 1; j < radix; ++j) y[0] = y[0] + x[j * gap];
      for (Index k = 1; k <= pairs; ++k) {
        Z a = x[0];
        Z b{};
        for (Index j = 1, power = k; j <= pairs; ++j, power += power + k < radix ? k : k - radix) {
          const Z root = Z::of(roots[power * gap]);
          const Z sum = x[j * gap] + x[(radix - j) * gap];
          const Z difference = x[j * gap] - x[(radix - j) * gap];
          a = a + Z{sum.re * root.re, sum.im * root.re};
          b = b + Z{difference.re * root.im, difference.im * root.im};
        }
        y[k * stride] = Z{a.re - b.im, a.im + b.re} * twiddles[k];
        y[(radix - k) * stride] = Z{a.re + b.im, a.im - b.re} * twiddles[radix - k];
      }
    }
  }

  Index length_;
  /// That of the transforms that it runs.
  Index size_;
  PoolVector<Pair<T>> roots_;
  /// `exp(-pi i k^2 / length)`, and the transform of its conjugate.
  PoolVector<Pair<T>> chirp_;
  PoolVector<Pair<T>> kernel_;
};

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
