#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/text/options.hpp"

namespace tfdsl::detail::tokenizing {

/// Cuts two texts, of which the second may be empty, to `room` tokens in all.
inline void truncate(std::string_view op, std::array<std::vector<std::int32_t>, 2>& texts,
                     Index room, const text::EncodeOptions& options) {
  std::array<Index, 2> sizes{std::ssize(texts[0]), std::ssize(texts[1])};
  const Index excess = sizes[0] + sizes[1] - room;
  if (excess <= 0) return;
  if (options.truncation == text::Truncation::longest_first) {
    const std::size_t shorter = sizes[0] > sizes[1] ? 1 : 0;
    sizes[shorter] = std::min(sizes[shorter], room / 2);
    sizes[1 - shorter] = room - sizes[shorter];
  } else {
    const std::size_t cut = options.truncation == text::Truncation::only_first ? 0 : 1;
    if (sizes[cut] <= excess) {
      fail<ValueError>("{}: max_length needs {} fewer tokens, but the {} text has only {}", op,
                       excess, cut == 0 ? "first" : "second", sizes[cut]);
    }
    sizes[cut] -= excess;
  }
  for (std::size_t i = 0; i < texts.size(); ++i) {
    auto& ids = texts[i];
    if (options.truncation_side == text::Side::left) ids.erase(ids.begin(), ids.end() - sizes[i]);
    ids.resize(static_cast<std::size_t>(sizes[i]));
  }
}

}  // namespace tfdsl::detail::tokenizing
