#pragma once

// The primitives as ops call them: each passes a recording on its way to the device. A kernel that
// calls another uses `On<Device>`, and is not seen.

#include <algorithm>
#include <span>
#include <type_traits>

#include "tfdsl/backend/api/calls.hpp"
#include "tfdsl/backend/api/stored_map.hpp"

namespace tfdsl::detail {

template <class Device>
struct Via {};

template <class T, class D>
Shared<Buffer> allocate(Via<D> /*device*/, Index count) {
  return allocate<T>(On<D>{}, count);
}

template <class T, class D>
const Remote* remote_of(Via<D> /*device*/) {
  return remote_of<T>(On<D>{});
}

template <class D, class C, class... Ins, class... Outs, class Program>
void map(Via<D> /*device*/, const Map<C, Pack<Ins...>, Pack<Outs...>, Program>& job) {
  if (active_recorder == nullptr) [[likely]]
    return map(On<D>{}, job);
  record_map(MapRoutine<D, C, Pack<Ins...>, Pack<Outs...>, Program>::routine,
             {&job.extents, sizeof...(Ins), sizeof...(Outs), job.may_flush}, job.inputs,
             job.outputs, &job.program);
}

template <class D, class T>
void fill(Via<D> /*device*/, T* to, Index count, const T& value) {
  issue<CallForm::fill>([](const FillJob<T>& job) { fill(On<D>{}, job.to, job.count, job.value); },
                        FillJob<T>{to, count, value});
}

template <class D, class T>
void read_view(Via<D> /*device*/, const T* from, const Layout& view, T* to) {
  if (active_recorder == nullptr) [[likely]]
    return read_view(On<D>{}, from, view, to);
  issue<CallForm::read_view>(
      [](const ViewJob<T>& job) { read_view(On<D>{}, job.from, job.view, job.to); },
      ViewJob<T>{from, to, view});
}

template <class D, class T>
void write_view(Via<D> /*device*/, const T* from, T* to, const Layout& view) {
  if (active_recorder == nullptr) [[likely]]
    return write_view(On<D>{}, from, to, view);
  issue<CallForm::write_view>(
      [](const ViewJob<T>& job) { write_view(On<D>{}, job.from, job.to, job.view); },
      ViewJob<T>{from, to, view});
}

[[gnu::cold, gnu::noinline]] inline void record_join(const Routine& routine, JoinJob head,
                                                     const void* parts) {
  const std::size_t their_bytes = head.count * sizeof(Columns<void>);
  PoolVector<std::byte> room(sizeof head + their_bytes);
  JoinJob& job = *new (room.data()) JoinJob(head);
  std::copy_n(static_cast<const std::byte*>(parts), their_bytes, room.data() + sizeof head);
  KernelCall call{routine, &job, room.size()};
  for (const Columns<void>& part : job.parts<void>()) call.list(part.data);
  call.list(job.to);
  call.record_and_run();
}

template <class T, class D>
void join_columns(Via<D> /*device*/, std::span<const Columns<T>> parts, Index rows, T* to) {
  if (active_recorder == nullptr) [[likely]]
    return join_columns<T>(On<D>{}, parts, rows, to);
  static constexpr Routine routine{[](void* job) {
                                     auto& own = *static_cast<JoinJob*>(job);
                                     join_columns<T>(On<D>{}, own.parts<T>(), own.rows,
                                                     static_cast<T*>(own.to));
                                     return true;
                                   },
                                   CallForm::join};
  record_join(routine, {to, rows, parts.size()}, parts.data());
}

/// A replay cannot branch, so under a recording it never vouches for the indices.
template <class D, class T, class I>
bool gather_rows(Via<D> /*device*/, const IndexedRows<T, I>& job) {
  if (active_recorder == nullptr) [[likely]]
    return gather_rows(On<D>{}, job);
  issue([](const auto& own) { gather_rows(On<D>{}, own); }, job);
  return false;
}

/// Nor can its sizes change, so there the indices are filled up with -1.
template <class D>
Index group_indices(Via<D> /*device*/, Index* indices, Index count, Index* groups) {
  if (active_recorder == nullptr) [[likely]]
    return group_indices(On<D>{}, indices, count, groups);
  issue<CallForm::update>(
      [](Index* all, Index size, Index* places) {
        std::fill(all + group_indices(On<D>{}, all, size, places), all + size, Index{-1});
      },
      indices, count, groups);
  return count;
}

template <class D>
void check_range(Via<D> /*device*/, const IndexCheck& job) {
  issue<CallForm::check>([](const auto& own) { check_range(On<D>{}, own); }, job);
}

template <class D, class T>
void recur_gradient(Via<D> /*device*/, const RecurrentSteps<T>& job,
                    const RecurrentGradient<T>& pass) {
  issue([](const auto&... each) { recur_gradient(On<D>{}, each...); }, job, pass);
}

template <class D>
void gemm_bytes(Via<D> /*device*/, const cpu::ByteProduct& job) {
  issue([](const auto& own) { gemm_bytes(On<D>{}, own); }, job);
}

template <class Function, class D, class T>
void reduce(Via<D> /*device*/, const Fold<T>& job, T identity) {
  issue([](const auto&... each) { reduce<Function>(On<D>{}, each...); }, job, identity);
}

template <class Beats, class D, class T>
void arg_reduce(Via<D> /*device*/, const Fold<T, Index>& job) {
  issue([](const auto& own) { arg_reduce<Beats>(On<D>{}, own); }, job);
}

// The others only pass their arguments on.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a function's name
#define TFDSL_DETAIL_VIA(primitive, form)                                                         \
  template <class D, class... Arguments>                                                          \
  auto primitive(Via<D> /*device*/, const Arguments&... arguments) {                              \
    return issue<CallForm::form>([](const auto&... each) { return primitive(On<D>{}, each...); }, \
                                 arguments...);                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

TFDSL_DETAIL_VIA(put_rows, update)
TFDSL_DETAIL_VIA(scatter_add_rows, update)
TFDSL_DETAIL_VIA(invert_indices, update)
TFDSL_DETAIL_VIA(count_from, other)
TFDSL_DETAIL_VIA(scan, other)
TFDSL_DETAIL_VIA(sort_positions, other)
TFDSL_DETAIL_VIA(sort_by_id, other)
TFDSL_DETAIL_VIA(find_all, other)
TFDSL_DETAIL_VIA(gemm, other)
TFDSL_DETAIL_VIA(gemm_halves, other)
TFDSL_DETAIL_VIA(convolve, other)
TFDSL_DETAIL_VIA(max_windows, other)
TFDSL_DETAIL_VIA(max_windows_gradient, other)
TFDSL_DETAIL_VIA(find_in_windows, other)
TFDSL_DETAIL_VIA(softmax_rows, other)
TFDSL_DETAIL_VIA(softmax_gradient_rows, other)
TFDSL_DETAIL_VIA(cross_entropy_rows, other)
TFDSL_DETAIL_VIA(cross_entropy_gradient_rows, other)
TFDSL_DETAIL_VIA(normalize_rows, other)
TFDSL_DETAIL_VIA(normalize_gradient_rows, other)
TFDSL_DETAIL_VIA(attend, other)
TFDSL_DETAIL_VIA(attend_gradient, other)
TFDSL_DETAIL_VIA(recur, other)
TFDSL_DETAIL_VIA(random_fill, other)
TFDSL_DETAIL_VIA(factor_cholesky, check)
TFDSL_DETAIL_VIA(solve_triangular, check)
TFDSL_DETAIL_VIA(solve_general, check)
TFDSL_DETAIL_VIA(find_pivots, other)
TFDSL_DETAIL_VIA(decompose, check)
TFDSL_DETAIL_VIA(fourier_rows, other)

#undef TFDSL_DETAIL_VIA

}  // namespace tfdsl::detail
