// The CUDA runtime and NVRTC, as far as tfdsl calls them. The code of a kernel is its source.

#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include <set>

#include "kernel.hpp"

using namespace emulated;

namespace {

constexpr int device_count = 2;
int chosen_device = 0;
std::set<const void*> pinned_blocks;

std::string& text_of(void* handle) { return *static_cast<std::string*>(handle); }

struct Event {
  std::size_t mark = 0;
  Stream* stream = nullptr;
};

Event& event_of(void* handle) { return *static_cast<Event*>(handle); }

void wait_for_all() {
  ++emulated_controls.waits;
  device().run_until(device().submitted());
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = device_count;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int number) {
  if (number < 0 || number >= device_count) return cudaErrorInvalidDevice;
  chosen_device = number;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int number) {
  require(number == chosen_device, "the properties of another device");
  *properties = {};
  fmt::format_to(properties->name, "emulated GPU {}", number);
  properties->major = 9;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** block, std::size_t bytes) {
  ++emulated_controls.allocations;
  *block = device().memory.allocate(bytes);
  return *block != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void* block) {
  device().run_until(device().submitted());
  device().memory.free(block);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = device().memory.available();
  *total = emulated_controls.memory;
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** block, std::size_t bytes) {
  *block = std::malloc(bytes);
  pinned_blocks.insert(*block);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  require(device().memory.holds(to, bytes), "a memset outside device memory");
  device().submit(stream, [=] { std::memset(to, value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const bool to_host = kind == cudaMemcpyDeviceToHost;
  require(device().memory.holds(to_host ? from : to, bytes), "a copy outside device memory");
  if (to_host && !pinned_blocks.contains(to)) ++emulated_controls.copies_to_host;
  device().submit(stream, [=] { std::memcpy(to, from, bytes); });
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = reinterpret_cast<cudaStream_t>(new Stream);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  wait_for_all();
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = reinterpret_cast<cudaEvent_t>(new Event);
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event_of(event) = {device().submitted(), reinterpret_cast<Stream*>(stream)};
  return cudaSuccess;
}

/// Collectives run at once, since that is a point which all ranks reach.
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  reinterpret_cast<Stream*>(stream)->has_waited_for = event_of(event).mark;
  for (Work& work : std::exchange(event_of(event).stream->held, {})) {
    device().submit(stream, std::move(work));
    device().run_until(device().submitted());
  }
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete &event_of(event);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete reinterpret_cast<Stream*>(stream);
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  device().run_until(event_of(event).mark);
  return cudaSuccess;
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code,
                                cudaJitOption* /*options*/, void** /*values*/, unsigned /*count*/,
                                cudaLibraryOption* /*more*/, void** /*more_values*/,
                                unsigned /*more_count*/) {
  *library = reinterpret_cast<cudaLibrary_t>(new std::string(static_cast<const char*>(code)));
  return cudaSuccess;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  *kernel = reinterpret_cast<cudaKernel_t>(new Kernel(text_of(library), name));
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             std::size_t /*shared*/, cudaStream_t stream) {
  ++emulated_controls.kernel_launches;
  device().submit(stream, static_cast<const Kernel*>(kernel)->launch(grid, block, arguments));
  return cudaSuccess;
}

/// No real version, so that a cache never mixes these entries with real ones.
nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = *minor = 0;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/,
                               int /*count*/, const char* const* /*headers*/,
                               const char* const* /*names*/) {
  *program = reinterpret_cast<nvrtcProgram>(new std::string(source));
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete &text_of(*program);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram /*program*/, int /*count*/,
                                const char* const* /*options*/) {
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram /*program*/, std::size_t* size) {
  *size = 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram /*program*/, char* log) {
  *log = '\0';
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) {
  *size = text_of(program).size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* code) {
  text_of(program).copy(code, std::string::npos);
  return NVRTC_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
