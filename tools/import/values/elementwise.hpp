#pragma once

// Elementwise functions of values, which broadcast. Those of constants and sizes are worked out.

#include "values/value.hpp"

namespace importer {

/// The function that has this name in tfdsl, or in the table of elementwise.cpp.
Value call(std::string_view name, const Values& operands);

void require_floats(const Value& x);

Value cast(const Value& x, DataType dtype);

/// `x` in float32 if it is of float16 or bfloat16.
Value widened(const Value& x);

/// The sizes of the result, some of which may be `open_size`. It gives the operands the same rank,
/// and takes a name off any that may have to stretch. The last `spared` axes take no part.
Dims broadcast_together(Values& operands, Index spared = 0);

inline Value operator+(const Value& a, const Value& b) { return call("add", {a, b}); }
inline Value operator-(const Value& a, const Value& b) { return call("subtract", {a, b}); }
inline Value operator*(const Value& a, const Value& b) { return call("multiply", {a, b}); }
inline Value operator/(const Value& a, const Value& b) {
  return call(is_float(a.dtype()) ? "divide" : "quotient", {a, b});
}
inline Value operator-(const Value& a) { return call("negate", {a}); }

inline Value operator+(const Value& a, Exact b) { return b == 0 ? a : a + number_like(a, b); }
inline Value operator-(const Value& a, Exact b) { return b == 0 ? a : a - number_like(a, b); }
inline Value operator-(Exact a, const Value& b) { return number_like(b, a) - b; }
inline Value operator*(const Value& a, Exact b) { return b == 1 ? a : a * number_like(a, b); }
inline Value operator/(const Value& a, Exact b) { return b == 1 ? a : a / number_like(a, b); }

inline Value call(std::string_view name, const Value& a, Exact b) {
  return call(name, {a, number_like(a, b)});
}
inline Value where(const Value& test, const Value& a, const Value& b) {
  return call("where", {test, a, b});
}
inline Value where(const Value& test, const Value& a, Exact b) {
  return where(test, a, number_like(a, b));
}

}  // namespace importer
