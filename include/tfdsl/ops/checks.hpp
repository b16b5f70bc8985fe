#pragma once

// Run-time checks of operands that several families of ops share.

#include "tfdsl/core/tensor.hpp"

namespace tfdsl::detail {

/// The values of a container of tensors, which must not be empty.
template <class Range, class X = ItemOf<Range>>
auto values_of(const char* op, const Range& tensors) {
  PoolVector<Value<typename X::value_type, typename X::device_type>> values;
  for (const X& tensor : tensors) values.push_back(Access::value(tensor));
  if (values.empty()) fail<ValueError>("{}: the list of tensors is empty", op);
  return values;
}

inline void check_leading_sizes(const char* op, const Extents& x, const char* what,
                                const Extents& head) {
  if (x.part(0, head.rank) == head) return;
  fail<ShapeError>("{}: {} does not begin with the sizes of its {}, {}", op, Sizes{x}, what,
                   Sizes{head});
}

inline void check_channels(const char* op, const Extents& x, const char* what,
                           const Extents& vector) {
  if (x.back() == vector[0]) return;
  fail<ShapeError>("{}: {} has {} channels, but its {} has sizes {}", op, Sizes{x}, x.back(), what,
                   Sizes{vector});
}

}  // namespace tfdsl::detail
