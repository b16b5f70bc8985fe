#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/storage/generator.hpp"

namespace tfdsl {
namespace detail {

/// An item, and the number that it had at its source. That keys its random numbers, wherever
/// shuffling and sharding move it.
template <class T>
struct Numbered {
  T value;
  std::uint64_t number;
};

/// What the stages so far have done.
struct Lineage {
  int random_maps = 0;
  int shuffles = 0;
  bool is_tracked = false;
  /// The key of the shuffles that were given none, if there are any. It is chosen when the first
  /// item is asked for: on the caller's thread, and when it is known whether `track` follows.
  std::shared_ptr<std::optional<Generator>> own_key = nullptr;

  [[nodiscard]] bool needs_key() const { return own_key && !*own_key; }
};

struct Piping;

}  // namespace detail

namespace data {

/// One lazy pass over items of the type `T`: an input range, and what every stage gives.
template <std::move_constructible T>
class Stream {
 public:
  /// It takes an item only when that is looked at, so a loop that stops takes none too many.
  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Stream& stream) : stream_(&stream) { ++*this; }

    T& operator*() const {
      auto& held = current();
      if (!held) detail::fail<ValueError>("Stream: there is no item past the end");
      return held->value;
    }
    Iterator& operator++() {
      stream_->state().current.reset();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !current(); }

   private:
    [[nodiscard]] auto& current() const {
      auto& held = stream_->state().current;
      if (auto item = held ? std::nullopt : stream_->pull()) held.emplace(*std::move(item));
      return held;
    }

    Stream* stream_;
  };

  /// The items that `produce()` gives, until it gives none.
  template <class Produce>
    requires std::same_as<std::invoke_result_t<Produce&>, std::optional<T>>
  explicit Stream(Produce produce)
      : Stream({}, [produce = std::move(produce), count = std::uint64_t{0}]() mutable -> Item {
          if (auto value = produce()) return detail::Numbered<T>{*std::move(value), count++};
          return std::nullopt;
        }) {}

  /// None at the end.
  std::optional<T> next() {
    if (auto item = pull()) return std::move(item->value);
    return std::nullopt;
  }

  /// A second loop goes on where the first stopped.
  Iterator begin() { return Iterator(*this); }
  /// The sentinel that an iterator equals once the stream has no more items.
  static std::default_sentinel_t end() { return {}; }

 private:
  friend struct detail::Piping;
  using Item = std::optional<detail::Numbered<T>>;

  struct State {
    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    virtual ~State() = default;
    virtual Item pull() = 0;

    Item current;
    bool has_ended = false;
  };

  template <class Pull>
  struct StateOf final : State {
    explicit StateOf(Pull given) : function(std::move(given)) {}
    Item pull() override { return function(); }
    Pull function;
  };

  template <class Pull>
  Stream(detail::Lineage lineage, Pull function)
      : state_(std::make_unique<StateOf<Pull>>(std::move(function))),
        lineage_(std::move(lineage)) {}

  [[nodiscard]] State& state() const {
    if (!state_) detail::fail<ValueError>("Stream: it was read after it was moved from");
    return *state_;
  }

  Item pull() {
    if (state().has_ended) return std::nullopt;
    if (lineage_.needs_key() && !lineage_.is_tracked)
      *lineage_.own_key = detail::split_default_generator();
    Item item = state_->pull();
    state_->has_ended = !item;
    return item;
  }

  std::unique_ptr<State> state_;
  detail::Lineage lineage_;
};

template <std::invocable Produce>
Stream(Produce) -> Stream<typename std::invoke_result_t<Produce&>::value_type>;

/// What stands right of a `|`: a function from one stream to another.
template <std::copy_constructible Apply>
class Stage {
 public:
  explicit Stage(Apply apply) : apply_(std::move(apply)) {}

  /// Applies the stage to a stream, which it takes over. A pipeline calls this through `|`.
  template <class T>
  auto operator()(Stream<T> input) const {
    return apply_(std::move(input));
  }

 private:
  Apply apply_;
};

}  // namespace data

namespace detail {

struct Piping {
  template <class T>
  static auto pull(data::Stream<T>& stream) {
    return stream.pull();
  }

  template <class T>
  static Lineage& lineage(data::Stream<T>& stream) {
    return stream.lineage_;
  }

  /// The stream whose items `step(input)` gives. `step` may keep state, and dies before `input`.
  template <class T, class Step>
  static auto after(data::Stream<T> input, Step step) {
    using Item = typename std::invoke_result_t<Step&, data::Stream<T>&>::value_type;
    struct Pull {
      data::Stream<T> input;
      Step step;
      auto operator()() { return step(input); }
    };
    const Lineage before = input.lineage_;
    return data::Stream<decltype(Item::value)>(before, Pull{std::move(input), std::move(step)});
  }

  /// It refers to a variable, and takes over a temporary.
  template <class Range>
  static auto stream_of(Range&& range) {
    using T = std::ranges::range_value_t<Range>;
    if constexpr (std::is_same_v<Range, data::Stream<T>>) {
      return std::forward<Range>(range);
    } else if constexpr (std::is_same_v<Range, data::Stream<T>&>) {
      return data::Stream<T>(range.lineage_, [&range] { return range.pull(); });
    } else {
      struct Reading {
        Range range;
        std::optional<std::ranges::iterator_t<Range>> at = std::nullopt;

        std::optional<T> operator()() {
          auto& next = at ? ++*at : at.emplace(std::ranges::begin(range));
          if (next == std::ranges::end(range)) return std::nullopt;
          return T(*next);
        }
      };
      return data::Stream<T>(Reading{std::forward<Range>(range)});
    }
  }
};

}  // namespace detail

namespace data {

/// Any range can begin a pipeline. A variable is referred to, and a temporary is taken over.
template <std::ranges::input_range Range, class Apply>
auto operator|(Range&& range, const Stage<Apply>& stage) {
  auto input = detail::Piping::stream_of(std::forward<Range>(range));
  if (detail::Piping::lineage(input).is_tracked) {
    detail::fail<ValueError>(
        "track: it must be the last stage, or it would count items that are not yet used");
  }
  return stage(std::move(input));
}

/// One stage that does both.
template <class First, class Second>
auto operator|(const Stage<First>& first, const Stage<Second>& second) {
  return Stage([first, second](auto input) { return std::move(input) | first | second; });
}

}  // namespace data
}  // namespace tfdsl
