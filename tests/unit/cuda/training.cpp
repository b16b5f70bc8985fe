#include <tfdsl/io/checkpoint.hpp>

#include "beside.hpp"

namespace {

template <class Device = Cpu>
struct Classifier {
  nn::Conv2d<float, 2, 4, 3, Window{.padding = Padding::same}, nn::NoBias, Device> conv{};
  nn::BatchNorm<float, 4, Device> norm{};
  nn::Dropout dropout{0.25};
  nn::Sequential<nn::Flatten, nn::Dense<float, 36, 3, Device>> head{};
  float gain = 1;
  TFDSL_FIELDS(Classifier, conv, norm, dropout, head);
  TFDSL_SKIP(Classifier, gain);

  auto operator()(const auto& images, Mode mode) const {
    return gain * head(dropout(max_pool<2>(relu(norm(conv(images), mode))), mode));
  }
};

template <class Device = Cpu>
struct Reader {
  nn::Embedding<float, 11, 8, Device> words;
  nn::TransformerBlock<float, 8, 2, 16, Device, nn::Causal> block;  // The device need not be last.
  nn::Lstm<float, 8, 5, Device> lstm;
  nn::Gru<float, 5, 11, Device> gru;
  TFDSL_FIELDS(Reader, words, block, lstm, gru);

  auto operator()(const auto& ids, Mode mode) const {
    return gru(lstm(block(words(ids), mode)).outputs).outputs;
  }
};

/// The losses of some steps, and then the model. `run` takes each step.
template <class Device>
std::vector<double> train(auto minimizer, const auto& start, const auto& inputs, const auto& labels,
                          auto&& run) {
  set_seed(5);
  auto model = to<Device>(start);
  const auto x = to<Device>(inputs);
  const auto y = to<Device>(labels);
  std::vector<double> all;
  for (int step = 0; step < 5; ++step) {
    const auto loss = [&](const auto& own) { return cross_entropy(own(x, Mode::training), y); };
    all.push_back(run([&] { return minimize_with(minimizer, loss, model); }).item());
  }
  CHECK(all.back() < all.front());
  list_numbers(model, all);
  return all;
}

constexpr auto at_once = [](auto step) { return step(); };

auto scheduled_adam() {
  optim::Adam<float> adam{{.learning_rate = 0.02F, .epsilon = 1e-4F}};
  adam.schedule = optim::schedules::cosine(5, 0.1);
  return adam;
}

struct Pictures {
  Classifier<> start{.gain = 2};
  Floats<batch, 6, 6, 2> images = random_normal<float, Shape<batch, 6, 6, 2>>(12);
  Vector<int> labels = drawn_below<int>(3, 12);

  template <class Device>
  std::vector<double> train_on(auto&& run) const {
    return train<Device>(scheduled_adam(), start, images, labels, run);
  }
};

using Line = nn::Dense<float, 4, 1, Cuda>;

auto line_loss(float scale) {
  return [scale, x = to<Cuda>(random_normal<float, Shape<8, 4>>())](const Line& line) {
    return scale * mean(square(line(x) - 1));
  };
}

}  // namespace

TEST_CASE("a model moves with all its members, and back") {
  const Classifier<> model{.dropout = {0.5}, .gain = 3};
  const auto moved = to<Cuda>(model);
  STATIC_REQUIRE(has_type<Classifier<Cuda>>(moved));
  CHECK(moved.gain == 3);
  CHECK(moved.dropout.rate == 0.5);
  CHECK(numbers(to<Cpu>(moved)) == numbers(model));
  CHECK(text(moved.conv.weight).find(text(model.conv.weight.at(0, 0, 0, 0)).substr(0, 5)) !=
        std::string::npos);
}

TEST_CASE("a gradient flows back through a move") {
  const auto loss = [](const auto& x) { return to<Cpu>(sum(square(to<Cuda>(x)))); };
  check_close(grad(loss, vector_of({1.0F, -3.0F})), {2, -6});
}

TEST_CASE("a convolutional network trains as on the CPU") {
  const Pictures task;
  check_close(task.train_on<Cuda>(at_once), task.train_on<Cpu>(at_once), 1e-4);
}

TEST_CASE("embeddings, attention and recurrent layers train as on the CPU") {
  AT_BOTH_SCALES;
  const Reader<> start;
  const auto ids = drawn_below<int>(9, 3, 6);
  const auto next = reverse<1>(ids);
  check_close(train<Cuda>(scheduled_adam(), start, ids, next, at_once),
              train<Cpu>(scheduled_adam(), start, ids, next, at_once), 1e-4);
}

TEST_CASE("a graph's steps are those without one: counts, schedules and dropout advance") {
  const Pictures task;
  cuda::Graph graph;
  CHECK(task.train_on<Cuda>(graph) == task.train_on<Cuda>(at_once));
  CHECK(graph.launch_count() == 5);
  // The first step also makes the slots.
  CHECK(graph.build_count() == 2);
}

TEST_CASE("a graph is one launch, and is built again if it cannot be updated", "[emulated]") {
  const Pictures task;
  const auto expected = task.train_on<Cuda>(at_once);
  const Setting refuses(emulation().updates_nodes, false);
  cuda::Graph graph;
  const auto counted = [&](auto step) {
    const emulated::Controls before = emulation();
    auto loss = graph(step);
    CHECK(emulation().kernel_launches == before.kernel_launches);
    CHECK(emulation().graph_launches == before.graph_launches + 1);
    return loss;
  };
  CHECK(task.train_on<Cuda>(counted) == expected);
  CHECK(graph.build_count() == 5);
}

TEST_CASE("warm steps neither wait, allocate nor copy to the host", "[emulated]") {
  auto model = to<Cuda>(Reader<>{});
  auto adam = scheduled_adam();
  const auto ids = drawn_below<int>(9, 3, 6);
  const auto step = [&] {
    const auto x = to<Cuda>(ids);
    const auto clipped = [&](auto& own, const auto& gradients) {
      adam(own, optim::clip_by_global_norm(gradients, 1.0));
    };
    minimize_with(
        clipped, [&](const auto& own) { return cross_entropy(own(x, Mode::training), x); }, model);
  };
  step();
  step();
  const emulated::Controls before = emulation();
  step();
  CHECK(emulation().waits == before.waits);
  CHECK(emulation().copies_to_host == before.copies_to_host);
  CHECK(emulation().allocations == before.allocations);
}

TEST_CASE("one launch updates all weights, each with its own settings", "[emulated]") {
  const auto stepped = []<class Device>(Device, std::size_t count, long launches) {
    set_seed(1);
    std::vector<Tensor<float, Shape<dynamic>, Device>> weights(count);
    for (int i = 0; auto& weight : weights) weight = to<Device>(drawn<float>(i++ * 37 % 1100));
    const auto gradients =
        grad([](const auto& all) { return sum(square(concat<0>(all))); }, weights);
    optim::Adam<float> adam;
    adam.per_field = [](const Field& field, auto& config) {
      config.learning_rate *= static_cast<float>(field.path().size());
    };
    adam(weights, gradients);
    const long before = emulation().kernel_launches;
    adam(weights, gradients);
    CHECK(emulation().kernel_launches - before == launches);
    return numbers(weights);
  };
  check_close(stepped(Cuda{}, 150, 1), stepped(Cpu{}, 150, 0), 1e-6);
  check_close(stepped(Cuda{}, 400, 2), stepped(Cpu{}, 400, 0), 1e-6);
}

TEST_CASE("a step with a bad label changes no weight and no state") {
  const Pictures task;
  auto model = to<Cuda>(task.start);
  auto adam = scheduled_adam();
  const auto labels = to<Cuda>(maximum(task.labels, range<int>(-8, 4)));
  const auto loss = [&](const auto& own) {
    return cross_entropy(own(to<Cuda>(task.images), Mode::training), labels);
  };
  CHECK_FAILS(ValueError, "is outside [0, 3)", minimize_with(adam, loss, model).item());
  CHECK(numbers(model) == numbers(task.start));
}

TEST_CASE("bfloat16 products train float weights close to float ones") {
  const Pictures task;
  const auto exact = task.train_on<Cuda>(at_once);
  const Setting mixed(detail::gpu::process.precision, cuda::Precision::bfloat16);
  const auto rounded = task.train_on<Cuda>(at_once);
  CHECK(rounded != exact);
  check_close({rounded.begin(), rounded.begin() + 5}, {exact.begin(), exact.begin() + 5}, 0.02);
}

TEST_CASE("a loss scale keeps the gradients that float16 would lose") {
  const Line start;
  const auto loss = line_loss(1e-8F);
  const auto stepped = [&](auto minimize) {
    Line line = start;
    minimize(optim::GradientDescent<float>{{.learning_rate = 1e7F}}, line);
    return numbers(line.weight);
  };
  const auto plain = [&](auto descent, Line& line) { minimize_with(descent, loss, line); };
  const auto exact = stepped(plain);
  const Setting mixed(detail::gpu::process.precision, cuda::Precision::float16);
  CHECK(stepped(plain) == numbers(start.weight));
  CHECK(exact != numbers(start.weight));
  check_close(stepped([&](auto descent, Line& line) {
                optim::LossScale({.initial = 0x1p24}).minimize(descent, loss, line);
              }),
              exact, 1e-3);
}

TEST_CASE("L-BFGS fits a model on the GPU") {
  Line line;
  CHECK(optim::lbfgs(line_loss(1), line).loss < 1e-8);
  check_close(to<Cpu>(line.bias), {1}, 1e-3);
}

TEST_CASE("weights are saved from one device and loaded on the other") {
  const Classifier<Cuda> trained;
  Classifier<> on_cpu;
  io::load(io::to_safetensors(trained), on_cpu);
  CHECK(numbers(on_cpu) == numbers(trained));
  Classifier<Cuda> again;
  io::load(io::to_safetensors(on_cpu), again);
  CHECK(numbers(again) == numbers(trained));
}
