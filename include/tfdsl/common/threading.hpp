#pragma once

// What TFDSL_NO_THREADS takes away: threads, locks and thread-local storage.

#include <mutex>

#ifdef TFDSL_NO_THREADS
#define TFDSL_THREAD_LOCAL
#else
#include <thread>
#define TFDSL_THREAD_LOCAL thread_local
#endif

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace tfdsl::detail {

/// Whether it is known that the process has one thread, so that a count needs no locked
/// instruction.
inline bool is_single_threaded() {
#if __has_include(<sys/single_threaded.h>)
  return __libc_single_threaded != 0;
#else
  return false;
#endif
}

#ifdef TFDSL_NO_THREADS
struct RecursiveMutex {
  static void lock() {}
  static bool try_lock() { return true; }
  static void unlock() {}
};

using ThreadId = int;
inline ThreadId this_thread() { return 0; }
#else
using RecursiveMutex = std::recursive_mutex;

using ThreadId = std::thread::id;
inline ThreadId this_thread() { return std::this_thread::get_id(); }
#endif

/// The thread that made it.
class HomeThread {
 public:
  [[nodiscard]] bool is_this() const { return mark_ == &mark || has_this_id(); }

 private:
  /// Its address spares a call into the C library. A shared library may have a copy of its own.
  static inline constinit TFDSL_THREAD_LOCAL char mark = 0;

  [[nodiscard, gnu::cold, gnu::noinline]] bool has_this_id() const { return id_ == this_thread(); }

  const char* mark_ = &mark;
  ThreadId id_ = this_thread();
};

}  // namespace tfdsl::detail
