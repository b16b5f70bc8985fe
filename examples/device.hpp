#pragma once

// What --device and --precision do. The build defines EXAMPLES_HAVE_CUDA where it links
// tfdsl::cuda.

#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/precision.hpp>

#include "arguments.hpp"

#ifdef EXAMPLES_HAVE_CUDA
#include <tfdsl/cuda.hpp>
#endif

namespace device {

inline constexpr std::string_view usage = "  --device NAME      cpu or cuda (default: cpu)\n";

inline constexpr std::string_view precision_usage =
    "  --precision NAME   of the products: float32, bfloat16, or on a GPU tf32 (default: "
    "float32)\n";

inline std::string describe(tfdsl::Cpu /*device*/) {
  return fmt::format("{} threads", tfdsl::thread_count());
}

/// Runs a step: on a GPU, as one CUDA graph.
template <class Device>
struct Graph {
  auto operator()(const auto& step) const { return step(); }
};

#ifdef EXAMPLES_HAVE_CUDA
template <>
struct Graph<tfdsl::Cuda> : tfdsl::cuda::Graph {};

inline std::string describe(tfdsl::Cuda /*device*/) { return tfdsl::cuda::device_name(); }

void run_on_gpu(tfdsl::Precision precision, const auto& program) {
  tfdsl::set_precision<tfdsl::Cuda>(precision);
  tfdsl::cuda::synchronize();  // With no GPU, this throws before any file is read or written.
  program(tfdsl::Cuda{});
}
#else
void run_on_gpu(tfdsl::Precision /*precision*/, const auto& /*program*/) {
  throw std::runtime_error("--device cuda: this program was built without CUDA");
}
#endif

/// Calls `program(Cpu{})` or `program(Cuda{})`.
void dispatch(const Arguments& arguments, const auto& program) {
  using enum tfdsl::Precision;
  const std::string name = arguments.choice("--precision", {"float32", "tf32", "bfloat16"});
  const auto lower = name == "tf32" ? tf32 : bfloat16;
  const auto precision = name == "float32" ? float32 : lower;
  if (arguments.choice("--device", {"cpu", "cuda"}) == "cuda")
    return run_on_gpu(precision, program);
  if (precision == tf32) throw std::invalid_argument("--precision tf32 needs --device cuda");
  if (precision == bfloat16 && !tfdsl::has_fast_bfloat16())
    fmt::print(stderr, "This processor has no fast bfloat16, so the products stay float32.\n");
  tfdsl::set_precision<tfdsl::Cpu>(precision);
  program(tfdsl::Cpu{});
}

}  // namespace device
