#pragma once

// Finds what a file holds for a field: the tensor of its name, or by `LoadOptions::parts` several
// tensors side by side, or a slice of one.

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/io/archive.hpp"
#include "tfdsl/io/checkpoints/contents.hpp"
#include "tfdsl/io/checkpoints/options.hpp"

namespace tfdsl::detail {

inline bool has_any_parts(const std::string& name, const std::vector<std::string>& wanted) {
  return std::ranges::any_of(wanted, [&](const std::string& parts) {
    return with_parts_replaced(name, parts, "").has_value();
  });
}

/// A field's elements in a file: `pieces`, side by side along `axis`, have the sizes `extents`. A
/// piece with no file is a bias of zeros.
struct StoredField {
  std::vector<StoredTensor> pieces;
  int axis = 0;
  Extents extents;
  /// Why the pieces do not make a tensor. Empty if they do.
  std::string problem;

  [[nodiscard]] bool has_rows() const {
    return std::ranges::any_of(pieces, [](const auto& each) { return each.row_type != nullptr; });
  }

  /// `count` positions of any axis.
  [[nodiscard]] StoredField slice(int along, Index first, Index count) const {
    StoredField part{{}, axis, extents.with(along, count), {}};
    for (StoredTensor piece : pieces) {
      const Index size = piece.extents[along];
      const Index begin = std::clamp<Index>(first, 0, size);
      piece.cut(along, begin, std::clamp<Index>(first + count, 0, size) - begin);
      if (piece.extents[along] > 0) part.pieces.push_back(std::move(piece));
      if (along == axis) first -= size;
    }
    return part;
  }
};

class FieldFinder {
 public:
  FieldFinder(const TensorTable& table, const std::vector<io::JoinedParts>& rules)
      : table_(table), rules_(rules) {
    for (const io::JoinedParts& rule : rules) {
      std::vector<std::string> names = rule.parts;
      names.push_back(rule.whole);
      const auto is_unusable = [&](const std::string& name) {
        return name.empty() || std::ranges::count(names, name) > 1;
      };
      if (rule.parts.empty() || std::ranges::any_of(names, is_unusable)) {
        fail<ValueError>("load: .parts gives {:?} no parts, an empty name, or one name twice",
                         rule.whole);
      }
    }
  }

  /// Each field is announced before any is found, since its slice depends on the others' sizes.
  void announce(const std::string& key, const Extents& extents, bool is_kernel) {
    if (!rules_.empty()) fields_[key] = {extents, is_kernel};
  }

  /// The names of the tensors that a field is read from. None if the file lacks it.
  [[nodiscard]] std::vector<std::string> names_for(const std::string& key) const {
    return plan(key).names;
  }

  /// For a field that the file has.
  [[nodiscard]] StoredField find(const std::string& key, DataType dtype, int rank,
                                 bool is_pytorch) const {
    const auto [names, sharers] = plan(key);
    StoredField field;
    for (const std::string& name : names) {
      const auto found = table_.tensors.find(name);
      if (found != table_.tensors.end()) {
        field.pieces.push_back(as_complex_if_wanted(found->second, dtype, rank));
      } else if (auto zeros = absent_bias(name, dtype, is_pytorch)) {
        field.pieces.push_back(std::move(*zeros));
      } else {
        field.problem =
            fmt::format("{:?} is missing from the file, which has other parts of {:?}", name, key);
        return field;
      }
    }
    is_pytorch = is_pytorch || field.has_rows();
    field.axis = output_axis(field.pieces[0].extents, is_pytorch);
    if (!sharers.empty()) field.problem = cut(field.pieces[0], names[0], sharers, key, is_pytorch);
    field.extents = field.pieces[0].extents;
    for (std::size_t i = 1; i < names.size() && field.problem.empty(); ++i) {
      const Extents& next = field.pieces[i].extents;
      if (next.rank > 0 && next.with(field.axis, 0) == field.extents.with(field.axis, 0)) {
        field.extents[field.axis] += next[field.axis];
      } else {
        field.problem =
            fmt::format("{:?} and {:?} have sizes {} and {}, which cannot be joined", names[0],
                        names[i], Sizes{field.pieces[0].extents}, Sizes{next});
      }
    }
    return field;
  }

 private:
  struct Plan {
    std::vector<std::string> names;
    /// The fields among which the one tensor is divided, if it is.
    std::vector<std::string> sharers = {};
  };

  struct FieldShape {
    Extents extents;
    bool is_kernel = false;
  };

  [[nodiscard]] Plan plan(const std::string& key) const {
    const auto is_stored = [&](const std::string& name) { return table_.tensors.contains(name); };
    if (is_stored(key)) return {{key}};
    for (const io::JoinedParts& rule : rules_) {
      auto parts = each_part(key, rule.whole, rule);
      if (std::ranges::any_of(parts, is_stored)) return {std::move(parts)};
      for (const std::string& part : rule.parts) {
        const auto whole = with_parts_replaced(key, part, rule.whole);
        if (whole && is_stored(*whole)) return {{*whole}, each_part(key, part, rule)};
      }
    }
    return {};
  }

  /// `key` with each of the rule's parts in place of `own`.
  static std::vector<std::string> each_part(const std::string& key, const std::string& own,
                                            const io::JoinedParts& rule) {
    std::vector<std::string> names;
    for (const std::string& part : rule.parts) {
      if (auto name = with_parts_replaced(key, own, part)) names.push_back(std::move(*name));
    }
    return names;
  }

  [[nodiscard]] std::optional<StoredTensor> absent_bias(const std::string& name, DataType dtype,
                                                        bool is_pytorch) const {
    const auto allows = [&](const auto& rule) { return has_any_parts(name, rule.unbiased); };
    if (!name.ends_with(".bias") || std::ranges::none_of(rules_, allows)) return std::nullopt;
    const auto weight = table_.tensors.find(name.substr(0, name.rfind('.')) + ".weight");
    if (weight == table_.tensors.end() || weight->second.extents.rank == 0) return std::nullopt;
    const Extents& sizes = weight->second.extents;
    StoredTensor zeros{};
    zeros.dtype = dtype;
    zeros.extents = extents_of(sizes[output_axis(sizes, is_pytorch)]);
    return zeros;
  }

  static int output_axis(const Extents& stored, bool is_pytorch) {
    return is_pytorch ? 0 : std::max(stored.rank - 1, 0);
  }

  /// Safetensors holds a complex128 tensor as float64 with a last axis of 2.
  static StoredTensor as_complex_if_wanted(StoredTensor stored, DataType dtype, int rank) {
    if (dtype == DataType::complex128 && stored.dtype == DataType::float64 &&
        stored.extents.rank == rank + 1 && stored.extents.back() == 2 &&
        stored.strides == row_major(stored.extents).strides) {
      stored.dtype = DataType::complex128;
      --stored.extents.rank;
      stored.strides = row_major(stored.extents).strides;
    }
    return stored;
  }

  /// Leaves of `whole` the slice that belongs to `key`, or gives the reason why not.
  [[nodiscard]] std::string cut(StoredTensor& whole, const std::string& name,
                                const std::vector<std::string>& sharers, const std::string& key,
                                bool is_pytorch) const {
    Index total = 0;
    Index begin = 0;
    Index own = 0;
    for (const std::string& sharer : sharers) {
      const auto found = fields_.find(sharer);
      if (found == fields_.end()) {
        return fmt::format("{:?} cannot be divided, since no field is named {:?}", name, sharer);
      }
      const auto& [extents, is_kernel] = found->second;
      const Extents sizes = file_view(extents, is_pytorch && is_kernel).extents;
      const Index width = sizes.rank > 0 ? sizes[output_axis(sizes, is_pytorch)] : 1;
      if (sharer == key) {
        begin = total;
        own = width;
      }
      total += width;
    }
    const int axis = output_axis(whole.extents, is_pytorch);
    if (whole.extents.rank == 0 || whole.extents[axis] != total) {
      return fmt::format("{:?} has sizes {} in the file, but its parts need {} along the {} axis",
                         name, Sizes{whole.extents}, total, is_pytorch ? "first" : "last");
    }
    if (whole.element_bits() % 8 != 0 || (whole.row_type != nullptr && whole.extents.rank < 2)) {
      return fmt::format("{:?} is {}, which cannot be divided", name, whole.dtype_name);
    }
    whole.cut(axis, begin, own);
    return {};
  }

  const TensorTable& table_;
  const std::vector<io::JoinedParts>& rules_;
  std::map<std::string, FieldShape> fields_;
};

}  // namespace tfdsl::detail
