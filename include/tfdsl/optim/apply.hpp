#pragma once

// The kernels of the rules, with TensorFlow's arguments in TensorFlow's order:
//
//     apply_x(var, slots..., settings..., grad, more settings..., options = {})
//
// That works on tensors, and `resource_apply_x` on variables. `sparse_apply_x` has `indices` after
// `grad`.
//
// A sparse kernel takes tensors or variables, and sums the gradients of equal indices first. The
// slots of a float16 or bfloat16 `var` are float. It has no float copy, since a kernel owns
// nothing, so each step is rounded. A kernel that throws has changed nothing.

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "tfdsl/core/variable.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/scatter.hpp"
#include "tfdsl/optim/machinery/update.hpp"
#include "tfdsl/optim/rule_minimizer.hpp"

namespace tfdsl {

/// The optional last argument of an update kernel such as `apply_adagrad`, with the attribute of
/// the TensorFlow op.
struct ApplyOptions {
  /// TensorFlow may lose concurrent updates without this. In C++ that would be a data race, so
  /// variables are locked either way.
  bool use_locking = false;
};

/// The optional last argument of `apply_momentum`, `apply_adam`, and their resource and sparse
/// forms.
struct NesterovOptions {
  /// Accepted for compatibility with TensorFlow. Variables are locked either way.
  bool use_locking = false;
  /// Whether to use Nesterov momentum, which looks one step ahead.
  bool use_nesterov = false;
};

namespace detail {

/// A setting of a kernel: a number, or a scalar tensor.
struct Setting {
  template <class Number>
    requires std::is_arithmetic_v<Number> || is_half<Number>
  Setting(Number number) : value(static_cast<double>(number)) {}
  template <OneOf<RealTypes> T, class Device>
  Setting(const Tensor<T, Shape<>, Device>& scalar) : value(static_cast<double>(scalar.item())) {}

  double value;
};

/// The base of a kernel's description, which adds a `formula<T>(require, settings..., options)`.
template <class Types, std::size_t Slots, std::size_t Before, std::size_t After = 0,
          class Extra = ApplyOptions>
struct Signature {
  using Dtypes = Types;
  using Options = Extra;
  using EachSlot = std::make_index_sequence<Slots>;
  using EachBefore = std::make_index_sequence<Before>;
  using EachAfter = std::make_index_sequence<After>;
};

/// A rule of these settings, in the order of its config, if they pass its checks.
template <class Rule, class... Settings>
Rule checked_rule(const optim::Require& require, Settings... settings) {
  const Rule rule{{settings...}};
  check_rule(require, rule);
  return rule;
}

template <class W>
struct Updated {};
template <class U, class S, class D>
struct Updated<Tensor<U, S, D>> {
  using T = U;
  using Device = D;
  using Own = Tensor<U, S, D>;
  template <std::size_t>
  using Slot = Tensor<Compute<U>, S, D>;
};
template <class U, class S, class D>
struct Updated<Variable<U, S, D>> : Updated<Tensor<U, S, D>> {
  template <std::size_t>
  using Slot = Variable<Compute<U>, S, D>;
};

template <class W>
Target target_of(W& holder) {
  if constexpr (is_tensor<W>) {
    return {&Access::value(holder), nullptr};
  } else {
    Cell* const cell = Access::value(holder).get();
    return {&cell->value, cell};
  }
}

/// `gradient_for(sizes of var)` is called under the locks.
template <class T, class Device, std::size_t Count, class Formula, class Gradient>
void run_kernel(const char* op, const std::array<Target, Count>& targets, const Formula& formula,
                bool by_rows, const Gradient& gradient_for) {
  const Locks locks(targets, [&](std::size_t a, std::size_t b) {
    fail<ValueError>("{}: arguments {} and {} are the same", op, a, b);
  });
  const Extents& sizes = targets[0].array->extents;
  const Array gradient = gradient_for(sizes);
  check_same_sizes(op, sizes, gradient.extents);
  check_untracked(op, gradient);
  std::array<Array*, Count> arrays{};
  for (std::size_t i = 0; i < Count; ++i) {
    arrays[i] = targets[i].array;
    check_same_sizes(op, sizes, arrays[i]->extents);
    check_untracked(op, *arrays[i]);
  }
  const Update<T, Device, Count - 1> update(arrays, gradient, by_rows);
  check_arena();
  observed({op, Arrays(arrays.data(), Count)}, [&] {
    update.apply(formula);
    return Arrays{};
  });
}

template <std::size_t>
using SettingAt = Setting;

template <class Kernel, template <class, class, class> class Holder,
          class = typename Kernel::EachSlot, class = typename Kernel::EachBefore,
          class = typename Kernel::EachAfter>
struct Apply;

template <class Kernel, template <class, class, class> class Holder, std::size_t... Slot,
          std::size_t... Before, std::size_t... After>
struct Apply<Kernel, Holder, std::index_sequence<Slot...>, std::index_sequence<Before...>,
             std::index_sequence<After...>> {
  using Dtypes = typename Kernel::Dtypes;
  const char* name;

  template <Fractional T, class S, class Device, class Traits = Updated<Holder<T, S, Device>>>
    requires OneOf<T, Dtypes>
  void operator()(Holder<T, S, Device>& var, typename Traits::template Slot<Slot>&... slots,
                  SettingAt<Before>... before, const typename Traits::Own& grad,
                  SettingAt<After>... after, typename Kernel::Options options = {}) const {
    const auto formula = Kernel::template formula<T>(
        optim::Require(name), setting<T>(before.value)..., setting<T>(after.value)..., options);
    run_kernel<T, Device>(name, std::array{target_of(var), target_of(slots)...}, formula, false,
                          [&](const Extents& /*sizes*/) { return Access::value(grad); });
  }
};

template <class Kernel, class = typename Kernel::EachSlot, class = typename Kernel::EachBefore,
          class = typename Kernel::EachAfter>
struct SparseApply;

template <class Kernel, std::size_t... Slot, std::size_t... Before, std::size_t... After>
struct SparseApply<Kernel, std::index_sequence<Slot...>, std::index_sequence<Before...>,
                   std::index_sequence<After...>> {
  using Dtypes = typename Kernel::Dtypes;
  const char* name;

  template <class W, class Rows, OneOf<IntegerTypes> I, class Dims, class Traits = Updated<W>,
            class T = typename Traits::T, class S = typename Traits::Own::shape_type>
    requires Fractional<T> && OneOf<T, Dtypes> && RankAtLeast<S, 1> &&
             OneUpdatePerIndex<S, 0, Dims, Rows>
  void operator()(W& var, typename Updated<W>::template Slot<Slot>&... slots,
                  SettingAt<Before>... before,
                  const Tensor<typename Updated<W>::T, Rows, typename Updated<W>::Device>& grad,
                  const Tensor<I, Dims, typename Updated<W>::Device>& indices,
                  SettingAt<After>... after, typename Kernel::Options options = {}) const {
    using Device = typename Traits::Device;
    const auto formula = Kernel::template formula<T>(
        optim::Require(name), setting<T>(before.value)..., setting<T>(after.value)..., options);
    const auto as_rows = [&](const Extents& sizes) {
      const auto rows = indices_of(indices);
      check_updates(name, sizes, 0, rows, Access::value(grad).extents);
      return run(ScatterSum<T, Device>{name, 0, sizes}, Access::value(grad), rows);
    };
    run_kernel<T, Device>(name, std::array{target_of(var), target_of(slots)...}, formula, true,
                          as_rows);
  }
};

}  // namespace detail
}  // namespace tfdsl
