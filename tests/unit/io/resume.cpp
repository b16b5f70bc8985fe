// Checkpoints of whole training runs.

#include "files.hpp"

namespace resuming {
namespace {

struct Net {
  nn::Dense<float, 2, 3> hidden;
  TFDSL_FIELDS(Net, hidden);
};

/// Noisy steps, on batches in an order that is keyed by the epoch.
template <class T, class Optimizer>
struct Run {
  explicit Run(Optimizer given) : minimizer(std::move(given)) {}

  nn::Dense<T, 2, 3> model;
  Optimizer minimizer;
  optim::MovingAverage<nn::Dense<T, 2, 3>> average{model, 0.9};
  Generator noise{5};
  data::Position position;
  io::Checkpoint checkpoint{
      model,
      {{"minimizer", minimizer}, {"average", average}, {"noise", noise}, {"position", position}}};

  void train(int count) {
    const auto samples = cast<T>(counting<float, Shape<batch, 2>>(7) / 10);
    while (count > 0) {
      for (const auto& x :
           data::shuffled_batches(samples, 3, Generator(1).fold_in(position.epoch)) |
               data::prefetch(2) | data::track(position)) {
        const auto target = random_normal<T, Shape<3>>(noise) + random_normal<T, Shape<3>>();
        minimize_with(minimizer, [&](const auto& m) { return mean(square(m(x) - target)); }, model);
        average.update(model);
        if (--count == 0) break;
      }
    }
  }
};

template <class T, class Optimizer>
void check_resumes(const Optimizer& minimizer) {
  set_seed(1);
  Run<T, Optimizer> unbroken(minimizer);
  unbroken.train(4);
  const auto expected = io::to_safetensors(unbroken.checkpoint);
  for (int before = 0; before < 4; ++before) {
    const File file("");
    set_seed(1);
    Run<T, Optimizer> first(minimizer);
    first.train(before);
    io::save(file.path, first.checkpoint);

    set_seed(2);
    Run<T, Optimizer> second(minimizer);
    second.train(1);
    io::load(file.path, second.checkpoint);
    second.train(4 - before);
    CHECK(io::to_safetensors(second.checkpoint) == expected);
    CHECK(is_identical(second.model.weight, unbroken.model.weight));
    CHECK(!is_identical(first.model.weight, unbroken.model.weight));
  }
}

TEST_CASE("a resumed run equals an unbroken one, bit for bit") {
  check_resumes<float>(optim::Adam<float>());
  check_resumes<float16>(
      optim::SkipNonFinite(optim::Accumulate(optim::Adagrad<float16>{{.learning_rate = 0.1F}}, 2)));
}

TEST_CASE("a loss scale is saved with its run") {
  Floats<2> w = vector_of({1.0F, 2.0F});
  const auto step = [&](optim::LossScale& scale) {
    scale.minimize(
        optim::GradientDescent<float>(), [](const Floats<2>& own) { return sum(own); }, w);
  };
  optim::LossScale first({.initial = 8, .growth_interval = 2});
  step(first);
  optim::LossScale second({.growth_interval = 2});
  io::load(io::to_safetensors(io::Checkpoint(w, {{"scale", first}})),
           io::Checkpoint(w, {{"scale", second}}));
  step(second);
  CHECK(second.scale() == 16);
}

TEST_CASE("a checkpoint of format version 1 loads whole") {
  Net net;
  optim::Accumulate minimizer(optim::Adam<float>{{.learning_rate = 0.5F}}, 2);
  data::Position position;
  Generator generator;
  double best = 0;
  const io::Checkpoint run(
      net, {{"adam", minimizer}, {"position", position}, {"generator", generator}, {"best", best}});
  CHECK(io::load(own_file("version1.safetensors"), run).metadata.at("note") == "format 1");

  // It was saved after three calls with gradients of 1 and -2, from weights of 1 to 6 and no bias.
  check_close(net.hidden.weight, {0.5, 1.5, 2.5, 3.5, 4.5, 5.5});
  CHECK((minimizer.pending() == 1 && minimizer.inner.step_count() == 1 &&
         position == data::Position{2, 5} && best == 0.25));
  check_close(minimizer.inner.state().slots[2].as<Floats<3>>(), {-0.2, -0.2, -0.2});
  Generator seven(7);
  static_cast<void>(seven.split());
  CHECK(generator == seven);
  CHECK(detail::split_default_generator() == Generator(3).split());
  minimizer(net, Net{[] {
              nn::Dense<float, 2, 3> gradient;
              gradient.weight = ones<float, Shape<2, 3>>();
              gradient.bias = fill<float, Shape<3>>(-2);
              return gradient;
            }()});
  check_close(net.hidden.bias, {1, 1, 1}, 1e-5);

  Net alone;
  CHECK(io::load(own_file("version1.safetensors"), alone).unused.empty());
  check_close(alone.hidden.bias, {0.5, 0.5, 0.5});
}

TEST_CASE("a run of other parts is refused, and nothing of it changes") {
  Net net;
  optim::Adam<float> adam;
  adam(net, net);
  const auto bytes = io::to_safetensors(io::Checkpoint(net, {{"minimizer", adam}}));
  CHECK(io::load_safetensors(bytes).tensors.contains("minimizer/slot1/hidden.weight"));

  Net other;
  optim::AdaMax<float> adamax;
  const io::Checkpoint run(other, {{"minimizer", adamax}});
  const auto before = io::to_safetensors(run);
  CHECK_FAILS(FormatError, R"("minimizer" is "Adam" in the file, but "AdaMax" here)",
              io::load(bytes, run));
  CHECK_FAILS(FormatError, "\"minimizer/step_count\" is in the file, but unused",
              io::load(bytes, io::Checkpoint(other)));
  CHECK_FAILS(FormatError, "\"minimizer/step_count\" is missing",
              io::load(io::to_safetensors(net), run));
  CHECK(io::to_safetensors(run) == before);
  CHECK_FAILS(ValueError, "\"a\" is empty, has a slash or is already taken",
              io::Checkpoint(net, {{"a", adam}, {"a", adamax}}));
}

TEST_CASE("const objects and temporaries can be saved, but not loaded") {
  Net net;
  const optim::Adam<float> adam;
  const io::Checkpoint run(net, {{"adam", adam}, {"epoch", 1 + 2}});
  const auto bytes = io::to_safetensors(run);
  CHECK(text(io::load_safetensors(bytes).tensors.at("epoch/value")) == "3");
  CHECK_FAILS(ValueError, "\"adam\" is const or a temporary", io::load(bytes, run));
}

TEST_CASE("a partial load leaves alone all that belongs to the other fields") {
  using Halves = std::pair<Tensor<float16, Shape<>>, Tensor<float16, Shape<>>>;
  struct Averaged {
    explicit Averaged(float value) : model(scalar<float16>(value), scalar<float16>(value)) {
      average.update(model);
    }
    Halves model;
    optim::MovingAverage<Halves> average{model, 0.5};
    io::Checkpoint run{model, {{"average", average}}};
  };
  const auto bytes = io::to_safetensors(Averaged(8).run);
  Averaged other(2);
  io::load(bytes, other.run, {.skip = {"1"}});
  other.average.update(other.model);
  CHECK((other.average.model().first.item() == 8 && other.average.model().second.item() == 2));

  other.model.second = scalar<float16>(4);
  other.average.update(other.model);
  Halves plain;
  CHECK(io::load(io::to_safetensors(other.run), plain, {.part = "average"}).unused.empty());
  CHECK(plain.second.item() == 3);

  optim::Adam<float16> trained;
  optim::Adam<float16> fresh;
  trained(plain, plain);
  CHECK_FAILS(FormatError, "an optimizer needs all its slots",
              io::load(io::to_safetensors(io::Checkpoint(plain, {{"adam", trained}})),
                       io::Checkpoint(plain, {{"adam", fresh}}), {.skip = {"1"}}));
}

TEST_CASE("each of two minimizers is saved with the part that it trains") {
  Net first;
  Floats<4> second;
  optim::Adam<float> of_first;
  optim::Adam<float> of_second;
  of_second(second, ones<float, Shape<4>>());
  CHECK_FAILS(ShapeError, "\"b\" was not trained on this model",
              io::to_safetensors(io::Checkpoint(std::tie(first, second), {{"b", of_second}})));
  const io::Checkpoint run(std::tie(first, second),
                           {{"a", of_first, first}, {"b", of_second, second}});
  const auto bytes = io::to_safetensors(run);
  of_second = {};
  io::load(bytes, run);
  check_close(of_second.state().slots.at(0).as<Floats<4>>(), {0.1, 0.1, 0.1, 0.1});
}

TEST_CASE("sparse gradients that are pending cannot be saved") {
  Floats<4, 2> table;
  optim::Accumulate minimizer(optim::Adam<float>(), 2);
  const auto loss = [](const auto& m) { return sum(gather(m, vector_of({1}))); };
  minimize_with(minimizer, loss, table);
  const io::Checkpoint run(table, {{"adam", minimizer}});
  CHECK_FAILS(ValueError, "save when pending() is 0", io::to_safetensors(run));
  minimize_with(minimizer, loss, table);
  CHECK(!io::to_safetensors(run).empty());
}

}  // namespace
}  // namespace resuming
