#pragma once

// Which engine multiplies each format.

#include <cstdlib>
#include <string_view>
#include <type_traits>

#include "tfdsl/backend/cpu/narrow/amx_engines.hpp"
#include "tfdsl/backend/cpu/narrow/converted_product.hpp"
#include "tfdsl/backend/cpu/narrow/packed_product.hpp"
#include "tfdsl/platform/processor.hpp"

#if defined(__linux__) && defined(__aarch64__) && defined(TFDSL_SET)
#include <sys/auxv.h>
#endif

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET::narrow {

/// Instructions beyond those of the instruction set.
enum class Extension { byte_dots, bfloat16_dots, amx };

/// The library has the engines of all, and asks the processor. Otherwise the flags decide.
constexpr bool is_compiled([[maybe_unused]] Extension extension) {
#ifdef TFDSL_SET
  return true;
#else
  bool is_flagged = false;
#ifdef __AVX512VNNI__
  is_flagged |= extension == Extension::byte_dots;
#endif
#ifdef __AVX512BF16__
  is_flagged |= extension == Extension::bfloat16_dots;
#endif
#ifdef __AMX_BF16__
  is_flagged |= extension == Extension::amx;
#endif
  return is_flagged;
#endif
}

#if TFDSL_NARROW_BITS == 512 && defined(__x86_64__) && defined(__linux__)
/// No processor has run these engines yet, so they must be asked for. Linux must then allow them,
/// which it does only on a processor that has them.
inline bool may_use_amx() {
  enum class Answer { unknown, yes, no };
  static constinit std::atomic<Answer> answer{};
  if (answer == Answer::unknown) {
    constexpr int arch_prctl = 158;
    constexpr int request_permission = 0x1023;
    constexpr int tile_data = 18;
    const char* const setting = std::getenv("TFDSL_SIMD");
    const bool is_wanted = setting != nullptr && std::string_view(setting) == "amx";
    answer = is_wanted && syscall(arch_prctl, request_permission, tile_data) == 0 ? Answer::yes
                                                                                  : Answer::no;
  }
  return answer == Answer::yes;
}
#define TFDSL_NARROW_AMX
#endif

/// Fewer rows are bound by the memory, and would leave most of AMX's registers empty.
template <class Amx, class Usual>
void multiply_by_either(const PackedMatrix& b, const Multiplication<float>& job) {
  job.rows >= 8 ? multiply_packed<Amx>(b, job) : multiply_packed<Usual>(b, job);
}

/// `f(engine)` for the best that uses vectors.
template <PackedFormat Format, bool IsExact = false, class F>
auto with_engine(const F& f) {
  [[maybe_unused]] constexpr bool has_nibbles = Format == PackedFormat::q4_0;
  if constexpr (Format < PackedFormat::q8_0) {
#if TFDSL_NARROW_BITS == 512
    if constexpr (Format == PackedFormat::bfloat16 && is_compiled(Extension::bfloat16_dots)) {
      // Intel's cores multiply no more numbers by this instruction than in `float`.
      __builtin_cpu_init();
      if (__builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd"))
        return f(PairEngine<Avx512Pairs>{});
    }
#endif
    return f(WideningEngine<Format>{});
  } else {
#if TFDSL_NARROW_BITS == 512
    if constexpr (is_compiled(Extension::byte_dots)) {
      __builtin_cpu_init();
      if (__builtin_cpu_supports("avx512vnni"))
        return f(IntegerEngine<VnniDot<!has_nibbles>, Format, IsExact>{});
    }
#endif
#if TFDSL_NARROW_BITS > 128
    return f(
        IntegerEngine<std::conditional_t<has_nibbles, NibbleDot, ShortDot>, Format, IsExact>{});
#elif defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
    return f(IntegerEngine<NeonDot, Format, IsExact>{});
#else
#if defined(__linux__) && defined(__aarch64__) && defined(TFDSL_SET)
    if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0)
      return f(IntegerEngine<NeonDot, Format, IsExact>{});
#endif
    return f(IntegerEngine<PortableDot, Format, IsExact>{});
#endif
  }
}

/// `f(engine)` for that of AMX, or else `otherwise()`.
template <PackedFormat Format, bool IsExact = false, class F, class Otherwise>
auto with_amx([[maybe_unused]] const F& f, const Otherwise& otherwise) {
#ifdef TFDSL_NARROW_AMX
  if constexpr (is_compiled(Extension::amx) && Format == PackedFormat::bfloat16) {
    if (may_use_amx()) return f(AmxPairEngine<AmxUnit, Avx512Pairs>{});
  } else if constexpr (is_compiled(Extension::amx) &&
                       (Format == PackedFormat::q8_0 || Format == PackedFormat::int8)) {
    if (may_use_amx()) return f(AmxIntegerEngine<AmxUnit, Format, IsExact>{});
  }
#endif
  return otherwise();
}

template <PackedFormat Format, bool IsExact = false, class F>
auto with_best_engine(const F& f) {
  return with_amx<Format, IsExact>(f, [&] { return with_engine<Format, IsExact>(f); });
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET::narrow

template <PackedFormat Format>
PackedProduct packed_product(On<Cpu> /*device*/) {
  using namespace cpu::narrow;
  return with_engine<Format>([]<class Usual>(Usual) {
    return with_amx<Format>(
        []<class Amx>(Amx) -> PackedProduct { return multiply_by_either<Amx, Usual>; },
        []() -> PackedProduct { return multiply_packed<Usual>; });
  });
}

/// Null if the processor has nothing faster than `float`.
template <PackedFormat Format = PackedFormat::bfloat16>
cpu::RoundedProduct mixed_product(On<Cpu> /*device*/) {
  using namespace cpu::narrow;
  return with_best_engine<Format>([]<class Engine>(Engine) -> cpu::RoundedProduct {
    if constexpr (std::is_same_v<typename Engine::Element, bfloat16>)
      return multiply_rounded<Engine>;
    return nullptr;
  });
}

/// No size is 0.
template <class T>
void gemm_halves(On<Cpu> /*device*/, const Product<T>& job) {
  using namespace cpu::narrow;
  constexpr auto format =
      std::is_same_v<T, bfloat16> ? PackedFormat::bfloat16 : PackedFormat::float32;
  with_best_engine<format>([&]<class Engine>(Engine) {
    constexpr bool takes_halves = std::is_same_v<typename Engine::Element, T>;
    multiply_halves<
        std::conditional_t<takes_halves, Engine, WideningEngine<PackedFormat::float32>>>(job);
  });
}

template <PackedFormat Format = PackedFormat::int8>
void gemm_bytes(On<Cpu> /*device*/, const cpu::ByteProduct& job) {
  using namespace cpu::narrow;
  with_best_engine<Format, true>([&]<class Engine>(Engine) { multiply_bytes<Engine>(job); });
}

}  // namespace tfdsl::detail
