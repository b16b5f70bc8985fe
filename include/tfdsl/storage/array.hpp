#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/platform/compiler.hpp"
#include "tfdsl/storage/shared.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl::detail {

inline constexpr Index max_elements = Index{1} << 42U;

struct Remote;

/// Room for the elements of a tensor, row-major.
struct Buffer : Counted {
  /// Null in a `Deferred`.
  void* data = nullptr;
  Index capacity = 0;
  DataType dtype = DataType::invalid;
  /// Whether the elements are someone else's, and must not be written.
  bool is_borrowed = false;
  /// Whether it is an `Unrounded`: a 16-bit gradient that keeps the floats it was rounded from.
  bool keeps_floats = false;
  /// Whether it is a `PackedWeight`.
  bool is_packed = false;
  /// Whether it stands for all the samples of a `vmap`, which must learn of each read.
  bool is_sample = false;
  /// Null if the host can read them.
  const Remote* remote = nullptr;
};

struct Array;

/// A buffer that is made only if it is read: a gradient that is zero but for some rows, or a weight
/// that is packed or held as its factors.
struct Deferred : Buffer {
  /// `count` rows of `values`, each added to the row that its entry of `indices` names, if any.
  struct Rows {
    Shared<Buffer> indices;
    Shared<Buffer> values;
    Index count = 0;
  };

  Deferred() = default;
  Deferred(const Deferred&) = delete;
  Deferred& operator=(const Deferred&) = delete;
  ~Deferred() {
    if (Buffer* made = dense.load(std::memory_order_acquire)) release(made);
  }

  /// Threads that race each make the buffer, and all use the first.
  Buffer& densify() {
    if (is_sample) return *make_dense(*this);
    Buffer* made = dense.load(std::memory_order_acquire);
    if (made != nullptr) return *made;
    Shared<Buffer> mine = make_dense(*this);
    return dense.compare_exchange_strong(made, mine.get()) ? *mine.leak() : *made;
  }

  Index row_size = 0;
  PoolVector<Rows> rows;
  Shared<Buffer> (*make_dense)(const Deferred&) = nullptr;
  /// Gives each row once, with the sum of its values. Null for plain zeros.
  Rows (*merge)(const Deferred&) = nullptr;
  /// Adds the rows to as many elements that are not deferred. `dropped` may be null, or holds what
  /// rounding has dropped from each float16 or bfloat16 sum.
  void (*add_to)(const Deferred&, void* elements, float* dropped) = nullptr;
  /// Only for a weight: `x * weight + bias`, as recorded ops that spare making it.
  Array (*multiply)(const Array& x, const Array& weight, const Array& bias) = nullptr;
  std::atomic<Buffer*> dense{nullptr};
};

[[gnu::noinline]] inline void* deferred_data(Buffer* buffer) {
  if (buffer == nullptr) fail<ValueError>("a tensor was read after it was moved from");
  return static_cast<Deferred*>(buffer)->densify().data;
}

inline void* data_of(const Shared<Buffer>& buffer) {
  return buffer && buffer->data != nullptr ? buffer->data : deferred_data(buffer.get());
}

struct Node;

/// A tensor with its dtype, shape and device erased.
struct Array {
  Shared<Buffer> buffer;
  /// Its place on the tapes that track it, if any ever did.
  Shared<Node> node;
  Extents extents;

  // g++ would first clear an aggregate, which without AVX takes a slow `rep stos`.
  Array() = default;
  [[gnu::always_inline]] Array(Shared<Buffer> elements, Shared<Node> place, const Extents& sizes)
      : buffer(std::move(elements)), node(std::move(place)), extents(sizes) {}

  [[nodiscard]] void* bytes() const { return data_of(buffer); }
  [[nodiscard]] bool is_deferred() const { return buffer && buffer->data == nullptr; }

  [[nodiscard]] Deferred& deferred() const { return static_cast<Deferred&>(*buffer); }

  /// Whether it is zero but for the rows that it lists.
  [[nodiscard]] bool is_sparse() const {
    return is_deferred() && !buffer->is_packed && !buffer->is_sample &&
           deferred().multiply == nullptr;
  }

  [[nodiscard]] bool is_lazy_zero() const { return is_sparse() && deferred().rows.empty(); }

  /// Whether it is held as some positions of its first axis.
  [[nodiscard]] bool is_rows() const {
    return is_deferred() && deferred().merge != nullptr && extents.rank > 0 &&
           deferred().row_size == extents.count(1, extents.rank);
  }

  [[nodiscard]] Deferred::Rows merged_rows() const { return deferred().merge(deferred()); }

  /// A deferred tensor like this one, with other rows.
  [[nodiscard]] Array with_rows(PoolVector<Deferred::Rows> rows) const {
    Array other{make_pooled<Deferred, Buffer>(), {}, extents};
    Deferred& made = other.deferred();
    made.capacity = buffer->capacity;
    made.dtype = buffer->dtype;
    made.remote = buffer->remote;
    made.row_size = deferred().row_size;
    made.make_dense = deferred().make_dense;
    made.merge = deferred().merge;
    made.add_to = deferred().add_to;
    made.rows = std::move(rows);
    return other;
  }

  /// Whether a write in place would be seen by no other tensor.
  [[nodiscard]] bool is_exclusive() const {
    return buffer && buffer->data != nullptr && !buffer->is_borrowed && buffer.is_only_owner();
  }

  /// Whether the two are views of the very same elements.
  [[nodiscard]] bool is_same(const Array& other) const {
    return buffer.get() == other.buffer.get() && extents == other.extents;
  }

  /// The same elements as a constant.
  [[nodiscard]] Array detached() const { return {buffer, {}, extents}; }
};

/// The bytes of the one of `Ts` that `dtype` names, or 0.
template <class... Ts>
constexpr std::size_t size_among(DataType dtype, TypeList<Ts...> /*types*/) {
  return ((dtype == data_type<Ts> ? sizeof(Ts) : 0) + ...);
}

/// The number of elements, for sizes that may be negative or overflow.
inline Index checked_count(const char* op, const Extents& extents) {
  Index bound = 1;
  bool is_empty = false;
  for (const Index size : extents) {
    is_empty = is_empty || size == 0;
    if (size < 0) fail<ShapeError>("{}: a size is negative: {}", op, Sizes{extents});
    if (!multiply_within_range(bound, size == 0 ? 1 : size) || bound > max_elements) {
      fail<ShapeError>("{}: {} is past the limit of 2^42 elements", op, Sizes{extents});
    }
  }
  return is_empty ? 0 : bound;
}

}  // namespace tfdsl::detail
