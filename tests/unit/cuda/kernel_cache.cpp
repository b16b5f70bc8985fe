// With the real NVRTC.

#include <sys/wait.h>
#include <unistd.h>

#include "beside.hpp"

namespace {

namespace fs = std::filesystem;
using detail::gpu::compile;
using detail::gpu::KernelCache;

const std::string doubling = R"(extern "C" __global__ void twice(float* x) { *x *= 2; })";

struct Folder {
  fs::path path = fs::temp_directory_path() / fmt::format("tfdsl kernels {}", getpid());
  KernelCache cache{path};

  Folder() = default;
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code error;
    remove_all(path, error);
  }

  [[nodiscard]] std::vector<fs::path> entries() const { return {fs::directory_iterator(path), {}}; }
};

std::string bytes_of(const fs::path& path) {
  std::string bytes(file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

}  // namespace

TEST_CASE("a kernel is compiled once for each source and architecture", "[.][no_gpu]") {
  const Folder folder;
  const std::string image = folder.cache.image(doubling, "sm_80");
  CHECK(image.starts_with("\177ELF"));
  const fs::path entry = folder.entries().at(0);
  CHECK(bytes_of(entry).find(fmt::format("NVRTC {}.", CUDART_VERSION / 1000)) != std::string::npos);
  const auto long_ago = last_write_time(entry) - std::chrono::hours(1);
  last_write_time(entry, long_ago);
  CHECK(folder.cache.image(doubling, "sm_80") == image);
  CHECK((last_write_time(entry) == long_ago));
  CHECK(folder.cache.image(doubling, "sm_90") != image);
  CHECK(folder.cache.image(doubling + "__device__ int more;", "sm_80") != image);
  CHECK(folder.entries().size() == 3);
}

TEST_CASE("a damaged entry is replaced", "[.][no_gpu]") {
  const Folder folder;
  static_cast<void>(folder.cache.image(doubling, "sm_90"));
  const std::string foreign = bytes_of(folder.entries().at(0));
  remove(folder.entries().at(0));
  const std::string image = folder.cache.image(doubling, "sm_80");
  const fs::path entry = folder.entries().at(0);
  const std::string whole = bytes_of(entry);
  std::string flipped = whole;
  flipped[whole.size() - 100] ^= 1;
  for (const std::string& damaged :
       {std::string(), whole.substr(0, 9), whole.substr(0, whole.size() - 1), whole + "\n", flipped,
        foreign}) {
    std::ofstream(entry, std::ios::binary) << damaged;
    CHECK(folder.cache.image(doubling, "sm_80") == image);
    CHECK(bytes_of(entry) == whole);
  }
}

TEST_CASE("a cache that cannot be written only costs time", "[.][no_gpu]") {
  CHECK(KernelCache("/dev/null/kernels").image(doubling, "sm_80") ==
        compile(doubling, "sm_80").image);
}

TEST_CASE("processes may fill one cache at once", "[.][no_gpu]") {
  const Folder folder;
  const std::string image = compile(doubling, "sm_80").image;
  constexpr int processes = 6;
  for (int i = 0; i < processes; ++i) {
    if (fork() != 0) continue;
    for (int round = 0; round < 20; ++round) {
      if (folder.cache.image(doubling, "sm_80") != image) _exit(1);
    }
    _exit(0);
  }
  for (int i = 0, status = 1; i < processes; ++i) {
    REQUIRE(wait(&status) > 0);
    CHECK(status == 0);
  }
  CHECK(folder.entries().size() == 1);
}

TEST_CASE("a GPU that is newer than NVRTC gets PTX, and errors show the log", "[.][no_gpu]") {
  CHECK(detail::gpu::architecture_for(90) == "sm_90");
  CHECK(detail::gpu::architecture_for(99) == "compute_90");
  CHECK(compile(doubling, "compute_90").image.find(".entry twice") != std::string::npos);
  CHECK_FAILS(DeviceError, "compute capability 3.5 is too old", detail::gpu::architecture_for(35));
  CHECK_FAILS(DeviceError, "\"missing\" is undefined", compile("int x = missing;", "sm_80"));
}
