#pragma once

// How the gradient of one trainable tensor travels, with its dtype and device erased.

#include <cstddef>

#include "tfdsl/distributed/collectives.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/optim/machinery/unrounded.hpp"

namespace tfdsl::detail {

inline constexpr const char* data_parallel_name = "DataParallel";

/// A bucket is a vector of floats or doubles, with two for a complex number.
struct Channel {
  DataType dtype;
  const Remote* remote;
  Extents extents;
  DataType bucket_dtype;
  /// What it takes of a bucket.
  Index bytes;

  Array (*make_bucket)(Index bytes);
  /// Writes `gradient * share`.
  void (*pack)(const Array& gradient, double share, void* to);
  Array (*unpack)(const void* from, const Extents& extents);
  /// The rows that all ranks hold, each times its rank's share.
  Array (*gather_rows)(Group& group, const Array& gradient, double share);
  Array (*lazy_zeros)(const Extents& extents);
};

template <class T, class Device>
struct ChannelOf {
  using V = Value<T, Device>;
  using C = Compute<T>;
  using Indices = Value<Index, Device>;
  static constexpr const char* name = data_parallel_name;

  static Channel make(const Extents& extents) {
    return {data_type<T>,
            remote_of<T>(V::on),
            extents,
            data_type<Real<C>>,
            extents.count() * Index{sizeof(C)},
            make_bucket,
            pack,
            unpack,
            gather_rows,
            V::lazy_zeros};
  }

  static Array make_bucket(Index bytes) {
    return Value<Real<C>, Device>::filled(name, extents_of(bytes / Index{sizeof(Real<C>)}), 0);
  }

  static void pack(const Array& gradient, double share, void* to) {
    if (gradient.is_lazy_zero()) {
      return fill(V::on, static_cast<C*>(to), gradient.extents.count(), C{});
    }
    if constexpr (is_half<T>) {
      if (keeps_floats(gradient)) return ChannelOf<C, Device>::pack(floats_of(gradient), share, to);
    }
    const auto product = formula::Argument<0>{} * number_in<T>(share);
    using Program = formula::Program<std::remove_const_t<decltype(product)>>;
    const MapInput input{gradient.bytes(), &gradient.extents};
    map(V::on, Map<C, Pack<T>, Pack<C>, Program>{Program(product), gradient.extents, &input, &to});
  }

  static Array unpack(const void* from, const Extents& extents) {
    const auto mean = Value<C, Device>::make(name, extents);
    read_view(V::on, static_cast<const C*>(from), row_major(extents), mean.writable());
    return narrowed_gradient<T>(mean);
  }

  static Array gather_rows(Group& group, const Array& gradient, double share) {
    if constexpr (is_half<T>) {
      return narrowed_gradient<T, Device>(
          {ChannelOf<C, Device>::gather_rows(group, widened_gradient(V{gradient}), share)});
    }
    const Extents& table = gradient.extents;
    auto indices = Indices::make(name, extents_of(0));
    auto values = V::make(name, table.with(0, 0));
    if (!gradient.is_lazy_zero()) {
      const Deferred::Rows rows = gradient.merged_rows();
      indices = {{rows.indices, {}, extents_of(rows.count)}};
      values = scaled(name, V{{rows.values, {}, table.with(0, rows.count)}}, share);
    }
    indices = joined_over(group, name, indices);
    return ScatterSum<T, Device>{name, 0, table}.forward(joined_over(group, name, values), indices);
  }
};

}  // namespace tfdsl::detail
