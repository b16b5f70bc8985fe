#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "tfdsl/ops/attention.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/in_place.hpp"

namespace tfdsl {
namespace detail {

struct HeadSizes {
  Index heads = 0;
  Index key_size = 0;
  Index value_size = 0;

  bool operator==(const HeadSizes&) const = default;
};

/// A `KeyValueCache` in its compute type.
template <class T, class Device>
class StepStore {
 public:
  using V = Value<T, Device>;
  using Indices = Value<Index, Device>;
  static constexpr const char* name = "KeyValueCache";

  [[nodiscard]] Index steps() const { return rows_.buffer ? rows_.extents[0] : 0; }
  [[nodiscard]] Index batch() const { return rows_.buffer ? rows_.extents[1] : 0; }

  [[nodiscard]] Index steps(Index sequence) const {
    if (sequence < 0 || (steps() > 0 && sequence >= batch())) {
      fail<ValueError>("{}: there is no sequence {} among {}", name, sequence, batch());
    }
    return lengths_.empty() ? steps() : lengths_[static_cast<std::size_t>(sequence)];
  }

  /// Those of the next `count` steps: [batch, count], or [1, count] if all have the same.
  [[nodiscard]] Indices positions(Index count) const {
    const Index rows = std::max<Index>(std::ssize(lengths_), 1);
    const auto all = Value<Index, Cpu>::make(name, extents_of(rows, count));
    for (Index i = 0; i < rows * count; ++i) all.writable()[i] = steps(i / count) + i % count;
    return Indices::from(all);
  }

  void reserve(Index count) {
    if (count < 0) fail<ValueError>("{}: cannot reserve {} steps", name, count);
    if (rows_.buffer) rows_ = with_room(rows_, count);
    reserved_ = count;
  }

  void trim(Index count) {
    if (count < 0) fail<ValueError>("{}: cannot keep {} steps", name, count);
    if (count >= steps()) return;
    rows_ = run(Truncate<T, Device>{count}, rows_);
    for (Index& length : lengths_) length = std::min(length, count);
    forget_equal_lengths();
  }

  void trim(std::span<const Index> counts) {
    if (std::ssize(counts) != batch()) {
      fail<ShapeError>("{}: there are {} lengths for {} sequences", name, counts.size(), batch());
    }
    Index longest = 0;
    for (Index sequence = 0; const Index count : counts) {
      if (count < 0 || count > steps(sequence)) {
        fail<ValueError>("{}: cannot keep {} steps of sequence {}, which has {}", name, count,
                         sequence, steps(sequence));
      }
      longest = std::max(longest, count);
      ++sequence;
    }
    PoolVector<Index> kept(counts.begin(), counts.end());
    trim(longest);
    lengths_ = std::move(kept);
    forget_equal_lengths();
  }

  /// Whether `x`, which begins with [batch, steps], can follow what it holds.
  void check_batch(const char* op, const Extents& x) const {
    if (steps() == 0 || x[0] == batch()) return;
    fail<ShapeError>("{}: the cache holds {} sequences, not {}", op, batch(), x[0]);
  }

  /// `fresh` is [batch, steps, keys and values].
  void append(const char* op, const HeadSizes& sizes, const V& fresh) {
    check_batch(op, fresh.extents);
    if (steps() > 0 && sizes != sizes_) refuse_heads(op, sizes.heads, sizes.key_size);
    const V rows = transposed(fresh, extents_of(1, 0, 2));
    const Index count = rows.extents[0];
    if (steps() > 0 || reserved_ > 0) {
      const bool has_rows = rows_.buffer && rows_.extents.with(0, 0) == rows.extents.with(0, 0);
      if (!has_rows) rows_ = V::make(op, rows.extents.with(0, 0));
      rows_ = with_room(rows_, reserved_);
      append_rows(rows_, rows);
    } else {
      rows_ = rows;
    }
    sizes_ = sizes;
    // The shorter sequences go on from their own ends.
    for (Index sequence = 0; Index& length : lengths_) {
      Layout view = slice_layout(rows_.extents, 0, length, count);
      view.extents[1] = 1;
      view.offset += sequence * view.strides[1];
      overwrite(rows_, view, sliced(op, rows, 1, sequence++, 1));
      length += count;
    }
  }

  void check_queries(const char* op, const Extents& queries, Index heads) const {
    if (!rows_.buffer) fail<ValueError>("{}: the cache has had no keys yet", op);
    if (queries[0] != batch()) {
      fail<ShapeError>("{}: the cache holds {} sequences, not {}", op, batch(), queries[0]);
    }
    if (queries[2] != heads * sizes_.key_size || heads % std::max<Index>(sizes_.heads, 1) != 0)
      refuse_heads(op, heads, queries[2] / std::max<Index>(heads, 1));
  }

  /// `queries` is [batch, steps, heads * key_size], and the result [batch, steps, heads *
  /// value_size].
  [[nodiscard]] V attend(const char* op, const V& queries, Index heads,
                         const AttentionOptions& options, KeyRules<T, Device> rules) const {
    check_queries(op, queries.extents, heads);
    if (!lengths_.empty()) {
      const auto lengths = Value<Index, Cpu>::make(op, extents_of(batch()));
      std::ranges::copy(lengths_, lengths.writable());
      rules.lengths = Indices::from(lengths);
    }
    const Attention<T> job{.heads = heads,
                           .key_size = sizes_.key_size,
                           .value_size = sizes_.value_size,
                           .group = group_size(heads, sizes_.heads)};
    const V inputs[] = {queries, rows_};
    return attended<T, Device>(job, options,
                               {{{0}, {1, 0, true}, {1, sizes_.heads * sizes_.key_size, true}}},
                               inputs, rules);
  }

  [[nodiscard]] const HeadSizes& sizes() const { return sizes_; }

 private:
  /// `rows` in a buffer that holds `count` of them and that no copy of the cache shares. Under a
  /// tape, which keeps the old buffers anyway, they stay where they are.
  static V with_room(const V& rows, Index count) {
    const Index needed = checked_count(name, rows.extents.with(0, count));
    if (count <= rows.extents[0] || is_tracked(rows)) return rows;
    if (rows.is_exclusive() && rows.buffer->capacity >= needed) return rows;
    V room = V::make(name, extents_of(needed));
    room.extents = rows.extents.with(0, 0);
    append_rows(room, rows);
    return room;
  }

  [[noreturn]] void refuse_heads(const char* op, Index heads, Index size) const {
    fail<ShapeError>(
        "{}: the cache holds {} heads with keys of size {} and values of size {}, which {} heads "
        "of size {} do not fit",
        op, sizes_.heads, sizes_.key_size, sizes_.value_size, heads, size);
  }

  void forget_equal_lengths() {
    if (std::ranges::count(lengths_, steps()) == std::ssize(lengths_)) lengths_.clear();
  }

  /// [steps of the longest, batch, keys and values], so that a step is appended.
  V rows_;
  /// Empty if all are equal.
  PoolVector<Index> lengths_;
  HeadSizes sizes_;
  Index reserved_ = 0;
};

}  // namespace detail

namespace nn {

/// The keys and values that one attention layer has seen, so that a longer sequence costs only its
/// new steps, which are written in place. It is a value: a copy goes on by itself.
template <OneOf<FloatTypes> T, DeviceType Device = Cpu>
class KeyValueCache {
 public:
  /// Those of the longest sequence, or of one.
  [[nodiscard]] Index steps() const { return value_.steps(); }
  [[nodiscard]] Index steps(Index sequence) const { return value_.steps(sequence); }

  /// Where each sequence's next `count` steps will stand: [batch, count], or [1, count] while the
  /// sequences are equally long.
  [[nodiscard]] Tensor<Index, Shape<dynamic, dynamic>, Device> positions(Index count) const {
    return detail::Access::tensor<Shape<dynamic, dynamic>>(value_.positions(count));
  }

  /// Makes room for that many steps, at the latest when the first come. Beyond that, room doubles.
  void reserve(Index count) { value_.reserve(count); }

  /// Keeps at most the first `count` steps of each sequence, and all of the room.
  void trim(Index count) { value_.trim(count); }

  /// Keeps that many of each. This drops the padding at the ends of unequal prompts.
  void trim(std::span<const Index> counts) { value_.trim(counts); }

  /// Adds [batch, steps, heads, size] at the end of each sequence.
  template <class Keys, class Values>
    requires OneValuePerKey<Keys, Values>
  void append(const Tensor<T, Keys, Device>& keys, const Tensor<T, Values, Device>& values) {
    using namespace detail;
    const auto& k = Access::value(keys);
    const auto& v = Access::value(values);
    check_same_but_along("KeyValueCache", 3, k.extents, v.extents);
    value_.append("KeyValueCache", {k.extents[2], k.extents[3], v.extents[3]},
                  joined(2, side_by_side(k), side_by_side(v)));
  }

 private:
  friend struct detail::Access;
  detail::StepStore<detail::Compute<T>, Device> value_;
};

}  // namespace nn

/// `attention` to all that a cache holds. The queries are the last steps of each sequence.
template <OneOf<FloatTypes> T, class Queries, class Device>
  requires QueriesFitKeys<Queries, Queries>
auto attention(const Tensor<T, Queries, Device>& queries, const nn::KeyValueCache<T, Device>& cache,
               const AttentionOptions& options = {}) {
  using namespace detail;
  const auto& q = Access::value(queries);
  const auto& store = Access::value(cache);
  const auto mixed = store.attend("attention", side_by_side(q), q.extents[2], options, {});
  return Access::tensor<Resized<Queries, 3, dynamic_code>>(
      cast_value<T>(reshaped(mixed, q.extents.with(3, store.sizes().value_size))));
}

}  // namespace tfdsl
