#pragma once

// Tensors whose elements the host may be unable to read, for code that has erased their device.

#include "tfdsl/backend/api/calls.hpp"
#include "tfdsl/storage/remote.hpp"

namespace tfdsl::detail {

/// The elements of `array` in the memory `to`, which is null for the host's. They are a constant.
[[gnu::noinline]] inline Array placed(const Array& array, const Remote* to) {
  const Remote* from = array.buffer ? array.buffer->remote : nullptr;
  if ((from == nullptr) == (to == nullptr)) return array.detached();
  if (const PackedWeight* weight = packed_weight(array))
    return weight->held_in(placed({weight->room, {}, extents_of(weight->floats())}, to).buffer);
  const Index count = array.extents.count();
  const void* elements = array.bytes();
  const Remote& remote = to != nullptr ? *to : *from;
  Array copy{(to != nullptr ? remote.allocate : remote.allocate_on_host)(count), {}, array.extents};
  issue([](const Remote* device, bool uploads, const void* source, void* target,
           Index bytes) { (uploads ? device->upload : device->download)(source, target, bytes); },
        &remote, to != nullptr, elements, copy.buffer->data, count * remote.element_size);
  return copy;
}

/// For code that goes on to read the elements itself.
inline Array on_host(const Array& array) {
  stop_recording("it saves, packs or checks a tensor on the host");
  return placed(array, nullptr);
}

/// Floats on the device of a weight.
inline Shared<Buffer> allocate_beside(const PackedWeight& weight, Index count) {
  return (weight.remote != nullptr ? weight.remote->allocate : weight.allocate)(count);
}

/// Some channels of a weight on any device.
inline void widen(const PackedWeight& weight, const Widening& job) {
  issue(
      [](const PackedWeight* own, const Widening& part) {
        (own->remote != nullptr ? own->remote->widen : own->widen)(own->matrix, part);
      },
      &weight, job);
}

/// All of it, in a buffer that it does not keep.
[[gnu::noinline]] inline Shared<Buffer> floats_of(const PackedWeight& weight) {
  const PackedMatrix& matrix = weight.matrix;
  Shared<Buffer> floats = allocate_beside(weight, weight.capacity);
  widen(weight, {nullptr, matrix.channels, static_cast<float*>(floats->data),
                 weight.is_table ? matrix.depth : 1, weight.is_table ? 1 : matrix.channels});
  return floats;
}

/// A device reports a bad index only later. This is what replaces `present` in a step: `next`,
/// unless the step turns out to have failed.
[[gnu::noinline]] inline Array unless_failed(Array next, const Array& present) {
  const Remote* remote = next.buffer ? next.buffer->remote : nullptr;
  if (remote == nullptr || next.extents != present.extents || next.is_same(present)) return next;
  const Index count = next.extents.count();
  Array chosen{remote->allocate(count), {}, next.extents};
  const void* const choices[] = {next.bytes(), present.bytes()};
  issue([](const Remote* device, auto... rest) { device->copy_unless_failed(rest...); }, remote,
        choices[0], choices[1], chosen.buffer->data, count * remote->element_size);
  return chosen;
}

}  // namespace tfdsl::detail
