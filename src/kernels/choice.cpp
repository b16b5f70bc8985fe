// Which instruction set the kernels use.

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string_view>

#include "parts.hpp"
#include "tfdsl/backend/cpu/simd/packet.hpp"
#include "tfdsl/common/errors.hpp"

namespace tfdsl::detail::library {
namespace {

using enum InstructionSet;

/// The compiler's test also asks whether the operating system saves the wide registers.
InstructionSet widest_supported() {
#if TFDSL_WIDE_SETS
  __builtin_cpu_init();  // A static tensor may be made before the compiler's own call.
  if (__builtin_cpu_supports("x86-64-v4")) return avx512;
  if (__builtin_cpu_supports("x86-64-v3")) return avx2;
#endif
  return plain;
}

InstructionSet widest_allowed() {
  const char* const value = std::getenv("TFDSL_SIMD");
  const std::string_view name = value != nullptr ? value : "";
  if (name == "sse2") return plain;
  if (name == "avx2") return avx2;
  if (name.empty() || name == "avx512" || name == "amx") return avx512;
  fail<ValueError>("tfdsl::kernels: TFDSL_SIMD must be sse2, avx2, avx512 or amx, not {:?}", name);
}

/// -1 until the first kernel runs.
constinit std::atomic<int> choice{-1};

}  // namespace

InstructionSet chosen_set() {
  if (choice < 0) choice = static_cast<int>(std::min(widest_supported(), widest_allowed()));
  return static_cast<InstructionSet>(choice.load());
}

const char* chosen_simd_name() {
  constexpr const char* names[] = {TFDSL_WIDE_SETS ? "SSE2" : cpu::simd_name, "AVX2 with FMA",
                                   "AVX-512"};
  return names[static_cast<int>(chosen_set())];
}

}  // namespace tfdsl::detail::library
