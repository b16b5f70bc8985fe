#pragma once

// Engines for panels of float, bfloat16 and float16.

#include <type_traits>

#include "tfdsl/backend/cpu/narrow/tile.hpp"
#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow {

/// Three quarters of the registers hold sums.
struct FloatTiles {
  static constexpr int sums = vector_registers * 3 / 4;
  static constexpr int panels = std::max(vector_registers / 8 / panel_vectors, 1);
  static constexpr int rows = std::max(sums / (panels * panel_vectors) / 2 * 2, 2);
  using Scope = NoScope;
};

/// `Engine::add_step(tile, sums, a, b)` for each step, where `a` advances by `Engine::a_step`.
template <class Engine, int Rows, int Panels>
[[gnu::always_inline]] inline void multiply_by_steps(const Tile<Engine::rows>& tile) {
  constexpr int vectors = Panels * panel_vectors;
  Floats sums[Rows][vectors];
  for_each_sum<Rows, vectors>(
      [&](Index row, Index v) { sums[row][v] = read<Floats>(tile.start[row] + v * lanes); });
  const std::byte* a = tile.a;
  const std::byte* ahead = tile.ahead;
  const std::byte* const end = tile.b + tile.steps * step_bytes;
  for (const std::byte* b = tile.b; b != end; b += step_bytes, a += Engine::a_step) {
    Engine::add_step(tile, sums, a, b);
    ask_ahead<Rows, Panels>(ahead, tile.ahead_step);
  }
  for_each_sum<Rows, vectors>(
      [&](Index row, Index v) { write(tile.result[row] + v * lanes, sums[row][v]); });
}

/// It widens the weights, and multiplies in `float`.
template <PackedFormat Format>
struct WideningEngine : FloatTiles {
  using Element = float;
  static constexpr PackedFormat format = Format;
  static constexpr int per_step = facts_of(Format).per_step;
  static constexpr Index a_step = per_step * sizeof(float);

  static Index row_bytes(Index depth) { return round_up(depth, 32) * Index{sizeof(float)}; }

  static void prepare(const float* x, Index depth, std::byte* row) {
    std::memcpy(row, x, static_cast<std::size_t>(depth) * sizeof(float));
    std::fill(row + depth * Index{sizeof(float)}, row + row_bytes(depth), std::byte{});
  }

  template <int Rows, int Vectors>
  [[gnu::always_inline]] static void add_step(const Tile<rows>& tile, Floats (&sums)[Rows][Vectors],
                                              const std::byte* a, const std::byte* b) {
    unrolled<per_step>([&](Index k) TFDSL_INLINE_LAMBDA {
      Floats weights[Vectors];
      unrolled<Vectors>([&](Index v) TFDSL_INLINE_LAMBDA {
        if constexpr (Format == PackedFormat::float16) {
          weights[v] = widened(reinterpret_cast<const float16*>(tile.vector_at(b + 32 * k, v, 2)));
        } else {
          auto word = read<Words>(tile.vector_at(b, v));
          if (per_step == 2) word = k == 0 ? word << 16 : word & 0xFFFF0000;
          weights[v] = reinterpret_cast<Floats>(word);
        }
      });
      for_each_sum<Rows, Vectors>([&](Index row, Index v) TFDSL_INLINE_LAMBDA {
        const auto x = repeated<Floats>(a + row * tile.a_stride + 4 * k);
        sums[row][v] = multiply_add(x, weights[v], sums[row][v]);
      });
    });
  }

  template <int Rows, int Panels>
  [[gnu::noinline, gnu::flatten]] static void multiply(const Tile<rows>& tile) {
    multiply_by_steps<WideningEngine, Rows, Panels>(tile);
  }
};

/// Rows of bfloat16. `Pairs::rounded(a, b)` is the bfloat16 of the lanes of `a` and then `b`.
template <class Pairs>
struct RoundedRows {
  using Element = bfloat16;
  static constexpr PackedFormat format = PackedFormat::bfloat16;

  static Index row_bytes(Index depth) { return round_up(depth, 32) * 2; }
  [[gnu::always_inline]] static Words rounded(Floats a, Floats b) { return Pairs::rounded(a, b); }

  static void prepare(const float* x, Index depth, std::byte* row) {
    const auto put = [&](Index k, const float* from) {
      write(row + 2 * k, rounded(widened(from), widened(from + lanes)));
    };
    Index k = 0;
    for (; k + 2 * lanes <= depth; k += 2 * lanes) put(k, x + k);
    for (; 2 * k < row_bytes(depth); k += 2 * lanes) {
      float rest[2 * lanes]{};
      std::copy(x + std::min(k, depth), x + depth, rest);
      put(k, rest);
    }
  }
};

/// It rounds the left factor to bfloat16 too. `Pairs::add(sum, a, b)` adds the two products in each
/// lane.
template <class Pairs>
struct PairEngine : FloatTiles, RoundedRows<Pairs> {
  static constexpr Index a_step = 4;

  template <int Rows, int Vectors>
  [[gnu::always_inline]] static void add_step(const Tile<rows>& tile, Floats (&sums)[Rows][Vectors],
                                              const std::byte* a, const std::byte* b) {
    Words weights[Vectors];
    unrolled<Vectors>([&](Index v)
                          TFDSL_INLINE_LAMBDA { weights[v] = read<Words>(tile.vector_at(b, v)); });
    for_each_sum<Rows, Vectors>([&](Index row, Index v) TFDSL_INLINE_LAMBDA {
      sums[row][v] = Pairs::add(sums[row][v], repeated<Words>(a + row * tile.a_stride), weights[v]);
    });
  }

  template <int Rows, int Panels>
  [[gnu::noinline, gnu::flatten]] static void multiply(const Tile<rows>& tile) {
    multiply_by_steps<PairEngine, Rows, Panels>(tile);
  }
};

#if TFDSL_NARROW_BITS == 512
/// AVX-512 BF16, which takes subnormal numbers for 0. Assembly needs no flag, so that the library's
/// one object for AVX-512 can choose it at run time.
struct Avx512Pairs {
  [[gnu::always_inline]] static Words rounded(Floats a, Floats b) {
    Words both;
    asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(both) : "v"(a), "v"(b));
    return both;
  }

  [[gnu::always_inline]] static Floats add(Floats sum, Words a, Words b) {
    asm("vdpbf16ps %1, %2, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
  }
};
#endif

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow
