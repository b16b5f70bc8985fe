#pragma once

#include <functional>
#include <optional>
#include <tuple>
#include <utility>

#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/io/proto/graph.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail::graph {
io::GraphDef trace_all(ModelView inputs, const std::optional<ModelView>& weights,
                       const std::function<void(const std::function<void(ModelView)>&)>& run);
}  // namespace tfdsl::detail::graph
#else
#include "tfdsl/io/graph/trace_all.hpp"
#endif

namespace tfdsl::io {

/// Traces `f(examples...)` into a graph, with its weights, that TensorFlow imports and runs.
///
/// An example is a tensor or a struct of them. A first dimension that is named or dynamic is the
/// batch size, and is left open; any other size stays the example's. The nodes to feed and fetch
/// are "input" and "output", or for several such as "input_0" and "output_logits".
///
/// `f` is called three times. An op that cannot be exported is a `ValueError` with its name, and so
/// is reading the elements of a tensor that depends on the inputs.
template <class F, Model... Examples>
  requires(sizeof...(Examples) > 0)
GraphDef export_graph(const F& f, const Examples&... examples) {
  using namespace detail;
  auto inputs = independent_copy(std::tie(examples...));
  std::optional<ModelView> weights;
  if constexpr (Model<F>) weights = ModelView::of(f);
  const auto run = [&](const std::function<void(ModelView)>& take) {
    const auto results = std::apply(f, std::as_const(inputs));
    static_assert(Model<decltype(results)>,
                  "the function must return a tensor, or a struct or tuple of them");
    take(ModelView::of(results));
  };
  return graph::trace_all(
      sizeof...(Examples) == 1 ? ModelView::of(std::get<0>(inputs)) : ModelView::of(inputs),
      weights, run);
}

}  // namespace tfdsl::io
