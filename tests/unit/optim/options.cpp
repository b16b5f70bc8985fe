// What stands around the rules: sparse rows, schedules, settings for each field, and wrappers.

#include <tfdsl/debug.hpp>

#include "support/test.hpp"

namespace {

struct Layer {
  Doubles<2> weight = vector_of({1.0, 1.0});
  Variable<double, Shape<>> bias{scalar(1.0)};
  State<Doubles<>> calls;
  TFDSL_FIELDS(Layer, weight, bias, calls);

  static Layer of(double a, double b, double c) {
    return {vector_of({a, b}), Variable(scalar(c)), {}};
  }
  [[nodiscard]] auto values() const { return concat<0>(weight, expand_dims<0>(bias.read_value())); }
};

// [optimizers-rule]
/// Signum (Bernstein, Wang, Azizzadenesheli and Anandkumar, 2018).
struct Signum {
  static constexpr auto name = "Signum";
  static constexpr int slots = 1;
  float learning_rate = 0.01F;
  float beta = 0.9F;

  void check(const optim::Require& require) const { require.decay_rate("beta", beta); }

  auto operator()(auto weight, auto grad, auto m) const {
    const auto next_m = beta * m + (1 - beta) * grad;
    return outputs(weight - learning_rate * sign(next_m), next_m);
  }
};
// [/optimizers-rule]

using Table = Doubles<dynamic, 2>;

Table gradient_of_rows(const Table& table, const std::vector<int>& rows) {
  const auto half = [&](const Table& t) {
    return sum(gather(t, constant<int, Shape<dynamic>>(rows))) / 2;
  };
  return grad([&](const Table& t) { return half(t) + half(t); }, table);
}

bool is_held_as_rows(const TypedTensor auto& x) {
  const auto& value = detail::Access::value(x);
  return value.is_rows() && value.deferred().dense.load() == nullptr;
}

std::vector<double> first_factors(const optim::Schedule& schedule) {
  return {schedule(0), schedule(1), schedule(2), schedule(3), schedule(4), schedule(5)};
}

}  // namespace

TEST_CASE("a user's rule gets threads, rows, schedules, checks and saved state") {
  const Threads three(3);
  auto table = zeros<double, Shape<dynamic, 2>>(50'000);
  // [optimizers-rule]
  optim::RuleMinimizer<double, Signum> signum{{.learning_rate = 1}};
  // [/optimizers-rule]
  signum.schedule = optim::schedules::exponential(1, 0.5);
  signum(table, ones_like(table));
  signum(table, gradient_of_rows(table, {1}));
  CHECK(sum(table).item() == -100'001);
  CHECK(signum.state().slots.size() == 1);
  signum.config.beta = 1;
  CHECK_FAILS(ValueError, "Signum: beta must be in [0, 1)", signum(table, table));
}

TEST_CASE("a gradient of rows updates only those, and is never made dense") {
  const auto train = [](bool is_sparse) {
    auto table = zeros<double, Shape<dynamic, 2>>(3);
    optim::Momentum<double> momentum{{.learning_rate = 1, .momentum = 0.5}};
    momentum.sparse_updates = is_sparse;
    for (const auto& rows : {std::vector{2, 0, 2}, std::vector{0}}) {
      const Table gradient = gradient_of_rows(table, rows);
      momentum(table, gradient);
      CHECK(is_held_as_rows(gradient) == is_sparse);
    }
    return strided_slice(table, whole_axis, 0);
  };
  check_close(train(true), {-2.5, 0, -2}, 0);
  check_close(train(false), {-2.5, 0, -3}, 0);
}

TEST_CASE("a finite check does not change which rows are updated") {
  const FiniteCheck check;
  const auto table = zeros<double, Shape<dynamic, 2>>(3);
  const Table gradient = gradient_of_rows(table, {1});
  CHECK(detail::Access::value(gradient).is_rows());
}

TEST_CASE("clipping and accumulating keep a gradient as rows") {
  auto table = zeros<double, Shape<dynamic, 2>>(3);
  const Table gradient = gradient_of_rows(table, {1, 1});
  CHECK(optim::global_norm(gradient) == std::sqrt(8));
  const Table clipped = optim::clip_by_value(optim::clip_by_global_norm(gradient, 2), 1.25);
  optim::Accumulate twice([](Table& /*model*/, const Table& mean) { CHECK(is_held_as_rows(mean)); },
                          2);
  twice(table, gradient);
  twice(table, clipped);
  CHECK((is_held_as_rows(gradient) && is_held_as_rows(clipped)));
  check_close(clipped, {0, 0, 1.25, 1.25, 0, 0}, 0);
}

TEST_CASE(
    "a named minimizer accumulates rows of float16 and bfloat16, past a batch that reads none") {
  auto table = ones<float16, Shape<3>>();
  optim::AdamW<float16> adam{{.learning_rate = 0.25F, .weight_decay = 1}};
  optim::Accumulate twice(adam, 2);
  minimize_with(twice, [](const auto& t) { return gather(t, scalar(0)); }, table);
  minimize_with(twice, [](const auto&) { return scalar(1.0F); }, table, {.allow_unused = true});
  check_close(table, {0.5, 1, 1}, 0);
  CHECK(adam.step_count() == 1);
}

TEST_CASE("schedules give their factors") {
  using namespace optim::schedules;
  check_close(first_factors(optim::schedules::constant(3)), {3, 3, 3, 3, 3, 3}, 0);
  check_close(first_factors(step(2, 0.1)), {1, 1, 0.1, 0.1, 0.01, 0.01}, 1e-15);
  check_close(first_factors(exponential(2, 0.25)), {1, 0.5, 0.25, 0.125, 0.0625, 0.03125}, 1e-15);
  check_close(first_factors(linear(4, 0.2)), {1, 0.8, 0.6, 0.4, 0.2, 0.2}, 1e-15);
  check_close(first_factors(cosine(3)), {1, 0.75, 0.25, 0, 0, 0}, 1e-15);
  check_close(first_factors(restarts(3)), {1, 0.75, 0.25, 1, 0.75, 0.25}, 1e-15);
  check_close(first_factors(warm_up(2, linear(2))), {0.5, 1, 1, 0.5, 0, 0}, 0);
  CHECK_FAILS(ValueError, "schedules::cosine: the number of steps", cosine(0));
}

TEST_CASE("the sign decay follows its schedule, and a bad factor stops the step") {
  auto weight = scalar(0.0);
  optim::AddSign<double> minimizer{{.learning_rate = 1, .sign_decay = optim::schedules::linear(2)}};
  for (const double expected : {-2.0, -3.5, -4.5}) {
    minimizer(weight, scalar(1.0));
    CHECK(weight.item() == expected);
  }
  minimizer.schedule = [](std::int64_t) { return -1.0; };
  CHECK_FAILS(ValueError, "AddSign: the schedule's factor", minimizer(weight, weight));
  CHECK((weight.item() == -4.5 && minimizer.step_count() == 3));
}

TEST_CASE("each field may have its own settings, which are checked before any is written") {
  Layer model;
  optim::AdamW<double> adam{{.learning_rate = 0.5, .weight_decay = 1}};
  double for_bias = 0;
  adam.per_field = [&](const Field& field, auto& config) {
    if (field.path() == "bias") config.weight_decay = for_bias;
  };
  adam(model, Layer::of(0, 0, 0));
  for_bias = -1;
  CHECK_FAILS(ValueError,
              "weight_decay must be finite and not negative, but is -1, for field 'bias'",
              adam(model, Layer::of(0, 0, 0)));
  check_close(model.values(), {0.5, 0.5, 1}, 0);
}

TEST_CASE("changing gradients leaves the given ones alone") {
  const Layer gradients = Layer::of(3, 0, -4);
  CHECK(optim::global_norm(gradients) == 5);
  check_close(optim::clip_by_global_norm(gradients, 1).values(), {0.6, 0, -0.8}, 1e-15);
  check_close(optim::clip_by_global_norm(gradients, 6).values(), {3, 0, -4}, 0);
  check_close(optim::clip_by_value(gradients, 2).values(), {2, 0, -2}, 0);
  check_close(optim::with_weight_decay(gradients, Layer(), 0.5).values(), {3.5, 0.5, -3.5}, 0);
  check_close(gradients.values(), {3, 0, -4}, 0);
  CHECK(std::isnan(optim::global_norm(Layer::of(inf, 0, not_a_number))));
  CHECK_FAILS(ValueError, "clip_by_global_norm: limit", optim::clip_by_global_norm(gradients, 0));
}

TEST_CASE("a norm neither overflows nor minds the dtype") {
  check_close(optim::clip_by_global_norm(vector_of({3e30F, 4e30F}), 1), {0.6, 0.8});
  CHECK(optim::global_norm(vector_of<float16>({300, 400})) == 500);
  const auto z = scalar(std::complex(3.0F, -4.0F));
  CHECK(optim::global_norm(z) == 5);
  CHECK(optim::clip_by_value(z, 1).item() == std::complex(1.0F, -1.0F));
  CHECK(!optim::all_finite(scalar(std::complex(0.0F, inf))));
}

TEST_CASE("accumulation steps on the mean, and does not count a call that throws") {
  Layer model;
  optim::Accumulate thrice(optim::GradientDescent<double>{{.learning_rate = 1}}, 3);
  thrice(model, Layer::of(1, 2, 3));
  thrice(model, Layer::of(1, 2, 3));
  check_close(model.values(), {1, 1, 1}, 0);
  thrice.inner.config.learning_rate = -1;
  CHECK_FAILS(ValueError, "learning_rate", thrice(model, Layer::of(9, 9, 9)));
  thrice.inner.config.learning_rate = 1;
  thrice(model, Layer::of(1, 5, 0));
  check_close(model.values(), {0, -2, -1}, 1e-15);
  CHECK(thrice.pending() == 0);

  auto table = zeros<double, Shape<dynamic, 2>>(3);
  thrice(table, table);
  append(table, table);
  CHECK_FAILS(ShapeError, "Accumulate: the model's tensors or their sizes changed",
              thrice(table, table));
}

TEST_CASE("a step that is not finite is skipped, with its state, but not for ever") {
  Layer model;
  optim::SkipNonFinite guarded(optim::GradientDescent<double>{{.learning_rate = 1}}, 1);
  const auto step = [&](double slope) {
    minimize_with(
        guarded,
        [=](const Layer& m) {
          m.calls.update(*m.calls + 1);
          return slope * sum(m.values());
        },
        model);
  };
  step(inf);
  step(1);
  step(not_a_number);
  CHECK_FAILS(ValueError, "the gradients of 2 steps in a row were not finite", step(inf));
  check_close(model.values(), {0, 0, 0}, 0);
  CHECK((model.calls->item() == 1 && guarded.skipped_count() == 2 &&
         guarded.inner.step_count() == 1));
}

TEST_CASE("a moving average follows the weights, and copies the state") {
  Layer model;
  optim::MovingAverage average(model, 0.75);
  model.weight = vector_of({5.0, 9.0});
  model.bias.assign(scalar(-3.0));
  model.calls.update(scalar(7.0));
  average.update(model);
  check_close(average.model().values(), {2, 3, 0}, 0);
  CHECK(average.model().calls->item() == 7);
  check_close(model.values(), {5, 9, -3}, 0);

  optim::MovingAverage target(scalar(inf), 0);
  target.update(scalar(1.0F));
  CHECK(target.model().item() == 1);

  optim::MovingAverage slow(scalar(bfloat16(1)), 0.999);
  for (int i = 0; i < 693; ++i) slow.update(scalar(bfloat16(2)));
  check_close(slow.model(), {1.5}, 0);
}

TEST_CASE("two Adam steps, saved, loaded and two more are four steps, bit for bit") {
  const auto train = [](auto& adam, Floats<37>& weights, int count) {
    for (int i = 0; i < count; ++i) {
      minimize_with(adam, [](const auto& w) { return sum(sin(w * w)); }, weights);
    }
  };
  const auto through_bytes = [](const TensorData<float>& data) {
    return AnyTensor(TensorData<float>::decode(data.shape(), data.encode()));
  };
  auto straight = random_normal<float, Shape<37>>(Generator(1));
  auto stopped = straight;
  auto [first, second, third] = std::array<optim::Adam<float>, 3>{};
  train(first, straight, 4);
  train(second, stopped, 2);
  optim::MinimizerState saved = second.state();
  for (AnyTensor& slot : saved.slots) slot = through_bytes(slot.data<float>());
  auto resumed = through_bytes(stopped).as<Floats<37>>();
  third.restore(saved);
  train(third, resumed, 2);
  CHECK(resumed.to_vector() == straight.to_vector());

  CHECK_FAILS(ValueError, "a slot must be float64, not float32",
              optim::Adam<double>().restore(saved));
  CHECK_FAILS(ValueError, R"(Ftrl: the state is that of "Adam")",
              optim::Ftrl<float>().restore(saved));
  saved.slots.pop_back();
  third.restore(saved);
  CHECK_FAILS(ShapeError, "in earlier steps", train(third, resumed, 1));
}

TEST_CASE("centered RMSProp survives a steady gradient") {
  auto weights = zeros<float, Shape<64>>();
  const auto gradient = 100 * random_normal<float, Shape<64>>(Generator(1));
  optim::CenteredRMSProp<float> minimizer;
  for (int i = 0; i < 300; ++i) minimizer(weights, gradient);
  CHECK(optim::all_finite(weights));
}
