#pragma once

// The ops that the library `tfdsl::kernels` holds whole: their checks, and their gradients of every
// order. A program compiles that part of the others, which is only a call of the kernels.

#include "tfdsl/nn/attention.hpp"
#include "tfdsl/nn/classification.hpp"
#include "tfdsl/nn/dense.hpp"
#include "tfdsl/nn/dropout.hpp"
#include "tfdsl/nn/losses.hpp"
#include "tfdsl/ops/activations.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/convolution.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/in_place.hpp"
#include "tfdsl/ops/recurrence.hpp"
#include "tfdsl/ops/row_norm.hpp"
#include "tfdsl/ops/sampling.hpp"
#include "tfdsl/ops/slice.hpp"
#include "tfdsl/ops/sort.hpp"
#include "tfdsl/ops/trigonometry.hpp"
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
  TFDSL_UNARY(T, Negate); TFDSL_UNARY(T, Abs); TFDSL_UNARY(T, Square); TFDSL_UNARY(T, Sqrt); \
  TFDSL_UNARY(T, Exp); TFDSL_UNARY(T, Log); TFDSL_UNARY(T, Sin); TFDSL_UNARY(T, Cos); \
  TFDSL_UNARY(T, Tanh); TFDSL_UNARY(T, Sigmoid); TFDSL_UNARY(T, Relu); \
  TFDSL_UNARY(T, Gelu); TFDSL_UNARY(T, GeluTanh); \
  TFDSL_BINARY(T, Add); TFDSL_BINARY(T, Subtract); TFDSL_BINARY(T, Multiply); TFDSL_BINARY(T, Divide); \
  TFDSL_FUNCTION(T, UnlessZero, const ErasedOperand<T>&, const ErasedOperand<T>&); \
  TFDSL_FUNCTION(T, GatedByBoth, const ErasedOperand<T>&, const ErasedOperand<T>&); \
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

// The layers, and what they are made of, for float alone.
using FloatValue = Host<float>;
using IndexValue = Host<Index>;
TFDSL_KERNEL void Entry::add_to_gradient(FloatValue&&);
TFDSL_KERNEL FloatValue initial<float>(const nn::VarianceScaling&, Generator&, const Extents&);
TFDSL_KERNEL FloatValue initial<float>(const nn::RandomNormal&, Generator&, const Extents&);
TFDSL_KERNEL Host<double> converted<double>(const FloatValue&);
TFDSL_KERNEL FloatValue product_with_rows(const FloatValue&, const FloatValue&);
TFDSL_KERNEL IndexValue largest_positions(const FloatValue&, Index);
TFDSL_KERNEL FloatValue flattened(const FloatValue&, int);
TFDSL_KERNEL FloatValue reshaped(const FloatValue&, const Extents&);
TFDSL_KERNEL FloatValue stretched(const FloatValue&, const Extents&);
TFDSL_KERNEL FloatValue transposed(const FloatValue&, const Extents&);
TFDSL_KERNEL FloatValue extracted(const char*, const FloatValue&, const Layout&, const Cuts*);
TFDSL_KERNEL FloatValue sliced(const char*, const FloatValue&, int, Index, Index);
TFDSL_KERNEL FloatValue joined(int, const FloatValue&, const FloatValue&);
TFDSL_KERNEL FloatValue joined(int, const PoolVector<FloatValue>&);
TFDSL_KERNEL void write_slice(FloatValue&, int, Index, const FloatValue&);
TFDSL_KERNEL void append_rows(FloatValue&, const FloatValue&);
TFDSL_KERNEL FloatValue gathered(const char*, const FloatValue&, int, const IndexValue&);
TFDSL_KERNEL FloatValue gathered(const char*, const FloatValue&, int, const Host<std::int32_t>&);
TFDSL_KERNEL FloatValue taken_along(const char*, const FloatValue&, int, const IndexValue&);
TFDSL_KERNEL FloatValue draw<float, Cpu>(const char*, Generator&, const Extents&, Distribution,
                                         std::uint64_t);
TFDSL_KERNEL IndexValue drawn_classes(Generator&, const Host<double>&);
TFDSL_KERNEL FloatValue dropped_out(Generator&, const FloatValue&, double);
TFDSL_KERNEL FloatValue convolved(const char*, const Window&, const FloatValue&, const FloatValue&,
                                  const FloatValue&);
TFDSL_KERNEL FloatValue row_normalized(const char*, bool, double, const FloatValue&,
                                       const FloatValue&);
TFDSL_KERNEL FloatValue row_normalized(const char*, bool, double, const FloatValue&,
                                       const FloatValue&, const FloatValue&);
TFDSL_KERNEL FloatValue attended(Attention<float>, const AttentionOptions&,
                                 const std::array<Slab, 3>&, std::span<const FloatValue>,
                                 const KeyRules<float, Cpu>&);
TFDSL_KERNEL class StepStore<float, Cpu>;
TFDSL_KERNEL FloatValue attended_to_itself(const FloatValue&, Index, bool,
                                           const AttentionExtras<float, Cpu>&);
TFDSL_KERNEL FloatValue recurred(const char*, RecurrentCell, const FloatValue&, const FloatValue&,
                                 const FloatValue&, const FloatValue&, const FloatValue&,
                                 const FloatValue&);
TFDSL_KERNEL FloatValue mean_cross_entropy(const FloatValue&, const IndexValue&, const FloatValue&,
                                           const CrossEntropyOptions&);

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
