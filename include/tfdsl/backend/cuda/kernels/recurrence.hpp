#pragma once

// LSTM and GRU, by the equations of ops/recurrence.hpp: a product and one kernel for each step,
// with a thread for each unit of each sequence.

#include "tfdsl/backend/cuda/kernels/gemm.hpp"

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
    state[n] = second * state[n] + first * fresh;
    state[0] = gate(3 * n) * tanh(state[n]);
  } else {
    *memory = hidden[2 * n];
    const T fresh = gates[2 * n] = tanh(gates[2 * n] + first * hidden[2 * n]);
    state[0] = fresh + second * (state[0] - fresh);
  }
  output[step * n] = state[0];
}
)cuda"};

inline constexpr Source cell_gradient_source{"step_cells_back", "", R"cuda(
T sigmoid_slope(T y) { return y * (1 - y); }
T tanh_slope(T y) { return 1 - y * y; }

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
    const T last = gates[at + 3 * n], squashed = tanh(second * recalled + first * fresh);
    const T dc = state[n] + dh * last * tanh_slope(squashed);
    slopes[at] = dc * fresh * sigmoid_slope(first);
    slopes[at + n] = dc * recalled * sigmoid_slope(second);
    slopes[at + 2 * n] = dc * first * tanh_slope(fresh);
    slopes[at + 3 * n] = dh * squashed * sigmoid_slope(last);
    state[n] = dc * second;
    state[0] = 0;
  } else {
    const T dn = dh * (1 - second) * tanh_slope(fresh);
    slopes[at] = hidden_slopes[at] = dn * recalled * sigmoid_slope(first);
    slopes[at + n] = hidden_slopes[at + n] =
        dh * (previous[row * n + unit] - fresh) * sigmoid_slope(second);
    slopes[at + 2 * n] = dn;
    hidden_slopes[at + 2 * n] = dn * first;
    state[0] = dh * second;
  }
}
)cuda"};

template <class T, class... Values>
void launch_cells(const Source& source, const RecurrentSteps<T>& job, Index step,
                  const Values&... values) {
  launch(source, {data_type<T>, 4 * job.batch * job.steps * job.width}, job.batch * job.width,
         job.cell == RecurrentCell::lstm, job.batch, job.steps, job.width, step, job.gates,
         job.memory, values...);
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
