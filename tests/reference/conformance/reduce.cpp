#include "runner.hpp"

/// A reduction as an object, which takes its axes as a sequence.
#define REDUCTION(...)                                                      \
  []<int... Axis>(auto x, std::integer_sequence<int, Axis...>, auto keep) { \
    return __VA_ARGS__<Axis...>(x, keep);                                   \
  }

namespace conformance {
namespace {

template <class X, bool Keep, int... Axis>
struct Over {
  static void add_to(std::string_view op, auto reduction) {
    add<X>(op, fmt::format(R"("axis":{},"keep_dims":{})", list<Axis...>(), Keep), [=](auto x) {
      return reduction(x, std::integer_sequence<int, Axis...>{}, KeepDims<Keep>{});
    });
  }
};

template <class X, int... Axis>
using Dropping = Over<X, false, Axis...>;
template <class X, int... Axis>
using Keeping = Over<X, true, Axis...>;

template <class... Signatures>
void add_reduction(std::string_view op, auto reduction) {
  (Signatures::add_to(op, reduction), ...);
}

template <class... Signatures>
void add_with_common(std::string_view op, auto reduction) {
  add_reduction<Dropping<F32<1>, 0>, Dropping<F32<2>, 0>, Keeping<F32<2>, -1>, Signatures...>(
      op, reduction);
}

template <int Axis, class... Xs>
void add_scan(std::string_view op, ScanOptions options, auto scan) {
  add_each<Xs...>(op,
                  fmt::format(R"("axis":{},"exclusive":{},"reverse":{})", Axis, options.exclusive,
                              options.reverse),
                  [=](auto x) { return scan(x, options); });
}

}  // namespace

void add_reductions() {
  using Ends = Dropping<F32<3>, 0, 2>;
  using DoubleRows = Dropping<F64<2>, 1>;
  using IntegerRows = Dropping<I32<2>, 1>;
  add_with_common<Ends, DoubleRows, Dropping<F32<3>, 1>, Dropping<F32<2>, 0, 1>,
                  Keeping<F32<4>, 1, 2>, Dropping<I32<2>, 0>, Dropping<I64<1>, 0>,
                  Dropping<C64<2>, 1>, Dropping<F16<1>, 0>, Dropping<BF16<1>, 0>>("Sum",
                                                                                  REDUCTION(sum));
  add_with_common<Ends, IntegerRows, Dropping<F32<4>, 0, 1, 2>, Dropping<F64<2>, 0>,
                  Dropping<F16<2>, 1>, Dropping<BF16<2>, 1>, Dropping<C64<2>, 1>,
                  Dropping<C128<2>, 1>>("Mean", REDUCTION(mean));
  add_with_common<Ends, IntegerRows, Dropping<F16<2>, 1>, Dropping<BF16<2>, 1>, Dropping<C64<2>, 1>,
                  Dropping<C128<2>, 1>>("Prod", REDUCTION(prod));
  add_with_common<Ends, DoubleRows, IntegerRows>("Max", REDUCTION(reduce_max));
  add_with_common<Dropping<I64<2>, 0>>("Min", REDUCTION(reduce_min));
  add_with_common<DoubleRows>("LogSumExp", REDUCTION(logsumexp));
  add_reduction<Dropping<Bool<1>, 0>, Keeping<Bool<2>, 0>>("All", REDUCTION(reduce_all));
  add_reduction<Dropping<Bool<2>, 0, 1>, Dropping<Bool<3>, -1>>("Any", REDUCTION(reduce_any));
  add_reduction<Dropping<F32<2>, 0>, Keeping<F32<3>, 0, -1>>("Variance", REDUCTION(variance));

  add_each<F32<1>, I32<2>>("ArgMax", R"("dimension":0,"output_type":"int64")", OP(argmax<0>));
  add<F32<2>>("ArgMax", R"("dimension":-1,"output_type":"int64")", OP(argmax));
  add<F32<3>>("ArgMax", R"("dimension":1,"output_type":"int32")",
              [](auto x) { return cast<std::int32_t>(argmax<1>(x)); });
  add<F32<2>>("ArgMin", R"("dimension":1,"output_type":"int64")", OP(argmin<1>));
  add<F32<2>>("ArgMin", R"("dimension":0,"output_type":"int32")",
              [](auto x) { return cast<std::int32_t>(argmin<0>(x)); });

  constexpr ScanOptions both{.exclusive = true, .reverse = true};
  add_scan<0, F32<1>>("Cumsum", {}, OP(cumsum<0>));
  add_scan<-1, F32<2>>("Cumsum", {.exclusive = true}, OP(cumsum<-1>));
  add_scan<0, F32<2>>("Cumsum", {.reverse = true}, OP(cumsum<0>));
  add_scan<1, F32<3>>("Cumsum", both, OP(cumsum<1>));
  add_scan<1, I32<2>, F16<2>, BF16<2>, C64<2>, C128<2>>("Cumsum", {}, OP(cumsum<1>));
  add_scan<1, F32<2>>("Cumprod", {}, OP(cumprod<1>));
  add_scan<0, F32<2>>("Cumprod", both, OP(cumprod<0>));
  add_scan<1, I32<2>>("Cumprod", {.exclusive = true}, OP(cumprod<1>));
}

}  // namespace conformance
