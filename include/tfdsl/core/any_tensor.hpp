#pragma once

#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <string>
#include <type_traits>
#include <utility>

#include "tfdsl/core/partial_shape.hpp"
#include "tfdsl/core/print.hpp"
#include "tfdsl/core/resource_handle.hpp"
#include "tfdsl/core/tensor_data.hpp"
#include "tfdsl/core/variant.hpp"
#include "tfdsl/types/data_type.hpp"

namespace tfdsl {

/// A constant tensor whose dtype and rank are known only at run time, as when a file holds it.
class AnyTensor {
 public:
  template <TensorType T, ShapeType S>
  AnyTensor(const Tensor<T, S>& tensor)
      : dtype_(data_type<T>), value_(detail::Access::value(tensor).detached()) {}

  template <TensorType T>
  AnyTensor(const TensorData<T>& data)
      : dtype_(data_type<T>), value_(detail::Access::value(data)) {}

  /// For the library: it vouches for the dtype.
  AnyTensor(DataType dtype, const detail::Array& array)
      : dtype_(dtype), value_(detail::on_host(array)) {}

  /// The element type, as a run-time value.
  [[nodiscard]] DataType dtype() const { return dtype_; }
  /// The sizes of all axes, as a `PartialShape` that is fully known.
  [[nodiscard]] PartialShape shape() const { return detail::shape_of(value_.extents); }
  /// The number of axes; 0 for a scalar.
  [[nodiscard]] int rank() const { return value_.extents.rank; }
  /// The size along `axis`, which counts from the end if it is negative.
  [[nodiscard]] Index dim(int axis) const { return detail::size_along(value_.extents, axis); }
  /// The number of elements.
  [[nodiscard]] Index size() const { return value_.extents.count(); }

  /// The same elements, typed. Throws `ValueError` for another dtype, and `ShapeError` for another
  /// rank or static size.
  template <TypedTensor X>
    requires SameDevice<typename X::device_type, Cpu>
  [[nodiscard]] X as() const {
    using S = typename X::shape_type;
    auto value = checked<typename X::value_type>("as");
    detail::check_sizes("as", value_.extents, detail::codes<S>);
    return detail::Access::tensor<S>(std::move(value));
  }

  /// Throws `ValueError` for another dtype.
  template <TensorType T>
  [[nodiscard]] TensorData<T> data() const {
    return TensorData<T>(checked<detail::Canonical<T>>("data"));
  }

 private:
  friend struct detail::Access;

  template <class T>
  [[nodiscard]] detail::Value<T, Cpu> checked(const char* op) const {
    if (dtype_ != data_type<T>) {
      detail::fail<ValueError>("{}: expected {}, found {}", op, data_type<T>, dtype_);
    }
    return {value_};
  }

  DataType dtype_;
  detail::Array value_;
};

namespace detail {

/// In bytes; 0 for a dtype that no tensor holds.
constexpr std::size_t element_size(DataType dtype) { return size_among(dtype, AllTensorTypes{}); }

template <class... Ts>
[[noreturn]] void fail_to_visit(DataType dtype, TypeList<Ts...> /*allowed*/) {
  std::string names;
  (((names += names.empty() ? "" : ", ") += name_of(data_type<Ts>)), ...);
  fail<ValueError>("visit: {} is not one of {}", dtype, names);
}

template <class Allowed, class F, class T, class... Rest>
decltype(auto) visit_dtype(F& f, DataType dtype, TypeList<T, Rest...> /*left*/) {
  if (dtype == data_type<T>) return f(std::type_identity<T>{});
  if constexpr (sizeof...(Rest) > 0) {
    return visit_dtype<Allowed>(f, dtype, TypeList<Rest...>{});
  } else {
    fail_to_visit(dtype, Allowed{});
  }
}

}  // namespace detail

/// `f(std::type_identity<T>{})` for the `T` out of `Ts` that `dtype` names; `ValueError` if none.
template <class... Ts, class F>
  requires TensorTypes<Ts...> && (detail::Flatten<Ts...>::size > 0)
decltype(auto) visit(F&& f, DataType dtype) {
  return detail::visit_dtype<detail::Flatten<Ts...>>(f, dtype, detail::Flatten<Ts...>{});
}

/// `f(TensorData<T>)` for the `T` out of `Ts` that the tensor holds; `ValueError` if none.
template <class... Ts, class F, std::same_as<AnyTensor> Any>
  requires TensorTypes<Ts...> && (detail::Flatten<Ts...>::size > 0)
auto visit(F&& f, const Any& tensor) {
  return tfdsl::visit<Ts...>(
      [&]<class T>(std::type_identity<T>) { return f(tensor.template data<T>()); }, tensor.dtype());
}

}  // namespace tfdsl

template <class T>
struct fmt::formatter<tfdsl::TensorData<T>>
    : tfdsl::detail::ElementsFormatter<tfdsl::detail::Canonical<T>> {
  fmt::appender format(const tfdsl::TensorData<T>& data, fmt::format_context& context) const {
    return this->format_array(tfdsl::detail::Access::value(data), context);
  }
};

template <>
struct fmt::formatter<tfdsl::AnyTensor> : tfdsl::detail::PlainFormatter {
  /// A template, so that only a program that prints one compiles it for every dtype.
  template <class Context>
  static auto format(const tfdsl::AnyTensor& tensor, Context& context) {
    return tfdsl::visit<tfdsl::AllTensorTypes>(
        [&](const auto& data) { return fmt::format_to(context.out(), "{}", data); }, tensor);
  }
};

namespace tfdsl {

template <class Traits, TensorType T>
auto& operator<<(std::basic_ostream<char, Traits>& out, const TensorData<T>& data) {
  return out << fmt::format("{}", data);
}

template <class Traits, std::same_as<AnyTensor> X>
auto& operator<<(std::basic_ostream<char, Traits>& out, const X& tensor) {
  return out << fmt::format("{}", tensor);
}

}  // namespace tfdsl
