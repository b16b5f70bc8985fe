#pragma once

// Small products on the tensor cores of Ampere and later, for kernels that keep their results in
// registers. A warp has 16 rows of the left factor and of the result, and the warps of a block
// share a tile of the right factor.
//
// A `float` is cut into one to three `pieces` of the 16-bit dtype `T`, each of which holds what the
// earlier ones have left. Three pieces of bfloat16 keep all 24 bits, and take six products.

namespace tfdsl::detail::gpu {

/// It follows the constants `pieces` and `tile_rows`. `lanes` is 4 if all rows are aligned to that.
inline constexpr const char* tensor_cores_source = R"cuda(
#ifdef __CUDA_ARCH__
template <class X>
uint32 round_pair(float low, float high) {
  uint32 pair;
  if constexpr (is_same<X, float16>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
}

// [16, 8] += [16, 16] x [16, 8].
template <class X>
void multiply_add(float* c, const uint32* a, const uint32* b) {
#define MMA(type) \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 " \
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
  if constexpr (is_same<X, float16>) MMA("f16"); else MMA("bf16");
}

// Four squares of 8 by 8 from shared memory. Each lane names one of their rows.
template <bool Transposes>
void load_squares(uint32* to, const void* row) {
#define LOAD(how) \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) \
               : "r"(uint32(__cvta_generic_to_shared(row))) : "memory")
  if constexpr (Transposes) LOAD(".trans"); else LOAD("");
}

float power_of_two(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
#endif

#define UNROLLED _Pragma("unroll") for

int lane_number() { return int(threadIdx.x) % 32; }

// The next piece of two numbers, which keep the rest.
uint32 take_piece(float& low, float& high) {
  const uint32 pair = round_pair<T>(low, high);
  low -= T{uint16(pair)}.widened();
  high -= T{uint16(pair >> 16)}.widened();
  return pair;
}

template <class X, int Count>
struct alignas(Count * sizeof(X)) Some {
  X at[Count];
};

// A matrix in global memory. What lies past its `columns` reads as 0.
struct Rows {
  float* data;
  int row_bytes, columns;

  float* at(int row, int column) const {
    return reinterpret_cast<float*>(reinterpret_cast<char*>(data + column) + int64(row) * row_bytes);
  }

  template <int Count>
  Some<float, Count> read(int row, int column, bool exists) const {
    const float* from = at(row, column);
    Some<float, Count> some{};
    if constexpr (lanes > 1) {
      if (exists && column < columns) some = *reinterpret_cast<const Some<float, Count>*>(from);
    } else {
      UNROLLED (int i = 0; i < Count; ++i) if (exists && column + i < columns) some.at[i] = from[i];
    }
    return some;
  }

  void write(int row, int column, Some<float, 2> pair) const {
    float* to = at(row, column);
    if constexpr (lanes > 1) {
      if (column < columns) *reinterpret_cast<Some<float, 2>*>(to) = pair;
    } else {
      UNROLLED (int i = 0; i < 2; ++i) if (column + i < columns) to[i] = pair.at[i];
    }
  }
};

// Four lanes share two of a warp's rows, one from each half.
int row_in_warp(int half) { return lane_number() / 4 + 8 * half; }

template <class F>
float across_row(float x, F combine) {
  UNROLLED (int distance = 1; distance < 4; distance *= 2)
    x = combine(x, __uint_as_float(__shfl_xor_sync(0xFFFFFFFF, int(__float_as_uint(x)), distance)));
  return x;
}

float sum_across_row(float x) { return across_row(x, [](float a, float b) { return a + b; }); }

// [16, Columns], spread over a warp.
template <int Columns>
struct Sums {
  float at[Columns / 8][4] = {};

  static int column(int group) { return 8 * group + lane_number() % 4 * 2; }

  // `f(element, half, column, the same elements of the others...)`.
  template <class F, class... Others>
  void for_each(F f, Others&... others) {
    UNROLLED (int n = 0; n < Columns / 8; ++n) {
      UNROLLED (int i = 0; i < 4; ++i) f(at[n][i], i / 2, column(n) + i % 2, others.at[n][i]...);
    }
  }

  template <class Exists>
  static Sums read(const Rows& rows, int first, Exists exists) {
    Sums sums;
    UNROLLED (int half = 0; half < 2; ++half) {
      const int row = first + row_in_warp(half);
      const bool is_there = exists(row);
      UNROLLED (int n = 0; n < Columns / 8; ++n) {
        const Some<float, 2> pair = rows.read<2>(row, column(n), is_there);
        sums.at[n][2 * half] = pair.at[0];
        sums.at[n][2 * half + 1] = pair.at[1];
      }
    }
    return sums;
  }

  // Writes `f(element, half)`, up to the row `end`.
  template <class F>
  void write(const Rows& rows, int first, int end, F f) const {
    UNROLLED (int half = 0; half < 2; ++half) {
      const int row = first + row_in_warp(half);
      UNROLLED (int n = 0; n < Columns / 8; ++n) {
        if (row < end)
          rows.write(row, column(n), {f(at[n][2 * half], half), f(at[n][2 * half + 1], half)});
      }
    }
  }
};

// The same matrix as a left factor.
template <int Columns>
struct Factor {
  uint32 at[Columns / 16][pieces][4];

  explicit Factor(Sums<Columns> sums) {
    UNROLLED (int k = 0; k < Columns / 16; ++k) {
      UNROLLED (int i = 0; i < 4; ++i) {
        float* pair = &sums.at[2 * k + i / 2][i % 2 * 2];
        UNROLLED (int p = 0; p < pieces; ++p) at[k][p][i] = take_piece(pair[0], pair[1]);
      }
    }
  }
};

// A right factor in shared memory. The padding keeps eight rows in different banks.
template <int Columns>
struct alignas(16) Tile {
  uint16 at[pieces][tile_rows][Columns + 8];
};

// A thread's share of a tile, on its way from global memory.
template <int Columns>
struct Fetched {
  static constexpr int across = Columns / 4, count = tile_rows * across;
  Some<float, 4> at[(count + block_threads - 1) / block_threads];

  template <class F>
  void for_each(F f) {
    UNROLLED (int first = 0; first < count; first += block_threads) {
      const uint32 own = first + threadIdx.x;
      if (count % block_threads != 0 && own >= count) continue;
      // The compiler does not see that such a thread keeps its column.
      const uint32 place = block_threads % across == 0 ? threadIdx.x : own;
      f(at[first / block_threads], int(place / across + (own - place) / across), int(place % across * 4));
    }
  }

  template <class Exists>
  void read(const Rows& rows, int first, Exists exists) {
    for_each([&](Some<float, 4>& four, int row, int column) {
      four = rows.read<4>(first + row, column, exists(first + row));
    });
  }

  void write(Tile<Columns>& tile) {
    for_each([&](Some<float, 4>& four, int row, int column) {
      UNROLLED (int p = 0; p < pieces; ++p) {
        *reinterpret_cast<Some<uint32, 2>*>(&tile.at[p][row][column]) = {
            take_piece(four.at[0], four.at[1]), take_piece(four.at[2], four.at[3])};
      }
    });
  }
};

// The products of pieces that matter, the smallest first. `Mirrors` takes them in the order that
// gives the same bits as the product with its factors exchanged.
template <bool Mirrors>
void add_pieces(float (*sums)[4], const uint32 (*a)[4], const uint32 (*b)[4]) {
  UNROLLED (int rank = pieces - 1; rank >= 0; --rank) {
    UNROLLED (int i = 0; i <= rank; ++i) {
      const int left = Mirrors ? rank - i : i;
      multiply_add<T>(sums[0], a[left], b[rank - left]);
      multiply_add<T>(sums[1], a[left], b[rank - left] + 2);
    }
  }
}

template <bool Mirrors = false, int Columns>
Sums<tile_rows> times_transposed(const Factor<Columns>& a, const Tile<Columns>& tile) {
  const int row = lane_number() % 8 + lane_number() / 16 * 8, column = lane_number() & 8;
  Sums<tile_rows> sums;
  UNROLLED (int k = 0; k < Columns / 16; ++k) {
    UNROLLED (int n = 0; n < tile_rows / 16; ++n) {
      uint32 b[pieces][4];
      UNROLLED (int p = 0; p < pieces; ++p)
        load_squares<false>(b[p], &tile.at[p][16 * n + row][16 * k + column]);
      add_pieces<Mirrors>(sums.at + 2 * n, a.at[k], b);
    }
  }
  return sums;
}

// Tensor cores round their sums towards zero. So that this does not build up over many tiles where
// all 24 bits count, each tile is then summed apart.
template <int Columns>
void add_product(Sums<Columns>& sums, const Sums<tile_rows>& left, const Tile<Columns>& tile) {
  const int row = lane_number() % 16, column = lane_number() / 16 * 8;
  const Factor<tile_rows> a(left);
  UNROLLED (int n = 0; n < Columns / 16; ++n) {
    float apart[2][4] = {};
    UNROLLED (int k = 0; k < tile_rows / 16; ++k) {
      uint32 b[pieces][4];
      UNROLLED (int p = 0; p < pieces; ++p)
        load_squares<true>(b[p], &tile.at[p][16 * k + row][16 * n + column]);
      add_pieces<false>(pieces == 3 ? apart : sums.at + 2 * n, a.at[k], b);
    }
    if (pieces < 3) continue;
    UNROLLED (int i = 0; i < 8; ++i) sums.at[2 * n + i / 4][i % 4] += apart[i / 4][i % 4];
  }
}
)cuda";

}  // namespace tfdsl::detail::gpu
