#pragma once

// Stages of a pipeline: `records | shard(2, 0) | shuffle(1000, key) | batch(32) | map(parse)`.
//
// A random stage takes a generator by value, as its key, such as `Generator(seed).fold_in(epoch)`.
// Several stages may be given the same key, and still draw different numbers.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/data/position.hpp"
#include "tfdsl/data/stream.hpp"
#include "tfdsl/storage/generator.hpp"

namespace tfdsl {
namespace detail {

/// Counting the stages of each kind apart keeps a shuffle from changing what a map draws.
inline Generator key_of_stage(const Generator& key, int kind, int& earlier) {
  return key.fold_in(kind).fold_in(earlier++);
}

/// The item is the stage's own, so `f` may take it in any way.
template <class F, class T, class... Rest>
auto call_on(F& f, T& item, Rest&... rest) {
  if constexpr (std::is_invocable_v<F&, T, Rest&...>) {
    return std::invoke(f, std::move(item), rest...);
  } else {
    return std::invoke(f, item, rest...);
  }
}

/// The stream of `f(value, number)`.
template <class T, class F>
auto map_items(data::Stream<T> input, F f) {
  using U = std::remove_cvref_t<std::invoke_result_t<F&, T, std::uint64_t>>;
  return Piping::after(
      std::move(input), [f = std::move(f)](auto& from) mutable -> std::optional<Numbered<U>> {
        if (auto item = Piping::pull(from)) {
          return Numbered<U>{f(std::move(item->value), item->number), item->number};
        }
        return std::nullopt;
      });
}

/// `key()` is asked for with the first item.
template <class T, class Key>
auto shuffled(data::Stream<T> input, Index buffer_size, const Key& key) {
  auto step = [buffer_size, key, earlier = Piping::lineage(input).shuffles++,
               generator = std::optional<Generator>(), buffer = std::vector<Numbered<T>>()](
                  auto& from) mutable -> std::optional<Numbered<T>> {
    if (!generator) generator = key_of_stage(key(), 1, earlier);
    while (std::ssize(buffer) < buffer_size) {
      auto item = Piping::pull(from);
      if (!item) break;
      buffer.push_back(*std::move(item));
    }
    if (buffer.empty()) return std::nullopt;
    std::swap(buffer.back(), buffer[Draw::below(*generator, buffer.size())]);
    Numbered<T> drawn = std::move(buffer.back());
    buffer.pop_back();
    return drawn;
  };
  return Piping::after(std::move(input), std::move(step));
}

/// From the default generator's seed, however far that has advanced, and without advancing it.
inline Generator key_of_epoch(Index epoch) {
  Generator seed = default_generator.get();
  // A place that it never reaches keeps these apart from a user's `Generator(seed).fold_in(epoch)`.
  Draw::state(seed).position = UINT64_MAX;
  return seed.fold_in(epoch);
}

}  // namespace detail

namespace data {

/// What becomes of a last batch that is short.
enum class Remainder {
  keep,  ///< It is given like the others.
  drop,  ///< It is left out.
};

/// `f(item)` for each item.
template <std::copy_constructible F>
auto map(F f) {
  return Stage{[f = std::move(f)]<class T>(Stream<T> input) {
    return detail::map_items(std::move(input),
                             [own = f](T&& item, std::uint64_t /*number*/) mutable {
                               return detail::call_on(own, item);
                             });
  }};
}

/// `f(item, generator)` for each item. The generator depends only on `key` and on the item's
/// position at the source, not on the order, the shard or the thread. A batch has its first item's.
template <std::copy_constructible F>
auto map(F f, Generator key) {
  return Stage{[f = std::move(f), key]<class T>(Stream<T> input) {
    const Generator stage =
        detail::key_of_stage(key, 0, detail::Piping::lineage(input).random_maps);
    return detail::map_items(std::move(input),
                             [own = f, stage](T&& item, std::uint64_t number) mutable {
                               Generator generator = stage.fold_in(number);
                               return detail::call_on(own, item, generator);
                             });
  }};
}

/// The items for which `keep(item)` holds.
template <std::copy_constructible F>
auto filter(F keep) {
  return Stage{[keep = std::move(keep)]<class T>(Stream<T> input) {
    using detail::Piping;
    return Piping::after(std::move(input), [own = keep](auto& from) mutable {
      while (true) {
        auto item = Piping::pull(from);
        if (!item || std::invoke(own, std::as_const(item->value))) return item;
      }
    });
  }};
}

/// The first `count` items.
inline auto take(Index count) {
  if (count < 0) detail::fail<ValueError>("take: the count is negative: {}", count);
  return Stage{[count]<class T>(Stream<T> input) {
    using detail::Piping;
    return Piping::after(std::move(input), [left = count](auto& from) mutable {
      return left-- > 0 ? Piping::pull(from) : std::nullopt;
    });
  }};
}

/// The items of the range `f(item)` for each item in turn, such as the records of several files.
template <std::copy_constructible F>
auto flat_map(F f) {
  return Stage{[f = std::move(f)]<class T>(Stream<T> input) {
    using namespace detail;
    using Inner = decltype(Piping::stream_of(std::declval<F&>()(std::declval<T&>())));
    using Item = decltype(Piping::pull(std::declval<Inner&>()));
    // The range may refer to the item, which therefore stays.
    auto step = [own = f, outer = std::optional<Numbered<T>>(),
                 inner = std::optional<Inner>()](auto& from) mutable -> Item {
      while (true) {
        if (Item item = inner ? Piping::pull(*inner) : Item(); item && outer) {
          item->number = philox(0, {outer->number, item->number})[0];
          return item;
        }
        inner.reset();
        auto next = Piping::pull(from);
        if (!next) return std::nullopt;
        inner.emplace(Piping::stream_of(own(outer.emplace(*std::move(next)).value)));
      }
    };
    return Piping::after(std::move(input), std::move(step));
  }};
}

/// Every `count`th item, from the one at `index`.
inline auto shard(Index count, Index index) {
  detail::check_positive("shard", "count", count);
  if (index < 0 || index >= count) {
    detail::fail<ValueError>("shard: the index {} is outside [0, {})", index, count);
  }
  return Stage{[=]<class T>(Stream<T> input) {
    using detail::Piping;
    return Piping::after(std::move(input), [count, ahead = index](auto& from) mutable {
      while (ahead > 0 && Piping::pull(from)) --ahead;
      ahead = count - 1;
      return Piping::pull(from);
    });
  }};
}

/// Draws each item from a buffer of `buffer_size`, which is refilled. One that holds them all gives
/// every order the same chance.
inline auto shuffle(Index buffer_size, Generator key) {
  detail::check_positive("shuffle", "buffer size", buffer_size);
  return Stage{[=]<std::movable T>(Stream<T> input) {
    return detail::shuffled(std::move(input), buffer_size, [key] { return key; });
  }};
}

/// A new order in each pass, from the default generator. Before a `track` it depends only on the
/// seed and the epoch, so that a resumed run goes on in the same order.
inline auto shuffle(Index buffer_size) {
  detail::check_positive("shuffle", "buffer size", buffer_size);
  return Stage{[=]<std::movable T>(Stream<T> input) {
    auto& key = detail::Piping::lineage(input).own_key;
    if (!key || *key) key = std::make_shared<std::optional<Generator>>();
    const auto chosen = [key] { return key->value_or(Generator()); };
    return detail::shuffled(std::move(input), buffer_size, chosen);
  }};
}

/// A `std::vector` of each `size` items.
inline auto batch(Index size, Remainder remainder = Remainder::keep) {
  detail::check_positive("batch", "size", size);
  return Stage{[=]<class T>(Stream<T> input) {
    using namespace detail;
    return Piping::after(std::move(input),
                         [=](auto& from) -> std::optional<Numbered<std::vector<T>>> {
                           Numbered<std::vector<T>> group{{}, 0};
                           while (std::ssize(group.value) < size) {
                             auto item = Piping::pull(from);
                             if (!item && (group.value.empty() || remainder == Remainder::drop)) {
                               return std::nullopt;
                             }
                             if (!item) break;
                             if (group.value.empty()) group.number = item->number;
                             group.value.push_back(std::move(item->value));
                           }
                           return group;
                         });
  }};
}

/// The last stage of one epoch's pipeline. It passes over the first `position.step` items, and
/// counts each further one as it hands it out; at the end it moves `position` to the next epoch. So
/// a run that saves `position` after it has used an item resumes with the one after.
inline auto track(Position& position) {
  return Stage{[&position]<class T>(Stream<T> input) {
    using namespace detail;
    Piping::lineage(input).is_tracked = true;
    return Piping::after(std::move(input), [&position, passed = Index{0}](auto& from) mutable {
      if (Lineage& lineage = Piping::lineage(from); lineage.needs_key()) {
        *lineage.own_key = key_of_epoch(position.epoch);
      }
      for (; passed < position.step; ++passed) {
        if (Piping::pull(from)) continue;
        fail<ValueError>("track: the position is at step {}, but the epoch has only {}",
                         position.step, passed);
      }
      auto item = Piping::pull(from);
      position = item ? Position{position.epoch, ++passed} : Position{position.epoch + 1, 0};
      return item;
    });
  }};
}

}  // namespace data
}  // namespace tfdsl
