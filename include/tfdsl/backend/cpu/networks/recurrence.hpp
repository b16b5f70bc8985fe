#pragma once

// LSTM and GRU over whole sequences. Sequences do not mix, so each thread takes some of them
// through all their steps, with the weights in its own cache and no meeting on the way.

#include <algorithm>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/products/gemm.hpp"
#include "tfdsl/backend/cpu/simd/evaluate.hpp"
#include "tfdsl/formula/activations.hpp"
#include "tfdsl/formula/cells.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// One step of one sequence, by the equations of formula/cells.hpp. Rows of gates hold one gate
/// after another. `h` and `c` are the state or its gradient, and are replaced. The rows
/// of a sequence's steps follow each other, and those of the next step are asked for early.
template <class T>
struct Cells {
  using L = Lanes<T>;
  using Equations = formula::Cells<Cells>;

  static L sigmoid(L x) { return apply_function<T, formula::Sigmoid>(x); }
  static L tanh(L x) { return apply_function<T, formula::Tanh>(x); }
  static L one() { return splat(T{1}); }

  [[gnu::flatten]] static void lstm(Index n, T* gates, const T* hidden, T* memory, T* h, T* c) {
    const auto activate = [&](Index first, Index count, auto f) {
      for_each_place<T>(count, [&](Place<T> at) {
        at.prefetch(gates + 4 * n + first);
        at.store(gates + first, f(at.load(gates + first) + at.load(hidden + first)));
      });
    };
    for (const Index gate : {0, 1, 3}) activate(gate * n, n, [](L x) { return sigmoid(x); });
    activate(2 * n, n, [](L x) { return tanh(x); });
    for_each_place<T>(n, [&](Place<T> at) {
      const auto [next_h, next_c] =
          Equations::lstm(at.load(gates), at.load(gates + n), at.load(gates + 2 * n),
                          at.load(gates + 3 * n), at.load(c));
      at.prefetch(memory + n);
      at.store(memory, at.load(c));
      at.store(c, next_c);
      at.store(h, next_h);
    });
  }

  [[gnu::flatten]] static void lstm_gradient(Index n, const T* gates, const T* memory,
                                             const T* upstream, T* slopes, T* h, T* c) {
    for_each_place<T>(n, [&](Place<T> at) {
#pragma GCC unroll 4
      for (Index back = n; back <= 4 * n; back += n) {
        at.prefetch(gates - back);
        at.prefetch(slopes - back);
      }
      at.prefetch(memory - n);
      at.prefetch(upstream - n);
      const auto [di, df, dg, d_o, dc] = Equations::lstm_slopes(
          at.load(gates), at.load(gates + n), at.load(gates + 2 * n), at.load(gates + 3 * n),
          at.load(memory), at.load(h) + at.load(upstream), at.load(c));
      at.store(slopes, di);
      at.store(slopes + n, df);
      at.store(slopes + 2 * n, dg);
      at.store(slopes + 3 * n, d_o);
      at.store(c, dc);
      at.store(h, splat(T{}));
    });
  }

  [[gnu::flatten]] static void gru(Index n, T* gates, const T* hidden, T* memory, T* h) {
    for_each_place<T>(
        2 * n, [&](Place<T> at) { at.store(gates, sigmoid(at.load(gates) + at.load(hidden))); });
    for_each_place<T>(n, [&](Place<T> at) {
      const L recalled = at.load(hidden + 2 * n);
      const auto [next, fresh] = Equations::gru(at.load(gates), at.load(gates + n),
                                                at.load(gates + 2 * n), recalled, at.load(h));
      at.store(memory, recalled);
      at.store(gates + 2 * n, fresh);
      at.store(h, next);
    });
  }

  [[gnu::flatten]] static void gru_gradient(Index n, const T* gates, const T* memory,
                                            const T* previous, const T* upstream, T* slopes,
                                            T* hidden_slopes, T* h) {
    for_each_place<T>(n, [&](Place<T> at) {
      const auto [dr, dz, dgiven, drecalled, dh] =
          Equations::gru_slopes(at.load(gates), at.load(gates + n), at.load(gates + 2 * n),
                                at.load(memory), at.load(previous), at.load(h) + at.load(upstream));
      for (T* const to : {slopes, hidden_slopes}) {
        at.store(to, dr);
        at.store(to + n, dz);
      }
      at.store(slopes + 2 * n, dgiven);
      at.store(hidden_slopes + 2 * n, drecalled);
      at.store(h, dh);
    });
  }
};

/// `work(sequences, b, is_packed)` on each thread, where `b` is `weight` of [depth, columns].
template <class T, class Work>
void for_each_cohort(const RecurrentSteps<T>& job, Strided<const T> weight, Index depth,
                     Index columns, const Work& work) {
  const bool packs = job.batch > 1 && job.packed == nullptr;
  const bool is_large = is_worth_threads(job.batch * job.steps * columns, depth);
  const Index cohorts =
      std::max(is_large ? std::min<Index>(team.size(), divide_up(job.batch, 2)) : 1,
               divide_up(job.batch, 48));
  parallel_jobs(cohorts, is_large, [&](Index cohort) {
    const Scratch<T> room(packs ? packed_size<T>(depth, columns) : 0);
    work(share(job.batch, 2, cohort, cohorts),
         packs ? pack_panels(weight, depth, columns, room.data()) : weight, packs);
  });
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

/// `output` is [batch, steps + states, width]: `h` after each step, and then the state, which must
/// be there at the start.
template <class T>
void recur(On<Cpu> /*device*/, const RecurrentSteps<T>& job, const T* bias, T* output) {
  const Index n = job.width;
  const Index wide = gate_count(job.cell) * n;
  const Index stride = (job.steps + state_count(job.cell)) * n;
  cpu::for_each_cohort<T>(
      job, {job.weight, wide, 1}, n, wide, [&](cpu::Range own, auto weight, bool is_packed) {
        const cpu::Scratch<T> hidden(own.size() * wide);
        T* const states = output + own.begin * stride + job.steps * n;
        for (Index step = 0; step < job.steps; ++step) {
          const cpu::Multiplication<T> product{
              {states, stride}, {n, 1}, weight, {hidden.data(), wide},
              own.size(),       wide,   bias,   false,
              is_packed};
          if (!cpu::multiplied_by(job.packed, product)) cpu::multiply_matrices(product);
          for (Index i = 0; i < own.size(); ++i) {
            const Index row = (own.begin + i) * job.steps + step;
            T* const h = states + i * stride;
            if (job.cell == RecurrentCell::lstm) {
              cpu::Cells<T>::lstm(n, job.gates + row * wide, hidden.data() + i * wide,
                                  job.memory + row * n, h, h + n);
            } else {
              cpu::Cells<T>::gru(n, job.gates + row * wide, hidden.data() + i * wide,
                                 job.memory + row * n, h);
            }
            cpu::copy_run(h, h - (job.steps - step) * n, n);
          }
        }
      });
}

template <class T>
void recur_gradient(On<Cpu> /*device*/, const RecurrentSteps<T>& job,
                    const RecurrentGradient<T>& pass) {
  const Index n = job.width;
  const Index wide = gate_count(job.cell) * n;
  const Index state = state_count(job.cell) * n;
  cpu::for_each_cohort<T>(
      job, {job.weight, 1, wide}, wide, n, [&](cpu::Range own, auto weight, bool is_packed) {
        for (Index step = job.steps - 1; step >= 0; --step) {
          for (Index i = own.begin; i < own.end; ++i) {
            const Index row = i * job.steps + step;
            const T* const upstream = pass.upstream + row * n + i * state;
            T* const h = pass.states + i * state;
            if (job.cell == RecurrentCell::lstm) {
              cpu::Cells<T>::lstm_gradient(n, job.gates + row * wide, job.memory + row * n,
                                           upstream, pass.from_input + row * wide, h, h + n);
            } else {
              cpu::Cells<T>::gru_gradient(
                  n, job.gates + row * wide, job.memory + row * n, pass.previous + row * n,
                  upstream, pass.from_input + row * wide, pass.from_state + row * wide, h);
            }
          }
          cpu::multiply_matrices<T>(
              {{pass.from_state + (own.begin * job.steps + step) * wide, job.steps * wide},
               {wide, 1},
               weight,
               {pass.states + own.begin * state, state},
               own.size(),
               n,
               nullptr,
               true,
               is_packed});
        }
      });
}

}  // namespace tfdsl::detail
