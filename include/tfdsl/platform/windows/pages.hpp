#pragma once

#include <cstddef>

#include "tfdsl/platform/windows/api.hpp"

namespace tfdsl::detail {

inline void* map_pages(std::size_t bytes) {
  return ::VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

inline void* remap_pages(void* /*pages*/, std::size_t /*bytes*/, std::size_t /*new_bytes*/) {
  return nullptr;
}

inline void discard_pages(void* first, std::size_t bytes) {
  ::VirtualFree(first, bytes, MEM_DECOMMIT);
}

inline void unmap_pages(void* pages, std::size_t /*bytes*/) {
  ::VirtualFree(pages, 0, MEM_RELEASE);
}

}  // namespace tfdsl::detail
