#pragma once

// DLPack, by which NumPy, PyTorch, TensorFlow and JAX share tensors with no copy.

#include <dlpack/dlpack.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "tfdsl/io/borrow.hpp"
#include "tfdsl/io/elements.hpp"

namespace tfdsl {
namespace detail {

template <class T>
constexpr DLDataType dlpack_type() {
  // kDLBool, which DLPack names from 0.8 on.
  unsigned code = 6;
  if (OneOf<T, SignedIntegerTypes>) code = kDLInt;
  if (OneOf<T, UnsignedIntegerTypes>) code = kDLUInt;
  if (OneOf<T, FloatTypes>) code = OneOf<T, bfloat16> ? kDLBfloat : kDLFloat;
  if (OneOf<T, ComplexTypes>) code = kDLComplex;
  return {static_cast<std::uint8_t>(code), 8 * sizeof(T), 1};
}

/// `Managed` is DLPack's struct, with a version or without.
template <class Managed>
struct Exported {
  Array array;
  Extents strides;
  Managed managed;
};

template <class Managed>
Managed* export_dlpack(Array array, DLDataType dtype) {
  void* const elements = array.bytes();
  const Extents strides = row_major(array.extents).strides;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device is set below
  auto* const own = new Exported<Managed>{std::move(array), strides, {}};
  Extents& sizes = own->array.extents;
  own->managed.dl_tensor = {elements,  {kDLCPU, 0},      sizes.rank, dtype,
                            &sizes[0], &own->strides[0], 0};
  own->managed.manager_ctx = own;
  own->managed.deleter = [](Managed* self) {
    delete static_cast<Exported<Managed>*>(self->manager_ctx);
  };
  return &own->managed;
}

inline bool is_read_only(const Buffer& buffer) {
  return buffer.is_borrowed && static_cast<const Borrowed&>(buffer).is_read_only;
}

/// Checks all but the dtype.
inline Layout dlpack_layout(const DLTensor& tensor, const Extents& dims) {
  if (tensor.device.device_type != kDLCPU && tensor.device.device_type != kDLCUDAHost) {
    fail<DeviceError>("from_dlpack: the tensor is on a device of type {}, not in the host's memory",
                      static_cast<int>(tensor.device.device_type));
  }
  if (tensor.ndim != dims.rank) {
    fail<ShapeError>("from_dlpack: expected {}, found rank {}", Sizes{dims, true}, tensor.ndim);
  }
  Extents extents;
  while (extents.rank < tensor.ndim) extents.push_back(tensor.shape[extents.rank]);
  check_sizes("from_dlpack", extents, dims);
  checked_count("from_dlpack", extents);
  Layout view = row_major(extents);
  for (int axis = 0; tensor.strides != nullptr && axis < extents.rank; ++axis) {
    view.strides[axis] = tensor.strides[axis];
  }
  return view;
}

template <class X, class Managed>
X import_dlpack(Managed* managed, bool is_read_only) {
  using T = typename X::value_type;
  using S = typename X::shape_type;
  const DLTensor& tensor = managed->dl_tensor;
  if (const auto [code, bits, lanes] = tensor.dtype;
      code != dlpack_type<T>().code || bits != 8 * sizeof(T) || lanes != 1) {
    fail<ValueError>("from_dlpack: expected {}, found DLPack's type {} of {} bits and {} lanes",
                     data_type<T>, code, bits, lanes);
  }
  const Layout view = dlpack_layout(tensor, codes<S>);
  struct Owner {
    Managed* taken = nullptr;
    ~Owner() {
      if (taken != nullptr && taken->deleter != nullptr) taken->deleter(taken);
    }
  };
  const auto owner = std::make_shared<Owner>();
  const auto* const first = tensor.data == nullptr
                                ? nullptr
                                : static_cast<const std::byte*>(tensor.data) + tensor.byte_offset;
  auto value = borrowed<T>("from_dlpack", first, view.extents, owner);
  if (value.buffer->is_borrowed) static_cast<Borrowed&>(*value.buffer).is_read_only = is_read_only;
  if (view.extents.count() > 0 && !is_in_order(view)) value = value.copy_of("from_dlpack", view);
  owner->taken = managed;
  return Access::tensor<S>(std::move(value));
}

}  // namespace detail

namespace io {

/// Shares the elements until the consumer calls the `deleter`. The consumer may write to them only
/// if no other tensor shares them, as after `to_dlpack(std::move(x))` of one that was never copied.
/// This struct cannot say that they are read-only, so those that came with that flag are copied.
template <OneOf<PlainTypes> T, class S>
[[nodiscard]] DLManagedTensor* to_dlpack(Tensor<T, S> x) {
  using namespace detail;
  Value<T, Cpu> value{Access::take(x).detached()};
  if (value.buffer && is_read_only(*value.buffer)) {
    const auto copy = Value<T, Cpu>::make("to_dlpack", value.extents);
    std::copy_n(value.data(), value.extents.count(), copy.writable());
    value = copy;
  }
  return export_dlpack<DLManagedTensor>(std::move(value), dlpack_type<T>());
}

/// Takes over `managed`, unless it throws, and calls its `deleter` when no tensor needs it.
/// Row-major elements are borrowed and never written, and any others are copied.
template <TypedTensor X>
  requires OneOf<typename X::value_type, PlainTypes> && SameDevice<typename X::device_type, Cpu>
X from_dlpack(DLManagedTensor* managed) {
  if (managed == nullptr) detail::fail<ValueError>("from_dlpack: the pointer is null");
  return detail::import_dlpack<X>(managed, false);
}

#ifdef DLPACK_FLAG_BITMASK_READ_ONLY  // DLPack 1.0 and later.

/// Shares the elements until the consumer calls the `deleter`. They are flagged as read-only if
/// they are borrowed or another tensor shares them, so `std::move` a tensor that is to be written.
template <OneOf<PlainTypes> T, class S>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(Tensor<T, S> x) {
  using namespace detail;
  Array array = Access::take(x).detached();
  const bool is_exclusive = array.is_exclusive();
  auto* const managed = export_dlpack<DLManagedTensorVersioned>(std::move(array), dlpack_type<T>());
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed->flags = is_exclusive ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
  return managed;
}

/// As for a `DLManagedTensor`. Another major version is a `ValueError`, after which the caller
/// still owns `managed`, and can only call its `deleter`.
template <TypedTensor X, std::same_as<DLManagedTensorVersioned> Managed>
  requires OneOf<typename X::value_type, PlainTypes> && SameDevice<typename X::device_type, Cpu>
X from_dlpack(Managed* managed) {
  using namespace detail;
  if (managed == nullptr) fail<ValueError>("from_dlpack: the pointer is null");
  if (managed->version.major != DLPACK_MAJOR_VERSION) {
    fail<ValueError>(
        "from_dlpack: the tensor has DLPack's version {}.{}, and only {}.x can be read",
        managed->version.major, managed->version.minor, DLPACK_MAJOR_VERSION);
  }
  return import_dlpack<X>(managed, (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0);
}

#endif

}  // namespace io
}  // namespace tfdsl
