#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <type_traits>
#include <utility>

#include "tfdsl/optim/machinery/box.hpp"
#include "tfdsl/optim/machinery/lbfgs_solver.hpp"
#include "tfdsl/optim/machinery/weights.hpp"
#include "tfdsl/optim/minimize.hpp"

namespace tfdsl {
namespace detail {

template <class T>
inline constexpr double epsilon_of = std::numeric_limits<T>::epsilon();
template <>
inline constexpr double epsilon_of<float16> = 0x1p-10;
template <>
inline constexpr double epsilon_of<bfloat16> = 0x1p-7;

template <class Loss, class... Vs>
constexpr double coarsest_epsilon(Pack<Vs...> /*weights*/) {
  return std::max({epsilon_of<Real<Loss>>, epsilon_of<typename Vs::Element>...});
}

template <class M, class F, class Region>
optim::LbfgsResult run_lbfgs(F& loss, std::remove_reference_t<M>& model, Region region,
                             const optim::LbfgsConfig& config) {
  using Solver = Lbfgs<TrainedDevice<M>, Region>;
  const Owned<M> start = independent_copy(model);
  static_cast<void>(
      Weights("lbfgs", ModelView::of(model), ModelView::of(start)));  // Refuses early.
  const StateGuard state(model);
  bool is_first = true;
  Solver solver(config, std::move(region), [&](auto& point) {
    Owned<M> copy = point.weights.spread_over(start);
    Differentiation pass(ModelView::of(copy));
    const auto value = call_loss<M>(loss, copy);
    pass.backward(loss_in(value), [](std::size_t /*position*/, const Array& /*gradient*/) {});
    point.loss = converted<double>(loss_in(value)).element();
    // Later, a loss may answer a trial point with a constant.
    if (std::exchange(is_first, false) && !config.allow_unused && holds_finite(point.loss)) {
      pass.check_all_reached("lbfgs");
    }
    pass.become_gradients();
    point.epsilon =
        coarsest_epsilon<typename std::remove_cvref_t<decltype(loss_in(value))>::Element>(
            typename TreeOf<M>::Trained{});
    point.gradient = Solver::Vector::of(copy);
  });
  typename Solver::Point point{Solver::Vector::of(start), {}};
  const optim::LbfgsResult result = solver.minimize(point);
  const Owned<M> best = point.weights.spread_over(start);
  Weights weights("lbfgs", ModelView::of(model), ModelView::of(best));
  check_arena();
  for (Weights::Entry& entry : weights.entries) *entry.array = std::move(entry.gradient);
  return result;
}

}  // namespace detail

namespace optim {

/// Every trainable tensor of the model `M` has the dtype `float` or `double`.
template <class M>
concept WeightsAreFloatOrDouble = detail::has_weights_among<M, TypeList<float, double>>;

/// Every trainable tensor of the model `M` has a real floating-point dtype, as `lbfgs` requires.
template <class M>
concept WeightsAreReal = detail::has_weights_among<M, FloatTypes>;

/// One number for all the weights of `M`, or a model of its type with one for each.
template <class Bound, class M>
concept NumberOrModel =
    std::is_arithmetic_v<Bound> || std::is_convertible_v<const Bound&, detail::Owned<M>>;

/// L-BFGS (Liu and Nocedal, 1989), for a smooth loss that gives the same result each time. It calls
/// `loss` as `grad` does, and leaves the model at the last point that it accepted. It backs off
/// from a trial point where the loss is not finite, or throws a `ValueError` or a
/// `std::domain_error`. If it throws itself, the model is unchanged.
template <class F, Differentiable M>
  requires WeightsAreReal<M> && detail::is_writable<M>
auto lbfgs(F&& loss, M&& model, const LbfgsConfig& config = {})
    -> detail::IfScalar<decltype(detail::try_loss<M>(loss, 0)), LbfgsResult> {
  return detail::run_lbfgs<M>(loss, model, detail::Unbounded{}, config);
}

/// The same, with each weight kept within its bounds. Those may be infinite or equal, and a start
/// outside them is moved to the nearest point inside.
template <class F, Differentiable M, NumberOrModel<M> Lower, NumberOrModel<M> Upper>
  requires WeightsAreReal<M> && detail::is_writable<M>
auto lbfgs(F&& loss, M&& model, const Lower& lower, const Upper& upper,
           const LbfgsConfig& config = {})
    -> detail::IfScalar<decltype(detail::try_loss<M>(loss, 0)), LbfgsResult> {
  return detail::run_lbfgs<M>(loss, model,
                              detail::Box<detail::TrainedDevice<M>>(model, lower, upper), config);
}

}  // namespace optim
}  // namespace tfdsl
