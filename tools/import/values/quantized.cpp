#include "values/quantized.hpp"

#include <cmath>

#include "values/elementwise.hpp"
#include "values/layers.hpp"
#include "values/structure.hpp"

namespace importer {
namespace {

using enum DataType;

/// As int8, with the zero as int32.
std::pair<Value, Value> signed_bytes(const Value& x, const Value& zero) {
  if (x.dtype() != int8 && x.dtype() != uint8)
    refuse("it does not take {}", tfdsl::name_of(x.dtype()));
  const Value wide = zero ? cast(zero, int32) : number_value(x.program(), int32, 0);
  if (x.dtype() == int8) return {x, wide};
  return {cast(cast(x, int32) - 128, int8), wide - 128};
}

}  // namespace

Value quantized(const Value& x, const Value& scale, const Value& zero, DataType dtype) {
  if (!is_integer(dtype) || width_of(dtype) > 2)
    refuse("it does not give {}", tfdsl::name_of(dtype));
  const Value steps = widened(call("round", {cast(x, scale.dtype()) / scale}));
  // The cast saturates.
  return cast(zero ? steps + cast(zero, steps.dtype()) : steps, dtype);
}

Value dequantized(const Value& x, const Value& scale, const Value& zero) {
  require_floats(scale);
  const Value origin = zero ? zero : number_like(x, 0);
  if (x->constant && scale->constant && origin->constant && scale.dtype() == float32) {
    Facts facts = *constant_like(x, x->constant->dequantized(*scale->constant, *origin->constant))
                       .operator->();
    facts.is_weight = !x.number() && x->constant->count() > 0;
    facts.is_quantized = width_of(x.dtype()) == 1;
    return Value(std::move(facts));
  }
  if (x.is("rows") && scale.number() && origin.number()) {
    if (const Value rows = embedding(dequantized(x.input(0), scale, zero), x.input(1))) return rows;
  }
  const Value floats = cast(x, float32);
  return cast(
      (origin.number() == 0 ? floats : floats - cast(origin, float32)) * cast(scale, float32),
      scale.dtype());
}

Value integer_product(const Value& a, const Value& a_zero, const Value& b, const Value& b_zero) {
  if (a.rank() < 2 || b.rank() < 2) refuse("it does not take vectors");
  const auto [left, row_zero] =
      signed_bytes(a, a_zero && a_zero.rank() == 1 ? unsqueezed(a_zero, {1}) : a_zero);
  const auto [right, column_zero] = signed_bytes(b, b_zero);
  Value sums = product(left, right, "matmul_int32");
  if (uniform_number(column_zero) != 0) {
    sums = sums - reduced("sum", cast(left, int32) - row_zero, {-1}, true) * column_zero;
  }
  if (uniform_number(row_zero) != 0)
    sums = sums - row_zero * reduced("sum", cast(right, int32), {-2}, true);
  return sums.made_by("integer_product", {a, a_zero, b, b_zero});
}

Value rescaled_product(const Value& x) {
  if (!x.is("multiply") || !x.input(0).is("cast") || !x.input(1).is("multiply")) return {};
  const Value sums = x.input(0).input(0);
  if (!sums.is("integer_product") || !sums.input(0).is("rounded_input")) return {};
  const Value input = sums.input(0);
  const Value scales = x.input(1);
  const Value weight = dequantized(sums.input(2), scales.input(1), sums.input(3));
  const bool fits =
      scales.input(0) == input.input(1) && sums.input(1) == input.input(2) && weight->constant;
  return fits ? dense(input.input(0), weight, {}) : Value();
}

}  // namespace importer
