#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <span>

#include "tfdsl/core/tape/composite.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/matmul.hpp"
#include "tfdsl/ops/slice.hpp"
#include "tfdsl/ops/softmax.hpp"
#include "tfdsl/ops/transpose.hpp"

namespace tfdsl {

struct AttentionOptions {
  /// The queries are the last positions of the keys' sequence, and none sees a later one.
  bool causal = false;
  /// If it is left out: one over the square root of a key's size.
  std::optional<double> scale = std::nullopt;
};

namespace detail {

/// Where the queries, the keys or the values are: from a column on, in an input of [batch, steps,
/// columns]. So one projection may hold all three.
struct Slab {
  std::size_t input;
  Index column = 0;
  /// Whether that input is [steps, batch, columns].
  bool is_steps_first = false;
};

/// The slabs cover the inputs. It gives [batch, queries, heads * value_size].
template <class T, class Device>
struct Attend {
  using V = Value<T, Device>;
  using Mask = Value<bool, Device>;
  static constexpr const char* name = "attention";
  Attention<T> job;
  std::array<Slab, 3> slabs;
  /// Has no buffer if every key counts.
  Mask mask;

  [[nodiscard]] V forward(std::span<const V> inputs) {
    if (is_empty()) return V::filled(name, result(), {});
    if (mask.buffer) job.mask = mask.data();
    V output = V::make(name, result());
    attend(V::on, job, parts<const T>([&](std::size_t i) -> const Array& { return inputs[i]; }),
           output.writable());
    return output;
  }

  void differentiate(Backward& pass) const {
    V gradients[3];
    for (std::size_t i = 0; i < pass.input_count(); ++i) {
      const Extents& sizes = pass.input(i).extents;
      gradients[i] = is_empty() ? V{V::lazy_zeros(sizes)} : V::make(name, sizes);
    }
    if (!is_empty()) {
      attend_gradient(V::on, job,
                      parts<const T>([&](std::size_t i) -> const Array& { return pass.input(i); }),
                      V{pass.gradient()}.data(),
                      parts<T>([&](std::size_t i) -> const Array& { return gradients[i]; }));
    }
    for (std::size_t i = 0; i < pass.input_count(); ++i) {
      if (pass.wants(i)) pass.give(i, std::move(gradients[i]));
    }
  }

  [[nodiscard]] V compose(std::span<const V> inputs) const {
    using P = Recorded<T, Device>;
    if (is_empty()) return V::filled(name, result(), {});
    const auto heads_of = [&](const Slab& slab, Index size) {
      const V flat = sliced(name, inputs[slab.input], 2, slab.column, job.heads * size);
      return transposed(reshaped(flat, flat.extents.splice(2, 3, extents_of(job.heads, size))),
                        slab.is_steps_first ? extents_of(1, 2, 0, 3) : extents_of(0, 2, 1, 3));
    };
    const auto kept = [&](const V& rows) {
      if (!mask.buffer) return rows;
      return masked(name, reshaped(mask, extents_of(job.batch, 1, job.keys, 1)), rows);
    };
    const P scores{run(MatMul<T, Device>{false, true}, heads_of(slabs[0], job.key_size),
                       kept(heads_of(slabs[1], job.key_size)))};
    const V weights = masked_softmax_of<T, Device>(scores * P::number(job.scale), visible());
    const V mixed = product(weights, kept(heads_of(slabs[2], job.value_size)));
    return reshaped(transposed(mixed, extents_of(0, 2, 1, 3)), result());
  }

 private:
  [[nodiscard]] Extents result() const {
    return extents_of(job.batch, job.queries, job.heads * job.value_size);
  }

  [[nodiscard]] bool is_empty() const { return result().count() == 0 || job.keys == 0; }

  template <class U>
  [[nodiscard]] AttentionParts<U> parts(const auto& input) const {
    const auto find = [&](const Slab& slab) {
      const Array& array = input(slab.input);
      const Extents strides = row_major(array.extents).strides;
      return Sequences<U>{static_cast<U*>(array.bytes()) + slab.column,
                          strides[slab.is_steps_first ? 1 : 0],
                          strides[slab.is_steps_first ? 0 : 1]};
    };
    return {find(slabs[0]), find(slabs[1]), find(slabs[2])};
  }

  /// Broadcasts to [batch, heads, queries, keys].
  [[nodiscard]] Mask visible() const {
    const auto last = static_cast<Wide<T>>(job.is_causal ? job.keys - job.queries : job.keys);
    const auto rule = [](auto key, auto limit, auto is_kept) { return key <= limit && is_kept; };
    return map_values<T, Device>(name, rule, V::counting(name, extents_of(job.keys)),
                                 V::counting(name, extents_of(job.queries, 1), last),
                                 mask.buffer ? reshaped(mask, extents_of(job.batch, 1, 1, job.keys))
                                             : Mask::filled(name, {}, true));
  }
};

inline void check_key_mask(const Array& mask, Index batch, Index keys) {
  if (!mask.buffer || mask.extents == extents_of(batch, keys)) return;
  fail<ShapeError>("attention: {} sequences of {} keys cannot have a mask of sizes {}", batch, keys,
                   Sizes{mask.extents});
}

/// `job` lacks the sizes that the inputs give.
template <class T, class Device>
Value<T, Device> attended(Attention<T> job, const AttentionOptions& options,
                          const std::array<Slab, 3>& slabs,
                          std::span<const Value<T, Device>> inputs,
                          const Value<bool, Device>& mask) {
  const Extents& queries = inputs[slabs[0].input].extents;
  job.batch = queries[0];
  job.queries = queries[1];
  job.keys = inputs[slabs[1].input].extents[slabs[1].is_steps_first ? 0 : 1];
  job.is_causal = options.causal;
  check_key_mask(mask, job.batch, job.keys);
  if (job.key_size == 0) fail<ShapeError>("attention: a key has no elements");
  job.scale =
      static_cast<T>(options.scale.value_or(1 / std::sqrt(static_cast<double>(job.key_size))));
  if (!holds_finite(job.scale)) fail<ValueError>("attention: the scale is {}", job.scale);
  return run_composite(Attend<T, Device>{job, slabs, mask}, inputs);
}

template <class T, class Device>
Value<T, Device> attended_by_heads(const Value<T, Device>& queries, const Value<T, Device>& keys,
                                   const Value<T, Device>& values, const Value<bool, Device>& mask,
                                   const AttentionOptions& options) {
  using C = Compute<T>;
  const Extents& q = queries.extents;
  if (q.with(1, 0) != keys.extents.with(1, 0) ||
      keys.extents.with(3, 0) != values.extents.with(3, 0)) {
    fail<ShapeError>("attention: queries {}, keys {} and values {} do not agree", Sizes{q},
                     Sizes{keys.extents}, Sizes{values.extents});
  }
  const auto flat = [](const Value<T, Device>& x) {
    return reshaped(cast_value<C>(x), x.extents.splice(2, 4, extents_of(x.extents.count(2, 4))));
  };
  const Value<C, Device> inputs[] = {flat(queries), flat(keys), flat(values)};
  const Attention<C> job{.heads = q[2], .key_size = q[3], .value_size = values.extents[3]};
  return cast_value<T>(reshaped(attended<C, Device>(job, options, {{{0}, {1}, {2}}}, inputs, mask),
                                q.with(3, job.value_size)));
}

template <class A, class B, int Axis>
inline constexpr bool agree_around =
    A::rank == 4 && B::rank == 4 && can_match(codes<A>.with(Axis, 0), codes<B, A>.with(Axis, 0));

template <class Mask, class Keys>
inline constexpr bool is_key_mask = Mask::rank == 2 && begins_with<Keys, Mask>;

template <class Queries, class Values>
using Attended = Splice<Queries, 3, 4, Shape<dimension<Values, 3>>>;

}  // namespace detail

/// Both are [batch, steps, heads, size], and differ at most in their steps.
template <class Queries, class Keys>
concept QueriesFitKeys = detail::agree_around<Queries, Keys, 1>;

/// Both are [batch, steps, heads, size], and differ at most in their size.
template <class Keys, class Values>
concept OneValuePerKey = detail::agree_around<Keys, Values, 3>;

/// `Mask` is [batch, steps], as `Keys` begins.
template <class Mask, class Keys>
concept OneFlagPerKey = detail::is_key_mask<Mask, Keys>;

/// `softmax(scale * query . keys) . values` for each head, on [batch, steps, heads, size], without
/// storing the weights. Only the keys at which `mask` holds count; a query with none gives zeros.
template <OneOf<FloatTypes> T, class Queries, class Keys, class Values, class Device, class Mask>
  requires QueriesFitKeys<Queries, Keys> && OneValuePerKey<Keys, Values> &&
           OneFlagPerKey<Mask, Keys>
auto attention(const Tensor<T, Queries, Device>& queries, const Tensor<T, Keys, Device>& keys,
               const Tensor<T, Values, Device>& values, const Tensor<bool, Mask, Device>& mask,
               const AttentionOptions& options = {}) {
  using namespace detail;
  return Access::tensor<Attended<Queries, Values>>(
      attended_by_heads(Access::value(queries), Access::value(keys), Access::value(values),
                        Access::value(mask), options));
}

template <OneOf<FloatTypes> T, class Queries, class Keys, class Values, class Device>
  requires QueriesFitKeys<Queries, Keys> && OneValuePerKey<Keys, Values>
auto attention(const Tensor<T, Queries, Device>& queries, const Tensor<T, Keys, Device>& keys,
               const Tensor<T, Values, Device>& values, const AttentionOptions& options = {}) {
  using namespace detail;
  return Access::tensor<Attended<Queries, Values>>(attended_by_heads(
      Access::value(queries), Access::value(keys), Access::value(values), {}, options));
}

}  // namespace tfdsl
