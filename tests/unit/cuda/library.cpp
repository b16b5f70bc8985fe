// The parts of the library that have no conformance cases, on the GPU.

#include <tfdsl/debug.hpp>
#include <tfdsl/io/checkpoint.hpp>

#include "beside.hpp"

TEST_CASE("norms, resizing and losses agree with the CPU") {
  const auto images = [](auto x, auto scale) {
    return resize<4, 7, Interpolation::cubic>(group_norm(x, 2, scale, scale));
  };
  check_same_gradients(1e-4, images, drawn<float>(2, 6, 5, 4), drawn<float>(4));
  const auto measures = [](auto logits, auto labels, auto weights) {
    return std::tuple(
        cross_entropy(logits, labels, weights, {.label_smoothing = 0.1, .ignored_label = 2}),
        accuracy(logits, labels), confusion_matrix(logits, labels),
        masked_softmax(logits, logits > 0));
  };
  check_same(1e-5, measures, drawn<float>(20, 4), drawn_below<int>(4, 20),
             drawn_below<float>(3, 4) + 1);
}

TEST_CASE("derivatives of higher order agree with the CPU") {
  const auto derivatives = [](auto x) {
    const auto f = [](const auto& y) { return softmax(y) * y; };
    return std::tuple(jacobian(f, x), hessian([&](const auto& y) { return sum(f(y)); }, x));
  };
  check_same(1e-5, derivatives, drawn<float>(3));
}

TEST_CASE("writes in place leave copies alone") {
  const auto writes = [](auto x, auto rows) {
    const auto before = x;
    x += 1;
    assign_slice(x, 1, rows);
    for (int i = 0; i < 3; ++i) append(x, rows);
    return std::tuple(before, x);
  };
  check_same(0, writes, drawn<float>(4, 3), drawn<float>(2, 3));
}

TEST_CASE("a cache of keys grows on the GPU") {
  const auto decode = []<class Block>(Block block, auto x) {
    typename Block::Cache cache;
    static_cast<void>(block(x, Mode::evaluation, cache));
    return block(x, Mode::evaluation, cache);
  };
  check_same(1e-4, decode, nn::TransformerBlock<float, 8, 2, 16, nn::Causal>(),
             random_normal<float, Shape<1, 3, 8>>());
}

TEST_CASE("samples, batches and first values are those of the CPU") {
  const auto draws = []<class X>(X logits) {
    using Device = typename X::device_type;
    set_seed(2);
    nn::Dense<float, 4, 3, Device> layer;
    nn::initialize(layer.weight, nn::Orthogonal{});
    const auto batches = data::shuffled_batches(logits, 8);
    return std::tuple(random_categorical(logits), random_bernoulli(sigmoid(logits)),
                      random_integers<int, Shape<5>, Device>(1000), layer, X(*batches.begin()));
  };
  check_same(1e-5, draws, drawn<float>(30, 4));
}

TEST_CASE("wrappers of minimizers run, and a run resumes on the other device") {
  const auto x = random_normal<float, Shape<8, 4>>();
  const auto train = [&]<class Device>(Device, const std::vector<std::byte>& earlier) {
    set_seed(4);
    nn::Dense<float, 4, 3, Device> model;
    optim::SkipNonFinite minimizer(
        optim::Accumulate(optim::Adam<float>{{.learning_rate = 0.1F}}, 2));
    const io::Checkpoint run(model, {{"adam", minimizer}});
    if (!earlier.empty()) io::load(earlier, run);
    optim::MovingAverage average(model, 0.5);
    for (const float scale : {1.0F, not_a_number, 2.0F, 3.0F}) {
      minimize_with(
          minimizer, [&](const auto& own) { return scale * mean(square(own(to<Device>(x)) - 1)); },
          model);
      average.update(model);
    }
    return std::pair(io::to_safetensors(run), numbers(std::tuple(model, average.model())));
  };
  const auto expected = train(Cpu{}, train(Cpu{}, {}).first).second;
  check_close(train(Cuda{}, train(Cpu{}, {}).first).second, expected, 1e-5);
  check_close(train(Cpu{}, train(Cuda{}, {}).first).second, expected, 1e-5);
}

TEST_CASE("a finite check and a profile see the GPU's ops") {
  const auto x = to<Cuda>(vector_of({1.0F, -1.0F}));
  {
    const Profile profile;
    static_cast<void>(sum(x));
    CHECK(profile.entries().size() == 1);
  }
  const FiniteCheck check;
  CHECK_FAILS(ValueError, "sqrt: the forward pass made a NaN at [1] of [2]", sqrt(x));
}
