#pragma once

// Choosing a language model's next token.

#include <algorithm>

#include "tfdsl/ops/sampling.hpp"
#include "tfdsl/ops/scan.hpp"
#include "tfdsl/ops/softmax.hpp"
#include "tfdsl/ops/sort.hpp"

namespace tfdsl {

/// They apply in this order, as in Transformers.
struct SamplingOptions {
  /// Divides the logits. At 0 the first of the likeliest is taken.
  double temperature = 1;
  /// Keeps that many of the likeliest; all, if it is 0.
  Index top_k = 0;
  /// Keeps the fewest of the likeliest whose probabilities add up to at least this.
  double top_p = 1;
};

namespace detail {

inline void check_options(const SamplingOptions& options) {
  if (!holds_finite(options.temperature) || options.temperature < 0) {
    fail<ValueError>("sample_tokens: the temperature must be 0 or more, not {}",
                     options.temperature);
  }
  if (options.top_k < 0)
    fail<ValueError>("sample_tokens: top_k is {}, but must be 0 or more", options.top_k);
  if (!holds_finite(options.top_p) || options.top_p <= 0 || options.top_p > 1) {
    fail<ValueError>("sample_tokens: top_p must be in (0, 1], not {}", options.top_p);
  }
}

/// The positions of enough of the largest logits that no row keeps another. A few nearly always
/// hold `top_p`, which spares sorting the vocabulary.
template <class Device>
Value<Index, Device> nucleus(const Value<double, Device>& chances, double top_p) {
  constexpr const char* name = "sample_tokens";
  for (Index count = 64;; count *= 8) {
    if (count >= chances.extents[1]) return largest_positions(chances, chances.extents[1]);
    const auto positions = largest_positions(chances, count);
    const auto held = row_sums(taken_along(name, chances, 1, positions));
    const auto suffices = mapped<formula::GreaterEqual>(name, held, formula::Number{top_p});
    if (first_failure(suffices) == held.extents.count()) return positions;
  }
}

/// `logits` is [rows, tokens].
template <class Device>
Value<Index, Device> sampled_tokens(Generator& generator, Value<double, Device> logits,
                                    const SamplingOptions& options) {
  constexpr const char* name = "sample_tokens";
  check_options(options);
  const auto largest = largest_logits(name, logits);
  if (options.temperature == 0) {
    return run(ArgBest<formula::Greater, double, Device>{name, 1}, logits);
  }
  logits = mapped<formula::Divide>(name, mapped<formula::Subtract>(name, logits, largest),
                                   formula::Number{options.temperature});
  const bool has_k = options.top_k > 0 && options.top_k < logits.extents[1];
  if (!has_k && options.top_p == 1) return drawn_classes(generator, logits);

  Value<Index, Device> positions;
  Value<double, Device> chances;
  if (has_k) {
    positions = largest_positions(logits, options.top_k);
    chances = softmax_of<false>(taken_along(name, logits, 1, positions));
  } else {
    chances = softmax_of<false>(logits);
    positions = nucleus(chances, options.top_p);
    chances = taken_along(name, chances, 1, positions);
  }
  const auto is_kept = mapped<formula::Less>(name, scanned<false>(chances, 1, {.exclusive = true}),
                                             formula::Number{options.top_p});
  const auto drawn = drawn_classes(
      generator, masked(name, is_kept, taken_along(name, logits, 1, positions), lowest<double>));
  return taken_along(name, positions, 1, reshaped(drawn, logits.extents.with(1, 1)));
}

}  // namespace detail

/// A `std::int64_t` token for each row: [..., tokens] gives [...]. A logit of minus infinity bars
/// its token, and a row whose largest logit is not finite is a `ValueError`.
template <MutableGenerator G, OneOf<FloatTypes> T, class S, class Device>
  requires RankAtLeast<S, 1>
auto sample_tokens(G&& generator, const Tensor<T, S, Device>& logits,
                   const SamplingOptions& options = {}) {
  using namespace detail;
  const auto all = converted<double>(Access::value(logits));
  return Access::tensor<Without<S, -1>>(
      reshaped(sampled_tokens(generator, flattened(all, S::rank - 1), options),
               all.extents.part(0, S::rank - 1)));
}

template <OneOf<FloatTypes> T, class S, class Device>
  requires RankAtLeast<S, 1>
auto sample_tokens(const Tensor<T, S, Device>& logits, const SamplingOptions& options = {}) {
  return sample_tokens(detail::split_default_generator(), logits, options);
}

}  // namespace tfdsl
