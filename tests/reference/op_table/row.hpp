#pragma once

// Asks each op which dtypes it accepts. To answer, the compiler instantiates the op for each of
// those, so this also shows that all of them compile.

#include <array>
#include <string>
#include <tfdsl/tfdsl.hpp>

using namespace tfdsl;

// Operands that are never made.
template <class T, auto... Dims>
extern const Tensor<T, Shape<Dims...>> any;
template <class T>
extern const Tensor<T, Shape<2>> v;
template <class T>
extern const Tensor<T, Shape<2, 2>> m;
template <class T>
extern const Tensor<T, Shape<1, 2, 2, 2>> image;

// clang-tidy would check the same lines again for each dtype, which takes minutes.
#ifdef __clang_analyzer__
using Probed = TypeList<std::string>;
#else
using Probed = AllTensorTypes;
#endif

template <class Accepts, class... Ts>
void print_row(const char* name, const char* tensorflow, Accepts /*accepts*/,
               TypeList<Ts...> /*dtypes*/) {
  std::string dtypes;
  ((dtypes += std::is_invocable_v<Accepts, Ts*> ? std::string(name_of(data_type<Ts>)) + ' ' : ""),
   ...);
  fmt::print("{}\t{}\t{}\n", name, tensorflow, dtypes);
}

/// Prints the op's name, the type attributes in TensorFlow that it answers for (`Op` for `Op.T`),
/// and each dtype `T` for which the expression compiles.
#define ROW(name, tensorflow, ...) \
  print_row(name, tensorflow, []<class T>(T*) -> decltype(void((__VA_ARGS__))) {}, Probed{})

void print_arithmetic();
void print_functions();
void print_array_ops();
void print_other_ops();
void print_ops_beyond_the_core();
void print_kernels();
