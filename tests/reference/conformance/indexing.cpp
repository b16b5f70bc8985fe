#include "runner.hpp"

namespace conformance {
namespace {

template <class Indices, class T, int Axis>
void add_one_hot() {
  add<Indices, I32<0>, Of<T, 0>, Of<T, 0>>(
      "OneHot", fmt::format(R"("axis":{})", Axis), [](auto indices, auto depth, auto on, auto off) {
        return where(one_hot<bool, dynamic, Axis>(indices, depth.item()), on, off);
      });
}

template <class X, class Ids>
void add_segment_sum() {
  add<X, Ids, I32<0>>("UnsortedSegmentSum", "", [](auto x, auto ids, auto count) {
    return unsorted_segment_sum(x, ids, count.item());
  });
}

template <class X>
void add_top_k() {
  add<X, I32<0>>("TopKV2", "", [](auto x, auto k) {
    const auto [values, indices] = top_k(x, k.item());
    return std::pair(values, cast<std::int32_t>(indices));
  });
}

template <class X, int Axis>
void add_sort(Order order) {
  add<X>("Sort",
         fmt::format(R"("axis":{},"direction":"{}SCENDING")", Axis,
                     order == Order::ascending ? "A" : "DE"),
         [=](auto x) { return std::pair(sort<Axis>(x, order), argsort<Axis>(x, order)); });
}

void add_gathering() {
  add<F32<1>, I32<1>>("GatherV2", R"("axis":0)", OP(gather));
  add<F32<2>, I32<2>>("GatherV2", R"("axis":0)", OP(gather));
  add<I32<2>, I32<1>>("GatherV2", R"("axis":0)", OP(gather));
  add<Text<1>, I64<1>>("GatherV2", R"("axis":0)", OP(gather));
  add<F32<2>, I64<1>>("GatherV2", R"("axis":-1)", OP(gather<-1>));
  add<F32<3>, I32<0>>("GatherV2", R"("axis":1)", OP(gather<1>));
  add<F32<2>, I32<2>>("TakeAlongAxis", "", OP(take_along_axis<1>));
  add<F32<3>, Bool<1>>("BooleanMask", "", OP(boolean_mask));
  add<F32<3>, Bool<2>>("BooleanMask", "", OP(boolean_mask));
  add<Text<3>, Bool<3>>("BooleanMask", "", OP(boolean_mask));
  add<F32<3>, I32<2>>("DynamicPartition", R"("num_partitions":3)",
                      [](auto x, auto partitions) { return dynamic_partition(x, partitions, 3); });
  add<I64<2>, F32<2>, F32<2>, F32<2>>("EmbeddingLookup", "", [](auto ids, auto... shards) {
    return embedding_lookup(std::array{shards...}, ids);
  });
}

void add_scattering() {
  add<F32<2>, I32<2>, F32<2>>("PutAlongAxis", "", OP(put_along_axis<1>));
  add<F32<2>, I32<2>, F32<2>>("TensorScatterUpdate", "", [](auto x, auto indices, auto rows) {
    return scatter(x, squeeze<1>(indices), rows);
  });
  add<F32<2>, I32<2>, F32<2>>("TensorScatterAdd", "", [](auto x, auto indices, auto rows) {
    return scatter_add(x, squeeze<1>(indices), rows);
  });
  const auto to_dense = [](auto coordinates, auto shape, auto values, auto background) {
    return sparse_to_dense<AnyShape<2>>(coordinates, values, background, shape.at(0), shape.at(1));
  };
  add<I64<2>, I64<1>, F32<1>, F32<0>>("SparseToDense", "", to_dense);
  add<I64<2>, I64<1>, F32<0>, F32<0>>("SparseToDense", "", to_dense);
  add<I32<1>, I32<1>, F32<2>, F32<2>>("DynamicStitch", "", [](auto i, auto j, auto a, auto b) {
    return dynamic_stitch(std::vector{i, j}, std::vector{a, b});
  });
  add<F32<2>, I32<1>, I32<1>>("SparseSegmentSum", "", OP(sparse_segment_sum));
  add_segment_sum<F32<1>, I32<1>>();
  add_segment_sum<F32<2>, I32<1>>();
  add_segment_sum<F32<3>, I32<2>>();
  add_segment_sum<I32<2>, I32<1>>();
}

}  // namespace

void add_indexing_ops() {
  add_gathering();
  add_scattering();
  add_one_hot<I32<1>, float, -1>();
  add_one_hot<I64<2>, float, 1>();
  add_one_hot<I32<1>, std::int32_t, 0>();
  add_top_k<F32<1>>();
  add_top_k<F32<2>>();
  add_top_k<I32<2>>();
  add_sort<F32<2>, -1>(Order::ascending);
  add_sort<F32<2>, 0>(Order::descending);
  add_sort<I32<2>, -1>(Order::descending);
  add<F32<3>>("MatrixBandPart", R"("num_lower":-1,"num_upper":0)", OP(tril));
  add<F32<3>>("MatrixBandPart", R"("num_lower":1,"num_upper":-1)",
              [](auto x) { return triu(x, -1); });
}

}  // namespace conformance
