#pragma once

// What the system tells of its cores, and how a thread waits on one.

#include <cstdint>

#ifdef __linux__
#include <sched.h>
#include <unistd.h>
#endif

#include "tfdsl/platform/compiler.hpp"
#include "tfdsl/platform/threads.hpp"

namespace tfdsl::detail {

/// A microcontroller has a few kilobytes of stack, and no cache that larger blocks would suit.
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
inline constexpr bool has_small_stack = true;
#else
inline constexpr bool has_small_stack = false;
#endif

#ifdef __linux__
inline constexpr bool has_control_groups = true;
#else
inline constexpr bool has_control_groups = false;
#endif

/// That of one core; 0 or less if it is not known.
inline std::int64_t reported_second_cache_bytes() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  return ::sysconf(_SC_LEVEL2_CACHE_SIZE);
#else
  return 0;
#endif
}

#ifndef TFDSL_NO_THREADS

/// Those that this thread may run on; 0 if that is not known.
inline int allowed_cores() {
#ifdef __linux__
  if (cpu_set_t cores; ::sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
  return 1;
#else
  return static_cast<int>(std::thread::hardware_concurrency());
#endif
}

/// For a loop that waits for another thread.
inline void pause_briefly() noexcept {
#ifdef TFDSL_X86
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

#endif

}  // namespace tfdsl::detail
