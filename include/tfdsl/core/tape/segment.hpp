#pragma once

// What a tape must know of `recompute`, whose work is in autodiff/recompute.hpp.

#include <cstdint>
#include <span>

#include "tfdsl/core/tape/entry.hpp"
#include "tfdsl/core/tape/observer.hpp"
#include "tfdsl/core/tape/op_trace.hpp"
#include "tfdsl/platform/threads.hpp"

namespace tfdsl::detail {

class Tape;

/// The ops that one call of `recompute` records.
struct Segment {
  const Segment* outer;
  /// No other of its thread has it.
  std::uint64_t number;
  /// Takes from an entry, just recorded, the values that can be computed again.
  void (*thin)(const Tape& tape, Entry& entry, const Array& output, Arrays inputs);
  /// Gives them back to all the entries of a segment, of which this is the last.
  void (*restore)(Entry& last);
};

/// The innermost of this thread. Visible, so that it holds for the ops of every shared library.
[[gnu::visibility("default")]] inline constinit TFDSL_THREAD_LOCAL const Segment* segments =
    nullptr;

/// What an entry has besides, until its segment is restored.
struct alignas(8) Redo {
  std::uint64_t segment;
  void (*restore)(Entry& last);
  /// Null if the op cannot run again, and so its result is kept.
  Forward forward;
  Keeps keeps;
  /// While it is restored: the later ops that have yet to take its result.
  std::size_t readers = 0;
};

}  // namespace tfdsl::detail
