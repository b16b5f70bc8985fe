#pragma once

// A gradient has its weight's dtype, and float16 cannot hold what is left of it after a division by
// a loss scale, a count or a norm. So whatever changes a float16 or bfloat16 gradient works in
// float, and its result keeps those floats for the next wrapper or optimizer.

#include <utility>

#include "tfdsl/core/value.hpp"
#include "tfdsl/ops/gather.hpp"

namespace tfdsl::detail {

/// To all other code it is the buffer `rounded`, dense or held as rows, and is never written.
struct Unrounded : Deferred {
  Shared<Buffer> rounded;
  Shared<Buffer> floats;
};

/// A tape may have added rows, of which the floats know nothing.
inline bool keeps_floats(const Array& gradient) {
  return gradient.buffer && gradient.buffer->keeps_floats && gradient.deferred().rows.size() <= 1;
}

/// For a gradient that `keeps_floats`.
inline Array floats_of(const Array& gradient) {
  return {static_cast<const Unrounded&>(*gradient.buffer).floats, {}, gradient.extents};
}

/// `converted`, but zeros stay lazy and rows stay rows.
template <class To, class From, class Device>
Value<To, Device> gradient_in(const Value<From, Device>& gradient) {
  const Extents& table = gradient.extents;
  if (gradient.is_lazy_zero()) return {Value<To, Device>::lazy_zeros(table)};
  if (!gradient.is_rows()) return converted<To>(gradient);
  const Deferred::Rows rows = gradient.merged_rows();
  return ScatterSum<To, Device>{"cast", 0, table}.forward(
      converted<To>(Value<From, Device>{{rows.values, {}, table.with(0, rows.count)}}),
      {{rows.indices, {}, extents_of(rows.count)}});
}

/// A gradient in its compute type.
template <class T, class Device>
Value<Compute<T>, Device> widened_gradient(const Value<T, Device>& gradient) {
  if constexpr (is_half<T>) {
    if (keeps_floats(gradient)) return {floats_of(gradient)};
    return gradient_in<float>(gradient);
  } else {
    return gradient;
  }
}

/// A gradient of the dtype `T`, from which `widened_gradient` gives `wide` back.
template <class T, class Device>
Value<T, Device> narrowed_gradient(Value<Compute<T>, Device> wide) {
  if constexpr (is_half<T>) {
    Value<T, Device> rounded = gradient_in<T>(wide);
    if (rounded.is_lazy_zero()) return rounded;
    Value<T, Device> both{{make_pooled<Unrounded, Buffer>(), {}, rounded.extents}};
    auto& own = static_cast<Unrounded&>(*both.buffer);
    own.data = rounded.buffer->data;
    own.capacity = rounded.buffer->capacity;
    own.dtype = data_type<T>;
    own.is_borrowed = true;
    own.keeps_floats = true;
    own.remote = rounded.buffer->remote;
    if (rounded.is_deferred()) {
      own.row_size = rounded.deferred().row_size;
      own.rows = rounded.deferred().rows;
      own.make_dense = rounded.deferred().make_dense;
      own.merge = rounded.deferred().merge;
    }
    own.rounded = rounded.buffer;
    own.floats = std::move(wide.buffer);
    return both;
  } else {
    return wide;
  }
}

}  // namespace tfdsl::detail
