#pragma once

// Maps each signature of the cases (the op, its inputs' dtypes and ranks, and its attributes) to
// code on the public API. README.md has the schema.

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <tfdsl/tfdsl.hpp>
#include <tuple>
#include <utility>
#include <vector>

#ifdef CONFORMANCE_ON_CUDA
#include <tfdsl/cuda.hpp>
#endif

namespace conformance {

using namespace tfdsl;

#ifdef CONFORMANCE_ON_CUDA
using Device = Cuda;
#else
using Device = Cpu;
#endif

template <int Rank, auto... Dims>
struct Dynamics : Dynamics<Rank - 1, dynamic, Dims...> {};
template <auto... Dims>
struct Dynamics<0, Dims...> {
  using type = Shape<Dims...>;
};

template <int Rank>
using AnyShape = typename Dynamics<Rank>::type;

template <class T, int Rank>
using Of =
    Tensor<T, AnyShape<Rank>, std::conditional_t<std::is_same_v<T, std::string>, Cpu, Device>>;

// clang-format off
template <int Rank> using F16 = Of<float16, Rank>;
template <int Rank> using BF16 = Of<bfloat16, Rank>;
template <int Rank> using F32 = Of<float, Rank>;
template <int Rank> using F64 = Of<double, Rank>;
template <int Rank> using C64 = Of<std::complex<float>, Rank>;
template <int Rank> using C128 = Of<std::complex<double>, Rank>;
template <int Rank> using I32 = Of<std::int32_t, Rank>;
template <int Rank> using I64 = Of<std::int64_t, Rank>;
template <int Rank> using Bool = Of<bool, Rank>;
template <int Rank> using Text = Of<std::string, Rank>;
// clang-format on

template <class T>
using Flats = std::vector<Of<T, 1>>;

/// Flattened tensors of each dtype with gradients. It is a model, so one `vjp` serves every case.
using Bundle = ListOf<Flats, FractionalTypes>;

/// The same of every dtype that `compile` and `vmap` follow.
using FullBundle = ListOf<Flats, PlainTypes>;

template <class T, class B>
auto& flats_of(B& bundle) {
  using Types =
      std::conditional_t<std::is_same_v<const B, const Bundle>, FractionalTypes, PlainTypes>;
  constexpr auto dtypes = from_tensor_types<Types>();
  return get<std::ranges::find(dtypes, data_type<T>) - dtypes.begin()>(bundle);
}

/// One that nothing else holds, so that an op may write over it; and that a recording sees made.
AnyTensor own_copy(const AnyTensor& tensor);

/// One run of a case, which hands out its inputs in order and collects its outputs.
struct Call {
  const std::vector<AnyTensor>& inputs;
  /// Under `vjp`, stands in for the inputs that have gradients.
  const Bundle* tracked = nullptr;
  /// Under `compile` or `vmap`, stands in for the others. The outputs are then not read.
  const FullBundle* given = nullptr;
  /// Whether integers and single numbers are constants instead, for an op that reads them.
  bool fixes_settings = false;
  std::vector<AnyTensor> outputs = {};
  Bundle tracked_outputs = {};
  FullBundle flat_outputs = {};

  template <class X>
  [[nodiscard]] X input(std::size_t position) const {
    using T = typename X::value_type;
    const AnyTensor& own = inputs[position];
    const auto stand_in = [&](const auto& bundle) -> X {
      const auto earlier =
          std::ranges::count(inputs.begin(), inputs.begin() + static_cast<Index>(position),
                             data_type<T>, &AnyTensor::dtype);
      const auto& flat = flats_of<T>(bundle)[static_cast<std::size_t>(earlier)];
      const auto shaped = [&](auto... sizes) { return reshape<AnyShape<X::rank>>(flat, sizes...); };
      return with_shape<typename X::shape_type>(
          std::apply(shaped, own.as<OnDevice<X, Cpu>>().dims()));
    };
    if constexpr (GradientCompatible<T>) {
      if (tracked != nullptr) return stand_in(*tracked);
    }
    if constexpr (OneOf<T, PlainTypes>) {
      const bool is_setting = fixes_settings && (std::is_integral_v<T> || X::rank == 0);
      if (given != nullptr && !is_setting) return stand_in(*given);
    }
    auto copy = own_copy(own).as<OnDevice<X, Cpu>>();
    return to<Device>(std::move(copy));
  }

  template <class T, class S, class Own>
  void output(const Tensor<T, S, Own>& y) {
    static_assert(std::is_same_v<Own, Device>);
    if (given == nullptr) outputs.emplace_back(to<Cpu>(y));
    if constexpr (OneOf<T, PlainTypes>) {
      const auto flat = reshape<Shape<dynamic>>(y);
      flats_of<T>(flat_outputs).push_back(flat);
      if constexpr (GradientCompatible<T>) flats_of<T>(tracked_outputs).push_back(flat);
    }
  }
  template <class Y>
  void output(const std::vector<Y>& all) {
    for (const Y& y : all) output(y);
  }
  template <class Tuple>
  void output(const Tuple& all) {
    std::apply([this](const auto&... y) { (this->output(y), ...); }, all);
  }
};

struct InputType {
  DataType dtype;
  int rank;
};

using Handler = std::function<void(Call&)>;

/// `attributes` is the inside of a JSON object. The cases of an empty handler are skipped.
void add_handler(std::string_view op, std::string_view attributes,
                 const std::vector<InputType>& inputs, Handler handler);

/// A function that no other device has.
template <class F>
struct CpuOnly : F {};
template <class F>
CpuOnly(F) -> CpuOnly<F>;

/// `f(inputs...)` returns the outputs in the case's order: a tensor, or a tuple or vector of them.
template <class... Xs, class F>
void add(std::string_view op, std::string_view attributes, [[maybe_unused]] F f) {
  constexpr bool needs_cpu =
      detail::is_instance<F, CpuOnly> || (std::is_same_v<typename Xs::device_type, Cpu> || ...);
  Handler handler;
  if constexpr (std::is_same_v<Device, Cpu> || !needs_cpu) {
    handler = [f](Call& call) {
      [&]<std::size_t... Each>(std::index_sequence<Each...>) {
        call.output(f(call.input<Xs>(Each)...));
      }(std::index_sequence_for<Xs...>{});
    };
  }
  add_handler(op, attributes, {{data_type<typename Xs::value_type>, Xs::rank}...},
              std::move(handler));
}

/// For each of `Xs`, the op on one tensor of that type.
template <class... Xs>
void add_each(std::string_view op, std::string_view attributes, auto f) {
  (add<Xs>(op, attributes, f), ...);
}

/// The same on two.
template <class... Xs>
void add_pairs(std::string_view op, std::string_view attributes, auto f) {
  (add<Xs, Xs>(op, attributes, f), ...);
}

/// `f(vector[0], ..., vector[Count - 1])`.
template <int Count>
auto spread(const TypedTensor auto& vector, auto f) {
  const auto checked = with_shape<Shape<Count>>(vector);
  return [&]<int... Each>(std::integer_sequence<int, Each...>) {
    return f(checked.at(Each)...);
  }(std::make_integer_sequence<int, Count>{});
}

template <int... Numbers>
std::string list() {
  return fmt::format("[{}]", fmt::join(std::array{Numbers...}, ","));
}

void add_unary_ops();
void add_binary_ops();
void add_array_ops();
void add_indexing_ops();
void add_reductions();
void add_products();
void add_network_ops();
void add_string_ops();
void add_optimizers();
void add_more_array_ops();
void add_linear_algebra();
void add_signal_ops();
void add_layers();

}  // namespace conformance

/// An overloaded function as an object.
#define OP(...) [](auto... x) { return __VA_ARGS__(std::move(x)...); }
