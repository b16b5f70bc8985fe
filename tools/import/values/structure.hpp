#pragma once

// Functions that rearrange the elements of values. Those of constants and sizes are worked out.

#include <functional>

#include "values/value.hpp"

namespace importer {

/// It refuses a size that is not a number.
Ints static_dims(const Value& x);

/// `first`, `first + 1` and so on, in the static sizes of `x`.
Constant positions_in(const Value& x, Index first);

/// What `f` makes of the operands, which it may only rearrange. Null, unless all their elements are
/// known.
Value rearranged(const Values& operands,
                 const std::function<Constant(const Sequence<Constant>&)>& f);

/// Axis `i` of the result is axis `order[i]`.
Value transposed(const Value& x, const Ints& order);
Value moved_axis(const Value& x, Index from, Index to);

/// One of the sizes may turn out to be -1, if it is not known to be natural.
Value reshaped(const Value& x, const Dims& dims);
/// `axes` are those of the result.
Value unsqueezed(const Value& x, const Ints& axes);
Value squeezed(const Value& x, const Ints& axes);
/// With leading axes of size 1.
Value with_rank(const Value& x, Index rank);
/// A vector as a tensor of this rank, in which it runs along `axis`.
Value along(const Value& vector, Index axis, Index rank);

/// ONNX's Expand: the sizes broadcast against those of `x`.
Value expanded(const Value& x, const Dims& dims);
Value filled(Program& program, DataType dtype, const Dims& dims, Exact number);
/// The integers from 0.
Value iota(Program& program, const Size& count);

Value sliced(const Value& x, Index axis, const Size& begin, const Size& size);
/// Python's `begin:end:step`.
Value strided(const Value& x, Index axis, const Size& begin, const Size& end, const Size& step);
Value reversed(const Value& x, Index axis);
Value concatenated(Values parts, Index axis);
Value tiled(const Value& x, Index axis, const Size& count);
/// `filling` is C++: a number, or a `PadMode`. A margin that is negative cuts.
Value padded(const Value& x, Index axis, const Size& before, const Size& after,
             const std::string& filling);

/// Indices that count from the end, if they are negative, of an axis of this size.
Value wrapped(const Value& indices, const Size& size);
Value gathered(const Value& x, Index axis, const Value& indices);
/// Position `index` of an axis, which it removes.
Value picked(const Value& x, Index axis, const Size& index);
/// ONNX's GatherElements.
Value taken_along(const Value& x, Index axis, const Value& indices);

/// By tfdsl's reduction of this name.
Value reduced(std::string_view name, const Value& x, Ints axes, bool keeps_dims);

/// The order of `x`, but with this axis last.
Ints order_with_last(const Value& x, Index axis);

}  // namespace importer
