#include <malloc.h>
#include <sys/resource.h>

#include "files.hpp"

// A sanitizer's own memory would be counted.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

namespace {

/// Whether `work`, in a process of its own, raises the peak of resident memory by at most this.
bool takes_at_most(double bytes, const auto& work) {
  const auto peak = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return 1024 * static_cast<double>(usage.ru_maxrss);
  };
  // Memory that earlier tests have freed would be used again unseen.
  release_cached_memory();
  malloc_trim(0);
  return succeeds(in_child([&] {
    const double before = peak();
    work();
    return peak() - before <= bytes;
  }));
}

}  // namespace

TEST_CASE("loading takes at most 1.1 times the file's size, in either layout") {
  struct Wide {
    Floats<2048, 8192> weight;
    TFDSL_FIELDS(Wide, weight);
  } wide;
  nn::Dense<float, dynamic, dynamic> layer(0, 0);
  const File file("");
  io::save(file.path, wide);
  const auto size = static_cast<double>(file_size(file.path));
  CHECK(takes_at_most(1.1 * size, [&] { io::load(file.path, wide); }));
  CHECK(takes_at_most(1.1 * size, [&] { io::load(file.path, layer, {.allow_missing = true}); }));
  CHECK(!takes_at_most(0.9 * size, [&] { io::load_safetensors(file.path); }));
  io::save(file.path, io::NamedTensors{{"weight", wide.weight}});
  CHECK(takes_at_most(1.1 * size, [&] {
    io::load(file.path, layer, {.layout = io::KernelLayout::pytorch, .allow_missing = true});
  }));
}

TEST_CASE("load_new takes at most 1.1 times the weights, and nothing for those that it maps") {
  using Layer = nn::Dense<float, dynamic, dynamic, nn::NoBias>;
  constexpr double size = 2048.0 * 8192 * sizeof(float);
  const File file("");
  io::save(file.path, {{"weight", Tensor<bfloat16, Shape<8192, 2048>>()}});
  const auto load = [&](io::KernelLayout layout) {
    std::ignore =
        io::load_new<Layer>(file.path, {.layout = layout, .cast_dtypes = true}, 2048, 8192);
  };
  CHECK(takes_at_most(1.1 * size, [&] { load(io::KernelLayout::pytorch); }));
  io::save(file.path, {{"weight", Floats<2048, 8192>()}});
  CHECK(takes_at_most(0.1 * size, [&] { load(io::KernelLayout::tensorflow); }));
}

TEST_CASE("reading a CSV file takes the memory of the result and a few megabytes") {
  constexpr int rows = 800'000;
  const Scratch folder;
  const auto write = [&](const char* name, const char* mode) {
    gzFile out = gzopen((folder.path / name).c_str(), mode);
    gzputs(out, "city,note,price\n");
    for (int i = 0; i < rows; ++i)
      gzputs(out, "\"K\xF6ln\",\"a note that nobody asks for, of some length\",1.25\n");
    gzclose(out);
  };
  write("plain", "wT");
  write("packed", "w1");
  for (const char* name : {"plain", "packed"}) {
    CHECK(takes_at_most(rows * (sizeof(std::string) + sizeof(double)) + 12e6, [&] {
      io::load_csv(folder.path / name, {.encoding = "windows-1252"},
                   io::CsvColumn<std::string>{"city"}, io::CsvColumn<double>{"price"});
    }));
  }
}

TEST_CASE("reading records takes constant memory") {
  const File file("");
  io::RecordWriter writer(file.path, io::Compression::gzip);
  for (int i = 0; i < 10'000; ++i) writer.write(std::string(10'000, 'x'));
  writer.close();
  CHECK(takes_at_most(4e6, [&] {
    for (auto records = io::read_records(file.path); records.next();) {
    }
  }));
}

#endif
