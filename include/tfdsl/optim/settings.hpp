#pragma once

#include <algorithm>
#include <concepts>
#include <limits>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/core/walk.hpp"
#include "tfdsl/types/non_finite.hpp"

namespace tfdsl::optim {

/// Throws a `ValueError` that names its owner and the setting. NaN and infinity pass no check.
class Require {
 public:
  explicit Require(const char* owner, const Field* field = nullptr)
      : owner_(owner), field_(field) {}

  /// Throws a `ValueError` that names `setting` if `value` is NaN or infinite.
  void finite(const char* setting, double value) const { that(true, setting, "finite", value); }

  /// Throws a `ValueError` that names `setting` unless `value` is finite and at least 0.
  void not_negative(const char* setting, double value) const {
    that(value >= 0, setting, "finite and not negative", value);
  }

  /// Throws a `ValueError` that names `setting` unless `value` is finite and above 0.
  void positive(const char* setting, double value) const {
    that(value > 0, setting, "finite and positive", value);
  }

  /// Throws a `ValueError` that names `setting` unless `value` is in [0, 1).
  void decay_rate(const char* setting, double value) const {
    that(value >= 0 && value < 1, setting, "in [0, 1)", value);
  }

  /// `wanted` finishes the sentence "the setting must be".
  void that(bool holds, const char* setting, const char* wanted, double value) const {
    if (detail::holds_finite(value) && holds) return;
    refuse(setting, wanted, value);
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] void refuse(const char* setting, const char* wanted,
                                                     double value) const {
    detail::fail<ValueError>("{}: {} must be {}, but is {:g}{}", owner_, setting, wanted, value,
                             field_ != nullptr ? ", for " + detail::describe(*field_) : "");
  }

  const char* owner_;
  const Field* field_;
};

/// Where Adam and RMSProp add their epsilon.
enum class EpsilonPlacement {
  /// Adam adds it to the root of the uncorrected `v`, and RMSProp adds it under the root.
  tensorflow,
  /// Adam adds it to the root of the bias-corrected `v`, and RMSProp adds it to the root.
  pytorch
};

}  // namespace tfdsl::optim

namespace tfdsl::detail {

/// A number in the precision of the settings for weights of the dtype `T`. A config's defaults are
/// casts instead: g++ 12 crashes on a call there if the config is first used in a member's
/// initializer.
template <class T>
constexpr Real<T> setting(double value) {
  return static_cast<Real<T>>(value);
}

/// A term of a divisor, raised to the least normal number, so that a gradient of 0 gives a step of
/// 0 and not 0 / 0.
template <std::floating_point R>
constexpr R above_zero(R term) {
  return std::max(term, std::numeric_limits<R>::min());
}

/// The same beside the root of some squares, which vanish below the root of that number.
template <std::floating_point R>
constexpr R above_root_of_zero(R term) {
  return std::max(term, static_cast<R>(sizeof(R) == 4 ? 0x1p-63 : 0x1p-511));
}

}  // namespace tfdsl::detail
