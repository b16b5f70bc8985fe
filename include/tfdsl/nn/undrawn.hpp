#pragma once

// First values that are drawn only if they are read, for a model that a file is about to fill.

#include <utility>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/core/value.hpp"
#include "tfdsl/platform/threads.hpp"
#include "tfdsl/storage/generator.hpp"

namespace tfdsl::detail {

/// Visible, so that it holds for a constructor in another shared library.
[[gnu::visibility("default")]] inline constinit TFDSL_THREAD_LOCAL bool are_draws_postponed = false;

/// While it lives, the layers that this thread constructs draw nothing.
class PostponedDraws {
 public:
  PostponedDraws() = default;
  PostponedDraws(const PostponedDraws&) = delete;
  PostponedDraws& operator=(const PostponedDraws&) = delete;
  ~PostponedDraws() { are_draws_postponed = before_; }

 private:
  bool before_ = std::exchange(are_draws_postponed, true);
};

template <class V, class Rule>
struct Undrawn : Deferred {
  Rule rule;
  Generator generator;
  Extents extents;
  V (*draw)(const Rule&, Generator&, const Extents&) = nullptr;
};

/// What `draw(rule, generator, extents)` gives, once it is read. The generator advances now, as for
/// the one number an element that every rule draws.
template <class V, class Rule>
V undrawn(const Rule& rule, Generator& generator, const Extents& extents,
          V (*draw)(const Rule&, Generator&, const Extents&)) {
  using Own = Undrawn<V, Rule>;
  const Index count = checked_count("initialize", extents);
  V value{{make_pooled<Own, Buffer>(), {}, extents}};
  auto& own = static_cast<Own&>(*value.buffer);
  own.capacity = count;
  own.dtype = data_type<typename V::Element>;
  own.remote = remote_of<typename V::Element>(V::on);
  // With no rows at all it would pass for zeros.
  own.rows.emplace_back();
  own.rule = rule;
  own.generator = generator;
  own.extents = extents;
  own.draw = draw;
  own.make_dense = [](const Deferred& deferred) {
    const auto& self = static_cast<const Own&>(deferred);
    Generator replayed = self.generator;
    return self.draw(self.rule, replayed, self.extents).buffer;
  };
  Draw::blocks(generator, blocks_for(count));
  return value;
}

}  // namespace tfdsl::detail
