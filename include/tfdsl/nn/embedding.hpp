#pragma once

#include "tfdsl/nn/dense.hpp"
#include "tfdsl/ops/checks.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/matmul.hpp"

namespace tfdsl {
namespace nn {

/// A row of `weight` for each id in [0, Count): [...] -> [..., Width]. The rows start standard
/// normal, as in PyTorch. Their gradient is held as the rows that were used.
template <OneOf<FloatTypes> T, auto Count, auto Width, DeviceType Device = Cpu>
  requires Dimension<Count> && Dimension<Width>
struct Embedding {
  /// The table, [Count, Width], whose row `i` is the vector of id `i`.
  Tensor<T, detail::Normal<Shape<Count, Width>>, Device> weight;
  TFDSL_FIELDS(Embedding, weight);
  /// Marks `weight` as a table of [rows, width], which `pack` packs row by row.
  static constexpr std::array table_fields{"weight"};

  /// Takes an optional `Generator`, then one size for each of `Count` and `Width` that is named or
  /// `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Count, Width>, Arguments...>
  explicit(sizeof...(Arguments) > 0) Embedding(Arguments&&... arguments)
      : Embedding(detail::set_up<Shape<Count, Width>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<Embedding> Other>
  explicit(detail::devices_differ<Other, Embedding>) Embedding(const Other& other)
      : weight(to<Device>(other.weight)) {}

  explicit Embedding(detail::Setup setup)
      : weight(detail::initial_field<decltype(weight)>(RandomNormal{0, 1}, setup.generator,
                                                       setup.sizes)) {}

  /// Looks up integer ids in [0, Count): ids of shape [...] give [..., Width].
  template <OneOf<IntegerTypes> I, class S, class Other>
    requires SameDevice<Device, Other> && RankWithinLimit<S::rank + 1>
  auto operator()(const Tensor<I, S, Other>& ids) const {
    using namespace detail;
    return Access::tensor<Splice<S, S::rank, S::rank, Shape<Width>>>(
        gathered("Embedding", Access::value(weight), 0, Access::value(ids)));
  }

  /// The product with each row, for an output layer that is tied to this one: [..., Width] ->
  /// [..., Count].
  template <class U, class S, class Other>
    requires SameDtype<T, U> && SameDevice<Device, Other> && InputWidthAgrees<S, Shape<Width>>
  [[nodiscard]] auto logits(const Tensor<U, S, Other>& x) const {
    using namespace detail;
    check_channels("Embedding", Access::value(x).extents, "row", extents_of(weight.dim(1)));
    return Access::tensor<WithWidth<S, Count>>(
        product_with_rows(Access::value(x), Access::value(weight)));
  }
};

}  // namespace nn

template <class T, auto Count, auto Width, class From, class Device>
struct detail::Rebind<nn::Embedding<T, Count, Width, From>, Device>
    : std::type_identity<nn::Embedding<T, Count, Width, Device>> {};

}  // namespace tfdsl
