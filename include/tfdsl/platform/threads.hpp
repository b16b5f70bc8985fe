#pragma once

// Threads, locks and thread-local storage, which TFDSL_NO_THREADS takes away.

#include <atomic>
#include <mutex>

#ifdef TFDSL_NO_THREADS
#define TFDSL_THREAD_LOCAL
#else
#include <thread>
#ifndef __linux__
#include <condition_variable>
#endif
#define TFDSL_THREAD_LOCAL thread_local
#endif

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

// There, g++ frees a thread's variables before it calls their destructors (its bug 83562).
#if defined(__MINGW32__) && !defined(__clang__) && !defined(TFDSL_NO_THREADS)
#include <pthread.h>
#define TFDSL_THREAD_DESTRUCTORS_FAIL
#endif

#ifdef _WIN32
// As <windows.h> declares them, which the core does not bring into a program.
struct HINSTANCE__;
extern "C" __declspec(dllimport) int __stdcall GetModuleHandleExW(unsigned long, const wchar_t*,
                                                                  HINSTANCE__**);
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
/// A microcontroller has no atomic numbers of 64 bits.
template <class T>
using Atomic = T;

struct RecursiveMutex {
  static void lock() {}
  static bool try_lock() { return true; }
  static void unlock() {}
};

using ThreadId = int;
inline ThreadId this_thread() { return 0; }
#else
template <class T>
using Atomic = std::atomic<T>;

using RecursiveMutex = std::recursive_mutex;

using ThreadId = std::thread::id;
inline ThreadId this_thread() { return std::this_thread::get_id(); }

// Without Linux's futex, libstdc++ 12 waits on static condition variables. A program would hang as
// it destroys those, since helper threads wait to its end.
#if defined(__GLIBCXX__) && !defined(__linux__)
struct WaitingRoom {
  std::mutex mutex;
  std::condition_variable change;

  static WaitingRoom& get() {
    static auto* const room = new WaitingRoom;
    return *room;
  }
};

inline void wait_while(const std::atomic<int>& number, int value) {
  std::unique_lock lock(WaitingRoom::get().mutex);
  WaitingRoom::get().change.wait(lock, [&] { return number != value; });
}

inline void wake_all(std::atomic<int>& /*number*/) {
  const std::scoped_lock lock(WaitingRoom::get().mutex);
  WaitingRoom::get().change.notify_all();
}
#else
inline void wait_while(const std::atomic<int>& number, int value) { number.wait(value); }
inline void wake_all(std::atomic<int>& number) { number.notify_all(); }
#endif
#endif

/// A thread is about to run this code for good. Windows would unload its DLL even so.
inline void keep_code_loaded() noexcept {
#ifdef _WIN32
  constexpr unsigned long pin_by_address = 0x1 | 0x4;
  static constexpr wchar_t within = 0;
  HINSTANCE__* own = nullptr;
  ::GetModuleHandleExW(pin_by_address, &within, &own);
#endif
}

/// This thread's `T`, which ends with the thread.
template <class T>
T& per_thread() {
#ifdef TFDSL_THREAD_DESTRUCTORS_FAIL
  static constinit thread_local T* own = nullptr;
  if (own != nullptr) return *own;
  static const pthread_key_t key = [] {
    keep_code_loaded();
    pthread_key_t made{};
    ::pthread_key_create(&made, [](void* ended) {
      own = nullptr;
      delete static_cast<T*>(ended);
    });
    return made;
  }();
  ::pthread_setspecific(key, own = new T);
  return *own;
#else
  static TFDSL_THREAD_LOCAL T own;
  return own;
#endif
}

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
