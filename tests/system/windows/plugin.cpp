// A DLL that includes <windows.h> first, with all its macros, and then the library.

// clang-format off
#undef NOMINMAX
#include <windows.h>
#ifndef min  // libstdc++ asks for NOMINMAX.
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#endif
// clang-format on

#include <tfdsl/tfdsl.hpp>

using namespace tfdsl;
using Rows = Tensor<float, Shape<dynamic, dynamic>>;

extern "C" __declspec(dllexport) void square_of(const Rows& x, Rows& result) {
  set_thread_count(3);
  if (x.dim(0) != x.dim(1)) throw ShapeError("square_of: it is not square");
  result = matmul(x, x);
}
