#pragma once

// DLPack, by which NumPy, PyTorch, TensorFlow and JAX share tensors with no copy.

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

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

struct Exported {
  Array array;
  Extents strides;
  DLManagedTensor managed;
};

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

}  // namespace detail

namespace io {

/// Shares the elements until the consumer calls the `deleter`. The consumer may write to them only
/// if no other tensor shares them, as after `to_dlpack(std::move(x))` of one that was never copied.
template <OneOf<PlainTypes> T, class S>
[[nodiscard]] DLManagedTensor* to_dlpack(Tensor<T, S> x) {
  using namespace detail;
  const Array array = Access::take(x).detached();
  const auto deleter = [](DLManagedTensor* self) {
    delete static_cast<Exported*>(self->manager_ctx);
  };
  const DLTensor view{array.bytes(), {kDLCPU, 0}, S::rank, dlpack_type<T>(), nullptr, nullptr, 0};
  auto own = std::make_unique<Exported>(
      Exported{array, row_major(array.extents).strides, {view, nullptr, deleter}});
  own->managed.dl_tensor.shape = &own->array.extents[0];
  own->managed.dl_tensor.strides = &own->strides[0];
  own->managed.manager_ctx = own.get();
  return &own.release()->managed;
}

/// Takes over `managed`, unless it throws, and calls its `deleter` when no tensor needs it.
/// Row-major elements are borrowed, and any others are copied.
template <TypedTensor X>
  requires OneOf<typename X::value_type, PlainTypes> && SameDevice<typename X::device_type, Cpu>
X from_dlpack(DLManagedTensor* managed) {
  using namespace detail;
  using T = typename X::value_type;
  using S = typename X::shape_type;
  if (managed == nullptr) fail<ValueError>("from_dlpack: the pointer is null");
  const DLTensor& tensor = managed->dl_tensor;
  if (const auto [code, bits, lanes] = tensor.dtype;
      code != dlpack_type<T>().code || bits != 8 * sizeof(T) || lanes != 1) {
    fail<ValueError>("from_dlpack: expected {}, found DLPack's type {} of {} bits and {} lanes",
                     data_type<T>, code, bits, lanes);
  }
  const Layout view = dlpack_layout(tensor, codes<S>);
  struct Owner {
    DLManagedTensor* taken = nullptr;
    ~Owner() {
      if (taken != nullptr && taken->deleter != nullptr) taken->deleter(taken);
    }
  };
  const auto owner = std::make_shared<Owner>();
  const auto* const first = tensor.data == nullptr
                                ? nullptr
                                : static_cast<const std::byte*>(tensor.data) + tensor.byte_offset;
  auto value = borrowed<T>("from_dlpack", first, view.extents, owner);
  if (view.extents.count() > 0 && !is_in_order(view)) value = value.copy_of("from_dlpack", view);
  owner->taken = managed;
  return Access::tensor<S>(std::move(value));
}

}  // namespace io
}  // namespace tfdsl
