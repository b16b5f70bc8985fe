#pragma once

// Converts a block of a factor to an engine's elements, as its rows or as its panels. It goes by
// squares of `lanes` lines and `lanes` words, where a word is 32 bits of one line.

#include <algorithm>
#include <type_traits>

#include "tfdsl/backend/cpu/narrow/tile.hpp"
#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow {

/// Lines are the rows of a left factor, or the columns of a right one. The `k`th number of a line
/// lies `places[k]` after its start.
template <class T>
struct Lines {
  Rows<const T> starts;
  Index first;
  Index count;
  const Index* places;
  Index depth;
};

template <class Engine, class T>
class Converter {
 public:
  static constexpr Index per_word = facts_of(Engine::format).per_step;
  static constexpr Index square_depth = per_word * lanes;

  /// Rows that are `stride` bytes apart. It writes whole squares, and pads them with zeros.
  static void to_rows(const Lines<T>& lines, Index padded_depth, std::byte* to, Index stride) {
    convert<false>(lines, round_up(lines.count, lanes), padded_depth, stride,
                   [=](Index line, Index word) { return to + line * stride + 4 * word; });
  }

  static void to_panels(const Lines<T>& lines, Index padded_depth, std::byte* to,
                        Index panel_bytes) {
    convert<true>(lines, round_up(lines.count, panel_channels), padded_depth, step_bytes,
                  [=](Index line, Index word) {
                    return to + line / panel_channels * panel_bytes + word * step_bytes +
                           line % panel_channels * 4;
                  });
  }

 private:
  /// The words of consecutive numbers.
  [[gnu::always_inline]] static Words along(const T* from) {
    if constexpr (per_word == 1) {
      return reinterpret_cast<Words>(widened(from));
    } else if constexpr (sizeof(T) == 2) {
      return read<Words>(from);
    } else {
      return Engine::rounded(widened(from), widened(from + lanes));
    }
  }

  /// One word of each of some consecutive lines.
  [[gnu::always_inline]] static Words across(const T* first, const Index* places) {
    if constexpr (per_word == 1) {
      return along(first + *places);
    } else if constexpr (sizeof(T) == 2) {
      return read_halves(first + places[0]) | read_halves(first + places[1]) << 16;
    } else {
      const Floats a = widened(first + places[0]);
      const Floats b = widened(first + places[1]);
      return Engine::rounded(zipped<0>(a, b), zipped<1>(a, b));
    }
  }

  static bool are_consecutive(const Index* places, Index count) {
    Index gaps = 0;
    for (Index i = 1; i < count; ++i) gaps |= places[i] - places[0] - i;
    return gaps == 0;
  }

  template <bool Transposes, class Read>
  [[gnu::always_inline]] static void move_square(const Read& vector, std::byte* to, Index stride) {
    Words square[lanes];
    unrolled<lanes>([&](Index i) TFDSL_INLINE_LAMBDA { square[i] = vector(i); });
    if constexpr (Transposes) transpose(square);
    unrolled<lanes>([&](Index i) TFDSL_INLINE_LAMBDA { write(to + i * stride, square[i]); });
  }

  /// `AsPanels` says that a vector of the result has one word of each line.
  template <bool AsPanels, class Place>
  [[gnu::noinline, gnu::flatten]] static void convert(const Lines<T>& lines, Index padded_count,
                                                      Index padded_depth, Index stride,
                                                      const Place& place) {
    const auto convert_square = [&](Index line, Index k, bool is_along) {
      const Index* const places = lines.places + k;
      const Index count = std::clamp<Index>(lines.count - line, 0, lanes);
      const Index depth = std::clamp<Index>(lines.depth - k, 0, square_depth);
      const Rows<const T>& starts = lines.starts;
      const Index first = lines.first + line;
      std::byte* const to = place(line, k / per_word);
      if (count == lanes && depth == square_depth) {
        if (is_along)
          return move_square<AsPanels>([&](Index i) { return along(starts[first + i] + *places); },
                                       to, stride);
        if (starts.offsets == nullptr ? starts.stride == 1
                                      : are_consecutive(starts.offsets + first, lanes)) {
          return move_square<!AsPanels>(
              [&, from = starts[first]](Index i) { return across(from, places + i * per_word); },
              to, stride);
        }
      }
      T gathered[lanes][square_depth]{};
      for (Index i = 0; i < count; ++i) {
        const T* const from = starts[first + i];
        for (Index j = 0; j < depth; ++j) gathered[i][j] = from[places[j]];
      }
      move_square<AsPanels>([&](Index i) { return along(gathered[i]); }, to, stride);
    };
    const auto is_along = [&](Index k) {
      return k + square_depth <= lines.depth && are_consecutive(lines.places + k, square_depth);
    };
    // The squares come in the order of the memory that they read.
    const Index band = is_along(0) ? lanes : padded_count;
    for (Index first = 0; first < padded_count; first += band) {
      for (Index k = 0; k < padded_depth; k += square_depth) {
        const bool own = is_along(k);
        for (Index line = first; line < first + band; line += lanes) convert_square(line, k, own);
      }
    }
  }
};

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow
