#pragma once

// A model with most kinds of layer, large enough that its products would wake other threads.

#include "support/test.hpp"

struct Varied {
  nn::Embedding<float, 50, 128> words;
  nn::Conv1d<float, 128, 128, 3, Window{.padding = Padding::same}> near;
  nn::BatchNorm<float, 128> norm;
  nn::TransformerBlock<float, 128, 2, 128, nn::Causal> block;
  nn::Gru<float, 128, 50> gru;
  nn::Dropout dropout{0.1};
  TFDSL_FIELDS(Varied, words, near, norm, block, gru, dropout);

  auto operator()(const Tensor<int, Shape<batch, steps>>& ids, Mode mode) const {
    return gru(dropout(block(norm(near(words(ids)), mode), mode), mode)).outputs;
  }
};

struct VariedTraining {
  explicit VariedTraining(int rows) : ids(random_integers<int, Shape<batch, steps>>(50, rows, 16)) {
    adam.schedule = optim::schedules::cosine(1000);
  }

  float step() {
    const auto loss = [&](const Varied& m) { return cross_entropy(m(ids, Mode::training), ids); };
    const auto clipped = [&](Varied& m, const Varied& gradients) {
      adam(m, optim::clip_by_global_norm(gradients, 0.01));
    };
    return minimize_with(clipped, loss, model).item();
  }

  Tensor<int, Shape<batch, steps>> ids;
  Varied model;
  optim::Adam<float> adam;
};

/// The weights and the state of a model, and then the slots of its minimizer.
std::vector<double> all_numbers(const auto& model, const auto& minimizer) {
  std::vector<double> all{static_cast<double>(minimizer.step_count())};
  const auto add = [&](const auto& x) {
    all.insert(all.end(), x.values().begin(), x.values().end());
  };
  for_each_field([&](const Field&, const auto& x) { add(cast<float>(x)); }, model);
  for (const AnyTensor& slot : minimizer.state().slots) add(slot.data<float>());
  return all;
}
