// Checkpoints with float copies of weights, and with weighted batches.

#include "files.hpp"

namespace resuming_copies {
namespace {

using Weights = Tensor<bfloat16, Shape<2>>;

TEST_CASE("a bfloat16 run without float copies loads, and trains on") {
  Weights weights = vector_of<bfloat16>({1, -1});
  optim::Accumulate minimizer(optim::Adam<bfloat16>(), 2);
  const io::Checkpoint run(weights, {{"adam", minimizer}});
  const Weights gradient = vector_of<bfloat16>({1, -1});
  // This leaves copies that round to the file's weights, and that must not outlive the load.
  for (int i = 0; i < 2; ++i) minimizer(weights, gradient);

  // Version 0.1 saved it after five calls with that gradient, which left the weights at 1 and -1.
  io::load(own_file("version1_bfloat16.safetensors"), run);
  CHECK((minimizer.pending() == 1 && minimizer.inner.step_count() == 2));
  CHECK(minimizer.inner.state().slots.size() == 2);
  for (int i = 1; i < 400; ++i) minimizer(weights, gradient);
  check_close(minimizer.inner.state().slots.at(2).as<Floats<2>>(), {0.8, -0.8}, 1e-5);
  check_close(weights, {bfloat16(0.8), bfloat16(-0.8)}, 0);
}

TEST_CASE("a run keeps its float copies, and float weights can take it over") {
  Weights weights = vector_of<bfloat16>({1, 1});
  optim::GradientDescent<bfloat16> first{{.learning_rate = 0x1p-10F}};
  auto second = first;
  first(weights, weights);
  second.restore(first.state());
  const auto bytes = io::to_safetensors(io::Checkpoint(weights, {{"descent", first}}));
  CHECK(io::to_safetensors(io::Checkpoint(weights, {{"descent", second}})) == bytes);

  second(weights, weights);
  io::load(bytes, io::Checkpoint(weights, {{"descent", second}}));
  check_close(second.state().slots.at(0).as<Floats<2>>(), {1 - 0x1p-10, 1 - 0x1p-10}, 0);

  Floats<2> wide;
  optim::GradientDescent<float> third;
  io::load(bytes, io::Checkpoint(wide, {{"descent", third}}), {.cast_dtypes = true});
  CHECK((third.step_count() == 1 && third.state().slots.empty()));

  // A rule without slots may be saved beside a model that it did not train.
  const auto other = io::to_safetensors(io::Checkpoint(scalar(bfloat16(1)), {{"descent", first}}));
  CHECK(!io::load_safetensors(other).tensors.contains("descent/float_copy0/value"));
}

TEST_CASE("the weight of the pending batches is saved") {
  for (const auto& [weight, expected] :
       {std::pair(3, -2.0), std::pair(1, -4.0), std::pair(0, -8.0)}) {
    Doubles<> w;
    optim::Accumulate first(optim::GradientDescent<double>{{.learning_rate = 1}}, 2);
    auto second = first;
    first.weighted(weight)(w, scalar(0.0));
    second.weighted(7)(w, scalar(5.0));
    io::load(io::to_safetensors(io::Checkpoint(w, {{"mean", first}})),
             io::Checkpoint(w, {{"mean", second}}));
    second(w, scalar(8.0));
    CHECK(w.item() == expected);
  }
}

}  // namespace
}  // namespace resuming_copies
