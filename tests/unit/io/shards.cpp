#include "files.hpp"

namespace shards {
namespace {

using Pair = std::pair<Floats<2>, Floats<2>>;

std::string index_of(std::string_view first, std::string_view second) {
  return fmt::format(
      R"({{"metadata": {{"total_size": 16}}, "weight_map": {{"0": "{}", "1": "{}"}}}})", first,
      second);
}

struct Sharded : Scratch {
  Sharded() {
    io::save(path / "a", {{"0", vector_of({1.0F, 2.0F})}});
    io::save(path / "b", {{"1", vector_of({3.0F, 4.0F})}});
  }

  [[nodiscard]] std::string loaded_by(const std::string& index) const {
    return text(io::load_new<Pair>(with("index", index)).second);
  }
};

TEST_CASE("shards load by their index, all or nothing") {
  const Sharded folder;
  CHECK(folder.loaded_by(index_of("a", "b")) == "[3, 4]");
  CHECK(folder.loaded_by("\xEF\xBB\xBF\r\n" + index_of("a", "b")) == "[3, 4]");

  Pair model;
  const auto load = [&](const char* second) {
    io::load(folder.with("index", index_of("a", second)), model);
  };
  CHECK_FAILS(FileError, detail::path_text(folder.path / "c") + ": cannot open it", load("c"));
  CHECK_FAILS(FormatError, R"(it puts "1" in "a", which does not hold it)", load("a"));
  CHECK_FAILS(FormatError, "not a safetensors file", load("index"));
  resize_file(folder.path / "b", file_size(folder.path / "b") - 1);
  CHECK_FAILS(FormatError, detail::path_text(folder.path / "b") + ": it is truncated", load("b"));
  io::save(folder.path / "b", {{"1", vector_of({3.0F, 4.0F})}, {"2", scalar(1)}});
  CHECK_FAILS(FormatError, R"("2" is in the file, but unused)", load("b"));
  CHECK(text(model.first) == "[0, 0]");
}

TEST_CASE("a shard's name cannot lead out of its folder") {
  const Sharded folder;
  const std::string around = "../" + folder.path.filename().string() + "/b";
  for (const std::string& name :
       {around, (folder.path / "b").generic_string(), ".."s, ""s, "b\\u0000"s, R"(..\\b)"s}) {
    CHECK_FAILS(FormatError, "is not the plain name of a file",
                folder.loaded_by(index_of("a", name)));
  }
}

#ifdef __linux__
TEST_CASE("a folder is read as Hugging Face lays it out, with links to blobs") {
  const Sharded blobs;
  const Scratch snapshot;
  const auto loaded = [&] { return text(io::load_new<Pair>(snapshot.path).first); };
  CHECK_FAILS(FileError, "a directory with none of model.safetensors, ", loaded());
  create_symlink(blobs.path / "a", snapshot.path / "one");
  create_symlink(blobs.path / "b", snapshot.path / "two");
  create_symlink(blobs.with("index", index_of("one", "two")),
                 snapshot.path / "model.safetensors.index.json");
  CHECK(loaded() == "[1, 2]");
  io::save(snapshot.path / "model.safetensors", Pair());
  CHECK(loaded() == "[0, 0]");
}
#endif

TEST_CASE("what is no index, or is past the limits, is refused") {
  const Sharded folder;
  CHECK_FAILS(FormatError, R"(no object "weight_map")", folder.loaded_by(R"({"vocab_size": 3})"));
  CHECK_FAILS(FormatError, R"(the shard of "0" is not a string)",
              folder.loaded_by(R"({"weight_map": {"0": 1}})"));
  CHECK_FAILS(FormatError, R"(it has "0" twice)",
              folder.loaded_by(R"({"weight_map": {"0": "a", "0": "b"}})"));
  CHECK_FAILS(FormatError, "nests more than 32",
              folder.loaded_by("{\"a\": " + std::string(99, '[')));
  const std::string index = index_of("a", "b");
  CHECK_FAILS(FormatError, "must be given by its path", io::load_new<Pair>(in_memory(index)));
  CHECK_FAILS(FormatError, "the index is past the limit of 9 bytes",
              io::load_new<Pair>(in_memory(index), {.limits = {.max_header_bytes = 9}}));
  io::save(folder.path / "a", Pair());
  io::save(folder.path / "b", Pair(), {.layout = io::KernelLayout::pytorch});
  CHECK_FAILS(FormatError, R"(its shards disagree on "tfdsl.layout")", folder.loaded_by(index));
}

}  // namespace
}  // namespace shards
