#pragma once

// BERT (Devlin and others, 2019), and the sentence embeddings of Reimers and Gurevych (2019).

#include <filesystem>
#include <string>
#include <vector>

#include "hub.hpp"

namespace bert {

using namespace hub;

struct Sizes {
  Index vocabulary;
  Index context;
  Index width;
  Index hidden;
  Index layers;
  Index heads;
  Index segments = 2;
  double epsilon = 1e-12;
};

template <class Device = Cpu>
struct Bert {
  /// True but at the padding.
  using Mask = Tensor<bool, Shape<batch, steps>, Device>;

  nn::Embedding<float, vocabulary, width, Device> tokens;
  nn::Embedding<float, dynamic, width, Device> positions, segments;
  nn::LayerNorm<float, width, Device> norm;
  std::vector<nn::TransformerBlock<float, width, dynamic, dynamic, nn::PostNorm, Device>> blocks;
  TFDSL_FIELDS(Bert, tokens, positions, segments, norm, blocks);

  explicit Bert(const Sizes& sizes)
      : tokens(sizes.vocabulary, sizes.width),
        positions(sizes.context, sizes.width),
        segments(sizes.segments, sizes.width),
        norm(sizes.width) {
    norm.epsilon = sizes.epsilon;
    for (Index i = 0; i < sizes.layers; ++i) {
      auto& block = blocks.emplace_back(sizes.width, sizes.heads, sizes.hidden);
      block.norm1.epsilon = block.norm2.epsilon = sizes.epsilon;
    }
  }

  /// The last hidden states. `type_ids` say which text of a pair each token is from.
  States<Device> operator()(const Tokens<Device>& ids, const Tokens<Device>& type_ids,
                            const Mask& mask) const {
    States<Device> x =
        norm(tokens(ids) + segments(type_ids) + slice<0>(positions.weight, 0, ids.dim(1)));
    for (const auto& block : blocks) x = block(x, Mode::evaluation, mask);
    return x;
  }

  /// The mean of each text's states, at a length of 1.
  [[nodiscard]] Tensor<float, Shape<batch, width>, Device> embed(const Tokens<Device>& ids,
                                                                 const Mask& mask) const {
    const auto sums =
        sum<1>(where(expand_dims<2>(mask), (*this)(ids, zeros_like(ids), mask), 0.0F));
    return sums * rsqrt(sum<1>(square(sums), keep_dims));
  }

  [[nodiscard]] Index context() const { return positions.weight.dim(0); }
};

inline Sizes read_sizes(const Config& config) {
  config.require<std::string>("model_type", "bert");
  config.require<std::string>("hidden_act", "gelu");
  config.require<std::string>("position_embedding_type", "absolute");
  config.require("is_decoder", false);
  return {.vocabulary = config.size("vocab_size"),
          .context = config.size("max_position_embeddings"),
          .width = config.size("hidden_size"),
          .hidden = config.size("intermediate_size"),
          .layers = config.size("num_hidden_layers", 256),
          .heads = config.size("num_attention_heads"),
          .segments = config.size_or("type_vocab_size", 2),
          .epsilon = config.get("layer_norm_eps", 1e-12)};
}

/// What Transformers calls the fields.
inline io::Rename their_names() {
  return {{"tokens", "embeddings.word_embeddings"},
          {"positions", "embeddings.position_embeddings"},
          {"segments", "embeddings.token_type_embeddings"},
          {"norm", "embeddings.LayerNorm"},
          {"blocks", "encoder.layer"},
          {"attention.input", "attention.self.joined"},
          {"attention.output", "attention.output.dense"},
          {"norm1", "attention.output.LayerNorm"},
          {"up", "intermediate.dense"},
          {"down", "output.dense"},
          {"norm2", "output.LayerNorm"}};
}

inline std::vector<io::JoinedParts> their_parts() {
  return {{"joined", {"query", "key", "value"}}};
}

/// From the folder of a `BertModel`.
template <class Device = Cpu>
Bert<Device> load_bert(const std::filesystem::path& folder, std::string_view weights = "plain") {
  return load_as<Bert<Device>, "positions", "segments">(weights, folder,
                                                        {.rename = their_names(),
                                                         .layout = io::KernelLayout::pytorch,
                                                         .cast_dtypes = true,
                                                         .parts = their_parts(),
                                                         .ignore = {"pooler", "position_ids"}},
                                                        read_sizes(Config(folder / "config.json")));
}

}  // namespace bert
