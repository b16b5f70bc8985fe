#pragma once

// PEFT has an adapter for each of PyTorch's layers, and a model here may have several of those
// joined in one.

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/io/checkpoints/peft_names.hpp"
#include "tfdsl/nn/lora.hpp"
#include "tfdsl/ops/compare.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/reduce.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl::detail {

/// One of PyTorch's layers, as some of the columns of one of the model's.
struct PeftPart {
  std::string module;
  std::string layer;
  Index first;
  Index width;
  Index columns;
};

inline std::vector<PeftPart> peft_parts(const char* op, const io::PeftOptions& options,
                                        const std::string& layer, Index columns) {
  const std::string whole = peft_module(options.rename, layer);
  std::vector<PeftPart> parts;
  for (const io::JoinedParts& rule : options.parts) {
    for (const std::string& name : rule.parts) {
      const auto module = with_parts_replaced(whole, rule.whole, name);
      if (!module) break;
      if (columns % std::ssize(rule.parts) != 0) {
        fail<ShapeError>("{}: the {} outputs of {:?} are not {} equal parts", op, columns, layer,
                         rule.parts.size());
      }
      const Index width = columns / std::ssize(rule.parts);
      parts.push_back({*module, layer, std::ssize(parts) * width, width, columns});
    }
    if (!parts.empty()) return parts;
  }
  return {{whole, layer, 0, columns, columns}};
}

template <class Adapter>
Adapter part_of(const Adapter& whole, const PeftPart& part) {
  return {whole.down, slice<1>(whole.up, part.first, part.width)};
}

/// The ranks add up, unless the two have the same `down`, as those that `part_of` gave do.
template <class Adapter>
void add_part(Adapter& whole, const Adapter& own, const PeftPart& part) {
  const auto up = pad<1>(own.up, part.first, part.columns - part.first - part.width);
  if (whole.down.size() == 0) {
    whole = {own.down, up};
  } else if (whole.down.size() == own.down.size() && reduce_all(whole.down == own.down).item()) {
    whole.up += up;
  } else {
    whole = {concat<1>(whole.down, own.down), concat<0>(whole.up, up)};
  }
}

template <class Adapter>
Adapter with_rank(const Adapter& adapter, Index rank) {
  const Index more = rank - adapter.up.dim(0);
  return {pad<1>(adapter.down, 0, more), pad<0>(adapter.up, 0, more)};
}

}  // namespace tfdsl::detail
