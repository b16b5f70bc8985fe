#pragma once

// ONNX's NonMaxSuppression.

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include "tfdsl/ops/creation.hpp"
#include "tfdsl/ops/to_device.hpp"

namespace tfdsl {
namespace detail {

/// Of two boxes, each as two opposite corners, or as its centre and its sides.
inline float intersection_over_union(const float* a, const float* b, bool are_centered) {
  float areas[] = {1, 1};
  float shared = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const auto ends = [&](const float* box) -> std::pair<float, float> {
      if (are_centered) return {box[axis] - box[axis + 2] / 2, box[axis] + box[axis + 2] / 2};
      return std::minmax(box[axis], box[axis + 2]);
    };
    const auto [a_low, a_high] = ends(a);
    const auto [b_low, b_high] = ends(b);
    areas[0] *= a_high - a_low;
    areas[1] *= b_high - b_low;
    shared *= std::max(std::min(a_high, b_high) - std::max(a_low, b_low), 0.0F);
  }
  return shared > 0 ? shared / (areas[0] + areas[1] - shared) : 0;
}

}  // namespace detail

namespace imported {

/// From boxes of [batch, count, 4] and scores of [batch, classes, count], the rows (sample, class,
/// box) of up to `most` boxes of each class, from the highest score down. A box is left out if its
/// score is not above `least_score`, or if it overlaps a better one by more than `most_overlap`.
/// It reads its inputs on the CPU.
template <class Boxes, class Scores, class Device>
  requires(Boxes::rank == 3 && Scores::rank == 3)
auto non_max_suppression(const Tensor<float, Boxes, Device>& boxes,
                         const Tensor<float, Scores, Device>& scores, Index most,
                         const Tensor<float, Shape<>, Device>& most_overlap,
                         const Tensor<float, Shape<>, Device>& least_score, bool are_centered) {
  const Index count = scores.dim(2);
  detail::check_same_sizes("non_max_suppression", detail::Access::value(boxes).extents,
                           detail::extents_of(scores.dim(0), count, 4));
  const std::vector<float> corners = boxes.to_vector();
  const std::vector<float> all = scores.to_vector();
  const float overlap = most_overlap.item();
  const float least = least_score.item();
  std::vector<Index> rows;
  for (Index list = 0; list < scores.dim(0) * scores.dim(1); ++list) {
    const Index sample = list / scores.dim(1);
    const float* const own = all.data() + list * count;
    const auto box = [&](Index position) {
      return corners.data() + 4 * (sample * count + position);
    };
    std::vector<Index> order(static_cast<std::size_t>(count));
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](Index position) { return !(own[position] > least); });
    std::ranges::sort(
        order, [&](Index a, Index b) { return own[a] > own[b] || (own[a] == own[b] && a < b); });
    std::vector<Index> kept;
    for (const Index next : order) {
      const auto hides = [&](Index better) {
        return detail::intersection_over_union(box(better), box(next), are_centered) > overlap;
      };
      if (std::ssize(kept) >= most || std::ranges::any_of(kept, hides)) continue;
      kept.push_back(next);
      rows.insert(rows.end(), {sample, list % scores.dim(1), next});
    }
  }
  return to<Device>(constant<Index, Shape<dynamic, 3>>(rows));
}

}  // namespace imported
}  // namespace tfdsl
