#pragma once

#include <cmath>
#include <span>

#include "tfdsl/optim/gradients.hpp"

namespace tfdsl::detail {

/// The trainable tensors of a model, end to end, as a vector of doubles on their device.
template <class Device>
struct FlatWeights {
  using V = Value<double, Device>;
  static constexpr const char* name = "lbfgs";

  V all;

  template <class M>
  static FlatWeights of(const M& model) {
    PoolVector<V> held;
    PoolVector<Columns<double>> parts;
    Index count = 0;
    const auto add = [&](const auto& value) {
      parts.push_back(
          {held.emplace_back(V::from(converted<double>(value))).data(), value.extents.count()});
      count += parts.back().count;
    };
    for_each_trained(name, add, model);
    V joined = V::make(name, extents_of(count));
    join_columns<double>(V::on, parts, 1, joined.writable());
    return {joined};
  }

  /// A copy of `model` with these weights.
  template <class M>
  [[nodiscard]] Owned<M> spread_over(const M& model) const {
    Owned<M> copy = independent_copy(model);
    Index first = 0;
    const auto take = [&]<class T, class Own>(Value<T, Own>& value) {
      Layout part = row_major(value.extents);
      part.offset = std::exchange(first, first + value.extents.count());
      value = Value<T, Own>::from(converted<T>(all.copy_of(name, part)));
    };
    for_each_trained(name, take, copy);
    return copy;
  }

  [[nodiscard]] FlatWeights times(double factor) const { return {scaled(name, all, factor)}; }

  [[nodiscard]] FlatWeights plus(double factor, const FlatWeights& other) const {
    return {blended(name, all, 1, other.all, factor)};
  }

  [[nodiscard]] double dot(const FlatWeights& other) const {
    return fold<formula::Add>(mapped<formula::Multiply>(name, all, other.all), 1, 0, {}).element();
  }

  [[nodiscard]] double norm() const { return std::sqrt(dot(*this)); }

  /// The largest magnitude; NaN if any element is.
  [[nodiscard]] double largest() const {
    return fold<formula::Maximum>(mapped<formula::Abs>(name, all), 1, 0, {}).element();
  }

  /// Of length 1, even if the squares would overflow or vanish.
  [[nodiscard]] FlatWeights normalized() const {
    const FlatWeights bounded{mapped<formula::Divide>(name, all, formula::number(largest()))};
    return bounded.times(1 / bounded.norm());
  }
};

}  // namespace tfdsl::detail
