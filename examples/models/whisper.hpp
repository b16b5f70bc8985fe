#pragma once

// Whisper (Radford and others, 2022): an encoder of sound, and a decoder of text.

#include <cstddef>
#include <filesystem>
#include <string>
#include <tfdsl/signal.hpp>
#include <vector>

#include "hub.hpp"

namespace whisper {

using namespace hub;

// clang-format off
inline constexpr struct Bands : NamedDim {} bands;
inline constexpr struct Frames : NamedDim {} frames;
// clang-format on

inline constexpr int sample_rate = 16'000;
inline constexpr Index hop = 160;

using Wave = Tensor<float, Shape<dynamic>>;
using Spectrogram = Tensor<float, Shape<batch, dynamic, bands>>;
template <class Device>
using Heard = Tensor<float, Shape<batch, frames, width>, Device>;

struct Stack {
  Index context;
  Index layers;
  Index heads;
  Index hidden;
};

struct Sizes {
  Index vocabulary;
  Index width;
  Index bands;
  Stack encoder;
  Stack decoder;
};

template <class Device>
struct Encoder {
  nn::Conv<float, 1, bands, width, 3, Window{.padding = 1}, Device> conv1;
  nn::Conv<float, 1, width, width, 3, Window{.stride = 2, .padding = 1}, Device> conv2;
  nn::Embedding<float, frames, width, Device> positions;
  std::vector<nn::TransformerBlock<float, width, dynamic, dynamic, Device>> blocks;
  nn::LayerNorm<float, width, Device> norm;
  TFDSL_FIELDS(Encoder, conv1, conv2, positions, blocks, norm);

  explicit Encoder(const Sizes& sizes)
      : conv1(sizes.bands, sizes.width),
        conv2(sizes.width, sizes.width),
        positions(sizes.encoder.context, sizes.width),
        norm(sizes.width) {
    for (Index i = 0; i < sizes.encoder.layers; ++i)
      blocks.emplace_back(sizes.width, sizes.encoder.heads, sizes.encoder.hidden);
  }

  /// How many samples it hears at once: 30 seconds, in the published models.
  [[nodiscard]] Index samples() const { return 2 * hop * positions.weight.dim(0); }

  /// The logarithms of the powers in mel bands, of at most `samples()` that silence fills up.
  [[nodiscard]] Spectrogram spectrogram(const Wave& wave) const {
    const auto spectra = stft(pad<0>(wave, 0, samples() - wave.size()), hann_window<float, 400>(),
                              hop, Framing::centered);
    const auto filters =
        mel_filters<float, 400, bands>({.sample_rate = sample_rate}, conv1.weight.dim(1));
    const auto powers = matmul(square(abs(slice<0>(spectra, 0, samples() / hop))), filters);
    const auto levels = log10(maximum(powers, 1e-10F));
    return with_dim<0, batch>(expand_dims<0>((maximum(levels, reduce_max(levels) - 8) + 4) / 4));
  }

  Heard<Device> operator()(const Spectrogram& sound) const {
    Heard<Device> x = gelu(conv2(gelu(conv1(to<Device>(sound))))) + positions.weight;
    for (const auto& block : blocks) x = block(x, Mode::evaluation);
    return norm(x);
  }
};

template <class Device>
struct Decoder {
  /// For each block, the keys and values of the sound and of the text so far.
  struct Memory {
    std::vector<nn::KeyValueCache<float, Device>> sound, text;
  };

  nn::Embedding<float, vocabulary, width, Device> tokens;
  nn::Embedding<float, dynamic, width, Device> positions;
  std::vector<nn::DecoderBlock<float, width, dynamic, dynamic, Device>> blocks;
  nn::LayerNorm<float, width, Device> norm;
  TFDSL_FIELDS(Decoder, tokens, positions, blocks, norm);

  explicit Decoder(const Sizes& sizes)
      : tokens(sizes.vocabulary, sizes.width),
        positions(sizes.decoder.context, sizes.width),
        norm(sizes.width) {
    for (Index i = 0; i < sizes.decoder.layers; ++i)
      blocks.emplace_back(sizes.width, sizes.decoder.heads, sizes.decoder.hidden);
  }

  [[nodiscard]] Index context() const { return positions.weight.dim(0); }

  [[nodiscard]] Memory memory(const Heard<Device>& heard) const {
    Memory memory;
    for (const auto& block : blocks) {
      memory.sound.push_back(block.cross_attention.remember(heard));
      memory.text.emplace_back().reserve(context());
    }
    return memory;
  }

  /// The logits of the token after the last. `memory` holds all that came before `ids`.
  Tensor<float, Shape<batch, vocabulary>, Device> next(const Tokens<Device>& ids,
                                                       Memory& memory) const {
    States<Device> x =
        tokens(ids) + slice<0>(positions.weight, memory.text.at(0).steps(), ids.dim(1));
    for (std::size_t i = 0; i < blocks.size(); ++i)
      x = blocks[i](x, memory.sound.at(i), Mode::evaluation, memory.text.at(i));
    return tokens.logits(norm(strided_slice(x, whole_axis, -1)));
  }
};

template <class Device = Cpu>
struct Whisper {
  Encoder<Device> encoder;
  Decoder<Device> decoder;
  TFDSL_FIELDS(Whisper, encoder, decoder);

  explicit Whisper(const Sizes& sizes) : encoder(sizes), decoder(sizes) {}
};

inline Sizes read_sizes(const Config& config) {
  config.require<std::string>("model_type", "whisper");
  config.require<std::string>("activation_function", "gelu");
  config.require("scale_embedding", false);
  config.require("tie_word_embeddings", true);
  const auto stack = [&](const std::string& side, const std::string& context) {
    return Stack{config.size(context), config.size(side + "_layers", 256),
                 config.size(side + "_attention_heads"), config.size(side + "_ffn_dim")};
  };
  return {config.size("vocab_size"), config.size("d_model"), config.size("num_mel_bins"),
          stack("encoder", "max_source_positions"), stack("decoder", "max_target_positions")};
}

/// What Transformers calls the fields.
inline io::Rename their_names() {
  const io::Rename shared{{"tokens", "embed_tokens"},
                          {"positions", "embed_positions"},
                          {"blocks", "layers"},
                          {"norm", "layer_norm"},
                          {"attention", "self_attn"},
                          {"cross_attention", "encoder_attn"},
                          {"output", "out_proj"},
                          {"norm1", "self_attn_layer_norm"},
                          {"up", "fc1"},
                          {"down", "fc2"}};
  const io::Rename in_encoder{{"norm2", "final_layer_norm"}};
  const io::Rename in_decoder{{"norm2", "encoder_attn_layer_norm"}, {"norm3", "final_layer_norm"}};
  return [=](const std::string& path) {
    return "model." + (path.starts_with("encoder") ? in_encoder : in_decoder)(shared(path));
  };
}

inline std::vector<io::JoinedParts> their_parts() {
  return {{"input", {"q_proj", "k_proj", "v_proj"}, {"k_proj"}}};
}

template <class Device = Cpu>
Whisper<Device> load_whisper(const std::filesystem::path& folder,
                             std::string_view weights = "plain") {
  auto model =
      load_as<Whisper<Device>, "positions", "conv1">(weights, folder,
                                                     {.rename = their_names(),
                                                      .layout = io::KernelLayout::pytorch,
                                                      .cast_dtypes = true,
                                                      .parts = their_parts(),
                                                      .ignore = {"proj_out"}},
                                                     read_sizes(Config(folder / "config.json")));
  check_tied(folder, "proj_out.weight", "model.decoder.embed_tokens.weight");
  return model;
}

}  // namespace whisper
