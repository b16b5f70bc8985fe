#pragma once

// The GPU beside the CPU, whose results the other suites hold to mathematics and to TensorFlow.

#include <dlfcn.h>

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/generators/catch_generators.hpp>
#endif

#include <tfdsl/cuda.hpp>
#ifdef WITH_CUDNN
#include <tfdsl/cudnn.hpp>
#endif

#include "support/test.hpp"
#include "system/emulated/controls.hpp"

template <class T>
using Vector = Tensor<T, Shape<dynamic>>;
template <class T>
using Matrix = Tensor<T, Shape<dynamic, dynamic>>;

template <class>
inline constexpr auto any_size = dynamic;
template <class... Sizes>
using AnySizes = Shape<any_size<Sizes>...>;

template <class T, class... Sizes>
auto drawn(Sizes... sizes) {
  return random_normal<T, AnySizes<Sizes...>>(sizes...);
}

/// Whole numbers in [0, bound).
template <class T, class... Sizes>
auto drawn_below(int bound, Sizes... sizes) {
  return cast<T>(floor(random_uniform<double, AnySizes<Sizes...>>(sizes...) * bound));
}

/// The tensors of a result or a model, one after another.
void list_numbers(const auto& x, std::vector<double>& all) {
  if constexpr (TypedTensor<std::remove_cvref_t<decltype(x)>>) {
    for (const Index size : x.dims()) all.push_back(static_cast<double>(size));
    for (const auto value : x.to_vector()) {
      if constexpr (requires { value.imag(); }) {
        all.insert(all.end(), {value.real(), value.imag()});
      } else {
        all.push_back(static_cast<double>(value));
      }
    }
  } else if constexpr (Model<std::remove_cvref_t<decltype(x)>>) {
    for_each_field([&](const Field&, const auto& tensor) { list_numbers(tensor, all); }, x);
  } else {
    std::apply([&](const auto&... each) { (list_numbers(each, all), ...); }, x);
  }
}

std::vector<double> numbers(const auto& x) {
  std::vector<double> all;
  list_numbers(x, all);
  return all;
}

/// `f` gives the same on both devices.
void check_same(double tolerance, auto f, const auto&... inputs) {
  const auto on_gpu = f(to<Cuda>(inputs)...);
  STATIC_REQUIRE(
      std::is_same_v<decltype(on_gpu), const detail::Rebound<decltype(f(inputs...)), Cuda>>);
  check_close(numbers(on_gpu), numbers(f(inputs...)), tolerance);
}

/// So do its gradients.
void check_same_gradients(double tolerance, auto f, const auto&... inputs) {
  const auto both = [&](const auto&... x) {
    const auto apply = [&](const auto& all) { return std::apply(f, all); };
    const auto y = f(x...);
    return std::tuple(y, vjp(apply, std::tuple(x...), sin(y)).gradient);
  };
  check_same(tolerance, both, inputs...);
}

/// Sets something for a scope.
template <class Place, class T>
class Setting {
 public:
  Setting(Place& place, T value) : place_(place), before_(place) { place_ = value; }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { place_ = before_; }

 private:
  Place& place_;
  T before_;
};

#ifdef WITH_CUDNN
/// For a scope.
struct UsingCudnn {
  UsingCudnn() { cuda::use_cudnn(); }
  UsingCudnn(const UsingCudnn&) = delete;
  UsingCudnn& operator=(const UsingCudnn&) = delete;
  ~UsingCudnn() { cuda::use_cudnn(false); }
};
#endif

/// Runs a test twice: the second time as if its tensors were huge, with 64-bit positions and in
/// several passes.
#define AT_BOTH_SCALES                                                                    \
  const bool is_huge = GENERATE(false, true);                                             \
  const Setting narrow(detail::gpu::process.narrow_limit, is_huge ? 0 : Index{1} << 30U); \
  const Setting scratch(detail::gpu::process.scratch_limit, Index{1} << (is_huge ? 11U : 26U))

/// For the tests that are tagged `[emulated]`.
inline emulated::Controls& emulation() {
  void* const controls = dlsym(RTLD_DEFAULT, "emulated_controls");
  REQUIRE(controls != nullptr);
  return *static_cast<emulated::Controls*>(controls);
}
