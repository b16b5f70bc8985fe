#pragma once

#include "tfdsl/storage/packed_weight.hpp"

namespace tfdsl::detail {

/// The memory of a device other than the CPU, for one dtype. A buffer there points to this.
struct Remote {
  Index element_size;
  Shared<Buffer> (*allocate)(Index count);
  Shared<Buffer> (*allocate_on_host)(Index count);
  void (*upload)(const void* from, void* to, Index bytes);
  void (*download)(const void* from, void* to, Index bytes);
  /// Copies `kept` if some kernel has found a bad value that is yet to be reported, or else `next`.
  void (*copy_unless_failed)(const void* next, const void* kept, void* to, Index bytes);
  void (*wait)();
  void (*widen)(const PackedMatrix&, const Widening&);
};

}  // namespace tfdsl::detail
