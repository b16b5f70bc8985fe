#include <tfdsl/graph.hpp>

#include "support/test.hpp"

namespace {

struct Reader {
  nn::Embedding<float, 50, 8> words;
  nn::Lstm<float, 8, 6> lstm;
  nn::BatchNorm<float, 6> norm;
  nn::Dropout dropout{0.25};
  nn::Dense<float, 6, 3> head;
  TFDSL_FIELDS(Reader, words, lstm, norm, dropout, head);
};

using Ids = Tensor<int, Shape<batch, 4>>;
using Labels = Tensor<int, Shape<batch>>;

auto loss_on(const Ids& ids, const Labels& labels) {
  return [&](const Reader& m) {
    const auto features = m.norm(m.lstm(m.words(ids)).state.hidden, Mode::training);
    return cross_entropy(m.head(m.dropout(features, Mode::training)), labels);
  };
}

constexpr auto plain_step = [](Reader& model, auto& minimizer, const Ids& ids,
                               const Labels& labels) {
  return minimize_with(minimizer, loss_on(ids, labels), model);
};

std::vector<double> all_numbers(const auto& model) {
  std::vector<double> all;
  for_each_field(
      [&](const Field&, const auto& x) { std::ranges::copy(doubles(x), std::back_inserter(all)); },
      model);
  return all;
}

/// The losses of eight steps, on batches of two sizes; then the model, and a number drawn after.
std::vector<double> course_of(const auto& step, auto minimizer) {
  set_seed(5);
  Reader model;
  std::vector<double> course;
  for (int i = 0; i < 8; ++i) {
    const Index rows = i == 3 ? 2 : 5;
    course.push_back(step(model, minimizer, random_integers<int, Shape<batch, 4>>(50, rows),
                          random_integers<int, Shape<batch>>(3, rows))
                         .item());
  }
  std::ranges::copy(all_numbers(model), std::back_inserter(course));
  course.push_back(random_normal<double, Shape<>>().item());
  return course;
}

/// It gives the count of replays.
Index check_same_course(auto step, const auto& minimizer, double tolerance = 0) {
  const auto compiled = compile(step);
  check_close(course_of(compiled, minimizer), course_of(step, minimizer), tolerance);
  INFO(compiled.obstacle());
  return compiled.replay_count();
}

optim::Adam<float> scheduled_adam() {
  optim::Adam<float> adam{{.learning_rate = 0.05F}};
  adam.schedule = [](std::int64_t step) { return 1.0 / static_cast<double>(step + 1); };
  return adam;
}

}  // namespace

TEST_CASE(
    "a compiled step follows the eager one to the bit, with its schedule, dropout, State and "
    "rows") {
  CHECK(check_same_course(plain_step, scheduled_adam()) == 6);
  CHECK(check_same_course(plain_step, optim::Lamb<float>()) == 6);
}

TEST_CASE("a compiled step calls any minimizer that is its argument") {
  CHECK(check_same_course(plain_step, optim::Accumulate(scheduled_adam(), 3)) == 6);
  struct EveryOther {
    optim::GradientDescent<float> descent;
    int calls = 0;

    StepOutcome operator()(Reader& model, const Reader& gradients) {
      if (calls++ % 2 == 0) return StepOutcome::skipped;
      descent(model, gradients);
      return StepOutcome::taken;
    }
  };
  CHECK(check_same_course(plain_step, EveryOther()) == 6);
  const auto weighted = [](Reader& model, auto& minimizer, const Ids& ids, const Labels& labels) {
    return minimize_with(minimizer.weighted(ids.dim(0)), loss_on(ids, labels), model);
  };
  CHECK(check_same_course(weighted, optim::Accumulate(scheduled_adam(), 2)) == 6);
}

TEST_CASE("a compiled step may clip its gradients, and take several steps") {
  const auto clipped = [](Reader& model, auto& adam, const Ids& ids, const Labels& labels) {
    const auto clip = [&](Reader& own, const Reader& slopes) {
      adam(own, optim::clip_by_global_norm(slopes, 0.1));
    };
    return minimize_with(clip, loss_on(ids, labels), model);
  };
  CHECK(check_same_course(clipped, scheduled_adam(), 1e-5) == 6);
  const auto twice = [](Reader& model, auto& adam, const Ids& ids, const Labels& labels) {
    const auto before = model.head.weight;
    plain_step(model, adam, ids, labels);
    return plain_step(model, adam, ids, labels) + sum(square(model.head.weight - before));
  };
  CHECK(check_same_course(twice, scheduled_adam()) == 6);
}

TEST_CASE("a step that no replay could take is still taken") {
  const auto counted = [](Reader& model, auto& adam, const Ids& ids, const Labels& labels) {
    return plain_step(model, adam, ids, labels) * adam.step_count();
  };
  CHECK(check_same_course(counted, scheduled_adam()) == 0);
  const auto waiting = [](Reader& model, auto& sums, const Ids& ids, const Labels& labels) {
    const auto loss = plain_step(model, sums, ids, labels);
    return loss * sums.pending();
  };
  CHECK(check_same_course(waiting, optim::Accumulate(scheduled_adam(), 3)) == 0);
  const auto scaled = [](Reader& model, auto& both, const Ids& ids, const Labels& labels) {
    return both.first.minimize(both.second, loss_on(ids, labels), model);
  };
  CHECK(check_same_course(
            scaled, std::pair(optim::LossScale({.growth_interval = 2}), scheduled_adam())) == 0);
  const auto own = [](Reader& model, int /*unused*/, const Ids& ids, const Labels& labels) {
    return minimize_with(scheduled_adam(), loss_on(ids, labels), model);
  };
  CHECK(check_same_course(own, 0) == 0);
}

TEST_CASE("rows that a minimizer has made dense are read rightly after the step") {
  const auto measured = [](Reader& model, auto& lamb, const Ids& ids, const Labels& labels) {
    const Reader slopes = grad(loss_on(ids, labels), model);
    const auto size = sum(exp(model.words.weight) * sin(model.words.weight));
    lamb(model, slopes);
    return size + sum(square(slopes.words.weight));
  };
  check_same_course(measured, optim::Lamb<float>());
}

TEST_CASE("a function that sets its minimizer's rate does so in every call") {
  using Descent = optim::GradientDescent<float>;
  const auto step = compile([](Floats<>& x, Descent& descent, float rate) {
    descent.config.learning_rate = rate;
    descent(x, scalar(1.0F));
  });
  Floats<> x;
  Descent descent{{.learning_rate = 1}};
  for (const float rate : {1.0F, 10.0F, 1.0F, 10.0F}) step(x, descent, rate);
  check_close(x, {-22});
  CHECK(step.obstacle() == "it changes an optimizer other than by a step");
}

TEST_CASE("a replayed step that throws changes nothing, and the next one goes on") {
  Reader model;
  auto adam = scheduled_adam();
  const auto step = compile(plain_step);
  const auto ids = random_integers<int, Shape<batch, 4>>(50, 5);
  const auto labels = random_integers<int, Shape<batch>>(3, 5);
  step(model, adam, ids, labels);
  const auto before = all_numbers(model);
  CHECK_FAILS(ValueError, "is outside [0, 3)", step(model, adam, ids, labels + 3));
  adam.config.learning_rate = -1;
  CHECK_FAILS(ValueError, "learning_rate", step(model, adam, ids, labels));
  CHECK(all_numbers(model) == before);
  CHECK(adam.step_count() == 1);

  adam.config.learning_rate = 0.1F;
  const Reader copy = model;
  step(model, adam, ids, labels);
  CHECK(all_numbers(model) != before);
  CHECK(all_numbers(copy) == before);
  CHECK(step.recording_count() == 1);
}

TEST_CASE("a compiled step trains tied tensors, and a part of its argument") {
  struct Pair {
    Floats<3> first, second;
    TFDSL_FIELDS(Pair, first, second);
  };
  const auto step = compile([](std::vector<Pair>& pairs, optim::GradientDescent<float>& descent) {
    const auto loss = [](const auto& both) {
      return sum(std::get<0>(both) + 2 * std::get<1>(both));
    };
    minimize_with(descent, loss, std::tie(pairs[0].first, pairs[1].second));
  });
  std::vector<Pair> pairs{Pair(), Pair()};
  optim::GradientDescent<float> descent{{.learning_rate = 1}};
  for (int i = 0; i < 3; ++i) step(pairs, descent);
  check_close(ravel(pairs), {-3, -3, -3, 0, 0, 0, 0, 0, 0, -6, -6, -6});
  CHECK(step.replay_count() == 2);
}
