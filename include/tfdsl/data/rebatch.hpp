#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/data/batches.hpp"
#include "tfdsl/data/stages.hpp"

namespace tfdsl {
namespace detail {

/// The samples of all the pieces, of which there is at least one.
template <class X>
X join_samples(const std::vector<X>& pieces) {
  X whole = pieces[0];
  std::vector<PoolVector<Leaf>> leaves;
  for (const X& piece : pieces) {
    for_each_field([](const auto&...) {}, whole, piece);  // Throws unless they have one structure.
    leaves.push_back(ModelView::of(piece).leaves());
  }
  std::size_t position = 0;
  for_each_field(
      [&]<class T, class S, class Device>(const Field& field, Tensor<T, S, Device>& tensor) {
        auto& value = Access::value(tensor);
        PoolVector<Value<Canonical<T>, Device>> parts;
        for (const auto& piece : leaves) {
          const Extents& sizes =
              parts.emplace_back(Value<Canonical<T>, Device>{*piece[position].array}).extents;
          if (sizes.with(0, 0) == value.extents.with(0, 0)) continue;
          fail<ShapeError>("rebatch: {} has sizes {} in one item and {} in another",
                           describe(field), Sizes{value.extents}, Sizes{sizes});
        }
        value = joined(0, parts);
        ++position;
      },
      whole);
  return whole;
}

template <class X>
class Rebatcher {
 public:
  Rebatcher(Index size, data::Remainder remainder) : size_(size), remainder_(remainder) {}

  std::optional<Numbered<X>> operator()(data::Stream<X>& from) {
    std::vector<X> pieces;
    std::uint64_t number = 0;
    for (Index lacking = size_; lacking > 0;) {
      if (used_ == samples_ && !advance(from)) {
        if (pieces.empty() || remainder_ == data::Remainder::drop) return std::nullopt;
        break;
      }
      if (!item_) break;
      const Numbered<X>& item = *item_;
      const Index count = std::min(lacking, samples_ - used_);
      if (pieces.empty()) number = philox(1, {item.number, static_cast<std::uint64_t>(used_)})[0];
      pieces.push_back(take_samples("rebatch", item.value, used_, count));
      used_ += count;
      lacking -= count;
    }
    return Numbered<X>{pieces.size() == 1 ? std::move(pieces[0]) : join_samples(pieces), number};
  }

 private:
  /// To the next item that has samples, if there is one.
  bool advance(data::Stream<X>& from) {
    for (used_ = samples_ = 0; samples_ == 0;) {
      item_ = Piping::pull(from);
      if (!item_) return false;
      samples_ = count_samples("rebatch", item_->value);
    }
    return true;
  }

  Index size_;
  data::Remainder remainder_;
  std::optional<Numbered<X>> item_;
  Index samples_ = 0;
  Index used_ = 0;
};

}  // namespace detail

namespace data {

/// For items that are each a `Dataset` of any number of samples: the same samples, `size` at a
/// time. `batches(dataset, 1)` gives single samples, and this joins them again.
inline auto rebatch(Index size, Remainder remainder = Remainder::keep) {
  detail::check_positive("rebatch", "size", size);
  return Stage{[=]<Dataset X>(Stream<X> input) {
    return detail::Piping::after(std::move(input), detail::Rebatcher<X>(size, remainder));
  }};
}

}  // namespace data
}  // namespace tfdsl
