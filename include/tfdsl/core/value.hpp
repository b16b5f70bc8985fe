#pragma once

#include <utility>

#include "tfdsl/backend/api/any_device.hpp"
#include "tfdsl/backend/cpu.hpp"
#include "tfdsl/backend/via.hpp"
#include "tfdsl/core/tape/observer.hpp"
#include "tfdsl/core/tape/op_trace.hpp"
#include "tfdsl/storage/array.hpp"
#include "tfdsl/storage/layout.hpp"

namespace tfdsl::detail {

/// A tensor with only its shape erased. Kernels and gradient rules work on these, so they are
/// compiled once for a dtype and not once for a shape. Nothing here is seen by a tape.
template <class T, class Device>
struct Value : Array {
  using Element = T;
  static constexpr Via<Device> on{};

  [[gnu::noinline]] static Shared<Buffer> room_for(const char* op, const Extents& extents) {
    static_assert(
        requires { allocate<T>(On<Device>{}, 0); }, "a tensor on Cuda needs <tfdsl/cuda.hpp>");
    return allocate<T>(on, checked_count(op, extents));
  }

  /// With its elements unset.
  [[gnu::noinline]] static Value make(const char* op, const Extents& extents) {
    return {{room_for(op, extents), {}, extents}};
  }

  [[gnu::noinline]] static Value filled(const char* op, const Extents& extents, const T& element) {
    Value value = make(op, extents);
    fill(on, value.writable(), extents.count(), element);
    return value;
  }

  /// `start, start + step, ...` in row-major order.
  static Value counting(const char* op, const Extents& extents, Wide<T> start = 0,
                        Wide<T> step = 1) {
    Value value = make(op, extents);
    count_from(on, value.writable(), extents.count(), start, step);
    return value;
  }

  /// Zeros that take no memory until they are read.
  static Array lazy_zeros(const Extents& extents) {
    Shared<Buffer> buffer = make_pooled<Deferred, Buffer>();
    buffer->capacity = extents.count();
    buffer->dtype = data_type<T>;
    buffer->remote = remote_of<T>(on);
    static_cast<Deferred&>(*buffer).make_dense = [](const Deferred& lazy) {
      return filled("zeros", extents_of(lazy.capacity), T{}).buffer;
    };
    return {std::move(buffer), {}, extents};
  }

  /// A constant with the elements of `array`, wherever those are.
  static Value from(const Array& array) { return {placed(array, remote_of<T>(on))}; }

  /// On another device than the CPU, it waits for the element.
  [[nodiscard]] T element(Index position = 0) const {
    if constexpr (std::is_same_v<Device, Cpu>) {
      return *inspected(position, 1);
    } else {
      if (active_recorder != nullptr) active_recorder->note_read(nullptr, *this);
      T copy{};
      remote_of<T>(on)->download(data() + position, &copy, sizeof(T));
      return copy;
    }
  }

  /// Elements of the CPU by which the host decides something.
  [[nodiscard]] const T* inspected(Index first, Index count) const {
    const T* const elements = data() + first;
    if (active_recorder != nullptr) [[unlikely]]
      active_recorder->rely_on(elements, static_cast<std::size_t>(count) * sizeof(T));
    return elements;
  }

  /// For a primitive. The host may read them only where no recording is under way.
  [[nodiscard]] const T* data() const {
    if (observers != nullptr) observe_read(*this);
    return static_cast<const T*>(bytes());
  }

  /// Only for a value that is new, or after `unshare`.
  [[nodiscard]] T* writable() const { return static_cast<T*>(buffer->data); }

  /// The elements that `view` picks, in a buffer of their own.
  [[nodiscard]] Value copy_of(const char* op, const Layout& view) const {
    const T* from = data();
    Value copy = make(op, view.extents);
    read_view(on, from, view, copy.writable());
    return copy;
  }

  /// Makes `array` the only owner of its elements, which stay as they are.
  static void unshare(Array& array) {
    if (array.buffer && array.buffer->is_packed) {
      // So that the floats do not stay with the other owners of the packed weight.
      array.buffer = array.deferred().make_dense(array.deferred());
    } else if (array.is_deferred()) {
      array.buffer = new_owner(array.deferred().densify());
    }
    if (array.is_exclusive()) return;
    array.buffer = Value{array.detached()}.copy_of("copy", row_major(array.extents)).buffer;
  }
};

/// The elements of `x` in another dtype, as a constant.
template <class To, class From, class Device>
Value<To, Device> converted(const Value<From, Device>& x) {
  if constexpr (std::is_same_v<To, From>) {
    return {x.detached()};
  } else {
    const Array* const inputs[] = {&x};
    Tracing tracing(inputs);
    const From* from = x.data();
    auto result = Value<To, Device>::make("cast", x.extents);
    convert_all(x.on, from, result.writable(), x.extents);
    if (tracing) [[unlikely]] {
      const Forward again = [](const void*, std::span<Array> given, Array* output, Batch*) {
        *output = converted<To>(Value<From, Device>{std::move(given[0])});
        return true;
      };
      tracing.end({nullptr, 0, again}, inputs, {static_cast<Array*>(&result), 1});
    }
    return result;
  }
}

}  // namespace tfdsl::detail
