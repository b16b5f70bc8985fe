#pragma once

// Several maps as one pass. Their loops take turns on blocks that stay in the first-level cache, so
// what only passes between them never reaches memory, and every bit is what they give alone.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tfdsl/backend/api/map_loop.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/storage/layout.hpp"

namespace tfdsl::detail::plan {

/// As an `Epilogue`, its first place is the product's result.
struct Chain : Epilogue {
  static constexpr std::size_t most_places = 16;
  static constexpr std::size_t most_links = 12;

  struct Place {
    /// Null for a value that lives only within the chain.
    void* data = nullptr;
    /// Null unless it is an input that is broadcast.
    const Layout* view = nullptr;
    bool is_output = false;
  };

  /// A map with one output.
  struct Link {
    void (*loop)();
    const void* formulas;
    std::uint8_t output;
    std::uint8_t input_count;
    std::uint8_t inputs[max_map_inputs];
  };

  Index count;
  std::size_t place_count;
  std::size_t link_count;
  /// Whether every place is whole in memory.
  bool is_direct;

  /// They follow it, and the links follow them.
  [[nodiscard]] const Place* places() const { return reinterpret_cast<const Place*>(this + 1); }
  [[nodiscard]] const Link* links() const {
    return reinterpret_cast<const Link*>(places() + place_count);
  }
};

template <class C>
class ChainRun {
 public:
  /// A whole number of packets on every processor.
  static constexpr Index line = block_alignment / sizeof(C);

  static bool whole(void* job) {
    const auto& chain = *static_cast<const Chain*>(job);
    if (chain.count < 2 * cpu::parallel_grain) {
      run(chain, 0, chain.count);
    } else {
      cpu::parallel_for(chain.count, cpu::parallel_grain,
                        [&](Index begin, Index end) { run(chain, begin, end); });
    }
    return true;
  }

  /// For one link on whole lines of direct operands.
  static bool only_link(void* job) {
    const auto& chain = *static_cast<const Chain*>(job);
    const Chain::Link& link = *chain.links();
    apply(link, chain.count,
          [&](std::size_t place) { return static_cast<C*>(chain.places()[place].data); });
    return true;
  }

  static void after_product(const Epilogue& self, const void* first, Index count) {
    const auto& chain = static_cast<const Chain&>(self);
    const Index begin = static_cast<const C*>(first) - static_cast<const C*>(chain.places()->data);
    run(chain, begin, begin + count);
  }

 private:
  static constexpr Index block = 1536 / sizeof(C);

  template <class Where>
  [[gnu::always_inline]] static void apply(const Chain::Link& link, Index count,
                                           const Where& where) {
    const C* from[max_map_inputs];
    for (std::size_t i = 0; i < link.input_count; ++i) from[i] = where(link.inputs[i]);
    C* const to = where(link.output);
    reinterpret_cast<cpu::MapLoop<C>>(link.loop)(link.formulas, from, &to, count);
  }

  static void stage(const Chain::Place& place, Index first, Index count, C* to) {
    const auto* const data = static_cast<const C*>(place.data);
    if (place.view == nullptr) return void(std::copy_n(data + first, count, to));
    Cursor cursor(*place.view, first);
    for (Index part = 0; count > 0; cursor.advance(part), to += part, count -= part) {
      part = cursor.run(count);
      const C* const from = data + cursor.offset();
      place.view->strides.back() == 0 ? std::fill_n(to, part, *from) : std::copy_n(from, part, to);
    }
  }

  /// Where a block of `place` is: in its own memory, or else in `room`.
  static C* locate(const Chain::Place& place, Index first, Index count, bool is_later, C* room) {
    const bool is_tail = count < line;
    if (place.data == nullptr) return room;
    if (!is_tail && place.view == nullptr) return static_cast<C*>(place.data) + first;
    if (place.is_output) return room;
    if (is_tail) std::fill_n(room, line, C{1});
    // A single number fills the first block for all the others.
    const bool is_there = is_later && !is_tail && place.view->extents.rank == 1;
    if (!is_there) stage(place, first, count, room);
    return room;
  }

  static void run(const Chain& chain, Index begin, Index end) {
    alignas(block_alignment) C room[Chain::most_places][block];
    const Chain::Place* const places = chain.places();
    const Index most = chain.is_direct && chain.link_count == 1 ? end - begin : block;
    for (Index first = begin, count = 0; first < end; first += count) {
      count = std::min(most, end - first);
      const bool is_tail = count < line;
      if (!is_tail) count -= count % line;
      C* at[Chain::most_places];
      for (std::size_t i = 0; i < chain.place_count; ++i)
        at[i] = locate(places[i], first, count, first > begin, room[i]);
      for (std::size_t i = 0; i < chain.link_count; ++i)
        apply(chain.links()[i], is_tail ? line : count,
              [&](std::size_t place) { return at[place]; });
      for (std::size_t i = 0; is_tail && i < chain.place_count; ++i) {
        if (places[i].is_output)
          std::copy_n(room[i], count, static_cast<C*>(places[i].data) + first);
      }
    }
  }
};

}  // namespace tfdsl::detail::plan
