#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <limits>
#include <memory>
#include <type_traits>

#include "tfdsl/backend/cpu/packet.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/backend/primitives.hpp"
#include "tfdsl/storage/half.hpp"

namespace tfdsl::detail {

/// Plain elements are left unset. They follow the header in the same block.
template <class T>
Shared<Buffer> allocate(On<Cpu> /*device*/, Index count) {
  static_assert(sizeof(Buffer) <= block_alignment);
  static constexpr auto bytes_for = [](Index elements) {
    return block_alignment + static_cast<std::size_t>(elements) * sizeof(T);
  };
  auto* block = static_cast<std::byte*>(pool_allocate(bytes_for(count)));
  auto* buffer = new (block) Buffer;
  buffer->data = block + block_alignment;
  buffer->capacity = count;
  if constexpr (is_object<T>) {
    std::uninitialized_value_construct_n(static_cast<T*>(buffer->data), count);
  }
  buffer->destroy = [](Counted* counted) noexcept {
    auto* dying = static_cast<Buffer*>(counted);
    if constexpr (is_object<T>) std::destroy_n(static_cast<T*>(dying->data), dying->capacity);
    pool_free(dying, bytes_for(dying->capacity));
  };
  return Shared<Buffer>(buffer);
}

namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// As TensorFlow's Cast. A float outside an integer's range saturates, and NaN gives 0.
template <class To, class From>
To convert(const From& x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (is_half<From>) {
    return convert<To>(static_cast<float>(x));
  } else if constexpr (std::is_same_v<To, bool>) {
    return x != From{};
  } else if constexpr (is_complex<From> && !is_complex<To>) {
    return convert<To>(x.real());
  } else if constexpr (is_complex<To> && !is_complex<From>) {
    return To(static_cast<Real<To>>(x));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
    if (x <= static_cast<From>(Limits::lowest())) return Limits::lowest();
    return std::isnan(x) ? To{} : static_cast<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

template <class T>
void fill_run(T* to, Index count, const T& value) {
  const Lanes<T> lanes = splat(value);
  Index i = 0;
  for (; i + lane_count<T> <= count; i += lane_count<T>) store(to + i, lanes);
  for (; i < count; ++i) to[i] = value;
}

/// `to[i] = from[i * stride]`, converted.
template <class To, class From>
void read_run(const From* __restrict from, Index stride, To* __restrict to, Index count) {
  if (stride == 0) return fill_run(to, count, convert<To>(*from));
  Index i = 0;
  // At -O2, g++ vectorises only a loop whose length it knows.
  for (constexpr Index step = 16; stride == 1 && i + step <= count; i += step) {
    for (Index k = 0; k < step; ++k) to[i + k] = convert<To>(from[i + k]);
  }
  for (; i < count; ++i) to[i] = convert<To>(from[i * stride]);
}

/// The elements [first, first + count) of a collapsed view, converted.
template <class To, class From>
void read_part(const From* from, const Layout& layout, Index first, Index count, To* to) {
  for (Cursor cursor(layout, first); count > 0;) {
    const Index run = cursor.run(count);
    read_run(from + cursor.offset(), layout.strides.back(), to, run);
    cursor.advance(run);
    to += run;
    count -= run;
  }
}

/// Copying an object can throw, which only the calling thread may do.
template <class T, class Work>
void copy_in_parallel(Index count, Index grain, const Work& work) {
  if constexpr (is_object<T>) {
    if (count > 0) work(0, count);
  } else {
    parallel_for(count, grain, work);
  }
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

template <class T>
void fill(On<Cpu> /*device*/, T* to, Index count, const T& value) {
  cpu::copy_in_parallel<T>(count, 4 * cpu::parallel_grain, [&](Index begin, Index end) {
    cpu::fill_run(to + begin, end - begin, value);
  });
}

/// Copies a view of `from` to consecutive elements.
template <class T>
void read_view(On<Cpu> /*device*/, const T* from, const Layout& view, T* to) {
  const Layout layout = collapse(view);
  cpu::copy_in_parallel<T>(view.extents.count(), 2 * cpu::parallel_grain,
                           [&](Index begin, Index end) {
                             cpu::read_part(from, layout, begin, end - begin, to + begin);
                           });
}

/// Copies consecutive elements to a view of `to`.
template <class T>
void write_view(On<Cpu> /*device*/, const T* from, T* to, const Layout& view) {
  const Layout layout = collapse(view);
  const Index stride = layout.strides.back();
  const auto write_part = [&](Index begin, Index end) {
    for (Cursor cursor(layout, begin); begin < end;) {
      const Index run = cursor.run(end - begin);
      if (stride == 1) {
        cpu::read_run(from + begin, 1, to + cursor.offset(), run);
      } else {
        for (Index i = 0; i < run; ++i) to[cursor.offset() + i * stride] = from[begin + i];
      }
      cursor.advance(run);
      begin += run;
    }
  };
  cpu::copy_in_parallel<T>(view.extents.count(), 2 * cpu::parallel_grain, write_part);
}

}  // namespace tfdsl::detail
