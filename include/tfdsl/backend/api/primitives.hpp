#pragma once

// All that an op may ask of a device. A primitive is a function overloaded on `On<Device>`; it sees
// pointers and sizes, and never a shape type or a tape.

#include <algorithm>
#include <concepts>
#include <limits>
#include <span>

#include "tfdsl/formula/nodes.hpp"
#include "tfdsl/formula/primitives.hpp"
#include "tfdsl/storage/array.hpp"
#include "tfdsl/storage/generator.hpp"
#include "tfdsl/storage/layout.hpp"
#include "tfdsl/storage/recorder.hpp"
#include "tfdsl/storage/remote.hpp"
#include "tfdsl/types/device.hpp"
#include "tfdsl/types/non_finite.hpp"
#include "tfdsl/types/window.hpp"

namespace tfdsl::detail {

template <class Device>
struct On {};

struct PackedMatrix;

inline constexpr int max_map_inputs = 14;
inline constexpr int max_map_outputs = 8;

/// An input of a map, broadcast to the map's extents. Null if no formula reads it.
struct MapInput {
  const void* data = nullptr;
  const Extents* extents = nullptr;
};

/// Evaluates one formula for each output in the type `C`, to which the inputs are converted and
/// from which the outputs are. An output may be an input: all reads come before all writes.
template <class C, class InputTypes, class OutputTypes, class Program>
struct Map {
  const Program& program;
  const Extents& extents;
  const MapInput* inputs;
  void* const* outputs;
  /// Whether subnormal numbers may be taken for 0, where they are slow.
  bool may_flush = false;
};

/// The `map` that only changes the dtype.
template <class Where, class From, class To>
void convert_all(Where device, const From* from, To* to, const Extents& extents) {
  using Copy = formula::Program<formula::Argument<0>>;
  const MapInput input{from, &extents};
  void* const output = to;
  map(device, Map<Compute<To>, Pack<From>, Pack<To>, Copy>{Copy{}, extents, &input, &output});
}

/// A matrix with `count` columns.
template <class T>
struct Columns {
  const T* data;
  Index count;
};

/// Folds the middle axis of [outer, length, inner].
template <class T, class Result = T>
struct Fold {
  const T* input;
  Result* output;
  Index outer;
  Index length;
  Index inner;
};

/// `output[k] = output[k - 1] * factors[k] + terms[k]` along the middle axis of [outer, length,
/// inner], or from its end. Either input may be null. The first output is the first term, or
/// without terms the first factor. With both, an output of 0 cancels even an infinite factor.
template <class T>
struct Scan {
  const T* factors;
  const T* terms;
  T* output;
  Index outer;
  Index length;
  Index inner;
  bool reverse;
};

/// What the CPU does with each run of a product's result, on the thread that has just finished it.
struct Epilogue {
  void (*run)(const Epilogue& self, const void* first, Index count);
};

/// `result[i] = a[i] * b[i] + bias` for each of `batch` products of [rows, depth] by [depth,
/// columns]. An operand marked as transposed is stored the other way round.
template <class T>
struct Product {
  const T* a;
  const T* b;
  /// One value a column, or null.
  const T* bias;
  T* result;
  Index batch;
  Index rows;
  Index columns;
  Index depth;
  bool transpose_a;
  bool transpose_b;
  /// Null, unless the depth is over 0 and there are several rows.
  const Epilogue* epilogue = nullptr;
};

/// `batch` matrices of [size, size], and as many results and right-hand sides of [size, columns].
/// Each solver returns the number of the first matrix that it fails on; `batch` if there is none.
/// Only the CPU has solvers.
template <class T>
struct Systems {
  const T* matrices;
  const T* right;
  T* result;
  Index batch;
  Index size;
  Index columns;
};

enum class Decomposition { qr, eigh, svd };

/// `batch` matrices of [rows, columns]. Each gives [packed rows, K], where `K` is the lesser of the
/// two: its left factor, one row of values, and but for `eigh` the adjoint of its right factor. The
/// values of `qr` are ones. It returns as a solver does.
template <class T>
struct Factoring {
  Decomposition kind;
  const T* matrices;
  T* output;
  Index batch;
  Index rows;
  Index columns;

  [[nodiscard]] Index packed_rows() const {
    return rows + 1 + (kind == Decomposition::eigh ? 0 : columns);
  }
};

/// The discrete Fourier transform of each row, times `scale`. Only the CPU has it.
template <class T>
struct Fourier {
  /// Rows of at most `length` numbers, real or complex. The input's others are 0, and the output's
  /// are dropped, as are its imaginary parts if it is real.
  template <class U>
  struct Rows {
    U* data;
    Index count;
    bool is_real;
  };

  Rows<const T> input;
  Rows<T> output;
  Index rows;
  Index length;
  bool is_inverse;
  T scale;
};

/// Moves `count` rows of `row_size` elements to or from the rows of a table that `indices` names.
template <class T, class I = Index>
struct IndexedRows {
  const T* input;
  T* output;
  const I* indices;
  Index count;
  Index row_size;
  /// The same indices may serve several tables, which follow each other.
  Index tables = 1;
  Index table_rows = 0;
};

/// All of `indices` must lie in [low, bound). A device may report one that does not only later; it
/// must then pass over it wherever it is used.
struct IndexCheck {
  /// These two live as long as the program. `noun` is what the op calls one of the indices.
  const char* op;
  const char* noun;
  const Index* indices;
  Index count;
  Index low;
  Index bound;
};

[[noreturn]] inline void refuse_index(const char* op, const char* noun, Index index, Index position,
                                      Index bound) {
  fail<ValueError>("{}: {} {} at position {} is outside [0, {})", op, noun, index, position, bound);
}

/// The windows over [batch, depth, height, width, channels]. An axis that is absent has size 1.
struct Windows {
  Index batch;
  Index channels;
  Slide slides[max_spatial_axes];

  [[nodiscard]] Index inputs() const { return slides[0].input * slides[1].input * slides[2].input; }
  [[nodiscard]] Index taps() const { return slides[0].size * slides[1].size * slides[2].size; }
  [[nodiscard]] Index outputs() const {
    return slides[0].output * slides[1].output * slides[2].output;
  }
};

enum class ConvolutionPart { input, filter, output };

/// Computes one part from the other two, in their order: the output, or the gradient of the input
/// or the filter from that of the output. The filter is [taps, channels, filters]; a depthwise one
/// is [taps, channels], and keeps the channels apart.
template <class T>
struct Convolution {
  Windows windows;
  Index filters;
  bool is_depthwise;
  ConvolutionPart wanted;
  /// One value a filter, or null. Only for an output that is not depthwise.
  const T* bias = nullptr;
  /// On the CPU, it may stand for the filter of such an output.
  const PackedMatrix* packed = nullptr;
  /// Null but for such an output, with a filter that is not packed.
  const Epilogue* epilogue = nullptr;
};

template <class T>
struct SoftmaxRows {
  const T* logits;
  T* output;
  Index rows;
  Index classes;
};

/// Scales each row to a mean square of 1, after taking off its mean if it `centers`.
template <class T>
struct NormRows {
  const T* input;
  const T* scale;
  Index rows;
  Index width;
  T epsilon;
  bool centers;
};

/// No size is 0.
template <class T>
struct Attention {
  Index batch = 0;
  Index heads = 0;
  Index queries = 0;
  Index keys = 0;
  Index key_size = 0;
  Index value_size = 0;
  T scale = 1;
  bool is_causal = false;
  /// [batch, keys], or null.
  const bool* mask = nullptr;
  /// This many adjacent heads of the queries share one head of the keys and values.
  Index group = 1;
  /// A query sees only the keys that are fewer positions away; all, if it is 0.
  Index window = 0;
  /// [batch], or null: how many of its keys each sequence has. Its queries are the last of those.
  const Index* lengths = nullptr;
  /// What a GPU's forward pass leaves for its gradient: [batch, heads, queries] for the logarithm
  /// of each softmax's total, and the output.
  T* log_totals = nullptr;
  const T* output = nullptr;

  [[nodiscard]] Index key_heads() const { return heads / group; }

  /// A query sees the keys that are less than this far before its position.
  [[nodiscard]] Index reach_back() const { return window > 0 ? std::min(window, keys) : keys; }

  /// The same after it.
  [[nodiscard]] Index reach_ahead() const {
    const Index all = std::max(queries, keys);
    return is_causal ? 1 : std::min(window > 0 ? window : all, all);
  }
};

/// [batch, steps, heads, size], where the last two are consecutive.
template <class T>
struct Sequences {
  T* data;
  Index batch_stride;
  Index step_stride;
};

/// An output of attention, or its gradient.
template <class T, class U>
Sequences<U> joined_heads(const Attention<T>& job, U* output) {
  const Index width = job.heads * job.value_size;
  return {output, job.queries * width, width};
}

template <class T>
struct AttentionParts {
  Sequences<T> queries;
  Sequences<T> keys;
  Sequences<T> values;
};

enum class RecurrentCell { lstm, gru };

constexpr Index gate_count(RecurrentCell cell) { return cell == RecurrentCell::lstm ? 4 : 3; }
constexpr Index state_count(RecurrentCell cell) { return cell == RecurrentCell::lstm ? 2 : 1; }

/// No size is 0.
template <class T>
struct RecurrentSteps {
  RecurrentCell cell;
  Index batch;
  Index steps;
  Index width;
  /// [width, gates * width].
  const T* weight;
  /// [batch, steps, gates * width]: the inputs' share of the gates, which the steps replace by the
  /// gates themselves.
  T* gates;
  /// [batch, steps, width], written by the steps: an LSTM's `c` before each, or the state's share
  /// of a GRU's last gate.
  T* memory;
  /// On the CPU, it may stand for `weight` in the forward pass.
  const PackedMatrix* packed = nullptr;
};

template <class T>
struct RecurrentGradient {
  /// That of the output.
  const T* upstream;
  /// `h` before each step.
  const T* previous;
  /// Those of the two shares of the gates, which for an LSTM are one.
  T* from_input;
  T* from_state;
  /// [batch, states, width]: that of the last state, which becomes that of the first.
  T* states;
};

/// `coins` are for `bool`: each is false with the probability `bound / 2^32`.
enum class Distribution { uniform, normal, truncated_normal, integers, coins };

template <class T>
struct RandomFill {
  T* output;
  Index count;
  Distribution distribution;
  RandomStream stream;
  /// Integers lie in [0, bound).
  std::uint64_t bound;
};

/// Each random block gives two elements.
constexpr std::uint64_t blocks_for(Index count) {
  return static_cast<std::uint64_t>(count + 1) / 2;
}

template <class Device>
concept Backend = requires(
    On<Device> on, float* data, Index* indices, const bool* mask, Index count, Layout layout,
    Map<float, Pack<float>, Pack<float>, formula::Program<formula::Argument<0>>> formulas,
    Fold<float> fold, Fold<float, Index> search, Scan<float> recurrence, Product<float> product,
    IndexedRows<float> rows, Windows windows, Convolution<float> convolution,
    SoftmaxRows<float> logits, NormRows<float> norm, Attention<float> attention,
    AttentionParts<const float> parts, AttentionParts<float> part_gradients,
    RecurrentSteps<float> cells, RecurrentGradient<float> cell_gradients, RandomFill<float> draw) {
  { allocate<float>(on, count) } -> std::same_as<Shared<Buffer>>;
  { remote_of<float>(on) } -> std::same_as<const Remote*>;
  fill(on, data, count, 0.0F);
  count_from(on, data, count, 0.0, 1.0);
  read_view(on, data, layout, data);
  write_view(on, data, data, layout);
  join_columns(on, std::span<const Columns<float>>(), count, data);
  map(on, formulas);
  // The maps of one step of an optimizer, which do not depend on each other.
  requires requires(decltype(start_updates(on)) updates) {
    map(updates, formulas);
    finish(updates);
  };
  reduce<formula::Add>(on, fold, 0.0F);
  arg_reduce<formula::Less>(on, search);
  scan(on, recurrence);
  sort_positions(on, search, count, true);
  gemm(on, product);
  convolve(on, convolution, data, data, data);
  max_windows(on, windows, data, data);
  max_windows_gradient(on, windows, data, data, data, data);
  find_in_windows(on, windows, data, data, indices);
  check_range(on, IndexCheck{});
  find_all(on, mask, count, indices);
  invert_indices(on, indices, count, count, indices, count);
  { group_indices(on, indices, count, indices) } -> std::same_as<Index>;
  sort_by_id(on, indices, count, count, indices, indices);
  { gather_rows(on, rows) } -> std::same_as<bool>;
  put_rows(on, rows);
  scatter_add_rows(on, rows);
  softmax_rows(on, logits, true);
  softmax_gradient_rows(on, logits, data);
  cross_entropy_rows(on, logits, indices);
  cross_entropy_gradient_rows(on, logits, indices, data);
  normalize_rows(on, norm, data, data);
  normalize_gradient_rows(on, norm, data, data, data);
  attend(on, attention, parts, data);
  attend_gradient(on, attention, parts, data, part_gradients);
  recur(on, cells, data, data);
  recur_gradient(on, cells, cell_gradients);
  random_fill(on, draw);
};

}  // namespace tfdsl::detail
