#pragma once

// What a `Packed` part of a model asks of the weights within it.

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>

#include "tfdsl/storage/array.hpp"
#include "tfdsl/storage/packed_matrix.hpp"

namespace tfdsl {
class Field;

namespace detail {

/// Whether `parts`, such as "mlp.up", are whole parts of `path`. A "#" there is any index.
constexpr bool path_has(std::string_view path, std::string_view parts) {
  const auto next = [](std::string_view& text) {
    // Under UBSan, g++ cannot evaluate `find` on a template argument.
    std::size_t length = 0;
    while (length < text.size() && text[length] != '.') ++length;
    const std::string_view part = text.substr(0, length);
    text.remove_prefix(std::min(text.size(), part.size() + 1));
    return part;
  };
  for (; !path.empty() && !parts.empty(); next(path)) {
    bool holds = true;
    for (std::string_view own = path, wanted = parts; holds && !wanted.empty();) {
      const std::string_view a = next(own);
      const std::string_view b = next(wanted);
      holds = !b.empty() && (a == b || (a == "#" && b[0] >= '0' && b[0] <= '9'));
    }
    if (holds) return true;
  }
  return false;
}

struct Packing {
  /// `none` for the format that a weight is stored in.
  PackedFormat format;
  /// The parts of paths that it leaves alone.
  std::span<const std::string_view> skipped;
  PackedProduct (*kernel_for)(PackedFormat);
  /// A field's tensor in this format, on the device where it is.
  Array (*pack)(const Packing&, const Field&, const Array&);
  /// The same on the CPU, from its channels' bytes in a named format. It has no buffer if those are
  /// not what this packing would give.
  Array (*from_rows)(const Packing&, const Field&, const Extents&, std::string_view format,
                     std::string_view rows);
};

}  // namespace detail
}  // namespace tfdsl
