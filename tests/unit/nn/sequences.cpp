#include <tfdsl/layers.hpp>

#include "support/test.hpp"

TEMPLATE_TEST_CASE("a padded sequence gives what it would alone, whatever the padding holds", "",
                   (nn::Lstm<double, 2, 3>), (nn::Gru<double, 2, 3>)) {
  const TestType layer(Generator(1));
  const auto clean = random_normal<double, Shape<3, 5, 2>>(Generator(2));
  const auto lengths = vector_of({2, 5, 0});
  const auto counts =
      with_shape<Shape<1, 5, 1>>(reshape<Shape<1, 5, 1>>(with_shape<Shape<5>>(range<int>(0, 5)))) <
      reshape<Shape<3, 1, 1>>(lengths);
  const auto x = where(counts, clean, static_cast<double>(not_a_number));
  const auto first = layer(clean).state;
  const auto [outputs, last] = layer(x, lengths, first);
  for (Index row = 0; row < 3; ++row) {
    const auto own = [&](const auto& all) { return slice<0>(all, row, 1); };
    auto start = layer.template initial_state<dynamic>(1);
    for_each_field([&](const Field&, auto& part, const auto& all) { part = own(all); }, start,
                   first);
    const auto alone = layer(slice<1>(own(x), 0, lengths.at(row)), start);
    check_close(own(outputs), doubles(pad<1>(alone.outputs, 0, 5 - lengths.at(row))), 1e-14);
    for_each_field([&](const Field&, const auto& all,
                       const auto& part) { check_close(own(all), doubles(part), 1e-14); },
                   last, alone.state);
  }
  const auto loss = [&](const TestType& m) { return sum(m(x, lengths).outputs); };
  CHECK(optim::all_finite(grad(loss, layer)));
  CHECK_FAILS(ValueError, "length 6", layer(x, vector_of({2, 6, 0})));
  CHECK_FAILS(ValueError, "length -1", layer(x, vector_of({2, -1, 0})));
  CHECK_FAILS(ShapeError, "there are 0 lengths for 3 sequences",
              layer(x, Tensor<int, Shape<dynamic>>()));
}

TEST_CASE("a stack has PyTorch's names, shapes and order") {
  const nn::StackedGru<float, dynamic, 3, 11, nn::Bidirectional> gru(5);
  std::vector<std::string> names;
  for_each_field(
      [&](const Field& field, const auto& tensor) {
        names.push_back(fmt::format("{} {} {}", field.path(), tensor.dims(), field.is_kernel()));
      },
      gru);
  REQUIRE(names.size() == 88);
  CHECK(names[0] == "weight_ih_l0 [5, 9] true");
  CHECK(names[6] == "bias_ih_l0_reverse [9] false");
  CHECK(names[8] == "weight_ih_l1 [6, 9] true");
  CHECK(names[85] == "weight_hh_l10_reverse [3, 9] true");
  const auto x = ones<float, Shape<batch, steps, 5>>(2, 4);
  const auto [outputs, last] = gru(x);
  CHECK(has_type<Floats<batch, steps, 6>>(outputs));
  CHECK(has_type<Floats<22, batch, 3>>(last.hidden));
  CHECK_FAILS(ShapeError, "the state has sizes [22, 0, 3], but needs [22, 2, 3]",
              gru(x, decltype(last){}));
}

TEST_CASE("a decoder with a cache takes one step at a time") {
  using Block = nn::DecoderBlock<double, 4, 2, 8>;
  const Block block(Generator(3));
  const auto x = random_normal<double, Shape<2, 3, 4>>(Generator(4));
  const auto memory = random_normal<double, Shape<2, 5, 4>>(Generator(5));
  Block::Cache cache;
  static_cast<void>(block(slice<1, 0, 2>(x), memory, Mode::evaluation, cache));
  check_close(block(slice<1, 2, 1>(x), memory, Mode::evaluation, cache),
              doubles(slice<1, 2, 1>(block(x, memory, Mode::evaluation))), 1e-12);
}

TEST_CASE("labels that cannot be aligned cost infinity, and give no gradient") {
  const auto half = fill<double, Shape<2, 2, 2>>(std::log(0.5));
  const auto labels = constant<int, Shape<2, 2>>({1, 1, 1, -100});
  const auto costs = [&](const auto& x) {
    return ctc_loss<Reduction::none>(x, labels, vector_of({2, 2}), vector_of({2, 1}));
  };
  // Three of the four paths of two steps spell one label, and two equal ones need a third step.
  check_close(costs(half), {inf, -std::log(0.75)});
  check_close(grad([&](const auto& x) { return sum(costs(x)); }, half),
              {0, 0, 0, 0, -1.0 / 3, -2.0 / 3, -1.0 / 3, -2.0 / 3});
  CHECK_FAILS(ValueError, "input length 3",
              ctc_loss(half, labels, vector_of({3, 2}), vector_of({2, 1})));
  CHECK_FAILS(ValueError, "the label at [0, 0] is the blank, 1",
              ctc_loss(half, labels, vector_of({2, 2}), vector_of({2, 1}), {.blank = 1}));
}
