// What NVRTC gives a kernel, for the host's compiler. It comes before the kernel's source.

#define __device__
#define __global__
#define __forceinline__ inline
#define __noinline__
// Blocks run one after another.
#define __shared__ static
// A reference, which saves each thread a copy.
#define __grid_constant__ &

// As `Thread` of blocks.hpp.
struct EmulatedThread {
  struct {
    unsigned x;
  } block, thread;
  void (*barrier)();
  int (*shuffle)(int value, int distance);
};
static const EmulatedThread* emulated;
#define blockIdx (emulated->block)
#define threadIdx (emulated->thread)

inline void __syncthreads() { emulated->barrier(); }
inline int __shfl_xor_sync(unsigned mask, int value, int distance) {
  if (mask != ~0U) __builtin_trap();
  return emulated->shuffle(value, distance);
}

template <class X>
X atomicCAS(X* place, X expected, X next) {
  const X old = *place;
  if (old == expected) *place = next;
  return old;
}
template <class X>
void atomicMax(X* place, X value) {
  if (*place < value) *place = value;
}

#define memcpy __builtin_memcpy
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}
extern "C" inline float __nv_half2float(unsigned short x) { return __builtin_bit_cast(_Float16, x); }
extern "C" inline unsigned short __nv_float2half_rn(float x) {
  return __builtin_bit_cast(unsigned short, static_cast<_Float16>(x));
}

#define OF_ONE(name) \
  inline float name(float x) { return __builtin_##name##f(x); } \
  inline double name(double x) { return __builtin_##name(x); }
#define OF_TWO(name) \
  inline float name(float x, float y) { return __builtin_##name##f(x, y); } \
  inline double name(double x, double y) { return __builtin_##name(x, y); }
OF_ONE(fabs) OF_ONE(floor) OF_ONE(rint) OF_ONE(sqrt) OF_ONE(exp) OF_ONE(expm1) OF_ONE(log) OF_ONE(log1p)
OF_ONE(sin) OF_ONE(cos) OF_ONE(tan) OF_ONE(asin) OF_ONE(acos) OF_ONE(atan) OF_ONE(sinh) OF_ONE(cosh)
OF_ONE(tanh) OF_ONE(asinh) OF_ONE(acosh) OF_ONE(atanh) OF_ONE(erf) OF_ONE(erfc) OF_ONE(lgamma)
OF_ONE(tgamma) OF_TWO(pow) OF_TWO(atan2) OF_TWO(fmod) OF_TWO(fmax) OF_TWO(hypot) OF_TWO(copysign)
inline float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }

// The arguments lie one after another, each at a multiple of 16 bytes.
template <class X>
struct EmulatedArgument {
  using Type = X;
};
template <class X>
struct EmulatedArgument<const X&> : EmulatedArgument<X> {};

template <class... Parameters>
void emulated_sizes(void (*)(Parameters...), unsigned long* sizes) {
  ((*sizes++ = sizeof(Parameters)), ...);
}

template <class... Parameters>
void emulated_call(void (*kernel)(Parameters...), const char* next) {
  struct Call {
    Call(void (*f)(Parameters...), const typename EmulatedArgument<Parameters>::Type*... x) { f(*x...); }
  };
  const auto take = [&](unsigned long size) { return (next += size) - size; };
  Call{kernel, reinterpret_cast<const typename EmulatedArgument<Parameters>::Type*>(
                   take((sizeof(Parameters) + 15) / 16 * 16))...};
}

#define EMULATED_ENTRY(name) \
  extern "C" [[gnu::visibility("default")]] void emulated_describe(const EmulatedThread* own, \
                                                                   unsigned long* sizes) { \
    emulated = own; \
    emulated_sizes(name, sizes); \
  } \
  extern "C" [[gnu::visibility("default")]] void emulated_run(const char* arguments) { \
    emulated_call(name, arguments); \
  }
