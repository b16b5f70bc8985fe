#pragma once

// What TFDSL_NO_THREADS takes away: threads, locks and thread-local storage.

#include <mutex>

#ifdef TFDSL_NO_THREADS
#define TFDSL_THREAD_LOCAL
#else
#include <thread>
#define TFDSL_THREAD_LOCAL thread_local
#endif

namespace tfdsl::detail {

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

}  // namespace tfdsl::detail
