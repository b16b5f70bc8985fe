#pragma once

// The GPU of this process, with the one stream that all its threads queue work on.

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

#include "tfdsl/backend/api/precision.hpp"
#include "tfdsl/backend/cuda/runtime/fault.hpp"
#include "tfdsl/backend/cuda/runtime/kernel_cache.hpp"
#include "tfdsl/backend/cuda/runtime/memory_pool.hpp"
#include "tfdsl/backend/cuda/runtime/replay.hpp"
#include "tfdsl/backend/cuda/runtime/staging.hpp"

namespace tfdsl::cuda {

/// How often NVIDIA's libraries have declined work, which was then done in a slower way.
struct Fallbacks {
  /// Algorithms that a library suggested and then would not run. The next one was tried.
  Index algorithms = 0;
  /// Biases that cuBLASLt would not add within their product.
  Index biases = 0;
  /// Products of floating-point or complex numbers that went to tfdsl's plain kernel.
  Index products = 0;
  /// Convolutions, and their gradients, that did not go to cuDNN although it was in use.
  Index convolutions = 0;

  bool operator==(const Fallbacks&) const = default;
};

}  // namespace tfdsl::cuda

namespace tfdsl::detail::gpu {

/// Tells kernels apart without their text.
using KernelKey = std::array<std::uint64_t, 4>;

/// What is known of a library's algorithm for one kind of job.
enum class Trial { none, captured, refused };

class Context {
 public:
  explicit Context(int device) {
    constexpr const char* doing = "starting";
    check(cudaSetDevice(device), doing);
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device), doing);
    name_ = properties.name;
    capability_ = 10 * properties.major + properties.minor;
    architecture_ = architecture_for(capability_);
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), doing);
    check(cudaStreamCreateWithFlags(&spare_stream_, cudaStreamNonBlocking), doing);
    check(cudaMalloc(&fault_, sizeof(Fault)), doing);
    check(cudaMallocHost(&fault_copy_, sizeof(Fault)), doing);
    clear_fault();
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  /// 90 for the compute capability 9.0.
  [[nodiscard]] int capability() const { return capability_; }
  [[nodiscard]] void* fault() const { return fault_; }
  [[nodiscard]] MemoryPool& pool() { return pool_; }
  [[nodiscard]] cuda::Fallbacks& fallbacks() { return fallbacks_; }

  void* allocate(std::size_t bytes) {
    if (void* block = pool_.allocate(bytes)) return block;
    release_memory();
    if (void* block = pool_.allocate(bytes)) return block;
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "allocating memory");
    fail<DeviceError>(
        "cuda: out of memory on {}: {} bytes are wanted, tensors hold {}, and {} of {} are free",
        name_, bytes, pool_.in_use(), free, total);
  }

  void release_memory() {
    flush();
    check(cudaStreamSynchronize(stream_), waiting);
    pool_.release();
  }

  /// `source()` is called only for a kernel that is new to this process.
  template <class MakeSource>
  cudaKernel_t kernel(const KernelKey& key, const char* name, const MakeSource& source) {
    cudaKernel_t& known = kernels_[key];
    if (known == nullptr) known = load(name, source());
    return known;
  }

  void submit(Command command) {
    if (recording_ == nullptr) return command.run(stream_);
    recording_->pending.push_back(std::move(command));
  }

  /// Submits a library's call, unless the library refuses it. A graph makes its calls when it is
  /// too late for another try, so the first of a kind is captured on trial.
  bool offer(Command command, Trial& trial) {
    if (trial == Trial::refused) return false;
    try {
      if (recording_ != nullptr && trial == Trial::none) {
        captured(command, spare_stream_);
        trial = Trial::captured;
      }
      submit(std::move(command));
      return true;
    } catch (const Refusal&) {
      static_cast<void>(cudaGetLastError());  // A launch that failed is on CUDA's record.
      trial = Trial::refused;
      ++fallbacks_.algorithms;
      return false;
    }
  }

  /// Says whether it began: within another recording, it does not.
  bool begin(Recording& recording) {
    if (recording_ != nullptr) return false;
    recording_ = &recording;
    recording.next = 0;
    return true;
  }

  void end() { std::exchange(recording_, nullptr)->send(stream_, spare_stream_); }

  /// For work that is no `Command`.
  cudaStream_t flushed_stream() {
    flush();
    return stream_;
  }

  void upload(const void* from, void* to, std::size_t bytes) {
    flush();
    staging_.upload(static_cast<const std::byte*>(from), static_cast<std::byte*>(to), bytes,
                    stream_);
  }

  /// Waits for all work, and throws if it has met a bad value.
  void download(const void* from, void* to, std::size_t bytes) {
    flush();
    check(cudaMemcpyAsync(fault_copy_, fault_, sizeof(Fault), cudaMemcpyDeviceToHost, stream_),
          waiting);
    if (bytes > 0)
      check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream_), waiting);
    check(cudaStreamSynchronize(stream_), waiting);
    if (!pool_.keeps()) pool_.release();
    const Fault fault = *static_cast<const Fault*>(fault_copy_);
    if (fault.cause == Fault::Cause::none) return;
    clear_fault();
    fault.raise();
  }

 private:
  static constexpr const char* waiting = "waiting for the GPU";

  static bool pool_is_wanted() {
    const char* setting = std::getenv("TFDSL_CUDA_POOL");
    return setting == nullptr || std::string_view(setting) != "0";
  }

  void flush() {
    if (recording_ != nullptr) recording_->send(stream_, spare_stream_);
  }

  void clear_fault() { check(cudaMemsetAsync(fault_, 0, sizeof(Fault), stream_), waiting); }

  cudaKernel_t load(const char* name, std::string source) {
    auto& [image, kernel] = loaded_[source];
    if (kernel != nullptr) return kernel;
    image = cache_.image(source, architecture_);
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, image.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0),
          "loading a kernel");
    check(cudaLibraryGetKernel(&kernel, library, name), "loading a kernel");
    return kernel;
  }

  struct Loaded {
    /// The driver may read it as late as the first launch.
    std::string image;
    cudaKernel_t kernel = nullptr;
  };

  std::string name_;
  int capability_ = 0;
  std::string architecture_;
  cudaStream_t stream_ = nullptr;
  cudaStream_t spare_stream_ = nullptr;
  void* fault_ = nullptr;
  void* fault_copy_ = nullptr;
  MemoryPool pool_{pool_is_wanted()};
  Staging staging_;
  KernelCache cache_{KernelCache::usual_folder()};
  std::map<KernelKey, cudaKernel_t> kernels_;
  /// By source: formulas of different types may print alike.
  std::map<std::string, Loaded> loaded_;
  Recording* recording_ = nullptr;
  cuda::Fallbacks fallbacks_;
};

struct Process {
  std::mutex mutex;
  int device = 0;
  /// Made at the first use, and never destroyed: a static tensor may outlive anything else.
  Context* context = nullptr;
  std::atomic<cuda::Precision>& precision = precision_of<Cuda>;
  /// A kernel whose positions stay within this counts in 32 bits, with room for its last block.
  std::atomic<Index> narrow_limit{Index{1} << 30U};
  /// The most elements of patches or attention scores to hold at once, where they can be divided.
  std::atomic<Index> scratch_limit{Index{1} << 26U};
};

/// Visible, so that shared libraries queue on the same stream.
[[gnu::visibility("default")]] inline constinit Process process;

/// The context, held by this thread: `Locked()->submit(command)`.
class Locked {
 public:
  [[gnu::noinline]] Locked() : lock_(process.mutex) {
    if (process.context == nullptr) process.context = new Context(process.device);
    check(cudaSetDevice(process.device), "choosing the GPU");
  }

  Context* operator->() const { return process.context; }

 private:
  std::scoped_lock<std::mutex> lock_;
};

}  // namespace tfdsl::detail::gpu
