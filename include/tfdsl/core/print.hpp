#pragma once

// Tensors print as nested brackets, with fmt and with iostreams. A format specification applies to
// each element, as in `{:.2f}`.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iosfwd>
#include <string>
#include <type_traits>
#include <utility>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/types/list_of.hpp"

namespace tfdsl {
namespace detail {

template <class T>
class ElementsFormatter {
 public:
  constexpr auto parse(fmt::format_parse_context& context) { return element_.parse(context); }

 protected:
  fmt::appender format_array(const Array& array, fmt::format_context& context) const {
    if (active_recorder != nullptr) active_recorder->note_read("printing", array);
    format_axis(static_cast<const T*>(placed(array, nullptr).bytes()), array.extents, 0, context);
    return context.out();
  }

 private:
  using Number = std::conditional_t<std::is_same_v<T, std::int8_t>, int, Real<T>>;

  /// A larger tensor shows only both ends of each axis.
  static constexpr Index most_shown = 1000;
  static constexpr Index shown_at_ends = 3;

  void format_axis(const T* data, const Extents& extents, int axis,
                   fmt::format_context& context) const {
    if (axis == extents.rank) return format_element(*data, context);
    const Index size = extents[axis];
    const bool abridged = size > most_shown || extents.count() > most_shown;
    PlainFormatter::write("[", context);
    for (Index i = 0; i < size; ++i) {
      if (i > 0) PlainFormatter::write(", ", context);
      if (abridged && i == shown_at_ends && size > 2 * shown_at_ends) {
        PlainFormatter::write("..., ", context);
        i = size - shown_at_ends;
      }
      format_axis(data + i * extents.count(axis + 1, extents.rank), extents, axis + 1, context);
    }
    PlainFormatter::write("]", context);
  }

  void format_element(const T& x, fmt::format_context& context) const {
    if constexpr (std::is_same_v<T, std::string>) {
      fmt::format_to(context.out(), "{:?}", x);
    } else if constexpr (is_complex<T>) {
      format_number(x.real(), context);
      PlainFormatter::write(std::signbit(x.imag()) ? "" : "+", context);
      format_number(x.imag(), context);
      PlainFormatter::write("i", context);
    } else {
      format_number(x, context);
    }
  }

  void format_number(const Number& x, fmt::format_context& context) const {
#if __FINITE_MATH_ONLY__
    // There fmt takes every float for finite, and aborts on one that is not.
    if constexpr (BinaryFloat<Number>) {
      if (!holds_finite(x)) {
        PlainFormatter::write(holds_nan(x) ? "nan" : x < 0 ? "-inf" : "inf", context);
        return;
      }
    }
#endif
    element_.format(x, context);
  }

  fmt::formatter<Number> element_;
};

}  // namespace detail

template <class Traits, TensorType T, class S, class Device>
auto& operator<<(std::basic_ostream<char, Traits>& out, const Tensor<T, S, Device>& tensor) {
  return out << fmt::format("{}", tensor);
}

}  // namespace tfdsl

template <class T, class S, class Device>
struct fmt::formatter<tfdsl::Tensor<T, S, Device>>
    : tfdsl::detail::ElementsFormatter<tfdsl::detail::Canonical<T>> {
  fmt::appender format(const tfdsl::Tensor<T, S, Device>& tensor,
                       fmt::format_context& context) const {
    return this->format_array(tfdsl::detail::Access::value(tensor), context);
  }
};

template <>
struct fmt::formatter<tfdsl::float16> : fmt::formatter<float> {};
template <>
struct fmt::formatter<tfdsl::bfloat16> : fmt::formatter<float> {};

/// Leaves a list to the formatter below.
template <template <class> class F, class... Ts>
struct fmt::is_tuple_like<tfdsl::ListOf<F, Ts...>> : std::false_type {};

template <template <class> class F, class... Ts>
struct fmt::formatter<tfdsl::ListOf<F, Ts...>> : tfdsl::detail::PlainFormatter {
  static fmt::appender format(const tfdsl::ListOf<F, Ts...>& list, fmt::format_context& context) {
    write("(", context);
    list.unpack([&](const auto&... items) {
      [[maybe_unused]] const char* separator = "";
      (fmt::format_to(context.out(), "{}{}", std::exchange(separator, ", "), items), ...);
    });
    return write(")", context);
  }
};
