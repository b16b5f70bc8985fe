#pragma once

// The driver that all formulas share. It stages what is not ready for a formula's loop in blocks
// that stay in the first-level cache.

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/maps/copy.hpp"
#include "tfdsl/backend/cpu/maps/packet_loop.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/platform/float_mode.hpp"
#include "tfdsl/platform/processor.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// How the driver reads or writes one dtype.
template <class C>
struct Conversion {
  bool needed;
  void (*read)(const void* from, Cursor& cursor, Index count, C* to);
  void (*write)(const C* from, Index first, Index count, void* to);
};

template <class C, class T>
void read_as(const void* from, Cursor& cursor, Index count, C* to) {
  read_part(static_cast<const T*>(from), cursor, count, to);
}

template <class C, class T>
void write_as(const C* from, Index first, Index count, void* to) {
  copy_run(from, static_cast<T*>(to) + first, count);
}

/// Hands out an input, as broadcast and converted, one block after another.
template <class C>
class MapSource {
 public:
  /// `room` holds one and a half blocks.
  MapSource(const MapInput& input, const Conversion<C>& conversion, const Extents& extents,
            Index begin, Index end, Index block, C* room)
      : staged_(room),
        data_(input.data),
        conversion_(conversion),
        layout_(collapse(broadcast_layout(*input.extents, extents))),
        cursor_(layout_, begin) {
    const Index period = layout_.extents.count(1, layout_.extents.rank);
    if (layout_.strides[0] != 0 || period > block / 2 || end - begin < block + period) return;
    // An input that soon repeats itself is staged once.
    period_ = period;
    conversion_.read(data_, cursor_, block + period, staged_);
  }

  /// The next `count` elements, with something harmless after them up to `padded`.
  const C* next(Index count, Index padded) {
    if (period_ > 0) return staged_ + std::exchange(phase_, (phase_ + count) % period_);
    const Index offset = cursor_.offset();
    if (padded == count && cursor_.run(count) == count) {
      const bool is_constant = layout_.strides.back() == 0;
      if (is_constant ? std::exchange(constant_, offset) == offset : !conversion_.needed) {
        cursor_.advance(count);
        return is_constant ? staged_ : static_cast<const C*>(data_) + offset;
      }
    } else {
      constant_ = -1;
      if (padded > count) store(staged_ + padded - lane_count<C>, splat(C{1}));
    }
    conversion_.read(data_, cursor_, count, staged_);
    return staged_;
  }

 private:
  C* staged_;
  const void* data_;
  const Conversion<C>& conversion_;
  Layout layout_;
  Cursor cursor_;
  Index period_ = 0;
  Index phase_ = 0;
  /// The offset of the element that fills the staged block, if one does.
  Index constant_ = -1;
};

template <class C>
struct MapKernel {
  MapLoop<C> loop;
  std::span<const Conversion<C>> inputs;
  std::span<const Conversion<C>> outputs;
};

/// Raw memory, which is not initialised on every call.
template <class Item>
union Room {
  Room() {}  // NOLINT(modernize-use-equals-default): that would be deleted
  Item item;
};

/// Runs a loop on the elements [begin, end) of operands that need no staging. What is less than a
/// packet goes through the packet code too, whose last bit may differ from libm's.
template <class C>
[[gnu::always_inline]] inline void map_direct(MapLoop<C> loop, const void* formulas,
                                              std::span<const MapInput> inputs,
                                              std::span<void* const> outputs, Index begin,
                                              Index end) {
  const Index tail = (end - begin) % lane_count<C>;
  const C* from[max_map_inputs];
  C* to[max_map_outputs];
  const auto input_at = [&](std::size_t i, Index first) {
    return inputs[i].data == nullptr ? nullptr : static_cast<const C*>(inputs[i].data) + first;
  };
  if (end - begin > tail) {
    for (std::size_t i = 0; i < inputs.size(); ++i) from[i] = input_at(i, begin);
    for (std::size_t i = 0; i < outputs.size(); ++i) to[i] = static_cast<C*>(outputs[i]) + begin;
    loop(formulas, from, to, end - begin - tail);
  }
  if (tail == 0) return;
  alignas(block_alignment) Room<C[max_map_inputs + max_map_outputs][lane_count<C>]> room;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    from[i] = room.item[i];
    // A masked load would wait until the op before has stored the number.
    if (const C* const last = input_at(i, end - tail))
      store(room.item[i], tail == 1 ? splat(*last) : load_first(last, tail, C{1}));
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) to[i] = room.item[max_map_inputs + i];
  loop(formulas, from, to, lane_count<C>);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    C* const last = static_cast<C*>(outputs[i]) + end - tail;
    tail == 1 ? void(*last = *to[i]) : store_first(last, load(to[i]), tail);
  }
}

template <class C>
class MapDriver {
 public:
  MapDriver(const MapKernel<C>& kernel, const void* formulas, const Extents& extents,
            const MapInput* inputs, void* const* outputs, bool may_flush)
      : kernel_(kernel),
        formulas_(formulas),
        extents_(extents),
        count_(extents.count()),
        inputs_(inputs),
        outputs_(outputs),
        may_flush_(may_flush) {}

  void run() const {
    if (count_ < 2 * parallel_grain) return run_part(0, count_);
    parallel_for(count_, parallel_grain, [this](Index begin, Index end) { run_part(begin, end); });
  }

 private:
  using Source = MapSource<C>;
  /// Staging waits for the stores before it to reach memory, so blocks are as long as this allows.
  static constexpr Index staging_room = has_small_stack
                                            ? 16 * (3 * max_map_inputs + 2 * max_map_outputs)
                                            : Index{48} * 1024 / sizeof(C);

  [[nodiscard]] bool is_direct(std::size_t input) const {
    return inputs_[input].data == nullptr ||
           (!kernel_.inputs[input].needed && inputs_[input].extents->count() == count_);
  }

  [[nodiscard]] bool is_direct() const {
    for (std::size_t i = 0; i < kernel_.inputs.size(); ++i) {
      if (!is_direct(i)) return false;
    }
    return std::ranges::none_of(kernel_.outputs, &Conversion<C>::needed);
  }

  void run_part(Index begin, Index end) const {
    if (begin == end) return;
    const FloatModeScope mode(may_flush_ ? flush_subnormals : 0);
    if (!is_direct()) return run_staged(begin, end);
    map_direct(kernel_.loop, formulas_, {inputs_, kernel_.inputs.size()},
               {outputs_, kernel_.outputs.size()}, begin, end);
  }

  [[gnu::noinline]] void run_staged(Index begin, Index end) const {
    alignas(block_alignment) Room<C[staging_room]> room;
    const auto half_blocks =
        static_cast<Index>(3 * kernel_.inputs.size() + 2 * kernel_.outputs.size());
    const Index block = staging_room / half_blocks / 16 * 32;
    C* const results = room.item + std::ssize(kernel_.inputs) * block * 3 / 2;
    Room<Source> sources[max_map_inputs];
    const C* from[max_map_inputs]{};
    for (std::size_t i = 0; i < kernel_.inputs.size(); ++i) {
      if (inputs_[i].data == nullptr) continue;
      new (&sources[i].item) Source(inputs_[i], kernel_.inputs[i], extents_, begin, end, block,
                                    room.item + static_cast<Index>(i) * block * 3 / 2);
    }
    for (Index first = begin; first < end; first += block) {
      const Index count = std::min(block, end - first);
      const Index padded = round_up(count, lane_count<C>);
      for (std::size_t i = 0; i < kernel_.inputs.size(); ++i) {
        if (inputs_[i].data != nullptr) from[i] = sources[i].item.next(count, padded);
      }
      const auto is_staged = [&](std::size_t i) {
        return padded > count || kernel_.outputs[i].needed;
      };
      C* to[max_map_outputs];
      for (std::size_t i = 0; i < kernel_.outputs.size(); ++i) {
        to[i] = is_staged(i) ? results + static_cast<Index>(i) * block
                             : static_cast<C*>(outputs_[i]) + first;
      }
      kernel_.loop(formulas_, from, to, padded);
      for (std::size_t i = 0; i < kernel_.outputs.size(); ++i) {
        if (is_staged(i)) kernel_.outputs[i].write(to[i], first, count, outputs_[i]);
      }
    }
  }

  const MapKernel<C>& kernel_;
  const void* formulas_;
  const Extents& extents_;
  Index count_;
  const MapInput* inputs_;
  void* const* outputs_;
  bool may_flush_;
};

template <class C>
[[gnu::noinline]] void drive_map(const MapKernel<C>& kernel, const void* formulas,
                                 const Extents& extents, const MapInput* inputs,
                                 void* const* outputs, bool may_flush) {
  MapDriver<C>(kernel, formulas, extents, inputs, outputs, may_flush).run();
}

/// For operands that all have the dtype `C`. It spares them the driver, if they need neither
/// threads nor broadcasting, and says whether that was so.
template <class C, std::size_t Inputs = std::dynamic_extent,
          std::size_t Outputs = std::dynamic_extent>
[[gnu::noinline]] bool map_small(MapLoop<C> loop, const void* formulas, const Extents& extents,
                                 std::span<const MapInput, Inputs> inputs,
                                 std::span<void* const, Outputs> outputs) {
  const Index count = extents.count();
  for (const MapInput& input : inputs) {
    if (input.data != nullptr && input.extents != &extents && input.extents->count() != count)
      return false;
  }
  if (count >= parallel_grain) return false;
  map_direct<C>(loop, formulas, inputs, outputs, 0, count);
  return true;
}

template <class C, class... Ins, class... Outs, class Program>
void map_plain(const Map<C, Pack<Ins...>, Pack<Outs...>, Program>& job) {
  static constexpr Conversion<C> inputs[] = {{!std::is_same_v<C, Ins>, read_as<C, Ins>, {}}...};
  static constexpr Conversion<C> outputs[] = {{!std::is_same_v<C, Outs>, {}, write_as<C, Outs>}...};
  static constexpr MapKernel<C> kernel{loop_of<C, Program>, inputs, outputs};
  if constexpr (Vectorised<C> && (std::is_same_v<Ins, C> && ...) &&
                (std::is_same_v<Outs, C> && ...)) {
    if (!job.may_flush &&
        map_small(kernel.loop, &job.program, job.extents,
                  std::span<const MapInput, sizeof...(Ins)>(job.inputs, sizeof...(Ins)),
                  std::span<void* const, sizeof...(Outs)>(job.outputs, sizeof...(Outs))))
      return;
  }
  drive_map(kernel, &job.program, job.extents, job.inputs, job.outputs, job.may_flush);
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

template <class C, class Program>
cpu::MapLoop<C> map_loop(On<Cpu> /*device*/) {
  return cpu::loop_of<C, Program>;
}

template <class C, class InputTypes, class OutputTypes, class Program>
void map(On<Cpu> /*device*/, const Map<C, InputTypes, OutputTypes, Program>& job) {
  if constexpr (is_object<C>) {
    cpu::map_objects(job);
  } else {
    cpu::map_plain(job);
  }
}

}  // namespace tfdsl::detail
