#pragma once

#include <cstdint>

#include "tfdsl/ops/matmul.hpp"

namespace tfdsl {
namespace detail {

/// The operands are as for `MatMul`.
struct ByteMatMul {
  using Gradient = None;
  using Bytes = Value<std::int8_t, Cpu>;
  using Sums = Value<std::int32_t, Cpu>;
  static constexpr const char* name = "matmul_int32";

  [[nodiscard]] static Sums forward(const Bytes& a, const Bytes& b) {
    const int last = a.extents.rank - 1;
    const Index depth = a.extents[last];
    const Index columns = b.extents.back();
    const Extents sizes = a.extents.with(last, columns);
    if (checked_count(name, sizes) == 0 || depth == 0) return Sums::filled(name, sizes, 0);
    Sums result = Sums::make(name, sizes);
    const Index rows = sizes.count(b.extents.rank - 2, last);
    for (Index i = 0; i < sizes.count(0, b.extents.rank - 2); ++i) {
      gemm_bytes(Bytes::on, {a.data() + i * rows * depth, b.data() + i * depth * columns,
                             result.writable() + i * rows * columns, rows, columns, depth});
    }
    return result;
  }
};

template <class Device>
Value<std::int32_t, Device> byte_product(const Value<std::int8_t, Device>& a,
                                         const Value<std::int8_t, Device>& b) {
  if constexpr (SameDevice<Device, Cpu>) {
    if (observers == nullptr || !is_composition_wanted({})) return run(ByteMatMul{}, a, b);
  }
  return product(cast_value<std::int32_t>(a), cast_value<std::int32_t>(b));
}

}  // namespace detail

/// `matmul` of `std::int8_t` tensors, summed in `std::int32_t`. No sum of up to 131,071 products
/// can overflow, and a longer one wraps.
template <OneOf<std::int8_t> T, class A, class Device, class U, class B, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && RankAtLeast<A, 1> && RankAtLeast<B, 1> &&
           InnerDimensionsAgree<A, B> && LeadingDimensionsBroadcast<A, B>
auto matmul_int32(const Tensor<T, A, Device>& a, const Tensor<U, B, Other>& b) {
  return detail::multiplied<A, B>("matmul_int32", "matmul_int32: leading dimensions",
                                  detail::Access::value(a), detail::Access::value(b),
                                  detail::byte_product<Device>);
}

}  // namespace tfdsl
