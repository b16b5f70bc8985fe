#pragma once

// CUDA source to machine code, through NVRTC. It needs no GPU.

#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>
#include <filesystem>

#include <memory>
#include <string>
#include <vector>

#include "tfdsl/common/errors.hpp"

namespace tfdsl::detail::gpu {

/// Products and sums round one by one, so that `x * y - x * y` is 0.
inline constexpr const char* compiler_flags[] = {"--std=c++20",
                                                 "--device-as-default-execution-space",
                                                 "--fmad=false", "--ptxas-options=--verbose"};

inline void check(nvrtcResult status) {
  if (status == NVRTC_SUCCESS) return;
  fail<DeviceError>("cuda: NVRTC failed: {}", nvrtcGetErrorString(status));
}

inline std::string compiler_version() {
  int major = 0;
  int minor = 0;
  check(nvrtcVersion(&major, &minor));
  return fmt::format("{}.{}", major, minor);
}

/// NVRTC opens a second library by its bare name, for which the program's run path does not count.
/// If it does not lie beside NVRTC, the usual search may still find it.
inline void* load_builtins() {
  Dl_info nvrtc{};
  if (dladdr(nvrtcGetErrorString(NVRTC_SUCCESS), &nvrtc) == 0) return nullptr;
  const auto beside = std::filesystem::path(nvrtc.dli_fname)
                          .replace_filename("libnvrtc-builtins.so." + compiler_version());
  return dlopen(beside.c_str(), RTLD_LAZY);
}

/// All that decides the code for a source, but for the architecture.
inline std::string compiler_identity() {
  std::string identity = "NVRTC " + compiler_version();
  for (const char* flag : compiler_flags) identity += fmt::format(" {}", flag);
  return identity;
}

/// "sm_90" for the compute capability 90. A GPU that NVRTC does not know gets the PTX of an earlier
/// one, which its driver translates.
inline std::string architecture_for(int capability) {
  int count = 0;
  check(nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(static_cast<std::size_t>(count));
  check(nvrtcGetSupportedArchs(known.data()));
  int nearest = 0;
  for (const int each : known) nearest = each <= capability && each > nearest ? each : nearest;
  if (nearest < 70) {
    fail<DeviceError>("cuda: a GPU of compute capability {}.{} is too old", capability / 10,
                      capability % 10);
  }
  return fmt::format("{}_{}", nearest == capability ? "sm" : "compute", nearest);
}

struct Compiled {
  std::string image;
  /// Has the registers and the spills of each kernel.
  std::string log;
};

inline Compiled compile(const std::string& source, const std::string& architecture) {
  [[maybe_unused]] static const void* const builtins = load_builtins();
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const auto destroy = [](nvrtcProgram* own) { nvrtcDestroyProgram(own); };
  const std::unique_ptr<nvrtcProgram, decltype(destroy)> owner(&program);
  const auto read = [&](auto size_of, auto copy) {
    std::size_t size = 0;
    check(size_of(program, &size));
    std::string text(size, '\0');
    check(copy(program, text.data()));
    return text;
  };

  const std::string target = "--gpu-architecture=" + architecture;
  std::vector<const char*> flags(std::begin(compiler_flags), std::end(compiler_flags));
  flags.push_back(target.c_str());
  const nvrtcResult status =
      nvrtcCompileProgram(program, static_cast<int>(flags.size()), flags.data());
  std::string log = read(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
  if (log.ends_with('\0')) log.pop_back();
  if (status != NVRTC_SUCCESS) {
    fail<DeviceError>("cuda: NVRTC could not compile a kernel for {} ({}):\n{}", architecture,
                      nvrtcGetErrorString(status), log);
  }
  return {architecture.starts_with("sm_") ? read(nvrtcGetCUBINSize, nvrtcGetCUBIN)
                                          : read(nvrtcGetPTXSize, nvrtcGetPTX),
          log};
}

}  // namespace tfdsl::detail::gpu
