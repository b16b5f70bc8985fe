// One update of 2^24 weights by each kernel, from the state and with the settings of
// peers/tensorflow_peer.py, and a training step of an embedding at two sizes. Prints
// `workload, tfdsl, microseconds` for those named on the command line, or for all.

#include <array>
#include <cstddef>
#include <tfdsl/tfdsl.hpp>

#include "timing.hpp"

using namespace tfdsl;
using bench::Scale;
using bench::Task;

namespace {

using Cell = Variable<float, Shape<dynamic>>;

constexpr int size = 1 << 24;
constexpr double rate = 1e-3;
constexpr double l1 = 1e-4;
constexpr double l2 = 1e-4;
constexpr double decay = 0.9;
constexpr double epsilon = 1e-8;

/// `apply(gradient, variable, slots...)` on `Count` variables of ones.
template <std::size_t Count>
bench::Workload rule(std::string_view name, auto apply, bool first_slot_is_zero = false) {
  return {
      name, [=](Scale /*scale*/) -> Task {
        static const auto gradient = random_normal<float, Shape<dynamic>>(size);
        std::array<Cell, Count> cells;
        for (std::size_t i = 0; i < Count; ++i) {
          cells[i].assign(fill<float, Shape<dynamic>>(i == 1 && first_slot_is_zero ? 0 : 1, size));
        }
        return {[=]() mutable {
                  std::apply([&](auto&... each) { apply(gradient, each...); }, cells);
                  bench::check_finite(cells[0].read_value().at(0));
                },
                name == "adam_16m" ? size : 0};
      }};
}

/// Forward, backward, clipping and Adam, for 1,024 lookups in a table of rows of 64.
bench::Step embedding(int rows) {
  std::vector<Tensor<int, Shape<1024>>> batches(64);
  for (auto& ids : batches) ids = random_integers<int, Shape<1024>>(rows);
  return [=, table = random_uniform<float, Shape<dynamic, 64>>(rows), adam = optim::Adam<float>(),
          count = std::size_t{0}]() mutable {
    const auto& ids = batches[count++ % batches.size()];
    const auto clipped = [&](auto& model, const auto& gradients) {
      adam(model, optim::clip_by_global_norm(gradients, 1));
    };
    bench::check_finite(
        minimize_with(
            clipped, [&](const auto& t) { return sum(square(gather(t, ids))); }, table)
            .item());
  };
}

}  // namespace

int main(int argc, char** argv) {
  // clang-format off
  return bench::run(argc, argv, [] { return std::vector{
      rule<1>("gradient_descent_16m", [](auto& g, auto&... x) { resource_apply_gradient_descent(x..., rate, g); }),
      rule<2>("momentum_16m", [](auto& g, auto&... x) { resource_apply_momentum(x..., rate, g, decay); }),
      rule<3>("adadelta_16m", [](auto& g, auto&... x) { resource_apply_adadelta(x..., rate, decay, epsilon, g); }),
      rule<2>("adagrad_16m", [](auto& g, auto&... x) { resource_apply_adagrad(x..., rate, g); }),
      rule<3>("adagrad_da_16m", [](auto& g, auto&... x) { resource_apply_adagrad_da(x..., g, rate, l1, l2, 1); }),
      rule<2>("proximal_adagrad_16m", [](auto& g, auto&... x) { resource_apply_proximal_adagrad(x..., rate, l1, l2, g); }),
      rule<1>("proximal_gradient_descent_16m", [](auto& g, auto&... x) { resource_apply_proximal_gradient_descent(x..., rate, l1, l2, g); }),
      rule<3>("ftrl_16m", [](auto& g, auto&... x) { resource_apply_ftrl(x..., g, rate, l1, l2, -0.5); }),
      rule<3>("ftrl_v2_16m", [](auto& g, auto&... x) { resource_apply_ftrl_v2(x..., g, rate, l1, l2, 1e-4, -0.5); }),
      rule<3>("adam_16m", [](auto& g, auto&... x) { resource_apply_adam(x..., decay, 0.999, rate, decay, 0.999, epsilon, g); }),
      rule<3>("adamax_16m", [](auto& g, auto&... x) { resource_apply_adamax(x..., decay, rate, decay, 0.999, epsilon, g); }),
      rule<3>("rmsprop_16m", [](auto& g, auto&... x) { resource_apply_rmsprop(x..., rate, decay, decay, epsilon, g); }),
      rule<4>("centered_rmsprop_16m", [](auto& g, auto&... x) { resource_apply_centered_rmsprop(x..., rate, decay, decay, epsilon, g); }, true),
      rule<2>("add_sign_16m", [](auto& g, auto&... x) { resource_apply_add_sign(x..., rate, rate, 1, decay, g); }),
      rule<2>("power_sign_16m", [](auto& g, auto&... x) { resource_apply_power_sign(x..., rate, 1, 1, decay, g); }),
      bench::Workload{"embedding_100k", [](Scale) { return Task{embedding(100'000)}; }},
      bench::Workload{"embedding_1m", [](Scale) { return Task{embedding(1'000'000)}; }}}; });
  // clang-format on
}
