#pragma once

// LSTM and GRU, by the equations of formula/cells.hpp, with a thread for each unit of each
// sequence. A narrow layer is one launch, in which a block takes one sequence through all its
// steps. A wide one takes a product and a launch for each step.

#include "tfdsl/backend/cuda/kernels/gemm.hpp"
#include "tfdsl/backend/cuda/kernels/print.hpp"
#include "tfdsl/formula/cells.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr const char* cells_source = R"cuda(
T sigmoid(T x) { return 1 / (1 + exp(-x)); }

struct Layer {
  int64 is_lstm, batch, steps, width;
  T *gates, *memory;

  I gate_count() const { return is_lstm ? 4 : 3; }
  I state_count() const { return is_lstm ? 2 : 1; }

  // A sequence's state follows its outputs.
  T* state_in(T* output, I sequence) const {
    return output + ((sequence + 1) * (I(steps) + state_count()) - state_count()) * I(width);
  }

  // `hidden(column)` is the state's share of a gate. It gives the next `h`.
  template <class Hidden>
  T step_forward(I sequence, I step, I unit, Hidden hidden, T* output) const {
    const I n = I(width), row = sequence * I(steps) + step;
    T *own = gates + row * gate_count() * n + unit, *state = state_in(output, sequence) + unit;
    const auto sum = [&](I gate) { return own[gate * n] + hidden(gate * n + unit); };
    const T first = sigmoid(sum(0)), second = sigmoid(sum(1));
    T recalled, fresh, h;
    if (is_lstm) {
      const T last = sigmoid(sum(3));
      fresh = tanh(sum(2));
      recalled = state[n];
      lstm(first, second, fresh, last, recalled, h, state[n]);
      own[3 * n] = last;
    } else {
      recalled = hidden(2 * n + unit);
      gru(first, second, own[2 * n], recalled, state[0], h, fresh);
    }
    own[0] = first;
    own[n] = second;
    own[2 * n] = fresh;
    memory[row * n + unit] = recalled;
    return state[0] = state[(step - I(steps)) * n] = h;
  }

  // As `RecurrentGradient` of the host.
  struct Pass {
    const T *upstream, *previous;
    T *from_input, *from_state, *states;
  };

  // It leaves out what reaches the earlier `h` through the weights.
  void step_back(I sequence, I step, I unit, const Pass& pass) const {
    const I n = I(width), row = sequence * I(steps) + step, at = row * gate_count() * n + unit;
    const I states = sequence * state_count() * n;
    T *state = pass.states + states + unit, *slopes = pass.from_input + at;
    const T dh = state[0] + pass.upstream[row * n + states + unit], recalled = memory[row * n + unit];
    const T first = gates[at], second = gates[at + n], fresh = gates[at + 2 * n];
    if (is_lstm) {
      lstm_slopes(first, second, fresh, gates[at + 3 * n], recalled, dh, state[n], slopes[0],
                  slopes[n], slopes[2 * n], slopes[3 * n], state[n]);
      state[0] = 0;
    } else {
      gru_slopes(first, second, fresh, recalled, pass.previous[row * n + unit], dh, slopes[0],
                 slopes[n], slopes[2 * n], pass.from_state[at + 2 * n], state[0]);
      pass.from_state[at] = slopes[0];
      pass.from_state[at + n] = slopes[n];
    }
  }
};

// A row times a matrix, by one block. Where the columns are few, the threads divide the depth too.
struct RowProduct {
  T row[4 * block_threads];
  Lanes<T> parts[4 * block_threads / lanes];

  static int slices_for(int columns) { return columns / lanes < block_threads ? block_threads / (columns / lanes) : 1; }

  void compute(const T* matrix, int depth, int columns) {
    const int across = columns / lanes, slices = slices_for(columns);
    __syncthreads();
    for (int own = int(threadIdx.x); own < across * slices; own += block_threads) {
      const Lanes<T>* column = reinterpret_cast<const Lanes<T>*>(matrix) + own % across;
      Lanes<T> sums = repeat(T(0));
      const auto add_term = [&](int k, const Lanes<T>& weights) {
        for (int lane = 0; lane < lanes; ++lane) sums.at[lane] = fma(row[k], weights.at[lane], sums.at[lane]);
      };
      // Many loads are under way at once.
      constexpr int together = 16;
      int k = own / across;
      for (; k + (together - 1) * slices < depth; k += together * slices) {
        Lanes<T> weights[together];
#pragma unroll
        for (int i = 0; i < together; ++i) weights[i] = column[(k + i * slices) * across];
#pragma unroll
        for (int i = 0; i < together; ++i) add_term(k + i * slices, weights[i]);
      }
#pragma unroll 4
      for (; k < depth; k += slices) add_term(k, column[k * across]);
      parts[own] = sums;
    }
    __syncthreads();
  }

  T result(int column, int columns) const {
    T sum = 0;
    for (int slice = 0; slice < slices_for(columns); ++slice)
      sum += parts[slice * (columns / lanes) + column / lanes].at[column % lanes];
    return sum;
  }
};
)cuda";

inline constexpr Source cell_source{"step_cells", "", R"cuda(
KERNEL void step_cells(Layer layer, I step, const T* hidden, T* output) {
  const I n = I(layer.width), sequence = thread_number() / n;
  if (sequence >= I(layer.batch)) return;
  hidden += sequence * layer.gate_count() * n;
  layer.step_forward(sequence, step, thread_number() % n, [&](I column) { return hidden[column]; }, output);
}
)cuda"};

inline constexpr Source cell_gradient_source{"step_cells_back", "", R"cuda(
KERNEL void step_cells_back(Layer layer, I step, Layer::Pass pass) {
  const I n = I(layer.width), sequence = thread_number() / n;
  if (sequence < I(layer.batch)) layer.step_back(sequence, step, thread_number() % n, pass);
}
)cuda"};

inline constexpr Source sequence_source{"run_sequences", "", R"cuda(
KERNEL void run_sequences(Layer layer, const T* weight, const T* bias, T* output) {
  __shared__ RowProduct product;
  const int n = int(layer.width), wide = int(layer.gate_count()) * n, unit = int(threadIdx.x);
  const auto hidden = [&](I column) { return product.result(int(column), wide) + (bias != nullptr ? bias[column] : T(0)); };
  if (unit < n) product.row[unit] = layer.state_in(output, blockIdx.x)[unit];
  for (I step = 0; step < I(layer.steps); ++step) {
    product.compute(weight, n, wide);
    if (unit < n) product.row[unit] = layer.step_forward(blockIdx.x, step, unit, hidden, output);
  }
}
)cuda"};

inline constexpr Source sequence_gradient_source{"run_sequences_back", "", R"cuda(
KERNEL void run_sequences_back(Layer layer, const T* transposed_weight, Layer::Pass pass) {
  __shared__ RowProduct product;
  const int n = int(layer.width), wide = int(layer.gate_count()) * n, unit = int(threadIdx.x);
  const I sequence = blockIdx.x;
  for (I step = I(layer.steps) - 1; step >= 0; --step) {
    if (unit < n) {
      layer.step_back(sequence, step, unit, pass);
      for (int column = unit; column < wide; column += n)
        product.row[column] = pass.from_state[(sequence * I(layer.steps) + step) * wide + column];
    }
    product.compute(transposed_weight, wide, n);
    if (unit < n) pass.states[sequence * layer.state_count() * n + unit] += product.result(unit, n);
  }
}
)cuda"};

inline std::string print_cells() {
  using Cells = formula::Cells<formula::OnFormulas>;
  return print_function<5>("lstm", [](auto... x) { return Cells::lstm(x...); }) +
         print_function<7>("lstm_slopes", [](auto... x) { return Cells::lstm_slopes(x...); }) +
         print_function<5>("gru", [](auto... x) { return Cells::gru(x...); }) +
         print_function<6>("gru_slopes", [](auto... x) { return Cells::gru_slopes(x...); }) +
         cells_source;
}

/// A block reads all the weights again at each step, which pays while they are few, and while the
/// sequences do not far outnumber the multiprocessors.
template <class T>
bool is_narrow(const RecurrentSteps<T>& job) {
  const Index bytes = job.width * gate_count(job.cell) * job.width * Index{sizeof(T)};
  return job.width <= block_threads && bytes * divide_up(job.batch, 128) <= Index{1} << 20U;
}

/// `threads` for each sequence.
template <class T, class... Values>
void launch_cells(const Source& source, const RecurrentSteps<T>& job, Index threads,
                  const Values&... values) {
  struct Layer {
    Index is_lstm, batch, steps, width;
    T *gates, *memory;
  };
  const Variant variant{
      .dtype = data_type<T>,
      .reach = 4 * job.batch * job.steps * job.width,
      .lanes = common_size(widest_load, job.weight, job.width * Index{sizeof(T)}) == widest_load
                   ? widest_load / Index{sizeof(T)}
                   : 1,
      .preface = print_cells};
  const Layer layer{job.cell == RecurrentCell::lstm ? 1 : 0,
                    job.batch,
                    job.steps,
                    job.width,
                    job.gates,
                    job.memory};
  launch(source, variant, job.batch * threads, layer, values...);
}

}  // namespace gpu

template <class T>
void recur(On<Cuda> /*device*/, const RecurrentSteps<T>& job, const T* bias, T* output) {
  if (gpu::is_narrow(job)) {
    return gpu::launch_cells(gpu::sequence_source, job, gpu::block_threads, job.weight, bias,
                             output);
  }
  const Index n = job.width;
  const Index wide = gate_count(job.cell) * n;
  const gpu::Room hidden(job.batch * wide * Index{sizeof(T)});
  const gpu::Matrices<const void> states{output + job.steps * n,
                                         (job.steps + state_count(job.cell)) * n};
  for (Index step = 0; step < job.steps; ++step) {
    gpu::multiply_in_place(
        {states, {job.weight, wide}, {hidden.data(), wide}, job.batch, wide, n, 1, 0, bias},
        data_type<T>, data_type<T>);
    gpu::launch_cells(gpu::cell_source, job, n, step, hidden.data(), output);
  }
}

template <class T>
void recur_gradient(On<Cuda> device, const RecurrentSteps<T>& job,
                    const RecurrentGradient<T>& pass) {
  const Index n = job.width;
  const Index wide = gate_count(job.cell) * n;
  if (gpu::is_narrow(job)) {
    const gpu::Room transposed(n * wide * Index{sizeof(T)});
    read_view(device, job.weight, {extents_of(wide, n), extents_of(1, wide)}, transposed.data<T>());
    return gpu::launch_cells(gpu::sequence_gradient_source, job, gpu::block_threads,
                             transposed.data(), pass);
  }
  for (Index step = job.steps - 1; step >= 0; --step) {
    gpu::launch_cells(gpu::cell_gradient_source, job, n, step, pass);
    gpu::multiply_in_place({{pass.from_state + step * wide, job.steps * wide},
                            {job.weight, wide},
                            {pass.states, state_count(job.cell) * n},
                            job.batch,
                            n,
                            wide,
                            1,
                            gpu::Gemm::transpose_b | gpu::Gemm::accumulate},
                           data_type<T>, data_type<T>);
  }
}

}  // namespace tfdsl::detail
