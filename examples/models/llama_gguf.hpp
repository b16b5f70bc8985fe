#pragma once

// A Llama in llama.cpp's files.

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <tfdsl/io/gguf.hpp>
#include <variant>

#include "llama.hpp"

namespace llama {

/// What llama.cpp calls the fields.
inline io::Rename gguf_names() {
  return {{"tokens", "token_embd"},      {"blocks", "blk"},
          {"norm", "output_norm"},       {"head", "output"},
          {"norm1", "attn_norm"},        {"norm2", "ffn_norm"},
          {"attention.query", "attn_q"}, {"attention.key", "attn_k"},
          {"attention.value", "attn_v"}, {"attention.output", "attn_output"},
          {"mlp.gate", "ffn_gate"},      {"mlp.up", "ffn_up"},
          {"mlp.down", "ffn_down"}};
}

inline Sizes read_sizes(const io::GgufMetadata& metadata) {
  const auto require = [&](const std::string& key, const std::string& only) {
    if (const std::string value = metadata.get(key, only); value != only)
      throw std::runtime_error(
          fmt::format("{} is {:?}, but only {:?} is supported", key, value, only));
  };
  require("general.architecture", "llama");
  require("llama.rope.scaling.type", "none");
  const auto size = [&](const std::string& name, Index otherwise = 0, Index most = 1 << 20) {
    const std::string key = "llama." + name;
    const Index value = otherwise > 0 ? metadata.get(key, otherwise) : metadata.get<Index>(key);
    if (value >= 1 && value <= most) return value;
    throw std::runtime_error(fmt::format("{} must be in [1, {}], not {}", key, most, value));
  };
  const Index heads = size("attention.head_count");
  const Index head_size = size("attention.key_length", size("embedding_length") / heads);
  return {.vocabulary = size("vocab_size", std::ssize(metadata.get<std::vector<std::string>>(
                                               "tokenizer.ggml.tokens", {}))),
          .context = size("context_length", 0, 1 << 24),
          .width = size("embedding_length"),
          .hidden = size("feed_forward_length"),
          .layers = size("block_count", 0, 256),
          .heads = heads,
          .key_heads = size("attention.head_count_kv", heads),
          .head_size = head_size,
          .epsilon = metadata.get<double>("llama.attention.layer_norm_rms_epsilon"),
          .rotary = {.base = metadata.get("llama.rope.freq_base", 10'000.0),
                     .pairing = Pairing::adjacent,
                     .size = size("rope.dimension_count", head_size)}};
}

/// Each weight keeps the format that it has in the file, unless `weights` names one.
template <class Device = Cpu>
Llama<Device> load_gguf(const std::filesystem::path& path,
                        const std::optional<std::string>& weights = {}) {
  Sizes sizes = read_sizes(io::load_gguf_metadata(path));
  sizes.is_tied = !has_tensor(path, "output.weight");
  const io::LoadOptions options{.rename = gguf_names(), .cast_dtypes = true};
  if (weights) return load_as<Llama<Device>>(*weights, path, options, sizes);
  return *io::load_new<Packed<AsStored, Llama<Device>>>(path, options, sizes);
}

inline io::GgufMetadata describe(const Sizes& sizes) {
  const auto* const scaling = std::get_if<LinearScaling>(&sizes.rotary.scaling);
  if (sizes.window > 0 || scaling == nullptr || scaling->factor != 1)
    throw std::runtime_error("a model with a sliding window or scaled positions cannot be written");
  const auto size = [](Index value) { return static_cast<std::uint32_t>(value); };
  return {{"general.architecture", std::string("llama")},
          {"general.quantization_version", size(2)},
          {"llama.vocab_size", size(sizes.vocabulary)},
          {"llama.context_length", size(sizes.context)},
          {"llama.embedding_length", size(sizes.width)},
          {"llama.feed_forward_length", size(sizes.hidden)},
          {"llama.block_count", size(sizes.layers)},
          {"llama.attention.head_count", size(sizes.heads)},
          {"llama.attention.head_count_kv", size(sizes.key_heads)},
          {"llama.attention.key_length", size(sizes.head_size)},
          {"llama.attention.value_length", size(sizes.head_size)},
          {"llama.attention.layer_norm_rms_epsilon", static_cast<float>(sizes.epsilon)},
          {"llama.rope.freq_base", static_cast<float>(sizes.rotary.base)}};
}

/// The same function in llama.cpp's form. Transformers turns the two halves of a head together,
/// and llama.cpp adjacent pairs, so the columns of the queries and the keys are dealt anew.
inline Llama<> with_adjacent_pairs(Llama<> model) {
  for (Block<Cpu>& block : model.blocks) {
    auto& attention = block.attention;
    const Index size = attention.head_size();
    for (auto* weight : {&attention.query.weight, &attention.key.weight}) {
      const auto halves =
          reshape<Shape<dynamic, 2, dynamic>>(*weight, weight->size() / size, size / 2);
      *weight =
          reshape<Shape<width, dynamic>>(matrix_transpose(halves), weight->dim(0), weight->dim(1));
    }
    if (auto& rotary = attention.rotary) rotary->pairing = Pairing::adjacent;
  }
  return model;
}

}  // namespace llama
