#pragma once

// What every case may use. Precompiled by check.py.

#include <tfdsl/tfdsl.hpp>

using namespace tfdsl;

inline constexpr struct Batch : NamedDim {
} batch;
inline constexpr struct Steps : NamedDim {
} steps;

template <auto... Dims>
using Floats = Tensor<float, Shape<Dims...>>;
template <auto... Dims>
using Doubles = Tensor<double, Shape<Dims...>>;
template <auto... Dims>
using Ints = Tensor<int, Shape<Dims...>>;
template <auto... Dims>
using OnGpu = Tensor<float, Shape<Dims...>, Cuda>;

struct Net {
  nn::Dense<float, 8, 3> layer;
  TFDSL_FIELDS(Net, layer);
  auto operator()(const Floats<batch, 8>& x) const { return layer(x); }
};
