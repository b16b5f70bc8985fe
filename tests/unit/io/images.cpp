#include "files.hpp"

namespace {

/// The colours at the centres of the quarters of a 32 by 16 picture.
auto quarters_of(const std::string& name) {
  const auto image = io::load_image(own_file(name));
  REQUIRE(image.dims() == std::array<Index, 3>{16, 32, 3});
  return cast<float>(
             strided_slice(image, Slice{.begin = 4, .step = 8}, Slice{.begin = 8, .step = 16})) /
         255;
}

}  // namespace

TEST_CASE("a picture reads the same however it is stored or turned") {
  const std::vector<double> red_green_blue_white{1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1};
  for (const char* name : {"quarters.png", "quarters_palette.png", "quarters_turned.png"}) {
    check_close(quarters_of(name), red_green_blue_white, 0);
  }
  for (const char* name : {"quarters.jpg", "quarters_cmyk.jpg", "quarters_turned.jpg"}) {
    check_close(quarters_of(name), red_green_blue_white, 1.1 / 255);
  }
  check_close(io::load_image<1>(own_file("deep.png")), {0, 100, 255}, 0);
  CHECK(io::load_image<1>(own_file("quarters.png")).at(0, 0, 0) == 76);  // 0.299 of 255
}

TEST_CASE("a picture that is too large, cut short or of another format is refused") {
  for (const char* name : {"quarters.png", "quarters.jpg"}) {
    CHECK_FAILS(FormatError, "its 32 by 16 pixels are past the limit of 511",
                io::load_image(own_file(name), {.max_image_pixels = 511}));
    const std::string whole = content_of(own_file(name));
    CHECK_FAILS(FormatError, "it is truncated",
                io::load_image(in_memory(whole.substr(0, whole.size() - 20))));
  }
  const std::string header = content_of(own_file("quarters.png")).substr(0, 33);
  CHECK_FAILS(FormatError, "truncated within a chunk",
              io::load_image(in_memory(header + "@@@@eXIfMM")));
  CHECK_FAILS(FormatError, "not a JPEG or PNG image: it begins with 47 49 46 38",
              io::load_image(in_memory("GIF89a")));
}

TEST_CASE("a text reads the same with any mark, encoding and line ends") {
  for (const std::string& bytes : {"é\n\nb\n"s, "\uFEFFé\r\n\r\nb\r\n"s, "é\r\rb\r"s,
                                   gzipped("é\n\nb\n"), "\xFF\xFE\xE9\0\n\0\n\0b\0\n\0"s}) {
    CHECK(io::load_text(in_memory(bytes)) == "é\n\nb\n");
  }
  CHECK(io::load_text(in_memory("\xE9"), {.encoding = "windows-1252"}) == "é");
  CHECK_FAILS(FormatError, "line 2: it is not UTF-8 text", io::load_text(in_memory("a\n\xE9 b")));
}
