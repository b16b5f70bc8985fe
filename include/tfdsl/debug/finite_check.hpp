#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <string>
#include <type_traits>

#include "tfdsl/core/any_tensor.hpp"
#include "tfdsl/core/tape/observer.hpp"
#include "tfdsl/storage/layout.hpp"
#include "tfdsl/types/non_finite.hpp"

namespace tfdsl {
namespace detail {

/// From the least to the most serious.
enum class Anomaly { none, infinity, nan };

inline Anomaly anomaly_of(double x) {
  if (holds_nan(x)) return Anomaly::nan;
  return holds_infinity(x) ? Anomaly::infinity : Anomaly::none;
}

inline Anomaly anomaly_of(std::complex<double> z) {
  return std::max(anomaly_of(z.real()), anomaly_of(z.imag()));
}

/// The most serious anomaly among some elements, and the position of the first such.
struct Finding {
  Anomaly anomaly = Anomaly::none;
  Index position = 0;

  Finding(DataType dtype, const void* elements, Index count) {
    [&]<class... Ts>(TypeList<Ts...> /*dtypes*/) {
      ((dtype == data_type<Ts> ? search(static_cast<const Ts*>(elements), count) : void()), ...);
    }(FractionalTypes{});
  }

  explicit Finding(const Array& array)
      : Finding(array.buffer->dtype, on_host(array).bytes(), array.extents.count()) {}

 private:
  template <class T>
  void search(const T* values, Index count) {
    for (Index i = 0; i < count && anomaly != Anomaly::nan; ++i) {
      const Anomaly own = anomaly_of(static_cast<Compute<T>>(values[i]));
      if (own <= anomaly) continue;
      anomaly = own;
      position = i;
    }
  }
};

}  // namespace detail

/// Chooses which values a `FiniteCheck` tolerates. A NaN always throws.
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

  void before(const detail::OpRun& op) const override { held_ = detail::hold(op.inputs); }

  void after(const detail::OpRun& op, detail::Arrays outputs) const override {
    const auto inputs = std::exchange(held_, {});
    for (const detail::Array* output : outputs) {
      if (output == nullptr || !output->buffer) continue;
      const detail::Finding found(*output);
      if (found.anomaly <= (options_.allow_infinity ? Anomaly::infinity : Anomaly::none)) continue;
      Anomaly met = Anomaly::none;
      const auto meet = [&](const detail::Term& term) {
        met = std::max(met, detail::Finding(term.dtype, term.address, 1).anomaly);
      };
      op.attributes.visit(
          [&](const detail::op::Formula& own) { std::ranges::for_each(own.terms, meet); });
      op.attributes.visit([&](const detail::op::Embed& own) { meet(own.background); });
      for (const detail::Array& input : inputs) {
        met = std::max(met, detail::Finding(input).anomaly);
      }
      if (found.anomaly == Anomaly::nan || met == Anomaly::none) {
        report(op, *output, found, met == Anomaly::nan);
      }
    }
  }

  [[noreturn]] static void report(const detail::OpRun& op, const detail::Array& output,
                                  detail::Finding found, bool was_given) {
    using detail::Sizes;
    const detail::Extents place = detail::position_of(found.position, output.extents);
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
};

}  // namespace tfdsl
