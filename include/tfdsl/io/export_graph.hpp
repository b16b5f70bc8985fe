#pragma once

#include <tuple>

#include "tfdsl/io/graph/traced_call.hpp"
#include "tfdsl/io/proto/graph.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail::graph {
io::GraphDef trace_all(const TracedCall& call);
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
  return graph::trace_all(graph::call_of(f, inputs));
}

}  // namespace tfdsl::io
