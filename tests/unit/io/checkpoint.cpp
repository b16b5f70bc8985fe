#include "files.hpp"

namespace checkpoints {
namespace {

struct Stack {
  std::vector<nn::Dense<float, 2, 2>> layers;
  TFDSL_FIELDS(Stack, layers);
};

Stack stack_of(std::size_t count) { return {std::vector<nn::Dense<float, 2, 2>>(count)}; }

struct Mixed {
  nn::Dense<float, 2, 3> hidden;
  Frozen<nn::Dense<double, 1, 1>> fixed;
  State<Tensor<std::int64_t, Shape<>>> seen;
  Variable<float, Shape<2>> shared;
  std::optional<Tensor<std::complex<double>, Shape<2>>> phases =
      Tensor<std::complex<double>, Shape<2>>();
  TFDSL_FIELDS(Mixed, hidden, fixed, seen, shared, phases);
};

std::string safetensors(const std::string& json, const std::string& data = "") {
  return detail::packed(std::uint64_t{json.size()}) + json + data;
}

io::TensorFile read(const std::string& json, const std::string& data = "") {
  return io::load_safetensors(in_memory(safetensors(json, data)));
}

std::vector<std::string> names_in(const std::vector<std::byte>& bytes) {
  std::vector<std::string> names;
  for (const auto& entry : io::load_safetensors(bytes).tensors) names.push_back(entry.first);
  return names;
}

TEST_CASE("every kind of field is saved under its path, and loaded") {
  Mixed saved;
  saved.seen.update(scalar<std::int64_t>(7));
  saved.shared.assign(vector_of({1.0F, 2.0F}));
  saved.phases = vector_of({std::complex(1.0, 2.0), std::complex(3.0, 4.0)});
  const auto bytes = io::to_safetensors(saved, {.metadata = {{"note", "a \"b\"\n"}}});
  CHECK(names_in(bytes) == std::vector<std::string>{"fixed.bias", "fixed.weight", "hidden.bias",
                                                    "hidden.weight", "phases", "seen", "shared"});
  CHECK(text(io::load_safetensors(bytes).tensors.at("phases")) == "[[1, 2], [3, 4]]");

  Mixed loaded;
  const Mixed copy = loaded;
  const io::LoadReport report = io::load(bytes, loaded);
  for_each_field([](const Field&, const auto& a, const auto& b) { CHECK(is_identical(a, b)); },
                 saved, loaded);
  CHECK(report.metadata.at("note") == "a \"b\"\n");
  CHECK(report.metadata.at("tfdsl.version") == "1");
  CHECK(!is_identical(copy.hidden.weight, loaded.hidden.weight));
  CHECK(text(copy.shared.read_value()) == "[1, 2]");
}

TEST_CASE("a two-layer checkpoint in a one-layer model names the unused tensors") {
  Stack one = stack_of(1);
  CHECK_FAILS(FormatError,
              "\n  \"layers.1.bias\" is in the file, but unused\n  \"layers.1.weight\" is in the "
              "file, but unused",
              io::load(io::to_safetensors(stack_of(2)), one));
}

TEST_CASE("one error lists every mismatch, and nothing changes") {
  const io::NamedTensors tensors({{"layers.0.weight", ones<float, Shape<2, 2>>()},
                                  {"layers.0.bias", ones<double, Shape<2>>()},
                                  {"layers.1.weight", ones<float, Shape<2, 5>>()},
                                  {"extra", scalar(1)}});
  const auto bytes = io::to_safetensors(tensors, {.metadata = {{"format", "tf"}}});
  Stack model = stack_of(2);
  const auto before = io::to_safetensors(model);
  CHECK(message_of<FormatError>([&] { io::load(bytes, model); }) ==
        "load: <memory>: it does not fit:\n"
        "  \"layers.0.bias\" is float64 in the file, but float32 here; .cast_dtypes would convert "
        "it\n"
        "  \"layers.1.weight\" has sizes [2, 5] in the file, but needs [2, 2]\n"
        "  \"layers.1.bias\" is missing from the file\n"
        "  \"extra\" is in the file, but unused");
  CHECK(io::to_safetensors(model) == before);

  const auto report = io::load(bytes, model,
                               {.skip = {"layers.1.weight"},
                                .cast_dtypes = true,
                                .allow_missing = true,
                                .allow_unused = true});
  CHECK(report.missing == std::vector{"layers.1.bias"s});
  CHECK(report.unused == std::vector{"extra"s});
  CHECK(text(model.layers[0].bias) == "[1, 1]");
}

TEST_CASE("a cast rounds floats, and refuses a value that does not fit") {
  auto model = std::pair(Tensor<float16, Shape<2>>(), Tensor<std::uint8_t, Shape<>>());
  const auto load = [&](const AnyTensor& first, const AnyTensor& second) {
    io::load(io::to_safetensors({{"0", first}, {"1", second}}), model, {.cast_dtypes = true});
  };
  load(vector_of({0.1F, -inf}), scalar(255.0));
  CHECK_FAILS(FormatError, "\"0\" holds 70000, which does not fit in float16",
              load(vector_of({1, 70'000}), scalar(1)));
  CHECK_FAILS(FormatError, "\"1\" holds 2.5, which does not fit in uint8",
              load(vector_of({1, 2}), scalar(2.5)));
  CHECK_FAILS(FormatError, "\"1\" holds -1", load(vector_of({1, 2}), scalar(-1)));
  CHECK_FAILS(FormatError, "is complex64 in the file, but uint8 here",
              load(vector_of({1, 2}), scalar(std::complex(1.0F))));
  check_close(model.first, {0.0999755859375, -inf}, 0);
  CHECK(model.second.item() == 255);
}

TEST_CASE("a cast between integers keeps all 64 bits") {
  const std::array<std::int64_t, 2> given{(std::int64_t{1} << 53U) + 1, INT64_MAX};
  Tensor<std::uint64_t, Shape<2>> wide;
  io::load(io::to_safetensors(vector_of({given[0], given[1]})), wide, {.cast_dtypes = true});
  CHECK((std::cmp_equal(wide.at(0), given[0]) && std::cmp_equal(wide.at(1), given[1])));
  Tensor<std::int64_t, Shape<2>> back;
  CHECK_FAILS(FormatError, "does not fit in int64",
              io::load(io::to_safetensors(wide + 1), back, {.cast_dtypes = true}));
}

TEST_CASE("renaming replaces whole parts of a path") {
  const io::Rename rename{
      {"layers.0", "layers.1"}, {"layers.1", "layers.2"}, {"net", ""}, {"weight", "kernel"}};
  CHECK(rename("layers.0.weight") == "layers.1.kernel");
  CHECK(rename("net.layers.1.bias") == "layers.2.bias");
  CHECK(rename("layers.10.weights") == "layers.10.weights");
  Stack two = stack_of(2);
  CHECK(names_in(io::to_safetensors(two, {.skip = {"layers.0", "layers.1.b"}})).size() == 2);
  CHECK_FAILS(FormatError, "\"layers.0.bias\" is the name of two fields",
              io::load(io::to_safetensors(stack_of(1)), two, {.rename = {{"1", "0"}}}));
  CHECK(names_in(io::to_safetensors(stack_of(1), {.rename = [](const std::string& path) {
                                      return "a/" + path;
                                    }}))[0] == "a/layers.0.bias");
  CHECK_FAILS(ValueError, "\"layers.0.bias\" is already taken",
              io::to_safetensors(stack_of(1), {.rename = {{"weight", "bias"}}}));
}

struct Filter {
  Floats<2, 1, 2, 3> taps = counting<float, Shape<2, 1, 2, 3>>();
  Floats<2, 2> table = counting<float, Shape<2, 2>>();
  TFDSL_FIELDS(Filter, taps, table);
  /// Release 0.1.0 ignores a name that is no field.
  static constexpr std::array kernel_fields{"taps", "absent"};
};

TEST_CASE("PyTorch's layout turns kernels, and nothing else") {
  const Filter filter;
  const auto bytes = io::to_safetensors(filter, {.layout = io::KernelLayout::pytorch});
  const io::TensorFile file = io::load_safetensors(bytes);
  CHECK(is_identical(file.tensors.at("taps"), transpose<3, 2, 0, 1>(filter.taps)));
  CHECK(is_identical(file.tensors.at("table"), filter.table));

  Filter loaded{{}, {}};
  const auto foreign = io::to_safetensors(file.tensors);
  CHECK_FAILS(FormatError,
              "[3, 2, 2, 1] in the file, but needs [2, 1, 2, 3]; it would fit in PyTorch's .layout",
              io::load(foreign, loaded));
  io::load(foreign, loaded, {.layout = io::KernelLayout::pytorch});
  CHECK(is_identical(loaded.taps, filter.taps));

  // A square weight fits either way, so a file must say which, or the caller.
  const Stack square = stack_of(1);
  Stack other = stack_of(1);
  const auto turned = io::to_safetensors(square, {.layout = io::KernelLayout::pytorch});
  io::load(turned, other);
  CHECK(is_identical(other.layers[0].weight, square.layers[0].weight));
  CHECK_FAILS(FormatError, "saved in PyTorch's layout",
              io::load(turned, other, {.layout = io::KernelLayout::tensorflow}));
  CHECK_FAILS(FormatError, "fits either way round",
              io::load(io::to_safetensors(io::load_safetensors(turned).tensors), other));
}

TEST_CASE("a run-time size changes only from 0, or if that is allowed") {
  Floats<batch, 2> rows;
  io::load(io::to_safetensors(ones<float, Shape<3, 2>>()), rows);
  CHECK(rows.dim(0) == 3);
  const auto longer = io::to_safetensors(ones<float, Shape<4, 2>>());
  CHECK_FAILS(FormatError, "but needs [3, 2]; .allow_resize would take it", io::load(longer, rows));
  io::load(longer, rows, {.allow_resize = true});
  CHECK(rows.dim(0) == 4);
  CHECK_FAILS(
      FormatError, "needs [4, 2]",
      io::load(io::to_safetensors(ones<float, Shape<4, 3>>()), rows, {.allow_resize = true}));
}

TEST_CASE("what safetensors cannot hold is refused by name") {
  CHECK_FAILS(ValueError, "\"1\" is string [], which safetensors cannot hold",
              io::to_safetensors(std::pair(scalar(1), scalar("a"))));
  CHECK_FAILS(ValueError, "must be UTF-8", io::to_safetensors({{"\xFF", scalar(1)}}));
  CHECK_FAILS(ValueError, "\"__metadata__\" is already taken",
              io::to_safetensors({{"__metadata__", scalar(1)}}));
}

TEST_CASE("a header may begin with whitespace") {
  for (const char* space : {" ", "\n", "\r\n\t "}) {
    const auto file =
        read(space + R"({"a":{"dtype":"U8","shape":[],"data_offsets":[0,1]}} )"s, "x");
    CHECK(text(file.tensors.at("a")) == "120");
  }
  CHECK_FAILS(FormatError, "not a safetensors file",
              io::load_safetensors(in_memory("Not Found here")));
  CHECK_FAILS(FormatError, "not a safetensors file",
              io::load_safetensors(in_memory("<!-- Not found")));
}

std::string small_floats(std::string_view dtype, std::size_t count, const std::string& data) {
  return safetensors(
      fmt::format(R"({{"value":{{"dtype":"{}","shape":[{}],"data_offsets":[0,{}]}}}})", dtype,
                  count, data.size()),
      data);
}

TEST_CASE("floats of 8 bits and fewer are converted on request") {
  const std::string bytes = small_floats("F8_E4M3", 4, "\x38\xC0\x30\x7E");
  Floats<4> x;
  CHECK_FAILS(FormatError, "\"F8_E4M3\" in the file, but float32 here; .cast_dtypes would",
              io::load(in_memory(bytes), x));
  io::load(in_memory(bytes), x, {.cast_dtypes = true});
  CHECK(text(x) == "[1, -2, 0.5, 448]");
  Tensor<bfloat16, Shape<4>> halves;
  io::load(in_memory(bytes), halves, {.cast_dtypes = true});
  CHECK(doubles(halves) == doubles(x));
  CHECK_FAILS(FormatError, ".cast_dtypes would give it as float32",
              io::load_safetensors(in_memory(bytes), {}));
  CHECK_FAILS(FormatError, "(Limits::max_header_bytes)",
              io::load_safetensors(in_memory(bytes), {.max_header_bytes = 8}));
  CHECK_FAILS(FormatError, "does not take the 1 bytes",
              io::load_safetensors(in_memory(small_floats("F4", 3, "x"))));
  // In 32 bits, this count of bits would wrap around to 8.
  CHECK_FAILS(FormatError, "does not take the 1 bytes",
              io::load_safetensors(in_memory(small_floats("F8_E4M3", (1U << 29U) + 1, "x"))));
}

TEST_CASE("every code of a small float has the value that ml_dtypes gives it") {
  // The CRC-32 of all the values as float32, with NaN as 0x7FC00000, from ml_dtypes 0.7.
  for (const auto& [dtype, bits, checksum] :
       std::vector<std::tuple<std::string, unsigned, uLong>>{{"F8_E4M3", 8, 0x2FDEE9AC},
                                                             {"F8_E5M2", 8, 0x3D83FD11},
                                                             {"F8_E4M3FNUZ", 8, 0xF2DFA052},
                                                             {"F8_E5M2FNUZ", 8, 0x09C70B84},
                                                             {"F8_E8M0", 8, 0x719979BA},
                                                             {"F6_E2M3", 6, 0x50F19834},
                                                             {"F6_E3M2", 6, 0xCE26BB00},
                                                             {"F4", 4, 0x866770B6}}) {
    const std::size_t codes = std::size_t{1} << bits;
    const std::size_t count = 70'144;  // Several blocks.
    std::string data(count * bits / 8, '\0');
    for (std::size_t bit = 0; bit < count * bits; ++bit) {
      const std::size_t is_set = (bit / bits % codes >> bit % bits) & 1U;
      data[bit / 8] =
          static_cast<char>(static_cast<unsigned char>(data[bit / 8]) | is_set << bit % 8);
    }
    const auto file =
        io::load_safetensors(in_memory(small_floats(dtype, count, data)), {.cast_dtypes = true});
    const auto values = file.tensors.at("value").as<Floats<dynamic>>();
    INFO(dtype);
    CHECK(crc32_z(0, reinterpret_cast<const Bytef*>(values.values().last(codes).data()),
                  4 * codes) == checksum);
  }
}

TEST_CASE("a header that breaks the format is refused") {
  const auto entry = [](const char* shape, const char* offsets) {
    return fmt::format(R"({{"dtype":"U8","shape":{},"data_offsets":{}}})", shape, offsets);
  };
  const auto one = [&](const char* shape, const char* offsets) {
    return R"({"a":)" + entry(shape, offsets) + "}";
  };
  const auto two = [&](const char* name, const char* offsets) {
    return fmt::format(R"({{"a":{},"{}":{}}})", entry("[1]", "[0,1]"), name, entry("[1]", offsets));
  };
  CHECK(read(two("b", "[1,2]"), "xy").tensors.size() == 2);
  CHECK(read(R"({"a":{"note":[{"x":null}],"dtype":"U8","shape":[],"data_offsets":[0,1]}})", "x")
            .tensors.size() == 1);
  CHECK_FAILS(FormatError, "it comes twice", read(two("a", "[1,2]"), "xy"));
  CHECK_FAILS(FormatError, "\"b\" should begin here", read(two("b", "[0,1]"), "x"));
  CHECK_FAILS(FormatError, "\"b\" should begin here", read(two("b", "[2,3]"), "xyz"));
  CHECK_FAILS(FormatError, "it goes on after the end", read(one("[1]", "[0,1]"), "xy"));
  CHECK_FAILS(FormatError, "the data lacks 999999999999 bytes",
              read(one("[1000000000000]", "[0,1000000000000]"), "x"));
  CHECK_FAILS(FormatError, "does not take the 0 bytes",
              read(one("[4294967296,4294967296]", "[0,0]")));
  CHECK_FAILS(FormatError, "shape must be a list of whole numbers",
              read(one("[-1]", "[0,1]"), "x"));
  CHECK_FAILS(FormatError, "not valid JSON", read(R"({"a":})"));
  CHECK_FAILS(FormatError, "nested past the limit of 32",
              read(R"({"a":{"b":)" + std::string(100'000, '[')));
  CHECK_FAILS(FormatError, "(Limits::max_header_bytes)",
              io::load_safetensors(in_memory(std::string(8, '\x7F') + "{}")));
  CHECK_FAILS(FormatError, "no tensor has the dtype of \"a\", \"F8_E4M3\"",
              read(R"({"a":{"dtype":"F8_E4M3","shape":[1],"data_offsets":[0,1]}})", "x"));
  Floats<> x;
  CHECK_FAILS(FormatError, "its format version is \"3\", and this tfdsl reads up to 2",
              io::load(in_memory(safetensors(R"({"__metadata__":{"tfdsl.version":"3"}})")), x));
}

}  // namespace
}  // namespace checkpoints
