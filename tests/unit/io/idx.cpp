#include "files.hpp"

namespace {

using Bytes = Tensor<std::uint8_t, Shape<batch, 3>>;

std::string two_rows() { return "\0\0\x08\x02\0\0\0\x02\0\0\0\x03"s + "\1\2\3\4\5\xFF"; }

template <class... Xs>
concept Loadable = requires { io::load_idx<Xs...>("a", "b"); };

AnyTensor load(const std::string& content) { return io::load_idx(File(content).path); }

}  // namespace

TEST_CASE("an IDX file reads the same plain, gzipped, and gzipped in parts") {
  const std::string plain = two_rows();
  for (const auto& content :
       {plain, gzipped(plain), gzipped(plain.substr(0, 7)) + gzipped(plain.substr(7))}) {
    CHECK(text(io::load_idx<Bytes>(File(content).path)) == "[[1, 2, 3], [4, 5, 255]]");
  }
}

TEST_CASE("several files are read into a List") {
  const File file(two_rows());
  using Fixed = Tensor<std::uint8_t, Shape<2, 3>>;
  const auto [open, fixed] = io::load_idx<Bytes, Fixed>(file.path, file.path.u8string());
  CHECK((open.at(1, 2) == 255 && has_type<Fixed>(fixed)));
  STATIC_REQUIRE(Loadable<Bytes, Floats<>> && !Loadable<Bytes, Tensor<bool, Shape<>>>);
}

TEST_CASE("every IDX dtype is big-endian") {
  CHECK(load("\0\0\x09\0\xFE"s).as<Tensor<std::int8_t, Shape<>>>().item() == -2);
  CHECK(load("\0\0\x0B\0\x01\x02"s).as<Tensor<std::int16_t, Shape<>>>().item() == 258);
  CHECK(load("\0\0\x0C\0\xFF\xFF\xFF\xFE"s).as<Tensor<int, Shape<>>>().item() == -2);
  CHECK(load("\0\0\x0D\0\x3F\xC0\0\0"s).as<Floats<>>().item() == 1.5F);
  CHECK(load("\0\0\x0E\0\xC0\x04\0\0\0\0\0\0"s).as<Doubles<>>().item() == -2.5);
  CHECK(load("\0\0\x08\x01\0\0\0\0"s).size() == 0);
}

TEST_CASE("a file that cannot be opened is named") {
  CHECK_FAILS(FileError, "load_idx: no/such.idx: cannot open it: No such file",
              io::load_idx("no/such.idx"));
  CHECK_FAILS(FormatError, "it is a directory", io::load_idx("."));
}

TEST_CASE("a file cut short anywhere is refused as truncated") {
  for (const auto& whole : {two_rows(), gzipped(two_rows())}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      INFO(size);
      CHECK_FAILS(FormatError, "truncated", load(whole.substr(0, size)));
    }
  }
}

TEST_CASE("damaged and foreign files are refused") {
  std::string damaged = gzipped(two_rows());
  damaged[damaged.size() - 6] ^= 1;
  CHECK_FAILS(FormatError, "incorrect data check", load(damaged));
  CHECK_FAILS(FormatError, "it goes on after the end of its data (at byte 18)",
              load(two_rows() + "x"));
  CHECK_FAILS(FormatError, "not an IDX file: it begins with 3c 68 74 6d", load("<html>"));
  CHECK_FAILS(FormatError, "expected uint8 [?, 3], found uint8 [1]",
              io::load_idx<Bytes>(File("\0\0\x08\x01\0\0\0\x01x"s).path));
  CHECK_FAILS(FormatError, "expected float32 [2, 3], found uint8",
              io::load_idx<Floats<2, 3>>(File(two_rows()).path));
}

TEST_CASE("a header past a limit is refused before anything is allocated") {
  CHECK_FAILS(FormatError, "rank is past the limit of 8", load("\0\0\x08\x09"s));
  CHECK_FAILS(FormatError, past_usual_limit, load("\0\0\x08\x03"s + std::string(12, '\xFF')));
  CHECK_FAILS(FormatError, "needs 1073741823 bytes, but it can hold only",
              load(gzipped("\0\0\x08\x01\x3F\xFF\xFF\xFF"s)));
  CHECK_FAILS(FormatError, "past the limit of 5 bytes",
              io::load_idx(File(two_rows()).path, {.max_bytes = 5}));
}
