#pragma once

// Memory for loaded weights that is not the pool's: a mapped file, or pages of their own.

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "tfdsl/io/borrow.hpp"
#include "tfdsl/io/checkpoints/contents.hpp"
#include "tfdsl/io/source.hpp"

namespace tfdsl::detail {

/// As `Declared::make`, but a large tensor gets exactly the pages that it needs. It does not ask
/// for huge ones, which read no faster, and in a virtual machine can take five times as long to
/// come.
inline Array make_in_own_pages(const char* op, const Declared& declared) {
  constexpr std::size_t least_bytes = std::size_t{128} << 10U;
  if (declared.bytes() < least_bytes || current_region != nullptr) return declared.make(op);
  const auto bytes = static_cast<std::size_t>(declared.bytes());
  void* const first = declared.bytes() <= max_block_bytes ? map_pages(bytes) : nullptr;
  if (first == nullptr) return declared.make(op);
  const std::shared_ptr<void> pages(first, [bytes](void* own) { unmap_pages(own, bytes); });
  Array array = borrowed_array(declared.dtype, pages.get(), declared.extents, pages);
  array.buffer->is_borrowed = false;
  return array;
}

/// Maps each file once, when a tensor first needs it.
class MappedFiles {
 public:
  /// A tensor over the file's own bytes, if those are already what reading `stored` into `view` of
  /// it would give.
  std::optional<Array> borrow(const StoredTensor& stored, const Declared& declared,
                              const Layout& view) {
    if (!lies_as_wanted(stored, declared.dtype, view)) return std::nullopt;
    const auto [entry, is_new] = pages_.try_emplace(stored.file);
    auto& pages = entry->second;
    if (is_new) pages = stored.file->map();
    if (!pages) return std::nullopt;
    Array array =
        borrowed_array(declared.dtype, pages.get() + stored.first_byte(), declared.extents, pages);
    static_cast<Borrowed&>(*array.buffer).is_read_only = true;
    return array;
  }

 private:
  /// A file's `bool` may be any byte, and so is always copied.
  static bool lies_as_wanted(const StoredTensor& stored, DataType dtype, const Layout& view) {
    bool holds = stored.dtype == dtype && dtype != DataType::boolean && !stored.is_big_endian &&
                 stored.count() > 0 && stored.first_byte() % element_size(dtype) == 0;
    for (int axis = 0; axis < view.extents.rank; ++axis) {
      holds = holds && (view.extents[axis] == 1 || stored.strides[axis] == view.strides[axis]);
    }
    return holds;
  }

  std::map<const SourceFile*, std::shared_ptr<std::byte>> pages_;
};

}  // namespace tfdsl::detail
