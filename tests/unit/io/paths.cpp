// What each system's files must do.

#include "files.hpp"

namespace paths {
namespace {

struct Weights {
  Floats<100'000> values;
  TFDSL_FIELDS(Weights, values);
};

TEST_CASE("a path may be in any script") {
  const Scratch folder;
  const auto inner = folder.path / u8"模型 Ωμέγα 😀";
  create_directory(inner);
  io::save(inner / "model.safetensors", Weights{counting<float, Shape<100'000>>()});
  CHECK(io::load_new<Weights>(inner).values.at(99'999) == 99'999);
  io::save_npy(inner / u8"данные.npy", scalar(3.0F));
  CHECK(exists(inner / u8"данные.npy"));
  CHECK_FAILS(FileError, "нет.npy: cannot open it: No such file or directory",
              io::load_npy(inner / u8"нет.npy"));
}

TEST_CASE("two writers of one file keep apart, and remove what a killed one left") {
  const File file("old");
  const auto stale = file.folder.with(".file.0.partial", "half");
  {
    io::RecordWriter first(file.path);
    io::RecordWriter second(file.path);
    first.write("first");
    second.write("second");
    CHECK((file.folder.file_count() == 3 && content_of(file.path) == "old"));
    second.close();
    CHECK((*io::read_records(file.path).begin()).bytes == "second");
    first.close();
  }
  CHECK((*io::read_records(file.path).begin()).bytes == "first");
  CHECK((file.folder.file_count() == 1 && !exists(stale)));
}

}  // namespace
}  // namespace paths
