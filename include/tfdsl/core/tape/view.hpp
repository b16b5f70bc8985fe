#pragma once

// Copying out a strided view, and copying one back among other elements: each is the other's
// gradient. Slices, reversals, padding and diagonals are all of these two.

#include "tfdsl/core/tape/gradient_sum.hpp"

namespace tfdsl::detail {

template <class T, class Device>
struct Embed;
template <class T, class Device>
struct AddToView;

/// `whole` with `part` in a view. It writes over a `whole` that nothing else holds.
template <class T, class Device>
Value<T, Device> with_view(const char* op, const Value<T, Device>& whole, const Layout& view,
                           const Value<T, Device>& part) {
  using V = Value<T, Device>;
  const T* from = part.data();
  V result =
      whole.is_exclusive() ? V{whole.detached()} : whole.copy_of(op, row_major(whole.extents));
  write_view(V::on, from, result.writable(), view);
  return result;
}

/// No element is in the view twice.
template <class T, class Device>
struct Extract {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;
  const char* name;
  Layout view;
  /// What the view was made from, if that was a `Slice`. Only `explain` reads it.
  const Cuts* cuts = nullptr;

  void explain(const Listener& tell) const { tell(op::Extract{view, cuts}); }

  [[nodiscard]] V forward(const V& x) const { return x.copy_of(name, view); }

  bool to_batch(Batch& batch) {
    *this = {name, batch.of(view, batch.sample(0))};
    return true;
  }

  bool backward_few(Entry& entry) const
    requires HasFewPath<T, Device>
  {
    const Entry::Input& whole = entry.inputs()[0];
    Held& total = whole.source->gradient;
    const T* const terms = plain_numbers<T>(entry.gradient);
    const Index count = view.extents.count();
    if (terms == nullptr || count > few_elements || !takes_few<T>(whole)) return false;
    const bool is_first = !total.buffer;
    if (is_first) {
      if (whole.extents.count() > few_elements) return false;
      add_few<T>(*whole.source, whole.extents.count(), [](Index /*each*/) { return T{}; });
    } else if (total.buffer->is_borrowed || !total.buffer.is_only_owner()) {
      return false;
    }
    for (Index i = 0; i < count; ++i) {
      T& sum = static_cast<T*>(total.buffer->data)[offset_in(view, i)];
      sum = is_first ? terms[i] : sum + terms[i];
    }
    return true;
  }

  void backward(Backward& pass) const {
    V total{pass.take_total(0)};
    const V gradient{pass.gradient()};
    const Extents& whole = pass.input(0).extents;
    if (!total.buffer) return pass.give(0, run(Embed<T, Device>{name, view, whole}, gradient));
    const Array* const inputs[] = {&total, &gradient};
    pass.give(0, run_on(AddToView<T, Device>{name, view}, inputs, total, gradient,
                        floats_for_next_term<T, Device>(&pass.remainder_of(0), whole)));
  }
};

/// It writes over a `whole` that nothing else holds, so many slices of one tensor cost linear time.
template <class T, class Device>
struct AddToView {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear_in_place;
  const char* name;
  Layout view;

  /// `dropped` is as for `dense_sum`, of the whole.
  [[nodiscard]] V forward(const V& whole, const V& part,
                          const Value<float, Device>& dropped) const {
    Value<float, Device> rest;
    if constexpr (is_half<T>) rest = dropped.buffer ? dropped.copy_of(name, view) : rest;
    const V sum = dense_sum(whole.copy_of(name, view), part, rest);
    if constexpr (is_half<T>) {
      if (rest.buffer) write_view(V::on, rest.data(), dropped.writable(), view);
    }
    return with_view(name, whole, view, sum);
  }

  [[nodiscard]] V run_with(std::span<Array> given) const {
    const V whole{std::move(given[0])};
    const V part{std::move(given[1])};
    const Array* const inputs[] = {&whole, &part};
    return run_on(AddToView(*this), inputs, whole, part, Value<float, Device>{});
  }

  bool to_batch(Batch& batch) {
    view = batch.of(view, batch.sample(0));
    return batch.stretch();
  }

  void backward(Backward& pass) const {
    if (pass.wants(1)) pass.give(1, run(Extract<T, Device>{name, view}, V{pass.gradient()}));
    if (pass.wants(0)) pass.give(0, V{pass.gradient()});
  }
};

template <class T, class Device>
struct Embed {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{};
  const char* name;
  Layout view;
  Extents whole;
  T background{};
  Slope slope = is_zero(background) ? Slope::linear : Slope::transposed;

  static bool is_zero([[maybe_unused]] const T& element) {
    if constexpr (GradientCompatible<T>)
      return formula::Equal::scalar(Compute<T>(element), Compute<T>{});
    return false;
  }

  void explain(const Listener& tell) const {
    tell(op::Embed{view, {Term::Kind::number, sizeof(T), &background, data_type<T>}});
  }

  [[nodiscard]] V forward(const V& part) const {
    const bool is_covered = view.extents.count() == checked_count(name, whole);
    V result = is_covered ? V::make(name, whole) : V::filled(name, whole, background);
    write_view(V::on, part.data(), result.writable(), view);
    return result;
  }

  bool to_batch(Batch& batch) {
    view = batch.of(view, whole);
    whole = batch.of(whole);
    return true;
  }

  void backward(Backward& pass) const {
    pass.give(0, run(Extract<T, Device>{name, view}, V{pass.gradient()}));
  }
};

template <class T, class Device>
Value<T, Device> extracted(const char* op, const Value<T, Device>& x, const Layout& view,
                           const Cuts* cuts = nullptr) {
  return run(Extract<T, Device>{op, view, cuts}, x);
}

}  // namespace tfdsl::detail
