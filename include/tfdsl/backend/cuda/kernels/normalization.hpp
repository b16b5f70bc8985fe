#pragma once

// Layer and RMS normalisation. A row's normal form is `(x - mean) * factor`.

#include "tfdsl/backend/cuda/kernels/reduce.hpp"

namespace tfdsl::detail {
namespace gpu {

/// It writes each row's mean and factor to `spreads`, or else the result. With `upstream`, and with
/// n the normal form and g = upstream * scale, that is `factor * (g - mean(g) - n * mean(g n))`.
inline constexpr Source normalize_source{"normalize_rows", team_source, R"cuda(
KERNEL void normalize_rows(int threads, I rows, I width, const T* input, const T* scale, T epsilon,
                           bool centers, const T* offset, const T* upstream, T* output,
                           T* spreads) {
  const Team team(threads, rows, width);
  const T* x = input + team.row * width;
  T* y = output + team.row * width;
  const auto average = [&](auto term) { return team.sum(term) / T(width); };
  const T mean = centers ? average([&](I k) { return x[k]; }) : T(0);
  const T factor = 1 / sqrt(average([&](I k) { return (x[k] - mean) * (x[k] - mean); }) + epsilon);
  const auto normal = [&](I k) { return (x[k] - mean) * factor; };
  if (spreads != nullptr) {
    if (!team.leads()) return;
    spreads[2 * team.row] = mean;
    spreads[2 * team.row + 1] = factor;
    return;
  }
  if (upstream == nullptr) {
    team.for_each(
        [&](I k) { y[k] = fma(normal(k), scale[k], offset != nullptr ? offset[k] : T(0)); });
    return;
  }
  const auto g = [&](I k) { return upstream[team.row * width + k] * scale[k]; };
  const T level = centers ? average(g) : T(0);
  const T tilt = average([&](I k) { return unless_zero(g(k), g(k) * normal(k)); });
  team.for_each([&](I k) {
    const T rest = g(k) - level - unless_zero(tilt, normal(k) * tilt);
    y[k] = unless_zero(rest, factor * rest);
  });
}
)cuda"};

inline constexpr Source norm_sums_source{"sum_norm_gradients", "", R"cuda(
KERNEL void sum_norm_gradients(const T* x, const T* upstream, const T* spreads, I rows, I width,
                               I piece, T* sums) {
  const I part = thread_number() / width, column = thread_number() % width;
  if (part >= (rows + piece - 1) / piece) return;
  T scale = 0, offset = 0;
  for (I row = part * piece; row < smaller((part + 1) * piece, rows); ++row) {
    const I at = row * width + column;
    if (upstream[at] == 0) continue;
    scale += upstream[at] * ((x[at] - spreads[2 * row]) * spreads[2 * row + 1]);
    offset += upstream[at];
  }
  sums[2 * part * width + column] = scale;
  sums[(2 * part + 1) * width + column] = offset;
}
)cuda"};

template <class T>
void launch_norm(const NormRows<T>& job, const void* offset, const void* upstream, T* output,
                 void* spreads) {
  launch_rows(normalize_source, data_type<T>, job.rows, job.width, job.input, job.scale,
              Bits::of(job.epsilon), job.centers, offset, upstream, output, spreads);
}

}  // namespace gpu

template <class T>
void normalize_rows(On<Cuda> /*device*/, const NormRows<T>& job, const T* offset, T* output) {
  gpu::launch_norm(job, offset, nullptr, output, nullptr);
}

template <class T>
void normalize_gradient_rows(On<Cuda> /*device*/, const NormRows<T>& job, const T* upstream,
                             T* gradient, T* sums) {
  constexpr Index piece = 32;
  const Index parts = divide_up(job.rows, piece);
  const gpu::Room spreads(2 * job.rows * Index{sizeof(T)});
  const gpu::Room partial(parts * 2 * job.width * Index{sizeof(T)});
  gpu::launch_norm(job, nullptr, nullptr, gradient, spreads.data());
  gpu::launch(gpu::norm_sums_source, {data_type<T>, 2 * job.rows * job.width}, parts * job.width,
              job.input, upstream, spreads.data(), job.rows, job.width, piece, partial.data());
  gpu::add_up(data_type<T>, partial.data(), sums, parts, 2 * job.width);
  // Last, since `gradient` may be `upstream`.
  gpu::launch_norm(job, nullptr, upstream, gradient, nullptr);
}

}  // namespace tfdsl::detail
