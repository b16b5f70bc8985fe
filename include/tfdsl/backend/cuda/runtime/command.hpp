#pragma once

// One launch of a kernel, or one call of a library, as a value that can be kept and compared.

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "tfdsl/backend/cuda/status.hpp"
#include "tfdsl/storage/pool.hpp"

namespace tfdsl::detail::gpu {

inline constexpr Index block_threads = 256;

/// The bytes of one element of any dtype.
struct Bits {
  std::uint64_t words[2]{};

  template <class T>
  static Bits of(const T& value) {
    Bits bits;
    std::memcpy(bits.words, &value, sizeof(T));
    return bits;
  }
};

class Arguments {
 public:
  /// A kernel may take an integer as any narrower one, and `Bits` as any dtype: it reads the first
  /// bytes.
  template <class X>
  void add(const X& value) {
    if constexpr (std::is_integral_v<X> || std::is_enum_v<X>) {
      const auto word = static_cast<std::int64_t>(value);
      add_bytes(&word, sizeof word);
    } else {
      static_assert(std::is_trivially_copyable_v<X> && alignof(X) == 8);
      add_bytes(static_cast<const void*>(&value), sizeof(X[1]));
    }
  }

  [[gnu::noinline]] void add_bytes(const void* bytes, std::size_t size) {
    if (starts_.empty()) {
      starts_.reserve(16);
      words_.reserve(64);
    }
    starts_.push_back(words_.size());
    words_.resize(words_.size() + (size + 7) / 8);
    std::memcpy(&words_[starts_.back()], bytes, size);
  }

  [[nodiscard]] const void* first() const { return words_.data(); }

  /// CUDA takes them as mutable, and only reads them.
  [[nodiscard]] PoolVector<void*> pointers() const {
    PoolVector<void*> all;
    all.reserve(starts_.size());
    for (const std::size_t start : starts_)
      all.push_back(const_cast<std::uint64_t*>(&words_[start]));
    return all;
  }

  bool operator==(const Arguments&) const = default;

 private:
  PoolVector<std::uint64_t> words_;
  PoolVector<std::size_t> starts_;
};

struct Command {
  cudaKernel_t kernel = nullptr;
  unsigned blocks = 0;
  /// In place of a kernel. It gets the one argument.
  void (*library)(const void* job, cudaStream_t stream) = nullptr;
  Arguments arguments = {};
  /// All by which the library chooses its kernels: the job, with alignments in place of addresses.
  Arguments form = {};

  /// `job.run(stream)`. A job is plain bytes with no padding.
  template <class Job, class... Parts>
  static Command of_library(const Job& job, const Parts&... parts_of_form) {
    static_assert(std::has_unique_object_representations_v<Job>);
    Command command{.library = [](const void* bytes, cudaStream_t stream) {
      Job copy{};
      std::memcpy(&copy, bytes, sizeof copy);
      copy.run(stream);
    }};
    command.arguments.add(job);
    (command.form.add(parts_of_form), ...);
    return command;
  }

  /// Whether a graph's node for one can be updated to the other. An update keeps a kernel's cluster
  /// dimensions, and reports no error if a library has chosen others for new sizes.
  [[nodiscard]] bool is_like(const Command& other) const {
    return kernel == other.kernel && blocks == other.blocks && library == other.library &&
           form == other.form;
  }

  void run(cudaStream_t stream) const {
    if (library != nullptr) return library(arguments.first(), stream);
    check(cudaLaunchKernel(kernel, blocks, block_threads, arguments.pointers().data(), 0, stream),
          "launching a kernel");
  }

  bool operator==(const Command&) const = default;
};

}  // namespace tfdsl::detail::gpu
