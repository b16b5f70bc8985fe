// The tfdsl side of scripts/interop, as a library that test_interop.py loads.

#include <cstdio>
#include <exception>
#include <filesystem>
#include <tfdsl/io.hpp>

#include "graphs.hpp"

using namespace tfdsl;
using Path = std::filesystem::path;

namespace {

/// Reads a file of the real tools, and writes what it holds again.
void rewrite(const Path& from, const Path& to) {
  const std::string name = from.filename().string();
  const auto message = [&]<class X>(std::type_identity<X>) {
    io::save_proto(to, io::load_proto<X>(from));
  };
  if (name.ends_with(".npy")) io::save_npy(to, io::load_npy(from));
  if (name.ends_with(".npz")) {
    io::save_npz(to, io::load_npz(from), {.compress = name == "compressed.npz"});
  }
  if (name.starts_with("tensor_")) message(std::type_identity<AnyTensor>{});
  if (name.starts_with("shape_")) message(std::type_identity<PartialShape>{});
  if (name.starts_with("attr_")) message(std::type_identity<io::AttrValue>{});
  if (name == "sequence_example.pb") message(std::type_identity<io::SequenceExample>{});
  if (name.ends_with(".safetensors")) {
    const auto [tensors, metadata] = io::load_safetensors(from);
    io::save(to, tensors, {.metadata = metadata});
  }
  if (name.starts_with("examples.tfrecord")) {
    const auto packed = name.ends_with(".gz") ? io::Compression::gzip : io::Compression::zlib;
    io::RecordWriter writer(to, name.ends_with(".tfrecord") ? io::Compression::none : packed);
    for (const io::Record& record : io::read_records(from)) {
      writer.write(io::to_proto(io::from_proto<io::Example>(record)));
    }
    writer.close();
  }
}

void write_run(const Path& folder) {
  const auto images = random_normal<double, Shape<2, 40, 50, 3>>();
  io::save_npz(folder / "images.npz",
               {{"images", images}, {"words", constant<std::string, Shape<2>>({"é", "longer"})}});
  io::save_npz(folder / "nothing.npz", {});
  const io::SummaryWriter log(folder / "run");
  for (int step = 0; step < 4; ++step) log.scalar("loss", step, step);
  log.restart_from(2);
  log.scalar("loss", -2, 2);
  log.histogram("spread", images, 2);
  log.text("note", "<b>*not* markup</b> ``` é", 2);
  const auto add_images = [&]<class T>(std::type_identity<T>) {
    log.images(fmt::format("signed_{}", data_type<T>), cast<T>(images), 2);
    log.images(fmt::format("positive_{}", data_type<T>), cast<T>(abs(images)), 2);
  };
  for (const DataType dtype : from_tensor_types<float, double, float16>()) {
    visit<float, double, float16>(add_images, dtype);
  }
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): Python calls these

extern "C" int write_files(const char* originals, const char* folder) try {
  for (const auto& entry : std::filesystem::directory_iterator(originals)) {
    rewrite(entry.path(), folder / entry.path().filename());
  }
  write_run(folder);
  write_graphs(Path(folder) / "graphs");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

/// The same tensor, back again.
extern "C" DLManagedTensor* through_dlpack(DLManagedTensor* given) {
  return io::to_dlpack(io::from_dlpack<Tensor<float, Shape<dynamic, dynamic>>>(given));
}

// NOLINTEND(misc-use-internal-linkage)
