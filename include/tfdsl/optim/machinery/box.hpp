#pragma once

#include <type_traits>

#include "tfdsl/ops/sampling.hpp"
#include "tfdsl/optim/machinery/flat_weights.hpp"

namespace tfdsl::detail {

/// The region of a search in which each weight lies between two bounds.
template <class Device>
class Box {
 public:
  using Vector = FlatWeights<Device>;
  static constexpr bool has_edges = true;

  template <class M>
  Box(const M& model, const auto& lower, const auto& upper)
      : lower_(bounds_for(model, lower)), upper_(bounds_for(model, upper)) {
    Index flawed = first_failure(mapped<formula::LessEqual>(name, lower_.all, upper_.all));
    if (flawed == lower_.all.extents.count()) return;
    const double low = lower_.all.element(flawed);
    const double high = upper_.all.element(flawed);
    ModelView::of(model).each([&](const Field& field, const Leaf& leaf) {
      if (leaf.role == Role::trainable) flawed -= leaf.read().extents.count();
      if (flawed >= 0) return;
      fail<ValueError>("{}: nothing lies between the bounds {:g} and {:g}, for {}", name, low, high,
                       describe(field));
    });
  }

  [[nodiscard]] Vector nearest(const Vector& weights) const {
    return {mapped<formula::Clip>(name, weights.all, lower_.all, upper_.all)};
  }

  /// `vector`, but 0 for the weights that cannot leave `at` toward `way * heading`.
  [[nodiscard]] Vector where_free(const Vector& vector, const Vector& at, const Vector& heading,
                                  double way) const {
    const auto rule = [](auto each, auto weight, auto low, auto high, auto toward, auto sign) {
      using formula::zero;
      return select(
          (weight <= low && toward * sign < zero) || (high <= weight && zero < toward * sign), zero,
          each);
    };
    return {map_untaped<double, Device>(name, rule, vector.all, at.all, lower_.all, upper_.all,
                                        heading.all, formula::number(way))};
  }

 private:
  static constexpr const char* name = "lbfgs";

  /// A number is rounded to the dtype of each weight, so that the weight can rest on it.
  template <class M, class Bound>
  static Vector bounds_for(const M& model, const Bound& bound) {
    if constexpr (std::is_arithmetic_v<Bound>) {
      const Extents sizes = Vector::of(model).all.extents;
      return Vector::of(
          Vector{Vector::V::filled(name, sizes, static_cast<double>(bound))}.spread_over(model));
    } else {
      const Owned<M> each = bound;
      for_each_trained(name, [](const auto&... /*of the same sizes*/) {}, model, each);
      return Vector::of(each);
    }
  }

  Vector lower_;
  Vector upper_;
};

}  // namespace tfdsl::detail
