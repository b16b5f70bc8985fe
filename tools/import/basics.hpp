#pragma once

// What all parts of the importer share.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/types/data_type.hpp"
#include "tfdsl/types/extents.hpp"

namespace importer {

using tfdsl::DataType;
using tfdsl::Index;

/// Holds every real dtype exactly, where it is wider than `double`.
using Exact = long double;
inline constexpr Exact infinity = std::numeric_limits<Exact>::infinity();

/// Why a node, or the whole model, cannot be imported.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  throw Refusal(fmt::format(text, std::forward<Arguments>(arguments)...));
}

/// A vector with signed and checked positions, since most of them come from the file.
template <class T>
struct Sequence : std::vector<T> {
  using Base = std::vector<T>;
  using Base::Base;

  static Sequence filled(Index count, const T& item) {
    return Sequence(static_cast<std::size_t>(count), item);
  }

  [[nodiscard]] Index count() const { return std::ssize(*this); }
  T& operator[](Index position) { return this->data()[checked(position)]; }
  const T& operator[](Index position) const { return this->data()[checked(position)]; }

  /// The items in [first, last).
  [[nodiscard]] Sequence part(Index first, Index last) const {
    Sequence items;
    for (Index i = first; i < last; ++i) items.push_back((*this)[i]);
    return items;
  }
  [[nodiscard]] Sequence from(Index first) const { return part(first, count()); }

  [[nodiscard]] Sequence with(Index position, T item) const {
    Sequence items = *this;
    items[position] = std::move(item);
    return items;
  }

  /// With `middle` in place of the items in [first, last).
  [[nodiscard]] Sequence splice(Index first, Index last, const Sequence& middle) const {
    return part(0, first) + middle + from(last);
  }

  /// The position of the first such item, or else `count()`.
  [[nodiscard]] Index find(const T& item) const {
    return std::find(this->begin(), this->end(), item) - this->begin();
  }
  [[nodiscard]] bool contains(const T& item) const { return find(item) < count(); }

  template <class F>
  [[nodiscard]] auto map(const F& f) const {
    Sequence<std::decay_t<std::invoke_result_t<F, const T&>>> results;
    for (const T& item : *this) results.push_back(f(item));
    return results;
  }

  [[nodiscard]] Sequence at_each(const Sequence<Index>& positions) const {
    return positions.map([&](Index position) { return (*this)[position]; });
  }

  friend Sequence operator+(Sequence a, const Sequence& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
  }

 private:
  [[nodiscard]] Index checked(Index position) const {
    if (position >= 0 && position < count()) return position;
    refuse("an input's rank, or the length of a list, does not fit the op");
  }
};

using Ints = Sequence<Index>;
/// The parts of a module's name, such as "encoder", "layer" and "0".
using Path = Sequence<std::string>;

/// `first`, `first + 1` and so on, before `last`.
inline Ints counting(Index first, Index last) {
  Ints numbers;
  for (Index i = first; i < last; ++i) numbers.push_back(i);
  return numbers;
}

inline std::string listed(const auto& items) { return fmt::format("{}", fmt::join(items, ", ")); }

inline bool is_float(DataType dtype) {
  using enum DataType;
  return dtype == float32 || dtype == float64 || dtype == float16 || dtype == bfloat16;
}

inline bool is_unsigned(DataType dtype) {
  using enum DataType;
  return dtype == uint8 || dtype == uint16 || dtype == uint32 || dtype == uint64;
}

inline bool is_integer(DataType dtype) { return !is_float(dtype) && dtype != DataType::boolean; }

}  // namespace importer
