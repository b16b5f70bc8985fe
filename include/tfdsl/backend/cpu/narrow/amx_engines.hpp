#pragma once

// Engines on Intel's AMX. Its registers are matrices of up to 16 rows of 64 bytes: here 0 to 3 hold
// sums, 4 and 5 rows of the left factor, and 6 and 7 steps of a panel. `Unit` has the instructions,
// so that a test can stand in for them.

#include "tfdsl/backend/cpu/narrow/float_engines.hpp"
#include "tfdsl/backend/cpu/narrow/integer_engine.hpp"
#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow {

struct alignas(64) MatrixShapes {
  std::uint8_t palette = 1;
  std::uint8_t reserved[15]{};
  std::uint16_t row_bytes[16]{};
  std::uint8_t rows[16]{};
};

#if TFDSL_NARROW_BITS == 512 && defined(__x86_64__)
struct AmxUnit {
  static void configure(const MatrixShapes& shapes) { asm volatile("ldtilecfg %0" ::"m"(shapes)); }
  static void release() { asm volatile("tilerelease"); }

  template <int To>
  [[gnu::always_inline]] static void clear() {
    asm volatile("tilezero %%tmm%c0" ::"i"(To));
  }
  template <int To>
  [[gnu::always_inline]] static void load(const void* from, Index stride) {
    asm volatile("tileloadd (%0,%1,1), %%tmm%c2" ::"r"(from), "r"(stride), "i"(To) : "memory");
  }
  template <int From>
  [[gnu::always_inline]] static void store(void* to, Index stride) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,1)" ::"r"(to), "r"(stride), "i"(From) : "memory");
  }
  template <bool OfBytes, int Sums, int A, int B>
  [[gnu::always_inline]] static void multiply() {
    if constexpr (OfBytes) {
      asm volatile("tdpbssd %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(Sums), "i"(A), "i"(B));
    } else {
      asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(Sums), "i"(A), "i"(B));
    }
  }
};
#endif

/// One instruction takes `Steps` of a panel.
template <class Unit, int Steps>
struct AmxTiles {
  static constexpr int rows = 32;
  static constexpr int panels = 2;

  struct Scope {
    Scope() {
      MatrixShapes shapes;
      for (Index i = 0; i < 8; ++i) {
        shapes.rows[i] = i < 6 ? 16 : Steps;
        shapes.row_bytes[i] = i == 4 || i == 5 ? 4 * Steps : 64;
      }
      Unit::configure(shapes);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { Unit::release(); }
  };

  /// The products of `steps` from `a` and `b`.
  template <bool OfBytes, int Rows, int Panels>
  [[gnu::always_inline]] static void sum_steps(const Tile<rows>& tile, const std::byte* a,
                                               const std::byte* b, Index steps,
                                               const std::byte*& ahead,
                                               Words (&sums)[Rows][Panels * panel_vectors]) {
    const auto for_each_register = [](const auto& f) TFDSL_INLINE_LAMBDA {
      f.template operator()<0, 0>();
      if constexpr (Panels > 1) f.template operator()<0, 1>();
      if constexpr (Rows > 16) f.template operator()<1, 0>();
      if constexpr (Rows > 16 && Panels > 1) f.template operator()<1, 1>();
    };
    for_each_register([]<int R, int P>() { Unit::template clear<2 * R + P>(); });
    for (Index step = 0; step < steps; step += Steps) {
      for_each_register([&]<int R, int P>() {
        if (P == 0)
          Unit::template load<4 + R>(a + tile.a_stride * 16 * R + 4 * step, tile.a_stride);
        if (R == 0)
          Unit::template load<6 + P>(b + P * tile.panel_bytes + step * step_bytes, step_bytes);
        Unit::template multiply<OfBytes, 2 * R + P, 4 + R, 6 + P>();
      });
      for (Index i = 0; i < Steps; ++i) ask_ahead<Rows, Panels>(ahead, tile.ahead_step);
    }
    for_each_register([&]<int R, int P>() {
      Unit::template store<2 * R + P>(&sums[Index{16} * R][P * panel_vectors], sizeof sums[0]);
    });
  }
};

template <class Unit, class Pairs>
struct AmxPairEngine : AmxTiles<Unit, 16>, RoundedRows<Pairs> {
  template <int Rows, int Panels>
  [[gnu::noinline, gnu::flatten]] static void multiply(const Tile<32>& tile) {
    Words sums[Rows][Panels * panel_vectors];
    const std::byte* ahead = tile.ahead;
    AmxPairEngine::template sum_steps<false, Rows, Panels>(tile, tile.a, tile.b, tile.steps, ahead,
                                                           sums);
    for (Index row = 0; row < Rows; ++row) {
      for (Index v = 0; v < Index{Panels} * panel_vectors; ++v) {
        write(tile.result[row] + v * lanes,
              read<Floats>(tile.start[row] + v * lanes) + reinterpret_cast<Floats>(sums[row][v]));
      }
    }
  }
};

/// For Q8_0 and Int8.
template <class Unit, PackedFormat Format, bool IsExact = false>
struct AmxIntegerEngine : AmxTiles<Unit, Format == PackedFormat::int8 ? 16 : 8>,
                          IntegerRows<IntegerSums, Format, IsExact> {
  using Base = IntegerRows<IntegerSums, Format, IsExact>;

  template <int Rows, int Panels>
  [[gnu::noinline, gnu::flatten]] static void multiply(const Tile<32>& tile) {
    const std::byte* ahead = tile.ahead;
    for (Index block = 0, done = 0; done < tile.steps; ++block, done += Base::block_steps) {
      const std::byte* const a = tile.a + block * Index{sizeof(typename Base::Block)};
      Words sums[Rows][Panels * panel_vectors];
      AmxIntegerEngine::template sum_steps<true, Rows, Panels>(
          tile, a, tile.b + tile.header_bytes + done * step_bytes,
          std::min<Index>(Base::block_steps, tile.steps - done), ahead, sums);
      for (Index v = 0; v < Index{Panels} * panel_vectors; ++v) {
        const Floats scales = Base::scales_at(tile, block, v);
        for (Index row = 0; row < Rows; ++row) {
          const auto total =
              read<Floats>((block == 0 ? tile.start[row] : tile.result[row]) + v * lanes);
          const auto& own = *reinterpret_cast<const typename Base::Block*>(a + row * tile.a_stride);
          write(tile.result[row] + v * lanes,
                Base::plus_block(total, reinterpret_cast<Ints>(sums[row][v]), scales, own));
        }
      }
    }
  }
};

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow
