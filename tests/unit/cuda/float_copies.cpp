#include "beside.hpp"

namespace {

/// Small steps under a loss scale, on a dense gradient and on rows, with an assignment between.
template <class T, class Device>
std::vector<double> train_narrow(auto minimizer) {
  using Matrices = std::array<Tensor<T, Shape<3, 2>, Device>, 2>;
  const auto start = to<Device>(cast<T>(counting<float, Shape<3, 2>>() + 1));
  Matrices model{start, start};
  const auto row = to<Device>(scalar(1));
  const auto loss = [&](const Matrices& m) {
    return (sum(cast<float>(m[0])) + sum(cast<float>(gather(m[1], row)))) * 0x1p-30F;
  };
  optim::LossScale scale;
  for (int step = 0; step < 6; ++step) {
    if (step == 3) model[0] = start * 2;
    scale.minimize(minimizer, loss, model);
  }
  std::vector<double> all = numbers(model);
  for (const AnyTensor& slot : minimizer.state().slots) list_numbers(slot.as<Floats<3, 2>>(), all);
  return all;
}

template <class T>
void check_narrow(const auto& minimizer) {
  check_close(train_narrow<T, Cuda>(minimizer), train_narrow<T, Cpu>(minimizer), 1e-6);
}

}  // namespace

TEST_CASE("float16 and bfloat16 weights keep their float copies, as on the CPU") {
  check_narrow<float16>(optim::Momentum<float16>{{.learning_rate = 0x1p16F}});
  check_narrow<bfloat16>(optim::Adam<bfloat16>{{.epsilon = 0}});
  check_narrow<bfloat16>(optim::Lamb<bfloat16>{{.epsilon = 0}});
}
