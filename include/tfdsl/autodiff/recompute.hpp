#pragma once

// The ops of the function are recorded as usual. Only the values that they pass to each other are
// dropped, and the tape runs the ops again from its own copies of them. So none of the program's
// code runs twice.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "tfdsl/core/tape/tape.hpp"

namespace tfdsl {
namespace detail {

[[gnu::visibility("default")]] inline constinit TFDSL_THREAD_LOCAL std::uint64_t segment_count = 0;

/// A segment, for as long as it lives.
class Recomputing : Segment {
 public:
  Recomputing() : Segment{segments, ++segment_count, thin_entry, restore_segment} {
    segments = this;
  }
  Recomputing(const Recomputing&) = delete;
  Recomputing& operator=(const Recomputing&) = delete;
  ~Recomputing() { segments = outer; }

 private:
  /// Whether an op of the same segment will compute this input again.
  static bool is_redone(const Entry& entry, const Entry::Input& input) {
    const Redo* const source = input.source != nullptr ? input.source->redo : nullptr;
    return source != nullptr && source->segment == entry.redo->segment &&
           source->forward != nullptr;
  }

  static void thin_entry(const Tape& tape, Entry& entry, const Array& output, Arrays inputs) {
    Forward& forward = entry.redo->forward;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == nullptr || !inputs[i]->buffer) continue;
      const bool may_change = inputs[i]->buffer->is_borrowed && !entry.redo->keeps.input(i);
      if (is_redone(entry, entry.inputs()[i])) {
        entry.inputs()[i].saved.buffer = {};
      } else if (inputs[i]->buffer.get() == output.buffer.get() || may_change) {
        // The op may have written over that input, or its owner may.
        forward = nullptr;
      }
    }
    if (forward == nullptr) return;
    entry.output.buffer = {};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] != nullptr && !is_redone(entry, entry.inputs()[i]))
        entry.inputs()[i].saved = tape.held(*inputs[i]);
    }
  }

  static bool is_wanted(const Redo& redo) {
    return redo.forward != nullptr && (redo.readers > 0 || redo.keeps.output);
  }

  /// Whether the entry needs a value that was dropped, for its gradient or to run again.
  static bool takes(Entry& entry, std::size_t input, bool runs) {
    return is_redone(entry, entry.inputs()[input]) && (runs || entry.redo->keeps.input(input));
  }

  static void restore_segment(Entry& last) {
    PoolVector<Entry*> entries;
    const std::uint64_t number = last.redo->segment;
    for (Entry* own = &last; own != nullptr && own->redo != nullptr && own->redo->segment == number;
         own = own->previous) {
      entries.push_back(own);
      for (std::size_t i = 0; i < own->input_count; ++i) {
        if (takes(*own, i, is_wanted(*own->redo))) ++own->inputs()[i].source->redo->readers;
      }
    }
    observed({"recompute", {}}, [&] {
      for (std::size_t i = entries.size(); i-- > 0;) restore_entry(entries[i]);
      return Arrays{};
    });
    for (Entry* const own : entries) own->redo = nullptr;
  }

  /// A result waits in its entry's `output` until its last reader has taken it.
  static void restore_entry(Entry* entry) {
    const Redo& redo = *entry->redo;
    const bool runs = is_wanted(redo);
    PoolVector<Array> inputs(entry->input_count);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      Entry::Input& input = entry->inputs()[i];
      if (takes(*entry, i, runs)) {
        Entry& source = *input.source;
        input.saved.buffer = source.output.buffer;
        if (--source.redo->readers == 0 && !source.redo->keeps.output) source.output.buffer = {};
      }
      inputs[i].buffer = input.saved.buffer;
      input.extents.read(inputs[i].extents);
      if (!redo.keeps.input(i)) input.saved = {};
    }
    if (!runs) return;
    Array output;
    redo.forward(entry->rule.op, inputs, &output, nullptr);
    entry->output.buffer = std::move(output.buffer);
  }
};

}  // namespace detail

/// `f(xs...)`, with the same gradients, for less memory. A tape keeps the tensors that `f` takes
/// from outside, and computes the others again when its backward pass reaches them. `f` itself runs
/// once, so it may capture anything, draw random numbers and update a `State`.
template <class... Xs, std::invocable<Xs...> F>
decltype(auto) recompute(F&& f, Xs&&... xs) {
  const detail::Recomputing segment;
  return std::invoke(std::forward<F>(f), std::forward<Xs>(xs)...);
}

}  // namespace tfdsl
