#pragma once

// What the type of a model shows about packing it.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "tfdsl/core/walk.hpp"
#include "tfdsl/types/weight_format.hpp"

namespace tfdsl::detail {

// clang-format off
template <Index Width, class Format, PathParts Path> struct WidthMustFillBlocksOrLayerBeSkipped;
template <std::size_t Position> struct SkippedNameMustBeInThePathOfAWeight;
template <class M> struct ModelMustHaveFloatWeightsToPack;
template <class M> struct KernelAndTableFieldsMustBeInTfdslFields;
// clang-format on

/// Goes through the weights that `Walk` would, with "#" for an index in an array or a vector.
class WeightSurvey {
 public:
  struct Place {
    /// A longer path is cut, and then checked only at run time.
    char path[256]{};
    std::size_t length = 0;
    bool is_kernel = false;
    bool is_table = false;
    /// Whether another `Packed` comes first.
    bool is_claimed = false;

    [[nodiscard]] constexpr Place then(std::string_view part) const {
      Place next = *this;
      for (const std::string_view text : {std::string_view(length > 0 ? "." : ""), part}) {
        for (const char each : text.substr(0, sizeof path - next.length))
          next.path[next.length++] = each;
      }
      return next;
    }
  };

  template <class M>
  static consteval WeightSurvey of(std::span<const std::string_view> skipped, Index block) {
    WeightSurvey survey;
    survey.block_ = block;
    survey.visit<M>(skipped, {.is_kernel = is_tensor<M>});
    return survey;
  }

  bool has_weight = false;
  /// Whether a `kernel_fields` or a `table_fields` lists what is not a field.
  bool has_stray_name = false;
  /// The first static depth that is no multiple of the block, or 0.
  Index misfit = 0;
  Place place_of_misfit;
  /// A bit for each name that skips some weight.
  std::uint64_t used_names = 0;

 private:
  template <class M>
  constexpr void visit(std::span<const std::string_view> skipped, Place place) {
    constexpr Kind kind = Tree<M>::kind;
    if constexpr (is_tensor<M>) {
      if (std::is_same_v<typename M::value_type, float>)
        note(skipped, place, codes<typename M::shape_type>);
    } else if constexpr (kind != Kind::leaf && kind != Kind::state && kind != Kind::unknown) {
      place.is_claimed |= requires { Tree<M>::packing; };
      if constexpr (requires { M::kernel_fields; }) check_names<M>(M::kernel_fields);
      if constexpr (requires { M::table_fields; }) check_names<M>(M::table_fields);
      visit_parts<M>(skipped, place, typename Tree<M>::Children{});
    }
  }

  template <class M>
  constexpr void check_names(const auto& names) {
    for (const std::string_view name : names)
      has_stray_name |= std::ranges::count(fields_of<M>.names, name) == 0;
  }

  template <class M, class... Parts>
  constexpr void visit_parts([[maybe_unused]] std::span<const std::string_view> skipped,
                             [[maybe_unused]] const Place& place, Pack<Parts...> /*parts*/) {
    [[maybe_unused]] std::size_t position = 0;
    (visit<Parts>(skipped, place_of<M>(place, position++)), ...);
  }

  template <class M>
  static constexpr Place place_of(const Place& parent, std::size_t position) {
    if constexpr (Reflected<M>) {
      Place place = parent.then(fields_of<M>.names[position]);
      if constexpr (requires { M::kernel_fields; })
        place.is_kernel = names_field<M>(M::kernel_fields, position);
      if constexpr (requires { M::table_fields; })
        place.is_table = names_field<M>(M::table_fields, position);
      return place;
    } else if constexpr (Tree<M>::kind == Kind::tuple) {
      char digits[8]{};
      char* first = std::end(digits);
      do {
        *--first = static_cast<char>('0' + position % 10);
        position /= 10;
      } while (position > 0);
      return parent.then({first, std::end(digits)});
    } else {
      return Tree<M>::kind == Kind::sequence ? parent.then("#") : parent;
    }
  }

  constexpr void note(std::span<const std::string_view> skipped, const Place& place,
                      const Extents& dims) {
    if (!(place.is_kernel || place.is_table) || dims.rank < 2) return;
    has_weight = true;
    bool is_left = place.is_claimed;
    for (std::size_t i = 0; i < skipped.size(); ++i) {
      if (place.length < sizeof place.path && !path_has({place.path, place.length}, skipped[i]))
        continue;
      used_names |= std::uint64_t{1} << i;
      is_left = true;
    }
    Index depth = 1;
    for (int axis = 0; axis < dims.rank - 1; ++axis) {
      const Index code = dims[place.is_table ? axis + 1 : axis];
      depth *= is_static_code(code) ? code : 0;
    }
    if (is_left || misfit != 0 || depth % block_ == 0) return;
    misfit = depth;
    place_of_misfit = place;
  }

  Index block_ = 1;
};

template <class Format, class M, auto... Skipped>
struct PackFlaw {
  static constexpr std::array<std::string_view, sizeof...(Skipped)> names{Skipped.text...};
  static constexpr WeightSurvey survey = WeightSurvey::of<M>(names, block_size<Format>);
  static constexpr std::size_t first_unused = std::countr_one(survey.used_names);
  static constexpr auto path_of_misfit = [] {
    PathParts<survey.place_of_misfit.length + 1> path;
    std::copy_n(survey.place_of_misfit.path, survey.place_of_misfit.length, path.text);
    return path;
  }();

  using type = FirstNonVoid<
      typename ModelFlaw<M>::type,
      Unless<!survey.has_stray_name, KernelAndTableFieldsMustBeInTfdslFields<M>>,
      Unless<survey.has_weight, ModelMustHaveFloatWeightsToPack<M>>,
      Unless<first_unused == names.size(), SkippedNameMustBeInThePathOfAWeight<first_unused>>,
      Unless<survey.misfit == 0,
             WidthMustFillBlocksOrLayerBeSkipped<survey.misfit, Format, path_of_misfit>>>;
};

}  // namespace tfdsl::detail
