#pragma once

#include <string>

#include "tfdsl/text/pipeline/finder.hpp"

namespace tfdsl::detail::tokenizing {

/// SentencePiece's mark for a space, as the pre-tokenizer and the decoder both describe it.
struct Metaspace {
  enum class Prepend { always, first, never };

  explicit Metaspace(const Json& json)
      : mark(read_character(json["replacement"])), splits(json.flag("split", true)) {
    json.allow_only({"replacement", "str_rep", "add_prefix_space", "prepend_scheme", "split"});
    if (const auto scheme = json.find("prepend_scheme"))
      prepend = static_cast<Prepend>(scheme->choice({"always", "first", "never"}));
    if (!json.flag("add_prefix_space", true)) prepend = Prepend::never;
  }

  std::string mark;
  bool splits;
  Prepend prepend = Prepend::always;
};

}  // namespace tfdsl::detail::tokenizing
