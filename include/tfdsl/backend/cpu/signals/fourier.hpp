#pragma once

// Fourier transforms of rows. Several rows go side by side, one in each lane of a packet.

#include <algorithm>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/signals/fourier_plan.hpp"
#include "tfdsl/backend/cpu/threads.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// `to[column * to_stride + row] = from[row * from_stride + column]`.
template <class T>
void transpose_lanes(const T* from, Index from_stride, Index rows, Index columns, T* to,
                     Index to_stride) {
  constexpr Index side = lane_count<T>;
  for (Index row = 0; row < rows; row += side) {
    for (Index column = 0; column < columns; column += side) {
      const T* const corner = from + row * from_stride + column;
      T* const image = to + column * to_stride + row;
      if (row + side <= rows && column + side <= columns) {
        transpose_square(corner, from_stride, image, to_stride);
        continue;
      }
      for (Index i = 0; i < std::min(side, rows - row); ++i) {
        for (Index k = 0; k < std::min(side, columns - column); ++k) {
          image[k * to_stride + i] = corner[i * from_stride + k];
        }
      }
    }
  }
}

template <class T>
class RowTransform {
 public:
  explicit RowTransform(const Fourier<T>& job)
      : job_(job),
        is_halved_(job.input.is_real && job.length % 2 == 0 &&
                   job.output.count <= job.length / 2 + 1),
        length_(is_halved_ ? job.length / 2 : job.length),
        plan_(length_) {
    if (is_halved_) roots_ = roots_of_unity<T>(job.length);
  }

  void run() const {
    // Empty lanes cost no time but that of their memory, which counts once it is past the cache.
    const bool fills_lanes = job_.rows >= (plan_.room() <= 4096 ? 2 : lane_count<T> / 2 + 1);
    fills_lanes ? run_in<Lanes<T>>() : run_in<T>();
  }

 private:
  template <class Value>
  void run_in() const {
    constexpr Index lanes = sizeof(Value) / sizeof(T);  // NOLINT(bugprone-sizeof-expression)
    const Index room = plan_.room() + 1;
    parallel_for(divide_up(job_.rows, lanes), grain_for(4 * lanes * room),
                 [&](Index begin, Index end) {
                   const Scratch<T> scratch(4 * lanes * room);
                   auto* const x = reinterpret_cast<Pair<Value>*>(scratch.data());
                   for (Index group = begin; group < end; ++group)
                     run_group(group * lanes, x, x + room);
                 });
  }

  template <class Value>
  void run_group(Index row, Pair<Value>* x, Pair<Value>* spare) const {
    using Z = Pair<Value>;
    constexpr Index lanes = sizeof(Value) / sizeof(T);  // NOLINT(bugprone-sizeof-expression)
    const Index rows = std::min(lanes, job_.rows - row);
    const Index given = job_.input.count * (job_.input.is_real ? 1 : 2);
    const Index wanted = job_.output.count * (job_.output.is_real ? 1 : 2);
    const bool has_gaps = job_.input.is_real && !is_halved_;
    std::fill(x + (has_gaps || rows < lanes ? 0 : given / 2), x + length_, Z{});
    transpose_lanes(job_.input.data + row * given, given, rows, given, reinterpret_cast<T*>(x),
                    has_gaps ? 2 * lanes : lanes);
    // The inverse is the conjugate of the transform of the conjugate.
    if (job_.is_inverse && !job_.input.is_real) {
      for (Index k = 0; k < job_.input.count; ++k) x[k].im = Value{} - x[k].im;
    }
    Z* y = plan_.run(x, spare);
    if (is_halved_) y = whole_spectrum(y, y == x ? spare : x);
    if (job_.is_inverse || job_.scale != 1) {
      const Z scale = Z::of(Pair<T>{job_.scale, job_.is_inverse ? -job_.scale : job_.scale});
      for (Index k = 0; k < job_.output.count; ++k) y[k] = {y[k].re * scale.re, y[k].im * scale.im};
    }
    // NOLINTNEXTLINE(readability-suspicious-call-argument): the lanes are its columns
    transpose_lanes(reinterpret_cast<const T*>(y), job_.output.is_real ? 2 * lanes : lanes, wanted,
                    rows, job_.output.data + row * wanted, wanted);
  }

  /// `z` is the transform of `even + i odd`, for the samples at even and odd places. Their own
  /// transforms are its parts that are and are not their conjugate mirror images.
  template <class Z>
  Z* whole_spectrum(const Z* z, Z* y) const {
    const Z half = Z::of(Pair<T>{0.5, 0.5});
    for (Index k = 0; k <= length_; ++k) {
      const Z a = z[k < length_ ? k : 0];
      const Z b = z[k > 0 ? length_ - k : 0];
      const Z even{a.re + b.re, a.im - b.im};
      const Z odd{a.im + b.im, b.re - a.re};
      const Z both = k < length_ ? even + odd * Z::of(roots_.data()[k]) : even - odd;
      y[k] = {both.re * half.re, both.im * half.im};
    }
    return y;
  }

  const Fourier<T>& job_;
  /// Whether each two real samples are taken for one complex number.
  bool is_halved_;
  Index length_;
  FourierPlan<T> plan_;
  PoolVector<Pair<T>> roots_;
};

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

template <class T>
void fourier_rows(On<Cpu> /*device*/, const Fourier<T>& job) {
  cpu::RowTransform<T>(job).run();
}

}  // namespace tfdsl::detail
