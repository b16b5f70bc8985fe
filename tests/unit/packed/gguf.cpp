#include "../io/files.hpp"
#include "formats.hpp"

namespace gguf_files {
namespace {

using detail::packed;
using Names = std::vector<std::string>;

std::string counted(const std::string& text) { return packed(std::uint64_t{text.size()}) + text; }

std::string start(std::uint64_t tensors, std::uint64_t entries) {
  return "GGUF" + packed(3U, tensors, entries);
}

/// A file with one row, named "value", as the specification lays it out.
std::string one_row(std::uint32_t type, std::uint64_t depth, const std::string& bytes) {
  std::string file = start(1, 0) + counted("value") + packed(1U, depth, type, std::uint64_t{0});
  file.resize(64);
  return file + bytes;
}

std::vector<double> row_of(const std::string& file) {
  Floats<dynamic> row;
  io::load(in_memory(file), row, {.cast_dtypes = true});
  return doubles(row);
}

/// Zeros, but for some bytes.
std::string with_bytes(std::size_t size, const std::map<std::size_t, int>& some) {
  std::string bytes(size, '\0');
  for (const auto& [at, value] : some) bytes[at] = static_cast<char>(value);
  return bytes;
}

TEST_CASE("each kind of block is read as it is defined") {
  // The float16 0x4000 is 2, and 0x3C00 is 1.
  auto row = row_of(one_row(8, 32, with_bytes(34, {{1, 0x40}, {2, 0x80}, {33, 5}})));
  CHECK(std::array{row[0], row[1], row[31]} == std::array<double, 3>{-256, 0, 10});
  row = row_of(one_row(2, 32, with_bytes(18, {{1, 0x40}, {3, 0xF9}})));
  CHECK(std::array{row[0], row[1], row[17]} == std::array<double, 3>{-16, 2, 14});
  row = row_of(one_row(6, 32, with_bytes(22, {{1, 0x40}, {4, 0x02}, {7, 0xF9}})));
  CHECK(std::array{row[0], row[1], row[17]} == std::array<double, 3>{-32, -14, 30});

  // Group 1 has the scale 3 and the minimum 5, and group 5 has 16 + 2 and 32 + 7.
  const std::map<std::size_t, int> groups{{1, 0x40}, {3, 0x3C}, {5, 0x43}, {9, 0x85}, {13, 0x72}};
  auto some = groups;
  some.insert({{16 + 4, 0xA0}, {16 + 64 + 4, 0x10}});
  row = row_of(one_row(12, 256, with_bytes(144, some)));
  CHECK(std::array{row[4], row[32], row[36], row[164]} == std::array<double, 4>{0, -5, 55, -3});
  some = groups;
  some.insert({{16 + 4, 0x20}, {48 + 4, 0xA0}, {48 + 64 + 4, 0x10}});
  row = row_of(one_row(13, 256, with_bytes(176, some)));
  CHECK(std::array{row[36], row[164]} == std::array<double, 2>{55, 2 * 18 * 17 - 39});
  row = row_of(one_row(
      14, 256,
      with_bytes(210, {{209, 0x40}, {192 + 14, 0xFD}, {64 + 33, 0x50}, {128 + 32 + 1, 0x80}})));
  CHECK(std::array{row[0], row[224], row[225]} == std::array<double, 3>{0, 192, -30});
}

struct Parts {
  Packed<Q4_0, nn::Dense<float, 32, 3>> small;
  Packed<Q8_0, nn::Embedding<float, 5, 64>> table;
  Packed<bfloat16, nn::Conv1d<float, 2, 3, 2>> conv;
  nn::Dense<float, 3, 3> plain;
  TFDSL_FIELDS(Parts, small, table, conv, plain);
};

TEST_CASE("a model and its metadata come back from GGUF exactly") {
  const Scratch folder;
  const auto path = folder.path / "model.gguf";
  const Parts model;
  // [gguf]
  io::save_gguf(path, model, {.metadata = {{"parts.layers", std::uint32_t{4}}}});
  const auto layers = io::load_gguf_metadata(path).get<Index>("parts.layers");
  const auto loaded = io::load_new<Parts>(path);
  // [/gguf]
  CHECK(layers == 4);
  CHECK((io::to_safetensors(loaded) == io::to_safetensors(model)));

  const io::GgufMetadata metadata{{"a", std::int8_t{-3}},
                                  {"b", 0.5F},
                                  {"c", true},
                                  {"d", "é\0"s},
                                  {"e", 0.1},
                                  {"f", Names{"x", ""}},
                                  {"g", std::vector<bool>{false, true}},
                                  {"h", ~std::uint64_t{0}}};
  io::save_gguf(path, std::tuple(), {.metadata = metadata});
  CHECK((io::load_gguf_metadata(path) == metadata));
  CHECK(metadata.get<double>("b") == 0.5);
  CHECK(metadata.get("z", 7) == 7);
  CHECK_FAILS(FormatError, R"("h" holds uint64, which cannot be taken as int64)",
              metadata.get<Index>("h"));
  CHECK_FAILS(FormatError, R"(has no "z")", metadata.get<bool>("z"));
}

TEST_CASE("a matrix that is packed by itself keeps its axes, with or without its Packed") {
  const auto matrix = counting<float, Shape<32, 32>>();
  const File file("");
  io::save_gguf(file.path, matrix);
  CHECK((doubles(*io::load_new<Packed<float, Floats<32, 32>>>(file.path)) == doubles(matrix)));
  io::save_gguf(file.path, pack<float>(matrix));
  CHECK((doubles(io::load_new<Floats<32, 32>>(file.path)) == doubles(matrix)));
}

struct Cube {
  Floats<2, 64, 32> value;
  TFDSL_FIELDS(Cube, value);
  static constexpr std::array table_fields{"value"};
};

TEST_CASE("rows that do not make a field's channels are refused") {
  const auto file_of = [](const std::string& note, const Names& names,
                          const std::vector<std::uint64_t>& sizes) {
    std::string file = start(names.size(), note.empty() ? 0 : 1);
    if (!note.empty()) file += counted("tfdsl.packed.value") + packed(8U) + counted(note);
    for (std::uint64_t offset = 0; const std::string& name : names) {
      file += counted(name) + packed(static_cast<std::uint32_t>(sizes.size()));
      for (const std::uint64_t size : sizes) file += packed(size);
      file += packed(8U, std::exchange(offset, 4352));
    }
    return file + std::string(9000, '\0');
  };
  const io::LoadOptions options{.cast_dtypes = true, .parts = {{"value", {"a", "b"}}}};
  CHECK_FAILS(FormatError, "do not make the sizes []",
              io::load_new<Floats<>>(in_memory(file_of("Q8_0", {"value"}, {4096})), options));
  CHECK_FAILS(FormatError, "do not make the sizes [8192]",
              io::load_new<Floats<8192>>(in_memory(file_of("", {"a", "b"}, {4096})), options));
  const std::string cube = file_of("", {"value"}, {32, 64, 2});
  CHECK_FAILS(FormatError, "do not make the sizes",
              io::load_new<Packed<Q8_0, Cube>>(in_memory(cube)));
  CHECK_NOTHROW(io::load_new<Cube>(in_memory(cube), options));
  CHECK(io::load_new<Floats<dynamic, dynamic>>(in_memory(file_of("", {"value"}, {0, 1ULL << 41U})),
                                               options)
            .size() == 0);
}

TEST_CASE("Int8 is written as Q8_0, or as floats if it does not fill the blocks") {
  using Layers = std::pair<nn::Dense<float, 64, 2>, nn::Dense<float, 5, 2>>;
  const Packed<Int8, Layers> model;
  const File file("");
  io::save_gguf(file.path, model);
  const auto loaded = io::load_new<Packed<AsStored, Layers>>(file.path);
  CHECK(formats_in(loaded) == Names{"0.weight: Q8_0", "1.weight: float32"});
  check_close(loaded->first.weight, doubles(model->first.weight), 2e-4);
  check_close(loaded->second.weight, doubles(model->second.weight), 0);
}

TEST_CASE("what GGUF cannot hold leaves the file as it was") {
  const File file("old");
  CHECK_FAILS(ValueError, "is bool [], which GGUF cannot hold",
              io::save_gguf(file.path, scalar(true)));
  CHECK_FAILS(ValueError, "past GGUF's limit of 63 bytes",
              io::save_gguf(file.path, scalar(1.0F),
                            {.rename = [](const std::string&) { return std::string(64, 'a'); }}));
  CHECK(content_of(file.path) == "old");
}

TEST_CASE("a bad GGUF file is refused by its cause, before anything large is allocated") {
  constexpr auto huge = std::uint64_t{1} << 62U;
  const auto entry = [](const std::string& value) { return start(0, 1) + counted("key") + value; };
  const std::string at_zero = packed(1U, std::uint64_t{2}, 0U, std::uint64_t{0});
  const std::pair<std::string, const char*> cases[] = {
      {one_row(10, 256, std::string(84, 'x')),
       R"("value" is Q2_K, and of the quantized types tfdsl reads only)"},
      {one_row(99, 1, ""), "has the unknown type 99"},
      {one_row(8, 33, std::string(68, 'x')), "do not fill the blocks of Q8_0"},
      {one_row(8, 32, std::string(30, 'x')), "the data lacks 4 bytes"},
      {one_row(0, huge, ""), "past the limit of 2^42 elements"},
      {start(1, 0) + counted("value") + packed(5U, huge, huge), "has 5 axes"},
      {start(2, 0) + counted("a") + at_zero + counted("b") + at_zero + std::string(64, '\0'),
       "overlaps another"},
      {start(2, 0) + counted("a") + at_zero + counted("a") + at_zero, "two tensors named"},
      {"GGUF" + packed(1U), "its version is 1"},
      {"GGUF" + packed(3U << 24U), "it is big-endian"},
      {start(huge, 0), "max_header_bytes"},
      {entry(packed(8U, std::uint64_t{9999})), "it is truncated"},
      {entry(packed(9U, 4U, huge)), "max_header_bytes"},
      {entry(packed(9U, 9U, huge)), "an array of arrays"},
      {entry(packed(13U, huge)), "the unknown type 13"},
      {start(0, 1) + counted("general.alignment") + packed(4U, 0U), "no power of two"}};
  for (const auto& [file, cause] : cases) CHECK_FAILS(FormatError, cause, row_of(file));
  CHECK_FAILS(FormatError, "it is not a GGUF file", io::load_gguf_metadata(in_memory("{}")));
}

}  // namespace
}  // namespace gguf_files
