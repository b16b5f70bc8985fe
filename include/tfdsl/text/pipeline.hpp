#pragma once

// All that the public classes know of the machinery in pipeline/, which tfdsl::kernels compiles.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/text/options.hpp"

namespace tfdsl::text {

/// The tokens of one input without padding, as `Tokenizer::encode_pair` returns them.
struct Encoding {
  /// The token ids in order, including any special tokens that were added.
  std::vector<std::int32_t> ids;
  /// For each id, the segment that the model is told. BERT has 0 for one text and 1 for the other.
  std::vector<std::int32_t> type_ids;
};

}  // namespace tfdsl::text

namespace tfdsl::detail::tokenizing {

/// One text or a pair.
struct Input {
  std::string_view first;
  std::optional<std::string_view> second = {};
};

/// What decoding remembers from one token to the next.
struct DecodeState {
  bool is_at_start = true;
  bool has_text = false;
  /// The characters that were stripped before there was any text.
  std::int32_t stripped = 0;
  /// Bytes that are not yet known to be whole characters.
  std::string pending;
};

/// What the file says of padding and truncation.
struct BatchSettings {
  std::int32_t pad_id = 0;
  std::int32_t pad_type_id = 0;
  std::optional<Index> max_length;
};

class Pipeline {
 public:
  virtual ~Pipeline() = default;

  /// Errors open with `op`.
  [[nodiscard]] virtual text::Encoding encode(std::string_view op, const Input& input,
                                              const text::EncodeOptions& options) const = 0;
  virtual void decode(std::int32_t id, const text::DecodeOptions& options, DecodeState& state,
                      std::string& output) const = 0;
  virtual void finish(DecodeState& state, std::string& output) const = 0;

  [[nodiscard]] virtual std::optional<std::int32_t> find(std::string_view token) const = 0;
  [[nodiscard]] virtual const std::string& token(const char* op, std::int32_t id) const = 0;
  [[nodiscard]] virtual bool is_special(std::int32_t id) const = 0;
  [[nodiscard]] virtual Index size() const = 0;
  [[nodiscard]] virtual const BatchSettings& batch_settings() const = 0;
};

}  // namespace tfdsl::detail::tokenizing
