#pragma once

// The workloads that are timed on both devices, written as a user would write them. Every size is
// given at run time, so that the same code serves the sweeps.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <tfdsl/graph.hpp>
#include <utility>
#include <vector>

#include "timing.hpp"

namespace bench {

using namespace tfdsl;

/// A `Task` whose step gives a tensor and does not read it, since on a GPU that would wait.
template <class F>
struct Job {
  F step;
  Index work;
};
template <class F>
Job(F, Index) -> Job<F>;

template <class T, class S, class Device>
void check_first(const Tensor<T, S, Device>& result) {
  [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
    check_finite(static_cast<float>(result.at((0 * Axis)...)));
  }(std::make_index_sequence<S::rank>{});
}

enum class Running { eager, compiled };

template <Running How>
auto as(auto f) {
  if constexpr (How == Running::compiled) {
    return [compiled = compile(f)](auto&&... arguments) {
      auto result = compiled(arguments...);
      if (!compiled.obstacle().empty()) throw std::runtime_error(std::string(compiled.obstacle()));
      return result;
    };
  } else {
    return f;
  }
}

inline constexpr struct Batch : NamedDim {
} batch;

template <class Device>
using Linear = nn::Dense<float, dynamic, dynamic, Device>;
using Rows = Shape<batch, dynamic>;

template <class Device>
struct Policy {
  Linear<Device> first, second, head;
  TFDSL_FIELDS(Policy, first, second, head);

  explicit Policy(Scale size)
      : first(size(16), size(64)), second(size(64), size(64)), head(size(64), 4) {}

  template <class S>
  auto operator()(const Tensor<float, S, Device>& x) const {
    return head(tanh(second(tanh(first(x)))));
  }
};

template <class Device>
struct Reader {
  nn::Lstm<float, dynamic, dynamic, Device> lstm;
  Linear<Device> head;
  TFDSL_FIELDS(Reader, lstm, head);

  auto operator()(const Tensor<float, Shape<batch, dynamic, dynamic>, Device>& x) const {
    return head(lstm(x).state.hidden);
  }
};

template <class Device, int Heads = 4>
struct Gpt {
  using Block =
      nn::TransformerBlock<float, dynamic, Heads, dynamic, nn::Causal, nn::GeluTanh, Device>;

  nn::Embedding<float, dynamic, dynamic, Device> tokens, positions;
  std::vector<Block> blocks;
  nn::LayerNorm<float, dynamic, Device> norm;
  Linear<Device> head;
  TFDSL_FIELDS(Gpt, tokens, positions, blocks, norm, head);

  Gpt(Index vocabulary, Index steps, Index width, Index hidden)
      : tokens(vocabulary, width), positions(steps, width), norm(width), head(width, vocabulary) {
    for (int i = 0; i < 4; ++i) blocks.emplace_back(width, hidden);
  }

  auto operator()(const Tensor<std::int32_t, Rows, Device>& ids) const {
    auto x = tokens(ids) + positions.weight;
    for (const Block& block : blocks) x = block(x, Mode::training);
    return head(norm(x));
  }
};

/// Adam steps that rotate through 64 batches. A step must change the loss on its batch.
/// `products` are the multiply-adds of a forward pass, and `first` those on the input, which needs
/// no gradient.
template <Running How, Model M, class Loss>
auto train(M start, auto make_batch, Loss /*loss*/, Index products, Index first) {
  std::vector<decltype(make_batch())> batches(64);
  std::ranges::generate(batches, make_batch);
  optim::Adam<float> adam;
  adam.sparse_updates = false;  // As the peers, it moves every row of an embedding.
  const auto take_step = as<How>([](M& model, auto& minimizer, const auto& x, const auto& y) {
    return minimize_with(minimizer, [&](const M& m) { return Loss{}(m(x), y); }, model);
  });
  auto step_on = [=, model = std::move(start)](std::size_t number) mutable {
    const auto& [x, y] = batches[number % batches.size()];
    return take_step(model, adam, x, y);
  };
  if (const float before = step_on(0).item(); step_on(0).item() == before)
    throw std::runtime_error("the loss is stuck");
  auto step = [step_on = std::move(step_on), count = std::size_t{0}]() mutable {
    return step_on(++count);
  };
  return Job{std::move(step), 3 * products - first};
}

inline constexpr auto classify = [](const auto& logits, const auto& labels) {
  return cross_entropy(logits, labels);
};

template <class Device>
auto labels(Index count) {
  return random_integers<std::int32_t, Shape<batch>, Device>(10, count);
}

template <class Device, Running How = Running::eager>
auto policy_train(Scale size) {
  const Index rows = size.batch(32);
  return train<How>(
      Policy<Device>(size),
      [=] {
        return std::pair(random_normal<float, Rows, Device>(rows, size(16)),
                         random_normal<float, Rows, Device>(rows, 4));
      },
      [](const auto& actions, const auto& targets) { return mean_squared_error(actions, targets); },
      rows * size(64) * (size(16) + size(64) + 4), rows * size(64) * size(16));
}

template <class Device, Running How = Running::eager>
auto mlp_train(Scale size) {
  const Index rows = size.batch(100);
  return train<How>(
      nn::Sequential(Linear<Device>(size(784), size(500)), nn::Relu(),
                     Linear<Device>(size(500), 10)),
      [=] {
        return std::pair(random_normal<float, Rows, Device>(rows, size(784)), labels<Device>(rows));
      },
      classify, rows * size(500) * (size(784) + 10), rows * size(500) * size(784));
}

template <class Device, Running How = Running::eager>
auto cnn_train(Scale size) {
  using Conv = nn::Conv2d<float, dynamic, dynamic, 3, Window{.padding = Padding::same}, Device>;
  const Index rows = size.batch(64);
  const Index side = size(28);
  const Index features = (side / 4) * (side / 4) * size(64);
  const Index first = rows * side * side * 9 * size(32);
  return train<How>(
      nn::Sequential(Conv(1, size(32)), nn::Relu(), nn::MaxPool<2>(), Conv(size(32), size(64)),
                     nn::Relu(), nn::MaxPool<2>(), nn::Flatten(),
                     Linear<Device>(features, size(128)), nn::Relu(),
                     Linear<Device>(size(128), 10)),
      [=] {
        return std::pair(
            random_normal<float, Shape<batch, dynamic, dynamic, 1>, Device>(rows, side, side),
            labels<Device>(rows));
      },
      classify,
      first +
          rows * ((side / 2) * (side / 2) * 9 * size(32) * size(64) + (features + 10) * size(128)),
      first);
}

template <class Device, Running How = Running::eager>
auto lstm_train(Scale size) {
  const Index rows = size.batch(32);
  const Index gates = rows * size(50) * 4 * size(128);
  return train<How>(
      Reader<Device>{nn::Lstm<float, dynamic, dynamic, Device>(size(32), size(128)),
                     Linear<Device>(size(128), 10)},
      [=] {
        return std::pair(
            random_normal<float, Shape<batch, dynamic, dynamic>, Device>(rows, size(50), size(32)),
            labels<Device>(rows));
      },
      classify, gates * (size(32) + size(128)) + rows * size(128) * 10, gates * size(32));
}

struct GptSizes {
  int sequences, steps, head_size;
};

template <class Device, int Heads, Running How = Running::eager>
auto gpt_of(Scale size, GptSizes sizes) {
  const Index width = Heads * size(sizes.head_size);
  const Index hidden = size(4 * Heads * sizes.head_size);
  const Index rows = size.batch(sizes.sequences);
  const Index steps = size(sizes.steps);
  const auto draw = [=] {
    return random_integers<std::int32_t, Rows, Device>(size(256), rows, steps);
  };
  // A causal step attends to half of the others.
  const Index block = width * (4 * width + 2 * hidden + steps);
  return train<How>(
      Gpt<Device, Heads>(size(256), steps, width, hidden),
      [=] { return std::pair(draw(), draw()); }, classify,
      rows * steps * (4 * block + width * size(256)), 0);
}

template <class Device, Running How = Running::eager>
auto gpt_train(Scale size) {
  return gpt_of<Device, 4, How>(size, {16, 64, 32});
}

/// Its work is counted in weights.
template <class Device>
auto adam_16m(Scale size) {
  const auto draw = [=] { return random_normal<float, Shape<dynamic>, Device>(size(1 << 24)); };
  auto step = [weights = draw(), gradient = draw(), adam = optim::Adam<float>()]() mutable {
    adam(weights, gradient);
    return weights;
  };
  return Job{std::move(step), size(1 << 24)};
}

template <class T, class Device>
auto square_product(Index side) {
  const auto draw = [=] { return random_normal<T, Shape<dynamic, dynamic>, Device>(side, side); };
  return Job{[a = draw(), b = draw()] { return matmul(a, b); }, side * side * side};
}

}  // namespace bench
