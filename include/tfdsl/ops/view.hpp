#pragma once

// Copying out a strided view, and copying one back among other elements: each is the other's
// gradient. Slices, reversals, padding and diagonals are all of these two.

#include "tfdsl/core/operation.hpp"

namespace tfdsl::detail {

template <class T, class Device>
struct Embed;

/// No element is in the view twice.
template <class T, class Device>
struct Extract {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{};
  const char* name;
  Layout view;

  [[nodiscard]] V forward(const V& x) const { return x.copy_of(name, view); }

  /// Adding in place keeps the cost of many slices of one tensor linear.
  void backward(Backward& pass) const {
    const V gradient{pass.gradient()};
    if (const Array* total = pass.open_total(0)) {
      const V sum = add_gradients(V{*total}.copy_of(name, view), gradient);
      write_view(V::on, sum.data(), static_cast<T*>(total->bytes()), view);
    } else {
      pass.give(0, run(Embed<T, Device>{name, view, pass.input(0).extents}, gradient));
    }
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
Value<T, Device> extracted(const char* op, const Value<T, Device>& x, const Layout& view) {
  return run(Extract<T, Device>{op, view}, x);
}

}  // namespace tfdsl::detail
