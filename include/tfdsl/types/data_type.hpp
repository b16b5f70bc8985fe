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
enum class DataType : int {
  invalid = 0,              ///< No dtype.
  float32 = 1,              ///< `float`.
  float64 = 2,              ///< `double`.
  int32 = 3,                ///< `std::int32_t`.
  uint8 = 4,                ///< `std::uint8_t`.
  int16 = 5,                ///< `std::int16_t`.
  int8 = 6,                 ///< `std::int8_t`.
  string = 7,               ///< `std::string`.
  complex64 = 8,            ///< `std::complex<float>`.
  int64 = 9,                ///< `std::int64_t`.
  boolean = 10,             ///< `bool`.
  qint8 = 11,               ///< A quantized `int8`.
  quint8 = 12,              ///< A quantized `uint8`.
  qint32 = 13,              ///< A quantized `int32`.
  bfloat16 = 14,            ///< The upper 16 bits of a `float`.
  qint16 = 15,              ///< A quantized `int16`.
  quint16 = 16,             ///< A quantized `uint16`.
  uint16 = 17,              ///< `std::uint16_t`.
  complex128 = 18,          ///< `std::complex<double>`.
  float16 = 19,             ///< IEEE 754's float of 16 bits.
  resource = 20,            ///< A handle to a resource.
  variant = 21,             ///< A value of any type.
  uint32 = 22,              ///< `std::uint32_t`.
  uint64 = 23,              ///< `std::uint64_t`.
  float8_e5m2 = 24,         ///< A float with 5 bits of exponent and 2 of fraction.
  float8_e4m3fn = 25,       ///< A float with 4 and 3 such bits, and no infinity.
  float8_e4m3fnuz = 26,     ///< The same with no negative zero.
  float8_e4m3b11fnuz = 27,  ///< That with a bias of 11.
  float8_e5m2fnuz = 28,     ///< `float8_e5m2` with no infinity or negative zero.
  int4 = 29,                ///< A signed integer of 4 bits.
  uint4 = 30,               ///< An unsigned integer of 4 bits.

  float32_ref = 101,             ///< A reference to `float32`.
  float64_ref = 102,             ///< A reference to `float64`.
  int32_ref = 103,               ///< A reference to `int32`.
  uint8_ref = 104,               ///< A reference to `uint8`.
  int16_ref = 105,               ///< A reference to `int16`.
  int8_ref = 106,                ///< A reference to `int8`.
  string_ref = 107,              ///< A reference to `string`.
  complex64_ref = 108,           ///< A reference to `complex64`.
  int64_ref = 109,               ///< A reference to `int64`.
  boolean_ref = 110,             ///< A reference to `boolean`.
  qint8_ref = 111,               ///< A reference to `qint8`.
  quint8_ref = 112,              ///< A reference to `quint8`.
  qint32_ref = 113,              ///< A reference to `qint32`.
  bfloat16_ref = 114,            ///< A reference to `bfloat16`.
  qint16_ref = 115,              ///< A reference to `qint16`.
  quint16_ref = 116,             ///< A reference to `quint16`.
  uint16_ref = 117,              ///< A reference to `uint16`.
  complex128_ref = 118,          ///< A reference to `complex128`.
  float16_ref = 119,             ///< A reference to `float16`.
  resource_ref = 120,            ///< A reference to `resource`.
  variant_ref = 121,             ///< A reference to `variant`.
  uint32_ref = 122,              ///< A reference to `uint32`.
  uint64_ref = 123,              ///< A reference to `uint64`.
  float8_e5m2_ref = 124,         ///< A reference to `float8_e5m2`.
  float8_e4m3fn_ref = 125,       ///< A reference to `float8_e4m3fn`.
  float8_e4m3fnuz_ref = 126,     ///< A reference to `float8_e4m3fnuz`.
  float8_e4m3b11fnuz_ref = 127,  ///< A reference to `float8_e4m3b11fnuz`.
  float8_e5m2fnuz_ref = 128,     ///< A reference to `float8_e5m2fnuz`.
  int4_ref = 129,                ///< A reference to `int4`.
  uint4_ref = 130,               ///< A reference to `uint4`.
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
