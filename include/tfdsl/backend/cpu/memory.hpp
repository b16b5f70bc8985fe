#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <type_traits>

#include "tfdsl/backend/api/elements.hpp"
#include "tfdsl/backend/api/host.hpp"
#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/simd/packet_ops.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// Room for plain elements while a kernel runs.
template <class T>
class Scratch {
 public:
  explicit Scratch(Index count)
      : bytes_(bytes_of_items(count, sizeof(T))),
        data_(count > 0 ? static_cast<T*>(pool_allocate(bytes_)) : nullptr) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != nullptr) pool_free(data_, bytes_);
  }

  [[nodiscard]] T* data() const { return data_; }

 private:
  std::size_t bytes_;
  T* data_;
};

/// One packet of a row, or fewer elements at its end.
template <class T>
struct Place {
  Index first;
  Index count;

  [[nodiscard]] Place after(Index offset) const { return {first + offset, count}; }

  /// Where masks are cheap, a branch would cost more.
  [[nodiscard]] bool is_plain() const {
    return (!has_cheap_masks || is_known(count)) && count == lane_count<T>;
  }

  /// The lanes past the end are `rest`.
  [[nodiscard]] Lanes<T> load(const T* row, T rest = {}) const {
    return is_plain() ? cpu::load(row + first) : load_first(row + first, count, rest);
  }

  /// For a row that is needed after other work, which would push it from the nearest cache.
  void prefetch(const T* row) const { prefetch_line<Expected::read_later>(row + first); }

  void store(T* row, const Lanes<T>& value) const {
    is_plain() ? cpu::store(row + first, value) : store_first(row + first, value, count);
  }

  [[nodiscard]] Lanes<T> padded(const Lanes<T>& value, [[maybe_unused]] T rest) const {
    if constexpr (Vectorised<T>) {
      if (count < lane_count<T>)
        return compute(formula::Where{}, first_lanes<T>(count), value, splat(rest));
    }
    return value;
  }
};

/// The caller is flattened, so that only the last call tests for the end.
template <class T, class F>
void for_each_place(Index count, const F& f) {
  constexpr Index lanes = lane_count<T>;
  Index i = 0;
  for (; i + lanes <= count; i += lanes) f(Place<T>{i, lanes});
  if (i < count) f(Place<T>{i, (count - i) % lanes});
}

/// Asks for the cache lines of elements that are needed soon, in an order that the processor would
/// not foresee. They need not exist.
template <class T>
void prefetch(const T* first, Index count) {
  constexpr Index line = std::max<Index>(64 / sizeof(T), 1);
#pragma GCC unroll 4
  for (Index i = 0; i < count; i += line) prefetch_line(first + i);
}

/// `f(i)` for the start of each `Step` elements among `count`, which is at least that many. The
/// last may overlap the one before. At -O2, g++ vectorises only a loop whose length it knows.
template <Index Step, class F>
void for_each_step(Index count, const F& f) {
  for (Index i = 0; i < count - Step; i += Step) f(i);
  f(count - Step);
}

template <class T>
bool is_all_zero(const T* row, Index count) {
  return std::all_of(row, row + count, [](T x) { return formula::Equal::scalar(x, T{}); });
}

template <class T>
void fill_run(T* to, Index count, const T& value) {
  if (count < lane_count<T> || !Vectorised<T>) {
    std::fill_n(to, count, value);
  } else {
    for_each_step<lane_count<T>>(count,
                                 [to, lanes = splat(value)](Index i) { store(to + i, lanes); });
  }
}

/// `to[i] = from[i]`, converted.
template <class To, class From>
void copy_run(const From* __restrict from, To* __restrict to, Index count) {
  constexpr bool is_packed = Vectorised<To> && std::is_same_v<To, From>;
  constexpr Index step = is_packed ? lane_count<To> : 16;
  if (count < step || is_object<To>) {
    for (Index i = 0; i < count; ++i) to[i] = convert<To>(from[i]);
    return;
  }
  for_each_step<step>(count, [=](Index i) {
    if constexpr (is_packed) {
      store(to + i, load(from + i));
    } else {
      TFDSL_INDEPENDENT_ITERATIONS
      for (Index k = 0; k < step; ++k) to[i + k] = convert<To>(from[i + k]);
    }
  });
}

/// `to[i] = f(from[i]...)`, for an `f` of packets and of single elements. `to` may be an input.
template <class F, class T, class... Inputs>
[[gnu::flatten]] void map_run(F f, T* to, Index count, const Inputs*... from) {
  Index i = 0;
  for (; i + lane_count<T> <= count; i += lane_count<T>) store(to + i, f(load(from + i)...));
  for (; i < count; ++i) to[i] = f(from[i]...);
}

inline constexpr auto add = [](const auto& a, const auto& b) {
  return compute(formula::Add{}, a, b);
};
inline constexpr auto multiply = [](const auto& a, const auto& b) {
  return compute(formula::Multiply{}, a, b);
};
inline constexpr auto multiply_then_add = [](const auto& a, const auto& b, const auto& c) {
  return multiply_add(a, b, c);
};

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

template <class T>
void fill(On<Cpu> /*device*/, T* to, Index count, const T& value) {
  cpu::parallel_for(count, 4 * cpu::parallel_grain,
                    [&](Index begin, Index end) { cpu::fill_run(to + begin, end - begin, value); });
}

/// `to[i] = start + i * step`.
template <class T>
void count_from(On<Cpu> /*device*/, T* to, Index count, Wide<T> start, Wide<T> step) {
  cpu::parallel_for(count, 2 * cpu::parallel_grain, [=](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      to[i] = static_cast<T>(cpu::multiply_add(static_cast<Wide<T>>(i), step, start));
    }
  });
}

}  // namespace tfdsl::detail
