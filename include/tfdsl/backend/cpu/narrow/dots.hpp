#pragma once

// The ways to add, in each lane, the products of four 8-bit weights and four 8-bit activations.
// Each is exact for all values. A way has:
//
//   Value               how it wants an activation stored, and arranged(x) their order
//   offset              what it adds to each weight
//   weights(bytes)      the operand for a vector of signed bytes
//   add(sum, w, four)   the products with the four values at `four`
//   begin(start), end(sum, start)   a sum, and its total plus `start`

#include "tfdsl/backend/cpu/narrow/vectors.hpp"
#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow {

/// What most have in common.
struct IntegerSums {
  using Value = std::int8_t;
  static constexpr int offset = 0;

  [[gnu::always_inline]] static Ints arranged(Ints x) { return x; }
  [[gnu::always_inline]] static Words weights(Words bytes) { return bytes; }
  [[gnu::always_inline]] static Ints begin(Ints start) { return start; }
  [[gnu::always_inline]] static Ints end(Ints sum, Ints /*start*/) { return sum; }
};

/// In floats, which hold the sum of up to 1,024 such products exactly.
struct PortableDot : IntegerSums {
  using Value = float;
  struct Weights {
    Floats at[4];
  };

  [[gnu::always_inline]] static Weights weights(Words bytes) {
    Weights all;
    unrolled<4>([&](Index k) TFDSL_INLINE_LAMBDA {
      all.at[k] = __builtin_convertvector(
          reinterpret_cast<Ints>(bytes << static_cast<int>(24 - 8 * k)) >> 24, Floats);
    });
    return all;
  }
  [[gnu::always_inline]] static Floats begin(Ints /*start*/) { return Floats{}; }
  [[gnu::always_inline]] static Floats add(Floats sum, const Weights& w, const Value* four) {
    unrolled<4>([&](Index k) TFDSL_INLINE_LAMBDA {
      sum = multiply_add(repeated<Floats>(four + k), w.at[k], sum);
    });
    return sum;
  }
  [[gnu::always_inline]] static Ints end(Floats sum, Ints start) {
    return __builtin_convertvector(sum, Ints) + start;
  }
};

#if TFDSL_NARROW_BITS > 128
using Shorts [[gnu::vector_size(4 * lanes)]] = std::int16_t;

/// The two products of 16-bit numbers in each lane.
[[gnu::always_inline]] inline Ints pair_products(Shorts a, Shorts b) {
  Ints sums;
  asm("vpmaddwd %1, %2, %0" : "=v"(sums) : "v"(a), "v"(b));
  return sums;
}

/// It widens to 16 bits, since `vpmaddubsw` would saturate.
struct ShortDot : IntegerSums {
  using Value = std::int16_t;
  struct Weights {
    Shorts even, odd;
  };

  static constexpr int evens_first(int lane) { return lane + (lane % 4 == 1) - (lane % 4 == 2); }
  [[gnu::always_inline]] static Ints arranged(Ints x) { return shuffled<evens_first>(x, x); }
  [[gnu::always_inline]] static Weights weights(Words bytes) {
    return {reinterpret_cast<Shorts>(bytes << 8) >> 8, reinterpret_cast<Shorts>(bytes) >> 8};
  }
  [[gnu::always_inline]] static Ints add(Ints sum, const Weights& w, const Value* four) {
    sum += pair_products(repeated<Shorts>(four), w.even) +
           pair_products(repeated<Shorts>(four + 2), w.odd);
    // Or else the compiler would put off all the sums, and run out of registers.
    asm("" : "+v"(sum));
    return sum;
  }
};

/// For weights in [0, 15]. The 16 products that a block adds to each half of a lane fit it.
struct NibbleDot : IntegerSums {
  [[gnu::always_inline]] static Shorts begin(Ints /*start*/) { return Shorts{}; }
  [[gnu::always_inline]] static Shorts add(Shorts sum, Words w, const Value* four) {
    Shorts products;
    asm("vpmaddubsw %2, %3, %1\n\tvpaddw %1, %0, %0"
        : "+v"(sum), "=v"(products)
        : "v"(repeated<Words>(four)), "v"(w));
    return sum;
  }
  [[gnu::always_inline]] static Ints end(Shorts sum, Ints start) {
    return pair_products(sum, Shorts{} + 1) + start;
  }
};
#endif

#if TFDSL_NARROW_BITS == 512
/// AVX-512 VNNI, whose weights are unsigned.
template <bool AreSigned>
struct VnniDot : IntegerSums {
  static constexpr int offset = AreSigned ? 128 : 0;

  [[gnu::always_inline]] static Words weights(Words bytes) {
    return AreSigned ? bytes ^ 0x80808080 : bytes;
  }
  [[gnu::always_inline]] static Ints add(Ints sum, Words w, const Value* four) {
    asm("vpdpbusd %1, %2, %0" : "+v"(sum) : "v"(repeated<Words>(four)), "v"(w));
    return sum;
  }
};
#endif

#ifdef __aarch64__
/// `sdot`, by its encoding: the assembler takes its name only under flags for Armv8.2.
struct NeonDot : IntegerSums {
  [[gnu::always_inline]] static Ints add(Ints sum, Words w, const Value* four) {
    asm(".irp "
        "n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        ".set .Ltfdsl_v\\n, \\n\n"
        ".endr\n"
        ".inst 0x4E809400 | .Ltfdsl_%0 | (.Ltfdsl_%1 << 5) | (.Ltfdsl_%2 << 16)"
        : "+w"(sum)
        : "w"(w), "w"(repeated<Words>(four)));
    return sum;
  }
};
#endif

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow
