#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/optim/flat_weights.hpp"
#include "tfdsl/optim/gradients.hpp"
#include "tfdsl/optim/line_search.hpp"
#include "tfdsl/optim/minimize.hpp"
#include "tfdsl/optim/weights.hpp"

namespace tfdsl {
namespace optim {

struct LbfgsConfig {
  int max_iterations = 500;
  /// It has converged when no element of the gradient is larger.
  double gradient_tolerance = 1e-8;
  /// Or when two iterations in a row lower the loss by no more than this share of it, or than its
  /// rounding.
  double loss_tolerance = 1e-12;
  /// How many past steps shape the next.
  int history = 10;
  /// The most calls of the loss in one search along a line.
  int max_line_evaluations = 40;
  /// As for `minimize_with`.
  bool allow_unused = false;
};

enum class StopReason {
  gradient_small,
  loss_settled,
  max_iterations,
  /// No step along the steepest descent gave a lower, finite loss, though the gradient promises
  /// one: it is at an edge of its domain, or the gradient is wrong.
  no_lower_loss,
  /// The loss or its gradient was not finite at the start.
  not_finite,
};

constexpr std::string_view describe(StopReason reason) {
  constexpr std::string_view texts[] = {"the gradient is small", "the loss has settled",
                                        "it ran out of iterations", "no step lowers the loss",
                                        "the first loss or gradient is not finite"};
  return texts[static_cast<std::size_t>(reason)];
}

struct LbfgsResult {
  StopReason reason = StopReason::max_iterations;
  /// At the weights that the model is left with.
  double loss = 0;
  int iterations = 0;
  int evaluations = 0;

  [[nodiscard]] bool converged() const {
    return reason == StopReason::gradient_small || reason == StopReason::loss_settled;
  }
};

}  // namespace optim

namespace detail {

/// On all the weights as one vector.
template <class Device>
class Lbfgs {
 public:
  using Vector = FlatWeights<Device>;

  struct Point {
    Vector weights;
    Vector gradient;
    double loss = 0;
    /// The relative precision of the loss, or of the weights if that is coarser.
    double epsilon = 0;
  };
  /// Fills in all but the weights.
  using Evaluate = std::function<void(Point&)>;

  Lbfgs(const optim::LbfgsConfig& config, Evaluate evaluate)
      : config_(config), evaluate_(std::move(evaluate)) {
    const optim::Require require("lbfgs");
    require.not_negative("max_iterations", config.max_iterations);
    require.not_negative("gradient_tolerance", config.gradient_tolerance);
    require.not_negative("loss_tolerance", config.loss_tolerance);
    require.positive("history", config.history);
    require.positive("max_line_evaluations", config.max_line_evaluations);
  }

  optim::LbfgsResult minimize(Point& point) {
    result_.reason = descend(point);
    result_.loss = point.loss;
    return result_;
  }

 private:
  using enum optim::StopReason;

  struct Memory {
    Vector step;
    Vector change;
    double curvature;
  };

  void evaluate(Point& point) {
    ++result_.evaluations;
    evaluate_(point);
  }

  optim::StopReason descend(Point& point) {
    evaluate(point);
    if (!std::isfinite(point.loss) || !std::isfinite(point.gradient.largest())) return not_finite;
    // A poor memory can stall it, so only the steepest descent may end it.
    for (int stalls = 0;;) {
      if (point.gradient.largest() <= config_.gradient_tolerance) return gradient_small;
      if (result_.iterations == config_.max_iterations) return max_iterations;
      const bool is_steepest = memories_.empty();
      const double before = point.loss;
      const LineSearch search = advance(point);
      const bool has_gained =
          before - point.loss > std::max(config_.loss_tolerance * std::abs(before), noise(point));
      stalls = has_gained ? 0 : stalls + 1;
      if (stalls > 0 && !is_steepest) memories_.clear();
      if (!is_steepest || (search.has_moved && stalls < 2)) continue;
      // A minimum can be located to about the root of the precision.
      const bool is_near =
          search.turn <= 10 * std::sqrt(point.epsilon) * (1 + point.weights.norm());
      return search.is_flat || is_near ? loss_settled : no_lower_loss;
    }
  }

  static double noise(const Point& point) { return 4 * point.epsilon * std::abs(point.loss); }

  LineSearch advance(Point& point) {
    const Vector direction = times_inverse_hessian(point.gradient).times(-1);
    const LinePoint start{0, point.loss, point.gradient.dot(direction)};
    if (!(start.slope < 0)) return {};
    Point trial;
    Point best;
    const auto probe = [&](double distance) {
      trial.weights = point.weights.plus(distance, direction);
      evaluate(trial);
      return LinePoint{distance, trial.loss, trial.gradient.dot(direction)};
    };
    const LineSearch search = search_line(start, noise(point), config_.max_line_evaluations, probe,
                                          [&] { best = trial; });
    if (!search.has_moved) return search;
    remember(best.weights.plus(-1, point.weights), best.gradient.plus(-1, point.gradient));
    point = std::move(best);
    ++result_.iterations;
    return search;
  }

  /// The two-loop recursion. With no memory, the result has length 1.
  [[nodiscard]] Vector times_inverse_hessian(Vector v) const {
    if (memories_.empty()) return v.normalized();
    std::vector<double> shares(memories_.size());
    for (std::size_t i = memories_.size(); i-- > 0;) {
      shares[i] = memories_[i].step.dot(v) / memories_[i].curvature;
      v = v.plus(-shares[i], memories_[i].change);
    }
    v = v.times(memories_.back().curvature / memories_.back().change.dot(memories_.back().change));
    for (std::size_t i = 0; i < memories_.size(); ++i) {
      v = v.plus(shares[i] - memories_[i].change.dot(v) / memories_[i].curvature,
                 memories_[i].step);
    }
    return v;
  }

  void remember(Vector step, Vector change) {
    const double curvature = step.dot(change);
    if (!(curvature > 0)) return;
    if (std::cmp_equal(memories_.size(), config_.history)) memories_.erase(memories_.begin());
    memories_.push_back({std::move(step), std::move(change), curvature});
  }

  optim::LbfgsConfig config_;
  Evaluate evaluate_;
  std::vector<Memory> memories_;
  optim::LbfgsResult result_;
};

template <class Loss, class... Vs>
constexpr double coarsest_epsilon(Pack<Vs...> /*weights*/) {
  return std::max<double>({std::numeric_limits<Real<Loss>>::epsilon(),
                           std::numeric_limits<typename Vs::Element>::epsilon()...});
}

template <class Values>
inline constexpr bool are_float_or_double = false;
template <class... Ts, class... Devices>
inline constexpr bool are_float_or_double<Pack<Value<Ts, Devices>...>> =
    (std::is_floating_point_v<Ts> && ...);

template <class M>
inline constexpr bool has_float_or_double_weights =
    are_float_or_double<typename TreeOf<M>::Trained>;

}  // namespace detail

namespace optim {

template <class M>
concept WeightsAreFloatOrDouble = detail::has_float_or_double_weights<M>;

/// L-BFGS (Liu and Nocedal, 1989), for a smooth loss that gives the same result each time. It calls
/// `loss` as `grad` does, backs off from where that is not finite, and leaves the model at the
/// lowest point that it accepted. If anything throws, the model is unchanged.
template <class F, Differentiable M>
  requires WeightsAreFloatOrDouble<M> && detail::is_writable<M>
auto lbfgs(F&& loss, M&& model, const LbfgsConfig& config = {})
    -> detail::IfScalar<decltype(detail::try_loss<M>(loss, 0)), LbfgsResult> {
  using namespace detail;
  using Solver = Lbfgs<TrainedDevice<M>>;
  const Owned<M> start = independent_copy(model);
  static_cast<void>(
      Weights("lbfgs", ModelView::of(model), ModelView::of(start)));  // Refuses early.
  const StateGuard state(model);
  Solver solver(config, [&](auto& point) {
    Owned<M> copy = point.weights.spread_over(start);
    Differentiation pass(ModelView::of(copy));
    const auto value = call_loss<M>(loss, copy);
    pass.backward(loss_in(value), [](std::size_t, DataType, const Array&) {});
    if (!config.allow_unused) pass.check_all_reached("lbfgs");
    pass.become_gradients();
    point.loss = converted<double>(loss_in(value)).element();
    point.epsilon =
        coarsest_epsilon<typename std::remove_cvref_t<decltype(loss_in(value))>::Element>(
            typename TreeOf<M>::Trained{});
    point.gradient = Solver::Vector::of(copy);
  });
  typename Solver::Point point{Solver::Vector::of(start), {}};
  const LbfgsResult result = solver.minimize(point);
  const Owned<M> best = point.weights.spread_over(start);
  Weights weights("lbfgs", ModelView::of(model), ModelView::of(best));
  check_arena();
  for (Weights::Entry& entry : weights.entries) *entry.array = std::move(entry.gradient);
  return result;
}

}  // namespace optim
}  // namespace tfdsl
