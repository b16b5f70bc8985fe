// Mistakes with shapes.

#include "prelude.hpp"

auto inner_sizes(const Floats<32, 784>& a, const Floats<500, 784>& b) {
#ifdef INNER_SIZES  // InnerDimensionsAgree<; Shape<32, 784>; Shape<500, 784>
  return relu(matmul(a, b)).at(0, 0);
#else
  return relu(matmul(a, transpose(b))).at(0, 0);
#endif
}

auto matmul_of_a_scalar(const Floats<>& x, const Floats<3, 4>& m) {
#ifdef MATMUL_OF_A_SCALAR  // RankAtLeast<; Shape<>
  return matmul(x, m);
#else
  return x * m;
#endif
}

auto sizes_that_do_not_broadcast(const Floats<2, 3>& a, const Floats<2>& b) {
#ifdef SIZES_THAT_DO_NOT_BROADCAST  // ShapesMustBroadcast<Shape<2, 3>, Shape<2>>
  return a + b;
#else
  return a + expand_dims<1>(b);
#endif
}

auto column_minus_vector(const Floats<batch, 1>& a, const Floats<batch>& b) {
#ifdef COLUMN_MINUS_VECTOR  // ColumnMustNotMeetVector<Shape<Batch, 1>, Shape<Batch>>
  return a - b;
#else
  return squeeze<1>(a) - b;
#endif
}

auto static_column_minus_vector(const Floats<5, 1>& a, const Floats<5>& b) {
#ifdef STATIC_COLUMN_MINUS_VECTOR  // ColumnMustNotMeetVector<Shape<5, 1>, Shape<5>>
  return a - b;
#else
  return a - expand_dims<0>(b);
#endif
}

auto swapped_names(const Floats<batch, steps>& a, const Floats<steps, batch>& b) {
#ifdef SWAPPED_NAMES  // ShapesMustBroadcast<Shape<Batch, Steps>, Shape<Steps, Batch>>
  return a * b;
#else
  return a * transpose(b);
#endif
}

auto mean_without_keep_dims(const Floats<batch, steps>& x) {
#ifdef MEAN_WITHOUT_KEEP_DIMS  // ShapesMustBroadcast<Shape<Batch, Steps>, Shape<Batch>>
  return x - mean<1>(x);
#else
  return x - mean<1>(x, keep_dims);
#endif
}

auto assignment_that_would_grow(Floats<3>& total, const Floats<4, 3>& x) {
#ifdef ASSIGNMENT_THAT_WOULD_GROW  // ResultMustKeepShape<Shape<4, 3>, Shape<3>>
  total += x;
#else
  total += sum<0>(x);
#endif
}

auto reshape_count(const Floats<batch, 28, 28>& x) {
#ifdef RESHAPE_COUNT  // SameElementCount<; Shape<Batch, 28, 28>; Shape<Batch, 748>
  return reshape<Shape<batch, 748>>(x);
#else
  return reshape<Shape<batch, 784>>(x);
#endif
}

auto reshape_that_reorders_names(const Floats<batch, steps, 8>& x) {
#ifdef RESHAPE_THAT_REORDERS_NAMES  // NamesKeepTheirPlace<; Shape<Steps, Batch, 8>
  return reshape<Shape<steps, batch, 8>>(x);
#else
  return transpose<1, 0, 2>(x);
#endif
}

auto reshape_instead_of_transpose(const Floats<batch, 8>& x) {
#ifdef RESHAPE_INSTEAD_OF_TRANSPOSE  // NamesKeepTheirPlace<; Shape<8, Batch>
  return reshape<Shape<8, batch>>(x);
#else
  return transpose(x);
#endif
}

auto split_in_the_wrong_order(const Floats<batch, steps, 8>& x) {
#ifdef SPLIT_IN_THE_WRONG_ORDER  // SplitsInto<; Merged<Batch, Steps>
  return split_axis<0, steps, batch>(merge_axes<0>(x), 2);
#else
  return split_axis<0, batch, steps>(merge_axes<0>(x), 2);
#endif
}

auto heads_that_do_not_divide(const Floats<batch, 128>& x) {
#ifdef HEADS_THAT_DO_NOT_DIVIDE  // SplitsInto<; 128; 3; 32
  return split_axis<1, 3, 32>(x);
#else
  return split_axis<1, 4, 32>(x);
#endif
}

auto axis_out_of_range(const Floats<batch, 10>& x) {
#ifdef AXIS_OUT_OF_RANGE  // AxesInRange<; Shape<Batch, 10>; 2
  return sum<2>(x);
#else
  return sum<1>(x);
#endif
}

auto repeated_axis(const Floats<2, 3, 4>& x) {
#ifdef REPEATED_AXIS  // NoAxisRepeated<; Shape<2, 3, 4>; -1
  return mean<2, -1>(x);
#else
  return mean<1, -1>(x);
#endif
}

auto repeated_axis_in_transpose(const Floats<2, 3, 4>& x) {
#ifdef REPEATED_AXIS_IN_TRANSPOSE  // NoAxisRepeated<; 0, 1, 1
  return transpose<0, 1, 1>(x);
#else
  return transpose<0, 2, 1>(x);
#endif
}

auto missing_run_time_size() {
#ifdef MISSING_RUN_TIME_SIZE  // OneSizePerRunTimeDimension<; Shape<Batch, 3>
  return zeros<float, Shape<batch, 3>>();
#else
  return zeros<float, Shape<batch, 3>>(4);
#endif
}

auto too_few_values() {
#ifdef TOO_FEW_VALUES  // HoldsThatManyValues<; Shape<2, 2>; 3
  return constant<float, Shape<2, 2>>({1, 2, 3});
#else
  return constant<float, Shape<2, 2>>({1, 2, 3, 4});
#endif
}

auto minus_one_for_unknown() {
#ifdef MINUS_ONE_FOR_UNKNOWN  // Dimension; -1
  using Rows = Shape<-1, 784>;
#else
  return Shape<dynamic, 784>();
#endif
}

auto item_of_a_vector(const Floats<3>& x) {
#ifdef ITEM_OF_A_VECTOR  // HasOneElement; Shape<3>
  return x.item();
#else
  return sum(x).item();
#endif
}

auto too_few_indices(const Floats<2, 3>& x) {
#ifdef TOO_FEW_INDICES  // OneIndexPerAxis<; Shape<2, 3>
  return x.at(1);
#else
  return x.at(1, 2);
#endif
}

auto broadcast_to_a_smaller_size(const Floats<3>& x) {
#ifdef BROADCAST_TO_A_SMALLER_SIZE  // BroadcastableTo<; Shape<3>; Shape<4, 2>
  return broadcast_to<Shape<4, 2>>(x);
#else
  return broadcast_to<Shape<4, 3>>(x);
#endif
}

auto concat_along_the_wrong_axis(const Floats<batch, 3>& a, const Floats<batch, 4>& b) {
#ifdef CONCAT_ALONG_THE_WRONG_AXIS  // OtherDimensionsAgree<; Shape<Batch, 3>; Shape<Batch, 4>
  return concat<0>(a, b);
#else
  return concat<1>(a, b);
#endif
}

auto append_to_a_static_size([[maybe_unused]] Floats<2, 3>& fixed,
                             [[maybe_unused]] Floats<steps, 3>& open, const Floats<1, 3>& row) {
#ifdef APPEND_TO_A_STATIC_SIZE  // SizedAtRunTime<; Shape<2, 3>
  append(fixed, row);
#else
  append(open, row);
#endif
}

auto loss_of_column_and_vector(const Floats<batch, 1>& prediction, const Floats<batch>& target) {
#ifdef LOSS_OF_COLUMN_AND_VECTOR  // ShapesAgree<; Shape<Batch, 1>; Shape<Batch>
  return mean_squared_error(prediction, target);
#else
  return mean_squared_error(squeeze<1>(prediction), target);
#endif
}

auto labels_as_a_column(const Floats<batch, 3>& logits, const Ints<batch, 1>& labels) {
#ifdef LABELS_AS_A_COLUMN  // OneLabelPerRow<; Shape<Batch, 3>; Shape<Batch, 1>
  return sparse_softmax_cross_entropy(logits, labels);
#else
  return sparse_softmax_cross_entropy(logits, squeeze<1>(labels));
#endif
}

auto batches_of_a_static_size(const Floats<100, 3>& x) {
#ifdef BATCHES_OF_A_STATIC_SIZE  // RowsMustBeNamedOrDynamic<Shape<100, 3>>
  return data::batches(x, 10);
#else
  return data::batches(with_dim<0, batch>(x), 10);
#endif
}
