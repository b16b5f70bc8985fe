#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <utility>

#include "tfdsl/optim/gradients.hpp"
#include "tfdsl/optim/minimize.hpp"

namespace tfdsl::optim {

/// Hands `inner` the mean of the gradients of every `count` calls, for a batch too large for
/// memory. Halves are summed in float.
template <std::move_constructible Inner>
class Accumulate {
 public:
  Accumulate(Inner minimizer, int count) : inner(std::forward<Inner>(minimizer)), count_(count) {
    Require(name).positive("count", count);
  }

  /// A call that throws is not counted.
  template <Differentiable M>
    requires Minimizer<Inner, std::remove_cvref_t<M>>
  StepOutcome operator()(M&& model, const Gradients<M>& gradients) {
    using namespace detail;
    Gradients<M> mean = independent_copy(gradients);
    PoolVector<Array> sums;
    const bool is_due = pending_ + 1 == count_;
    const auto add = [&]<class V>(V& gradient, const Array& /*weight*/) {
      const Array nothing = V::lazy_zeros(gradient.extents);
      if (pending_ > 0 && sums.size() == sums_.size()) refuse_change();
      sums.push_back(add_to(pending_ > 0 ? sums_[sums.size()] : nothing, gradient, is_due));
    };
    for_each_trained(name, add, mean, std::as_const(model));
    if (pending_ > 0 && sums.size() != sums_.size()) refuse_change();
    if (!is_due) check_arena();
    const StepOutcome outcome = is_due ? take_step(inner, model, mean) : StepOutcome::taken;
    if (is_due) sums.clear();
    sums_ = std::move(sums);
    pending_ = is_due ? 0 : pending_ + 1;
    return outcome;
  }

  /// How many calls have not yet reached `inner`.
  [[nodiscard]] int pending() const { return pending_; }

  /// Drops their gradients.
  void reset() {
    pending_ = 0;
    sums_.clear();
  }

  Inner inner;

 private:
  static constexpr const char* name = "Accumulate";

  friend struct detail::Access;
  void archive(auto& to) {
    to.kind(name);
    if (to.is_saving() && std::ranges::any_of(sums_, &detail::Array::is_deferred)) {
      detail::fail<ValueError>(
          "{}: sparse or unused gradients are pending; save when pending() is 0", name);
    }
    if (const auto calls = to.count("pending", pending_, count_ - 1)) {
      to.per_weight("sum", sums_, *calls > 0 ? 1 : 0, true);
    }
    to.part("inner", inner);
  }

  [[noreturn]] static void refuse_change() {
    detail::fail<ShapeError>("{}: the model's tensors or their sizes changed between two calls",
                             name);
  }

  /// Gives the next sum, and if it `is_due` makes `gradient` the mean. A sum of rows keeps their
  /// dtype, since it only lists them.
  template <class T, class Device>
  detail::Array add_to(const detail::Array& earlier, detail::Value<T, Device>& gradient,
                       bool is_due) const {
    using namespace detail;
    using C = Compute<T>;
    const DataType dtype = earlier.is_deferred() ? data_type<T> : data_type<C>;
    if (earlier.extents != gradient.extents || earlier.buffer->dtype != dtype) refuse_change();
    const auto finish = [&](const auto& sum) -> Array {
      if (is_due) {
        gradient = converted<T>(
            map_stored(sum, [&](const auto& x) { return scaled(name, x, 1.0 / count_); }));
      }
      return sum;
    };
    if (!earlier.is_deferred()) {
      return finish(add_gradients(Value<C, Device>::from(earlier), converted<C>(gradient)));
    }
    const auto listed = Value<T, Device>::from(earlier);
    if (gradient.is_rows() || gradient.is_lazy_zero()) {
      return finish(add_gradients(listed, gradient));
    }
    return finish(add_gradients(converted<C>(listed), converted<C>(gradient)));
  }

  int count_;
  int pending_ = 0;
  detail::PoolVector<detail::Array> sums_;
};

/// A named minimizer is referred to, not copied.
template <std::move_constructible Inner>
Accumulate(Inner&&, int) -> Accumulate<Inner>;

}  // namespace tfdsl::optim
