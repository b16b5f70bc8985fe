#pragma once

// What an op must know of `vmap`, whose work is in autodiff/batching/. The function runs once, on
// the first sample, and its ops are noted. Then they run again on all the samples at once.

#include <cstddef>
#include <span>
#include <utility>

#include "tfdsl/core/tape/observer.hpp"
#include "tfdsl/platform/threads.hpp"
#include "tfdsl/storage/array.hpp"
#include "tfdsl/storage/layout.hpp"
#include "tfdsl/storage/recorder.hpp"

namespace tfdsl::detail {

/// The inputs of an op that is to run on all samples. An op's `bool to_batch(Batch&)` changes them
/// and its own attributes, so that it gives the samples' results one after another. If it lacks
/// that, or says false before it has changed an input, it runs once for each sample.
class Batch {
 public:
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  [[nodiscard]] Index size() const { return size_; }

  /// Whether the input exists, and has the samples along its first axis.
  [[nodiscard]] virtual bool has(std::size_t input) const = 0;
  /// The sizes of an input for one sample.
  [[nodiscard]] virtual Extents sample(std::size_t input) const = 0;
  virtual void reshape(std::size_t input, const Extents& to) = 0;
  /// Gives that axis to those of the first `count` inputs that lack it, unless one is so large that
  /// a loop is cheaper. It says which.
  virtual bool stretch(std::size_t count = ~std::size_t{0}) = 0;
  /// For operands that broadcast.
  virtual void align(int least_rank = 0) = 0;

  [[nodiscard]] Extents of(const Extents& one) const { return one.splice(0, 0, extents_of(size_)); }

  /// The same view of each sample, which has the sizes `whole`.
  [[nodiscard]] Layout of(const Layout& view, const Extents& whole) const {
    return {of(view.extents), view.strides.splice(0, 0, extents_of(whole.count())), view.offset};
  }

  /// For an op whose first axis is a batch already.
  void merge_first_axes(std::size_t input) {
    const Extents own = sample(input);
    reshape(input, own.with(0, size_ * own[0]));
  }

 protected:
  explicit Batch(Index size) : size_(size) {}
  ~Batch() = default;

 private:
  Index size_;
};

/// Runs an op again, as an op, on inputs that it uses up. A number in a formula is an input with no
/// buffer. With a `batch` it may decline, and says whether it ran.
using Forward = bool (*)(const void* op, std::span<Array> inputs, Array* outputs, Batch* batch);

struct TracedOp {
  /// Plain bytes.
  const void* op;
  std::size_t bytes;
  /// Null if it cannot run again.
  Forward forward;
  /// Whether each sample has a result of its own even for the same inputs.
  bool is_random = false;
};

class OpTrace {
 public:
  OpTrace(const OpTrace&) = delete;
  OpTrace& operator=(const OpTrace&) = delete;

  /// Between these two, the op may read its inputs.
  virtual void enter(Arrays inputs) = 0;
  virtual void leave() noexcept = 0;
  virtual void note(const TracedOp& op, Arrays inputs, std::span<Array> outputs) = 0;
  /// The function will be called for each sample instead, by every `vmap` that is open.
  virtual void give_up() = 0;

 protected:
  OpTrace() = default;
  ~OpTrace() = default;
};

/// The innermost of this thread; null within an op. Visible, so that it holds for shared libraries.
[[gnu::visibility("default")]] inline constinit TFDSL_THREAD_LOCAL OpTrace* open_trace = nullptr;

/// Whether nothing follows this thread's ops or kernels.
inline bool is_unwatched() {
  return observers == nullptr && open_trace == nullptr && active_recorder == nullptr;
}

/// Spans the run of one op.
class Tracing {
 public:
  explicit Tracing(Arrays inputs) : trace_(open_trace) {
    if (trace_ != nullptr) [[unlikely]]
      trace_->enter(inputs);
  }
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;
  ~Tracing() {
    if (trace_ != nullptr) [[unlikely]]
      trace_->leave();
  }

  explicit operator bool() const { return trace_ != nullptr; }

  /// Only if a trace is open.
  [[gnu::cold]] void end(const TracedOp& op, Arrays inputs, std::span<Array> outputs) {
    trace_->note(op, inputs, outputs);
    std::exchange(trace_, nullptr)->leave();
  }

 private:
  OpTrace* trace_;
};

/// For a value that is about to be kept outside the function.
inline void let_escape(const Array& array) {
  if (array.buffer && array.buffer->is_sample) static_cast<void>(array.bytes());
}

}  // namespace tfdsl::detail
