#pragma once

#include <cstddef>
#include <utility>

#include "tfdsl/optim/gradients.hpp"

namespace tfdsl::optim {

/// A model whose trainable tensors follow another's: `average = decay average + (1 - decay)
/// weight`. It serves for evaluation, and as a target network. All else is the latest model's, its
/// `State` too. float16 and bfloat16 are averaged in float, where a small change is not lost.
template <Differentiable M>
class MovingAverage {
 public:
  /// It starts as `first`.
  MovingAverage(const M& first, double decay)
      : average_(detail::independent_copy(first)), decay_(decay) {
    Require(name).decay_rate("decay", decay);
  }

  /// If it throws, nothing has changed.
  void update(const M& latest) {
    using namespace detail;
    Owned<M> next = independent_copy(latest);
    PoolVector<Array> wide;
    const auto follow = [&]<class T, class Device>(Value<T, Device>& weight,
                                                   const Value<T, Device>& old) {
      using C = Compute<T>;
      const auto before =
          wide_.empty() ? converted<C>(old) : Value<C, Device>::from(wide_[wide.size()]);
      const auto rule = [](auto average, auto target, auto share) {
        return average + (target - average) * share;
      };
      const auto after =
          map_values<C, Device>(name, rule, before, converted<C>(weight), number_in<C>(1 - decay_));
      weight = converted<T>(after);
      wide.push_back(after);
    };
    if (decay_ > 0) for_each_trained(name, follow, next, std::as_const(average_));
    check_arena();
    average_ = std::move(next);
    wide_ = std::move(wide);
  }

  /// The averaged model, which the next `update` overwrites.
  [[nodiscard]] const detail::Owned<M>& model() const { return average_; }

 private:
  static constexpr const char* name = "MovingAverage";

  template <class... Values>
  static constexpr bool has_halves(detail::Pack<Values...> /*trained*/) {
    return (detail::is_half<typename Values::Element> || ...);
  }

  friend struct detail::Access;
  void archive(auto& to) {
    to.kind(name);
    to.model(detail::ModelView::of(average_));
    to.trained = detail::ModelView::of(average_);
    // For any other dtype, these are the average itself.
    to.per_weight("wide", wide_, has_halves(typename detail::TreeOf<M>::Trained{}) ? 1 : 0, false);
  }

  detail::Owned<M> average_;
  double decay_;
  detail::PoolVector<detail::Array> wide_;
};

}  // namespace tfdsl::optim
