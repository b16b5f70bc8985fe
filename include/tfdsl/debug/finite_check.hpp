#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <string>
#include <type_traits>

#include "tfdsl/core/any_tensor.hpp"
#include "tfdsl/core/observer.hpp"

namespace tfdsl {
namespace detail {

/// From the least to the most serious.
enum class Anomaly { none, infinity, nan };

inline Anomaly anomaly_of(double x) {
  if (std::isnan(x)) return Anomaly::nan;
  return std::isinf(x) ? Anomaly::infinity : Anomaly::none;
}

inline Anomaly anomaly_of(std::complex<double> z) {
  return std::max(anomaly_of(z.real()), anomaly_of(z.imag()));
}

/// The most serious anomaly among some elements, and the position of the first such.
struct Finding {
  Anomaly anomaly = Anomaly::none;
  Index position = 0;

  template <class... Ts>
  Finding(const Array* array, TypeList<Ts...> /*dtypes*/) {
    if (array != nullptr && array->buffer) (search<Ts>(*array), ...);
  }

 private:
  template <class T>
  void search(const Array& array) {
    if (array.buffer->dtype != data_type<T>) return;
    const T* const values = static_cast<const T*>(array.bytes());
    for (Index i = 0, count = array.extents.count(); i < count && anomaly != Anomaly::nan; ++i) {
      const Anomaly own = anomaly_of(static_cast<Compute<T>>(values[i]));
      if (own <= anomaly) continue;
      anomaly = own;
      position = i;
    }
  }
};

}  // namespace detail

struct FiniteCheckOptions {
  /// For code that masks with -inf on purpose.
  bool allow_infinity = false;
};

/// While it lives, the first op on its thread to give a NaN, or to make an infinity from finite
/// inputs, throws a `ValueError` with its name and sizes. Backward passes are checked too.
class FiniteCheck final : detail::Observer {
 public:
  explicit FiniteCheck(FiniteCheckOptions options = {}) : options_(options) {}

 private:
  using Anomaly = detail::Anomaly;

  void given(std::complex<double> number) const override {
    pending_ = std::max(pending_, detail::anomaly_of(number));
  }

  /// Holding the inputs keeps the op from writing over them.
  void before(const detail::OpRun& op) const override {
    of_numbers_ = std::exchange(pending_, Anomaly::none);
    held_.clear();
    for (const detail::Array* input : op.inputs) {
      if (input != nullptr && input->buffer) held_.push_back(input->detached());
    }
  }

  void after(const detail::OpRun& op, detail::Arrays outputs) const override {
    const auto inputs = std::exchange(held_, {});
    for (const detail::Array* output : outputs) {
      const detail::Finding found(output, FractionalTypes{});
      if (found.anomaly <= (options_.allow_infinity ? Anomaly::infinity : Anomaly::none)) continue;
      Anomaly met = of_numbers_;
      for (const detail::Array& input : inputs) {
        met = std::max(met, detail::Finding(&input, FractionalTypes{}).anomaly);
      }
      if (found.anomaly == Anomaly::nan || met == Anomaly::none) {
        report(op, *output, found, met == Anomaly::nan);
      }
    }
  }

  [[noreturn]] static void report(const detail::OpRun& op, const detail::Array& output,
                                  detail::Finding found, bool was_given) {
    using detail::Sizes;
    detail::Extents place = output.extents;
    for (int axis = place.rank - 1; axis >= 0; --axis) {
      place[axis] = found.position % output.extents[axis];
      found.position /= output.extents[axis];
    }
    // A backward pass has the result's gradient first, and the result last.
    std::string sizes;
    for (const detail::Array* input :
         op.is_backward ? op.inputs.subspan(1, op.inputs.size() - 2) : op.inputs) {
      if (input != nullptr) {
        sizes += fmt::format("{}{}", sizes.empty() ? "" : ", ", Sizes{input->extents});
      }
    }
    const char* made = found.anomaly == Anomaly::nan ? "made a NaN" : "made an infinity";
    detail::fail<ValueError>("{}: the {} pass {} at {} of {}; its inputs have sizes {}", op.name,
                             op.is_backward ? "backward" : "forward",
                             was_given ? "was given a NaN, and passed it on" : made, Sizes{place},
                             Sizes{output.extents}, sizes);
  }

  FiniteCheckOptions options_;
  mutable detail::PoolVector<detail::Array> held_;
  mutable Anomaly pending_ = Anomaly::none;
  mutable Anomaly of_numbers_ = Anomaly::none;
};

}  // namespace tfdsl
