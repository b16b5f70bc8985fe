#pragma once

// GPT-2's byte-pair encoding. A pattern cuts the text into words; each word starts as bytes, of
// which the pair that merges.txt lists first is joined, again and again.

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/io/text.hpp>
#include <unordered_map>
#include <vector>

#include "gpt2_files.hpp"

namespace gpt {

class Tokenizer {
 public:
  static constexpr std::string_view end_of_text = "<|endoftext|>";

  explicit Tokenizer(const std::filesystem::path& folder) {
    const auto file = tfdsl::io::load_json(folder / "vocab.json", json_limits);
    for (const auto& [piece, value] : file.members()) {
      pieces_[ids_[piece] = file.get<std::int64_t>(piece)] = piece;
    }
    std::istringstream merges(tfdsl::io::load_text(folder / "merges.txt"));
    for (std::string line; std::getline(merges, line);) {
      std::string first;
      std::string second;
      if (line.starts_with("#version") || !(std::istringstream(line) >> first >> second)) continue;
      ranks_.try_emplace(first.append(" ").append(second), ranks_.size());
    }
    // A token is a byte, a merge, or the end of a text.
    if (ranks_.empty() || ids_.size() > 256 + ranks_.size() + 1) {
      throw std::runtime_error(
          fmt::format("merges.txt has {} merges, too few for the {} tokens of vocab.json",
                      ranks_.size(), ids_.size()));
    }
    // The files spell each byte as a visible character: itself, or the next free one from U+0100.
    for (unsigned byte = 0, spare = 256; byte < 256; ++byte) {
      const unsigned code =
          (byte > 32 && byte < 127) || (byte > 160 && byte != 173) ? byte : spare++;
      letters_[byte] = code < 128 ? std::string{static_cast<char>(code)}
                                  : std::string{static_cast<char>(0xC0 + code / 64),
                                                static_cast<char>(0x80 + code % 64)};
    }
  }

  [[nodiscard]] std::vector<std::int64_t> encode(std::string_view text) const {
    std::vector<std::int64_t> ids;
    for (;;) {
      const std::size_t end = text.find(end_of_text);
      for (const std::string_view word : words_of(text.substr(0, end))) {
        for (const std::string& piece : pieces_of(word)) ids.push_back(id_of(piece));
      }
      if (end == std::string_view::npos) return ids;
      ids.push_back(id_of(std::string(end_of_text)));
      text.remove_prefix(end + end_of_text.size());
    }
  }

  /// A token may be a part of a character.
  [[nodiscard]] std::string decode(std::int64_t id) const {
    if (!pieces_.contains(id))
      throw std::runtime_error(fmt::format("vocab.json has no token {}", id));
    std::string bytes;
    for (std::string_view rest = pieces_.at(id); !rest.empty();) {
      const auto* letter =
          std::ranges::find_if(letters_, [&](const auto& own) { return rest.starts_with(own); });
      if (letter == letters_.end()) return pieces_.at(id);
      bytes += static_cast<char>(letter - letters_.begin());
      rest.remove_prefix(letter->size());
    }
    return bytes;
  }

 private:
  static std::vector<std::string_view> words_of(std::string_view text) {
    constexpr std::string_view source =
        R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";
    const auto units = [](std::string_view bytes) {
      return reinterpret_cast<PCRE2_SPTR>(bytes.data());
    };
    int error = 0;
    std::size_t place = 0;
    const std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> pattern(
        pcre2_compile(units(source), source.size(), PCRE2_UTF | PCRE2_UCP, &error, &place, nullptr),
        pcre2_code_free);
    const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    std::vector<std::string_view> words;
    for (; !text.empty(); text.remove_prefix(words.back().size())) {
      const std::uint32_t options = words.empty() ? 0 : PCRE2_NO_UTF_CHECK;
      if (pcre2_match(pattern.get(), units(text), text.size(), 0, options, match.get(), nullptr) <
          1) {
        throw std::runtime_error("the text is not UTF-8");
      }
      words.push_back(text.substr(0, pcre2_get_ovector_pointer(match.get())[1]));
    }
    return words;
  }

  [[nodiscard]] std::vector<std::string> pieces_of(std::string_view word) const {
    std::vector<std::string> pieces;
    for (const char byte : word) pieces.push_back(letters_[static_cast<unsigned char>(byte)]);
    for (;;) {
      std::size_t best = ranks_.size();
      auto left = pieces.end();
      for (auto piece = pieces.begin(); piece + 1 < pieces.end(); ++piece) {
        const auto found = ranks_.find(piece[0] + ' ' + piece[1]);
        if (found == ranks_.end() || found->second >= best) continue;
        best = found->second;
        left = piece;
      }
      if (left == pieces.end()) return pieces;
      left[0] += left[1];
      pieces.erase(left + 1);
    }
  }

  [[nodiscard]] std::int64_t id_of(const std::string& piece) const {
    if (ids_.contains(piece)) return ids_.at(piece);
    throw std::runtime_error(fmt::format("vocab.json has no token {:?}", piece));
  }

  std::unordered_map<std::string, std::int64_t> ids_;
  std::unordered_map<std::int64_t, std::string> pieces_;
  std::unordered_map<std::string, std::size_t> ranks_;
  std::array<std::string, 256> letters_;
};

}  // namespace gpt
