#pragma once

// LSTM and GRU, by the equations of formula/cells.hpp: a product and one kernel for each step,
// with a thread for each unit of each sequence.

#include "tfdsl/backend/cuda/kernels/gemm.hpp"
#include "tfdsl/backend/cuda/kernels/print.hpp"
#include "tfdsl/formula/cells.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr Source cell_source{"step_cells", "", R"cuda(
T sigmoid(T x) { return 1 / (1 + exp(-x)); }

KERNEL void step_cells(bool is_lstm, I batch, I steps, I n, I step, T* gates, T* memory,
                       const T* hidden, T* output) {
  const I sequence = thread_number() / n, unit = thread_number() % n;
  if (sequence >= batch) return;
  const I row = sequence * steps + step, wide = (is_lstm ? 4 : 3) * n;
  gates += row * wide + unit;
  memory += row * n + unit;
  hidden += sequence * wide + unit;
  output += sequence * (steps + (is_lstm ? 2 : 1)) * n + unit;
  T* state = output + steps * n;
  const auto gate = [&](I at) { return gates[at] = sigmoid(gates[at] + hidden[at]); };
  const T first = gate(0), second = gate(n);
  if (is_lstm) {
    const T fresh = gates[2 * n] = tanh(gates[2 * n] + hidden[2 * n]);
    *memory = state[n];
    lstm(first, second, fresh, gate(3 * n), *memory, state[0], state[n]);
  } else {
    *memory = hidden[2 * n];
    gru(first, second, gates[2 * n], *memory, state[0], state[0], gates[2 * n]);
  }
  output[step * n] = state[0];
}
)cuda"};

inline constexpr Source cell_gradient_source{"step_cells_back", "", R"cuda(
KERNEL void step_cells_back(bool is_lstm, I batch, I steps, I n, I step, const T* gates,
                            const T* memory, const T* upstream, const T* previous, T* slopes,
                            T* hidden_slopes, T* state) {
  const I sequence = thread_number() / n, unit = thread_number() % n;
  if (sequence >= batch) return;
  const I row = sequence * steps + step, at = row * (is_lstm ? 4 : 3) * n + unit;
  const I states = sequence * (is_lstm ? 2 : 1) * n;
  state += states + unit;
  const T dh = state[0] + upstream[row * n + states + unit], recalled = memory[row * n + unit];
  const T first = gates[at], second = gates[at + n], fresh = gates[at + 2 * n];
  if (is_lstm) {
    lstm_slopes(first, second, fresh, gates[at + 3 * n], recalled, dh, state[n], slopes[at],
                slopes[at + n], slopes[at + 2 * n], slopes[at + 3 * n], state[n]);
    state[0] = 0;
  } else {
    gru_slopes(first, second, fresh, recalled, previous[row * n + unit], dh, slopes[at],
               slopes[at + n], slopes[at + 2 * n], hidden_slopes[at + 2 * n], state[0]);
    hidden_slopes[at] = slopes[at];
    hidden_slopes[at + n] = slopes[at + n];
  }
}
)cuda"};

inline std::string print_cells() {
  using Cells = formula::Cells<formula::OnFormulas>;
  return print_function<5>("lstm", [](auto... x) { return Cells::lstm(x...); }) +
         print_function<7>("lstm_slopes", [](auto... x) { return Cells::lstm_slopes(x...); }) +
         print_function<5>("gru", [](auto... x) { return Cells::gru(x...); }) +
         print_function<6>("gru_slopes", [](auto... x) { return Cells::gru_slopes(x...); });
}

template <class T, class... Values>
void launch_cells(const Source& source, const RecurrentSteps<T>& job, Index step,
                  const Values&... values) {
  const Variant variant{.dtype = data_type<T>,
                        .reach = 4 * job.batch * job.steps * job.width,
                        .preface = print_cells};
  launch(source, variant, job.batch * job.width, job.cell == RecurrentCell::lstm, job.batch,
         job.steps, job.width, step, job.gates, job.memory, values...);
}

}  // namespace gpu

template <class T>
void recur(On<Cuda> /*device*/, const RecurrentSteps<T>& job, const T* bias, T* output) {
  const Index n = job.width;
  const Index wide = gate_count(job.cell) * n;
  const gpu::Room hidden(job.batch * wide * Index{sizeof(T)});
  const gpu::Matrices<const void> states{output + job.steps * n,
                                         (job.steps + state_count(job.cell)) * n};
  for (Index step = 0; step < job.steps; ++step) {
    gpu::multiply_in_place(
        {states, {job.weight, wide}, {hidden.data(), wide}, job.batch, wide, n, 1, 0, bias},
        data_type<T>, data_type<T>);
    gpu::launch_cells(gpu::cell_source, job, step, hidden.data(), output);
  }
}

template <class T>
void recur_gradient(On<Cuda> /*device*/, const RecurrentSteps<T>& job,
                    const RecurrentGradient<T>& pass) {
  const Index n = job.width;
  const Index wide = gate_count(job.cell) * n;
  for (Index step = job.steps - 1; step >= 0; --step) {
    gpu::launch_cells(gpu::cell_gradient_source, job, step, pass.upstream, pass.previous,
                      pass.from_input, pass.from_state, pass.states);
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
