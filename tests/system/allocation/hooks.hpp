#pragma once

// This program replaces every form of `operator new` that the library uses. Under glibc, and with
// no sanitizer, it also counts `malloc` and locks.

#include <atomic>

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define HOOKS_THE_C_LIBRARY
#endif

namespace hooks {

inline std::atomic<long> allocations = 0;
inline std::atomic<long> frees = 0;
inline std::atomic<long> locks = 0;
/// The blocks of `new` that are not yet deleted.
inline std::atomic<long> live = 0;
/// How many more `new`s succeed; negative for all.
inline std::atomic<long> allowed = -1;

}  // namespace hooks
