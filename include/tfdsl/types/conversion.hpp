#pragma once

// When a tensor of one type may stand for a tensor of another, and if not, which rule says so.

#include <type_traits>

#include "tfdsl/types/constraints.hpp"
#include "tfdsl/types/device.hpp"
#include "tfdsl/types/rules.hpp"
#include "tfdsl/types/shape_rules.hpp"

namespace tfdsl::detail {

// clang-format off
template <class A, class B> struct DtypesMustMatch;
template <class A, class B> struct DevicesMustMatch;
template <class From, class To> struct ShapesMustMatch;
// NOLINTBEGIN(readability-identifier-naming): they name the function to call
template <class From, class To> struct ShapeMustBeChangedBy_with_shape;
struct TemporaryMustBeReadBy_to_vector;
// NOLINTEND(readability-identifier-naming)
// clang-format on

/// Whether `to` is `from`, but for any dimensions that it leaves `dynamic`.
constexpr bool only_forgets(const Extents& from, const Extents& to) {
  bool holds = from.rank == to.rank;
  for (int axis = 0; holds && axis < to.rank; ++axis) {
    holds = to[axis] == from[axis] || to[axis] == dynamic_code;
  }
  return holds;
}

template <class From, class To>
inline constexpr bool is_assignable_shape = only_forgets(codes<From>, codes<To, From>);

/// An implicit conversion takes part in overload resolution. One to `dynamic` makes a call
/// ambiguous that is also open to an `AnyTensor`, so a program has to ask for it.
template <class From, class To>
inline constexpr bool is_convertible_shape =
#ifdef TFDSL_IMPLICIT_DYNAMIC
    is_assignable_shape<From, To>;
#else
    are_equivalent<From, To>;
#endif

/// The first rule that stands between `Tensor<T, From, Source>` and `Tensor<U, To, Target>`.
template <class T, class From, class Source, class U, class To, class Target,
          bool ShapeFits = is_convertible_shape<From, To>>
struct ConversionFlaw
    : FirstOf<Unless<is_same_dtype<T, U>, DtypesMustMatch<T, U>>,
              Unless<SameDevice<Source, Target>, DevicesMustMatch<Source, Target>>,
              Unless<shapes_match<From, To>, ShapesMustMatch<From, To>>,
              Unless<ShapeFits, ShapeMustBeChangedBy_with_shape<From, To>>> {};

template <class T, class From, class Source, class U, class To, class Target>
using ConversionRule = typename ConversionFlaw<T, From, Source, U, To, Target>::type;

template <class T, class From, class Source, class U, class To, class Target>
using ReplacementFlaw =
    ConversionFlaw<T, From, Source, U, To, Target, is_assignable_shape<From, To>>;

// If a conversion has no candidate, g++ 12 prints neither shape. A deleted constructor would be a
// candidate, but it would also make valid calls of overloaded functions ambiguous. So a tensor has
// deleted conversions to `Tensor<U, To, Near<Device>>`, which derives from the type that is wanted.
// A conversion template must give exactly that type, so overload resolution passes these over, and
// g++ reports one, with its rule, only where nothing else fits.

/// `Near<Device>`, where deduction does not look.
template <class Device, class T>
struct NearMatch {
  using type = Near<Device>;
};

/// `Device`, or one that no argument is on if the conversion is refused. It stands for a
/// constraint, because g++ drops the near matches if any template fails, as one that would copy
/// does.
template <class T, class From, class U, class To, class Device>
using SourceOf = std::conditional_t<passes<ConversionFlaw<T, From, Device, U, To, Device>> &&
                                        !std::is_same_v<Pack<T, From>, Pack<U, To>>,
                                    Device, Near<Near<Device>>>;

}  // namespace tfdsl::detail
