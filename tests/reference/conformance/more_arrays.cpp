#include <tfdsl/array.hpp>

#include "runner.hpp"

namespace conformance {
namespace {

template <class X>
void add_functions() {
  add<X>("log2", "", OP(tfdsl::log2));
  add<X>("log10", "", OP(tfdsl::log10));
  add<X>("erfinv", "", OP(erfinv));
  add<X>("trunc", "", OP(tfdsl::trunc));
  add<X>("hard_sigmoid", "", OP(hard_sigmoid));
  add<X>("hard_swish", "", OP(hard_swish));
  add<X>("mish", "", OP(mish));
  add<X>("sign_bit", "", OP(sign_bit));
  add<X, X>("hypot", "", OP(tfdsl::hypot));
  add<X, X>("logaddexp", "", OP(logaddexp));
  add<X, X>("copysign", "", OP(tfdsl::copysign));
  add<X, X>("pow", "", OP(tfdsl::pow));
}

void add_searches() {
  using X = F64<3>;
  using Points = Tensor<Index, Shape<dynamic, 2>, Device>;
  add<X, I64<0>>("subscript", "", [](auto x, auto i) { return x[i.item()]; });
  add<X, I64<3>>("take_along_axis", "", [](auto x, auto at) {
    return take_along_axis<2>(x, with_shape<Shape<1, dynamic, dynamic>>(at));
  });
  add<X, Points>("gather_nd", "", OP(gather_nd));
  add<X, Points, F64<2>>("scatter_nd", "", OP(scatter_nd));
  add<X, Points, F64<2>>("scatter_nd_add", "", OP(scatter_nd_add));
  add<X>("nonzero", "", [](auto x) { return std::tuple(nonzero(x), count_nonzero<1>(x)); });
  add<F64<2>>("unique", "", [](auto x) {
    const auto [values, indices, counts, inverse] = tfdsl::unique(x);
    return std::tuple(values, indices, counts, inverse);
  });
  add<I64<2>, I64<1>>("isin", "", OP(isin));
  for (const Side side : {Side::left, Side::right}) {
    const char* const text = side == Side::left ? R"("side":"left")" : R"("side":"right")";
    const auto search = [=](auto sorted, auto values) {
      return searchsorted(sorted, values, side);
    };
    add<F64<1>, F64<2>>("searchsorted", text, search);
    add<F64<2>, F64<2>>("searchsorted", text, search);
  }
}

void add_rearrangements() {
  using X = F64<3>;
  add<X, I64<0>>("roll", "", [](auto x, auto shift) { return roll<1>(x, shift.item()); });
  add<X, I64<0>>("repeat", "", [](auto x, auto count) { return repeat<1>(x, count.item()); });
  add<X, I64<1>>("repeat", "", OP(repeat<1>));
  add<X>("move_axis", "", OP(move_axis<0, -1>));
  add<F64<1>, F64<1>>("meshgrid", "", OP(meshgrid));
  add<X, F64<2>>("broadcast_arrays", "", OP(broadcast_arrays));
  for (const auto& mode : {std::pair("reflect", PadMode::reflect),
                           {"symmetric", PadMode::symmetric},
                           {"edge", PadMode::edge},
                           {"wrap", PadMode::wrap}}) {
    add<X>("pad", fmt::format(R"("mode":"{}")", mode.first),
           [=](auto x) { return pad<2>(x, 2, 1, mode.second); });
  }
  add<I64<0>>("linspace", "",
              [](auto count) { return linspace<double, dynamic, Device>(-1, 2, count.item()); });
  add<I64<1>>("eye", "", [](auto sizes) {
    return eye<double, dynamic, dynamic, Device>(sizes.at(0), sizes.at(1));
  });

  add<X>("diff", "", [](auto x) { return std::tuple(diff<1>(x), diff<2, 2>(x)); });
  for (const bool reverse : {false, true}) {
    add<X>("logcumsumexp", fmt::format(R"("reverse":{})", reverse),
           [=](auto x) { return logcumsumexp<1>(x, {.reverse = reverse}); });
  }
  add<X, F64<1>>("quantile", "", OP(quantile<1>));
  add<X>("median", "", OP(median));
  add<X>("standard_deviation", "", OP(standard_deviation<1, 2>));
}

}  // namespace

void add_more_array_ops() {
  add_functions<F32<1>>();
  add_functions<F64<1>>();
  add<F64<2>, F64<1>>("prelu", "", OP(prelu));
  add_pairs<I32<1>, Bool<1>>("bits", "",
                             [](auto a, auto b) { return std::tuple(a & b, a | b, a ^ b, ~a); });
  add_pairs<I32<1>>("shifts", "", [](auto a, auto b) { return std::tuple(a << b, a >> b); });
  add_searches();
  add_rearrangements();
}

}  // namespace conformance
