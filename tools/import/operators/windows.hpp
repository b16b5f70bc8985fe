#pragma once

#include "operators/operators.hpp"

namespace importer {

/// ONNX's Conv, with the attributes of this node. The bias may be null.
Value convolved(const Site& node, const Value& x, const Value& weight, const Value& bias);

inline constexpr std::string_view convolution_attributes =
    "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape pads strides";

}  // namespace importer
