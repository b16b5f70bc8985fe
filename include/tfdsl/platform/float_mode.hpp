#pragma once

// How a thread rounds, and what it does with subnormal numbers.

#include <cstdint>

#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail::cpu {

// clang-format off
#if defined(TFDSL_X86)
using FloatMode = unsigned;
/// Subnormal operands and results are 0. Only x86 is slow with them.
inline constexpr FloatMode flush_subnormals = 0x8040;
inline FloatMode float_mode() { return __builtin_ia32_stmxcsr(); }
inline void set_float_mode(FloatMode mode) { __builtin_ia32_ldmxcsr(mode); }
#elif defined(__aarch64__)
using FloatMode = std::uint64_t;
inline constexpr FloatMode flush_subnormals = 0;
inline FloatMode float_mode() { FloatMode mode; asm volatile("mrs %0, fpcr" : "=r"(mode)); return mode; }
inline void set_float_mode(FloatMode mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#elif defined(__ARM_FP)
using FloatMode = unsigned;
inline constexpr FloatMode flush_subnormals = 0;
inline FloatMode float_mode() { FloatMode mode; asm volatile("vmrs %0, fpscr" : "=r"(mode)); return mode; }
inline void set_float_mode(FloatMode mode) { asm volatile("vmsr fpscr, %0" : : "r"(mode)); }
#else
using FloatMode = unsigned;
inline constexpr FloatMode flush_subnormals = 0;
inline FloatMode float_mode() { return 0; }
inline void set_float_mode(FloatMode /*mode*/) {}
#endif
// clang-format on

/// Adds `flags` to this thread's mode while it lives.
class FloatModeScope {
 public:
  explicit FloatModeScope(FloatMode flags) : flags_(flags), before_(flags != 0 ? float_mode() : 0) {
    if (flags_ != 0) set_float_mode(before_ | flags_);
  }
  FloatModeScope(const FloatModeScope&) = delete;
  FloatModeScope& operator=(const FloatModeScope&) = delete;
  ~FloatModeScope() {
    if (flags_ != 0) set_float_mode(before_);
  }

 private:
  FloatMode flags_;
  FloatMode before_;
};

}  // namespace tfdsl::detail::cpu
