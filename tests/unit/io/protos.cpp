#include "files.hpp"

TEST_CASE("a TensorProto is written byte for byte as TensorFlow writes it") {
  for (const DataType dtype : from_tensor_types<ValueTypes>()) {
    const auto path = real_file(
        fmt::format("tensor_{}_{}.pb", dtype, dtype == DataType::string ? "repeated" : "content"));
    CHECK(io::to_proto(io::load_proto<AnyTensor>(path)) == content_of(path));
  }
  CHECK_FAILS(ValueError, "variant points into this process",
              io::to_proto(AnyTensor(scalar(Variant(1)))));
  STATIC_REQUIRE(io::ProtoMessage<Floats<2>> && !io::ProtoMessage<Tensor<Variant, Shape<>>>);
}

TEST_CASE("a TensorProto is checked against its type, its shape and the limits") {
  const auto header = [](char dtype, const PartialShape& shape) {
    const std::string sizes = io::to_proto(shape);
    return "\x08"s + dtype + '\x12' + static_cast<char>(sizes.size()) + sizes;
  };
  CHECK(text(io::from_proto<Floats<batch>>(io::to_proto(vector_of({1.0F, 2.0F})))) == "[1, 2]");
  CHECK(io::from_proto<AnyTensor>(header(7, {2}) + "\x22\x05\1\2abc")
            .data<std::string>()
            .to_vector() == std::vector{"a"s, "bc"s});
  CHECK_FAILS(FormatError, "expected float32 [2], found int32 [2]",
              io::from_proto<Floats<2>>(header(3, {2})));
  CHECK_FAILS(FormatError, "needs 8 bytes, but has 1",
              io::from_proto<AnyTensor>(header(1, {2}) + "\x22\x01x"));
  CHECK_FAILS(FormatError, "int32 [1] is given 2 values",
              io::from_proto<AnyTensor>(header(3, {1}) + "\x3A\2\1\2"));
  CHECK_FAILS(FormatError, "no tensor has the shape [?]",
              io::from_proto<AnyTensor>(header(1, {-1})));
  CHECK_FAILS(FormatError, "the dtype qint8", io::from_proto<AnyTensor>(header(11, {})));
  CHECK_FAILS(FormatError, "filling float32 [1000000000] is past the limit",
              io::from_proto<AnyTensor>(header(1, {1'000'000'000})));
}

TEST_CASE("an AttrValue gives back the attribute that it holds, and no other") {
  const auto through = []<class T>(const T& value) {
    return io::from_proto<io::AttrValue>(io::to_proto(io::AttrValue(value))).template get<T>();
  };
  CHECK((through(0.25F) == 0.25F && through(std::int64_t{-3}) == -3 && through(true) &&
         through("a\0b"s) == "a\0b"s));
  CHECK(through(DataType::bfloat16_ref) == DataType::bfloat16_ref);
  CHECK(through(PartialShape{-1, 3}) == PartialShape{-1, 3});
  CHECK(through(std::optional<PartialShape>()) == std::nullopt);
  CHECK(io::AttrValue(std::optional<PartialShape>()) == PartialShape::unknown_rank());
  CHECK(text(through(std::vector{vector_of({4, -5})}).at(0)) == "[4, -5]");
  CHECK(through(std::vector{true, false}) == std::vector{true, false});
  CHECK(io::AttrValue(std::vector<float>()).get<std::vector<std::string>>().empty());
  CHECK_FAILS(ValueError, "it holds list(float)",
              io::AttrValue(std::vector{1.0F}).get<std::vector<bool>>());
  CHECK_FAILS(ValueError, "it holds nothing", io::AttrValue().get<float>());
  STATIC_REQUIRE(!io::Attribute<double> && !io::Attribute<int> &&
                 !io::Attribute<std::vector<std::vector<float>>>);
}

TEST_CASE("messages that nest too deeply are refused") {
  io::AttrValue value = true;
  for (int level = 0; level < 10; ++level) value = io::NameAttrList{"f", {{"a", value}}};
  CHECK(io::from_proto<io::AttrValue>(io::to_proto(value)) == value);
  const io::NameAttrList deepest{"f", {{"a", value}}};
  value = deepest;
  CHECK_FAILS(FormatError, "nested past the limit of 32",
              io::from_proto<io::AttrValue>(io::to_proto(value)));
  const File file("old");
  CHECK_FAILS(ValueError, "would not load: it is nested past", io::save_proto(file.path, value));
  CHECK(content_of(file.path) == "old");
  io::save_proto(file.path, deepest);
  CHECK(io::AttrValue(io::load_proto<io::NameAttrList>(file.path)) == value);
}
