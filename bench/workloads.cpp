// The workloads of docs/performance.md, written as a user would write them. Every size is given at
// run time, so that the same code serves the sweeps.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <tfdsl/tfdsl.hpp>
#include <utility>
#include <vector>

#include "timing.hpp"

using namespace tfdsl;
using bench::check_finite;
using bench::Scale;
using bench::Task;

namespace {

constexpr struct Batch : NamedDim {
} batch;

using Linear = nn::Dense<float, dynamic, dynamic>;
using Rows = Shape<batch, dynamic>;

struct Policy {
  Linear first, second, head;
  TFDSL_FIELDS(Policy, first, second, head);

  explicit Policy(Scale size)
      : first(size(16), size(64)), second(size(64), size(64)), head(size(64), 4) {}

  auto operator()(const Tensor<float, Rows>& x) const { return head(tanh(second(tanh(first(x))))); }
};

struct Reader {
  nn::Lstm<float, dynamic, dynamic> lstm;
  Linear head;
  TFDSL_FIELDS(Reader, lstm, head);

  auto operator()(const Tensor<float, Shape<batch, dynamic, dynamic>>& x) const {
    return head(lstm(x).state.hidden);
  }
};

struct Gpt {
  using Block = nn::TransformerBlock<float, dynamic, 4, dynamic, nn::Causal, nn::GeluTanh>;

  nn::Embedding<float, dynamic, dynamic> tokens, positions;
  std::vector<Block> blocks;
  nn::LayerNorm<float, dynamic> norm;
  Linear head;
  TFDSL_FIELDS(Gpt, tokens, positions, blocks, norm, head);

  Gpt(Index vocabulary, Index steps, Index width, Index hidden)
      : tokens(vocabulary, width), positions(steps, width), norm(width), head(width, vocabulary) {
    for (int i = 0; i < 4; ++i) blocks.emplace_back(width, hidden);
  }

  auto operator()(const Tensor<std::int32_t, Rows>& ids) const {
    auto x = tokens(ids) + positions.weight;
    for (const Block& block : blocks) x = block(x, Mode::training);
    return head(norm(x));
  }
};

/// Adam steps that rotate through 64 batches. A step must change the loss on its batch.
/// `products` are the multiply-adds of a forward pass, and `first` those on the input, which needs
/// no gradient.
template <Model M>
Task train(M start, auto make_batch, auto loss, Index products, Index first) {
  std::vector<decltype(make_batch())> batches(64);
  std::ranges::generate(batches, make_batch);
  optim::Adam<float> adam;
  adam.sparse_updates = false;  // As the peers, it moves every row of an embedding.
  auto step_on = [=, model = std::move(start)](std::size_t number) mutable {
    const auto& [x, y] = batches[number % batches.size()];
    return minimize_with(adam, [&](const M& m) { return loss(m(x), y); }, model).item();
  };
  if (const float before = step_on(0); step_on(0) == before)
    throw std::runtime_error("the loss is stuck");
  auto step = [step_on = std::move(step_on), count = std::size_t{0}]() mutable {
    check_finite(step_on(++count));
  };
  return {std::move(step), 3 * products - first};
}

constexpr auto classify = [](const auto& logits, const auto& labels) {
  return cross_entropy(logits, labels);
};

auto labels(Index count) { return random_integers<std::int32_t, Shape<batch>>(10, count); }

Task policy_infer(Scale size) {
  const auto step = [policy = Policy(size),
                     x = random_normal<float, Rows>(size.batches, size(16))] {
    check_finite(policy(x).at(0, 0));
  };
  return {step, size.batches * size(64) * (size(16) + size(64) + 4)};
}

Task policy_train(Scale size) {
  const Index rows = size.batch(32);
  return train(
      Policy(size),
      [=] {
        return std::pair(random_normal<float, Rows>(rows, size(16)),
                         random_normal<float, Rows>(rows, 4));
      },
      [](const auto& actions, const auto& targets) { return mean_squared_error(actions, targets); },
      rows * size(64) * (size(16) + size(64) + 4), rows * size(64) * size(16));
}

Task mlp_train(Scale size) {
  const Index rows = size.batch(100);
  return train(
      nn::Sequential(Linear(size(784), size(500)), nn::Relu(), Linear(size(500), 10)),
      [=] { return std::pair(random_normal<float, Rows>(rows, size(784)), labels(rows)); },
      classify, rows * size(500) * (size(784) + 10), rows * size(500) * size(784));
}

Task cnn_train(Scale size) {
  using Conv = nn::Conv2d<float, dynamic, dynamic, 3, Window{.padding = Padding::same}>;
  const Index rows = size.batch(64);
  const Index side = size(28);
  const Index features = (side / 4) * (side / 4) * size(64);
  const Index first = rows * side * side * 9 * size(32);
  return train(
      nn::Sequential(Conv(1, size(32)), nn::Relu(), nn::MaxPool<2>(), Conv(size(32), size(64)),
                     nn::Relu(), nn::MaxPool<2>(), nn::Flatten(), Linear(features, size(128)),
                     nn::Relu(), Linear(size(128), 10)),
      [=] {
        return std::pair(random_normal<float, Shape<batch, dynamic, dynamic, 1>>(rows, side, side),
                         labels(rows));
      },
      classify,
      first +
          rows * ((side / 2) * (side / 2) * 9 * size(32) * size(64) + (features + 10) * size(128)),
      first);
}

Task lstm_train(Scale size) {
  const Index rows = size.batch(32);
  const Index gates = rows * size(50) * 4 * size(128);
  return train(
      Reader{nn::Lstm<float, dynamic, dynamic>(size(32), size(128)), Linear(size(128), 10)},
      [=] {
        return std::pair(
            random_normal<float, Shape<batch, dynamic, dynamic>>(rows, size(50), size(32)),
            labels(rows));
      },
      classify, gates * (size(32) + size(128)) + rows * size(128) * 10, gates * size(32));
}

Task gpt_train(Scale size) {
  const Index width = 4 * size(32);
  const auto draw = [=] {
    return random_integers<std::int32_t, Rows>(size(256), size.batch(16), size(64));
  };
  // A causal step attends to half of the others.
  const Index block = width * (4 * width + 2 * size(512) + size(64));
  return train(
      Gpt(size(256), size(64), width, size(512)), [=] { return std::pair(draw(), draw()); },
      classify, size.batch(16) * size(64) * (4 * block + width * size(256)), 0);
}

/// Its work is counted in weights.
Task adam_16m(Scale size) {
  const auto draw = [=] { return random_normal<float, Shape<dynamic>>(size(1 << 24)); };
  auto step = [weights = draw(), gradient = draw(), adam = optim::Adam<float>()]() mutable {
    adam(weights, gradient);
    check_finite(weights.at(0));
  };
  return {std::move(step), size(1 << 24)};
}

Task matmul_1024(Scale size) {
  const Index side = size(1024);
  const auto draw = [=] { return random_normal<float, Shape<dynamic, dynamic>>(side, side); };
  return {[a = draw(), b = draw()] { check_finite(matmul(a, b).at(0, 0)); }, side * side * side};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, [] {
    return std::vector<bench::Workload>{
        {"policy_infer", policy_infer}, {"policy_train", policy_train}, {"mlp_train", mlp_train},
        {"cnn_train", cnn_train},       {"lstm_train", lstm_train},     {"gpt_train", gpt_train},
        {"adam_16m", adam_16m},         {"matmul_1024", matmul_1024}};
  });
}
