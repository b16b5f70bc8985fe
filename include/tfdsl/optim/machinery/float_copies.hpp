#pragma once

// A step is often smaller than the gap between two float16 or bfloat16 numbers. So an optimizer
// steps a float copy of each such weight, and the weight is that copy, rounded.

#include <algorithm>
#include <cstddef>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/optim/machinery/weights.hpp"

namespace tfdsl::detail {

/// The value to step from. A copy counts only while it rounds to its weight, so a weight that was
/// assigned or loaded wins, and 0 serves as the first copy of any weight.
template <class T>
struct PreciseWeight {
  static auto define(auto weight, auto copy) {
    return select(equal(formula::call<formula::RoundTo<T>>(copy), weight), copy, weight);
  }
};

/// `weight` in its compute type. Only float16 and bfloat16 have `copies`.
template <class T, class Device>
Value<Compute<T>, Device> precise_weight(const Value<T, Device>& weight,
                                         [[maybe_unused]] const PoolVector<Array>& copies,
                                         [[maybe_unused]] std::size_t position) {
  if constexpr (is_half<T>) {
    const auto precise = [](auto... both) { return formula::call<PreciseWeight<T>>(both...); };
    return map_untaped<float, Device>("cast", precise, weight,
                                      Value<float, Device>{copies[position]});
  } else {
    return {weight.detached()};
  }
}

/// One for each trainable tensor, or none.
struct FloatCopies {
  PoolVector<Array> arrays;

  [[nodiscard]] bool fit(const Weights& weights) const {
    bool fits = arrays.size() == weights.entries.size();
    for (std::size_t i = 0; fits && i < arrays.size(); ++i)
      fits = arrays[i].extents == weights.entries[i].array->extents;
    return fits;
  }

  /// A rule without slots may be given any model, so a copy that does not fit starts again.
  template <class Device>
  [[nodiscard]] FloatCopies fitted_to(const Weights& weights) const {
    FloatCopies fitted;
    for (const Weights::Entry& entry : weights.entries) {
      const std::size_t i = fitted.arrays.size();
      const Extents& extents = entry.array->extents;
      const bool fits = i < arrays.size() && arrays[i].extents == extents;
      fitted.arrays.push_back(fits ? arrays[i] : Value<float, Device>::lazy_zeros(extents));
    }
    return fitted;
  }

  /// A `MinimizerState` may list the copies after the slots, of which a weight has `each`. Only
  /// their number and sizes tell whether it does.
  void take_from(PoolVector<Array>& slots, std::size_t each, std::size_t weights, bool are_wanted) {
    if (!arrays.empty() || slots.size() != (each + 1) * weights) return;
    const auto copies = slots.begin() + static_cast<std::ptrdiff_t>(each * weights);
    for (std::size_t i = 0; each > 0 && i < weights; ++i) {
      if (slots[each * weights + i].extents != slots[each * i].extents) return;
    }
    if (are_wanted) arrays.assign(copies, slots.end());
    slots.resize(each * weights);
  }

  /// A file may lack them. One that is loaded into float weights may have them, to no purpose.
  void archive(auto& to, bool are_wanted) {
    const bool is_listed =
        !to.is_saving() ||
        std::ranges::equal(arrays, trainable_sizes(to.trained), {}, &Array::extents);
    to.per_weight("float_copy", arrays, is_listed ? 1 : 0, false);
    if (!are_wanted) to.on_commit([this] { arrays.clear(); });
  }

  static PoolVector<Extents> trainable_sizes(ModelView model) {
    PoolVector<Extents> sizes;
    model.each([&](const Field& /*field*/, const Leaf& leaf) {
      if (leaf.role == Role::trainable) sizes.push_back(leaf.read().extents);
    });
    return sizes;
  }
};

}  // namespace tfdsl::detail
