#include "ranks.hpp"

namespace {

/// Rank 0 has the batches [0, 0, 0] and [8]. The others have none, and then [2].
void offer_uneven_batches(auto& minimizer, Doubles<>& weight) {
  using Samples = std::vector<double>;
  const bool is_first = world().rank() == 0;
  for (const Samples& samples : {Samples(is_first ? 3 : 0, 0.0), Samples{is_first ? 8.0 : 2.0}}) {
    const auto x = constant<double, Shape<dynamic>>(samples);
    minimize_with(
        minimizer.weighted(samples.size()), [&](const Doubles<>& w) { return mean(w * x); },
        weight);
  }
}

}  // namespace

TEST_CASE("Accumulate and DataParallel give the mean over all samples, either way round") {
  const double expected = -(8 + 2.0 * (world().size() - 1)) / (3 + world().size());
  const optim::GradientDescent<double> descent{{.learning_rate = 1}};
  Doubles<> weight;
  optim::SkipNonFinite outside(optim::Accumulate(
      mpi::DataParallel(world(), optim::GradientDescent<double>(descent), weight), 3));
  offer_uneven_batches(outside, weight);
  outside.inner.flush(weight);
  check_close(weight, {expected}, 1e-14);

  weight = {};
  mpi::DataParallel inside(world(), optim::Accumulate(optim::GradientDescent<double>(descent), 2),
                           weight);
  offer_uneven_batches(inside, weight);
  check_close(weight, {expected}, 1e-14);
}

TEST_CASE("float16 gradients cross the ranks unrounded, dense or as rows") {
  using Halves = std::pair<Tensor<float16, Shape<>>, Tensor<float16, Shape<2>>>;
  Halves model;
  mpi::DataParallel parallel(world(), optim::GradientDescent<float16>{{.learning_rate = 0x1p30F}},
                             model);
  const auto loss = [](const Halves& m) {
    return (cast<float>(m.first) + cast<float>(gather(m.second, scalar(1)))) * 0x1p-30F;
  };
  optim::LossScale().minimize(parallel, loss, model);
  check_close(numbers(model), {-1, 0, -1}, 1e-3);
}
