// What NVRTC gives a kernel, for the host's compiler. It comes before the kernel's source.

#define __device__
#define __global__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
// Blocks run one after another.
#define __shared__ static
// A reference, which saves each thread a copy.
#define __grid_constant__ &

// As `Words` and `Thread` of blocks.hpp.
struct EmulatedWords {
  unsigned at[6];
};
struct EmulatedThread {
  struct {
    unsigned x;
  } block, thread;
  void (*barrier)();
  const EmulatedWords* (*exchange)(const EmulatedWords* own);
};
static const EmulatedThread* emulated;
#define blockIdx (emulated->block)
#define threadIdx (emulated->thread)

inline void __syncthreads() { emulated->barrier(); }
inline const EmulatedWords* emulated_exchange(EmulatedWords own) { return emulated->exchange(&own); }
inline int __shfl_xor_sync(unsigned mask, int value, int distance) {
  if (mask != ~0U) __builtin_trap();
  return int(emulated_exchange({unsigned(value)})[(threadIdx.x ^ distance) % 32].at[0]);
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

// What tensor_cores.hpp writes in PTX, by the layouts of NVIDIA's manual. `X` is a 16-bit dtype.
inline float power_of_two(float x) { return __builtin_exp2f(x); }

template <class X>
unsigned round_pair(float low, float high) {
  return X::from(low).bits | unsigned(X::from(high).bits) << 16;
}

template <class X>
void multiply_add(float* c, const unsigned* a, const unsigned* b) {
  const EmulatedWords* lanes = emulated_exchange({a[0], a[1], a[2], a[3], b[0], b[1]});
  const auto number = [&](int line, int k, int word) {
    return X{static_cast<unsigned short>(lanes[line * 4 + k % 8 / 2].at[word] >> k % 2 * 16)}.widened();
  };
  const int lane = threadIdx.x % 32;
  for (int i = 0; i < 4; ++i) {
    double sum = c[i];
    for (int k = 0; k < 16; ++k)
      sum += double(number(lane / 4, k, i / 2 + k / 8 * 2)) * number(lane % 4 * 2 + i % 2, k, 4 + k / 8);
    c[i] = float(sum);
  }
}

template <bool Transposes>
void load_squares(unsigned* to, const void* row) {
  if (reinterpret_cast<unsigned long>(row) % 16 != 0) __builtin_trap();
  const auto* own = static_cast<const unsigned*>(row);
  const EmulatedWords* rows = emulated_exchange({own[0], own[1], own[2], own[3]});
  const int lane = threadIdx.x % 32;
  for (int square = 0; square < 4; ++square, rows += 8) {
    const auto down = [&](int i) { return rows[lane % 4 * 2 + i].at[lane / 8] >> lane / 4 % 2 * 16 & 0xFFFF; };
    to[square] = Transposes ? down(0) | down(1) << 16 : rows[lane / 4].at[lane % 4];
  }
}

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
