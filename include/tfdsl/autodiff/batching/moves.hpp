#pragma once

// The ops by which `vmap` takes samples apart and puts them together, with their dtype erased.

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "tfdsl/core/tape/view.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/reshape.hpp"

namespace tfdsl::detail::batching {

struct Moves {
  DataType dtype;
  bool is_remote;
  Array (*zeros)(const Extents&);
  Array (*reshape)(Array x, const Extents& to);
  Array (*stretch)(Array x, const Extents& to);
  Array (*row)(const Array& x, Index position);
  Array (*stack)(Arrays rows);
};

template <class T, class Device, class V = Value<T, Device>>
inline constexpr Moves moves_of{
    data_type<T>,
    !SameDevice<Device, Cpu>,
    [](const Extents& sizes) -> Array { return V::filled("vmap", sizes, {}); },
    [](Array x, const Extents& to) -> Array { return reshaped(V{std::move(x)}, to); },
    [](Array x, const Extents& to) -> Array { return stretched(V{std::move(x)}, to); },
    [](const Array& x, Index position) -> Array {
      return extracted("vmap", V{x}, layer_layout(x.extents, 0, position));
    },
    [](Arrays rows) -> Array { return stacked<T, Device>(0, rows); }};

/// Those of some `Value` types, and of the usual dtypes on their devices. Each more would cost
/// every program that uses `vmap` its compile time, so a function that computes in another runs as
/// a loop.
template <class Values>
struct MovesFor;

template <class... Ts, class... Devices>
struct MovesFor<Pack<Value<Ts, Devices>...>> {
  static constexpr Moves all[] = {moves_of<Ts, Devices>...,           moves_of<float, Devices>...,
                                  moves_of<double, Devices>...,       moves_of<bool, Devices>...,
                                  moves_of<std::int32_t, Devices>..., moves_of<Index, Devices>...};
};

class MovesTable {
 public:
  explicit MovesTable(std::span<const Moves> all) : all_(all) {}

  /// Null if there are none.
  [[nodiscard]] const Moves* find(DataType dtype, bool is_remote) const {
    const auto found = std::ranges::find_if(
        all_, [&](const Moves& own) { return own.dtype == dtype && own.is_remote == is_remote; });
    return found != all_.end() ? &*found : nullptr;
  }

  [[nodiscard]] const Moves* find(const Array& x) const {
    static_cast<void>(x.buffer ? nullptr : x.bytes());  // Throws, since it was moved from.
    return find(x.buffer->dtype, x.buffer->remote != nullptr);
  }

  const Moves& operator[](const Array& x) const { return *find(x); }

  /// The rows have the same sizes.
  [[nodiscard]] Array stack(std::span<const Array> rows) const {
    PoolVector<const Array*> parts;
    parts.reserve(rows.size());
    for (const Array& row : rows) parts.push_back(&row);
    return (*this)[rows[0]].stack(parts);
  }

 private:
  std::span<const Moves> all_;
};

}  // namespace tfdsl::detail::batching
