#pragma once

#include <filesystem>
#include <tuple>
#include <vector>

#include "tfdsl/io/graph/traced_call.hpp"
#include "tfdsl/io/onnx/options.hpp"
#include "tfdsl/platform/compiler.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail::onnx {
void save_model(const std::filesystem::path& path, const graph::TracedCall& call,
                const std::vector<DimensionNames>& names, const io::OnnxOptions& options);
}  // namespace tfdsl::detail::onnx
#else
#include "tfdsl/io/onnx/save_model.hpp"
#endif

namespace tfdsl {
namespace detail::onnx {

/// The compiler's own text for this function, which has the name of `Dim` after its last "=".
template <class Dim>
const char* mention_of() {
  return TFDSL_FUNCTION_SIGNATURE;
}

template <auto... Dims>
DimensionNames names_in(Shape<Dims...> /*shape*/) {
  return {(is_name<Dims> ? mention_of<Tag<Dims>>() : "")...};
}

}  // namespace detail::onnx

namespace io {

/// Writes `f(examples...)`, with its weights, as an ONNX model of opset 20. The file is replaced
/// whole, or else it stays as it was.
///
/// Every named or dynamic dimension of the examples stays open. To find what depends on those, `f`
/// is called several times, on sizes near the examples'. An op that cannot be exported is a
/// `ValueError` with its name, and so is reading the elements of a tensor that depends on the
/// inputs.
template <class F, TypedTensor... Examples>
  requires(sizeof...(Examples) > 0)
void save_onnx(const std::filesystem::path& path, const OnnxOptions& options, const F& f,
               const Examples&... examples) {
  std::tuple<Examples...> inputs(examples...);
  detail::onnx::save_model(path, detail::graph::call_of(f, inputs),
                           {detail::onnx::names_in(typename Examples::shape_type{})...}, options);
}

/// The same, with the usual names for the inputs and outputs.
template <class F, TypedTensor... Examples>
  requires(sizeof...(Examples) > 0)
void save_onnx(const std::filesystem::path& path, const F& f, const Examples&... examples) {
  io::save_onnx(path, OnnxOptions{}, f, examples...);
}

}  // namespace io
}  // namespace tfdsl
