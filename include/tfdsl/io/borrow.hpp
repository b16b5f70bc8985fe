#pragma once

// Tensors over memory that is someone else's. It is never written: an op or a `mutate` that would
// write in place makes a copy first.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/creation.hpp"

namespace tfdsl {
namespace detail {

struct Borrowed : Buffer {
  std::shared_ptr<const void> owner;
  /// Whether its owner has said that nobody may write it.
  bool is_read_only = false;
};

/// For elements that are aligned, and at least one.
inline Array borrowed_array(DataType dtype, const void* elements, const Extents& extents,
                            std::shared_ptr<const void> owner) {
  Shared<Buffer> buffer = make_pooled<Borrowed, Buffer>();
  buffer->data = const_cast<void*>(elements);
  buffer->capacity = extents.count();
  buffer->dtype = dtype;
  buffer->is_borrowed = true;
  static_cast<Borrowed&>(*buffer).owner = std::move(owner);
  return {std::move(buffer), {}, extents};
}

template <class T>
Value<T, Cpu> borrowed(const char* op, const void* elements, const Extents& extents,
                       std::shared_ptr<const void> owner = nullptr) {
  if (checked_count(op, extents) == 0) return Value<T, Cpu>::make(op, extents);
  if (elements == nullptr || reinterpret_cast<std::uintptr_t>(elements) % alignof(T) != 0) {
    fail<ValueError>("{}: the pointer is null, or not aligned for {}", op, data_type<T>);
  }
  return {borrowed_array(data_type<T>, elements, extents, std::move(owner))};
}

/// Its dtype must be spelt as the tensor's is, for the elements to be read through that type.
template <class T>
inline constexpr bool is_borrowable = is_one_of<T, PlainTypes> && std::is_same_v<T, Canonical<T>>;

}  // namespace detail

namespace io {

/// An element type that `borrow` can read in place: a number or `bool`, and exactly the type that a
/// tensor stores, not another integer type of the same size.
template <class T>
concept Borrowable = detail::is_borrowable<T>;

/// Row-major elements that must stay alive and unchanged while any tensor made from them lives,
/// the result of a `reshape` included. `sizes...` are the run-time dimensions of `S`.
template <ShapeType S, class T, IndexType... Sizes, Borrowable Element = std::remove_const_t<T>>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto borrow(T* const& elements, Sizes... sizes) {
  using namespace detail;
  return Access::tensor<Normal<S>>(borrowed<Element>("borrow", elements, extents_for<S>(sizes...)));
}

/// The same, and the tensors keep the pointer's owner alive.
template <ShapeType S, class T, IndexType... Sizes,
          Borrowable Element = std::remove_const_t<std::remove_extent_t<T>>>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto borrow(const std::shared_ptr<T>& elements, Sizes... sizes) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      borrowed<Element>("borrow", elements.get(), extents_for<S>(sizes...), elements));
}

/// The same for a span, a vector or an array, whose size is checked and gives a single run-time
/// dimension. A temporary container is taken over.
template <ShapeType S, std::ranges::contiguous_range Values, IndexType... Sizes,
          Borrowable T = std::ranges::range_value_t<Values>>
  requires SizesGivenOrInferable<S, sizeof...(Sizes)>
auto borrow(Values&& values, Sizes... sizes) {
  using namespace detail;
  const Index count = std::ssize(values);
  const Extents extents = extents_holding<S>("borrow", count, sizes...);
  check_value_count("borrow", extents, count);
  if constexpr (std::ranges::borrowed_range<Values>) {
    return Access::tensor<Normal<S>>(borrowed<T>("borrow", std::data(values), extents));
  } else {
    const auto owner = std::make_shared<const Values>(std::forward<Values>(values));
    return Access::tensor<Normal<S>>(borrowed<T>("borrow", std::data(*owner), extents, owner));
  }
}

}  // namespace io
}  // namespace tfdsl
