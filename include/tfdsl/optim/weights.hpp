#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>

#include "tfdsl/core/leaves.hpp"
#include "tfdsl/core/tape.hpp"

namespace tfdsl::detail {

/// The trainable tensors of a model with their gradients, checked against each other. It holds the
/// locks of the `Variable`s among them.
class Weights {
 public:
  struct Entry {
    Array* weight;
    Array gradient;
    std::size_t position;
    Cell* cell;
  };

  [[gnu::noinline]] Weights(const char* rule, ModelView model, ModelView gradients)
      : rule_(rule), model_(model) {
    const PoolVector<Leaf> leaves = model.leaves();
    const PoolVector<Leaf> slopes = gradients.leaves();
    if (leaves.size() != slopes.size()) {
      fail<ShapeError>("{}: the model has {} tensors, but its gradients have {}", rule,
                       leaves.size(), slopes.size());
    }
    entries.reserve(leaves.size());
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      if (leaves[i].role != Role::trainable) continue;
      Cell* cell = leaves[i].variable != nullptr ? leaves[i].variable->get() : nullptr;
      entries.push_back({leaves[i].array, slopes[i].read(), i, cell});
    }
    lock_each_once();
    for (const Entry& entry : entries) {
      check_sizes_of(entry, entry.gradient.extents, "its gradient has");
      if (is_tracked(*entry.weight) || is_tracked(entry.gradient)) {
        fail<ValueError>("{}: {} or its gradient is being differentiated", rule,
                         model.describe(entry.position));
      }
    }
  }

  void check_sizes_of(const Entry& entry, const Extents& other, const char* whose) const {
    if (entry.weight->extents == other) return;
    fail<ShapeError>("{}: {} has sizes {}, but {} {}", rule_, model_.describe(entry.position),
                     Sizes{entry.weight->extents}, whose, Sizes{other});
  }

  PoolVector<Entry> entries;

 private:
  /// Locks in the order of addresses, so that two steps cannot deadlock.
  void lock_each_once() {
    PoolVector<const Entry*> sorted;
    sorted.reserve(entries.size());
    for (const Entry& entry : entries) {
      const auto place = std::ranges::lower_bound(sorted, entry.weight, {}, &Entry::weight);
      if (place != sorted.end() && (*place)->weight == entry.weight) {
        fail<ValueError>("{}: {} and {} are the same; to tie weights, use one field twice", rule_,
                         model_.describe((*place)->position), model_.describe(entry.position));
      }
      sorted.insert(place, &entry);
    }
    for (const Entry* entry : sorted) {
      if (entry->cell != nullptr) locks_.emplace_back(entry->cell->mutex);
    }
  }

  const char* rule_;
  ModelView model_;
  PoolVector<std::unique_lock<std::recursive_mutex>> locks_;
};

}  // namespace tfdsl::detail
