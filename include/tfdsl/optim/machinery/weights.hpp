#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/core/tape/tape.hpp"
#include "tfdsl/optim/machinery/locks.hpp"

namespace tfdsl::detail {

/// The trainable tensors of a model with their gradients, checked against each other. It holds the
/// locks of the `Variable`s among them.
class Weights {
 public:
  struct Entry : Target {
    Array gradient;
    std::size_t position;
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
      entries.push_back({{leaves[i].array, cell}, slopes[i].read(), i});
    }
    locks_ = Locks(entries, [&](std::size_t a, std::size_t b) {
      fail<ValueError>("{}: {} and {} are the same; to tie weights, use one field twice", rule,
                       model.describe(entries[a].position), model.describe(entries[b].position));
    });
    for (const Entry& entry : entries) {
      check_sizes_of(entry, entry.gradient.extents, "its gradient has");
      if (is_tracked(*entry.array) || is_tracked(entry.gradient)) {
        fail<ValueError>("{}: {} or its gradient is being differentiated", rule,
                         model.describe(entry.position));
      }
    }
  }

  /// `slots` has `each` for each entry.
  void check_slots(std::span<const Array> slots, std::size_t each) const {
    if (slots.size() != each * entries.size()) {
      fail<ShapeError>("{}: the model has {} trainable tensors, but had {} in earlier steps", rule_,
                       entries.size(), slots.size() / std::max<std::size_t>(each, 1));
    }
    for (std::size_t i = 0; each > 0 && i < slots.size(); ++i) {
      check_sizes_of(entries[i / each], slots[i].extents, "in earlier steps had");
    }
  }

  PoolVector<Entry> entries;

 private:
  void check_sizes_of(const Entry& entry, const Extents& other, const char* whose) const {
    if (entry.array->extents == other) return;
    fail<ShapeError>("{}: {} has sizes {}, but {} {}", rule_, model_.describe(entry.position),
                     Sizes{entry.array->extents}, whose, Sizes{other});
  }

  const char* rule_;
  ModelView model_;
  Locks locks_;
};

}  // namespace tfdsl::detail
