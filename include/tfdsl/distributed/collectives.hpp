#pragma once

// Ops over the same tensor on every rank. Each rank gets the result, which has no gradient.

#include <cstdint>
#include <numeric>
#include <string>
#include <type_traits>
#include <vector>

#include "tfdsl/distributed/communicator.hpp"
#include "tfdsl/ops/in_place.hpp"
#include "tfdsl/ops/reduce.hpp"
#include "tfdsl/ops/reshape.hpp"
#include "tfdsl/optim/gradients.hpp"

namespace tfdsl {
namespace detail {

/// As an error names it. A size of -1 may differ between ranks.
inline std::string describe_tensor(DataType dtype, const Extents& sizes, const Array& array) {
  return fmt::format("{} {}{}", dtype, Sizes{sizes, true},
                     array.buffer && array.buffer->remote != nullptr ? " on a GPU" : "");
}

template <class T, class Device>
std::string call_on_tensor(const char* op, const Value<T, Device>& x, const Extents& sizes) {
  check_untracked(op, x);
  return fmt::format("{} of {}", op, describe_tensor(data_type<T>, sizes, x));
}

/// The type in which a transport adds a `T`. Unsigned sums have the bits of signed ones.
template <class T>
using Summand =
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>, Compute<T>>;

template <class T, class Device>
Value<T, Device> summed_over(Group& group, const Value<T, Device>& x) {
  using C = Summand<T>;
  Value<C, Device> sum = converted<C>(x);
  Value<C, Device>::unshare(sum);
  Transport& transport = group.transport_of(sum);
  transport.start_sum(sum.writable(), sum.extents.count() * (is_complex<T> ? 2 : 1),
                      data_type<Real<C>>);
  transport.finish_sums();
  return converted<T>(sum);
}

/// The ranks' tensors one after another, along their first axis.
template <class T, class Device>
Value<T, Device> joined_over(Group& group, const char* op, const Value<T, Device>& part) {
  const Index row = part.extents.count(1, part.extents.rank);
  Index rows = 0;
  Index first = 0;
  std::vector<Index> bytes;
  for (const Group::Word& word :
       group.agree(call_on_tensor(op, part, part.extents.with(0, -1)), 0, part.extents[0])) {
    if (std::ssize(bytes) == group.rank()) first = rows;
    rows += word.note;
    bytes.push_back(word.note * row * Index{sizeof(T)});
  }
  auto all = Value<T, Device>::make(op, part.extents.with(0, rows));
  write_view(part.on, part.data(), all.writable(),
             slice_layout(all.extents, 0, first, part.extents[0]));
  group.transport_of(all).gather(all.writable(), bytes);
  return all;
}

/// [ranks, ...]. MPI's own maximum may drop a NaN.
template <class T, class S, class Device>
auto stacked_over(const mpi::Communicator& world, const char* op, const Tensor<T, S, Device>& x) {
  Group& group = *Access::value(world);
  const auto& value = Access::value(x);
  group.agree(call_on_tensor(op, value, value.extents));
  return Access::tensor<Shape<dynamic, dynamic>>(
      joined_over(group, op, reshaped(value, extents_of(1, x.size()))));
}

template <class T, class S, class Device, class Flat>
auto shaped_like(const Tensor<T, S, Device>& x, const Flat& flat) {
  return Access::tensor<Normal<S>>(reshaped(Access::value(flat), Access::value(x).extents));
}

}  // namespace detail

namespace mpi {

/// float16 and bfloat16 are added in float, and integers wrap.
template <OneOf<NumberTypes> T, class S, class Device>
auto all_sum(const Communicator& world, const Tensor<T, S, Device>& x) {
  using namespace detail;
  Group& group = *Access::value(world);
  const auto& value = Access::value(x);
  group.agree(call_on_tensor("all_sum", value, value.extents));
  return Access::tensor<Normal<S>>(summed_over(group, value));
}

/// Weighted, as by each rank's number of samples. The tensor of a rank with the weight 0 is not
/// read, and may be NaN.
template <OneOf<FractionalTypes> T, class S, class Device, class Weight = int>
  requires std::is_arithmetic_v<Weight>
auto all_mean(const Communicator& world, const Tensor<T, S, Device>& x, Weight weight = 1) {
  using namespace detail;
  constexpr const char* op = "all_mean";
  Group& group = *Access::value(world);
  const auto& value = Access::value(x);
  const auto own = static_cast<double>(weight);
  const double share =
      Group::share_of(op, group.agree(call_on_tensor(op, value, value.extents), own), own);
  const auto part = share > 0 ? scaled(op, converted<Compute<T>>(value), share)
                              : Value<Compute<T>, Device>::filled(op, value.extents, {});
  return Access::tensor<Normal<S>>(converted<Canonical<T>>(summed_over(group, part)));
}

/// The elementwise maximum of `x` over all ranks, returned on every rank. Every rank must call it,
/// with the same sizes.
template <OneOf<RealTypes> T, class S, class Device>
auto all_max(const Communicator& world, const Tensor<T, S, Device>& x) {
  return detail::shaped_like(x, reduce_max<0>(detail::stacked_over(world, "all_max", x)));
}

/// The elementwise minimum of `x` over all ranks, returned on every rank. Every rank must call it,
/// with the same sizes.
template <OneOf<RealTypes> T, class S, class Device>
auto all_min(const Communicator& world, const Tensor<T, S, Device>& x) {
  return detail::shaped_like(x, reduce_min<0>(detail::stacked_over(world, "all_min", x)));
}

/// The rows of all ranks in their order. Their numbers may differ, as after `shard`.
template <OneOf<PlainTypes> T, class S, class Device>
  requires SizedAtRunTime<S, 0>
auto all_gather(const Communicator& world, const Tensor<T, S, Device>& x) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      joined_over(*Access::value(world), "all_gather", Access::value(x)));
}

}  // namespace mpi
}  // namespace tfdsl
