// Operators on integers that stand for floats.

#include "operators/windows.hpp"
#include "values/quantized.hpp"

namespace importer {
namespace {

using enum DataType;

/// A scale or a zero, which may be null, in sizes that broadcast to those of `x`.
Value spread(const Site& node, const Value& x, const Value& given) {
  if (!given) return given;
  if (product_of(given.dims()) == 1) return reshaped(given, {});
  const Index axis = x.axis(node.integer("axis", 1));
  const Index block = node.integer("block_size", 0);
  return block == 0 ? along(given, axis, x.rank())
                    : gathered(given, axis, iota(node.program, x.dim(axis)) / block);
}

Value quantize(const Site& node) {
  const Value scale =
      spread(node, node[0], cast(node[1], node.dtype("precision", node[1].dtype())));
  return quantized(node[0], scale, spread(node, node[0], node[2]),
                   node[2] ? node[2].dtype() : node.dtype("output_dtype", uint8));
}

Value dequantize(const Site& node) {
  return cast(dequantized(node[0], spread(node, node[0], node[1]), spread(node, node[0], node[2])),
              node.dtype("output_dtype", node[1].dtype()));
}

Values quantize_by_range(const Site& node) {
  const Value x = node[0];
  const Ints axes = counting(0, x.rank());
  const Value low = call("minimum", reduced("reduce_min", x, axes, false), 0);
  const Value range = call("maximum", reduced("reduce_max", x, axes, false), 0) - low;
  const Value scale = where(call("not_equal", range, 0), range / 255, 1);
  const Value zero = quantized(-low, scale, {}, uint8);
  return {quantized(x, scale, zero, uint8).made_by("rounded_input", {x, scale, zero}), scale, zero};
}

Value less_zero(const Value& x, const Value& zero, Index axis) {
  return zero ? cast(x, int32) - along(cast(zero, int32), axis, x.rank()) : cast(x, int32);
}

/// Sums of integers, in the units of the node's last scale.
Value requantized(const Site& node, const Value& sums, const Value& input_scale,
                  const Value& weight_scale) {
  const Value unit = cast(input_scale * weight_scale / node[6], float64);
  return quantized(cast(sums, float64) * unit, number_like(unit, 1), node[7], node[7].dtype());
}

Value linear_matmul(const Site& node) {
  const Value rows = node[1].rank() == 1 ? unsqueezed(node[1], {1}) : node[1];
  return requantized(node, integer_product(node[0], node[2], node[3], node[5]), rows, node[4]);
}

Value linear_conv(const Site& node) {
  const Value sums =
      convolved(node, less_zero(node[0], node[2], 1), less_zero(node[3], node[5], 0), node[8]);
  return requantized(node, sums, node[1], along(node[4], 1, sums.rank()));
}

}  // namespace

void add_quantization(Operators& table) {
  table.add("QuantizeLinear", "axis block_size output_dtype precision saturate", quantize);
  table.add("DequantizeLinear", "axis block_size output_dtype", dequantize);
  table.add("DynamicQuantizeLinear", "", quantize_by_range);
  table.add("MatMulInteger", "",
            [](const Site& node) { return integer_product(node[0], node[2], node[1], node[3]); });
  table.add("QLinearMatMul", "", linear_matmul);
  table.add("ConvInteger", convolution_attributes, [](const Site& node) {
    return convolved(node, less_zero(node[0], node[2], 1), less_zero(node[1], node[3], 0), {});
  });
  table.add("QLinearConv", convolution_attributes, linear_conv);
}

}  // namespace importer
