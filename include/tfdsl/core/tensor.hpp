#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfdsl/core/sizes.hpp"
#include "tfdsl/core/tape/broadcast.hpp"
#include "tfdsl/core/tape/gradient_sum.hpp"
#include "tfdsl/core/tape/tape.hpp"
#include "tfdsl/core/tape/view.hpp"
#include "tfdsl/core/value.hpp"
#include "tfdsl/types/constraints.hpp"
#include "tfdsl/types/conversion.hpp"
#include "tfdsl/types/device.hpp"
#include "tfdsl/types/list_of.hpp"
#include "tfdsl/types/shape.hpp"
#include "tfdsl/types/shape_rules.hpp"

namespace tfdsl {
namespace detail {

struct Access;

/// A write in place cannot be differentiated.
inline void check_untracked(const char* op, const Array& array) {
  if (is_tracked(array)) fail<ValueError>("{}: the tensor is being differentiated", op);
}

}  // namespace detail

/// A row-major array whose dtype, dimensions and device are in its type. It is a value: a copy
/// shares the elements until one of the two is written.
template <TensorType T, ShapeType S, DeviceType Device = Cpu>
class Tensor {
  static_assert(SameDevice<Device, Cpu> || !detail::is_object<T>,
                "only the CPU holds strings, handles and variants");

 public:
  /// The element type, with `long` and `long long` spelled as the `std::intN_t` of their size.
  using value_type = detail::Canonical<T>;
  /// The `Shape` that lists the dimensions.
  using shape_type = S;
  /// Where the elements are stored: `Cpu` or `Cuda`.
  using device_type = Device;
  /// The number of axes; 0 for a scalar.
  static constexpr int rank = S::rank;

  /// Zeros, with every run-time size 0.
  Tensor() : value_(Value::filled("Tensor", detail::with_sizes(detail::codes<S>, {}), {})) {}

#if defined(__clang__) || !defined(__GNUC__)
  /// From another spelling of the same type, such as `Shape<784UL>` for `Shape<784>`.
  template <class U, class From, class Source,
            class Rule = detail::ConversionRule<U, From, Source, T, S, Device>>
    requires detail::NoneBroken<Rule>
  Tensor(Tensor<U, From, Source> other) : value_(std::move(other.value_)) {}
#else
  // The same for g++, which explains a refused conversion only as a near match: see conversion.hpp.
  template <class U, class From>
  Tensor(Tensor<U, From, detail::SourceOf<U, From, T, S, Device>> other)
      : value_(std::move(other.value_)) {}
  template <class U, class To, class Rule = detail::ConversionRule<T, S, Device, U, To, Cpu>>
  operator Tensor<U, To, typename detail::NearMatch<Cpu, U>::type>() const = delete;
  template <class U, class To, class Rule = detail::ConversionRule<T, S, Device, U, To, Cuda>>
  operator Tensor<U, To, typename detail::NearMatch<Cuda, U>::type>() const = delete;
#endif

  /// Also from a tensor that has a size or a name where this one is `dynamic`.
  template <SameDtype<T> U, class From>
    requires(detail::is_assignable_shape<From, S> && !detail::is_convertible_shape<From, S>)
  Tensor& operator=(Tensor<U, From, Device> other) {
    value_ = std::move(other.value_);
    return *this;
  }
  template <class U, class From, class Source,
            class Rule = detail::BrokenIn<detail::ReplacementFlaw<U, From, Source, T, S, Device>>>
  Tensor& operator=(const Tensor<U, From, Source>&) = delete;

  /// The size along an axis, which may be negative.
  [[nodiscard]] Index dim(int axis) const { return detail::size_along(value_.extents, axis); }

  /// The sizes of all axes, outermost first.
  [[nodiscard]] std::array<Index, std::size_t{rank}> dims() const {
    std::array<Index, std::size_t{rank}> sizes{};
    std::ranges::copy(value_.extents, sizes.begin());
    return sizes;
  }

  /// The number of elements.
  [[nodiscard]] Index size() const { return value_.extents.count(); }

  /// One position of the first axis, from the end if it is negative. It is differentiated. The
  /// result is a copy, and const so that `x[i] = y` does not compile.
  template <IndexType Position>
    requires RankAtLeast<S, 1>
  [[nodiscard]] decltype(auto) operator[](Position position) const {
    using Row = const Tensor<value_type, detail::Without<S, 0>, Device>;
    const detail::Layout view = detail::row_layout(value_.extents, detail::to_index(position));
    return Row(std::in_place, detail::extracted("subscript", value_, view));
  }

  /// The only element, as a plain number through which no gradient flows. In a loss, use `x[i]`. A
  /// `DroppedGradientCheck` finds the places that drop a gradient.
  [[nodiscard]] T item() const
    requires HasOneElement<S>
  {
    detail::check_one_element("item", value_.extents);
    return handed_over("item").element();
  }

  /// The element at one index for each axis, as a plain value through which no gradient flows. An
  /// index that is negative or too large throws `ValueError`.
  template <IndexType... Indices>
    requires OneIndexPerAxis<S, sizeof...(Indices)>
  [[nodiscard]] T at(Indices... indices) const {
    return handed_over("at").element(
        detail::flat_position(value_.extents, detail::extents_of(indices...)));
  }

  /// A copy of the elements in row-major order, from any device. No gradient flows through it.
  [[nodiscard]] std::vector<T> to_vector() const {
    const auto copy = detail::Value<value_type, Cpu>::from(handed_over("to_vector"));
    return std::vector<T>(copy.data(), copy.data() + size());
  }

  /// The elements where they lie. Valid until this tensor is changed or destroyed.
  [[nodiscard]] std::span<const value_type> values() const&
    requires SameDevice<Device, Cpu>
  {
    return {handed_over("values").data(), static_cast<std::size_t>(size())};
  }
  template <class Rule = detail::TemporaryMustBeReadBy_to_vector>
  [[nodiscard]] std::span<const value_type> values() const&& = delete;

  /// Calls `write` with a span of the elements, which no copy shares. The tensor lends them out
  /// for the call, and reading or copying from it there is an error.
  template <class Write>
    requires SameDevice<Device, Cpu>
  void mutate(Write&& write) {
    detail::check_untracked("mutate", value_);
    if (detail::active_recorder != nullptr) detail::active_recorder->note_read("mutate", value_);
    Value::unshare(value_);
    struct Loan {
      Value& owner;
      Value lent;
      ~Loan() { owner = std::move(lent); }
    } loan{value_, std::move(value_)};
    std::forward<Write>(write)(std::span(loan.lent.writable(), static_cast<std::size_t>(size())));
  }

 private:
  using Value = detail::Value<value_type, Device>;

  template <TensorType, ShapeType, DeviceType>
  friend class Tensor;
  friend struct detail::Access;

  Tensor(std::in_place_t /*tag*/, Value&& value) : value_(std::move(value)) {}

  const Value& handed_over(const char* method) const {
    if (detail::observers != nullptr) detail::observe_hand_over(method, value_);
    if (detail::active_recorder != nullptr) detail::active_recorder->note_read(method, value_);
    return value_;
  }

  Value value_;
};

template <TensorType T, ShapeType S, class Device>
class Tensor<T, S, detail::Near<Device>>
    : public std::conditional_t<SameDevice<Device, Cpu> || !detail::is_object<T>,
                                Tensor<T, S, Device>, S> {};

namespace detail {

template <class X>
inline constexpr bool is_tensor = false;
template <class T, class S, class Device>
inline constexpr bool is_tensor<Tensor<T, S, Device>> = true;

template <class Range>
using ItemOf = std::iter_value_t<decltype(std::begin(std::declval<const Range&>()))>;

template <class T, class S>
struct SameItems<Tensor<T, S>> {
  static bool test(const Tensor<T, S>& a, const Tensor<T, S>& b)
    requires std::equality_comparable<T>
  {
    return a.dims() == b.dims() && std::ranges::equal(a.values(), b.values());
  }
};

struct Access {
  /// What a tensor, a `Variable` or another wrapper holds.
  template <class X>
  static auto& value(X& x) {
    return x.value_;
  }

  /// Empties a parameter. It lives to the end of the caller's expression, and the next op there
  /// would otherwise find its buffer shared.
  template <class X>
  static auto take(X& x) {
    return std::move(x.value_);
  }

  /// Has an optimizer or the like tell an `Archive` what a checkpoint must hold of it.
  template <class X, class Archive>
  static auto archive(X& x, Archive& to) -> decltype(x.archive(to)) {
    x.archive(to);
  }

  /// The caller vouches for the sizes.
  template <class S, class T, class Device>
  static Tensor<T, S, Device> tensor(Value<T, Device> value) {
    return {std::in_place, std::move(value)};
  }
};

}  // namespace detail

/// A `Tensor` of any dtype, shape and device.
template <class X>
concept TypedTensor = detail::is_tensor<X>;

/// A vector, an array or another container of tensors of one type.
template <class Range>
concept TensorRange = detail::is_tensor<detail::ItemOf<Range>>;

}  // namespace tfdsl
