#include <any>

#include "support/test.hpp"

namespace {

using Number = Floats<>;
using Descent = optim::GradientDescent<float>;

struct Pair {
  Number first = scalar(1.0F);
  Number second = scalar(1.0F);
  TFDSL_FIELDS(Pair, first, second);
};

/// Scales its input, and in training counts its calls.
struct Counter {
  Number gain = scalar(2.0F);
  State<Tensor<int, Shape<>>> calls;
  TFDSL_FIELDS(Counter, gain, calls);

  Number operator()(const Number& x, Mode mode) const {
    if (mode == Mode::training) calls.update(*calls + 1);
    return gain * x;
  }
};

struct Classifier {
  nn::Dense<float, 4, 8> hidden;
  nn::Dense<float, 8, 3> output;
  TFDSL_FIELDS(Classifier, hidden, output);

  auto operator()(const Floats<batch, 4>& x) const { return output(relu(hidden(x))); }
};

std::string snapshot(const auto& model) {
  std::string all;
  for_each_field([&](const Field&, const auto& x) { all += text(x); }, model);
  return all;
}

}  // namespace

TEST_CASE("minimize_with returns the loss from before the step") {
  Pair model;
  const Pair best = model;
  const auto loss = [](const Pair& m) { return m.first + m.first + 3 * m.second; };
  CHECK(minimize_with(Descent({.learning_rate = 0.1F}), loss, model).item() == 5);
  check_close(model.first, {0.8});
  check_close(model.second, {0.7});
  CHECK(snapshot(best) == "11");
}

TEST_CASE("a loss that does not reach a field is refused by name") {
  Pair model;
  Descent descent{{.learning_rate = 1}};
  CHECK_FAILS(
      ValueError, "does not reach field 'first'",
      minimize_with(descent, [&](const Pair&) { return model.first * model.second; }, model));
  const auto partial = [](const Pair& m) { return m.first; };
  CHECK_FAILS(ValueError, "does not reach field 'second'", minimize_with(descent, partial, model));
  CHECK(snapshot(model) == "11");
  minimize_with(descent, partial, model, {.allow_unused = true});
  CHECK(snapshot(model) == "01");
}

TEST_CASE("a failed step leaves the model and the minimizer as they were") {
  Classifier model;
  optim::Adam<float> adam;
  const auto x = random_normal<float, Shape<batch, 4>>(2);
  const auto step = [&](auto& minimizer, Classifier& target, const std::vector<int>& values) {
    const auto labels = constant<int, Shape<batch>>(values);
    const auto loss = [&](const Classifier& m) {
      return mean(sparse_softmax_cross_entropy(m(x), labels));
    };
    return minimize_with(minimizer, loss, target);
  };
  step(adam, model, {0, 1});
  Classifier twin = model;
  auto twin_adam = adam;

  CHECK_FAILS(ValueError, "label 3 at position 1 is outside [0, 3)", step(adam, model, {0, 3}));
  CHECK_FAILS(ShapeError, "[2, 3] need one label a row, but the labels have sizes [3]",
              step(adam, model, {0, 1, 2}));
  CHECK(snapshot(model) == snapshot(twin));
  step(adam, model, {2, 1});
  step(twin_adam, twin, {2, 1});
  CHECK(snapshot(model) == snapshot(twin));
}

TEST_CASE("state is committed only by a step that succeeds") {
  Counter model;
  const auto loss = [](const Counter& m) {
    return m(m(scalar(1.0F), Mode::training), Mode::training);
  };
  CHECK(grad(loss, model).calls->item() == 0);
  CHECK(model.calls->item() == 0);

  const auto refuse = [](Counter&, const Counter&) { throw ValueError("refused"); };
  CHECK_FAILS(ValueError, "refused", minimize_with(refuse, loss, model));
  CHECK(model.calls->item() == 0);

  const Counter before = model;
  minimize_with(Descent({.learning_rate = 0.25F}), loss, model);
  CHECK((snapshot(model) == "12" && snapshot(before) == "20"));
}

TEST_CASE("a frozen part is not taped, has no slots and stays in evaluation mode") {
  struct Tuned {
    Number head = scalar(1.0F);
    Frozen<Counter> body;
    Frozen<Floats<dynamic>> table;
    TFDSL_FIELDS(Tuned, head, body, table);
  } model;
  const auto loss = [](const Tuned& m) {
    CHECK(!detail::is_tracked(detail::Access::value(m.body->gain)));
    const Number y = m.body(m.head, Mode::training);
    CHECK(m.body->calls->item() == 0);
    return y;
  };
  CHECK(snapshot(grad(loss, model)) == "200[]");

  optim::Adam<float> adam;
  minimize_with(adam, loss, model);
  // A slot would no longer have its size.
  model.table = ones<float, Shape<dynamic>>(1);
  minimize_with(adam, loss, model);
  CHECK((model.head.item() < 1 && snapshot(model.body) == "20"));
}

TEST_CASE("a tie of models is trained in place") {
  Pair pair;
  Number extra = scalar(5.0F);
  const auto loss = [](const auto& both) {
    const auto& [p, e] = both;
    return p.first * p.second * e;
  };
  minimize_with(Descent({.learning_rate = 1}), loss, std::tie(pair, extra));
  CHECK(snapshot(std::tie(pair, extra)) == "-4-44");
}

TEST_CASE("a variable is trained in its shared cell") {
  using Cell = Variable<float, Shape<>>;
  const Cell outside(scalar(3.0F));
  std::vector<Cell> model{outside, Cell(scalar(1.0F))};
  const auto before = outside.read_value();
  const auto loss = [](const auto& m) { return m[0].read_value() * m[1].read_value(); };
  for (int step = 0; step < 2; ++step) minimize_with(Descent({.learning_rate = 1}), loss, model);
  CHECK((outside.read_value().item() == 4 && before.item() == 3));

  model[1] = outside;
  CHECK_FAILS(ValueError, "field '0' and field '1' are the same",
              minimize_with(Descent(), loss, model));
  CHECK(outside.read_value().item() == 4);
}

TEST_CASE("a minimizer may take each gradient as it becomes ready") {
  struct Listener {
    std::string heard;
    void gradient_ready(std::size_t position, const AnyTensor& gradient) {
      heard += fmt::format("{}={} ", position, gradient.as<Number>());
    }
    void operator()(Pair& /*model*/, const Pair& gradients) { heard += snapshot(gradients); }
    /// A member of the user's own, which must not be taken for a hook of the library.
    [[nodiscard]] std::string share(std::any /*with*/ = {}) const { return heard; }
  } listener;
  STATIC_REQUIRE(Minimizer<Listener, Pair> && !Minimizer<Listener, Counter>);
  STATIC_REQUIRE(Minimizer<Descent, Pair> && !Minimizer<optim::Adam<double>, Pair>);
  Pair model;
  minimize_with(
      listener, [](const Pair& m) { return (m.first * 2 + m.first) * m.second * 2 + m.second; },
      model);
  CHECK(listener.share() == "1=7 0=6 67");
}

TEST_CASE("a step inside grad is refused") {
  const auto f = [](Number x) {
    Descent()(x, scalar(1.0F));
    return x;
  };
  CHECK_FAILS(ValueError, "is being differentiated", grad(f, scalar(1.0F)));
}

TEST_CASE("state is committed from a copy that the loss makes") {
  std::vector<Counter> model(1);
  Counter escaped;
  const auto loss = [&](auto layers) {
    Number y = scalar(1.0F);
    for (int pass = 0; pass < 2; ++pass) y = (escaped = layers[0])(y, Mode::training);
    return y;
  };
  minimize_with(Descent(), loss, model);
  CHECK(model[0].calls->item() == 2);
  escaped(scalar(1.0F), Mode::training);
  CHECK((model[0].calls->item() == 2 && escaped.calls->item() == 3));
}

TEST_CASE("a loss that captures the model does not change its state") {
  Counter model;
  const auto loss = [&](const Counter&) { return model(scalar(1.0F), Mode::training); };
  CHECK_FAILS(ValueError, "does not reach", minimize_with(Descent(), loss, model));
  CHECK(model.calls->item() == 0);
}

TEST_CASE("a frozen model keeps its state even if it ignores the mode") {
  struct Eager {
    Counter inner;
    TFDSL_FIELDS(Eager, inner);
    Number operator()(const Number& x) const { return inner(x, Mode::training); }
  };
  const Frozen<Eager> frozen;
  CHECK((frozen(scalar(1.0F)).item() == 2 && frozen->inner.calls->item() == 0));
}

TEST_CASE("a tensor that is in a model twice is refused") {
  Number weight = scalar(1.0F);
  const auto loss = [](const auto& both) { return std::get<0>(both) * std::get<1>(both); };
  CHECK_FAILS(ValueError, "are the same", minimize_with(Descent(), loss, std::tie(weight, weight)));
  CHECK(weight.item() == 1);
}
