#pragma once

// What --device and --precision do. The build defines EXAMPLES_HAVE_CUDA where it links
// tfdsl::cuda.

#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/tfdsl.hpp>

#include "arguments.hpp"

#ifdef EXAMPLES_HAVE_CUDA
#include <tfdsl/cuda.hpp>
#endif

namespace device {

inline constexpr std::string_view usage = "  --device NAME      cpu or cuda (default: cpu)\n";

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

void run_on_gpu(std::string_view precision, const auto& program) {
  using enum tfdsl::cuda::Precision;
  if (precision != "float32") tfdsl::cuda::set_precision(precision == "tf32" ? tf32 : bfloat16);
  tfdsl::cuda::synchronize();  // With no GPU, this throws before any file is read or written.
  program(tfdsl::Cuda{});
}
#else
void run_on_gpu(std::string_view /*precision*/, const auto& /*program*/) {
  throw std::runtime_error("--device cuda: this program was built without CUDA");
}
#endif

/// Calls `program(Cpu{})` or `program(Cuda{})`.
void dispatch(const Arguments& arguments, const auto& program) {
  const std::string precision = arguments.choice("--precision", {"float32", "tf32", "bfloat16"});
  if (arguments.choice("--device", {"cpu", "cuda"}) == "cuda")
    return run_on_gpu(precision, program);
  if (precision != "float32") {
    throw std::invalid_argument(fmt::format("--precision {} needs --device cuda", precision));
  }
  program(tfdsl::Cpu{});
}

}  // namespace device
