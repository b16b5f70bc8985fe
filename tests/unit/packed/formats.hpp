#pragma once

#include <tfdsl/layers.hpp>
#include <tfdsl/packed.hpp>

#include "support/test.hpp"

struct Reader {
  nn::Embedding<float, 50, 32> words;
  std::vector<nn::Dense<float, 32, 32>> layers{2};
  nn::Dense<float, 32, 3> head;
  TFDSL_FIELDS(Reader, words, layers, head);

  auto operator()(const Tensor<int, Shape<4>>& ids) const {
    return head(layers[1](tanh(layers[0](words(ids)))));
  }
};

/// The format of each field that is packed, such as "head.weight: Q8_0".
inline std::vector<std::string> formats_in(const Model auto& model) {
  std::vector<std::string> all;
  detail::ModelView::of(model).each([&](const Field& field, const detail::Leaf& leaf) {
    if (const auto* weight = detail::packed_weight(*leaf.array))
      all.push_back(
          fmt::format("{}: {}", field.path(), detail::facts_of(weight->matrix.format).name));
  });
  return all;
}

/// Whether some packed weight has been read as floats, which then stay in memory.
inline bool keeps_floats(const Model auto& model) {
  return std::ranges::any_of(detail::ModelView::of(model).leaves(), [](const detail::Leaf& leaf) {
    return leaf.array->buffer->is_packed && leaf.array->deferred().dense != nullptr;
  });
}

/// A plain model with the numbers of a packed one.
template <class M>
M widened(M model) {
  for (const detail::Leaf& leaf : detail::ModelView::of(model).leaves())
    *leaf.array = detail::unpacked(detail::Value<float, Cpu>{*leaf.array});
  return model;
}
