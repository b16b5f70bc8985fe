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
#include <variant>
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

/// Walks any value. `Visitor` has `tensor(array, codes)`, `generator(g)`, `bytes(data, count)`,
/// `borrowed()` for a reference or a view, and `opaque()` for a part that it cannot see into. The
/// library's types give their other members by `tfdsl_settings()`, which unlike `TFDSL_SKIP` leaves
/// a derived class free to make fields of them.
template <class Visitor>
class Parts {
 public:
  explicit Parts(Visitor& visitor) : visitor_(visitor) {}

  template <class X>
  void operator()(X& x) const {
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
        if ((std::is_reference_v<std::tuple_element_t<Each, Own>> || ...)) visitor_.borrowed();
        ((*this)(get<Each>(x)), ...);
      }(std::make_index_sequence<std::tuple_size_v<Own>>{});
    } else if constexpr (kind == Kind::structure) {
      members(x);
    } else {
      other(x);
    }
  }

 private:
  /// What is no kind of model.
  template <class X>
  void other(X& x) const {
    using Own = std::remove_const_t<X>;
    if constexpr (requires { x.tfdsl_settings(); }) {
      each_setting(x, *this);
    } else if constexpr (is_instance<Own, std::variant>) {
      number(x.index());
      std::visit(*this, x);
    } else if constexpr (std::is_same_v<Own, std::vector<bool>>) {
      number(x.size());
      for (const bool each : x) number(each);
    } else if constexpr (std::ranges::contiguous_range<X> && std::ranges::sized_range<X>) {
      if (std::ranges::borrowed_range<Own>) visitor_.borrowed();
      number(std::ranges::size(x));
      for (auto& each : x) (*this)(each);
    } else if constexpr (PlainBytes<Own>) {
      if constexpr (!std::is_empty_v<Own>) visitor_.bytes(std::addressof(x), sizeof x);
    } else {
      visitor_.opaque();
    }
  }

  void number(std::size_t value) const { visitor_.bytes(&value, sizeof value); }

  template <class X>
  static void each_setting([[maybe_unused]] X& x, [[maybe_unused]] const auto& f) {
    if constexpr (requires { x.tfdsl_settings(); }) {
      std::apply([&](auto&... each) { (f(each), ...); }, x.tfdsl_settings());
    }
  }

  template <class M>
  static void each_member(M& model, const auto& f) {
    const auto of_all = [&](auto... member) { (f(model.*member), ...); };
    boost::hana::unpack(fields_of<std::remove_const_t<M>>.pointers, of_all);
    boost::hana::unpack(skipped_of<std::remove_const_t<M>>.pointers, of_all);
    each_setting(model, f);
  }

  /// Only an aggregate has to name all its members. Another class may hide one in what would be
  /// padding, or if there is more room, one that points elsewhere.
  template <class M>
  void members(M& model) const {
    each_member(model, *this);
    if constexpr (!std::is_aggregate_v<M> && !std::is_empty_v<M>) {
      std::size_t named = 0;
      std::size_t padded = 0;
      each_member(model, [&](const auto& member) {
        named += sizeof member;
        padded += round_up_bytes(sizeof member, alignof(M));
      });
      if (sizeof(M) >= padded + sizeof(void*)) return visitor_.opaque();
      if (sizeof(M) > named) unnamed_bytes(model);
    }
  }

  template <class M>
  void unnamed_bytes(const M& model) const {
    const auto* const first = reinterpret_cast<const std::byte*>(std::addressof(model));
    std::byte rest[sizeof(M)];
    std::memcpy(rest, first, sizeof rest);
    each_member(model, [&]<class Member>(const Member& member) {
      const auto offset = reinterpret_cast<const std::byte*>(std::addressof(member)) - first;
      if constexpr (!std::is_empty_v<Member>) std::memset(rest + offset, 0, sizeof member);
    });
    visitor_.bytes(rest, sizeof rest);
  }

  Visitor& visitor_;
};

/// A list that is filled again for each call, and keeps its room.
template <class Item>
class Refilled {
 public:
  Refilled() = default;
  Refilled(const Refilled&) = delete;
  Refilled& operator=(const Refilled&) = delete;
  ~Refilled() = default;

  void clear() { next_ = items_.data(); }

  void add(const Item& item) {
    if (next_ == std::to_address(items_.end())) [[unlikely]]
      grow();
    *next_++ = item;
  }

  [[nodiscard]] std::span<const Item> all() const { return {items_.data(), size()}; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(next_ - items_.data()); }
  const Item& operator[](std::size_t position) const { return items_[position]; }

 private:
  [[gnu::cold, gnu::noinline]] void grow() {
    const std::size_t count = size();
    items_.resize(2 * count + 16);
    next_ = items_.data() + count;
  }

  PoolVector<Item> items_;
  Item* next_ = nullptr;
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
  [[gnu::flatten]] void take(Xs&... given) {
    words.clear();
    leaves.clear();
    generators.clear();
    arguments.clear();
    obstacle = nullptr;
    const std::uintptr_t starts[] = {reinterpret_cast<std::uintptr_t>(std::addressof(given))..., 0};
    constexpr std::size_t sizes[] = {sizeof(Xs)..., 0};
    std::uint64_t repeats = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i != sizeof...(Xs); ++i) {
#pragma GCC unroll 8
      for (std::size_t k = 0; k != sizeof...(Xs); ++k) {
        const std::uint64_t offset = starts[i] - starts[k];
        repeats = 1'000'003 * repeats + (i != k && offset < sizes[k] ? offset + 1 : 0);
      }
    }
    words.add(
        reinterpret_cast<std::uintptr_t>(&identity_of<Pack<Result, std::remove_const_t<Xs>...>>));
    words.add(repeats);
    (add_argument(given), ...);
  }

  /// Whether one argument is another, or a member of it.
  [[nodiscard]] bool has_repeats() const { return words[1] != 0; }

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
  void add_argument(X& argument) {
    is_opaque_ = false;
    const Parts<Signature> walk(*this);
    walk(argument);
    arguments.add(
        {static_cast<void*>(const_cast<std::remove_const_t<X>*>(std::addressof(argument))),
         sizeof argument, words.size(), is_opaque_});
  }

  void tensor(Array& array, const Extents& dims) {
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

  void bytes(const void* data, std::size_t count) {
    for (std::size_t done = 0; done < count; done += sizeof(std::uint64_t)) {
      std::uint64_t word = 0;
      std::memcpy(&word, static_cast<const std::byte*>(data) + done,
                  std::min(sizeof word, count - done));
      words.add(word);
    }
  }

  void borrowed() const {}
  void opaque() { is_opaque_ = true; }

  bool is_opaque_ = false;
};

template <class F>
struct TensorVisitor {
  F& take;
  bool is_whole = true;

  void tensor(auto& value, const Extents& /*dims*/) { take(value); }
  void generator(Generator& /*own*/) { is_whole = false; }
  void bytes(const void* /*data*/, std::size_t /*count*/) {}
  void borrowed() { is_whole = false; }
  void opaque() { is_whole = false; }
};

/// `f(value)` for each tensor in `whole`. It says whether all the rest is plain values.
template <class Whole, class F>
bool for_each_tensor(Whole& whole, F f) {
  TensorVisitor<F> visitor{f};
  const Parts<TensorVisitor<F>> walk(visitor);
  walk(whole);
  return visitor.is_whole;
}

}  // namespace tfdsl::detail::plan
