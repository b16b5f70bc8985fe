#pragma once

#include <concepts>

namespace tfdsl::imported {

/// Initializes a norm layer that is a member: `nn::LayerNorm<float, 8> norm = NormSettings{1e-12}`.
struct NormSettings {
  /// Becomes the layer's `epsilon`, which it adds to the variance.
  double epsilon = 1e-5;
  /// For a `BatchNorm`.
  double update_rate = 0.1;

  /// A default-constructed layer with this `epsilon`, and this `update_rate` if it has one.
  template <std::default_initializable Layer>
    requires requires(Layer layer) { layer.epsilon = 0.0; }
  operator Layer() const {
    Layer layer;
    layer.epsilon = epsilon;
    if constexpr (requires { layer.update_rate; }) layer.update_rate = update_rate;
    return layer;
  }
};

}  // namespace tfdsl::imported
