#include <tfdsl/io/peft.hpp>
#include <tfdsl/layers.hpp>

#include "surroundings.hpp"

namespace manual::language {
namespace {

// [language-model]
struct Decoder {
  nn::Embedding<float, 1000, 64> tokens;
  nn::RmsNorm<float, 64> norm1, norm2;
  nn::GroupedQueryAttention<float, 64, 8, 2, 16, nn::Causal, nn::NoBias> attention;
  nn::GatedFeedForward<float, 64, 192, nn::NoBias> mlp;
  TFDSL_FIELDS(Decoder, tokens, norm1, attention, norm2, mlp);

  Decoder() { attention.rotary = RotaryOptions{.base = 100'000}; }

  // [batch, steps] to [batch, steps, 1000], with or without a cache.
  auto operator()(const auto& ids, auto&... cache) const {
    auto x = tokens(ids);
    x += attention(norm1(x), cache...);
    return tokens.logits(x + mlp(norm2(x)));
  }
};
// [/language-model]

TEST_CASE("language models: prompts of unequal lengths") {
  const Decoder model;
  // [language-cache]
  nn::KeyValueCache<float> cache;
  cache.reserve(256);
  // The prompts are 5 6 7 8 and 9 3. Their last tokens wait, and the rest is padded at the end.
  model(constant<Index, Shape<2, 3>>({5, 6, 7, 9, 0, 0}), cache);
  cache.trim(std::vector<Index>{3, 1});
  auto last = constant<Index, Shape<2, 1>>({8, 3});
  for (int i = 0; i < 20; ++i) {
    last = sample_tokens(model(last, cache), {.temperature = 0.8, .top_p = 0.9});
  }
  // [/language-cache]
  CHECK(cache.steps(0) == 23);
  CHECK(cache.steps(1) == 21);
}

TEST_CASE("language models: LoRA") {
  const InScratchFolder scratch;
  const Decoder model;
  const auto ids = constant<Index, Shape<1, 3>>({5, 6, 7});
  const auto next_ids = ids + 1;
  // [language-lora]
  nn::Lora lora(model, {.targets = {"query", "value"}, .rank = 4, .alpha = 8});
  optim::Adam<float> adam;
  const auto loss = [&](const nn::Lora<Decoder>& m) { return cross_entropy(m(ids), next_ids); };
  minimize_with(adam, loss, lora);

  io::save_peft("adapter", lora);
  const Decoder tuned = io::load_peft("adapter", model).merged();
  // [/language-lora]
  check_close(tuned(ids), doubles(lora(ids)), 1e-4);
  CHECK(cross_entropy(tuned(ids), next_ids).item() < cross_entropy(model(ids), next_ids).item());
  CHECK_FAILS(FormatError, "it adapts \"attention.query\", and no dense layer",
              io::load_peft("adapter", model.mlp));
  CHECK_FAILS(FormatError, "give the adapter's folder",
              io::load_peft("adapter/adapter_config.json", model));
  Decoder other;
  CHECK_FAILS(FormatError, "No name matches. The file's are such as \"base_model.model.",
              io::load("adapter/adapter_model.safetensors", other));
}

}  // namespace
}  // namespace manual::language
