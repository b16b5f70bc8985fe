#pragma once

// The names by which a pickle of tensors refers to PyTorch. No others are accepted.

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "tfdsl/io/checkpoints/contents.hpp"

namespace tfdsl::detail::pytorch {

/// The class of a storage, or for the newer dtypes, whose storages are untyped, the dtype itself.
struct ElementType {
  std::string_view name;
  DataType dtype;
  /// For a float that no tensor has, its name in `small_floats`.
  std::string_view small_float = {};
};

inline constexpr ElementType element_types[] = {
    {"torch.HalfStorage", DataType::float16},
    {"torch.BFloat16Storage", DataType::bfloat16},
    {"torch.FloatStorage", DataType::float32},
    {"torch.DoubleStorage", DataType::float64},
    {"torch.CharStorage", DataType::int8},
    {"torch.ShortStorage", DataType::int16},
    {"torch.IntStorage", DataType::int32},
    {"torch.LongStorage", DataType::int64},
    {"torch.ByteStorage", DataType::uint8},
    {"torch.BoolStorage", DataType::boolean},
    {"torch.ComplexFloatStorage", DataType::complex64},
    {"torch.ComplexDoubleStorage", DataType::complex128},
    {"torch.storage.UntypedStorage", DataType::uint8},
    {"torch.uint16", DataType::uint16},
    {"torch.uint32", DataType::uint32},
    {"torch.uint64", DataType::uint64},
    {"torch.float8_e4m3fn", DataType::invalid, "F8_E4M3"},
    {"torch.float8_e5m2", DataType::invalid, "F8_E5M2"},
    {"torch.float8_e4m3fnuz", DataType::invalid, "F8_E4M3FNUZ"},
    {"torch.float8_e5m2fnuz", DataType::invalid, "F8_E5M2FNUZ"},
    {"torch.float8_e8m0fnu", DataType::invalid, "F8_E8M0"},
};

/// Null for any other name.
inline const ElementType* find_element_type(std::string_view name) {
  const auto* const found = std::ranges::find(element_types, name, &ElementType::name);
  return found != std::end(element_types) ? found : nullptr;
}

/// A function whose arguments begin with a storage, an offset, sizes and strides.
struct TensorBuilder {
  std::string_view name;
  /// How many arguments come before the optional flags.
  std::size_t arguments;
  /// Whether the last of those is a dtype.
  bool has_dtype = false;
};

inline constexpr TensorBuilder tensor_builders[] = {{"torch._utils._rebuild_tensor", 4},
                                                    {"torch._utils._rebuild_tensor_v2", 6},
                                                    {"torch._utils._rebuild_tensor_v3", 7, true}};

/// Null for any other name.
inline const TensorBuilder* find_tensor_builder(std::string_view name) {
  const auto* const found = std::ranges::find(tensor_builders, name, &TensorBuilder::name);
  return found != std::end(tensor_builders) ? found : nullptr;
}

/// Its first argument is a tensor.
inline bool builds_parameter(std::string_view name) {
  return name == "torch._utils._rebuild_parameter" ||
         name == "torch._utils._rebuild_parameter_with_state";
}

inline bool is_known_name(std::string_view name) {
  return find_element_type(name) != nullptr || find_tensor_builder(name) != nullptr ||
         builds_parameter(name);
}

}  // namespace tfdsl::detail::pytorch
