#pragma once

// Copying out a strided view, and copying one back among other elements: each is the other's
// gradient. Slices, reversals, padding and diagonals are all of these two.

#include "tfdsl/core/operation.hpp"

namespace tfdsl::detail {

template <class T, class Device>
struct Embed;
template <class T, class Device>
struct AddToView;

/// No element is in the view twice.
template <class T, class Device>
struct Extract {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{};
  const char* name;
  Layout view;
  /// The axes along which the view was fitted to the input's ends.
  Axes fitted = 0;

  void explain(Meaning& meaning) const { meaning.is(Action::extract, fitted, &view); }

  [[nodiscard]] V forward(const V& x) const { return x.copy_of(name, view); }

  void backward(Backward& pass) const {
    V total{pass.take_total(0)};
    const V gradient{pass.gradient()};
    pass.give(0, total.buffer ? run(AddToView<T, Device>{name, view}, total, gradient)
                              : run(Embed<T, Device>{name, view, pass.input(0).extents}, gradient));
  }
};

/// It writes over a `whole` that nothing else holds, so many slices of one tensor cost linear time.
template <class T, class Device>
struct AddToView {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{};
  const char* name;
  Layout view;

  [[nodiscard]] V forward(const V& whole, const V& part) const {
    const V sum = AddGradients<T, Device>::forward(whole.copy_of(name, view), part);
    V result =
        whole.is_exclusive() ? V{whole.detached()} : whole.copy_of(name, row_major(whole.extents));
    write_view(V::on, sum.data(), result.writable(), view);
    return result;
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

  void explain(Meaning& meaning) const {
    meaning.is(Action::embed, 0, &view);
    meaning.spell_number(background);
  }

  [[nodiscard]] V forward(const V& part) const {
    const bool is_covered = view.extents.count() == checked_count(name, whole);
    V result = is_covered ? V::make(name, whole) : V::filled(name, whole, background);
    write_view(V::on, part.data(), result.writable(), view);
    return result;
  }

  void backward(Backward& pass) const {
    pass.give(0, run(Extract<T, Device>{name, view}, V{pass.gradient()}));
  }
};

template <class T, class Device>
Value<T, Device> extracted(const char* op, const Value<T, Device>& x, const Layout& view,
                           Axes fitted = 0) {
  return run(Extract<T, Device>{op, view, fitted}, x);
}

}  // namespace tfdsl::detail
