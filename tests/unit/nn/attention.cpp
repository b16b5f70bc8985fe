#include "support/slopes.hpp"

namespace {

using Heads = Doubles<batch, dynamic, 2, 3>;
using Flags = Tensor<bool, Shape<batch, dynamic>>;

Heads random_heads(Index count) { return random_normal<double, Heads::shape_type>(2, count); }

}  // namespace

TEST_CASE("attention equals a masked softmax of products, across its blocks") {
  for (const auto& [queries, keys] : {std::pair(1, 1), {1, 30}, {50, 50}, {101, 200}, {60, 7}}) {
    const Heads q = random_heads(queries);
    const Heads k = random_heads(keys);
    const Heads v = random_heads(keys);
    const Flags mask = random_bernoulli<Flags::shape_type>(0.7, 2, keys);
    for (const bool causal : {false, true}) {
      const auto visible =
          expand_dims<1>(expand_dims<1>(mask)) &&
          tril(ones<bool, Shape<dynamic, dynamic>>(queries, keys), causal ? keys - queries : keys);
      const auto weights =
          masked_softmax(einsum<"bqhd,bkhd->bhqk">(q, k) / std::numbers::sqrt3, visible);
      check_close(attention(q, k, v, mask, {causal}),
                  doubles(einsum<"bhqk,bkhd->bqhd">(weights, v)), 1e-12);
      CHECK_SLOPES(attention(a, b, c, mask, {causal}), q, k, v);
    }
  }
  CHECK_FAILS(ShapeError, "do not agree",
              attention(random_heads(2), random_heads(3), random_heads(4)));
}

TEST_CASE("attention and its gradient store no matrix of all the weights") {
  constexpr int length = 3000;
  std::size_t held = 0;
  const Threads one(1);
  std::thread([&] {
    grad([](const auto& x) { return sum(attention(x, x, x)); },
         ones<float, Shape<1, length, 1, 4>>());
    held = detail::thread_pool().kept();
  }).join();
  CHECK(held > 0);
  CHECK(held < sizeof(float) * length * length / 8);
}

TEST_CASE("a cache gives what the whole sequence does, and its copy goes on by itself") {
  const nn::TransformerBlock<float, dynamic, 2, 10, nn::Causal> block(6);
  const auto x = random_normal<float, Shape<batch, steps, 6>>(2, 5);
  const auto last = doubles(slice<1>(block(x, Mode::evaluation), 4, 1));
  nn::KeyValueCache<float> cache;
  block(slice<1>(x, 0, 3), Mode::evaluation, cache);
  block(slice<1>(x, 3, 1), Mode::evaluation, cache);
  auto branch = cache;
  block(slice<1>(x, 0, 1), Mode::evaluation, branch);
  CHECK_FAILS(ShapeError, "the cache holds 2 sequences",
              block(Floats<3, 1, 6>(), Mode::evaluation, cache));
  check_close(block(slice<1>(x, 4, 1), Mode::evaluation, cache), last, 1e-5);
  CHECK(cache.steps() == 5);
  CHECK_FAILS(ShapeError, "a width of 7 does not divide into 2 heads", decltype(block)(7));
}

TEST_CASE("padding changes nothing at the steps that count") {
  const nn::MultiHeadAttention<double, 6, 3> layer;
  const auto x = random_normal<double, Shape<1, 4, 6>>();
  const auto mask = constant<bool, Shape<1, 4>>({true, true, false, false});
  const auto start = slice<1, 0, 2>(x);
  check_close(slice<1, 0, 2>(layer(x, mask)), doubles(layer(start)), 1e-12);
  check_close(layer.cross(start, x, mask), doubles(layer(start)), 1e-12);
  CHECK_SLOPES(layer(a, mask), x);
}
