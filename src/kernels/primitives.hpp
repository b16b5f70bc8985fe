#pragma once

// Fills the library's tables with the kernels of the headers, as this source file compiles them.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>

#include "parts.hpp"
#include "tfdsl/backend/compiled/tables.hpp"
#include "tfdsl/backend/cpu.hpp"
#include "tfdsl/backend/cpu/signals/fourier.hpp"

namespace tfdsl::detail::library {

/// As `cpu::read_as`, without its cases for short rows, which take long to compile.
template <class C, class T>
void read_runs(const void* from, Cursor& cursor, Index count, C* to) {
  const Index stride = cursor.layout().strides.back();
  for (Index run = 0; count > 0; cursor.advance(run), to += run, count -= run) {
    run = cursor.run(count);
    const T* first = static_cast<const T*>(from) + cursor.offset();
    if (stride == 1) {
      cpu::copy_run(first, to, run);
    } else {
      for (Index i = 0; i < run; ++i) to[i] = cpu::convert<C>(first[i * stride]);
    }
  }
}

template <class C, class T>
constexpr cpu::Conversion<C> conversion() {
  constexpr bool computes_it = std::is_same_v<Compute<T>, C>;
  cpu::Conversion<C> made{!std::is_same_v<T, C>, {}, {}};
  if constexpr (computes_it || (std::is_same_v<T, bool> && std::is_floating_point_v<C>)) {
    made.read = cpu::read_as<C, T>;
  } else {
    made.read = read_runs<C, T>;
  }
  if constexpr (computes_it || std::is_same_v<T, bool>) made.write = cpu::write_as<C, T>;
  return made;
}

/// By the number of the `DataType`.
template <class C>
constexpr auto conversions = []<class... Ts>(TypeList<Ts...>* /*all*/) {
  std::array<cpu::Conversion<C>, std::max({static_cast<std::size_t>(data_type<Ts>)...}) + 1> all{};
  ((all[static_cast<std::size_t>(data_type<Ts>)] = conversion<C, Ts>()), ...);
  return all;
}(static_cast<PlainTypes*>(nullptr));

template <class C>
void run_map(const MapJob<C>& job) {
  cpu::Conversion<C> inputs[max_map_inputs];
  cpu::Conversion<C> outputs[max_map_outputs];
  const auto look_up = [](std::span<const DataType> types, cpu::Conversion<C>* to) {
    for (std::size_t i = 0; i < types.size(); ++i)
      to[i] = conversions<C>[static_cast<std::size_t>(types[i])];
    return std::span(to, types.size());
  };
  const cpu::MapKernel<C> kernel{job.loop, look_up(job.input_types, inputs),
                                 look_up(job.output_types, outputs)};
  cpu::drive_map(kernel, job.formulas, job.extents, job.inputs, job.outputs, job.may_flush);
}

template <class T>
constexpr void fill_in(Moves<T>& table) {
  table = {fill, read_view, write_view, join_columns, put_rows, gather_rows};
}

template <class C>
constexpr void fill_in(Maps<C>& table) {
  table = {run_map, cpu::map_small<C>};
}

template <class T>
constexpr void fill_in(Sums<T>& table) {
  table = {{reduce<formula::Add>}, {reduce<formula::Multiply>}, scan, scatter_add_rows};
}

template <class T>
constexpr void fill_in(Products<T>& table) {
  table = {gemm, convolve};
}

template <class T>
constexpr void fill_in(Extremes<T>& table) {
  table = {{reduce<formula::Maximum>}, {reduce<formula::Minimum>}, max_windows};
}

template <class T>
constexpr void fill_in(Transforms<T>& table) {
  table = {fourier_rows};
}

template <class T>
constexpr void fill_in(Searches<T>& table) {
  table = {arg_reduce<formula::Greater>, arg_reduce<formula::Less>, sort_positions};
}

template <class T>
constexpr void fill_in(Sources<T>& table) {
  table = {count_from, random_fill};
}

template <class T>
constexpr void fill_in(Networks<T>& table) {
  table = {max_windows_gradient,
           find_in_windows,
           softmax_rows,
           softmax_gradient_rows,
           cross_entropy_rows,
           cross_entropy_gradient_rows,
           normalize_rows,
           normalize_gradient_rows,
           attend,
           attend_gradient,
           recur,
           recur_gradient};
}

template <std::same_as<IndicesAndMasks> Table>
constexpr void fill_in(Table& table) {
  table = {{reduce<formula::And>}, {reduce<formula::Or>}, check_range, find_all, sort_by_id,
           invert_indices,         group_indices,         random_fill};
}

}  // namespace tfdsl::detail::library
