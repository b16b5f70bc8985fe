#include <sstream>

#include "support/test.hpp"

TEST_CASE("DataType has TensorFlow's numbers and names") {
  using enum DataType;
  struct Row {
    DataType type;
    DataType ref;
    int number;
    std::string name;
  };
  // From TensorFlow 2.19's types.proto.
  const Row rows[] = {
      {float32, float32_ref, 1, "float32"},
      {float64, float64_ref, 2, "float64"},
      {int32, int32_ref, 3, "int32"},
      {uint8, uint8_ref, 4, "uint8"},
      {int16, int16_ref, 5, "int16"},
      {int8, int8_ref, 6, "int8"},
      {string, string_ref, 7, "string"},
      {complex64, complex64_ref, 8, "complex64"},
      {int64, int64_ref, 9, "int64"},
      {boolean, boolean_ref, 10, "bool"},
      {qint8, qint8_ref, 11, "qint8"},
      {quint8, quint8_ref, 12, "quint8"},
      {qint32, qint32_ref, 13, "qint32"},
      {DataType::bfloat16, bfloat16_ref, 14, "bfloat16"},
      {qint16, qint16_ref, 15, "qint16"},
      {quint16, quint16_ref, 16, "quint16"},
      {uint16, uint16_ref, 17, "uint16"},
      {complex128, complex128_ref, 18, "complex128"},
      {DataType::float16, float16_ref, 19, "float16"},
      {resource, resource_ref, 20, "resource"},
      {variant, variant_ref, 21, "variant"},
      {uint32, uint32_ref, 22, "uint32"},
      {uint64, uint64_ref, 23, "uint64"},
      {float8_e5m2, float8_e5m2_ref, 24, "float8_e5m2"},
      {float8_e4m3fn, float8_e4m3fn_ref, 25, "float8_e4m3fn"},
      {float8_e4m3fnuz, float8_e4m3fnuz_ref, 26, "float8_e4m3fnuz"},
      {float8_e4m3b11fnuz, float8_e4m3b11fnuz_ref, 27, "float8_e4m3b11fnuz"},
      {float8_e5m2fnuz, float8_e5m2fnuz_ref, 28, "float8_e5m2fnuz"},
      {int4, int4_ref, 29, "int4"},
      {uint4, uint4_ref, 30, "uint4"},
  };
  for (const Row& row : rows) {
    CHECK(static_cast<int>(row.type) == row.number);
    CHECK(static_cast<int>(row.ref) == row.number + 100);
    CHECK(text(row.type) == row.name);
    CHECK(text(row.ref) == row.name + "_ref");
    CHECK((ref_type(row.type) == row.ref && ref_type(row.ref) == row.ref));
    CHECK((base_type(row.ref) == row.type && base_type(row.type) == row.type));
    CHECK((is_ref(row.ref) && !is_ref(row.type)));
  }
}

TEST_CASE("a number that TensorFlow does not have is invalid") {
  for (const int number : {-1, 0, 31, 100, 131}) CHECK(name_of(DataType{number}) == "invalid");
  std::ostringstream out;
  out << ref_data_type<bool>;
  CHECK(out.str() == "bool_ref");
}

TEST_CASE("each dtype has its DataType") {
  CHECK(fmt::format("{}", fmt::join(from_tensor_types<AllTensorTypes>(), " ")) ==
        "float32 float64 float16 bfloat16 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool "
        "string complex64 complex128 resource variant");
  STATIC_REQUIRE(from_tensor_types<int, bool>() == std::array{DataType::int32, DataType::boolean});
  STATIC_REQUIRE(from_tensor_types<>().empty());
}
