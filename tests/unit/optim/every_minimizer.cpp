#include <functional>

#include "support/test.hpp"

namespace {

using Point = Doubles<1, 2>;
using Loss = std::function<Doubles<>(const Point&)>;

struct Entrant {
  std::string name;
  /// Takes that many steps.
  std::function<void(const Loss&, Point&, int)> descend;
};

/// A rule whose steps do not shrink with the gradient needs a rate that `decays`.
template <template <class> class Minimizer>
Entrant entrant(std::string name, const typename Minimizer<double>::Config& config,
                bool decays = true) {
  const auto make = [=](int count) -> std::function<void(Point&, const Point&)> {
    Minimizer<double> minimizer(config);
    if (decays) minimizer.schedule = optim::schedules::cosine(count, 1e-4);
    return minimizer;
  };
  return {std::move(name), [step_for = std::function(make)](const Loss& loss, Point& x, int count) {
            auto step = step_for(count);
            for (int i = 0; i < count; ++i) minimize_with(step, loss, x);
          }};
}

std::vector<Entrant> entrants() {
  using namespace optim;
  return {
      entrant<GradientDescent>("GradientDescent", {.learning_rate = 0.04}, false),
      entrant<Momentum>("Momentum", {.learning_rate = 0.01}),
      entrant<Momentum>("Nesterov", {.learning_rate = 0.01, .nesterov = true}),
      entrant<Adadelta>("Adadelta", {.learning_rate = 0.04, .epsilon = 0.1}, false),
      entrant<Adagrad>("Adagrad", {.learning_rate = 0.3}, false),
      entrant<AdagradDA>("AdagradDA", {.learning_rate = 1}, false),
      entrant<ProximalGradientDescent>("ProximalGradientDescent",
                                       {.learning_rate = 0.04, .l1 = 1e-5, .l2 = 1e-5}, false),
      entrant<FobosElasticNet>("FobosElasticNet", {.learning_rate = 0.04, .l1 = 1e-5, .l2 = 1e-5},
                               false),
      entrant<ProximalAdagrad>("ProximalAdagrad", {.learning_rate = 0.3, .l1 = 1e-5}, false),
      entrant<Ftrl>("Ftrl", {.learning_rate = 1}, false),
      entrant<FtrlV2>(
          "FtrlV2", {.learning_rate = 1, .l2_shrinkage = 1e-5, .learning_rate_power = -0.4}, false),
      entrant<Adam>("Adam", {.learning_rate = 0.05}),
      entrant<Adam>("Nesterov Adam", {.learning_rate = 0.05, .nesterov = true}),
      entrant<AmsGrad>("AmsGrad", {.learning_rate = 0.1}),
      entrant<AdaMax>("AdaMax", {.learning_rate = 0.1}),
      entrant<RMSProp>("RMSProp", {.learning_rate = 0.01, .momentum = 0.5}),
      entrant<CenteredRMSProp>("CenteredRMSProp", {.learning_rate = 0.01, .momentum = 0.5}),
      entrant<AddSign>("AddSign", {.learning_rate = 0.03}),
      entrant<PowerSign>("PowerSign", {.learning_rate = 0.02}),
      entrant<AdamW>("AdamW", {.learning_rate = 0.05, .weight_decay = 1e-4}),
      // [optimizer-row]
      entrant<Lion>("Lion", {.learning_rate = 0.02}),
      // [/optimizer-row]
      entrant<Lamb>("Lamb", {.learning_rate = 0.02}),
      entrant<Muon>("Muon", {.learning_rate = 0.02}),
      {"L-BFGS",
       [](const Loss& loss, Point& x, int count) { lbfgs(loss, x, {.max_iterations = count}); }},
  };
}

}  // namespace

TEST_CASE("every minimizer finds the bottom of a parabola and of Rosenbrock's valley") {
  const Loss parabola = [](const Point& p) { return sum(square(p - 1)); };
  // At a twentieth of its usual height, for which one rate serves both.
  const Loss valley = [](const Point& p) {
    const auto [x, y] = split<1, 2>(p);
    return sum(
        fuse([](auto a, auto b) { return (square(1 - a) + 100 * square(b - a * a)) / 20; }, x, y));
  };
  for (const auto& [name, descend] : entrants()) {
    INFO(name);
    for (const auto& [loss, count] : {std::pair(parabola, 500), std::pair(valley, 8000)}) {
      auto x = constant<double, Shape<1, 2>>({-0.5, 0.8});
      descend(loss, x, count);
      check_close(x, {1, 1}, 0.01);
    }
  }
}
