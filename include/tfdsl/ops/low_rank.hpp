#pragma once

// A weight with a low-rank change, `base + down * up`. It is a tensor like any other, but its
// elements are computed only if something reads them, and a dense layer multiplies by its parts.

#include <span>
#include <string_view>

#include "tfdsl/core/tape/composite.hpp"
#include "tfdsl/ops/matmul.hpp"

namespace tfdsl::detail {

template <class T, class Device>
struct LowRankSum {
  using V = Value<T, Device>;
  static constexpr const char* name = "low_rank_sum";

  [[nodiscard]] static V forward(std::span<const V> inputs) {
    V sum{{make_pooled<Parts, Buffer>(), {}, inputs[0].extents}};
    auto& parts = static_cast<Parts&>(*sum.buffer);
    parts.capacity = sum.extents.count();
    parts.dtype = data_type<T>;
    parts.remote = remote_of<T>(V::on);
    parts.make_dense = [](const Deferred& lazy) {
      const auto& own = static_cast<const Parts&>(lazy);
      const V constants[] = {{own.base.detached()}, {own.down.detached()}, {own.up.detached()}};
      return compose(constants).buffer;
    };
    parts.multiply = multiply;
    parts.base = inputs[0];
    parts.down = inputs[1];
    parts.up = inputs[2];
    return sum;
  }

  [[nodiscard]] static V compose(std::span<const V> inputs) {
    return mapped<formula::Add>(name, unpacked(inputs[0]), product(inputs[1], inputs[2]));
  }

 private:
  struct Parts : Deferred {
    V base;
    V down;
    V up;
  };

  /// Whether every tape that tracks it has it from this op, so that gradients may go around it.
  static bool is_as_made(const Array& weight) {
    for (const Node* node = weight.node.get(); node != nullptr; node = node->sibling.get()) {
      if (Tape::recorder_of(*node) == nullptr) continue;
      if (node->entry->is_argument() || std::string_view(node->entry->rule.name) != name)
        return false;
    }
    return true;
  }

  static Array multiply(const Array& x, const Array& weight, const Array& bias) {
    const auto times = [&](const V& matrix) {
      return bias.buffer ? product(V{x}, matrix, V{bias}) : product(V{x}, matrix);
    };
    const auto& parts = static_cast<const Parts&>(*weight.buffer);
    if (weight.extents != parts.base.extents || !is_as_made(weight)) return times(V{weight});
    const auto own = [&](const V& part) { return is_tracked(weight) ? part : V{part.detached()}; };
    return mapped<formula::Add>(name, times(own(parts.base)),
                                product(product(V{x}, own(parts.down)), own(parts.up)));
  }
};

/// [in, out] + [in, rank] x [rank, out].
template <class T, class Device>
Value<T, Device> low_rank_sum(const Value<T, Device>& base, const Value<T, Device>& down,
                              const Value<T, Device>& up) {
  if (down.extents[1] != up.extents[0] ||
      base.extents != extents_of(down.extents[0], up.extents[1])) {
    fail<ShapeError>("Lora: a weight of sizes {} cannot take the change {} x {}",
                     Sizes{base.extents}, Sizes{down.extents}, Sizes{up.extents});
  }
  const Value<T, Device> inputs[] = {base, down, up};
  return run_composite(LowRankSum<T, Device>{}, inputs);
}

}  // namespace tfdsl::detail
