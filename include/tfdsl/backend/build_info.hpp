#pragma once

#include <fmt/format.h>

#include <string>

#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/common/errors.hpp"
#include "tfdsl/types/version.hpp"

#ifdef TFDSL_PRECOMPILED_KERNELS
#include "tfdsl/backend/compiled/tables.hpp"
#define TFDSL_BUILD precompiled
#else
#include "tfdsl/backend/cpu/simd/packet.hpp"
#define TFDSL_BUILD TFDSL_INSTRUCTION_SET
#endif

namespace tfdsl {

/// It prints as one line, for a log or a bug report.
struct BuildInfo {
  /// The version of tfdsl, as "major.minor.patch".
  std::string version;
  /// The instructions that kernels use, such as "AVX2 with FMA".
  std::string simd;
  /// Whether the compiler optimises. Without that, only precompiled kernels are fast.
  bool is_optimized;
  /// The same as `simd` with the library `tfdsl::kernels`; empty in a header-only program.
  std::string precompiled_simd;
  /// As `thread_count()`.
  int threads;
  /// The version of the CUDA runtime, such as "13.0"; empty if the program does not include it.
  std::string cuda;
};

namespace detail {

/// <tfdsl/cuda.hpp> sets it as the program starts.
[[gnu::visibility("default")]] inline constinit int cuda_runtime_version = 0;

/// "13.0" for 13000.
inline std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace detail

inline namespace TFDSL_BUILD {

/// How the calling source file was compiled, and which kernels it runs.
inline BuildInfo build_info() {
  BuildInfo info{
      fmt::format("{}.{}.{}", TFDSL_VERSION_MAJOR, TFDSL_VERSION_MINOR, TFDSL_VERSION_PATCH),
      {},
      false,
      {},
      thread_count(),
      {}};
#ifdef __OPTIMIZE__
  info.is_optimized = true;
#endif
#ifdef TFDSL_PRECOMPILED_KERNELS
  info.simd = info.precompiled_simd = detail::library::chosen_simd_name();
#else
  info.simd = detail::cpu::simd_name;
#endif
  if (detail::cuda_runtime_version > 0)
    info.cuda = detail::cuda_version_text(detail::cuda_runtime_version);
  return info;
}

}  // namespace TFDSL_BUILD
}  // namespace tfdsl

#undef TFDSL_BUILD

template <>
struct fmt::formatter<tfdsl::BuildInfo> : tfdsl::detail::PlainFormatter {
  template <class Context>
  static auto format(const tfdsl::BuildInfo& info, Context& context) {
    return fmt::format_to(context.out(), "tfdsl {}: {}, {}optimised{}{}, {} thread{}, {}CUDA{}{}",
                          info.version, info.simd, info.is_optimized ? "" : "not ",
                          info.precompiled_simd.empty() ? "" : ", kernels precompiled for ",
                          info.precompiled_simd, info.threads, info.threads == 1 ? "" : "s",
                          info.cuda.empty() ? "no " : "", info.cuda.empty() ? "" : " ", info.cuda);
  }
};
