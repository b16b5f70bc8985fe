#pragma once

// A model whose weights are packed for fast products, in a format that its type names.

#include <algorithm>
#include <array>
#include <concepts>
#include <type_traits>
#include <utility>

#include "tfdsl/backend/cpu/narrow/packing.hpp"
#include "tfdsl/backend/cpu_narrow.hpp"
#include "tfdsl/core/frozen.hpp"
#include "tfdsl/nn/packed_rules.hpp"
#include "tfdsl/nn/undrawn.hpp"
#include "tfdsl/ops/packed_floats.hpp"
#include "tfdsl/types/counterpart.hpp"

namespace tfdsl {

namespace detail {

template <class Format>
inline constexpr PackedFormat format_code = [] {
  // In the order of `PackedFormat`.
  constexpr std::array is_it{std::is_same_v<Format, AsStored>, std::is_same_v<Format, float>,
                             std::is_same_v<Format, bfloat16>, std::is_same_v<Format, float16>,
                             std::is_same_v<Format, Q8_0>,     std::is_same_v<Format, Q4_0>,
                             std::is_same_v<Format, Int8>};
  return static_cast<PackedFormat>(std::ranges::find(is_it, true) - is_it.begin());
}();

/// A header-only program compiles the kernels of only the formats that it names.
template <class... Formats>
PackedProduct kernel_among(PackedFormat format) {
  PackedProduct found = nullptr;
  static_cast<void>(((format == format_code<Formats> &&
                      (found = packed_product<format_code<Formats>>(On<Cpu>{}))) ||
                     ...));
  return found;
}

template <class Format>
inline constexpr auto kernel_for = kernel_among<Format>;
template <>
inline constexpr auto kernel_for<AsStored> =
    kernel_among<float, bfloat16, float16, Q8_0, Q4_0, Int8>;

inline Array packed_field(const Packing& packing, const Field& field, const Array& weight) {
  const PackedWeight* const present = packed_weight(weight);
  const bool takes_any = packing.format == PackedFormat::none;
  if (present != nullptr && (takes_any || present->matrix.format == packing.format)) return weight;
  const PackedFormat format = takes_any ? PackedFormat::float32 : packing.format;
  const bool is_table = Walk::is_table(field);
  if (const std::string flaw = flaw_of_depth(matrix_for(format, weight.extents, is_table));
      !flaw.empty())
    fail<ShapeError>("pack: {} {}; skip it", describe(field), flaw);

  const Value<float, Cpu> floats = unpacked(Value<float, Cpu>{on_host(weight)});
  const Array packed = make_packed(format, packing.kernel_for(format), weight.extents, is_table);
  const PackedMatrix& matrix = packed_weight(packed)->matrix;
  const Index row_stride = is_table ? matrix.depth : 1;
  const auto pack_panel = [&, from = floats.data()](Index panel) {
    const Index first = panel * panel_channels;
    return pack_channels(matrix, first, std::min(panel_channels, matrix.channels - first),
                         from + first * row_stride, row_stride, is_table ? 1 : matrix.channels);
  };
  const Index failed = cpu::first_failed_job(matrix.panels(), panel_channels * matrix.depth,
                                             [&](Index panel) { return !pack_panel(panel); });
  if (failed < matrix.panels())
    fail<ValueError>("pack: {} {}", describe(field),
                     flaw_of_value(format, pack_panel(failed).value_or(0)));
  return placed(packed, weight.buffer->remote);
}

inline Array field_of_rows(const Packing& packing, const Field& field, const Extents& extents,
                           std::string_view name, std::string_view rows) {
  const auto* const facts =
      std::ranges::find(format_facts + 1, std::end(format_facts), name, &FormatFacts::name);
  const auto format = static_cast<PackedFormat>(facts - format_facts);
  if (facts == std::end(format_facts) || extents.rank < 2 ||
      (packing.format != format && packing.format != PackedFormat::none))
    return {};
  Array weight = make_packed(format, packing.kernel_for(format), extents, Walk::is_table(field));
  const PackedMatrix& matrix = packed_weight(weight)->matrix;
  const Index size = row_bytes(format, matrix.depth);
  if (matrix.depth % facts->block != 0 || std::ssize(rows) != matrix.channels * size) return {};
  for (Index channel = 0; channel < matrix.channels; ++channel)
    put_row(matrix, channel, reinterpret_cast<const std::byte*>(rows.data()) + channel * size);
  return weight;
}

}  // namespace detail

/// A model whose kernels and embeddings of `float` are packed in `Format`, but for those with one
/// of `Skipped` in their paths, as in `Packed<Q8_0, Net, "head", "blocks.0">`. A matrix [in, out]
/// can be packed by itself. As in a `Frozen`, nothing is trained, and gradients flow to the inputs.
template <WeightFormat Format, class M, PathParts... Skipped>
  requires(sizeof...(Skipped) < 64) &&
          detail::NoneBroken<typename detail::PackFlaw<Format, M, Skipped...>::type>
class Packed {
 public:
  /// The `WeightFormat` of the packed weights, such as `Q8_0`.
  using format_type = Format;
  /// The type of the model inside, which `*packed` gives.
  using model_type = M;

  /// Packs `M(arguments...)`.
  template <class... Arguments>
    requires std::constructible_from<M, Arguments...>
  explicit(sizeof...(Arguments) > 0) Packed(Arguments&&... arguments)
      : value_(std::forward<Arguments>(arguments)...) {
    detail::leave_tapes(detail::ModelView::of(value_));
    // `io::load_new` is about to read them, or else packs them itself.
    if (!detail::are_draws_postponed) detail::pack_fields(detail::ModelView::of(*this));
  }

  /// The model, which multiplies by the packed weights. A copy of it that is changed or trained
  /// gets their values as floats.
  [[nodiscard]] const M& operator*() const { return value_; }
  /// Read-only access to the model's fields and methods, as in `packed->head`.
  const M* operator->() const { return &value_; }

  /// As for a `Frozen`.
  template <class... Arguments>
    requires requires(const M& model, Arguments... arguments) { model(arguments...); }
  auto operator()(Arguments&&... arguments) const {
    return detail::call_frozen(value_, std::forward<Arguments>(arguments)...);
  }

 private:
  friend struct detail::Access;
  M value_;
};

/// A packed copy of a trained model: `pack<Q4_0>(model)`, or `pack<Q4_0, "head">(model)`. It throws
/// if a weight is not finite, or if one of run-time sizes does not fill its blocks.
template <WeightFormat Format, PathParts... Skipped, class M,
          class Rule = typename detail::PackFlaw<Format, M, Skipped...>::type>
  requires detail::NoneBroken<Rule>
[[nodiscard]] auto pack(M model) {
  Packed<Format, M, Skipped...> packed(std::move(model));
  // Within a constructor under `io::load_new`, the result may not be a field that is loaded.
  if (detail::are_draws_postponed) detail::pack_fields(detail::ModelView::of(packed));
  return packed;
}

template <class Format, class M, PathParts... Skipped>
struct detail::Tree<Packed<Format, M, Skipped...>> : Branch<Kind::frozen, M> {
  static constexpr bool has_packed = true;
  static constexpr Packing packing{format_code<Format>, PackFlaw<Format, M, Skipped...>::names,
                                   kernel_for<Format>, packed_field, field_of_rows};
};

template <class Format, class M, PathParts... Skipped, class Device>
struct detail::Rebind<Packed<Format, M, Skipped...>, Device>
    : std::type_identity<Packed<Format, Rebound<M, Device>, Skipped...>> {};

}  // namespace tfdsl
