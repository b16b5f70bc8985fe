#pragma once

// Engines for panels of integers. The left factor is rounded to 8 bits too, with a scale for each
// block. A block's products are summed exactly, and the blocks in `float`.

#include <type_traits>

#include "tfdsl/backend/cpu/narrow/dots.hpp"
#include "tfdsl/backend/cpu/narrow/tile.hpp"
#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow {

/// Rows of blocks. With `IsExact`, the left factor has bytes already and the result is `int32_t`.
template <class Dot, PackedFormat Format, bool IsExact>
struct IntegerRows {
  using Value = typename Dot::Value;
  static constexpr PackedFormat format = Format;
  static constexpr int span = Format == PackedFormat::int8 ? 256 : 32;
  static constexpr int block_steps = span / facts_of(Format).per_step;

  struct Block {
    Value values[span];
    float scale;
    /// Cancels the offset of the weights.
    std::int32_t start;
  };

  static Index row_bytes(Index depth) { return divide_up(depth, span) * Index{sizeof(Block)}; }

  template <class X>
  [[gnu::flatten]] static void prepare(const X* x, Index depth, std::byte* row) {
    auto* block = reinterpret_cast<Block*>(row);
    for (; depth >= span; depth -= span, x += span) fill(x, *block++);
    if (depth == 0) return;
    X rest[span]{};
    std::copy_n(x, depth, rest);
    fill(rest, *block);
  }

  /// The scales of the `v`th vector of channels.
  template <int MostRows>
  [[gnu::always_inline]] static Floats scales_at(const Tile<MostRows>& tile, Index block, Index v) {
    if constexpr (Format == PackedFormat::int8) return read<Floats>(tile.vector_at(tile.b, v));
    return widened(reinterpret_cast<const float16*>(tile.vector_at(tile.b + 32 * block, v, 2)));
  }

  [[gnu::always_inline]] static Floats plus_block(Floats total, Ints sum, Floats scales,
                                                  const Block& block) {
    if constexpr (IsExact)
      return reinterpret_cast<Floats>(reinterpret_cast<Words>(total) +
                                      reinterpret_cast<Words>(sum));
    return multiply_add(__builtin_convertvector(sum, Floats),
                        scales * repeated<Floats>(&block.scale), total);
  }

 private:
  template <class F>
  [[gnu::always_inline]] static void put_values(Block& block, const F& value_at) {
    Ints sum{};
    for (Index k = 0; k < span; k += lanes) {
      const Ints values = value_at(k);
      sum += values;
      write(block.values + k, __builtin_convertvector(Dot::arranged(values), Vector<Value>));
    }
    constexpr int offset = Format == PackedFormat::q4_0 ? 8 : Dot::offset;
    block.start = -offset * across_lanes(sum, [](Ints a, Ints b) { return a + b; })[0];
  }

  static void fill(const std::int8_t* x, Block& block) {
    put_values(block, [&](Index k) {
      return __builtin_convertvector(read<Vector<std::int8_t>>(x + k), Ints);
    });
  }

  /// As integers, sizes have the order of their floats, and NaN is the largest. So the scale of a
  /// block that is not finite is not either, and neither is any of its products.
  static void fill(const float* x, Block& block) {
    const auto larger = [](Ints a, Ints b) { return a < b ? b : a; };
    Ints size{};
    for (Index k = 0; k < span; k += lanes) size = larger(size, read<Ints>(x + k) & 0x7FFFFFFF);
    size = across_lanes(size, larger);
    const auto largest = reinterpret_cast<Floats>(size);
    block.scale = largest[0] * (1.0F / 127);
    // Below 2^-120 the inverse would overflow, and the block counts as zeros.
    const Floats inverse = Floats{} + (size[0] < 7 << 23 ? 0.0F : 127 / largest[0]);
    // Adding this leaves the nearest integer in the lowest bits.
    const Floats shift = Floats{} + 0x1.8p23F;
    put_values(block, [&](Index k) {
      const auto bits = reinterpret_cast<Words>(multiply_add(widened(x + k), inverse, shift));
      return reinterpret_cast<Ints>(bits << 24) >> 24;
    });
  }
};

template <class Dot, PackedFormat Format, bool IsExact = false>
struct IntegerEngine : IntegerRows<Dot, Format, IsExact> {
  using Base = IntegerRows<Dot, Format, IsExact>;
  using Block = typename Base::Block;
  using Scope = NoScope;
  static constexpr int panels = lanes == 16 ? 2 : 1;
  /// Their integer sums take up to half of the registers.
  static constexpr int rows = std::min(vector_registers / 2 / (panels * panel_vectors), 6);

  template <int Rows, int Panels>
  [[gnu::noinline, gnu::flatten]] static void multiply(const Tile<rows>& tile) {
    constexpr int vectors = Panels * panel_vectors;
    Floats totals[Rows][vectors];
    for_each_sum<Rows, vectors>(
        [&](Index row, Index v) { totals[row][v] = read<Floats>(tile.start[row] + v * lanes); });
    const std::byte* b = tile.b + tile.header_bytes;
    const std::byte* ahead = tile.ahead;
    for (Index block = 0; block * Base::block_steps < tile.steps; ++block) {
      const auto own = [&](Index row) TFDSL_INLINE_LAMBDA -> const Block& {
        return reinterpret_cast<const Block*>(tile.a + row * tile.a_stride)[block];
      };
      const auto start = [&](Index row)
                             TFDSL_INLINE_LAMBDA { return repeated<Ints>(&own(row).start); };
      decltype(Dot::begin(Ints{})) sums[Rows][vectors];
      for_each_sum<Rows, vectors>(
          [&](Index row, Index v) { sums[row][v] = Dot::begin(start(row)); });
      const auto add_four = [&](Index k, const auto& part_of) TFDSL_INLINE_LAMBDA {
        decltype(Dot::weights(Words{})) weights[vectors];
        unrolled<vectors>([&](Index v) TFDSL_INLINE_LAMBDA {
          weights[v] = Dot::weights(part_of(read<Words>(tile.vector_at(b, v))));
        });
        for_each_sum<Rows, vectors>([&](Index row, Index v) TFDSL_INLINE_LAMBDA {
          sums[row][v] = Dot::add(sums[row][v], weights[v], own(row).values + k);
        });
      };
      const Index steps =
          Format == PackedFormat::int8
              ? std::min<Index>(Base::block_steps, tile.steps - block * Base::block_steps)
              : Base::block_steps;
#pragma GCC unroll 4
      for (Index step = 0; step < steps; ++step, b += step_bytes) {
        if constexpr (Format == PackedFormat::q4_0) {
          add_four(4 * step, [](Words both) { return both & 0x0F0F0F0F; });
          add_four(4 * step + 16, [](Words both) { return both >> 4 & 0x0F0F0F0F; });
        } else {
          add_four(4 * step, [](Words bytes) { return bytes; });
        }
        ask_ahead<Rows, Panels>(ahead, tile.ahead_step);
      }
      for_each_sum<Rows, vectors>([&](Index row, Index v) TFDSL_INLINE_LAMBDA {
        totals[row][v] = Base::plus_block(totals[row][v], Dot::end(sums[row][v], start(row)),
                                          Base::scales_at(tile, block, v), own(row));
      });
    }
    for_each_sum<Rows, vectors>(
        [&](Index row, Index v) { write(tile.result[row] + v * lanes, totals[row][v]); });
  }
};

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow
