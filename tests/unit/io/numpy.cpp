#include "files.hpp"

namespace {

std::string npy_file(const std::string& literal, const std::string& data = "") {
  return "\x93NUMPY\1\0"s + static_cast<char>(literal.size()) + '\0' + literal + data;
}

AnyTensor npy_of(const std::string& descr, const std::string& shape, const std::string& data = "",
                 const char* fortran = "False") {
  return io::load_npy(in_memory(npy_file(
      fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}}}", descr, fortran, shape),
      data)));
}

}  // namespace

TEST_CASE("a .npy file is written byte for byte as NumPy writes it") {
  const Scratch folder;
  for (const char* name : {"float16", "float32", "complex128", "int8", "uint64", "bool", "scalar",
                           "vector", "empty"}) {
    const auto real = real_file(name + ".npy"s);
    io::save_npy(folder.path / "x.npy", io::load_npy(real));
    CHECK(content_of(folder.path / "x.npy") == content_of(real));
  }
}

TEST_CASE("a Fortran-order .npy file is the same matrix") {
  CHECK(text(npy_of("'|u1'", "(2, 3)", "\1\4\2\5\3\6", "True")) == "[[1, 2, 3], [4, 5, 6]]");
  // More elements than are reordered at a time.
  const auto big = counting<float, Shape<130, 101>>();
  const std::string columns(detail::text_of(TensorData(transpose(big)).encode()));
  CHECK(is_identical(npy_of("'<f4'", "(130, 101)", columns, "True"), big));
}

TEST_CASE("a transposed or broadcast tensor is saved as its logical values") {
  const File file("");
  io::save_npy(file.path, transpose(counting<int, Shape<2, 3>>()));
  CHECK(text(io::load_npy<Tensor<int, Shape<3, batch>>>(file.path)) == "[[0, 3], [1, 4], [2, 5]]");
  io::save(file.path, broadcast_to<Shape<2, 2>>(vector_of({7, 8})));
  CHECK(text(io::load_safetensors(file.path).tensors.at("value")) == "[[7, 8], [7, 8]]");
}

TEST_CASE("headers of other writers, and strings, are read") {
  CHECK(text(io::load_npy(in_memory(npy_file(
            R"({"shape":(2L,),"fortran_order":False,"descr":"u1"})", "\1\2")))) == "[1, 2]");
  CHECK(text(npy_of("'|b1'", "(2,)", "\0\7"s)) == "[false, true]");
  CHECK(npy_of("'<U2'", "(2,)", "\xE9\0\0\0\0\0\0\0a\0\0\0b\0\0\0"s)
            .data<std::string>()
            .to_vector() == std::vector{"é"s, "ab"s});
  const File file("");
  const auto words = vector_of({""s, "a\0b"s, "longer"s});
  io::save_npy(file.path, words);
  CHECK(is_identical(io::load_npy(File(gzipped(content_of(file.path))).path), words));
  CHECK_FAILS(ValueError, "would drop the zero byte", io::save_npy(file.path, scalar("a\0"s)));
  CHECK(is_identical(io::load_npy(file.path), words));
}

TEST_CASE("a .npy file that no tensor can hold is refused with the cause") {
  CHECK_FAILS(FormatError, "pickled Python objects", npy_of("'|O'", "(1,)"));
  CHECK_FAILS(FormatError, "records with named fields", npy_of("[('a', '<f4')]", "(1,)"));
  CHECK_FAILS(FormatError, "no tensor has its dtype, \"<M8[ns]\"", npy_of("'<M8[ns]'", "(1,)"));
  CHECK_FAILS(FormatError, "rank is past the limit of 8", npy_of("'<f4'", "(1,1,1,1,1,1,1,1,1)"));
  CHECK_FAILS(FormatError, "should have a size here", npy_of("'<f4'", "(-1,)"));
  CHECK_FAILS(FormatError, past_usual_limit, npy_of("'<f4'", "(0, 4611686018427387904)"));
  CHECK_FAILS(FormatError, "needs 1000000000 bytes, but it can hold only 0",
              npy_of("'<f4'", "(250000000,)"));
  CHECK_FAILS(FormatError, "(Limits::max_header_bytes)",
              io::load_npy(in_memory("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s)));
  CHECK_FAILS(FormatError, "expected float32 [?, 3], found float64 [2, 3]",
              io::load_npy<Floats<batch, 3>>(real_file("float64.npy")));
}

TEST_CASE("an .npz file keeps its arrays, stored or compressed") {
  const File file("");
  const io::NamedTensors arrays{{"größe/x", zeros<double, Shape<300, 300>>()},
                                {"flag", scalar(true)},
                                {"none", zeros<int, Shape<0>>()}};
  for (const bool compress : {false, true}) {
    io::save_npz(file.path, arrays, {.compress = compress});
    CHECK((file_size(file.path) < 3000) == compress);
    const io::NamedTensors back = io::load_npz(file.path);
    CHECK(back.size() == arrays.size());
    for (const auto& entry : arrays) CHECK(is_identical(back.at(entry.first), entry.second));
  }
  CHECK_FAILS(FormatError, "past the limit of 700000 bytes",
              io::load_npz(file.path, {.max_bytes = 700'000}));
  CHECK_FAILS(ValueError, "\"half\": NumPy has no bfloat16",
              io::save_npz(file.path, {{"half", scalar(bfloat16(1))}}));
  CHECK(io::load_npz(file.path).size() == arrays.size());
  CHECK(io::load_npz(file.path, {"flag"s}).size() == 1);
  CHECK_FAILS(FormatError, "it has no \"flog\"", io::load_npz(file.path, {"flag"s, "flog"s}));
  io::save_npz(file.path, {});
  CHECK(io::load_npz(file.path).empty());
}

TEST_CASE("a changed element of an .npz file fails its checksum") {
  std::string bytes = content_of(real_file("stored.npz"));
  bytes[1000] ^= 1;
  CHECK_FAILS(FormatError, "checksum is wrong (at byte 1728 of \"layer/steps.npy\")",
              io::load_npz(in_memory(bytes)));
}
