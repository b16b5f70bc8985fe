#pragma once

// Gradients of a few numbers, added where they lie. For those, making tensors and calling kernels
// would take many times as long as the arithmetic. An op's `backward_few(entry)` says whether it
// could do that, and otherwise has changed nothing. It gives the bits that `backward` does.

#include <algorithm>
#include <type_traits>

#include "tfdsl/core/tape/tape.hpp"
#include "tfdsl/core/value.hpp"

namespace tfdsl::detail {

/// Up to here, single elements are faster than a packet's loop.
inline constexpr Index few_elements = 8;

template <class T, class Device>
concept HasFewPath = std::is_floating_point_v<T> && SameDevice<Device, Cpu>;

/// Null if they are deferred, or on another tape.
template <class T>
const T* plain_numbers(const Held& value) {
  return value.buffer && (!value.node || !is_tracked(value.node.get()))
             ? static_cast<const T*>(value.buffer->data)
             : nullptr;
}

template <class T>
bool takes_few(const Entry::Input& input) {
  return input.source == nullptr || !input.source->gradient.buffer ||
         plain_numbers<T>(input.source->gradient) != nullptr;
}

/// Adds `term(i)` to each element of the gradient of a `source` that `takes_few`. It may take the
/// buffer `spent`, of which a term reads only its own element.
template <class T, class Term>
[[gnu::always_inline]] inline void add_few(Entry& source, Index count, const Term& term,
                                           Shared<Buffer>* spent = nullptr) {
  const auto is_writable = [](const Shared<Buffer>& own) {
    return !own->is_borrowed && own.is_only_owner();
  };
  Shared<Buffer>& total = source.gradient.buffer;
  const T* const before = total ? static_cast<const T*>(total->data) : nullptr;
  Shared<Buffer> fresh;
  if (before == nullptr || !is_writable(total)) {
    fresh =
        spent != nullptr && is_writable(*spent) ? std::move(*spent) : allocate<T>(On<Cpu>{}, count);
  }
  T* const sums = static_cast<T*>((fresh ? fresh : total)->data);
  for (Index i = 0; i < count; ++i) sums[i] = before != nullptr ? before[i] + term(i) : term(i);
  if (fresh) total.swap(fresh);
}

/// For an op whose result is its inputs, one after another.
template <class T>
bool split_few(Entry& entry) {
  const T* next = plain_numbers<T>(entry.gradient);
  const auto fits = [](const Entry::Input& input) {
    return input.extents.count() <= few_elements && takes_few<T>(input);
  };
  if (next == nullptr || !std::ranges::all_of(entry.inputs(), fits)) return false;
  for (const Entry::Input& input : entry.inputs()) {
    const Index count = input.extents.count();
    if (input.source != nullptr) add_few<T>(*input.source, count, [&](Index i) { return next[i]; });
    next += count;
  }
  return true;
}

}  // namespace tfdsl::detail
