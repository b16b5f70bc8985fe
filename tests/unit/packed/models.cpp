#include "formats.hpp"

namespace packed_models {
namespace {

using Names = std::vector<std::string>;

TEST_CASE("each format rounds a weight as it is defined to") {
  auto weight = zeros<float, Shape<32, 1>>();
  weight.mutate([](auto values) {
    std::ranges::copy(std::array{-127.0F, 127.0F, 10.4F, 1 + 0x1p-9F + 0x1p-12F}, values.begin());
  });
  const auto first = [](const auto& packed) { return doubles(slice<0, 0, 5>(*packed)); };
  CHECK(first(pack<float>(weight)) == doubles(slice<0, 0, 5>(weight)));
  CHECK(first(pack<bfloat16>(weight)) == std::vector<double>{-127, 127, 10.375, 1, 0});
  CHECK(first(pack<float16>(weight)) == std::vector<double>{-127, 127, 10.3984375, 1 + 0x1p-9, 0});
  CHECK(first(pack<Int8>(weight)) == std::vector<double>{-127, 127, 10, 1, 0});
  CHECK(first(pack<Q8_0>(weight)) == std::vector<double>{-127, 127, 10, 1, 0});
  // The first extreme is -8 steps, and the other side has only 7.
  CHECK(first(pack<Q4_0>(weight)) == std::vector<double>{-127, 111.125, 15.875, 0, 0});
}

TEST_CASE("one call packs a model, and leaves the chosen fields alone") {
  const Reader model;
  const auto ids = vector_of({0, 49, 7, 7});
  // [pack]
  const auto small = pack<Q8_0>(model);  // Packed<Q8_0, Reader>
  const auto logits = small(ids);        // The same call as model(ids).
  const auto mostly = pack<Q4_0, "head", "layers.0">(model);
  const auto mixed = pack<bfloat16>(mostly);  // Packs what `mostly` has left alone.
  // [/pack]
  check_close(logits, doubles(model(ids)), 0.03);
  CHECK(formats_in(small).size() == 4);
  CHECK(formats_in(mostly) == Names{"words.weight: Q4_0", "layers.1.weight: Q4_0"});
  CHECK(formats_in(mixed) == Names{"words.weight: Q4_0", "layers.0.weight: bfloat16",
                                   "layers.1.weight: Q4_0", "head.weight: bfloat16"});
  CHECK(formats_in(model).empty());
  CHECK(summary_text(mostly).find("layers.1.weight  packed Q4_0") != std::string::npos);
  CHECK(formats_in(pack<Int8>(*small)).at(0) == "words.weight: Int8");
}

/// `f(layer, x)` and its gradient by `x` are those of the weights as floats, which are not kept.
template <class Layer, class X>
void check_layer(const Layer& layer, const X& x, const auto& f) {
  const auto check = [&](const Layer& packed, double tolerance) {
    CHECK(!formats_in(packed).empty());
    const auto both = [&](const Layer& own) {
      return std::pair(doubles(f(own, x)),
                       doubles(grad([&](const X& input) { return sum(sin(f(own, input))); }, x)));
    };
    const auto [y, slope] = both(packed);
    const auto [wanted, wanted_slope] = both(widened(packed));
    check_close(y, wanted, tolerance);
    check_close(slope, wanted_slope, 3 * tolerance);
    CHECK(!keeps_floats(packed));
  };
  check(*pack<float16>(layer), 1e-5);
  check(*pack<Q4_0>(layer), 0.04);
}

constexpr auto called = [](const auto& layer, const auto& x) { return layer(x); };

TEST_CASE("dense layers, tied embeddings and attention take packed weights") {
  const auto x = random_normal<float, Shape<2, 5, 32>>();
  check_layer(nn::Dense<float, 32, 19>(), x, called);
  check_layer(nn::Embedding<float, 21, 32>(), x, [](const auto& table, const auto& rows) {
    return table.logits(rows + table(vector_of({20, 0, 3, 3, 16}))) / 20;
  });
  check_layer(nn::MultiHeadAttention<float, 32, 4>(), x,
              [](const auto& layer, const auto& rows) { return layer.cross(layer(rows), rows); });
  CHECK_FAILS(ValueError, "Embedding: index 21",
              pack<Q8_0>(nn::Embedding<float, 21, 32>())(vector_of({21})));
}

TEST_CASE("recurrent layers and convolutions take packed weights") {
  const auto x = random_normal<float, Shape<2, 5, 32>>();
  check_layer(nn::Lstm<float, 32, 32>(), x, [](const auto& layer, const auto& rows) {
    return layer(rows).outputs + layer(rows, vector_of({5, 2})).outputs;
  });
  check_layer(nn::Gru<float, 32, 32>(), x,
              [](const auto& layer, const auto& rows) { return layer(rows).outputs; });
  const auto images = random_normal<float, Shape<2, 5, 4, 16>>();
  check_layer(nn::Conv2d<float, 16, 5, 2, Window{.stride = 2, .padding = 1}>(), images, called);
  check_layer(nn::Conv1d<float, 32, 6, 2, Window{.groups = 2}>(), x, called);
  check_layer(nn::ConvTranspose2d<float, 16, 8, 2>(), images, called);
}

TEST_CASE("a packed matrix multiplies, and any other use sees its floats") {
  const auto weight = random_normal<float, Shape<32, 3>>();
  const auto x = random_normal<float, Shape<32>>();
  // [packed-matrix]
  const Packed<Int8, Tensor<float, Shape<32, 3>>> packed(weight);
  const auto y = matmul(x, *packed);
  // [/packed-matrix]
  CHECK(!keeps_floats(packed));
  check_close(y, doubles(matmul(x, weight)), 0.15);
  check_close(matmul(x, reshape<Shape<32, 3>>(transpose(transpose(*packed)))), doubles(y), 0.1);
  check_close(matmul(reshape<Shape<3, 32>>(*packed), x),
              doubles(matmul(reshape<Shape<3, 32>>(widened(*packed)), x)), 0);
  CHECK(matmul(zeros<float, Shape<0, 32>>(), *packed).size() == 0);
  auto copy = *packed;
  copy += 1;
  check_close(copy - *packed, std::vector<double>(96, 1));
}

TEST_CASE("what cannot be packed is refused with its field's name") {
  Reader model;
  for (const float bad : {not_a_number, inf}) {
    model.layers[1].weight.mutate([=](auto values) { values[1000] = bad; });
    CHECK_FAILS(ValueError,
                fmt::format("pack: field 'layers.1.weight' holds {}, which cannot be packed", bad),
                pack<Q4_0>(model));
    CHECK_FAILS(ValueError, "'layers.1.weight'", pack<float>(model));
  }
  CHECK_NOTHROW(pack<Q4_0, "layers.1">(model));
  model.layers[1].weight.mutate([](auto values) { values[1000] = 1e6; });
  CHECK_FAILS(ValueError, "holds 1000000, which is too large for Q4_0", pack<Q4_0>(model));
  CHECK_FAILS(ValueError, "too large for float16", pack<float16>(model));
  CHECK_NOTHROW(pack<Q8_0>(model));
  CHECK_FAILS(
      ShapeError,
      "field 'weight' has 40 numbers for each channel, which is no multiple of Q8_0's blocks of 32",
      pack<Q8_0>(nn::Dense<float, dynamic, 32>(40)));
}

template <class Format, class M>
constexpr bool can_pack = requires(M model) { pack<Format>(model); };

TEST_CASE("the types say what can be packed and trained") {
  STATIC_REQUIRE(can_pack<Int8, nn::Dense<float, 40, 32>>);
  STATIC_REQUIRE(!can_pack<Q8_0, nn::Dense<float, 40, 32>>);
  STATIC_REQUIRE(!can_pack<Q4_0, nn::Embedding<float, 32, 40>>);
  STATIC_REQUIRE(!can_pack<double, Reader>);
  STATIC_REQUIRE(!can_pack<Q8_0, nn::Dense<double, 32, 32>>);
  STATIC_REQUIRE(!Differentiable<Packed<Q8_0, Reader>>);
  STATIC_REQUIRE(Differentiable<std::pair<Packed<Q8_0, Reader>, Floats<3>>>);
}

TEST_CASE("LoRA trains on a quantized base, and merges into it") {
  const auto ids = vector_of({0, 49, 7, 8});
  const auto labels = vector_of({2, 0, 1, 0});
  const Reader trained;
  optim::Adam<float> adam{{.learning_rate = 0.02F}};
  // [packed-lora]
  nn::Lora model(pack<Q8_0>(trained), {.rank = 2});
  const auto loss = [&](const auto& m) { return cross_entropy(m(ids), labels); };
  for (int step = 0; step < 30; ++step) minimize_with(adam, loss, model);
  const Packed<Q8_0, Reader> merged = model.merged();
  // [/packed-lora]
  CHECK(loss(model).item() < 0.01);
  CHECK(loss(merged).item() < 0.01);
  CHECK(formats_in(merged).size() == 4);
  CHECK(!keeps_floats(model));
  CHECK(doubles((*model.base)(ids)) == doubles(pack<Q8_0>(trained)(ids)));
}

TEST_CASE("LoRA passes the mode to a packed base, and merges in the base's own format") {
  using Net = nn::Sequential<nn::Dense<float, 32, 64>, nn::Dropout>;
  nn::Dense<float, 32, 64> layer;
  layer.bias += 100;
  const nn::Lora model(pack<AsStored>(*pack<Q4_0>(Net(layer, nn::Dropout{0.5}))));
  const auto has_zero = [&](Mode mode) {
    return reduce_any(model(ones<float, Shape<32>>(), mode) == 0).item();
  };
  CHECK(has_zero(Mode::training));
  CHECK(!has_zero(Mode::evaluation));
  CHECK(formats_in(model.merged()) == formats_in(*model.base));
}

}  // namespace
}  // namespace packed_models
