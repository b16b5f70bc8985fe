#include "hooks.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <cerrno>

#include <cstdlib>
#include <new>

namespace {

void* allocate(std::size_t bytes, std::size_t alignment) noexcept {
  ++hooks::allocations;
  if (hooks::allowed == 0) return nullptr;
  if (hooks::allowed > 0) --hooks::allowed;
  ++hooks::live;
  return std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
}

void deallocate(void* block) noexcept {
  if (block == nullptr) return;
  ++hooks::frees;
  --hooks::live;
  std::free(block);
}

void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-*)
void* operator new(std::size_t bytes) { return or_throw(allocate(bytes, 16)); }
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return allocate(bytes, 16);
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return or_throw(allocate(bytes, static_cast<std::size_t>(alignment)));
}
void* operator new(std::size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* block) noexcept { deallocate(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { deallocate(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { deallocate(block); }
void operator delete(void* block, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  deallocate(block);
}

#ifdef HOOKS_THE_C_LIBRARY
extern "C" {

void* __libc_malloc(std::size_t bytes);
void* malloc(std::size_t bytes) noexcept {
  ++hooks::allocations;
  return __libc_malloc(bytes);
}

void* __libc_calloc(std::size_t count, std::size_t bytes);
void* calloc(std::size_t count, std::size_t bytes) noexcept {
  ++hooks::allocations;
  return __libc_calloc(count, bytes);
}

void* __libc_realloc(void* block, std::size_t bytes);
void* realloc(void* block, std::size_t bytes) noexcept {
  ++hooks::allocations;
  return __libc_realloc(block, bytes);
}

void* __libc_memalign(std::size_t alignment, std::size_t bytes);
void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  ++hooks::allocations;
  return __libc_memalign(alignment, bytes);
}

// clang's own headers declare it in another way.
#ifndef __clang__
int posix_memalign(void** block, std::size_t alignment, std::size_t bytes) noexcept {
  *block = aligned_alloc(alignment, bytes);
  return *block != nullptr ? 0 : ENOMEM;
}
#endif

void __libc_free(void* block);
void free(void* block) noexcept {
  hooks::frees += block != nullptr ? 1 : 0;
  __libc_free(block);
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  // It starts as a constant, since libc++ guards any other initialization with this very function.
  using Lock = int (*)(pthread_mutex_t*);
  static constinit std::atomic<Lock> real = nullptr;
  if (real == nullptr) real = reinterpret_cast<Lock>(dlsym(RTLD_NEXT, __func__));
  ++hooks::locks;
  return real.load()(mutex);
}
}
#endif
// NOLINTEND(bugprone-reserved-identifier, readability-*)
