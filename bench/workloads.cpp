// The workloads of docs/performance.md, written as a user would write them. Prints
// `workload, tfdsl, microseconds` for those named on the command line, or for all.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <tfdsl/tfdsl.hpp>
#include <utility>
#include <vector>

#include "timing.hpp"

using namespace tfdsl;
using bench::check_finite;
using bench::Step;

namespace {

constexpr struct Batch : NamedDim {
} batch;

struct Policy {
  nn::Dense<float, 16, 64> first;
  nn::Dense<float, 64, 64> second;
  nn::Dense<float, 64, 4> head;
  TFDSL_FIELDS(Policy, first, second, head);

  auto operator()(const Tensor<float, Shape<batch, 16>>& x) const {
    return head(tanh(second(tanh(first(x)))));
  }
};

struct Classifier {
  nn::Dense<float, 784, 500> hidden;
  nn::Dense<float, 500, 10> output;
  TFDSL_FIELDS(Classifier, hidden, output);

  auto operator()(const Tensor<float, Shape<batch, 784>>& x) const {
    return output(relu(hidden(x)));
  }
};

constexpr Window same{.padding = Padding::same};
using ConvNet =
    nn::Sequential<nn::Conv2d<float, 1, 32, 3, same>, nn::Relu, nn::MaxPool<2>,
                   nn::Conv2d<float, 32, 64, 3, same>, nn::Relu, nn::MaxPool<2>, nn::Flatten,
                   nn::Dense<float, 3136, 128>, nn::Relu, nn::Dense<float, 128, 10>>;

struct Reader {
  nn::Lstm<float, 32, 128> lstm;
  nn::Dense<float, 128, 10> head;
  TFDSL_FIELDS(Reader, lstm, head);

  auto operator()(const Tensor<float, Shape<batch, 50, 32>>& x) const {
    return head(lstm(x).state.hidden);
  }
};

struct Gpt {
  nn::Embedding<float, 256, 128> tokens;
  nn::Embedding<float, 64, 128> positions;
  std::array<nn::TransformerBlock<float, 128, 4, 512, nn::Causal, nn::GeluTanh>, 4> blocks;
  nn::LayerNorm<float, 128> norm;
  nn::Dense<float, 128, 256> head;
  TFDSL_FIELDS(Gpt, tokens, positions, blocks, norm, head);

  auto operator()(const Tensor<std::int32_t, Shape<batch, 64>>& ids) const {
    auto x = tokens(ids) + positions.weight;
    for (const auto& block : blocks) x = block(x, Mode::training);
    return head(norm(x));
  }
};

constexpr auto mean_cross_entropy = [](const auto& logits, const auto& labels) {
  return cross_entropy(logits, labels);
};

/// Adam steps that rotate through 64 batches. The loss on the first of them must keep changing.
template <Model M>
Step train(auto make_batch, auto loss) {
  std::vector<decltype(make_batch())> batches(64);
  std::ranges::generate(batches, make_batch);
  optim::Adam<float> adam;
  adam.sparse_updates = false;  // As the peers, it moves every row of an embedding.
  return [=, model = M(), count = std::size_t{0}, previous = -1.0F]() mutable {
    const auto& [x, y] = batches[count % batches.size()];
    const float value =
        minimize_with(adam, [&](const M& m) { return loss(m(x), y); }, model).item();
    check_finite(value);
    if (count == batches.size() && value == previous) throw std::runtime_error("the loss is stuck");
    if (count++ == 0) previous = value;
  };
}

Step policy_infer() {
  return [policy = Policy(), x = random_normal<float, Shape<batch, 16>>(1)] {
    check_finite(policy(x).at(0, 0));
  };
}

Step policy_train() {
  return train<Policy>(
      [] {
        return std::pair(random_normal<float, Shape<batch, 16>>(32),
                         random_normal<float, Shape<batch, 4>>(32));
      },
      [](const auto& actions, const auto& targets) {
        return mean_squared_error(actions, targets);
      });
}

Step mlp_train() {
  return train<Classifier>(
      [] {
        return std::pair(random_normal<float, Shape<batch, 784>>(100),
                         random_integers<std::int32_t, Shape<batch>>(10, 100));
      },
      mean_cross_entropy);
}

Step cnn_train() {
  return train<ConvNet>(
      [] {
        return std::pair(random_normal<float, Shape<batch, 28, 28, 1>>(64),
                         random_integers<std::int32_t, Shape<batch>>(10, 64));
      },
      mean_cross_entropy);
}

Step lstm_train() {
  return train<Reader>(
      [] {
        return std::pair(random_normal<float, Shape<batch, 50, 32>>(32),
                         random_integers<std::int32_t, Shape<batch>>(10, 32));
      },
      mean_cross_entropy);
}

Step gpt_train() {
  const auto draw = [] { return random_integers<std::int32_t, Shape<batch, 64>>(256, 16); };
  return train<Gpt>([=] { return std::pair(draw(), draw()); }, mean_cross_entropy);
}

Step adam_16m() {
  const auto draw = [] { return random_normal<float, Shape<dynamic>>(1 << 24); };
  return [weights = draw(), gradient = draw(), adam = optim::Adam<float>()]() mutable {
    adam(weights, gradient);
    check_finite(weights.at(0));
  };
}

Step matmul_1024() {
  const auto draw = [] { return random_normal<float, Shape<dynamic, dynamic>>(1024, 1024); };
  return [a = draw(), b = draw()] { check_finite(matmul(a, b).at(0, 0)); };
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
