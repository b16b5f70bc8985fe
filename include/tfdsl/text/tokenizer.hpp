#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "tfdsl/io/source.hpp"
#include "tfdsl/text/batch.hpp"
#include "tfdsl/text/pipeline.hpp"

#ifdef TFDSL_PRECOMPILED_TEXT
namespace tfdsl::detail::tokenizing {
std::shared_ptr<const Pipeline> read_pipeline(const io::Source& source, const text::Limits& limits);
}  // namespace tfdsl::detail::tokenizing
#else
#include "tfdsl/text/pipeline/tokenizer_file.hpp"
#endif

namespace tfdsl::text {

/// A vector, a view or another range of strings.
template <class Range>
concept TextRange = std::ranges::input_range<Range> &&
                    std::convertible_to<std::ranges::range_reference_t<Range>, std::string_view>;

/// Turns UTF-8 text into a model's token ids, and back. It never changes, so threads may share one,
/// and a copy is cheap.
class Tokenizer {
 public:
  /// From a tokenizer.json, or from the folder that holds one.
  template <std::convertible_to<std::filesystem::path> Path>
  explicit Tokenizer(const Path& path, const Limits& limits = {})
      : Tokenizer(io::Source(file_at(path)), limits) {}

  explicit Tokenizer(const io::Source& source, const Limits& limits = {})
      : pipeline_(detail::tokenizing::read_pipeline(source, limits)) {}

  // A move copies too, so that there is no empty tokenizer.
  Tokenizer(const Tokenizer&) = default;
  Tokenizer& operator=(const Tokenizer&) = default;

  /// The token ids of one text. It throws `ValueError` if the text is not valid UTF-8.
  [[nodiscard]] std::vector<std::int32_t> encode(std::string_view text,
                                                 const EncodeOptions& options = {}) const {
    return pipeline_->encode("encode", {text}, options).ids;
  }

  /// Two texts as one input, such as a question and a passage.
  [[nodiscard]] Encoding encode_pair(std::string_view first, std::string_view second,
                                     const EncodeOptions& options = {}) const {
    return pipeline_->encode("encode_pair", {first, second}, options);
  }

  /// Encodes each text as one row, padded by default to the length of the longest. It throws
  /// `ValueError` if a row is longer than `options.pad_to`.
  template <TextRange Texts = std::initializer_list<std::string_view>>
  [[nodiscard]] EncodedBatch encode_batch(Texts&& texts, const EncodeOptions& options = {}) const {
    std::vector<Encoding> rows;
    for (const auto& text : texts) add_row("encode_batch", {text}, options, rows);
    return detail::tokenizing::padded("encode_batch", rows, pipeline_->batch_settings(), options);
  }

  /// Row `i` holds the pair of `firsts[i]` and `seconds[i]`.
  template <TextRange Firsts = std::initializer_list<std::string_view>,
            TextRange Seconds = std::initializer_list<std::string_view>>
  [[nodiscard]] EncodedBatch encode_pairs(Firsts&& firsts, Seconds&& seconds,
                                          const EncodeOptions& options = {}) const {
    std::vector<Encoding> rows;
    auto first = std::ranges::begin(firsts);
    auto second = std::ranges::begin(seconds);
    for (; first != std::ranges::end(firsts) && second != std::ranges::end(seconds);
         ++first, ++second) {
      add_row("encode_pairs", {*first, std::string_view(*second)}, options, rows);
    }
    if (first != std::ranges::end(firsts) || second != std::ranges::end(seconds)) {
      detail::fail<ValueError>("encode_pairs: one range has {} texts, and the other has more",
                               rows.size());
    }
    return detail::tokenizing::padded("encode_pairs", rows, pipeline_->batch_settings(), options);
  }

  /// Bytes that make no character become U+FFFD.
  [[nodiscard]] std::string decode(std::span<const std::int32_t> ids,
                                   const DecodeOptions& options = {}) const {
    std::string text;
    detail::tokenizing::DecodeState state;
    for (const std::int32_t id : ids) pipeline_->decode(id, options, state, text);
    pipeline_->finish(state, text);
    return text;
  }

  /// `token` is spelled as in the file, such as "Ġthe" or "##ing".
  [[nodiscard]] std::optional<std::int32_t> find(std::string_view token) const {
    return pipeline_->find(token);
  }

  /// As `find`, but a token that is missing is a `ValueError`.
  [[nodiscard]] std::int32_t id(std::string_view token) const {
    if (const auto found = find(token)) return *found;
    detail::fail<ValueError>("id: the tokenizer has no token {:?}", token);
  }

  /// The token as the file spells it. It throws `ValueError` if no token has this id.
  [[nodiscard]] std::string token(std::int32_t id) const { return pipeline_->token("token", id); }

  /// Whether the file marks this token as special. It is false for an id that no token has.
  [[nodiscard]] bool is_special(std::int32_t id) const { return pipeline_->is_special(id); }

  /// One more than the largest id, counting the added tokens.
  [[nodiscard]] Index size() const { return pipeline_->size(); }

  /// The one that the file pads with, or else that of "[PAD]" or "<pad>", or else 0.
  [[nodiscard]] std::int32_t pad_id() const { return pipeline_->batch_settings().pad_id; }

  /// The length that the file would truncate to. It applies only if you pass it as an option.
  [[nodiscard]] std::optional<Index> max_length() const {
    return pipeline_->batch_settings().max_length;
  }

 private:
  friend class DecodeStream;

  static std::filesystem::path file_at(const std::filesystem::path& path) {
    std::error_code ignored;
    return is_directory(path, ignored) ? path / "tokenizer.json" : path;
  }

  void add_row(const char* op, const detail::tokenizing::Input& input, const EncodeOptions& options,
               std::vector<Encoding>& rows) const {
    rows.push_back(pipeline_->encode(fmt::format("{}: row {}", op, rows.size()), input, options));
  }

  std::shared_ptr<const detail::tokenizing::Pipeline> pipeline_;
};

}  // namespace tfdsl::text
