// The instructions as Intel's and Arm's manuals describe them.

#include "stand_ins.hpp"

#include <stdexcept>
#include <tfdsl/backend/cpu/narrow/amx_engines.hpp>
#include <tfdsl/backend/cpu/narrow/converted_product.hpp>
#include <tfdsl/backend/cpu/narrow/packed_product.hpp>

namespace {

using namespace tfdsl::detail::cpu::narrow;
using tfdsl::Index;
using enum tfdsl::detail::PackedFormat;

float pair_products(std::uint32_t a, std::uint32_t b) {
  const auto number = [](std::uint32_t bits) { return std::bit_cast<float>(bits & 0xFFFF0000); };
  return number(a << 16U) * number(b << 16U) + number(a) * number(b);
}

template <class Weight>
int byte_products(std::uint32_t left, std::uint32_t right) {
  int sum = 0;
  for (unsigned shift = 0; shift < 32; shift += 8)
    sum += static_cast<Weight>(left >> shift) * static_cast<std::int8_t>(right >> shift);
  return sum;
}

struct Pairs {
  static Words rounded(Floats a, Floats b) {
    tfdsl::bfloat16 all[2 * lanes];
    for (int i = 0; i < 2 * lanes; ++i) all[i] = i < lanes ? a[i] : b[i - lanes];
    return read<Words>(all);
  }
  static Floats add(Floats sum, Words a, Words b) {
    for (int i = 0; i < lanes; ++i) sum[i] += pair_products(a[i], b[i]);
    return sum;
  }
};

/// VNNI's weights are unsigned, and NEON's signed.
template <class Weight, int Offset>
struct Dot : IntegerSums {
  static constexpr int offset = Offset;
  static Words weights(Words bytes) { return bytes ^ 0x01010101U * Offset; }
  static Ints add(Ints sum, Words w, const Value* four) {
    for (int i = 0; i < lanes; ++i)
      sum[i] += byte_products<Weight>(w[i], read<std::uint32_t>(four));
    return sum;
  }
};

struct Unit {
  static inline thread_local MatrixShapes shapes{.palette = 0};
  static inline thread_local std::uint32_t registers[8][16][16];

  static void require(bool holds) {
    if (!holds || shapes.palette != 1) throw std::logic_error("AMX would fault");
  }
  static void configure(const MatrixShapes& given) { shapes = given; }
  static void release() { shapes.palette = 0; }

  template <int To>
  static void clear() {
    require(true);
    std::memset(registers[To], 0, sizeof registers[To]);
  }
  template <int To>
  static void load(const void* from, Index stride) {
    clear<To>();
    for (unsigned row = 0; row < shapes.rows[To]; ++row)
      std::memcpy(registers[To][row], static_cast<const char*>(from) + row * stride,
                  shapes.row_bytes[To]);
  }
  template <int From>
  static void store(void* to, Index stride) {
    require(true);
    for (unsigned row = 0; row < shapes.rows[From]; ++row)
      std::memcpy(static_cast<char*>(to) + row * stride, registers[From][row],
                  shapes.row_bytes[From]);
  }
  template <bool OfBytes, int Sums, int A, int B>
  static void multiply() {
    add_products(OfBytes, Sums, A, B);
  }

  [[gnu::noinline]] static void add_products(bool of_bytes, int sums, int a, int b) {
    require(shapes.rows[sums] == shapes.rows[a] && shapes.row_bytes[sums] == shapes.row_bytes[b] &&
            shapes.row_bytes[a] == 4 * shapes.rows[b]);
    for (unsigned row = 0; row < shapes.rows[sums]; ++row) {
      for (unsigned k = 0; k < shapes.rows[b]; ++k) {
        for (int column = 0; column < shapes.row_bytes[sums] / 4; ++column) {
          std::uint32_t& sum = registers[sums][row][column];
          const std::uint32_t left = registers[a][row][k];
          const std::uint32_t right = registers[b][k][column];
          sum = of_bytes ? sum + static_cast<std::uint32_t>(byte_products<std::int8_t>(left, right))
                         : std::bit_cast<std::uint32_t>(std::bit_cast<float>(sum) +
                                                        pair_products(left, right));
        }
      }
    }
  }
};

template <class... Engines>
KernelSet set_of(const char* name) {
  return {name, {{Engines::format, multiply_packed<Engines>}...}};
}

template <class Engine>
KernelSet with_pairs(KernelSet set) {
  set.packed.emplace_back(bfloat16, multiply_packed<Engine>);
  set.rounded = multiply_rounded<Engine>;
  set.halves = multiply_halves<Engine>;
  return set;
}

}  // namespace

std::vector<KernelSet> stand_ins() {
  using Unsigned = Dot<std::uint8_t, 128>;
  KernelSet avx512 = with_pairs<PairEngine<Pairs>>(
      set_of<IntegerEngine<Unsigned, q8_0>, IntegerEngine<Dot<std::uint8_t, 0>, q4_0>>(
          "VNNI and BF16"));
  avx512.bytes = multiply_bytes<IntegerEngine<Unsigned, int8, true>>;
  KernelSet amx = with_pairs<AmxPairEngine<Unit, Pairs>>(
      set_of<AmxIntegerEngine<Unit, q8_0>, AmxIntegerEngine<Unit, int8>>("AMX"));
  amx.bytes = multiply_bytes<AmxIntegerEngine<Unit, int8, true>>;
  return {avx512, amx, set_of<IntegerEngine<Dot<std::int8_t, 0>, int8>>("NEON")};
}
