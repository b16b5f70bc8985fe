// What each system's files must do.

#include <chrono>
#include <future>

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
#ifndef __EMSCRIPTEN__
  std::ignore = file.folder.with(".file.0.partial", "half");
#endif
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
  CHECK(file.folder.file_count() == 1);
}

TEST_CASE("a reader finds a whole file while another thread saves it") {
  const File file("");
  const auto save = [&](int number) {
    io::save(file.path, Weights{fill<float, Shape<100'000>>(static_cast<float>(number))});
  };
  save(0);
  auto saving = std::async(std::launch::async, [&] {
    for (int number = 1; number <= 40; ++number) save(number);
  });
  Weights read;
  do {
    io::load(file.path, read);
    CHECK(read.values.at(0) == read.values.at(99'999));
  } while (saving.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready);
  saving.get();
  CHECK(file.folder.file_count() == 1);
}

TEST_CASE("a limit may be past what a 32-bit program can address") {
  const std::string cell(std::size_t{3} << 20U, 'x');
  const auto [cells] = io::load_csv(in_memory("x\n" + cell + "\n"),
                                    {.limits = {.max_record_bytes = std::uint64_t{4} << 30U}},
                                    io::CsvColumn<std::string>{"x"});
  CHECK(cells.at(0).size() == cell.size());
}

}  // namespace
}  // namespace paths
