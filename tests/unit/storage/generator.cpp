#include "support/test.hpp"

TEST_CASE("Philox gives the known answers of Random123") {
  using detail::philox;
  using detail::RandomBlock;
  CHECK(philox(0, {0, 0}) == RandomBlock{0xe169c58d'6627e8d5, 0x9b00dbd8'bc57ac4c});
  CHECK(philox(0x299f31d0'a4093822, {0x85a308d3'243f6a88, 0x03707344'13198a2e}) ==
        RandomBlock{0x94fdcceb'd16cfe09, 0x24126ea1'5001e420});
}

TEST_CASE("a generator is a value") {
  const auto draw = [](Generator& from) {
    return random_uniform<double, Shape<5>>(from).to_vector();
  };
  Generator generator(7);
  Generator copy = generator;
  const auto first = draw(generator);
  CHECK(generator != copy);
  CHECK(draw(copy) == first);
  CHECK(generator == copy);
  CHECK(draw(generator) != first);
}

TEST_CASE("split gives independent generators") {
  Generator parent(7);
  const auto draw = [](auto&& from) { return random_normal<double, Shape<20'000>>(from); };
  const auto a = draw(parent.split());
  const auto b = draw(parent.split());
  const auto c = draw(parent);
  // Four standard errors of a correlation.
  for (const auto& product : {a * b, a * c, b * c}) CHECK(std::abs(mean(product).item()) < 0.029);
}

TEST_CASE("set_seed seeds the default generator") {
  const auto draw = [](std::uint64_t seed) {
    set_seed(seed);
    return std::pair(random_normal<float, Shape<3>>().to_vector(),
                     nn::Dense<float, 2, 2>().weight.to_vector());
  };
  CHECK(draw(1) == draw(1));
  CHECK(draw(1).first != draw(2).first);
  CHECK(draw(1).second != draw(2).second);
}
