#pragma once

// Integers that stand for floats: `(x - zero) * scale`. A zero may be null, and broadcasts, as does
// a scale.

#include "values/value.hpp"

namespace importer {

Value quantized(const Value& x, const Value& scale, const Value& zero, DataType dtype);

/// A constant becomes a weight of floats, which a layer packs in 8 bits again.
Value dequantized(const Value& x, const Value& scale, const Value& zero);

/// `matmul(a - a_zero, b - b_zero)` of bytes, exactly, on the kernels for int8.
Value integer_product(const Value& a, const Value& a_zero, const Value& b, const Value& b_zero);

/// If `x` scales an `integer_product` of a weight and an input that was quantized just before: a
/// packed dense layer, which rounds its input itself. Otherwise null.
Value rescaled_product(const Value& x);

}  // namespace importer
