#pragma once

// A tile of a product with packed panels, and how one is placed in a result.
//
// An engine multiplies tiles in one format by one kind of instruction. It has:
//
//   format, rows, panels     what it takes, and the size of its largest tile
//   row_bytes(depth)         the room for a row of the left factor
//   prepare(x, depth, row)   writes that row
//   multiply<Rows, Panels>(tile)
//   Scope                    lives while a thread uses it

#include <algorithm>
#include <cstddef>

#include "tfdsl/backend/api/multiplication.hpp"
#include "tfdsl/backend/cpu/narrow/vectors.hpp"
#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow {

inline constexpr int panel_vectors = panel_channels / lanes;

template <int MostRows>
struct Tile {
  /// Prepared rows.
  const std::byte* a;
  Index a_stride;
  /// The header of the first panel.
  const std::byte* b;
  Index header_bytes;
  Index panel_bytes;
  Index steps;
  /// `result = start + a * b`, in whole panels.
  const float* start[MostRows];
  float* result[MostRows];
  /// Later panels, which are asked for `ahead_step` bytes at a time while these are multiplied.
  const std::byte* ahead;
  Index ahead_step;

  /// The `v`th vector of the panels, at a place within the first.
  [[nodiscard, gnu::always_inline]] const std::byte* vector_at(const std::byte* place, Index v,
                                                               Index size = 4) const {
    return place + v / panel_vectors * panel_bytes + v % panel_vectors * lanes * size;
  }
};

/// A tile of few rows is bound by the memory, and asks for as much as it reads.
constexpr int requests_per_step(int rows, int panels) { return rows > 2 ? 1 : panels; }

template <int Rows, int Panels>
[[gnu::always_inline]] inline void ask_ahead(const std::byte*& ahead, Index step) {
  unrolled<requests_per_step(Rows, Panels)>([&](Index /*request*/) TFDSL_INLINE_LAMBDA {
    prefetch_line<Expected::read_later>(ahead);
    ahead += step;
  });
}

template <int Rows, int Vectors, class F>
[[gnu::always_inline]] inline void for_each_sum(const F& f) {
#pragma GCC unroll 16
  for (Index row = 0; row < Rows; ++row) {
#pragma GCC unroll 16
    for (Index v = 0; v < Vectors; ++v) f(row, v);
  }
}

struct NoScope {};

/// Where the sums of some rows and columns go, and what they start from.
struct Destination {
  Rows<float> result;
  Index first_row;
  Index rows;
  Index first_column;
  Index columns;
  /// By the column, or null.
  const float* bias;
  bool accumulates;
};

/// The rows of the tile that takes `count`.
template <class Engine>
constexpr int rows_for(Index count) {
  constexpr int half = Engine::rows / 2;
  constexpr int fewest = Engine::rows > 8 ? half : 1;
  if (count > half) return Engine::rows;
  return count > 1 ? half : fewest;
}

/// One row alone needs more panels, so that its sums do not wait for each other.
template <class Engine>
constexpr int panels_for(int rows) {
  return rows == 1 ? std::max(Engine::panels, 2) : Engine::panels;
}

/// Multiplies at most `Rows` by `Panels`. The last panel may be partial.
template <class Engine, int Rows, int Panels = panels_for<Engine>(Rows)>
void multiply_into(Tile<Engine::rows>& tile, const Destination& to) {
  constexpr Index width = Panels * panel_channels;
  if constexpr (Panels > 1) {
    if (to.columns <= width - panel_channels) {
      constexpr Index half = width / 2;
      if (to.columns <= half) return multiply_into<Engine, Rows, Panels / 2>(tile, to);
      Destination part = to;
      part.columns = half;
      multiply_into<Engine, Rows, Panels / 2>(tile, part);
      Tile<Engine::rows> other = tile;
      other.b += Panels / 2 * tile.panel_bytes;
      part.first_column += half;
      part.columns = to.columns - half;
      return multiply_into<Engine, Rows, Panels / 2>(other, part);
    }
  }
  alignas(64) static constexpr float zeros[width]{};
  alignas(64) float spare[Rows][width];
  const auto bytes = static_cast<std::size_t>(to.columns) * sizeof(float);
  const auto own = [&](Index row) { return to.result[to.first_row + row] + to.first_column; };
  const float* const usual = to.bias != nullptr ? to.bias + to.first_column : zeros;
  for (Index row = 0; row < Rows; ++row) {
    tile.result[row] = row < to.rows ? own(row) : spare[row];
    tile.start[row] = to.accumulates && row < to.rows ? tile.result[row] : usual;
    for (Index i = 0; Rows > 1 && i < width; i += 16)
      prefetch_line<Expected::written>(tile.result[row] + i);
    if (to.columns == width) continue;
    std::fill_n(spare[row], width, 0.0F);
    std::memcpy(spare[row], tile.start[row], bytes);
    tile.start[row] = tile.result[row] = spare[row];
  }
  Engine::template multiply<Rows, Panels>(tile);
  for (Index row = 0; to.columns < width && row < to.rows; ++row)
    std::memcpy(own(row), spare[row], bytes);
}

/// `tile.a` has `rows_for(to.rows)` rows.
template <class Engine>
void multiply_tile(Tile<Engine::rows>& tile, const Destination& to) {
  constexpr int fewest = rows_for<Engine>(1);
  constexpr int half = Engine::rows / 2;
  const int rows = rows_for<Engine>(to.rows);
  if (rows == fewest) return multiply_into<Engine, fewest>(tile, to);
  if (rows == half) return multiply_into<Engine, half>(tile, to);
  multiply_into<Engine, Engine::rows>(tile, to);
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow
