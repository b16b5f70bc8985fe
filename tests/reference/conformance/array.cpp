#include "runner.hpp"

namespace conformance {
namespace {

/// `f(x, axis)` for each axis in turn, as a `std::integral_constant`.
template <int Axis = 0, class X>
X along_each_axis(const X& x, auto f) {
  if constexpr (Axis == X::rank) {
    return x;
  } else {
    return along_each_axis<Axis + 1>(f(x, std::integral_constant<int, Axis>{}), f);
  }
}

template <class X, int Rank>
void add_broadcast() {
  add<X, I32<1>>("BroadcastTo", fmt::format(R"("rank":{})", Rank), [](auto x, auto shape) {
    return spread<Rank>(shape,
                        [&](auto... sizes) { return broadcast_to<AnyShape<Rank>>(x, sizes...); });
  });
}

template <class X, int Rank>
void add_reshape() {
  add<X, I32<1>>("Reshape", fmt::format(R"("rank":{})", Rank), [](auto x, auto shape) {
    return spread<Rank>(shape, [&](auto... sizes) { return reshape<AnyShape<Rank>>(x, sizes...); });
  });
}

/// A value that has a gradient is a tensor, and is broadcast.
template <class T, int Rank>
void add_fill() {
  add<I32<1>, Of<T, 0>>("Fill", fmt::format(R"("rank":{})", Rank), [](auto shape, auto value) {
    return spread<Rank>(shape, [&](auto... sizes) {
      if constexpr (GradientCompatible<T>) {
        return broadcast_to<AnyShape<Rank>>(value, sizes...);
      } else {
        return fill<T, AnyShape<Rank>, Device>(value.item(), sizes...);
      }
    });
  });
}

template <class X, int... Axis>
void add_transpose() {
  add<X>("Transpose", R"("perm":)" + list<Axis...>(), OP(transpose<Axis...>));
}

void add_reshaping() {
  add_broadcast<F32<0>, 2>();
  add_broadcast<F32<1>, 3>();
  add_broadcast<F32<2>, 2>();
  add_broadcast<I32<2>, 3>();
  add_reshape<F32<3>, 2>();
  add_reshape<F32<1>, 3>();
  add_reshape<F32<2>, 1>();
  add_reshape<I64<2>, 2>();
  add_each<F32<2>, C64<2>, F16<2>, Text<2>>("Transpose", R"("perm":[1,0])", OP(transpose));
  add_transpose<F32<3>, 0, 2, 1>();
  add_transpose<F32<3>, 1, 2, 0>();
  add_transpose<F32<4>, 0, 3, 1, 2>();
  add_transpose<F64<3>, 2, 0, 1>();
  add<F32<0>>("ExpandDims", R"("axis":0)", OP(expand_dims<0>));
  add<F32<2>>("ExpandDims", R"("axis":1)", OP(expand_dims<1>));
  add<F32<2>>("ExpandDims", R"("axis":-1)", OP(expand_dims<-1>));
  add<F32<1>>("Squeeze", R"("axis":[0])", OP(squeeze<0>));
  add<F32<3>>("Squeeze", R"("axis":[-2])", OP(squeeze<-2>));
  add<F32<4>>("Squeeze", R"("axis":[0,2])", OP(squeeze<0, 2>));
}

void add_joining() {
  add_pairs<F32<1>, F32<2>, Text<1>>("ConcatV2", R"("axis":0)", OP(concat<0>));
  add_pairs<F32<3>, I32<2>>("ConcatV2", R"("axis":1)", OP(concat<1>));
  add<F32<2>, F32<2>, F32<2>>("ConcatV2", R"("axis":-1)", OP(concat<-1>));
  add<F32<0>, F32<0>, F32<0>>("Pack", R"("axis":0)", OP(stack<0>));
  add_pairs<F32<1>>("Pack", R"("axis":-1)", OP(stack<-1>));
  add_pairs<F32<2>>("Pack", R"("axis":1)", OP(stack<1>));
  add_pairs<Bool<1>>("Pack", R"("axis":0)", OP(stack<0>));
  add<F32<1>>("Unpack", R"("num":3,"axis":0)", [](auto x) { return unstack(with_dim<0, 3>(x)); });
  add<F32<2>>("Unpack", R"("num":2,"axis":0)", [](auto x) { return unstack(with_dim<0, 2>(x)); });
  add<F32<3>>("Unpack", R"("num":2,"axis":-1)",
              [](auto x) { return unstack<-1>(with_dim<-1, 2>(x)); });
  add<F32<2>>("Split", R"("axis":0,"num_split":2)", OP(split<0, 2>));
  add<F32<2>>("Split", R"("axis":-1,"num_split":3)", OP(split<-1, 3>));
  add<I32<3>>("Split", R"("axis":1,"num_split":2)", OP(split<1, 2>));
}

/// `select(x, slice...)` has a `Slice` for each axis.
template <int Rank>
void add_strided(std::string_view attributes, auto select) {
  add<F32<Rank>, I32<1>, I32<1>, I32<1>>(
      "StridedSlice", attributes, [=](auto x, auto begin, auto end, auto step) {
        return spread<Rank>(range<int>(0, Rank), [&](auto... axis) {
          return select(x, Slice{begin.at(axis), end.at(axis), step.at(axis)}...);
        });
      });
}

template <class X>
void add_slice() {
  add<X, I32<1>, I32<1>>("Slice", "", [](auto x, auto begin, auto size) {
    return along_each_axis(x, [&](const X& part, auto axis) {
      const Index first = begin.at(axis());
      return slice<axis()>(part, first,
                           size.at(axis()) == -1 ? part.dim(axis) - first : size.at(axis()));
    });
  });
}

template <class X>
void add_pad() {
  add<X, I32<2>>("Pad", "", [](auto x, auto margins) {
    return along_each_axis(x, [&](const X& part, auto axis) {
      return pad<axis()>(part, margins.at(axis(), 0), margins.at(axis(), 1));
    });
  });
}

template <class X>
void add_tile() {
  add<X, I32<1>>("Tile", "", [](auto x, auto counts) {
    return along_each_axis(
        x, [&](const X& part, auto axis) { return tile<axis()>(part, counts.at(axis())); });
  });
}

void add_slicing() {
  add_slice<F32<1>>();
  add_slice<F32<3>>();
  add_slice<I32<2>>();
  add_strided<1>("", OP(strided_slice));
  add_strided<3>("", OP(strided_slice));
  add_strided<2>(R"("begin_mask":1,"end_mask":3)", [](auto x, Slice a, Slice b) {
    return strided_slice(x, Slice{.step = a.step}, Slice{.begin = b.begin, .step = b.step});
  });
  add_strided<2>(R"("shrink_axis_mask":1)",
                 [](auto x, Slice a, Slice b) { return strided_slice(x, a.begin.value_or(0), b); });
  add_pad<F32<1>>();
  add_pad<F32<2>>();
  add_pad<F32<4>>();
  add_pad<I32<2>>();
  add_tile<F32<1>>();
  add_tile<F32<3>>();
  add_tile<Bool<2>>();
  add_each<F32<1>, I32<2>>("ReverseV2", R"("axis":[0])", OP(reverse<0>));
  add<F32<3>>("ReverseV2", R"("axis":[0,-1])", OP(reverse<0, -1>));
}

template <class T>
void add_range() {
  add<Of<T, 0>, Of<T, 0>, Of<T, 0>>(
      "Range", "", [](auto... bounds) { return range<T, Device>(bounds.item()...); });
}

}  // namespace

void add_array_ops() {
  add_reshaping();
  add_joining();
  add_slicing();
  add_range<float>();
  add_range<std::int32_t>();
  add_range<std::int64_t>();
  add_fill<float, 1>();
  add_fill<float, 3>();
  add_fill<std::int64_t, 2>();
  add_fill<std::string, 1>();
}

}  // namespace conformance
