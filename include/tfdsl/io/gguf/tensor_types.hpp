#pragma once

// GGUF's numbers for the types of tensors, after ggml's docs/gguf.md.

#include <cstdint>
#include <string_view>

#include "tfdsl/types/data_type.hpp"

namespace tfdsl::detail::gguf {

inline constexpr std::string_view magic = "GGUF";
inline constexpr std::string_view alignment_key = "general.alignment";
inline constexpr std::uint32_t usual_alignment = 32;
inline constexpr int max_rank = 4;

/// One with no dtype can be read if `row_types` has its name.
struct TensorType {
  std::uint32_t number;
  std::string_view name;
  DataType dtype = DataType::invalid;
};

inline constexpr TensorType tensor_types[] = {
    // clang-format off
    {0, "F32", DataType::float32}, {1, "F16", DataType::float16}, {30, "BF16", DataType::bfloat16},
    {28, "F64", DataType::float64}, {24, "I8", DataType::int8}, {25, "I16", DataType::int16},
    {26, "I32", DataType::int32}, {27, "I64", DataType::int64},
    {2, "Q4_0"}, {3, "Q4_1"}, {6, "Q5_0"}, {7, "Q5_1"}, {8, "Q8_0"}, {9, "Q8_1"}, {10, "Q2_K"},
    {11, "Q3_K"}, {12, "Q4_K"}, {13, "Q5_K"}, {14, "Q6_K"}, {15, "Q8_K"}, {16, "IQ2_XXS"},
    {17, "IQ2_XS"}, {18, "IQ3_XXS"}, {19, "IQ1_S"}, {20, "IQ4_NL"}, {21, "IQ3_S"}, {22, "IQ2_S"},
    {23, "IQ4_XS"}, {29, "IQ1_M"}, {34, "TQ1_0"}, {35, "TQ2_0"}, {39, "MXFP4"}, {40, "NVFP4"},
    {41, "Q1_0"},
    // clang-format on
};

}  // namespace tfdsl::detail::gguf
