#pragma once

// Adding up the gradients that the uses of one value give it.

#include <type_traits>

#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/formula/functions.hpp"
#include "tfdsl/formula/rounding.hpp"

namespace tfdsl::detail {

/// The floats of `remainder`, if a sum of `T` with one more term has enough terms to need them.
template <class T, class Device>
Value<float, Device> floats_for_next_term([[maybe_unused]] Remainder* remainder,
                                          [[maybe_unused]] const Extents& extents) {
  using Floats = Value<float, Device>;
  if constexpr (is_half<T>) {
    if (remainder != nullptr && (remainder->buffer || ++remainder->terms > 2)) {
      Shared<Buffer>& buffer = remainder->buffer;
      // All samples at once would have no such floats.
      if (open_trace != nullptr) open_trace->give_up();
      if (!buffer) buffer = Floats::filled("grad", extents, 0).buffer;
      return {{buffer, {}, extents}};
    }
  }
  return {};
}

/// `a + b`, perhaps over `a`. If `dropped` has a buffer, it joins the sum and then takes what
/// rounding drops of that.
template <class T, class Device>
Value<T, Device> dense_sum(const Value<T, Device>& a, const Value<T, Device>& b,
                           [[maybe_unused]] const Value<float, Device>& dropped) {
  using V = Value<T, Device>;
  using formula::Argument;
  using formula::call;
  MapInput inputs[] = {{a.data(), &a.extents}, {b.data(), &b.extents}, {}};
  V sum = a.is_exclusive() ? V{{a.buffer.twin(), {}, a.extents}} : V::make("grad", a.extents);
  void* outputs[] = {sum.writable(), nullptr};
  if constexpr (is_half<T>) {
    if (dropped.buffer) {
      const auto exact = Argument<0>{} + (Argument<1>{} + Argument<2>{});
      const auto rest = exact - call<formula::RoundTo<T>>(exact);
      const auto program = boost::hana::make_basic_tuple(
          exact, select(call<formula::IsFinite>(rest), rest, formula::zero));
      inputs[2] = {outputs[1] = dropped.writable(), &a.extents};
      map(V::on,
          Map<float, Pack<T, T, float>, Pack<T, float>, std::remove_const_t<decltype(program)>>{
              program, a.extents, inputs, outputs});
      return sum;
    }
  }
  using Program = formula::Program<decltype(Argument<0>{} + Argument<1>{})>;
  map(V::on, Map<Compute<T>, Pack<T, T>, Pack<T>, Program>{Program{}, a.extents, inputs, outputs});
  return sum;
}

template <class T, class Device>
Value<T, Device> add_gradients(const Value<T, Device>& a, const Value<T, Device>& b,
                               Remainder* remainder = nullptr);

/// The sum of two gradients of one value. It may write over `a`.
template <class T, class Device>
struct AddGradients {
  using V = Value<T, Device>;
  static constexpr const char* name = "add";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;

  static V forward(const V& a, const V& b, Remainder* remainder) {
    if (a.is_lazy_zero() || b.is_lazy_zero()) return {(a.is_lazy_zero() ? b : a).detached()};
    if (a.is_sparse() && b.is_sparse() && a.deferred().row_size == b.deferred().row_size) {
      const bool is_open = a.buffer.is_only_owner() && a.deferred().dense.load() == nullptr;
      V sum{is_open ? a.detached() : a.with_rows(a.deferred().rows)};
      for (const Deferred::Rows& rows : b.deferred().rows) sum.deferred().rows.push_back(rows);
      return sum;
    }
    const auto dropped = floats_for_next_term<T, Device>(remainder, a.extents);
    if (b.is_deferred() && b.deferred().add_to != nullptr && a.is_exclusive()) {
      b.deferred().add_to(b.deferred(), a.writable(),
                          dropped.buffer ? dropped.writable() : nullptr);
      return {a.detached()};
    }
    return dense_sum(a, b, dropped);
  }

  static V run_with(std::span<Array> inputs) {
    return add_gradients(V{std::move(inputs[0])}, V{std::move(inputs[1])});
  }

  static bool to_batch(Batch& batch) { return batch.stretch(); }

  static void backward(Backward& pass) {
    if (pass.wants(0)) pass.give(0, V{pass.gradient()});
    if (pass.wants(1)) pass.give(1, V{pass.gradient()});
  }
};

template <class T, class Device>
[[gnu::noinline]] Value<T, Device> add_gradients(const Value<T, Device>& a,
                                                 const Value<T, Device>& b, Remainder* remainder) {
  if (is_half<T> && open_trace != nullptr && remainder != nullptr && remainder->terms >= 2)
    open_trace->give_up();
  const Array* const inputs[] = {&a, &b};
  return run_on(AddGradients<T, Device>{}, inputs, a, b, remainder);
}

}  // namespace tfdsl::detail
