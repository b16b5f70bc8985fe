// Mistakes in moving between devices.

#include "prelude.hpp"

auto without_the_header(const Floats<3>& x) {
#ifdef MOVE_WITHOUT_HEADER  // ProgramMustIncludeTfdslCudaHpp<
  return to<Cuda>(x);
#else
  return to<Cpu>(x);
#endif
}

auto move_strings(const Tensor<std::string, Shape<3>>& words) {
#ifdef STRINGS_ON_GPU  // OnlyCpuHoldsDtype<
  return to<Cuda>(words);
#else
  return to<Cpu>(words);
#endif
}

auto move_model(const Net& net) {
#ifdef MODEL_WITHOUT_DEVICE  // ModelMustTakeDeviceAsTemplateArgument<Net>
  return to<Cuda>(net);
#else
  return to<Cpu>(net);
#endif
}

auto solver([[maybe_unused]] const OnGpu<3, 3>& a) {
#ifdef SOLVER_ON_GPU  // DeviceHasSolvers; Cuda
  return cholesky(a);
#else
  return cholesky(Floats<3, 3>());
#endif
}
