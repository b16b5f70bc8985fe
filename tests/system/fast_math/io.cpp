#include <bit>
#include <tfdsl/io.hpp>

#include "support/test.hpp"

namespace fast_files {
namespace {

constexpr std::uint32_t infinity_code = 0x7F80'0000;
constexpr std::uint32_t nan_code = 0x7FC0'0000;

/// Through a file, so that the compiler does not see the value.
Floats<1> float_of_bits(std::uint32_t bits) {
  const std::string json = R"({"value":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}})";
  Floats<1> x;
  io::load(io::Source::from_memory(detail::packed(std::uint64_t{json.size()}) + json +
                                   detail::packed(bits)),
           x);
  return x;
}

std::vector<std::uint32_t> bits_of(const TypedTensor auto& floats) {
  std::vector<std::uint32_t> bits(floats.values().size());
  std::memcpy(bits.data(), floats.values().data(), 4 * bits.size());
  return bits;
}

template <class T>
auto cells(const std::string& rows) {
  return get<0>(io::load_csv(io::Source::from_memory("x\n" + rows), io::CsvColumn<T>{"x"}));
}

TEST_CASE("CSV cells keep their exact values, and overflow is still refused") {
  CHECK(bits_of(cells<float>("0.1\n-0.0\n-inf\nnan\n1e-60\n")) ==
        std::vector<std::uint32_t>{0x3DCC'CCCD, 0x8000'0000, 0xFF80'0000, nan_code, 0});
  CHECK(cells<double>("0.3\n123456.789\n").to_vector() == std::vector{0.3, 123456.789});
  CHECK_FAILS(FormatError, "not a valid float32", cells<float>("1e39"));
  CHECK_FAILS(FormatError, "not a valid float64", cells<double>("-1e999"));
  CHECK_FAILS(FormatError, "not a valid float16", cells<float16>("70000"));
}

TEST_CASE("a cast on loading keeps NaN and infinity, and refuses what does not fit") {
  const auto cast_into = [](auto target, const auto& x) {
    io::load(io::to_safetensors(x), target, {.cast_dtypes = true});
    return target;
  };
  for (const std::uint32_t code : {infinity_code, nan_code}) {
    const auto x = float_of_bits(code);
    CHECK(bits_of(cast_into(x, cast_into(Doubles<1>(), x)))[0] == code);
    CHECK(bits_of(cast_into(x, cast_into(Tensor<float16, Shape<1>>(), x)))[0] == code);
    CHECK(bits_of(cast_into(x, cast_into(Tensor<bfloat16, Shape<1>>(), x)))[0] == code);
    CHECK_FAILS(FormatError, "does not fit in int32", cast_into(Tensor<int, Shape<1>>(), x));
  }
  CHECK_FAILS(FormatError, "does not fit in float32", cast_into(Floats<1>(), vector_of({1e300})));
  CHECK_FAILS(FormatError, "does not fit in float16",
              cast_into(Tensor<float16, Shape<1>>(), vector_of({1e6})));
}

TEST_CASE("summaries still see NaN and infinity") {
  const auto image_of = [](std::uint32_t code) {
    const auto pixels = concat<0>(float_of_bits(code), vector_of({0.25F, 0.5F}));
    return io::to_proto(io::image_summary("a", reshape<Shape<1, 1, 3, 1>>(pixels)));
  };
  for (const std::uint32_t code : {infinity_code, nan_code}) {
    CHECK_FAILS(ValueError, "histogram_summary", io::histogram_summary("a", float_of_bits(code)));
    // The colour of a bad pixel is white, as is that of the brightest, 0.5.
    CHECK(image_of(code) == image_of(0x3F00'0000));
  }
}

TEST_CASE("an exported max pool is padded with minus infinity") {
  const auto pool = [](const Floats<batch, 3, 3, 1>& x) {
    return max_pool<2, Window{.padding = Padding::same}>(x);
  };
  int paddings = 0;
  for (const io::NodeDef& node :
       io::export_graph(pool, ones<float, Shape<batch, 3, 3, 1>>(1)).nodes) {
    if (node.op != "Const") continue;
    const auto value = node.attributes.at("value").get<AnyTensor>();
    if (value.dtype() == DataType::float32 && bits_of(value.as<Floats<>>())[0] == 0xFF80'0000)
      ++paddings;
  }
  CHECK(paddings == 1);
}

}  // namespace
}  // namespace fast_files
