// Mistakes with packed weights.

#include "prelude.hpp"
// After the prelude, which is precompiled.
#include <tfdsl/packed.hpp>

auto training_packed_weights(optim::Adam<float>& adam, const Net& net, const Floats<batch, 8>& x) {
  const auto loss = [&](const auto& m) { return sum(m(x)); };
#ifdef TRAINING_PACKED_WEIGHTS  // PackedWeightsCannotBeTrained<Packed<Int8, Net>
  auto model = pack<Int8>(net);
  return minimize_with(adam, loss, model);
#else
  Net model = *pack<Int8>(net);
  return minimize_with(adam, loss, model);
#endif
}

auto width_outside_blocks(const Net& net) {
#ifdef WIDTH_OUTSIDE_BLOCKS  // WidthMustFillBlocksOrLayerBeSkipped<8, Q4_0; layer.weight
  return pack<Q4_0>(net);
#else
  return pack<bfloat16>(net);
#endif
}

auto misspelt_skip(const Net& net) {
#ifdef MISSPELT_SKIP  // SkippedNameMustBeInThePathOfAWeight<0>
  return pack<Q4_0, "layers">(net);
#else
  return pack<Q4_0, "layer">(net);
#endif
}

auto unknown_format(const Net& net) {
#ifdef UNKNOWN_FORMAT  // WeightFormat; double
  return pack<double>(net);
#else
  return pack<float>(net);
#endif
}

auto declared_outside_blocks() {
#ifdef DECLARED_OUTSIDE_BLOCKS  // WidthMustFillBlocksOrLayerBeSkipped<8, Q8_0; layer.weight
  return Packed<Q8_0, Net>();
#else
  return Packed<Int8, Net>();
#endif
}

struct Filter {
  Floats<8, 4> taps;
  TFDSL_FIELDS(Filter, taps);
#ifdef MISSPELT_KERNEL  // KernelAndTableFieldsMustBeInTfdslFields<Filter>
  static constexpr std::array kernel_fields{"tabs"};
#else
  static constexpr std::array kernel_fields{"taps"};
#endif
};

auto misspelt_kernel(const Filter& filter) {
  return pack<Int8>(filter);  // MISSPELT_KERNEL fails here
}
