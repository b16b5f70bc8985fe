#pragma once

// A formula costs one small loop over whole packets of consecutive elements. Broadcasting, dtype
// conversion, tails and threads belong to a driver that all formulas share: it stages what is not
// ready for that loop in blocks that stay in the first-level cache.

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "tfdsl/backend/cpu/copy.hpp"
#include "tfdsl/backend/cpu/evaluate.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/backend/primitives.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

template <class C, std::size_t Count>
struct LoadArguments {
  const C* inputs[Count + 1];
  Index position;

  template <int Position>
  Lanes<C> operator()(formula::Argument<Position> /*argument*/) const {
    return load(inputs[Position] + position);
  }
};

template <class C, std::size_t Inputs, class Program, std::size_t... Output>
[[gnu::flatten]] void map_packets(const void* formulas, const C* const* inputs, C* const* outputs,
                                  Index count) {
  // Local copies, which the stores cannot alias, stay in registers.
  const Program program = *static_cast<const Program*>(formulas);
  C* const to[] = {outputs[Output]...};
  LoadArguments<C, Inputs> arguments{};
#pragma GCC unroll 16
  for (std::size_t input = 0; input != Inputs; ++input) arguments.inputs[input] = inputs[input];
  for (Index& i = arguments.position; i < count; i += lane_count<C>) {
    [&](const auto&... results) {
      (store(to[Output] + i, results), ...);
    }(evaluate<C>(boost::hana::at_c<Output>(program), arguments)...);
  }
}

/// How the driver reads or writes one dtype.
template <class C>
struct Conversion {
  bool needed;
  void (*read)(const void* from, const Layout& layout, Index first, Index count, C* to);
  void (*write)(const C* from, Index first, Index count, void* to);
};

template <class C, class T>
void read_as(const void* from, const Layout& layout, Index first, Index count, C* to) {
  read_part(static_cast<const T*>(from), layout, first, count, to);
}

template <class C, class T>
void write_as(const C* from, Index first, Index count, void* to) {
  copy_run(from, 1, static_cast<T*>(to) + first, 1, count);
}

template <class C>
struct MapKernel {
  void (*loop)(const void* formulas, const C* const* inputs, C* const* outputs, Index count);
  std::span<const Conversion<C>> inputs;
  std::span<const Conversion<C>> outputs;
};

template <class C>
class MapDriver {
 public:
  MapDriver(const MapKernel<C>& kernel, const void* formulas, const Extents& extents,
            const MapInput* inputs, void* const* outputs)
      : kernel_(kernel),
        formulas_(formulas),
        extents_(extents),
        count_(extents.count()),
        inputs_(inputs),
        outputs_(outputs) {}

  [[gnu::noinline]] void run() const {
    parallel_for(count_, parallel_grain, [this](Index begin, Index end) {
      const Index direct = is_direct() ? (end - begin) / lane_count<C> * lane_count<C> : 0;
      if (direct > 0) run_direct(begin, direct);
      if (begin + direct < end) run_staged(begin + direct, end);
    });
  }

 private:
  static constexpr Index block = 2048 / sizeof(C);

  /// Raw memory, where a `C[block]` of complex numbers would be zeroed on every call.
  union alignas(block_alignment) Block {
    Block() {}  // NOLINT(modernize-use-equals-default): that would be deleted
    C items[block];
  };
  union LazyLayout {
    LazyLayout() {}  // NOLINT(modernize-use-equals-default)
    Layout layout;
  };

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

  [[nodiscard]] const C* input_at(std::size_t input, Index first) const {
    return inputs_[input].data == nullptr ? nullptr
                                          : static_cast<const C*>(inputs_[input].data) + first;
  }

  void run_direct(Index first, Index count) const {
    const C* from[max_map_inputs];
    C* to[max_map_outputs];
    for (std::size_t i = 0; i < kernel_.inputs.size(); ++i) from[i] = input_at(i, first);
    for (std::size_t i = 0; i < kernel_.outputs.size(); ++i) {
      to[i] = static_cast<C*>(outputs_[i]) + first;
    }
    kernel_.loop(formulas_, from, to, count);
  }

  void run_staged(Index begin, Index end) const {
    LazyLayout layouts[max_map_inputs];
    for (std::size_t i = 0; i < kernel_.inputs.size(); ++i) {
      if (inputs_[i].data == nullptr) continue;
      new (&layouts[i].layout) Layout(collapse(broadcast_layout(*inputs_[i].extents, extents_)));
    }
    Block staged[max_map_inputs + max_map_outputs];
    for (Index first = begin; first < end; first += block) {
      run_block(first, std::min(block, end - first), first > begin, layouts, staged);
    }
  }

  void run_block(Index first, Index count, bool is_repeat, const LazyLayout* layouts,
                 Block* staged) const {
    // A tail is padded and goes through the packet code too, whose last bit may differ from libm's.
    const Index padded = round_up(count, lane_count<C>);
    const C* from[max_map_inputs];
    for (std::size_t i = 0; i < kernel_.inputs.size(); ++i) {
      if (inputs_[i].data == nullptr || (padded == count && is_direct(i))) {
        from[i] = input_at(i, first);
        continue;
      }
      from[i] = staged[i].items;
      if (is_repeat && inputs_[i].extents->count() == 1) continue;
      if (padded > count) store(staged[i].items + padded - lane_count<C>, splat(C{1}));
      kernel_.inputs[i].read(inputs_[i].data, layouts[i].layout, first, count, staged[i].items);
    }
    C* to[max_map_outputs];
    Block* const results = staged + max_map_inputs;
    for (std::size_t i = 0; i < kernel_.outputs.size(); ++i) {
      const bool is_staged = padded > count || kernel_.outputs[i].needed;
      to[i] = is_staged ? results[i].items : static_cast<C*>(outputs_[i]) + first;
    }
    kernel_.loop(formulas_, from, to, padded);
    for (std::size_t i = 0; i < kernel_.outputs.size(); ++i) {
      if (to[i] == results[i].items) kernel_.outputs[i].write(to[i], first, count, outputs_[i]);
    }
  }

  const MapKernel<C>& kernel_;
  const void* formulas_;
  const Extents& extents_;
  Index count_;
  const MapInput* inputs_;
  void* const* outputs_;
};

template <class C, class... Ins, class... Outs, class Program, std::size_t... Output>
void map_plain(const Map<C, Pack<Ins...>, Pack<Outs...>, Program>& job,
               std::index_sequence<Output...> /*outputs*/) {
  static constexpr Conversion<C> inputs[] = {{!std::is_same_v<C, Ins>, read_as<C, Ins>, {}}...};
  static constexpr Conversion<C> outputs[] = {{!std::is_same_v<C, Outs>, {}, write_as<C, Outs>}...};
  static constexpr MapKernel<C> kernel{map_packets<C, sizeof...(Ins), Program, Output...>, inputs,
                                       outputs};
  MapDriver<C>(kernel, &job.program, job.extents, job.inputs, job.outputs).run();
}

/// Strings and other objects are compared and selected one at a time, where they lie.
template <class C, class... Ins, class Out, class Program>
void map_objects(const Map<C, Pack<Ins...>, Pack<Out>, Program>& job) {
  const Index count = job.extents.count();
  Layout layouts[sizeof...(Ins)];
  for (std::size_t i = 0; i < sizeof...(Ins); ++i) {
    if (job.inputs[i].data == nullptr) continue;
    layouts[i] = collapse(broadcast_layout(*job.inputs[i].extents, job.extents));
  }
  for (Index i = 0; i < count; ++i) {
    const auto element = [&]<int Position>(formula::Argument<Position>) -> const auto& {
      const auto* items = static_cast<const At<Position, Ins...>*>(job.inputs[Position].data);
      return items[Cursor(layouts[Position], i).offset()];
    };
    static_cast<Out*>(job.outputs[0])[i] = evaluate<C>(boost::hana::at_c<0>(job.program), element);
  }
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

template <class C, class InputTypes, class... Outs, class Program>
void map(On<Cpu> /*device*/, const Map<C, InputTypes, Pack<Outs...>, Program>& job) {
  if constexpr (is_object<C>) {
    cpu::map_objects(job);
  } else {
    cpu::map_plain(job, std::index_sequence_for<Outs...>{});
  }
}

}  // namespace tfdsl::detail
