#pragma once

// The one hook that sees each op run. An op that runs inside another, or inside a gradient rule, is
// part of that one and is not seen.

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <utility>

#include "tfdsl/core/tape/op_attributes.hpp"
#include "tfdsl/platform/threads.hpp"
#include "tfdsl/storage/array.hpp"

namespace tfdsl::detail {

/// Some may be null, and some may be sizes without a buffer.
using Arrays = std::span<const Array* const>;

struct OpRun {
  const char* name;
  /// For a backward pass, the gradient of the op's result and then the values that were kept.
  Arrays inputs;
  bool is_backward = false;
  AttributeSource attributes = {};
};

/// Copies of an op's inputs, which keep it from writing over them.
[[gnu::cold]] PoolVector<Array> hold(const std::same_as<Arrays> auto& inputs) {
  PoolVector<Array> held;
  for (const Array* input : inputs) {
    if (input != nullptr && input->buffer) held.push_back(input->detached());
  }
  return held;
}

class Observer;

/// The newest of this thread. Visible, so that a scope sees the ops of every shared library.
[[gnu::visibility("default")]] inline constinit TFDSL_THREAD_LOCAL Observer* observers = nullptr;

/// Sees the ops of its thread for as long as it lives.
class Observer {
 public:
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;

 protected:
  Observer() : older_(std::exchange(observers, this)) {}
  ~Observer() {
    Observer** link = &observers;
    while (*link != nullptr && *link != this) link = &(*link)->older_;
    if (*link == this) *link = older_;
  }

 private:
  friend class Observation;

  friend void observe_read(const Array& array);
  friend void observe_hand_over(const char* method, const Array& array);
  friend bool are_steps_enough();
  friend bool is_composition_wanted(const AttributeSource& attributes);

  // A scope is usually const, so what these change is mutable.

  /// Whether a fused op is to run as the plain ops that it stands for.
  [[nodiscard]] virtual bool wants_composition(const AttributeSource& /*attributes*/) const {
    return false;
  }
  /// Whether it may be shown the steps of a compiled function, in place of its ops.
  [[nodiscard]] virtual bool takes_steps() const { return false; }
  /// Elements are read outside any op, as by `item()`.
  virtual void read(const Array& /*array*/) const {}
  /// A method of a tensor gives its elements to the program, as plain numbers.
  virtual void hand_over(const char* /*method*/, const Array& /*array*/) const {}
  /// The op may write over an input, unless an observer holds a copy of it.
  virtual void before(const OpRun& op) const = 0;
  virtual void after(const OpRun& op, Arrays outputs) const = 0;

  mutable Observer* older_;
};

[[gnu::cold, gnu::noinline]] inline void observe_read(const Array& array) {
  for (const Observer* each = observers; each != nullptr; each = each->older_) each->read(array);
}

[[gnu::cold, gnu::noinline]] inline void observe_hand_over(const char* method, const Array& array) {
  for (const Observer* each = observers; each != nullptr; each = each->older_) {
    each->hand_over(method, array);
  }
}

[[gnu::cold, gnu::noinline]] inline bool is_composition_wanted(const AttributeSource& attributes) {
  const Observer* each = observers;
  while (each != nullptr && !each->wants_composition(attributes)) each = each->older_;
  return each != nullptr;
}

[[gnu::cold, gnu::noinline]] inline bool are_steps_enough() {
  const Observer* each = observers;
  while (each != nullptr && each->takes_steps()) each = each->older_;
  return each == nullptr;
}

/// Spans the run of one op. `observed` is the way to make one.
class Observation {
 public:
  Observation(const Observation&) = delete;
  Observation& operator=(const Observation&) = delete;
  ~Observation() {
    if (suspended_ != nullptr) observers = suspended_;
  }

 private:
  template <class Body>
  friend auto observed(const OpRun& op, const Body& body);

  explicit Observation(const OpRun& op) : op_(op), suspended_(observers) {
    if (suspended_ != nullptr) begin();
  }

  [[gnu::cold, gnu::noinline]] void begin() const {
    for (Observer* each = suspended_; each != nullptr; each = each->older_) each->before(op_);
    observers = nullptr;
  }

  [[gnu::cold, gnu::noinline]] void end(Arrays outputs) const {
    for (Observer* each = suspended_; each != nullptr; each = each->older_) {
      each->after(op_, outputs);
    }
  }

  void end(const Array& output) const {
    const Array* const outputs[] = {&output};
    end(outputs);
  }

  template <std::size_t Count>
  void end(const std::array<Array, Count>& results) const {
    const Array* outputs[Count];
    for (std::size_t i = 0; i < Count; ++i) outputs[i] = &results[i];
    end(outputs);
  }

  const OpRun& op_;
  Observer* suspended_;
};

/// `body()`, which observers see as the one op `op`. It returns the op's outputs: an array,
/// several, or pointers to them. An observer may throw on seeing those, so a write in place returns
/// none.
template <class Body>
[[gnu::always_inline]] inline auto observed(const OpRun& op, const Body& body) {
  const Observation observation(op);
  auto outputs = body();
  if (observation.suspended_ != nullptr) observation.end(outputs);
  return outputs;
}

}  // namespace tfdsl::detail
