#pragma once

// How a tensor knows the tapes that track it.

#include <atomic>
#include <cstddef>
#include <new>

#include "tfdsl/platform/threads.hpp"
#include "tfdsl/storage/array.hpp"
#include "tfdsl/storage/shared.hpp"

namespace tfdsl::detail {

class Tape;
struct Entry;
struct VectorSpace;

/// Leads to a tape, and outlives it while a tensor needs to learn that it has ended. While the tape
/// lives, its own thread counts the nodes without a locked instruction.
class TapeHandle {
 public:
  static TapeHandle* open(Tape* tape) {
    return new (pool_allocate(sizeof(TapeHandle))) TapeHandle(tape);
  }

  /// Null once it has ended.
  [[nodiscard]] Tape* tape() const { return tape_.load(std::memory_order_acquire); }
  [[nodiscard]] bool is_on_this_thread() const { return home_.is_this(); }

  void add_node() { ++nodes_; }

  void drop_node() noexcept {
    if (is_on_this_thread() && tape() != nullptr) {
      --nodes_;
    } else {
      settle(-1);
    }
  }

  void close() noexcept {
    tape_.store(nullptr, std::memory_order_release);
    settle(nodes_);
  }

 private:
  explicit TapeHandle(Tape* tape) : tape_(tape) {}

  [[gnu::noinline]] void settle(std::ptrdiff_t change) noexcept {
    if (balance_.fetch_add(change, std::memory_order_acq_rel) + change == 0)
      pool_free(this, sizeof(TapeHandle));
  }

  std::atomic<Tape*> tape_;
  HomeThread home_;
  std::ptrdiff_t nodes_ = 0;
  /// The nodes that are left, once `close` has added its count. Before that it can only be
  /// negative.
  std::atomic<std::ptrdiff_t> balance_{0};
};

/// An array without its extents, which would be most of it.
struct Held {
  Shared<Buffer> buffer;
  Shared<Node> node;

  void swap(Array& array) noexcept {
    buffer.swap(array.buffer);
    node.swap(array.node);
  }
};

/// The place of a value on one tape. Only tensors own it.
struct Node : Counted {
  explicit Node(TapeHandle& of) : handle(of) { handle.add_node(); }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node() { handle.drop_node(); }

  TapeHandle& handle;
  /// The same value on another tape.
  Shared<Node> sibling;
  /// It is gone once the tape has unwound past it.
  Entry* entry = nullptr;
  /// These two are for forward mode, where the tangent lives only as long as the value.
  Held tangent;
  const VectorSpace* space = nullptr;
};

}  // namespace tfdsl::detail
