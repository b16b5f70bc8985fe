// What every writer keeps to: its file loads.

#include "files.hpp"

namespace writers {
namespace {

TEST_CASE("a checkpoint of 240,000 tensors loads") {
  struct Many {
    std::vector<Floats<>> coefficients_of_the_model;
    TFDSL_FIELDS(Many, coefficients_of_the_model);
  } many{std::vector(240'000, scalar(2.0F))};
  const auto bytes = io::to_safetensors(many);
  many.coefficients_of_the_model.back() = scalar(0.0F);
  io::load(bytes, many);
  CHECK(many.coefficients_of_the_model.back().item() == 2);
}

TEST_CASE("what would not load under the limits is refused when saving") {
  const File file("old");
  const auto x = zeros<float, Shape<100>>();
  const io::Limits tight{.max_bytes = 500, .max_header_bytes = 64, .max_record_bytes = 3};
  CHECK_FAILS(ValueError, "the header of 1 tensors takes",
              io::save(file.path, x, {.limits = tight}));
  CHECK_FAILS(ValueError, "(Limits::max_header_bytes)",
              io::to_safetensors({{"a", x}}, {.limits = tight}));
  CHECK_FAILS(ValueError, "takes 528 bytes, and would not load under the limit of 500",
              io::save_npy(file.path, x, tight));
  CHECK_FAILS(ValueError, "(Limits::max_bytes)",
              io::save_npy(file.path, Tensor<std::string, Shape<100>>(), tight));
  CHECK_FAILS(ValueError, "\"b\": the content takes 1056 bytes",
              io::save_npz(file.path, {{"a", x}, {"b", x}}, {.limits = {.max_bytes = 1055}}));
  CHECK_FAILS(ValueError, "the directory of 1 arrays",
              io::save_npz(file.path, {{"a", scalar(1)}}, {.limits = tight}));
  CHECK_FAILS(ValueError, "would not be loaded", io::save_npz(file.path, {{"__MACOSX/a", x}}));
  CHECK((content_of(file.path) == "old" && file.folder.file_count() == 1));

  io::save_npz(file.path, {{"a", x}, {"b", x}}, {.limits = {.max_bytes = 1056}});
  CHECK(io::load_npz(file.path, {.max_bytes = 1056}).size() == 2);
  io::RecordWriter writer(file.path, io::Compression::none, tight);
  CHECK_FAILS(ValueError, "(Limits::max_record_bytes)", writer.write("four"));
  writer.write("one");
  writer.close();
  CHECK((*io::read_records(file.path, tight).begin()).bytes == "one");
}

}  // namespace
}  // namespace writers
