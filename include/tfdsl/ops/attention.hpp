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

/// The settings of `attention`. By default, every query sees every key.
struct AttentionOptions {
  /// The queries are the last positions of the keys' sequence, and none sees a later one.
  bool causal = false;
  /// If it is left out: one over the square root of a key's size.
  std::optional<double> scale = std::nullopt;
  /// A query sees only the keys that are fewer positions away from its own; all, if it is 0.
  Index window = 0;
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

/// What hides keys or changes their scores. Each may have no buffer.
template <class T, class Device>
struct KeyRules {
  /// [batch, keys].
  Value<bool, Device> mask{};
  /// [batch]: the keys that each sequence has.
  Value<Index, Device> lengths{};
  /// Broadcasts to [batch, heads, queries, keys].
  Value<T, Device> bias{};
};

/// The slabs cover the inputs. It gives [batch, queries, heads * value_size]. Only `compose` adds a
/// bias.
template <class T, class Device>
struct Attend {
  using V = Value<T, Device>;
  using Mask = Value<bool, Device>;
  static constexpr const char* name = "attention";
  /// The CPU's gradient needs only the inputs.
  static constexpr bool keeps_output = !std::is_same_v<Device, Cpu>;
  Attention<T> job;
  std::array<Slab, 3> slabs;
  KeyRules<T, Device> rules;
  V log_totals{};

  void explain(const Listener& tell) const {
    if (is_empty() || rules.lengths.buffer || job.window > 0 || slabs[1].is_steps_first) return;
    tell(op::Attend{{{slabs[0].input, slabs[0].column, job.heads, job.key_size},
                     {slabs[1].input, slabs[1].column, job.key_heads(), job.key_size},
                     {slabs[2].input, slabs[2].column, job.key_heads(), job.value_size}},
                    job.scale,
                    job.is_causal,
                    rules.mask.buffer ? &rules.mask : nullptr});
  }

  [[nodiscard]] V forward(std::span<const V> inputs) {
    if (is_empty()) return V::filled(name, result(), {});
    if (rules.mask.buffer) job.mask = rules.mask.data();
    if (rules.lengths.buffer) job.lengths = rules.lengths.data();
    V output = V::make(name, result());
    if constexpr (keeps_output) {
      log_totals = V::make(name, extents_of(job.batch, job.heads, job.queries));
      job.log_totals = log_totals.writable();
    }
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
      // The output may have been dropped and computed again since the forward pass.
      Attention<T> backward = job;
      if constexpr (keeps_output) backward.output = V{pass.output()}.data();
      attend_gradient(V::on, backward,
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
    const auto heads_of = [&](const Slab& slab, Index heads, Index size) {
      const V flat = sliced(name, inputs[slab.input], 2, slab.column, heads * size);
      return transposed(reshaped(flat, flat.extents.splice(2, 3, extents_of(heads, size))),
                        slab.is_steps_first ? extents_of(1, 2, 0, 3) : extents_of(0, 2, 1, 3));
    };
    const Mask counts = counted();
    const auto shared = [&](const Slab& slab, Index size) {
      V rows = heads_of(slab, job.key_heads(), size);
      if (counts.buffer)
        rows = masked(name, reshaped(counts, extents_of(job.batch, 1, job.keys, 1)), rows);
      if (job.group == 1) return rows;
      const Extents each = rows.extents.splice(2, 2, extents_of(1));
      return reshaped(stretched(reshaped(rows, each), each.with(2, job.group)),
                      rows.extents.with(1, job.heads));
    };
    P scores{run(MatMul<T, Device>{false, true}, heads_of(slabs[0], job.heads, job.key_size),
                 shared(slabs[1], job.key_size))};
    scores = scores * P::number(job.scale);
    if (rules.bias.buffer) scores = scores + P{rules.bias};
    const V weights = masked_softmax_of<T, Device>(scores, visible(counts));
    const V mixed = product(weights, shared(slabs[2], job.value_size));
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

  [[nodiscard]] V ends(const Extents& sizes) const {
    return reshaped(converted<T>(rules.lengths), sizes);
  }

  /// [batch, keys]; or no buffer, if every key counts.
  [[nodiscard]] Mask counted() const {
    if (!rules.lengths.buffer) return rules.mask;
    const Mask within = mapped<formula::Less>(name, V::counting(name, extents_of(job.keys)),
                                              ends(extents_of(job.batch, 1)));
    return rules.mask.buffer ? both(within, rules.mask) : within;
  }

  /// Broadcasts to [batch, heads, queries, keys].
  [[nodiscard]] Mask visible(const Mask& counts) const {
    using P = Recorded<T, Device>;
    const P keys{V::counting(name, extents_of(job.keys))};
    const auto position_plus = [&](Index offset) -> V {
      const Index first = offset - job.queries + (rules.lengths.buffer ? 0 : job.keys);
      const P each{V::counting(name, extents_of(job.queries, 1), static_cast<Wide<T>>(first))};
      return rules.lengths.buffer ? each + P{ends(extents_of(job.batch, 1, 1, 1))} : each;
    };
    const auto is_less = [](const V& a, const V& b) { return mapped<formula::Less>(name, a, b); };
    Mask seen = is_less(keys, position_plus(job.reach_ahead()));
    if (job.window > 0) seen = both(seen, is_less(position_plus(-job.reach_back()), keys));
    if (counts.buffer) seen = both(seen, reshaped(counts, extents_of(job.batch, 1, 1, job.keys)));
    if (!rules.bias.buffer) return seen;
    return both(seen, mapped<formula::NotEqual>(name, rules.bias, V::filled(name, {}, lowest<T>)));
  }

  static Mask both(const Mask& a, const Mask& b) { return mapped<formula::And>(name, a, b); }
};

inline void check_key_mask(const Array& mask, Index batch, Index keys) {
  if (!mask.buffer || mask.extents == extents_of(batch, keys)) return;
  fail<ShapeError>("attention: {} sequences of {} keys cannot have a mask of sizes {}", batch, keys,
                   Sizes{mask.extents});
}

template <class T>
void check_options(const AttentionOptions& options) {
  if (options.scale && !holds_finite(static_cast<T>(*options.scale)))
    fail<ValueError>("attention: the scale is {}", *options.scale);
  if (options.window < 0) fail<ValueError>("attention: the window is {}", options.window);
}

/// `scores` is [batch, heads, queries, keys].
inline void check_bias(const Array& bias, const Extents& scores) {
  if (bias.buffer) check_stretch("attention: the bias", bias.extents, ~Axes{0}, scores);
}

/// How many heads of the queries share one of the keys.
inline Index group_size(Index heads, Index key_heads) {
  if (heads == key_heads) return 1;
  if (heads > 0 && key_heads > 0 && heads % key_heads == 0) return heads / key_heads;
  fail<ShapeError>("attention: {} heads of queries cannot share {} heads of keys", heads,
                   key_heads);
}

/// `job` lacks the sizes that the inputs give.
template <class T, class Device>
Value<T, Device> attended(Attention<T> job, const AttentionOptions& options,
                          const std::array<Slab, 3>& slabs,
                          std::span<const Value<T, Device>> inputs,
                          const KeyRules<T, Device>& rules) {
  const Extents& queries = inputs[slabs[0].input].extents;
  job.batch = queries[0];
  job.queries = queries[1];
  job.keys = inputs[slabs[1].input].extents[slabs[1].is_steps_first ? 0 : 1];
  job.is_causal = options.causal;
  job.window = options.window;
  check_options<T>(options);
  check_key_mask(rules.mask, job.batch, job.keys);
  check_bias(rules.bias, extents_of(job.batch, job.heads, job.queries, job.keys));
  if (job.key_size == 0) fail<ShapeError>("attention: a key has no elements");
  job.scale =
      static_cast<T>(options.scale.value_or(1 / std::sqrt(static_cast<double>(job.key_size))));
  Attend<T, Device> op{job, slabs, rules};
  return rules.bias.buffer ? op.compose(inputs) : run_composite(std::move(op), inputs);
}

/// [batch, steps, heads, size] as [batch, steps, heads * size], in the compute type.
template <class T, class Device>
Value<Compute<T>, Device> side_by_side(const Value<T, Device>& x) {
  return reshaped(cast_value<Compute<T>>(x),
                  x.extents.splice(2, 4, extents_of(x.extents.count(2, 4))));
}

template <class T, class Device>
Value<T, Device> attended_by_heads(const Value<T, Device>& queries, const Value<T, Device>& keys,
                                   const Value<T, Device>& values,
                                   const KeyRules<Compute<T>, Device>& rules,
                                   const AttentionOptions& options) {
  using C = Compute<T>;
  const Extents& q = queries.extents;
  if (q.with(1, 0).with(2, 0) != keys.extents.with(1, 0).with(2, 0) ||
      keys.extents.with(3, 0) != values.extents.with(3, 0)) {
    fail<ShapeError>("attention: queries {}, keys {} and values {} do not agree", Sizes{q},
                     Sizes{keys.extents}, Sizes{values.extents});
  }
  const Value<C, Device> inputs[] = {side_by_side(queries), side_by_side(keys),
                                     side_by_side(values)};
  const Attention<C> job{.heads = q[2],
                         .key_size = q[3],
                         .value_size = values.extents[3],
                         .group = group_size(q[2], keys.extents[2])};
  return cast_value<T>(reshaped(attended<C, Device>(job, options, {{{0}, {1}, {2}}}, inputs, rules),
                                q.with(3, job.value_size)));
}

template <class A, class B, int Axis>
inline constexpr bool agree_around =
    A::rank == 4 && B::rank == 4 && can_match(codes<A>.with(Axis, 0), codes<B, A>.with(Axis, 0));

template <class Queries, class Keys>
inline constexpr bool fit_keys = [] {
  if (Queries::rank != 4 || Keys::rank != 4) return false;
  const Extents q = codes<Queries>;
  const Extents k = codes<Keys, Queries>;
  const bool are_static = is_static_code(q[2]) && is_static_code(k[2]);
  return can_match(q[0], k[0]) && can_match(q[3], k[3]) &&
         (!are_static || q[2] == k[2] || (k[2] > 0 && q[2] % k[2] == 0));
}();

template <class Queries, class Keys>
using ScoresOf =
    Shape<dimension<Queries, 0>, dimension<Queries, 2>, dimension<Queries, 1>, dimension<Keys, 1>>;

template <class Mask, class Keys>
inline constexpr bool is_key_mask = Mask::rank == 2 && begins_with<Keys, Mask>;

template <class Queries, class Values>
using Attended = Splice<Queries, 3, 4, Shape<dimension<Values, 3>>>;

}  // namespace detail

/// Both are [batch, steps, heads, size], with one batch and one size. The keys' heads divide the
/// queries'.
template <class Queries, class Keys>
concept QueriesFitKeys = detail::fit_keys<Queries, Keys>;

/// Both are [batch, steps, heads, size], and differ at most in their size.
template <class Keys, class Values>
concept OneValuePerKey = detail::agree_around<Keys, Values, 3>;

/// `Mask` is [batch, steps], as `Keys` begins.
template <class Mask, class Keys>
concept OneFlagPerKey = detail::is_key_mask<Mask, Keys>;

/// `Bias` broadcasts to [batch, heads, queries, keys].
template <class Bias, class Queries, class Keys>
concept OneBiasPerScore = BroadcastableTo<Bias, detail::ScoresOf<Queries, Keys>>;

/// `softmax(scale * Q K^T) V` for each head, on [batch, steps, heads, size], without storing the
/// weights. Only the keys at which `mask` holds count; a query with none gives zeros. If the keys
/// have fewer heads, each serves a group of adjacent heads of the queries.
template <OneOf<FloatTypes> T, class Queries, class Keys, class Values, class Device, class Mask>
  requires QueriesFitKeys<Queries, Keys> && OneValuePerKey<Keys, Values> &&
           OneFlagPerKey<Mask, Keys>
auto attention(const Tensor<T, Queries, Device>& queries, const Tensor<T, Keys, Device>& keys,
               const Tensor<T, Values, Device>& values, const Tensor<bool, Mask, Device>& mask,
               const AttentionOptions& options = {}) {
  using namespace detail;
  return Access::tensor<Attended<Queries, Values>>(
      attended_by_heads(Access::value(queries), Access::value(keys), Access::value(values),
                        {.mask = Access::value(mask)}, options));
}

template <OneOf<FloatTypes> T, class Queries, class Keys, class Values, class Device>
  requires QueriesFitKeys<Queries, Keys> && OneValuePerKey<Keys, Values>
auto attention(const Tensor<T, Queries, Device>& queries, const Tensor<T, Keys, Device>& keys,
               const Tensor<T, Values, Device>& values, const AttentionOptions& options = {}) {
  using namespace detail;
  return Access::tensor<Attended<Queries, Values>>(attended_by_heads(
      Access::value(queries), Access::value(keys), Access::value(values), {}, options));
}

/// The same with `bias` added to the scaled scores, which are then stored. A bias of minus infinity
/// hides its key.
template <OneOf<FloatTypes> T, class Queries, class Keys, class Values, class Device, class Bias,
          class Mask>
  requires QueriesFitKeys<Queries, Keys> && OneValuePerKey<Keys, Values> &&
           OneBiasPerScore<Bias, Queries, Keys> && OneFlagPerKey<Mask, Keys>
auto attention(const Tensor<T, Queries, Device>& queries, const Tensor<T, Keys, Device>& keys,
               const Tensor<T, Values, Device>& values, const Tensor<T, Bias, Device>& bias,
               const Tensor<bool, Mask, Device>& mask, const AttentionOptions& options = {}) {
  using namespace detail;
  return Access::tensor<Attended<Queries, Values>>(attended_by_heads(
      Access::value(queries), Access::value(keys), Access::value(values),
      {.mask = Access::value(mask), .bias = cast_value<Compute<T>>(Access::value(bias))}, options));
}

template <OneOf<FloatTypes> T, class Queries, class Keys, class Values, class Device, class Bias>
  requires QueriesFitKeys<Queries, Keys> && OneValuePerKey<Keys, Values> &&
           OneBiasPerScore<Bias, Queries, Keys>
auto attention(const Tensor<T, Queries, Device>& queries, const Tensor<T, Keys, Device>& keys,
               const Tensor<T, Values, Device>& values, const Tensor<T, Bias, Device>& bias,
               const AttentionOptions& options = {}) {
  using namespace detail;
  return Access::tensor<Attended<Queries, Values>>(
      attended_by_heads(Access::value(queries), Access::value(keys), Access::value(values),
                        {.bias = cast_value<Compute<T>>(Access::value(bias))}, options));
}

}  // namespace tfdsl
