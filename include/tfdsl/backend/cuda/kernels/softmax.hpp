#pragma once

#include "tfdsl/backend/cuda/kernels/team.hpp"

namespace tfdsl::detail {
namespace gpu {

enum class SoftmaxResult { softmax, logarithm, loss, loss_gradient };

inline constexpr Source softmax_source{"softmax_rows", team_source, R"cuda(
enum Result { softmax, logarithm, loss, loss_gradient };

KERNEL void softmax_rows(int threads, I rows, I classes, const T* logits, T* output, Result wanted,
                         const int64* labels, const T* upstream) {
  const Team team(threads, rows, classes);
  const T* x = logits + team.row * classes;
  const T largest = team.largest(-T(__uint_as_float(0x7F800000)), [&](I k) { return x[k]; });
  const T total = team.sum([&](I k) { return exp(x[k] - largest); });
  const int64 label = labels != nullptr ? labels[team.row] : -1;
  if (wanted == loss) {
    const T logit = uint64(label) < uint64(classes) ? x[label] : largest;
    if (team.leads()) output[team.row] = log(total) - (logit - largest);
    return;
  }
  T* y = output + team.row * classes;
  const T weight = wanted == loss_gradient ? upstream[team.row] : T(1);
  const T factor = weight / total, log_total = log(total);
  team.for_each([&](I k) {
    y[k] = wanted == logarithm ? x[k] - largest - log_total
                               : unless_zero(weight, exp(x[k] - largest) * factor - (k == label ? weight : T(0)));
  });
}
)cuda"};

/// `output` may be `upstream`.
inline constexpr Source softmax_gradient_source{"softmax_gradient", team_source, R"cuda(
KERNEL void softmax_gradient(int threads, I rows, I classes, const T* p, const T* upstream,
                             T* output, T scale) {
  const Team team(threads, rows, classes);
  const I row = team.row * classes;
  const auto times = [](T a, T b) { return unless_zero(a, unless_zero(b, a * b)); };
  const T mean = team.sum([&](I k) { return times(p[row + k], upstream[row + k]); });
  team.for_each([&](I k) { output[row + k] = times(p[row + k] * scale, upstream[row + k] - mean); });
}
)cuda"};

template <class T>
void launch_softmax(const SoftmaxRows<T>& job, SoftmaxResult wanted, const Index* labels = nullptr,
                    const T* upstream = nullptr) {
  launch_rows(softmax_source, data_type<T>, job.rows, job.classes, job.logits, job.output, wanted,
              labels, upstream);
}

}  // namespace gpu

template <class T>
void softmax_rows(On<Cuda> /*device*/, const SoftmaxRows<T>& job, bool logarithm) {
  gpu::launch_softmax(job, logarithm ? gpu::SoftmaxResult::logarithm : gpu::SoftmaxResult::softmax);
}

template <class T>
void softmax_gradient_rows(On<Cuda> /*device*/, const SoftmaxRows<T>& job, const T* upstream) {
  gpu::launch_rows(gpu::softmax_gradient_source, data_type<T>, job.rows, job.classes, job.logits,
                   upstream, job.output, gpu::Bits::of(T{1}));
}

template <class T>
void cross_entropy_rows(On<Cuda> /*device*/, const SoftmaxRows<T>& job, const Index* labels) {
  gpu::launch_softmax(job, gpu::SoftmaxResult::loss, labels);
}

template <class T>
void cross_entropy_gradient_rows(On<Cuda> /*device*/, const SoftmaxRows<T>& job,
                                 const Index* labels, const T* upstream) {
  gpu::launch_softmax(job, gpu::SoftmaxResult::loss_gradient, labels, upstream);
}

}  // namespace tfdsl::detail
