#include <tfdsl/graph.hpp>

#include "prelude.hpp"

auto compiling_a_capture(const Net& net, const Floats<batch, 8>& x) {
#ifdef COMPILING_A_CAPTURE  // CompiledFunctionMustCaptureNothing<
  return compile([&](const Floats<batch, 8>& rows) { return net(rows); })(x);
#else
  return compile([](const Net& own, const Floats<batch, 8>& rows) { return own(rows); })(net, x);
#endif
}

auto batches_of_two_sizes(const Floats<5, 3>& a, [[maybe_unused]] const Floats<4, 3>& b) {
  const auto dots = vmap([](const auto& u, const auto& v) { return sum(u * v); });
#ifdef BATCHES_OF_TWO_SIZES  // AllShapesAgree<; Shape<5>; Shape<4>
  return dots(a, b);
#else
  return dots(a, a);
#endif
}

auto mapping_a_model([[maybe_unused]] const Net& net, const Floats<batch, 8>& x) {
  const auto each = vmap([](const auto& row) { return sum(row); });
#ifdef MAPPING_A_MODEL  // Tensor<Ts, Shapes, Devices>; Net
  return each(net);
#else
  return each(x);
#endif
}

auto compiled_on_other_shape(const Floats<3>& x, [[maybe_unused]] const Floats<4>& longer) {
  const auto total = compile([](const Floats<3>& own) { return sum(own); });
#ifdef COMPILED_ON_OTHER_SHAPE  // <4>
  return total(longer);
#else
  return total(x);
#endif
}
