#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>

#include "tfdsl/core/frozen.hpp"
#include "tfdsl/core/model.hpp"
#include "tfdsl/core/reflection/leaves.hpp"

namespace tfdsl::detail::graph {

/// A function on some tensors, with its types erased.
struct TracedCall {
  /// They are the exporter's own, and it may replace them.
  ModelView inputs;
  std::optional<ModelView> weights;
  /// `run(take)` calls the function on the inputs, and hands its results to `take`.
  std::function<void(const std::function<void(ModelView)>&)> run;
};

/// A model that needs a `Mode` gets that of evaluation.
template <class F, class... Xs>
auto evaluated(const F& f, const std::tuple<Xs...>& inputs) {
  if constexpr (std::invocable<const F&, const Xs&...>) {
    return std::apply(f, inputs);
  } else {
    return std::apply([&](const Xs&... xs) { return f(xs..., Mode::evaluation); }, inputs);
  }
}

/// `inputs` is a tuple. Both must outlive the result.
template <class F, class Inputs>
TracedCall call_of(const F& f, Inputs& inputs) {
  TracedCall call{
      std::tuple_size_v<Inputs> == 1 ? ModelView::of(std::get<0>(inputs)) : ModelView::of(inputs),
      {},
      {}};
  if constexpr (Model<F>) call.weights = ModelView::of(f);
  call.run = [&](const std::function<void(ModelView)>& take) {
    const auto results = evaluated(f, inputs);
    static_assert(Model<decltype(results)>,
                  "the function must return a tensor, or a struct or tuple of them");
    take(ModelView::of(results));
  };
  return call;
}

}  // namespace tfdsl::detail::graph
