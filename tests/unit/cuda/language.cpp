#include <tfdsl/layers.hpp>

#include "beside.hpp"

TEST_CASE("grouped heads, a window and a bias agree with the CPU") {
  AT_BOTH_SCALES;
  const auto q = drawn<float>(2, 30, 6, 4);
  const auto k = drawn<float>(2, 41, 2, 4);
  const auto v = drawn<float>(2, 41, 2, 5);
  for (const bool causal : {false, true}) {
    const auto attend = [&]<class X>(X a, X b, X c) {
      return attention(a, b, c, {.causal = causal, .window = 7});
    };
    check_same_gradients(1e-4, attend, q, k, v);
  }
  check_same(
      1e-4, []<class X>(X a, X b, X c, X bias) { return attention(a, b, c, bias); }, q, k, v,
      drawn<float>(1, 6, 1, 41));
}

TEST_CASE("a cache of unequal lengths under rotary attention agrees with the CPU") {
  nn::GroupedQueryAttention<float, dynamic, 4, 2, 4, nn::Causal> layer(6);
  layer.rotary = {.size = 2};
  const auto go_on = []<class Layer>(const Layer& own, const auto& prompts, const auto& next) {
    typename Layer::Cache cache;
    cache.reserve(12);
    own(prompts, cache);
    cache.trim(std::vector<Index>{2, 9});
    return own(next, cache);
  };
  check_same_gradients(1e-4, go_on, layer, drawn<float>(2, 9, 6), drawn<float>(2, 2, 6));
}

TEST_CASE("a Lora and sampling run on the GPU as on the CPU") {
  const auto loss_and_tokens = [](const auto& layer, const auto& x) {
    nn::Lora lora(Generator(1), layer, {.rank = 2});
    for (auto& adapter : lora.adapters) adapter.up += 0.5F;
    const auto slopes = grad([&](const auto& m) { return sum(square(m(x))); }, lora);
    return std::tuple(ravel(slopes),
                      sample_tokens(Generator(2), lora.merged()(x), {.top_k = 3, .top_p = 0.9}));
  };
  check_same(1e-4, loss_and_tokens, nn::GatedFeedForward<float, dynamic, 5>(6), drawn<float>(4, 6));
}
