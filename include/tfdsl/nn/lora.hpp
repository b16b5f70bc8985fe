#pragma once

// Low-rank adaptation (Hu and others, 2021): a frozen weight W acts as W + alpha / rank * down *
// up, and only the two factors are trained.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/core/frozen.hpp"
#include "tfdsl/nn/dense.hpp"
#include "tfdsl/ops/low_rank.hpp"
#include "tfdsl/ops/ravel.hpp"

namespace tfdsl {
namespace nn {

/// Which layers a `Lora` adapts, and the rank and scale of their adapters.
struct LoraOptions {
  /// The layers to adapt, by the ends of their paths: "query", "mlp.up" or "blocks.0.mlp.up". If
  /// there is none: every dense layer.
  std::vector<std::string> targets = {};
  /// The inner size of each adapter's two factors, PEFT's `r`. It must be positive.
  Index rank = 8;
  /// Each adapter's product is scaled by `alpha / rank`. PEFT calls it `lora_alpha`.
  double alpha = 8;
};

}  // namespace nn

namespace detail {

/// A matrix by which a layer multiplies.
struct DenseWeight {
  /// Among the model's tensors.
  std::size_t position;
  std::string path;
  Extents extents;

  [[nodiscard]] auto tfdsl_settings() const { return std::tie(position); }

  [[nodiscard]] std::string_view layer() const {
    const std::size_t dot = path.rfind('.');
    return std::string_view(path).substr(0, dot == std::string::npos ? 0 : dot);
  }

  [[nodiscard]] bool is_named(std::string_view target) const {
    const std::string_view own = layer();
    return own == target || (own.ends_with(target) && own[own.size() - target.size() - 1] == '.');
  }
};

inline std::vector<DenseWeight> dense_weights(ModelView model, DataType dtype) {
  std::vector<DenseWeight> all;
  std::size_t position = 0;
  model.each([&](const Field& field, const Leaf& leaf) {
    if (field.is_kernel() && leaf.variable == nullptr && leaf.dtype == dtype &&
        leaf.array->extents.rank == 2) {
      all.push_back({position, field.path(), leaf.array->extents});
    }
    ++position;
  });
  return all;
}

inline std::vector<DenseWeight> chosen_weights(std::vector<DenseWeight> all,
                                               const nn::LoraOptions& options) {
  if (options.rank < 1) fail<ValueError>("Lora: the rank must be positive, not {}", options.rank);
  if (!holds_finite(options.alpha)) fail<ValueError>("Lora: alpha is {}", options.alpha);
  if (all.empty()) fail<ValueError>("Lora: the model has no dense layer");
  for (const std::string& target : options.targets) {
    if (std::ranges::any_of(all, [&](const auto& each) { return each.is_named(target); })) continue;
    fail<ValueError>("Lora: no dense layer is named {:?}; the first is {:?}", target,
                     all[0].layer());
  }
  if (options.targets.empty()) return all;
  std::erase_if(all, [&](const DenseWeight& each) {
    return std::ranges::none_of(options.targets,
                                [&](const auto& target) { return each.is_named(target); });
  });
  return all;
}

/// The model within any `Packed` around it.
template <class M>
struct Unwrapped : std::type_identity<M> {};
template <class M>
  requires requires { Tree<M>::packing; }
struct Unwrapped<M> : Unwrapped<typename M::model_type> {};

template <class M>
const auto& unwrapped(const M& model) {
  if constexpr (requires { Tree<M>::packing; }) {
    return unwrapped(*model);
  } else {
    return model;
  }
}

/// Packs each weight of `model` that is packed in `like`, in the same format.
inline void pack_like(ModelView model, ModelView like) {
  const PoolVector<Leaf> others = like.leaves();
  std::size_t position = 0;
  model.each([&](const Field& field, const Leaf& leaf) {
    const PackedWeight* const other = packed_weight(others[position++].read());
    const Packing* const packing = packing_of(field, leaf);
    if (other == nullptr || packing == nullptr) return;
    Packing own = *packing;
    own.format = other->matrix.format;
    *leaf.array = own.pack(own, field, *leaf.array);
  });
}

template <class M>
using AdaptedVector = Raveled<typename Unwrapped<M>::type>;

}  // namespace detail

/// A model whose trainable tensors are floats of one dtype, on one device; or a `Packed` one.
template <class M>
concept Adaptable = Model<M> && OneOf<typename detail::AdaptedVector<M>::value_type, FloatTypes>;

namespace nn {

/// A model with adapters on some of its dense layers. It is a model itself, whose only trainable
/// tensors are theirs. `up` starts at zero, so that it first acts as `base` does.
template <Adaptable M>
class Lora {
  using T = typename detail::AdaptedVector<M>::value_type;
  using Device = typename detail::AdaptedVector<M>::device_type;
  using Matrix = Tensor<T, Shape<dynamic, dynamic>, Device>;

 public:
  /// The two trainable factors of one layer, whose weight acts as `W + alpha / rank * down * up`.
  struct Adapter {
    /// The first factor, [in, rank], which starts random. PEFT calls it `lora_A`.
    Matrix down,
        /// The second factor, [rank, out], which starts at zero. PEFT calls it `lora_B`.
        up;
    TFDSL_FIELDS(Adapter, down, up);
    /// Names the fields that `pack` packs and whose layout a loader converts.
    static constexpr std::array kernel_fields{"down", "up"};
  };

  /// The original model, which training leaves unchanged.
  Frozen<M> base;
  /// One for each adapted weight, in the order of the model's fields. `layer(i)` gives its path.
  std::vector<Adapter> adapters;
  TFDSL_FIELDS(Lora, base, adapters);
  [[nodiscard]] auto tfdsl_settings() const { return std::tie(weights_, rank_, alpha_); }

  explicit Lora(M model, const LoraOptions& options = {})
      : Lora(detail::split_default_generator(), std::move(model), options) {}

  template <MutableGenerator G>
  Lora(G&& generator, M model, const LoraOptions& options = {})
      : base(std::move(model)),
        weights_(detail::chosen_weights(
            detail::dense_weights(detail::ModelView::of(*base), data_type<T>), options)),
        rank_(options.rank),
        alpha_(options.alpha) {
    using namespace detail;
    for (const DenseWeight& weight : weights_) {
      // As in PEFT: uniform within one over the root of the inputs.
      constexpr VarianceScaling start{1.0 / 3, Fan::in, true};
      adapters.push_back({initial_field<Matrix>(start, generator, weight.extents.with(1, rank_)),
                          filled_field<Matrix>("Lora", weight.extents.with(0, rank_), 0)});
    }
  }

  /// The inner size of every adapter's factors, from `LoraOptions`.
  [[nodiscard]] Index rank() const { return rank_; }
  /// The numerator of the adapters' scale, `alpha / rank`, from `LoraOptions`.
  [[nodiscard]] double alpha() const { return alpha_; }

  /// The path within `base` of the layer that an adapter changes.
  [[nodiscard]] std::string layer(std::size_t adapter) const {
    return std::string(weights_.at(adapter).layer());
  }

  /// `base` with the adapters in effect, through which their gradients flow. It copies no weight.
  [[nodiscard]] M adapted() const {
    using namespace detail;
    if (adapters.size() != weights_.size()) {
      fail<ShapeError>("Lora: there are {} adapters for {} weights", adapters.size(),
                       weights_.size());
    }
    M model = independent_copy(*base);
    const PoolVector<Leaf> leaves = ModelView::of(model).leaves();
    const formula::Number<Compute<T>> scale{
        static_cast<Compute<T>>(alpha_ / static_cast<double>(rank_))};
    for (std::size_t i = 0; i < adapters.size(); ++i) {
      Array& weight = *leaves.at(weights_[i].position).array;
      weight =
          low_rank_sum(Value<T, Device>{weight}, Access::value(adapters[i].down),
                       mapped<formula::Multiply>("Lora", Access::value(adapters[i].up), scale));
    }
    return model;
  }

  /// Calls `adapted()`, in the `Mode` that is given even if that is `Packed`.
  template <class... Arguments>
    requires requires(const M& model, Arguments... arguments) { model(arguments...); }
  auto operator()(Arguments&&... arguments) const {
    return detail::unwrapped(adapted())(std::forward<Arguments>(arguments)...);
  }

  /// An ordinary model whose weights include the adapters, and which is as fast as `base`. A
  /// packed weight is rounded to its format again.
  [[nodiscard]] M merged() const {
    using namespace detail;
    M model = adapted();
    const PoolVector<Leaf> leaves = ModelView::of(model).leaves();
    for (const DenseWeight& weight : weights_)
      Value<T, Device>::unshare(*leaves[weight.position].array);
    if constexpr (Tree<M>::has_packed) pack_like(ModelView::of(model), ModelView::of(*base));
    return model;
  }

 private:
  std::vector<detail::DenseWeight> weights_;
  Index rank_;
  double alpha_;
};

}  // namespace nn
}  // namespace tfdsl
