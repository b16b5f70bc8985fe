#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace tfdsl {
namespace detail {

/// Whether `path` is `parts`, or goes on from there with a dot.
inline bool begins_with_parts(std::string_view path, std::string_view parts) {
  return !parts.empty() && path.starts_with(parts) &&
         (path.size() == parts.size() || path[parts.size()] == '.');
}

/// `name` with `to` in place of `from`, where that last stands as whole parts; or none.
inline std::optional<std::string> with_parts_replaced(std::string name, std::string_view from,
                                                      std::string_view to) {
  for (std::size_t begin = name.size(); begin-- > 0;) {
    const bool begins_part = begin == 0 || name[begin - 1] == '.' || name[begin - 1] == '/';
    if (begins_part && begins_with_parts(std::string_view(name).substr(begin), from)) {
      return name.replace(begin, from.size(), to);
    }
  }
  return std::nullopt;
}

}  // namespace detail

namespace io {

/// Gives a field's name in a file from its path.
class Rename {
 public:
  Rename() = default;

  template <class F>
    requires std::is_invocable_r_v<std::string, F&, std::string> && (!std::same_as<F, Rename>)
  Rename(F name_of_path) : function_(std::move(name_of_path)) {}

  /// Pairs such as `{"hidden", "fc1"}` replace whole parts of the path, between dots; by nothing,
  /// if the second is empty. At each place the first pair that fits counts, and none applies to
  /// another's result.
  Rename(std::initializer_list<std::pair<std::string_view, std::string_view>> pairs)
      : pairs_(pairs.begin(), pairs.end()) {}

  /// The name in the file for the field at `path`, such as "fc1.weight" for "hidden.weight".
  [[nodiscard]] std::string operator()(std::string_view path) const {
    if (function_) return function_(std::string(path));
    std::string name;
    while (!path.empty()) {
      const auto pair = std::ranges::find_if(
          pairs_, [&](const auto& each) { return detail::begins_with_parts(path, each.first); });
      const std::string_view ours =
          pair != pairs_.end() ? pair->first : path.substr(0, path.find('.'));
      const std::string_view theirs = pair != pairs_.end() ? pair->second : ours;
      name.append(name.empty() || theirs.empty() ? "" : ".").append(theirs);
      path.remove_prefix(std::min(ours.size() + 1, path.size()));
    }
    return name;
  }

  /// Whether it was given neither a function nor any pair, and so changes no name.
  [[nodiscard]] bool is_identity() const { return !function_ && pairs_.empty(); }

 private:
  std::function<std::string(std::string)> function_;
  std::vector<std::pair<std::string, std::string>> pairs_;
};

}  // namespace io
}  // namespace tfdsl
