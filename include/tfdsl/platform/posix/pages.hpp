#pragma once

#include <sys/mman.h>

#include <cstddef>

namespace tfdsl::detail {

inline void* map_pages(std::size_t bytes) {
  void* const pages =
      ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages != MAP_FAILED ? pages : nullptr;
}

/// More pages that begin with these, which are then gone. Null if that would take a copy.
inline void* remap_pages([[maybe_unused]] void* pages, [[maybe_unused]] std::size_t bytes,
                         [[maybe_unused]] std::size_t new_bytes) {
#ifdef __linux__
  void* const larger = ::mremap(pages, bytes, new_bytes, MREMAP_MAYMOVE);
  if (larger != MAP_FAILED) return larger;
#endif
  return nullptr;
}

/// Some of them will not be read again.
inline void discard_pages([[maybe_unused]] void* first, [[maybe_unused]] std::size_t bytes) {
#ifndef __EMSCRIPTEN__
  ::madvise(first, bytes, MADV_DONTNEED);
#endif
}

inline void unmap_pages(void* pages, std::size_t bytes) { ::munmap(pages, bytes); }

}  // namespace tfdsl::detail
