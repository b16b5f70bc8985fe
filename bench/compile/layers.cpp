// Trains a model of LAYERS layers, no two of the same size.

#include <cstddef>
#include <tfdsl/tfdsl.hpp>
#include <utility>

#ifndef LAYERS
#define LAYERS 5
#endif

using namespace tfdsl;

namespace {

constexpr struct Batch : NamedDim {
} batch;

template <class Positions>
struct Network;

template <std::size_t... Position>
struct Network<std::index_sequence<Position...>> {
  List<nn::Dense<float, 8 + Position, 9 + Position>...> layers;
  TFDSL_FIELDS(Network, layers);

  template <std::size_t Next = 0>
  auto operator()(const auto& x) const {
    if constexpr (Next == sizeof...(Position)) {
      return x;
    } else {
      return operator()<Next + 1>(tanh(get<Next>(layers)(x)));
    }
  }
};

}  // namespace

int main() {
  Network<std::make_index_sequence<LAYERS>> network;
  optim::Adam<float> adam;
  const auto x = random_normal<float, Shape<batch, 8>>(32);
  const auto y = random_normal<float, Shape<batch, 8 + LAYERS>>(32);
  const auto loss = [&](const auto& m) { return mean_squared_error(m(x), y); };
  fmt::print("{}\n", minimize_with(adam, loss, network).item());
}
