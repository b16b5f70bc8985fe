#pragma once

// What the CMake option TFDSL_PRECOMPILED_KERNELS builds once, with gradients of every order. A
// program then compiles only the rest, such as its own formulas. These are all entry points outside
// the instruction set's namespace, so the program's flags need not be the library's.

#include "tfdsl/nn/dense.hpp"
#include "tfdsl/nn/losses.hpp"
#include "tfdsl/ops/activations.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/slice.hpp"
#include "tfdsl/optim/adam.hpp"
#include "tfdsl/optim/gradient_descent.hpp"

#ifdef TFDSL_BUILDING_KERNELS
#define TFDSL_KERNEL template
#else
#define TFDSL_KERNEL extern template
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
// clang-format off
#define TFDSL_FUNCTION(T, Function, ...) \
  TFDSL_KERNEL Applied<formula::Function, T, Cpu> apply_erased<formula::Function, T, Cpu>(const char*, __VA_ARGS__)

#define TFDSL_UNARY(T, Function) TFDSL_FUNCTION(T, Function, const ErasedOperand<T>&)

#define TFDSL_BINARY(T, Function) \
  TFDSL_FUNCTION(T, Function, const ErasedOperand<T>&, const ErasedOperand<T>&); \
  TFDSL_FUNCTION(T, Function, const ErasedOperand<T>&, const formula::Number<T>&); \
  TFDSL_FUNCTION(T, Function, const formula::Number<T>&, const ErasedOperand<T>&)

#define TFDSL_KERNELS(T) \
  TFDSL_KERNEL void fill(On<Cpu>, T*, Index, const T&); \
  TFDSL_KERNEL void read_view(On<Cpu>, const T*, const Layout&, T*); \
  TFDSL_KERNEL void write_view(On<Cpu>, const T*, T*, const Layout&); \
  TFDSL_KERNEL bool gather_rows(On<Cpu>, const IndexedRows<T>&); \
  TFDSL_KERNEL void scatter_add_rows(On<Cpu>, const IndexedRows<T>&); \
  TFDSL_KERNEL void join_columns(On<Cpu>, std::span<const Columns<T>>, Index, T*); \
  TFDSL_KERNEL void gemm(On<Cpu>, const Product<T>&); \
  TFDSL_KERNEL void convolve(On<Cpu>, const Convolution<T>&, const T*, const T*, T*); \
  TFDSL_KERNEL void max_windows(On<Cpu>, const Windows&, const T*, T*); \
  TFDSL_KERNEL void max_windows_gradient(On<Cpu>, const Windows&, const T*, const T*, const T*, T*); \
  TFDSL_KERNEL void normalize_rows(On<Cpu>, const NormRows<T>&, const T*, T*); \
  TFDSL_KERNEL void normalize_gradient_rows(On<Cpu>, const NormRows<T>&, const T*, T*, T*); \
  TFDSL_KERNEL void attend(On<Cpu>, const Attention<T>&, const AttentionParts<const T>&, T*); \
  TFDSL_KERNEL void attend_gradient(On<Cpu>, const Attention<T>&, const AttentionParts<const T>&, const T*, const AttentionParts<T>&); \
  TFDSL_KERNEL void recur(On<Cpu>, const RecurrentSteps<T>&, const T*, T*); \
  TFDSL_KERNEL void recur_gradient(On<Cpu>, const RecurrentSteps<T>&, const RecurrentGradient<T>&); \
  TFDSL_KERNEL void random_fill(On<Cpu>, const RandomFill<T>&); \
  TFDSL_KERNEL void reduce<formula::Add>(On<Cpu>, const Fold<T>&, T); \
  TFDSL_KERNEL void reduce<formula::Maximum>(On<Cpu>, const Fold<T>&, T); \
  TFDSL_UNARY(T, Negate); TFDSL_UNARY(T, Abs); TFDSL_UNARY(T, Square); TFDSL_UNARY(T, Sqrt); \
  TFDSL_UNARY(T, Exp); TFDSL_UNARY(T, Log); TFDSL_UNARY(T, Sin); TFDSL_UNARY(T, Cos); \
  TFDSL_UNARY(T, Tanh); TFDSL_UNARY(T, Sigmoid); TFDSL_UNARY(T, Relu); \
  TFDSL_UNARY(T, Gelu); TFDSL_UNARY(T, GeluTanh); \
  TFDSL_BINARY(T, Add); TFDSL_BINARY(T, Subtract); TFDSL_BINARY(T, Multiply); TFDSL_BINARY(T, Divide); \
  TFDSL_FUNCTION(T, UnlessZero, const ErasedOperand<T>&, const ErasedOperand<T>&); \
  TFDSL_FUNCTION(T, Where, const ErasedOperand<bool>&, const ErasedOperand<T>&, const ErasedOperand<T>&); \
  TFDSL_KERNEL Host<T> add_gradients(const Host<T>&, const Host<T>&, Remainder*); \
  TFDSL_KERNEL Host<T> sum_to(Host<T>, const Extents&); \
  TFDSL_KERNEL Host<T> summed(const Host<T>&, Axes, const Extents&); \
  TFDSL_KERNEL Host<T> averaged(const Host<T>&, Axes, const Extents&); \
  TFDSL_KERNEL Host<T> product(const Host<T>&, const Host<T>&); \
  TFDSL_KERNEL Host<T> affine(const Host<T>&, const Host<T>&, const Host<T>&); \
  TFDSL_KERNEL Host<T> drawn_weights(Generator&, const Extents&, Distribution, double, double); \
  TFDSL_KERNEL Host<T> softmax_of<false>(Host<T>); \
  TFDSL_KERNEL Host<T> softmax_of<true>(Host<T>); \
  TFDSL_KERNEL Host<T> sparse_cross_entropy(const Host<T>&, const Host<Index>&); \
  TFDSL_KERNEL Host<T> squared_error(const Host<T>&, const Host<T>&)

#define TFDSL_MINIMIZER(T, Rule) \
  TFDSL_KERNEL void RuleMinimizer<T, detail::Rule<T>>::step<Cpu>(detail::ModelView, detail::ModelView)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

namespace tfdsl::detail {

template <class T>
using Host = Value<T, Cpu>;

TFDSL_KERNELS(float);
TFDSL_KERNELS(double);

}  // namespace tfdsl::detail

namespace tfdsl::optim {

TFDSL_MINIMIZER(float, AdamRule);
TFDSL_MINIMIZER(double, AdamRule);
TFDSL_MINIMIZER(float, GradientDescentRule);
TFDSL_MINIMIZER(double, GradientDescentRule);

}  // namespace tfdsl::optim

#undef TFDSL_MINIMIZER
#undef TFDSL_KERNELS
#undef TFDSL_BINARY
#undef TFDSL_UNARY
#undef TFDSL_FUNCTION
#undef TFDSL_KERNEL
