#pragma once

// The source that comes before every kernel. It includes nothing, so a program needs no header of
// the toolkit when it runs. A dtype has the name that `name_of` gives it.

namespace tfdsl::detail::gpu {

inline constexpr const char* dtypes_source = R"cuda(
using int8 = signed char;      using uint8 = unsigned char;
using int16 = short;           using uint16 = unsigned short;
using int32 = int;             using uint32 = unsigned;
using int64 = long long;       using uint64 = unsigned long long;
using float32 = float;         using float64 = double;

extern "C" __device__ float __nv_half2float(uint16);
extern "C" __device__ uint16 __nv_float2half_rn(float);

struct float16 {
  uint16 bits;
  static float16 from(float x) { return {__nv_float2half_rn(x)}; }
  float widened() const { return __nv_half2float(bits); }
};

struct bfloat16 {
  uint16 bits;
  static bfloat16 from(float x) {
    const uint32 word = __float_as_uint(x);
    return {uint16(x == x ? (word + 0x7FFF + (word >> 16 & 1)) >> 16 : 0x7FC0)};
  }
  float widened() const { return __uint_as_float(uint32(bits) << 16); }
};

template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re, im;
  Complex() = default;
  Complex(R real, R imaginary = 0) : re(real), im(imaginary) {}
  friend Complex operator-(Complex z) { return {-z.re, -z.im}; }
  friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  // Smith's, in which no square overflows.
  friend Complex operator/(Complex a, Complex b) {
    if (b.im == 0) return {a.re / b.re, a.im / b.re};
    if (fabs(b.re) < fabs(b.im)) {
      a = {a.im, -a.re};
      b = {b.im, -b.re};
    }
    const R ratio = b.im / b.re, size = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / size, (a.im - a.re * ratio) / size};
  }
  friend bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
};
using complex64 = Complex<float>;
using complex128 = Complex<double>;

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;
template <class X> concept Half = is_same<X, float16> || is_same<X, bfloat16>;
template <class X> concept Floating = is_same<X, float> || is_same<X, double>;
template <class X> concept ComplexNumber = is_same<X, complex64> || is_same<X, complex128>;
template <class X> concept Integer = !Half<X> && !Floating<X> && !ComplexNumber<X>;
template <class X> struct Computed { using type = X; };
template <Half X> struct Computed<X> { using type = float; };
// The type of a running total.
template <class X> struct Summed { using type = X; };
template <> struct Summed<float> { using type = double; };
template <> struct Summed<complex64> { using type = complex128; };

// A float outside an integer's range saturates, and NaN gives 0.
template <class To, class From>
To convert(From x) {
  if constexpr (is_same<To, From>) {
    return x;
  } else if constexpr (Half<From>) {
    return convert<To>(x.widened());
  } else if constexpr (is_same<To, bool>) {
    return !(x == From(0));
  } else if constexpr (ComplexNumber<From> && ComplexNumber<To>) {
    return To(x.re, x.im);
  } else if constexpr (ComplexNumber<From>) {
    return convert<To>(x.re);
  } else if constexpr (Half<To>) {
    return To::from(float(x));
  } else if constexpr (Integer<To> && Floating<From>) {
    constexpr To highest = To(~0ULL >> (64 - 8 * sizeof(To) + (To(-1) < To(1))));
    constexpr To lowest = To(~highest);
    return x >= From(highest) ? highest : x <= From(lowest) ? lowest : x == x ? To(x) : To(0);
  } else {
    return To(x);
  }
}

// Integers do their arithmetic unsigned, where overflow wraps.
template <class X>
auto wrapping(X x) {
  if constexpr (!Integer<X>) {
    return x;
  } else if constexpr (sizeof(X) == 8) {
    return uint64(x);
  } else {
    return uint32(x);
  }
}

template <class X> X add(X a, X b) { return X(wrapping(a) + wrapping(b)); }
template <class X> X subtract(X a, X b) { return X(wrapping(a) - wrapping(b)); }
template <class X> X multiply(X a, X b) { return X(wrapping(a) * wrapping(b)); }
template <class X> X negate(X x) { return X(-wrapping(x)); }
template <class X> X smaller(X a, X b) { return b < a ? b : a; }
)cuda";

/// It follows the kernel's own `T` and `U` (dtypes), `I` (positions) and `lanes`.
inline constexpr const char* threads_source = R"cuda(
#define KERNEL extern "C" __global__

using C = Computed<T>::type;
constexpr int block_threads = 256;

I thread_number() { return I(blockIdx.x) * block_threads + I(threadIdx.x); }

// What one instruction loads or stores.
template <class X>
struct alignas(lanes * sizeof(X)) Lanes {
  X at[lanes];
};

template <class X>
Lanes<X> repeat(X x) {
  Lanes<X> all;
  for (int lane = 0; lane < lanes; ++lane) all.at[lane] = x;
  return all;
}

// Only `left` elements exist. The lanes past them repeat the first.
template <class X>
Lanes<X> load(const X* from, I left) {
  if (left >= lanes) return *reinterpret_cast<const Lanes<X>*>(from);
  Lanes<X> some;
  for (int lane = 0; lane < lanes; ++lane) some.at[lane] = from[lane < left ? lane : 0];
  return some;
}

template <class X>
void store(X* to, const Lanes<X>& values, I left) {
  if (left >= lanes) {
    *reinterpret_cast<Lanes<X>*>(to) = values;
    return;
  }
  for (int lane = 0; lane < lanes; ++lane) {
    if (lane < left) to[lane] = values.at[lane];
  }
}

struct View {
  int64 rank, sizes[8], strides[8];

  I offset(I position) const {
    I sum = 0;
#pragma unroll 1
    for (int axis = int(rank) - 1; axis > 0; --axis) {
      sum += position % I(sizes[axis]) * I(strides[axis]);
      position /= I(sizes[axis]);
    }
    return sum + position * I(strides[0]);
  }
};

struct Fault {
  enum Cause { none, bad_index, bad_power, bad_remainder, bad_quotient };
  uint64 cause;
  const char *op, *noun;
  int64 index, position, bound;

  // Says whether it is the first.
  bool note(Cause found) { return atomicCAS(&cause, 0ULL, uint64(found)) == 0; }
};
)cuda";

}  // namespace tfdsl::detail::gpu
