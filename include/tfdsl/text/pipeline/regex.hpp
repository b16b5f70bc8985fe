#pragma once

#ifndef PCRE2_CODE_UNIT_WIDTH
#define PCRE2_CODE_UNIT_WIDTH 8
#endif
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <string_view>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/text/pipeline/characters.hpp"

namespace tfdsl::detail::tokenizing {

/// A pattern of PCRE2's, for valid UTF-8. `^` and `$` match at each line.
class Regex {
 public:
  /// `refuse` gets the cause if the pattern is wrong.
  Regex(std::string_view pattern, const auto& refuse) {
    const std::string source = "(*LF)" + std::string(pattern);
    int error = 0;
    std::size_t place = 0;
    code_.reset(pcre2_compile_8(units(source), source.size(),
                                PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE, &error, &place, nullptr),
                pcre2_code_free_8);
    if (!code_) refuse(message_of(error));
    pcre2_jit_compile_8(code_.get(), PCRE2_JIT_COMPLETE);  // Without it, matching is only slower.
  }

  explicit Regex(std::string_view pattern)
      : Regex(pattern, [](const std::string& cause) {
          fail<Error>("Tokenizer: PCRE2 must be 10.40 or later, with Unicode: {}", cause);
        }) {}

  /// Takes the start and the end of each. An empty match does not count where another has ended.
  void for_each_match(std::string_view text, const auto& take) const {
    const Owner<pcre2_match_data_8> match(pcre2_match_data_create_8(1, nullptr),
                                          pcre2_match_data_free_8);
    const Owner<pcre2_match_context_8> context(pcre2_match_context_create_8(nullptr),
                                               pcre2_match_context_free_8);
    if (!match || !context) throw std::bad_alloc();
    // One match may go back over the whole text a few times, but not without end.
    pcre2_set_match_limit_8(context.get(), static_cast<std::uint32_t>(std::min<std::size_t>(
                                               100'000 + 32 * text.size(), UINT32_MAX)));
    const std::size_t* found = pcre2_get_ovector_pointer_8(match.get());
    const auto search = [&](std::size_t start, std::uint32_t options) {
      return pcre2_match_8(code_.get(), units(text), text.size(), start,
                           options | PCRE2_NO_UTF_CHECK, match.get(), context.get());
    };
    for (std::size_t start = 0, last_end = SIZE_MAX; !text.empty();) {
      int status = search(start, 0);
      if (status == PCRE2_ERROR_JIT_STACKLIMIT) status = search(start, PCRE2_NO_JIT);
      if (status == PCRE2_ERROR_NOMATCH) return;
      if (status < 0)
        fail<ValueError>("Tokenizer: a pattern of the file gave up on the text: {}",
                         message_of(status));
      if (found[1] != last_end) {
        take(found[0], found[1]);
        start = last_end = found[1];
      } else if (start < text.size()) {
        start += first_character(text.substr(start)).bytes.size();
      } else {
        return;
      }
    }
  }

 private:
  template <class T>
  using Owner = std::unique_ptr<T, void (*)(T*)>;

  static PCRE2_SPTR8 units(std::string_view text) {
    return reinterpret_cast<PCRE2_SPTR8>(text.data());
  }

  static std::string message_of(int error) {
    std::array<char, 256> text{};
    pcre2_get_error_message_8(error, reinterpret_cast<PCRE2_UCHAR8*>(text.data()), text.size());
    return text.data();
  }

  std::shared_ptr<pcre2_code_8> code_;
};

/// What goes between brackets for the characters of words (Unicode's TS 18, annex C).
inline constexpr std::string_view word_class = R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control})";

inline bool is_of_a_word(const Character& character) {
  static const Regex word(fmt::format("[{}]", word_class));
  bool is_found = false;
  word.for_each_match(character.bytes, [&](std::size_t, std::size_t) { is_found = true; });
  return is_found;
}

}  // namespace tfdsl::detail::tokenizing
