#include "support/test.hpp"

namespace {

std::vector<std::byte> bytes_of(std::initializer_list<int> values) {
  std::vector<std::byte> bytes;
  for (const int value : values) bytes.push_back(static_cast<std::byte>(value));
  return bytes;
}

using Strings = TensorData<std::string>;

}  // namespace

TEST_CASE("numbers are encoded row-major and little-endian, and a bool as one byte") {
  CHECK(TensorData<std::int16_t>({2, 2}, {1, 2, 0x0304, -1}).encode() ==
        bytes_of({1, 0, 2, 0, 4, 3, 255, 255}));
  CHECK(TensorData(Scalar{1.0F}).encode() == bytes_of({0, 0, 0x80, 0x3F}));
  CHECK(TensorData(Scalar<float16>{1}).encode() == bytes_of({0, 0x3C}));
  CHECK(TensorData(Scalar<bfloat16>{1}).encode() == bytes_of({0x80, 0x3F}));
  CHECK(TensorData<bool>({3}, std::vector{true, false, true}).encode() == bytes_of({1, 0, 1}));
  CHECK(TensorData<bool>::decode({2}, bytes_of({0, 7})).to_vector() == std::vector{false, true});
}

TEST_CASE("strings are a table of offsets, then each behind its length") {
  auto expected = bytes_of({0, 0, 0, 0, 0, 0, 0, 0, 3, 0, 0,   0, 0, 0,    0,
                            0, 4, 0, 0, 0, 0, 0, 0, 0, 2, 'a', 0, 0, 0xAC, 0x02});
  expected.insert(expected.end(), 300, std::byte{'x'});
  const std::vector<std::string> words{std::string("a\0", 2), "", std::string(300, 'x')};
  CHECK(Strings({3}, words).encode() == expected);
  CHECK(Strings::decode({3}, expected).to_vector() == words);
  CHECK(Strings::decode({0, 4}, {}).size() == 0);
}

TEST_CASE("every plain dtype survives encoding") {
  for (const DataType dtype : from_tensor_types<PlainTypes>()) {
    visit<PlainTypes>(
        []<class T>(std::type_identity<T>) {
          const std::array values{T{}, static_cast<T>(1), static_cast<T>(1)};
          const auto back =
              TensorData<T>::decode({1, 3}, TensorData<T>({1, 3}, std::span(values)).encode());
          CHECK(std::ranges::equal(back.values(), values));
        },
        dtype);
  }
}

TEST_CASE("data and tensors share their elements") {
  const auto x = counting<float, Shape<2, 3>>();
  const TensorData data(x);
  CHECK(data.shape() == PartialShape{2, 3});
  CHECK(address(data.to_tensor<Shape<batch, 3>>()) == address(x));
  CHECK_FAILS(ShapeError, "expected [?, 2], found [2, 3]", data.to_tensor<Shape<batch, 2>>());
  CHECK(TensorData<int>({1, 1}, {5}).to_scalar() == Scalar{5});
}

TEST_CASE("a wrong count is refused with the numbers") {
  CHECK_FAILS(ShapeError, "[2, 2] holds 4 values, but 3 were given",
              TensorData<int>({2, 2}, {1, 2, 3}));
  CHECK_FAILS(ShapeError, "expected 1 value, but [2] holds 2",
              TensorData<int>({2}, {1, 2}).to_scalar());
  CHECK_FAILS(ShapeError, "must be fully known, but is [?]", TensorData<int>({-1}, {1}));
  CHECK_FAILS(FormatError, "int32 [2] needs 8 bytes, but there are 3",
              TensorData<int>::decode({2}, bytes_of({1, 2, 3})));
}

TEST_CASE("a malformed string table is refused with the numbers") {
  const auto decode_one = [](int offset, std::initializer_list<int> data) {
    auto bytes = bytes_of({offset, 0, 0, 0, 0, 0, 0, 0});
    for (const std::byte byte : bytes_of(data)) bytes.push_back(byte);
    return Strings::decode({1}, bytes);
  };
  CHECK_FAILS(FormatError, "1 strings need at least 9 bytes, but there are 8", decode_one(0, {}));
  CHECK_FAILS(FormatError, "string 0 should begin at offset 0 of 1, but the table says 9",
              decode_one(9, {0}));
  CHECK_FAILS(FormatError, "string 0 has length 5, but 1 bytes are left", decode_one(0, {5, 'a'}));
  CHECK_FAILS(FormatError, "runs past the 1 bytes", decode_one(0, {0x80}));
  CHECK_FAILS(FormatError, "does not fit in 64 bits",
              decode_one(0, {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 1}));
  CHECK_FAILS(FormatError, "1 bytes are left after 1 strings", decode_one(0, {0, 0}));
  CHECK_FAILS(FormatError, "1000000000000 strings need", Strings::decode({1'000'000'000'000}, {}));
}
