#pragma once

#include "tfdsl/formula/activations.hpp"
#include "tfdsl/nn/losses.hpp"
#include "tfdsl/nn/losses/reduction.hpp"
#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/vector_norm.hpp"
#include "tfdsl/optim/settings.hpp"

namespace tfdsl {
namespace detail {

/// Each row over its length, which is raised to `least`.
template <class T, class S, class Device>
auto unit_rows(const char* op, const Tensor<T, S, Device>& x, double least) {
  using C = Compute<T>;
  const auto rows = cast_value<C>(Access::value(x));
  const auto lengths =
      mapped<formula::Maximum>(op, vector_norms(op, rows, axis_bit(S::rank - 1), 2),
                               formula::Number<C>{static_cast<C>(least)});
  return Access::tensor<Normal<S>>(mapped<formula::Divide>(op, rows, lengths));
}

namespace formula {

struct CosineEmbedding {
  static auto define(auto cosine, auto label, auto margin) {
    return select(zero < label, one - cosine, call<Relu>(cosine - margin));
  }
};

}  // namespace formula
}  // namespace detail

/// Of the vectors in the last axis: [..., N] twice gives [...]. Leading dimensions broadcast. A
/// length is raised to `epsilon`, so that a vector of zeros gives 0.
template <OneOf<FloatTypes> T, class A, class Device, class U, class B, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && RankAtLeast<A, 1> && RankAtLeast<B, 1> &&
           OneValuePerChannel<A, Shape<dimension<B, -1>>> && Broadcastable<A, B>
auto cosine_similarity(const Tensor<T, A, Device>& a, const Tensor<U, B, Other>& b,
                       double epsilon = 1e-8) {
  using namespace detail;
  constexpr const char* name = "cosine_similarity";
  optim::Require(name).not_negative("epsilon", epsilon);
  if (a.dim(-1) != b.dim(-1)) {
    fail<ShapeError>("{}: the lengths differ: {} and {}", name, Sizes{Access::value(a).extents},
                     Sizes{Access::value(b).extents});
  }
  auto left = unit_rows(name, a, epsilon);
  auto right = unit_rows(name, b, epsilon);
  return cast<T>(tfdsl::sum<-1>(lift<formula::Multiply>(name, left, right)));
}

/// For each pair of vectors: `1 - cosine` if its label is positive, and else `relu(cosine -
/// margin)`.
template <Reduction Kind = Reduction::mean, OneOf<FloatTypes> T, class A, class Device, class B,
          class Labels>
  requires ShapesAgree<A, B> && OneLabelPerRow<A, Labels>
auto cosine_embedding_loss(const Tensor<T, A, Device>& a, const Tensor<T, B, Device>& b,
                           const Tensor<T, Labels, Device>& labels, double margin = 0) {
  using namespace detail;
  constexpr const char* name = "cosine_embedding_loss";
  check_same_sizes(name, Access::value(a).extents, Access::value(b).extents);
  optim::Require(name).finite("margin", margin);
  return elementwise_loss<Kind, formula::CosineEmbedding>(name, tfdsl::cosine_similarity(a, b),
                                                          labels, margin);
}

}  // namespace tfdsl
