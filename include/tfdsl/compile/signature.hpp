#pragma once

// All that a compiled function can learn from its arguments. The numbers in tensors and the states
// of generators are inputs of a recording. Whatever else there is must be the same for it to serve.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/core/model.hpp"
#include "tfdsl/storage/generator.hpp"

namespace tfdsl::detail::plan {

/// Its bytes are all of its value: a constant expression cannot make a pointer of bytes.
template <class X>
concept PlainBytes = std::is_trivially_copyable_v<X> && requires {
  typename std::bool_constant<(static_cast<void>(std::bit_cast<X>(std::array<char, sizeof(X)>{})),
                               true)>;
};

/// Walks any value. `Visitor` has `tensor(array, codes)`, `generator(g)`, `bytes(data, count)`, and
/// `opaque()` for a part that it cannot see into.
template <class Visitor>
class Parts {
 public:
  explicit Parts(Visitor& visitor) : visitor_(visitor) {}

  template <class X>
  [[gnu::always_inline]] void operator()(X& x) const {
    using Own = std::remove_const_t<X>;
    constexpr Kind kind = Tree<Own>::kind;
    if constexpr (is_tensor<Own>) {
      visitor_.tensor(Access::value(const_cast<Own&>(x)), codes<typename Own::shape_type>);
    } else if constexpr (std::is_same_v<X, Generator>) {
      visitor_.generator(x);
    } else if constexpr (kind == Kind::state) {
      if (&*x != &Access::value(x)) visitor_.opaque();
      (*this)(Access::value(x));
    } else if constexpr (kind == Kind::frozen) {
      (*this)(Access::value(x));
    } else if constexpr (kind == Kind::optional) {
      number(x.has_value());
      if (x.has_value()) (*this)(*x);
    } else if constexpr (kind == Kind::tuple) {
      [&]<std::size_t... Each>(std::index_sequence<Each...>) {
        using std::get;
        ((*this)(get<Each>(x)), ...);
      }(std::make_index_sequence<std::tuple_size_v<Own>>{});
    } else if constexpr (kind == Kind::structure) {
      members(x);
    } else if constexpr (std::is_same_v<Own, std::vector<bool>>) {
      number(x.size());
      for (const bool each : x) number(each);
    } else if constexpr (std::ranges::contiguous_range<X> && std::ranges::sized_range<X>) {
      number(std::ranges::size(x));
      for (auto& each : x) (*this)(each);
    } else if constexpr (PlainBytes<Own>) {
      if constexpr (!std::is_empty_v<Own>) visitor_.bytes(std::addressof(x), sizeof x);
    } else {
      visitor_.opaque();
    }
  }

 private:
  void number(std::size_t value) const { visitor_.bytes(&value, sizeof value); }

  template <class M>
  [[gnu::always_inline]] void members(M& model) const {
    using Own = std::remove_const_t<M>;
    const auto each_member = [&](const auto& f) {
      const auto of_all = [&](auto... member) { (f(model.*member), ...); };
      boost::hana::unpack(fields_of<Own>.pointers, of_all);
      boost::hana::unpack(skipped_of<Own>.pointers, of_all);
    };
    each_member(*this);
    constexpr auto size_of = []<class... Types, class... Owners>(Types Owners::*...) {
      return (std::size_t{0} + ... + sizeof(Types));
    };
    constexpr std::size_t named = boost::hana::unpack(fields_of<Own>.pointers, size_of) +
                                  boost::hana::unpack(skipped_of<Own>.pointers, size_of);
    // Only an aggregate has to name all its members.
    if constexpr (!std::is_aggregate_v<Own> && !std::is_empty_v<Own> && named != sizeof(Own)) {
      const auto* const first = reinterpret_cast<const std::byte*>(std::addressof(model));
      std::byte rest[sizeof(Own)];
      std::memcpy(rest, first, sizeof rest);
      each_member([&]<class Member>(const Member& member) {
        const auto offset = reinterpret_cast<const std::byte*>(std::addressof(member)) - first;
        if constexpr (!std::is_empty_v<Member>) std::memset(rest + offset, 0, sizeof member);
      });
      visitor_.bytes(rest, sizeof rest);
    }
  }

  Visitor& visitor_;
};

/// A list that is filled again for each call, and keeps its room.
template <class Item>
class Refilled {
 public:
  void clear() { size_ = 0; }

  [[gnu::always_inline]] void add(const Item& item) {
    if (size_ == room_) [[unlikely]]
      grow();
    items_[size_++] = item;
  }

  [[nodiscard]] std::span<const Item> all() const { return {items_.data(), size_}; }
  [[nodiscard]] std::size_t size() const { return size_; }
  const Item& operator[](std::size_t position) const { return items_[position]; }

 private:
  [[gnu::noinline]] void grow() {
    items_.resize(2 * room_ + 16);
    room_ = items_.size();
  }

  PoolVector<Item> items_;
  std::size_t size_ = 0;
  std::size_t room_ = 0;
};

class Signature {
 public:
  struct Argument {
    void* address;
    std::size_t bytes;
    /// Its words end here.
    std::size_t end;
    bool is_opaque;
  };

  /// A temporary and a constant of one type share a recording.
  template <class Result, class... Xs>
  void take(Xs&... given) {
    words.clear();
    leaves.clear();
    generators.clear();
    arguments.clear();
    obstacle = nullptr;
    const void* const addresses[] = {std::addressof(given)..., nullptr};
    std::uint64_t repeats = 0;
    for (std::size_t i = 0; i != sizeof...(Xs); ++i) {
      for (std::size_t k = 0; k != i; ++k) repeats = 3 * repeats + (addresses[i] == addresses[k]);
    }
    words.add(
        reinterpret_cast<std::uintptr_t>(&identity_of<Pack<Result, std::remove_const_t<Xs>...>>));
    words.add(repeats);
    (add_argument(given), ...);
  }

  /// Where the words of the first argument begin.
  static constexpr std::size_t first_word = 2;

  Refilled<std::uint64_t> words;
  Refilled<Array*> leaves;
  Refilled<Generator*> generators;
  Refilled<Argument> arguments;
  /// Why no recording can serve this call; or null.
  const char* obstacle = nullptr;

 private:
  friend Parts<Signature>;

  template <class X>
  [[gnu::always_inline]] void add_argument(X& argument) {
    is_opaque_ = false;
    const Parts<Signature> walk(*this);
    walk(argument);
    arguments.add({const_cast<std::remove_const_t<X>*>(std::addressof(argument)), sizeof argument,
                   words.size(), is_opaque_});
  }

  [[gnu::always_inline]] void tensor(Array& array, const Extents& dims) {
    leaves.add(&array);
#pragma GCC unroll 8
    for (int axis = 0; axis < dims.rank; ++axis) {
      if (!is_static_code(dims[axis])) words.add(static_cast<std::uint64_t>(array.extents[axis]));
    }
    if (!array.buffer || array.buffer->data == nullptr || array.node) [[unlikely]]
      unusual(array);
  }

  [[gnu::noinline]] void unusual(const Array& array) {
    if (is_tracked(array)) {
      obstacle = "an argument is being differentiated";
    } else if (array.buffer && array.buffer->is_packed) {
      // It never changes, so it is a constant of the recording, which keeps it alive.
      words.add(leaves.size());
      words.add(reinterpret_cast<std::uintptr_t>(array.buffer.get()));
    } else if (!array.buffer || array.is_deferred()) {
      obstacle = "an argument is a sparse gradient, or a tensor that is yet to be computed";
    }
  }

  void generator(Generator& own) { generators.add(&own); }

  [[gnu::always_inline]] void bytes(const void* data, std::size_t count) {
    for (std::size_t done = 0; done < count; done += sizeof(std::uint64_t)) {
      std::uint64_t word = 0;
      std::memcpy(&word, static_cast<const std::byte*>(data) + done,
                  std::min(sizeof word, count - done));
      words.add(word);
    }
  }

  void opaque() { is_opaque_ = true; }

  bool is_opaque_ = false;
};

/// `f(array)` for each tensor of a result. It says whether those are all that could differ between
/// two calls.
template <class Result, class F>
bool for_each_tensor(Result& result, F f) {
  struct Visitor {
    F& take;
    bool is_whole = true;

    void tensor(Array& array, const Extents& /*dims*/) { take(array); }
    void generator(Generator& /*own*/) { is_whole = false; }
    void bytes(const void* /*data*/, std::size_t /*count*/) {}
    void opaque() { is_whole = false; }
  } visitor{f};
  const Parts<Visitor> walk(visitor);
  walk(result);
  return visitor.is_whole;
}

}  // namespace tfdsl::detail::plan
