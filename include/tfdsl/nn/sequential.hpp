#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfdsl/core/frozen.hpp"
#include "tfdsl/core/model.hpp"
#include "tfdsl/ops/to_device.hpp"

namespace tfdsl {
namespace detail {

// clang-format off
template <std::size_t Position, class Input> struct LayerMustAcceptInput;
template <std::size_t Position> struct LayerMustBeGivenMode;
// clang-format on

/// Whether a layer is given the mode, if there is one.
template <class Layer, class X, class... Modes>
inline constexpr bool takes_mode =
    sizeof...(Modes) > 0 && std::is_invocable_v<const Layer&, X, Mode>;

template <std::size_t Position, class X, class Modes, class... Layers>
struct ChainFlaw : std::type_identity<void> {};

template <std::size_t Position, class X, class... Modes, class Layer, class... Rest>
struct ChainFlaw<Position, X, Pack<Modes...>, Layer, Rest...> {
  static auto flaw() {
    if constexpr (takes_mode<Layer, X, Modes...>) {
      return ChainFlaw<Position + 1, std::invoke_result_t<const Layer&, X, Mode>, Pack<Modes...>,
                       Rest...>{};
    } else if constexpr (std::is_invocable_v<const Layer&, X>) {
      return ChainFlaw<Position + 1, std::invoke_result_t<const Layer&, X>, Pack<Modes...>,
                       Rest...>{};
    } else if constexpr (std::is_invocable_v<const Layer&, X, Mode>) {
      return std::type_identity<LayerMustBeGivenMode<Position>>{};
    } else {
      return std::type_identity<LayerMustAcceptInput<Position, X>>{};
    }
  }
  using type = typename decltype(flaw())::type;
};

}  // namespace detail

namespace nn {

/// Layers that are called in turn. Their paths are their positions, as in PyTorch: "0.weight".
/// `get<0>(model)` is the first.
template <Model... Layers>
class Sequential {
 public:
  Sequential()
    requires(std::default_initializable<Layers> && ...)
      : layers_{Layers()...} {}

  explicit Sequential(Layers... layers)
    requires(sizeof...(Layers) > 0)
      : layers_(std::move(layers)...) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<Sequential> Other>
  explicit(detail::devices_differ<Other, Sequential>) Sequential(const Other& other)
      : Sequential(to<Sequential>(other)) {}

  /// Calls the layers in order. `mode` is required if any layer takes a `Mode`, and goes to those
  /// that do.
  template <class X, std::same_as<Mode>... Modes,
            class Rule = typename detail::ChainFlaw<0, X, detail::Pack<Modes...>, Layers...>::type>
    requires detail::NoneBroken<Rule> && (sizeof...(Modes) <= 1)
  auto operator()(X x, Modes... mode) const {
    return from<0>(x, mode...);
  }

 private:
  template <std::size_t Position, class... Ls>
  friend auto& get(Sequential<Ls...>& model);
  template <std::size_t Position, class... Ls>
  friend const auto& get(const Sequential<Ls...>& model);

  /// It uses up `x`, so that the next layer may write over it and nothing outlives its use.
  template <std::size_t Position, class X, class... Modes>
  [[nodiscard]] auto from(X& x, [[maybe_unused]] Modes... mode) const {
    if constexpr (Position == sizeof...(Layers)) {
      return std::move(x);
    } else {
      const auto& layer = std::get<Position>(layers_);
      auto y = [&] {
        if constexpr (detail::takes_mode<std::remove_cvref_t<decltype(layer)>, X, Modes...>) {
          return layer(X(std::move(x)), mode...);
        } else {
          return layer(X(std::move(x)));
        }
      }();
      return from<Position + 1>(y, mode...);
    }
  }

  std::tuple<Layers...> layers_;
};

/// The layer at `Position`, counting from 0, like PyTorch's `model[i]`.
template <std::size_t Position, class... Layers>
auto& get(Sequential<Layers...>& model) {
  return std::get<Position>(model.layers_);
}

template <std::size_t Position, class... Layers>
const auto& get(const Sequential<Layers...>& model) {
  return std::get<Position>(model.layers_);
}

}  // namespace nn

template <class... Layers>
struct detail::Tree<nn::Sequential<Layers...>> : Branch<Kind::tuple, Layers...> {};

}  // namespace tfdsl

// NOLINTBEGIN(bugprone-std-namespace-modification): the standard invites these two
template <class... Layers>
struct std::tuple_size<tfdsl::nn::Sequential<Layers...>> : std::tuple_size<std::tuple<Layers...>> {
};

template <std::size_t Position, class... Layers>
struct std::tuple_element<Position, tfdsl::nn::Sequential<Layers...>>
    : std::tuple_element<Position, std::tuple<Layers...>> {};
// NOLINTEND(bugprone-std-namespace-modification)
