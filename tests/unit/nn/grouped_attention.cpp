#include <tfdsl/layers.hpp>

#include "support/slopes.hpp"

namespace {

using Split = Doubles<dynamic, dynamic, dynamic, dynamic>;
using Rows = Doubles<dynamic, dynamic, 6>;
using Layer = nn::GroupedQueryAttention<double, 6, 4, 2, 4, nn::Causal>;

Split random_split(Index count, Index heads, Index size = 3) {
  return random_normal<double, Split::shape_type>(2, count, heads, size);
}

/// From the definition, with each key's head repeated and every score stored.
Split plain_attention(const Split& q, const Split& k, const Split& v, const Split& bias,
                      const AttentionOptions& options) {
  const Index group = q.dim(2) / k.dim(2);
  const auto all = ones<bool, Shape<dynamic, dynamic>>(q.dim(1), k.dim(1));
  const Index own = k.dim(1) - q.dim(1);
  const Index reach = options.window > 0 ? options.window - 1 : q.dim(1) + k.dim(1);
  const auto visible = triu(tril(all, own + (options.causal ? 0 : reach)), own - reach);
  const auto scores = einsum<"bqhd,bkhd->bhqk">(q, repeat<2>(k, group)) / std::sqrt(q.dim(3));
  return einsum<"bhqk,bkhd->bqhd">(masked_softmax(scores + bias, visible), repeat<2>(v, group));
}

Layer rotating_layer() {
  Layer layer;
  layer.rotary = {.base = 50};
  return layer;
}

Rows random_rows(Index sequences, Index count) {
  return random_normal<double, Rows::shape_type>(sequences, count);
}

Rows part_of(const Rows& x, Index sequence, Index first, Index count) {
  return slice<1>(slice<0>(x, sequence, 1), first, count);
}

}  // namespace

TEST_CASE("grouped heads and a window follow the definition, across blocks and runs") {
  const auto none = zeros<double, Split::shape_type>(1, 1, 1, 1);
  for (const auto& [queries, keys] :
       {std::pair(1, 5), {1, 1100}, {110, 110}, {101, 230}, {60, 7}}) {
    const Split q = random_split(queries, 6);
    const Split k = random_split(keys, 2);
    const Split v = random_split(keys, 2, 5);
    for (const AttentionOptions& options : {AttentionOptions{},
                                            {.causal = true},
                                            {.window = 3},
                                            {.causal = true, .window = 70},
                                            {.causal = true, .window = 1}}) {
      INFO(queries << " by " << keys << " in a window of " << options.window);
      check_close(attention(q, k, v, options), doubles(plain_attention(q, k, v, none, options)),
                  1e-12);
      if (keys < 200) CHECK_SLOPES(attention(a, b, c, options), q, k, v);
    }
  }
  const Split x = random_split(2, 3);
  const Split pairs = random_split(2, 2);
  CHECK_FAILS(ShapeError, "3 heads of queries cannot share 2", attention(x, pairs, pairs));
  CHECK_FAILS(ValueError, "the window is -1", attention(x, x, x, {.window = -1}));
  STATIC_REQUIRE(QueriesFitKeys<Shape<1, 1, 6, 4>, Shape<1, 9, 2, 4>>);
  STATIC_REQUIRE(!QueriesFitKeys<Shape<1, 1, 6, 4>, Shape<1, 9, 4, 4>>);
}

TEST_CASE("one query gives the same bits on any number of threads, and passes NaN on") {
  const auto q = cast<float>(random_split(1, 9, 64));
  auto k = cast<float>(random_split(700, 3, 64));
  const auto on = [&](int count) {
    const Threads threads(count);
    return attention(q, k, k).to_vector();
  };
  CHECK(on(1) == on(3));
  k.mutate([](auto values) { values[3 * 64 * 500] = not_a_number; });
  const auto spoiled = is_nan(attention(q, k, ones_like(k)));
  CHECK(sum(cast<int>(spoiled)).item() == 3 * 64);
}

TEST_CASE("a bias is added to the scores, and minus infinity hides a key") {
  const Split q = random_split(4, 4);
  const Split k = random_split(5, 2);
  const auto bias = random_normal<double, Split::shape_type>(1, 4, 4, 5);
  const AttentionOptions options{.causal = true};
  check_close(attention(q, k, k, bias, options), doubles(plain_attention(q, k, k, bias, options)),
              1e-12);
  CHECK_SLOPES(attention(a, b, b, c, options), q, k, bias);

  const auto mask = constant<bool, Shape<2, 5>>(
      {true, false, true, true, false, false, false, false, false, false});
  const auto hiding = reshape<Shape<2, 1, 1, 5>>(log(cast<double>(mask)));
  check_close(attention(q, k, k, hiding), doubles(attention(q, k, k, mask)), 1e-12);
  check_close(attention(q, k, k, bias, mask), doubles(attention(q, k, k, bias + hiding)), 1e-12);
  CHECK_FAILS(ShapeError, "the bias: [1, 4, 4, 5] does not stretch", attention(q, q, q, bias));
}

TEST_CASE("a rotary embedding turns each pair by its position times its frequency") {
  const auto x = constant<double, Shape<1, 1, 1, 5>>({1, 2, 3, 4, 5});
  const auto at = vector_of<int>({3});
  const double fast = 3;
  const double slow = 0.3;
  const auto first = [](double a, double b, double t) { return a * std::cos(t) - b * std::sin(t); };
  const auto second = [](double a, double b, double t) {
    return a * std::sin(t) + b * std::cos(t);
  };
  const auto halves = [&](double a, double b) -> std::vector<double> {
    return {first(1, 3, a), first(2, 4, b), second(1, 3, a), second(2, 4, b), 5};
  };
  RotaryOptions options{.base = 100, .size = 4};
  check_close(rotary_embedding(x, at, options), halves(fast, slow), 1e-12);
  options.scaling = LinearScaling{4};
  check_close(rotary_embedding(x, at, options), halves(fast / 4, slow / 4), 1e-12);
  // In 100 steps the pairs turn 15.9 and 1.59 times.
  options.scaling = Llama3Scaling{.factor = 4, .original_context = 100};
  const double kept = (5 / std::numbers::pi - 1) / 3;
  check_close(rotary_embedding(x, at, options), halves(fast, slow * (kept + (1 - kept) / 4)),
              1e-12);
  // The blend runs from pair 0 to pair 2.
  options.scaling = YarnScaling{.factor = 4, .original_context = 100, .gain = 1};
  check_close(rotary_embedding(x, at, options), halves(fast, slow * (0.5 + 0.5 / 4)), 1e-12);
  check_close(rotary_embedding(x, at, {.base = 100, .pairing = Pairing::adjacent, .size = 4}),
              {first(1, 2, fast), second(1, 2, fast), first(3, 4, slow), second(3, 4, slow), 5},
              1e-12);
  CHECK_SLOPES(rotary_embedding(a, {.size = 2}), random_split(3, 2));
  CHECK_FAILS(ShapeError, "5 of a head's 5 elements cannot be turned", rotary_embedding(x));
  CHECK_FAILS(ValueError, "base must be above 1, not 0",
              rotary_embedding(x, {.base = 0, .size = 2}));
  CHECK_FAILS(ShapeError, "cannot have positions", rotary_embedding(random_split(3, 1, 2), at));
}

TEST_CASE("the grouped layer is attention on its turned projections") {
  Layer layer = rotating_layer();
  layer.window = 3;
  const Rows x = random_rows(2, 5);
  const auto split = [&](const auto& rows, Index heads) {
    return reshape<Split::shape_type>(rows, 2, 5, heads, 4);
  };
  const auto bias = random_normal<double, Split::shape_type>(1, 4, 1, 5);
  const auto mixed = plain_attention(rotary_embedding(split(layer.query(x), 4), {.base = 50}),
                                     rotary_embedding(split(layer.key(x), 2), {.base = 50}),
                                     split(layer.value(x), 2), bias, {.causal = true, .window = 3});
  check_close(layer(x, bias), doubles(layer.output(merge_axes<2>(mixed))), 1e-12);
  using Open = nn::GroupedQueryAttention<float, 6, dynamic, dynamic, 2>;
  CHECK_FAILS(ShapeError, "4 heads of queries cannot share 3", Open(4, 3));
}

TEST_CASE("sequences of unequal lengths go on in one cache as each does alone") {
  Layer layer = rotating_layer();
  const Rows prompts = random_rows(3, 40);
  const Rows more = random_rows(3, 3);
  const std::vector<Index> lengths{5, 38, 0};
  for (const Index window : {0, 4}) {
    layer.window = window;
    const auto go_on = [&](const Rows& padded, const Rows& next) {
      Layer::Cache cache;
      layer(padded, cache);
      cache.trim(lengths);
      const Rows two = layer(slice<1>(next, 0, 2), cache);
      const Rows all = concat<1>(two, layer(slice<1>(next, 2, 1), cache));
      CHECK(cache.positions(1).to_vector() == std::vector<Index>{8, 41, 3});
      return all;
    };
    const Rows together = go_on(prompts, more);
    for (Index i = 0; const Index length : lengths) {
      const Rows alone = layer(concat<1>(part_of(prompts, i, 0, length), part_of(more, i, 0, 3)));
      check_close(part_of(together, i++, 0, 3), doubles(part_of(alone, 0, length, 3)), 1e-12);
    }
    CHECK_SLOPES(go_on(a, b), prompts, more);
  }
}

TEST_CASE("a trimmed cache forgets, and a refused call leaves it as it was") {
  Layer layer = rotating_layer();
  const Rows x = random_rows(2, 6);
  Layer::Cache cache;
  cache.reserve(8);
  layer(slice<1>(x, 0, 4), cache);
  const Layer::Cache before = cache;
  layer(random_rows(2, 9) * not_a_number, cache);
  cache.trim(3);
  CHECK(before.steps() == 4);

  const Rows last = slice<1>(x, 3, 3);
  CHECK_FAILS(ShapeError, "holds 2 sequences, not 1", layer(random_rows(1, 1), cache));
  CHECK_FAILS(ShapeError, "the bias", layer(last, ones<double, Shape<5>>(), cache));
  CHECK_FAILS(ShapeError, "cannot have a mask", layer(last, ones<bool, Shape<2, 3>>(), cache));
  CHECK_FAILS(ShapeError, "holds 2 heads", nn::MultiHeadAttention<double, 6, 3>()(last, cache));
  CHECK_FAILS(ValueError, "cannot keep 4 steps of sequence 1",
              cache.trim(std::vector<Index>{1, 4}));
  CHECK_FAILS(ShapeError, "1 lengths for 2", cache.trim(std::vector<Index>{1}));
  CHECK_FAILS(ValueError, "no sequence 2", cache.steps(2));
  check_close(layer(last, cache), doubles(slice<1>(layer(x), 3, 3)), 1e-12);

  cache.trim(0);
  check_close(layer(slice<0>(x, 0, 1), cache), doubles(layer(slice<0>(x, 0, 1))), 1e-12);
}

TEST_CASE("a wrong memory or scale is refused before the cache is written") {
  const nn::DecoderBlock<double, 6, 3, 5> block;
  const Rows x = random_rows(1, 1);
  const Rows memory = random_rows(2, 4);
  const Mode mode = Mode::evaluation;
  nn::KeyValueCache<double> cache;
  CHECK_THROWS_AS(block(x, memory, mode, cache), ShapeError);
  CHECK_THROWS_AS(block(x, x, ones<bool, Shape<1, 2>>(), mode, cache), ShapeError);
  CHECK_FAILS(ShapeError, "holds 2 sequences, not 1",
              block(x, block.cross_attention.remember(memory), mode, cache));
  CHECK(cache.steps() == 0);

  nn::GroupedQueryAttention<float, 6, 4, 2, 4> narrow;
  nn::KeyValueCache<float> floats;
  narrow.scale = 1e300;
  CHECK_FAILS(ValueError, "the scale is", narrow(cast<float>(x), floats));
  CHECK(floats.steps() == 0);
}

TEST_CASE("a reserved cache stays where it is, through steps and trims") {
  struct Places final : detail::Observer {
    mutable std::vector<const void*> seen;

   private:
    void before(const detail::OpRun& op) const override {
      if (std::string_view(op.name) == "attention") seen.push_back(op.inputs[1]->buffer->data);
    }
    void after(const detail::OpRun& /*op*/, detail::Arrays /*outputs*/) const override {}
  };
  const Layer layer = rotating_layer();
  Layer::Cache cache;
  cache.reserve(40);
  const Places places;
  layer(random_rows(2, 5), cache);
  cache.trim(std::vector<Index>{4, 2});
  for (int i = 0; i < 30; ++i) layer(random_rows(2, 1), cache);
  CHECK(std::ranges::count(places.seen, places.seen.at(0)) == 31);
}

TEST_CASE("a cache of one's own keys gives what attention does") {
  const Split q = random_split(2, 4);
  const Split k = random_split(7, 2);
  const Split v = random_split(7, 2, 5);
  nn::KeyValueCache<double> cache;
  CHECK_FAILS(ValueError, "has had no keys", attention(q, cache));
  cache.append(slice<1>(k, 0, 3), slice<1>(v, 0, 3));
  cache.append(slice<1>(k, 3, 4), slice<1>(v, 3, 4));
  check_close(attention(q, cache, {.causal = true}), doubles(attention(q, k, v, {.causal = true})),
              1e-12);
  CHECK_FAILS(ShapeError, "of size 2 do not fit", attention(random_split(1, 4, 2), cache));
}

TEST_CASE("a remembered memory gives what cross-attention does, to each sequence's length") {
  const nn::MultiHeadAttention<double, 6, 3> joined;
  const Rows x = random_rows(2, 3);
  const Rows memory = random_rows(2, 4);
  auto cache = joined.remember(memory);
  check_close(joined.cross(x, cache), doubles(joined.cross(x, memory)), 1e-12);
  cache.trim(std::vector<Index>{4, 1});
  const auto mask =
      constant<bool, Shape<2, 4>>({true, true, true, true, true, false, false, false});
  check_close(joined.cross(x, cache), doubles(joined.cross(x, memory, mask)), 1e-12);

  const nn::GroupedQueryAttention<double, 6, 4, 2, 4> grouped;
  check_close(grouped.cross(x, grouped.remember(x)), doubles(grouped(x)), 1e-12);
  CHECK_SLOPES(grouped.cross(a, grouped.remember(b)), x, memory);
}

TEST_CASE("a gated layer multiplies its activated gate by its other product") {
  const Rows x = random_rows(1, 2);
  const nn::GatedFeedForward<double, 6, 5> swish;
  const auto gate = swish.gate(x);
  check_close(swish(x), doubles(swish.down(gate * sigmoid(gate) * swish.up(x))), 1e-12);
  const nn::GatedFeedForward<double, 6, dynamic, nn::Relu, nn::NoBias> plain(5);
  check_close(plain(x), doubles(plain.down(relu(plain.gate(x)) * plain.up(x))), 1e-12);
}
