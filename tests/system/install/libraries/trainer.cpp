// It is built twice, with different instruction sets.

#include "trainer.hpp"

using namespace tfdsl;

#ifndef TRAINER
#define TRAINER plain_trainer
#endif

const Trainer& TRAINER() {  // NOLINT(readability-identifier-naming)
  static constexpr Trainer own{
      build_info,
      [](const nn::Dense<float, 40, 40>& layer, const Rows& x) -> Rows { return layer(x); },
      [](optim::Adam<float>& adam, Network& model, const Rows& x, const Rows& y,
         const Trainer& other) {
        const auto loss = [&](const Network& m) {
          return mean_squared_error(other.forward(m.second, m.first(x)), y);
        };
        return minimize_with(adam, loss, model).item();
      }};
  return own;
}
