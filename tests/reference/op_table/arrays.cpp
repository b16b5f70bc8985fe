#include "reference/op_table/row.hpp"

void print_array_ops() {
  // clang-format off
  ROW("fill", "Fill", fill<T, Shape<2>>(T{}));
  ROW("zeros", "", zeros<T, Shape<2>>());
  ROW("ones", "", ones<T, Shape<2>>());
  ROW("range", "Range.Tidx", range<T>(T{}, T{}));
  ROW("one_hot", "", one_hot<T, 2>(v<int>));
  ROW("one_hot (indices)", "OneHot.TI", one_hot<float, 2>(v<T>));
  ROW("zeros_like", "ZerosLike", zeros_like(m<T>));
  ROW("ones_like", "", ones_like(m<T>));
  ROW("identity", "Identity", identity(m<T>));
  ROW("stop_gradient", "", stop_gradient(m<T>));
  ROW("transpose", "Transpose", transpose(m<T>));
  ROW("matrix_transpose", "", matrix_transpose(m<T>));
  ROW("adjoint", "", adjoint(m<T>));
  ROW("reverse", "ReverseV2", reverse(m<T>));
  ROW("unstack", "Unpack", unstack(m<T>));
  ROW("tril", "MatrixBandPart", tril(m<T>));
  ROW("triu", "MatrixBandPart", triu(m<T>));
  ROW("reshape", "Reshape", reshape<Shape<4>>(m<T>));
  ROW("expand_dims", "ExpandDims", expand_dims<0>(m<T>));
  ROW("squeeze", "Squeeze", squeeze<0>(image<T>));
  ROW("broadcast_to", "BroadcastTo", broadcast_to<Shape<2, 2>>(v<T>));
  ROW("tile", "Tile", tile<0>(m<T>, 2));
  ROW("slice", "Slice", slice<0>(m<T>, 0, 1));
  ROW("strided_slice", "StridedSlice", strided_slice(m<T>, 0));
  ROW("pad", "Pad", pad<0>(m<T>, 1, 1));
  ROW("concat", "ConcatV2", concat<0>(m<T>, m<T>));
  ROW("stack", "Pack", stack(m<T>, m<T>));
  ROW("split", "Split", split<0, 2>(m<T>));
  ROW("space_to_batch", "SpaceToBatchND", space_to_batch<2>(image<T>));
  ROW("batch_to_space", "BatchToSpaceND", batch_to_space<1>(image<T>));
  ROW("gather", "GatherV2.Tparams", gather(m<T>, v<int>));
  ROW("gather (indices)", "GatherV2.Tindices", gather(m<float>, v<T>));
  ROW("take_along_axis", "", take_along_axis<0>(m<T>, m<int>));
  ROW("put_along_axis", "", put_along_axis<0>(m<T>, m<int>, m<T>));
  ROW("scatter", "TensorScatterUpdate", scatter(m<T>, v<int>, m<T>));
  ROW("scatter_add", "TensorScatterAdd", scatter_add(m<T>, v<int>, m<T>));
  ROW("scatter (indices)", "TensorScatterUpdate.Tindices TensorScatterAdd.Tindices", scatter(m<float>, v<T>, m<float>), scatter_add(m<float>, v<T>, m<float>));
  ROW("sparse_to_dense", "SparseToDense", sparse_to_dense<Shape<2, 2>>(m<int>, v<T>, any<T>));
  ROW("boolean_mask", "", boolean_mask(m<T>, v<bool>));
  ROW("dynamic_partition", "DynamicPartition", dynamic_partition(m<T>, v<int>, 2));
  ROW("dynamic_stitch", "DynamicStitch", dynamic_stitch(std::array{v<int>}, std::array{m<T>}));
  ROW("embedding_lookup", "", embedding_lookup(std::array{m<T>}, v<int>));
  ROW("unsorted_segment_sum", "UnsortedSegmentSum", unsorted_segment_sum(m<T>, v<int>, 2));
  ROW("unsorted_segment_sum (ids)", "UnsortedSegmentSum.Tindices", unsorted_segment_sum(m<float>, v<T>, 2));
  ROW("sparse_segment_sum", "SparseSegmentSum", sparse_segment_sum(m<T>, v<int>, v<int>));
  ROW("sparse_segment_sum (ids)", "SparseSegmentSum.Tidx SparseSegmentSum.Tsegmentids", sparse_segment_sum(m<float>, v<T>, v<T>));
  ROW("sparse_to_dense (coordinates)", "SparseToDense.Tindices", sparse_to_dense<Shape<2, 2>>(m<T>, v<float>, any<float>));
  // clang-format on
}
