#pragma once

#include <array>
#include <cstddef>
#include <iosfwd>
#include <string_view>

#include "tfdsl/types/constraints.hpp"
#include "tfdsl/types/type_list.hpp"

namespace tfdsl {

/// A dtype as a run-time value, with the numbers of TensorFlow's `DataType`. Files can name the
/// quantized, 8-bit float and 4-bit types, but no tensor holds them.
enum class DataType : int {  // NOLINT(readability-enum-initial-value): each line states its first
  // clang-format off
  invalid = 0,
  float32 = 1, float64, int32, uint8, int16, int8, string, complex64, int64, boolean,
  qint8 = 11, quint8, qint32, bfloat16, qint16, quint16, uint16, complex128, float16, resource,
  variant = 21, uint32, uint64, float8_e5m2, float8_e4m3fn, float8_e4m3fnuz, float8_e4m3b11fnuz,
  float8_e5m2fnuz = 28, int4, uint4,

  float32_ref = 101, float64_ref, int32_ref, uint8_ref, int16_ref, int8_ref, string_ref,
  complex64_ref = 108, int64_ref, boolean_ref, qint8_ref, quint8_ref, qint32_ref, bfloat16_ref,
  qint16_ref = 115, quint16_ref, uint16_ref, complex128_ref, float16_ref, resource_ref,
  variant_ref = 121, uint32_ref, uint64_ref, float8_e5m2_ref, float8_e4m3fn_ref,
  float8_e4m3fnuz_ref = 126, float8_e4m3b11fnuz_ref, float8_e5m2fnuz_ref, int4_ref, uint4_ref,
  // clang-format on
};

namespace detail {

inline constexpr int ref_offset = 100;

/// In the order of the numbers, from 1. A plain type's name is its ref type's without the suffix.
inline constexpr std::string_view ref_names[] = {
    // clang-format off
    "float32_ref", "float64_ref", "int32_ref", "uint8_ref", "int16_ref", "int8_ref", "string_ref",
    "complex64_ref", "int64_ref", "bool_ref", "qint8_ref", "quint8_ref", "qint32_ref",
    "bfloat16_ref", "qint16_ref", "quint16_ref", "uint16_ref", "complex128_ref", "float16_ref",
    "resource_ref", "variant_ref", "uint32_ref", "uint64_ref", "float8_e5m2_ref",
    "float8_e4m3fn_ref", "float8_e4m3fnuz_ref", "float8_e4m3b11fnuz_ref", "float8_e5m2fnuz_ref",
    "int4_ref", "uint4_ref",
    // clang-format on
};

template <class T, class... Every>
constexpr DataType number_of(TypeList<Every...> /*all*/) {
  using enum DataType;
  constexpr DataType numbers[] = {float32, float64, float16,   bfloat16,   int8,     int16,
                                  int32,   int64,   uint8,     uint16,     uint32,   uint64,
                                  boolean, string,  complex64, complex128, resource, variant};
  return numbers[position<Canonical<T>, Every...>];
}

}  // namespace detail

/// Whether `type` is one of TensorFlow's reference types, such as `float32_ref`.
constexpr bool is_ref(DataType type) {
  return type >= DataType::float32_ref && type <= DataType::uint4_ref;
}

/// `float32` for `float32_ref`. Any other type stays as it is.
constexpr DataType base_type(DataType type) {
  return is_ref(type) ? DataType{static_cast<int>(type) - detail::ref_offset} : type;
}

/// `float32_ref` for `float32`. Any other type stays as it is.
constexpr DataType ref_type(DataType type) {
  const bool plain = type >= DataType::float32 && type <= DataType::uint4;
  return plain ? DataType{static_cast<int>(type) + detail::ref_offset} : type;
}

/// TensorFlow's name, such as "float32" or "bool_ref"; "invalid" for a number it does not have.
constexpr std::string_view name_of(DataType type) {
  if (!is_ref(ref_type(type))) return "invalid";
  const std::string_view name = detail::ref_names[static_cast<int>(base_type(type)) - 1];
  return is_ref(type) ? name : name.substr(0, name.rfind('_'));
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, DataType type) {
  return out << name_of(type);
}

/// The `DataType` value of the dtype `T`: `data_type<float>` is `DataType::float32`.
template <TensorType T>
inline constexpr DataType data_type = detail::number_of<T>(AllTensorTypes{});

/// TensorFlow's reference type for `T`: `ref_data_type<float>` is `DataType::float32_ref`.
template <TensorType T>
inline constexpr DataType ref_data_type = ref_type(data_type<T>);

namespace detail {

template <class T>
struct AsList : std::type_identity<TypeList<T>> {};
template <class... Ts>
struct AsList<TypeList<Ts...>> : std::type_identity<TypeList<Ts...>> {};

/// One `TypeList` of `Ts`, each a dtype or a `TypeList`.
template <class... Ts>
using Flatten = Join<typename AsList<Ts>::type...>;

}  // namespace detail

/// The `DataType` of each of `Ts`, as a `std::array`.
template <class... Ts>
  requires TensorTypes<Ts...>
constexpr auto from_tensor_types() {
  return []<class... Us>(TypeList<Us...>) {
    return std::array<DataType, sizeof...(Us)>{data_type<Us>...};
  }(detail::Flatten<Ts...>{});
}

}  // namespace tfdsl
