#pragma once

#include <string_view>

#include "tfdsl/types/data_type.hpp"

namespace tfdsl::detail {

struct OnnxDtype {
  std::string_view name;
  /// `invalid`, if it is neither imported nor exported.
  DataType dtype = DataType::invalid;
};

/// In the order of ONNX's `TensorProto.DataType`.
inline constexpr OnnxDtype onnx_dtypes[] = {
    // clang-format off
    {"undefined"}, {"float", DataType::float32}, {"uint8", DataType::uint8}, {"int8", DataType::int8},
    {"uint16", DataType::uint16}, {"int16", DataType::int16}, {"int32", DataType::int32},
    {"int64", DataType::int64}, {"string"}, {"bool", DataType::boolean}, {"float16", DataType::float16},
    {"double", DataType::float64}, {"uint32", DataType::uint32}, {"uint64", DataType::uint64},
    {"complex64"}, {"complex128"}, {"bfloat16", DataType::bfloat16}, {"float8e4m3fn"},
    {"float8e4m3fnuz"}, {"float8e5m2"}, {"float8e5m2fnuz"}, {"uint4"}, {"int4"}, {"float4e2m1"},
    {"float8e8m0"}, {"uint2"}, {"int2"},
    // clang-format on
};

}  // namespace tfdsl::detail
