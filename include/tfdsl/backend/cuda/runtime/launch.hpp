#pragma once

// From the text of a kernel to its launch.

#include <bit>
#include <complex>
#include <functional>
#include <string>

#include "tfdsl/backend/cuda/context.hpp"
#include "tfdsl/backend/cuda/kernels/prelude.hpp"
#include "tfdsl/storage/array.hpp"
#include "tfdsl/storage/half.hpp"

namespace tfdsl::detail::gpu {

struct Source {
  const char* name;
  /// Source that several kernels share.
  const char* needs;
  const char* text;
};

/// What a source is compiled for.
struct Variant {
  /// `T`.
  DataType dtype;
  /// No position or count in the kernel is larger. It decides `I`.
  Index reach;
  Index lanes = 1;
  /// `U`.
  DataType other = DataType::int64;
  /// Prints source that stands before the kernel's own. These two must tell its results apart.
  std::function<std::string()> preface = {};
  const void* subject = nullptr;
  std::uint64_t detail = 0;
};

/// Whether `I` has 64 bits.
inline bool is_wide(Index reach) {
  return reach > process.narrow_limit.load(std::memory_order_relaxed);
}

[[gnu::noinline]] inline cudaKernel_t kernel_for(const Source& source, const Variant& variant) {
  const bool wide = is_wide(variant.reach);
  const auto as_byte = [](auto number) { return static_cast<std::uint8_t>(number); };
  const std::array<std::uint8_t, 8> types{as_byte(variant.dtype), as_byte(variant.other),
                                          as_byte(variant.lanes), as_byte(wide)};
  const KernelKey key{std::bit_cast<std::uint64_t>(&source), std::bit_cast<std::uint64_t>(types),
                      std::bit_cast<std::uint64_t>(variant.subject), variant.detail};
  return Locked()->kernel(key, source.name, [&] {
    return fmt::format(
        "{}\nusing T = {};\nusing U = {};\nusing I = {};\nconstexpr int lanes = {};\n{}{}{}{}",
        dtypes_source, variant.dtype, variant.other, wide ? "int64" : "int32", variant.lanes,
        threads_source, source.needs, variant.preface ? variant.preface() : "", source.text);
  });
}

inline Command command_for(const Source& source, const Variant& variant, Index threads) {
  const Index blocks = divide_up(threads, block_threads);
  if (blocks > std::numeric_limits<int>::max()) {
    fail<DeviceError>("cuda: {} needs {} threads, past the limit of 2^39", source.name, threads);
  }
  return {kernel_for(source, variant), static_cast<unsigned>(blocks)};
}

/// Queues a kernel with at least `threads` threads, in whole blocks.
template <class... Values>
void launch(const Source& source, Variant variant, Index threads, const Values&... values) {
  if (threads == 0) return;
  variant.reach = std::max(variant.reach, threads);
  Command command = command_for(source, variant, threads);
  (command.arguments.add(values), ...);
  Locked()->submit(std::move(command));
}

/// As `View` of the prelude.
struct View {
  Index rank;
  Index sizes[max_rank]{};
  Index strides[max_rank]{};

  explicit View(const Layout& layout) : rank(layout.extents.rank) {
    std::ranges::copy(layout.extents, sizes);
    std::ranges::copy(layout.strides, strides);
  }

  /// More than the distance between any two of its elements.
  [[nodiscard]] Index reach() const {
    Index sum = 1;
    for (Index axis = 0; axis < rank; ++axis) sum += (sizes[axis] - 1) * std::abs(strides[axis]);
    return sum;
  }
};

inline constexpr Index widest_load = 16;

constexpr Index size_of(DataType dtype) {
  return static_cast<Index>(size_among(dtype, PlainTypes{}));
}

/// A kernel that only moves elements takes them as words, and serves all dtypes of that size.
constexpr DataType word_of(Index size) {
  using enum DataType;
  constexpr DataType words[] = {uint8, uint16, uint32, uint64, complex128};
  return words[std::countr_zero(static_cast<std::uint64_t>(size))];
}

/// The largest power of two up to `most` that divides all of some addresses and sizes.
template <class... Multiples>
Index common_size(Index most, Multiples... multiples) {
  const std::uint64_t all =
      (static_cast<std::uint64_t>(most) | ... | std::bit_cast<std::uint64_t>(multiples));
  return Index{1} << std::countr_zero(all);
}

inline const void* advanced(const void* address, Index bytes) {
  return static_cast<const std::byte*>(address) + bytes;
}
inline void* advanced(void* address, Index bytes) {
  return static_cast<std::byte*>(address) + bytes;
}

}  // namespace tfdsl::detail::gpu
