#pragma once

// The iteration of L-BFGS, which knows no model.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/optim/gradients.hpp"
#include "tfdsl/optim/machinery/flat_weights.hpp"
#include "tfdsl/optim/machinery/line_search.hpp"

namespace tfdsl {
namespace optim {

/// The stopping criteria and the history length of `lbfgs`, which throws a `ValueError` for a value
/// out of range.
struct LbfgsConfig {
  /// The most steps to take. Each is a line search, which may call the loss several times.
  int max_iterations = 500;
  /// It has converged when no element of the gradient is larger.
  double gradient_tolerance = 1e-8;
  /// It has converged when two iterations in a row lower the loss by no more than this fraction of
  /// it, or than its rounding error.
  double loss_tolerance = 1e-12;
  /// How many past steps shape the next.
  int history = 10;
  /// The most calls of the loss in one search along a line.
  int max_line_evaluations = 40;
  /// Lets the loss leave a trainable field unused, which is otherwise a `ValueError`.
  bool allow_unused = false;
};

/// Why `lbfgs` returned. Only `gradient_small` and `loss_settled` count as convergence.
enum class StopReason {
  /// No element of the gradient exceeds `gradient_tolerance`, apart from weights held at a bound.
  gradient_small,
  /// The loss no longer falls by more than `loss_tolerance` of itself, or its rounding error.
  loss_settled,
  /// It took `max_iterations` steps without converging.
  max_iterations,
  /// No step along the steepest descent gave a lower, finite loss, though the gradient promises
  /// one: it is at an edge of its domain, or the gradient is wrong.
  no_lower_loss,
  /// The loss or its gradient was not finite at the start.
  not_finite,
};

/// The reason as a short English phrase for a log, such as "the gradient is small".
constexpr std::string_view describe(StopReason reason) {
  constexpr std::string_view texts[] = {"the gradient is small", "the loss has settled",
                                        "it ran out of iterations", "no step lowers the loss",
                                        "the first loss or gradient is not finite"};
  return texts[static_cast<std::size_t>(reason)];
}

/// How a call of `lbfgs` ended. The weights that it found are in the model itself.
struct LbfgsResult {
  /// Why the search stopped; `describe(reason)` puts it in words.
  StopReason reason = StopReason::max_iterations;
  /// The loss at the weights that the model is left with.
  double loss = 0;
  /// The number of steps that moved the weights.
  int iterations = 0;
  /// The number of calls of the loss, including those at rejected trial points.
  int evaluations = 0;

  /// Whether `reason` is `gradient_small` or `loss_settled`.
  [[nodiscard]] bool converged() const {
    return reason == StopReason::gradient_small || reason == StopReason::loss_settled;
  }
};

}  // namespace optim

namespace detail {

/// The region of a search that has no bounds. `Box` is the other.
struct Unbounded {
  static constexpr bool has_edges = false;
  static auto nearest(auto weights) { return weights; }
  static auto where_free(auto vector, const auto& /*at*/, const auto& /*heading*/, double /*way*/) {
    return vector;
  }
};

/// On all the weights as one vector. Within bounds, the weights that the gradient presses against
/// theirs are held for an iteration, and the line is bent to stay inside (Bertsekas, 1982).
template <class Device, class Region>
class Lbfgs {
 public:
  using Vector = FlatWeights<Device>;

  struct Point {
    Vector weights;
    Vector gradient;
    double loss = 0;
    /// The relative precision of the loss, or of the weights if that is coarser.
    double epsilon = 0;

    [[nodiscard]] bool is_finite() const {
      return holds_finite(loss) && holds_finite(gradient.largest());
    }
  };
  /// Fills in all but the weights.
  using Evaluate = std::function<void(Point&)>;

  Lbfgs(const optim::LbfgsConfig& config, Region region, Evaluate evaluate)
      : config_(config), region_(std::move(region)), evaluate_(std::move(evaluate)) {
    const optim::Require require("lbfgs");
    require.not_negative("max_iterations", config.max_iterations);
    require.not_negative("gradient_tolerance", config.gradient_tolerance);
    require.not_negative("loss_tolerance", config.loss_tolerance);
    require.positive("history", config.history);
    require.positive("max_line_evaluations", config.max_line_evaluations);
  }

  optim::LbfgsResult minimize(Point& point) {
    point.weights = region_.nearest(point.weights);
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

  /// `direction` without what leads out of the region at `point`.
  [[nodiscard]] Vector open_part(const Vector& direction, const Point& point) const {
    return region_.where_free(direction, point.weights, direction, 1);
  }

  /// `vector` without the weights that are held at `point`.
  [[nodiscard]] Vector free_part(const Vector& vector, const Point& point) const {
    return region_.where_free(vector, point.weights, point.gradient, -1);
  }

  /// The error, if the loss throws one that can mean "not defined here".
  std::exception_ptr try_to_evaluate(Point& point) {
#ifdef __cpp_exceptions
    try {
      evaluate(point);
    } catch (const ValueError&) {
      return std::current_exception();
    } catch (const std::domain_error&) {
      return std::current_exception();
    }
#else
    evaluate(point);
#endif
    return nullptr;
  }

  /// Evaluates `trial` along a line from `start`. An error is taken for an edge of the domain only
  /// if it goes with the weights: it must come again at `trial`, and not at `start`.
  LinePoint probe(const Point& start, const Vector& direction, double distance, Point& trial) {
    trial.weights = region_.nearest(start.weights.plus(distance, direction));
    const std::exception_ptr error = try_to_evaluate(trial);
    if (!error) return {distance, trial.loss, trial.gradient.dot(open_part(direction, trial))};
    if (!try_to_evaluate(trial)) std::rethrow_exception(error);
    trial.weights = start.weights;
    evaluate(trial);
    return {distance, 0, 0, false};
  }

  optim::StopReason descend(Point& point) {
    evaluate(point);
    if (!point.is_finite()) return not_finite;
    double lowest = point.loss;
    // A poor memory can stall it, so only the steepest descent may end it.
    for (int stalls = 0;;) {
      if (free_part(point.gradient, point).largest() <= config_.gradient_tolerance)
        return gradient_small;
      if (result_.iterations == config_.max_iterations) return max_iterations;
      const bool is_steepest = memories_.empty();
      const Point before = point;
      const LineSearch search = advance(point);
      stalls = has_gained(before, point, lowest) ? 0 : stalls + 1;
      lowest = std::min(lowest, point.loss);
      if (stalls > 0 && !is_steepest) memories_.clear();
      if (!is_steepest || (search.has_moved && stalls < 2)) continue;
      if (search.is_flat || search.turn <= resolution(point)) return loss_settled;
      if (!finds_more_noise(point)) return no_lower_loss;
      stalls = 0;
    }
  }

  /// In float16 and bfloat16 the rounding of a loss hides gains that the gradient still sees, so
  /// any new low counts there, and so does a step that is longer than the weights' rounding.
  [[nodiscard]] bool has_gained(const Point& before, const Point& after, double lowest) const {
    const double least = config_.loss_tolerance * std::abs(before.loss);
    if (after.epsilon < 1e-4) return before.loss - after.loss > std::max(least, noise(after));
    return lowest - after.loss > least ||
           after.weights.plus(-1, before.weights).norm() > after.epsilon * after.weights.norm();
  }

  /// A minimum can be located to about the root of the precision.
  static double resolution(const Point& point) {
    return 10 * std::sqrt(point.epsilon) * (1 + point.weights.norm());
  }

  [[nodiscard]] double noise(const Point& point) const {
    return std::max(4 * point.epsilon * std::abs(point.loss), measured_noise_);
  }

  /// A loss that cancels digits, as a factorisation does, is rougher than its dtype says. This
  /// looks uphill, away from any edge that stopped the descent.
  bool finds_more_noise(const Point& point) {
    const Vector uphill = free_part(point.gradient, point).normalized();
    Point trial;
    const double found = measure_noise(resolution(point) / 16, [&](double distance) {
      return probe(point, uphill, distance, trial);
    });
    if (!holds_finite(found) || found <= 2 * noise(point)) return false;
    measured_noise_ = found;
    return true;
  }

  LineSearch advance(Point& point) {
    const Vector direction = open_part(
        times_inverse_hessian(free_part(point.gradient, point), memories_at(point)).times(-1),
        point);
    const LinePoint start{0, point.loss, point.gradient.dot(direction)};
    if (!start.is_finite() || start.slope >= 0) return {};
    Point trial;
    Point best;
    const LineSearch search = search_line(
        start, noise(point), config_.max_line_evaluations,
        [&](double distance) { return probe(point, direction, distance, trial); },
        [&] { best = trial; });
    if (!search.has_moved) return search;
    remember(best.weights.plus(-1, point.weights), best.gradient.plus(-1, point.gradient));
    point = std::move(best);
    ++result_.iterations;
    return search;
  }

  /// As far as they concern the weights that are free.
  [[nodiscard]] std::vector<Memory> memories_at([[maybe_unused]] const Point& point) const {
    std::vector<Memory> kept = memories_;
    if constexpr (Region::has_edges) {
      for (auto& [step, change, curvature] : kept) {
        step = free_part(step, point);
        change = free_part(change, point);
        curvature = step.dot(change);
      }
      std::erase_if(kept, [](const Memory& each) { return each.curvature <= 0; });
    }
    return kept;
  }

  /// The two-loop recursion. With no memory, the result has length 1.
  static Vector times_inverse_hessian(Vector v, const std::vector<Memory>& memories) {
    if (memories.empty()) return v.normalized();
    std::vector<double> shares(memories.size());
    for (std::size_t i = memories.size(); i-- > 0;) {
      shares[i] = memories[i].step.dot(v) / memories[i].curvature;
      v = v.plus(-shares[i], memories[i].change);
    }
    v = v.times(memories.back().curvature / memories.back().change.dot(memories.back().change));
    for (std::size_t i = 0; i < memories.size(); ++i) {
      v = v.plus(shares[i] - memories[i].change.dot(v) / memories[i].curvature, memories[i].step);
    }
    return v;
  }

  void remember(Vector step, Vector change) {
    const double curvature = step.dot(change);
    if (!holds_finite(curvature) || curvature <= 0) return;
    if (std::cmp_equal(memories_.size(), config_.history)) memories_.erase(memories_.begin());
    memories_.push_back({std::move(step), std::move(change), curvature});
  }

  optim::LbfgsConfig config_;
  Region region_;
  Evaluate evaluate_;
  std::vector<Memory> memories_;
  optim::LbfgsResult result_;
  double measured_noise_ = 0;
};

}  // namespace detail
}  // namespace tfdsl
