#pragma once

#include <any>
#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/types/dtypes.hpp"

namespace tfdsl {

/// A dtype that holds any copyable value, or none. The value is constant, so copies share it.
class Variant {
 public:
  Variant() = default;

  template <class T>
    requires(!std::same_as<T, Variant> && std::copy_constructible<T>)
  explicit Variant(T value)
      : value_(std::make_shared<const std::any>(std::in_place_type<T>, std::move(value))) {}

  /// Whether it holds a value. A default-constructed `Variant` does not.
  [[nodiscard]] bool has_value() const { return value_ != nullptr; }

  /// Null unless it holds a `T`.
  template <std::copy_constructible T>
  [[nodiscard]] const T* get_if() const {
    return std::any_cast<T>(value_.get());
  }

  /// A copy of the value. Throws `ValueError` unless it holds a `T`.
  template <std::copy_constructible T>
  [[nodiscard]] T get() const {
    if (const T* value = get_if<T>()) return *value;
    detail::fail<ValueError>("Variant::get: it holds {}",
                             has_value() ? "a value of another type" : "no value");
  }

 private:
  std::shared_ptr<const std::any> value_;
};

}  // namespace tfdsl

template <>
struct fmt::formatter<tfdsl::Variant> : tfdsl::detail::PlainFormatter {
  static fmt::appender format(const tfdsl::Variant& variant, fmt::format_context& context) {
    return write(variant.has_value() ? "<variant>" : "<empty>", context);
  }
};
