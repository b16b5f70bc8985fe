#pragma once

// GPT-2 (Radford and others, 2019), with all its sizes given at run time.

#include <cstddef>
#include <cstdint>
#include <tfdsl/tfdsl.hpp>
#include <vector>

namespace gpt {

using namespace tfdsl;

// clang-format off
inline constexpr struct Batch : NamedDim {} batch;
inline constexpr struct Steps : NamedDim {} steps;
inline constexpr struct Vocabulary : NamedDim {} vocabulary;
inline constexpr struct Width : NamedDim {} width;
// clang-format on

template <class Device>
using TokensOn = Tensor<std::int64_t, Shape<batch, steps>, Device>;
using Tokens = TokensOn<Cpu>;

struct Sizes {
  Index vocabulary;
  Index context;
  Index width;
  Index heads;
  Index layers;
};

template <class Device>
struct GptOn {
  using Block =
      nn::TransformerBlock<float, width, dynamic, dynamic, nn::Causal, nn::GeluTanh, Device>;
  using Memory = std::vector<typename Block::Cache>;

  nn::Embedding<float, vocabulary, width, Device> tokens;
  nn::Embedding<float, dynamic, width, Device> positions;
  std::vector<Block> blocks;
  nn::LayerNorm<float, width, Device> norm;
  TFDSL_FIELDS(GptOn, tokens, positions, blocks, norm);

  explicit GptOn(const Sizes& sizes)
      : tokens(sizes.vocabulary, sizes.width),
        positions(sizes.context, sizes.width),
        norm(sizes.width) {
    for (Index i = 0; i < sizes.layers; ++i)
      blocks.emplace_back(sizes.width, sizes.heads, 4 * sizes.width);
    tokens.weight *= 0.02F;
    positions.weight *= 0.02F;
  }

  /// The logits of the token after each one. The output layer is the embedding again.
  auto operator()(const TokensOn<Device>& ids, Mode mode) const {
    auto x = tokens(ids) + slice<0>(positions.weight, 0, ids.dim(1));
    for (const Block& block : blocks) x = block(x, mode);
    return tokens.logits(norm(x));
  }

  /// The logits of the token after the last. `memory` holds all that came before `ids`.
  auto next(const TokensOn<Device>& ids, Memory& memory) const {
    memory.resize(blocks.size());
    auto x = tokens(ids) + slice<0>(positions.weight, memory.at(0).steps(), ids.dim(1));
    for (std::size_t i = 0; i < blocks.size(); ++i) x = blocks[i](x, Mode::evaluation, memory[i]);
    return tokens.logits(norm(strided_slice(x, whole_axis, -1)));
  }

  [[nodiscard]] Index context() const { return positions.weight.dim(0); }
};

using Gpt = GptOn<Cpu>;

inline Tokens one_sequence(const std::vector<std::int64_t>& ids) {
  return constant<std::int64_t, Shape<batch, steps>>(ids, 1, ids.size());
}

/// Adds tokens to a text. When the context is full, it keeps the later half.
template <class Device>
class Writer {
 public:
  Writer(const GptOn<Device>& model, const std::vector<std::int64_t>& prompt)
      : model_(model), text_(prompt), unread_(std::ssize(prompt)) {}

  /// One of the 40 likeliest tokens, or at a temperature of 0 the first of them.
  std::int64_t write(float temperature) {
    if (unread_ + (memory_.empty() ? 0 : memory_[0].steps()) > model_.context()) {
      memory_.clear();
      unread_ = (model_.context() + 1) / 2;
    }
    const Tokens unread = one_sequence({text_.end() - unread_, text_.end()});
    const auto logits = model_.next(to<Device>(unread), memory_);
    const auto [scores, ids] = top_k(logits, std::min<Index>(40, logits.dim(1)));
    unread_ = 1;
    return text_.emplace_back(
        ids.at(0, temperature > 0 ? random_categorical(scores / temperature).item() : 0));
  }

 private:
  const GptOn<Device>& model_;
  std::vector<std::int64_t> text_;
  Index unread_;
  typename GptOn<Device>::Memory memory_;
};

}  // namespace gpt
