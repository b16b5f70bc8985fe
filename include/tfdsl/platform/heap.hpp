#pragma once

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace tfdsl::detail {

/// glibc keeps the pages of freed blocks, and would take others for a larger one.
inline void return_freed_pages() noexcept {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

}  // namespace tfdsl::detail
