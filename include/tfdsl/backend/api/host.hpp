#pragma once

// The primitives of the CPU that are no kernels.

#include <cstddef>
#include <memory>

#include "tfdsl/backend/api/primitives.hpp"

namespace tfdsl::detail {

template <class T>
constexpr const Remote* remote_of(On<Cpu> /*device*/) {
  return nullptr;
}

/// Plain elements are left unset. They follow the header in the same block, and a few bytes of them
/// in its very cache line.
template <class T>
Shared<Buffer> allocate(On<Cpu> /*device*/, Index count) {
  static constexpr std::size_t header = round_up_bytes(sizeof(Buffer), 16);
  static_assert(header <= block_alignment);
  static constexpr auto start_for = [](Index elements) {
    return header + static_cast<std::size_t>(elements) * sizeof(T) <= block_alignment
               ? header
               : block_alignment;
  };
  static constexpr auto bytes_for = [](Index elements) {
    return start_for(elements) + static_cast<std::size_t>(elements) * sizeof(T);
  };
  if (sizeof(void*) <= 4 && bytes_of_items(count, sizeof(T)) >= max_block_bytes) {
    fail<ShapeError>(
        "a tensor of {} elements of {} is past the limit of 2^31 bytes in a 32-bit program", count,
        data_type<T>);
  }
  const bool is_one_line = bytes_for(count) <= block_alignment;
  auto* block = static_cast<std::byte*>(is_one_line ? pool_allocate<block_alignment>()
                                                    : pool_allocate(bytes_for(count)));
  auto* buffer = new (block) Buffer;
  buffer->data = block + start_for(count);
  buffer->capacity = count;
  buffer->dtype = data_type<T>;
  if constexpr (is_object<T>) {
    std::uninitialized_value_construct_n(static_cast<T*>(buffer->data), count);
  }
  buffer->destroy = [](Counted* counted) noexcept {
    auto* dying = static_cast<Buffer*>(counted);
    if constexpr (is_object<T>) std::destroy_n(static_cast<T*>(dying->data), dying->capacity);
    const std::size_t bytes = bytes_for(dying->capacity);
    bytes <= block_alignment ? pool_free<block_alignment>(dying) : pool_free(dying, bytes);
  };
  Shared<Buffer> made(buffer);
  if (open_recorder != nullptr) [[unlikely]] {
    open_recorder->note_buffer(*buffer, [](Index size) { return allocate<T>(On<Cpu>{}, size); });
  }
  return made;
}

/// Each update runs at once.
inline On<Cpu> start_updates(On<Cpu> device) { return device; }
inline void finish(On<Cpu> /*updates*/) {}

}  // namespace tfdsl::detail
