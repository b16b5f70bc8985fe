#pragma once

// What an imported model must do as any other does.

#include <cstddef>
#include <filesystem>
#include <tfdsl/array.hpp>
#include <tfdsl/io/checkpoint.hpp>
#include <tfdsl/packed.hpp>
#include <vector>

#include "support/test.hpp"

#ifdef WITH_CUDA
#include <tfdsl/cuda.hpp>
#endif

namespace checks {

struct Original {
  using Ids = Tensor<Index, Shape<batch, steps>>;

  nn::Embedding<float, 20, 32> words;
  nn::Conv1d<float, 32, 32, 3, Window{.padding = 1}> conv;
  nn::TransformerBlock<float, 32, 2, 64> block;
  nn::Lstm<float, 32, 32> lstm;
  nn::Dense<float, 32, 3> head;
  TFDSL_FIELDS(Original, words, conv, block, lstm, head);

  auto operator()(const Ids& ids) const {
    return head(mean<1>(lstm(block(conv(words(ids)), Mode::evaluation)).outputs));
  }
};

inline Original original() {
  set_seed(1);
  Original model;
  // A block's second norm starts as a copy of its first, and would be exported as the same weight.
  for_each_field(
      [](const Field& /*field*/, auto& weight) { weight += 0.05F * random_normal_like(weight); },
      model);
  return model;
}

template <class Ids>
Ids ids_of(Index count, Index length) {
  return random_integers<Index, typename Ids::shape_type>(Generator(2), 20, count, length);
}

template <class M, class Result, class Ids>
Ids ids_for(Result (M::*)(const Ids&) const) {
  return ids_of<Ids>(3, 7);
}

inline void check_near(const TypedTensor auto& found, float tolerance) {
  const std::vector<float> expected = original()(ids_of<Original::Ids>(3, 7)).to_vector();
  REQUIRE(found.size() == std::ssize(expected));
  for (std::size_t i = 0; const float own : found.to_vector())
    CHECK(std::abs(own - expected[i++]) < tolerance);
}

template <class M>
void check_model(const std::filesystem::path& weights) {
  auto model = io::load_new<M>(weights);
  const auto ids = ids_for(&M::operator());
  SECTION("it has the weights and the results of the original") {
    CHECK(parameter_count(model) == parameter_count(original()));
    check_near(model(ids), 1e-5F);
  }
  SECTION("it trains") {
    const auto labels = constant<Index, Shape<3>>({2, 0, 1});
    const auto loss = [&](const M& own) { return cross_entropy(own(ids), labels); };
    for_each_field(
        [](const Field& field, const auto& slope) {
          CHECK(std::pair(field.path(), reduce_any(slope != 0).item()) ==
                std::pair(field.path(), true));
        },
        grad(loss, model));
    optim::Adam<float> adam({.learning_rate = 0.01F});
    for (int step = 0; step < 40; ++step) minimize_with(adam, loss, model);
    CHECK(loss(model).item() < 0.05F);
  }
  SECTION("it is packed") { check_near(pack<Q8_0>(model)(ids), 0.03F); }
  SECTION("it runs in an arena") {
    std::vector<std::byte> memory(std::size_t{1} << 20U);
    Arena arena(memory);
    const float first = arena.run([&] { return model(ids).at(0, 0); });
    CHECK(first == model(ids).at(0, 0));
  }
}

template <class Device, class M>
void check_on(const std::filesystem::path& weights) {
  check_near(to<Device>(io::load_new<M>(weights))(to<Device>(ids_for(&M::operator()))), 1e-4F);
}

}  // namespace checks
