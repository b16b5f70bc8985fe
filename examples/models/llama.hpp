#pragma once

// Llama (Touvron and others, 2023), and the models of its form, such as SmolLM2 and Mistral.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "hub.hpp"

namespace llama {

using namespace hub;

struct Sizes {
  Index vocabulary;
  Index context;
  Index width;
  Index hidden;
  Index layers;
  Index heads;
  Index key_heads;
  Index head_size;
  Index window = 0;
  double epsilon = 1e-6;
  /// Whether the output layer is the embedding again.
  bool is_tied = false;
  RotaryOptions rotary = {};
};

template <class Device>
struct Block {
  nn::RmsNorm<float, width, Device> norm1, norm2;
  nn::GroupedQueryAttention<float, width, dynamic, dynamic, dynamic, nn::Causal, nn::NoBias, Device>
      attention;
  nn::GatedFeedForward<float, width, dynamic, nn::NoBias, Device> mlp;
  TFDSL_FIELDS(Block, norm1, attention, norm2, mlp);

  explicit Block(const Sizes& sizes)
      : norm1(sizes.width),
        norm2(sizes.width),
        attention(sizes.width, sizes.heads, sizes.key_heads, sizes.head_size),
        mlp(sizes.width, sizes.hidden) {
    norm1.epsilon = norm2.epsilon = sizes.epsilon;
    attention.rotary = sizes.rotary;
    attention.window = sizes.window;
  }

  States<Device> operator()(States<Device> x, auto&... cache) const {
    x += attention(norm1(x), cache...);
    return x + mlp(norm2(x));
  }
};

template <class Device = Cpu>
struct Llama {
  /// The keys and values of a text so far, for each block.
  using Memory = std::vector<nn::KeyValueCache<float, Device>>;

  nn::Embedding<float, vocabulary, width, Device> tokens;
  std::vector<Block<Device>> blocks;
  nn::RmsNorm<float, width, Device> norm;
  std::optional<nn::Dense<float, width, vocabulary, nn::NoBias, Device>> head;
  Index context;
  TFDSL_FIELDS(Llama, tokens, blocks, norm, head);

  explicit Llama(const Sizes& sizes)
      : tokens(sizes.vocabulary, sizes.width), norm(sizes.width), context(sizes.context) {
    for (Index i = 0; i < sizes.layers; ++i) blocks.emplace_back(sizes);
    norm.epsilon = sizes.epsilon;
    if (!sizes.is_tied) head.emplace(sizes.width, sizes.vocabulary);
  }

  /// The logits of the token after each one.
  Tensor<float, Shape<batch, steps, vocabulary>, Device> operator()(
      const Tokens<Device>& ids) const {
    States<Device> x = tokens(ids);
    for (const auto& block : blocks) x = block(x);
    return logits(x);
  }

  /// With room for that many tokens.
  [[nodiscard]] Memory memory(Index room) const {
    Memory caches(blocks.size());
    for (auto& cache : caches) cache.reserve(room);
    return caches;
  }

  /// The logits of the token after the last. `memory` holds all that came before `ids`.
  Tensor<float, Shape<batch, vocabulary>, Device> next(const Tokens<Device>& ids,
                                                       Memory& memory) const {
    if (ids.size() == 0) throw std::invalid_argument("Llama::next: there is no token");
    memory.resize(blocks.size());
    States<Device> x = tokens(ids);
    for (std::size_t i = 0; i < blocks.size(); ++i) x = blocks[i](x, memory[i]);
    return logits(strided_slice(x, whole_axis, -1));
  }

 private:
  [[nodiscard]] auto logits(const TypedTensor auto& x) const {
    return head ? (*head)(norm(x)) : tokens.logits(norm(x));
  }
};

/// Transformers 5 keeps these settings in `rope_parameters`. Before, the base stood by itself.
inline RotaryOptions read_rotary(const Config& config) {
  RotaryOptions rotary{.base = config.get("rope_theta", 10'000.0)};
  config.require("partial_rotary_factor", 1.0);
  const char* const name = config.has("rope_scaling") ? "rope_scaling" : "rope_parameters";
  if (!config.has(name)) return rotary;
  const io::JsonObject rope = config.object(name);
  if (rope.get("partial_rotary_factor", 1.0) != 1) config.refuse("partial_rotary_factor is not 1");
  rotary.base = rope.get("rope_theta", rotary.base);
  const auto kind = rope.get("rope_type", rope.get<std::string>("type", "default"));
  if (kind == "linear") {
    rotary.scaling = LinearScaling{rope.get<double>("factor")};
  } else if (kind == "llama3") {
    rotary.scaling = Llama3Scaling{
        rope.get<double>("factor"), rope.get<Index>("original_max_position_embeddings"),
        rope.get<double>("low_freq_factor"), rope.get<double>("high_freq_factor")};
  } else if (kind == "yarn" && !rope.has("mscale") && rope.get("truncate", true)) {
    rotary.scaling = YarnScaling{
        rope.get<double>("factor"),
        rope.get("original_max_position_embeddings", config.get<Index>("max_position_embeddings")),
        rope.get("beta_slow", 1.0), rope.get("beta_fast", 32.0),
        rope.has("attention_factor") ? std::optional(rope.get<double>("attention_factor"))
                                     : std::nullopt};
  } else if (kind != "default") {
    config.refuse(fmt::format("its {} of the type {:?} is not supported", name, kind));
  }
  return rotary;
}

inline Sizes read_sizes(const Config& config) {
  const bool is_mistral = config.get<std::string>("model_type") == "mistral";
  if (!is_mistral) config.require<std::string>("model_type", "llama");
  config.require<std::string>("hidden_act", "silu");
  config.require("attention_bias", false);
  config.require("mlp_bias", false);
  const Index heads = config.size("num_attention_heads");
  // Only `null` turns Mistral's window off.
  const Index usual_window = config.members().contains("sliding_window") ? 0 : 4096;
  return {.vocabulary = config.size("vocab_size"),
          .context = config.size("max_position_embeddings", 1 << 24),
          .width = config.size("hidden_size"),
          .hidden = config.size("intermediate_size"),
          .layers = config.size("num_hidden_layers", 256),
          .heads = heads,
          .key_heads = config.size_or("num_key_value_heads", heads),
          .head_size = config.size_or("head_dim", config.size("hidden_size") / heads),
          .window = is_mistral ? config.size_or("sliding_window", usual_window) : 0,
          .epsilon = config.get("rms_norm_eps", 1e-6),
          .is_tied = config.get("tie_word_embeddings", false),
          .rotary = read_rotary(config)};
}

/// What Transformers calls the fields.
inline io::Rename their_names() {
  return {{"tokens", "model.embed_tokens"},
          {"blocks", "model.layers"},
          {"norm", "model.norm"},
          {"head", "lm_head"},
          {"norm1", "input_layernorm"},
          {"norm2", "post_attention_layernorm"},
          {"attention", "self_attn"},
          {"query", "q_proj"},
          {"key", "k_proj"},
          {"value", "v_proj"},
          {"output", "o_proj"},
          {"gate", "gate_proj"},
          {"up", "up_proj"},
          {"down", "down_proj"}};
}

template <class Device = Cpu>
Llama<Device> load_llama(const std::filesystem::path& folder, std::string_view weights = "plain") {
  auto model = load_as<Llama<Device>>(weights, folder,
                                      {.rename = their_names(),
                                       .layout = io::KernelLayout::pytorch,
                                       .cast_dtypes = true,
                                       .ignore = {"lm_head", "rotary_emb"}},
                                      read_sizes(Config(folder / "config.json")));
  if (!model.head) check_tied(folder, "lm_head.weight", "model.embed_tokens.weight");
  return model;
}

}  // namespace llama
