#pragma once

// A recording knows a tensor by its address. So it would take a global for an argument that shares
// its elements, as after `state = start`, unless it is given a copy with elements of its own.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include "tfdsl/compile/signature.hpp"

namespace tfdsl::detail::plan {

/// Of a larger argument, only the tensors that have another owner are copied.
inline constexpr Index most_copied_bytes = Index{1} << 20U;

/// Whether a tensor that is not among the arguments has the same elements.
inline bool is_shared_outside(const Array& array, const Signature& signature) {
  if (array.is_deferred() || array.buffer.is_only_owner()) return false;
  PoolVector<const Array*> owners;
  for (const Array* const leaf : signature.leaves.all()) {
    if (leaf->buffer.get() == array.buffer.get() && std::ranges::count(owners, leaf) == 0)
      owners.push_back(leaf);
  }
  return array.buffer->references > std::ssize(owners);
}

template <class X>
concept HasStandIn = Model<X> && std::copyable<std::remove_const_t<X>> &&
                     std::is_same_v<std::remove_const_t<X>, Owned<X>>;

/// What decides whether an argument gets a stand-in.
struct Sharing {
  template <class X>
  Sharing(X& argument, const Signature& signature) {
    const bool is_whole = for_each_tensor(argument, [&]<class V>(const V& value) {
      bytes += value.extents.count() * Index{sizeof(typename V::Element)};
      is_shared.push_back(is_shared_outside(value, signature) ? 1 : 0);
    });
    can_copy = HasStandIn<X> && is_whole && !signature.has_repeats();
  }

  [[nodiscard]] bool has_shared() const { return std::ranges::count(is_shared, 1) > 0; }

  Index bytes = 0;
  /// For each tensor.
  PoolVector<char> is_shared;
  bool can_copy = false;
};

/// Whether it needs a stand-in, and can have none.
template <class X>
bool is_exposed(X& argument, const Signature& signature) {
  const Sharing sharing(argument, signature);
  return sharing.has_shared() && !sharing.can_copy;
}

template <class X>
class StandIn {
 public:
  StandIn(X& argument, const Signature& /*signature*/) : argument_(argument) {}

  [[nodiscard]] X& get() const { return argument_; }

 private:
  X& argument_;
};

/// What the function does to the copy is done to the argument in the end, after a throw too.
template <HasStandIn X>
class StandIn<X> {
 public:
  StandIn(X& argument, const Signature& signature) : argument_(argument) {
    const Sharing sharing(argument, signature);
    const bool is_small = sharing.bytes <= most_copied_bytes;
    if (!sharing.can_copy || (!is_small && !sharing.has_shared())) return;
    for_each_tensor(copy_.emplace(argument), [&]<class V>(V& value) {
      if (is_small ? !value.is_deferred() : sharing.is_shared[buffers_.size()] != 0)
        V::unshare(value);
      buffers_.push_back(value.buffer);
    });
    before_.take<void>(*copy_);
    after_.take<void>(*copy_);  // So that it has its room, and the destructor allocates nothing.
  }

  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;

  ~StandIn() noexcept(false) {
    if (!copy_) return;
    after_.take<void>(*copy_);
    const bool has_same_leaves = after_.leaves.size() == buffers_.size();
    if constexpr (!std::is_const_v<X>) {
      if (!has_same_leaves || !std::ranges::equal(after_.words.all(), before_.words.all())) {
        argument_ = *std::move(copy_);
        return;
      }
    }
    if (!has_same_leaves) return;
    for_each_tensor(argument_, [&, next = std::size_t{0}](Array& own) mutable {
      if (after_.leaves[next]->buffer.get() != buffers_[next].get()) own = *after_.leaves[next];
      ++next;
    });
  }

  [[nodiscard]] X& get() { return copy_ ? *copy_ : argument_; }

 private:
  X& argument_;
  std::optional<std::remove_const_t<X>> copy_;
  /// Those that the copy began with. They are shared, so any write replaces them.
  PoolVector<Shared<Buffer>> buffers_;
  Signature before_;
  Signature after_;
};

}  // namespace tfdsl::detail::plan
