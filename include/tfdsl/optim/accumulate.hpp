#pragma once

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
  Accumulate(Inner minimizer, int count) : inner(std::move(minimizer)), count_(count) {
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
    const auto add = [&]<class T, class Device>(Value<T, Device>& gradient,
                                                const Array& /*weight*/) {
      auto sum = converted<Compute<T>>(gradient);
      if (pending_ > 0) sum = add_gradients(sum, earlier<decltype(sum)>(sums.size(), sum.extents));
      if (is_due)
        gradient = converted<T>(
            map_stored(sum, [&](const auto& x) { return scaled(name, x, 1.0 / count_); }));
      sums.push_back(std::move(sum));
    };
    for_each_trained(name, add, mean, std::as_const(model));
    if (pending_ > 0 && sums.size() != sums_.size()) refuse_change();
    const StepOutcome outcome = is_due ? take_step(inner, model, mean) : StepOutcome::taken;
    if (is_due) sums.clear();
    sums_ = std::move(sums);
    pending_ = is_due ? 0 : pending_ + 1;
    return outcome;
  }

  /// How many calls have not yet reached `inner`.
  [[nodiscard]] int pending() const { return pending_; }

  Inner inner;

 private:
  static constexpr const char* name = "Accumulate";

  [[noreturn]] static void refuse_change() {
    detail::fail<ShapeError>("{}: the model's tensors or their sizes changed between two calls",
                             name);
  }

  template <class V>
  [[nodiscard]] V earlier(std::size_t position, const detail::Extents& extents) const {
    if (position >= sums_.size() || sums_[position].extents != extents ||
        sums_[position].buffer->dtype != data_type<typename V::Element>)
      refuse_change();
    return {sums_[position]};
  }

  int count_;
  int pending_ = 0;
  detail::PoolVector<detail::Array> sums_;
};

}  // namespace tfdsl::optim
