#pragma once

// The plain members of a JSON object, such as a model's config.json. <tfdsl/io.hpp> leaves it out.

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/io/json/members.hpp"
#include "tfdsl/io/source.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
JsonFile read_json_file(const io::Source& source, const io::Limits& limits);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/json/json_file.hpp"
#endif

namespace tfdsl::io {

/// `bool`, `std::int64_t`, `double` or `std::string`.
template <class T>
concept JsonScalar = detail::is_among<T, bool, std::int64_t, double, std::string>;

class JsonObject {
 public:
  explicit JsonObject(detail::JsonFile file) : file_(std::move(file)) {}

  /// By name, in order. `null` is `nullptr`, and an array or an object is `std::monostate`.
  [[nodiscard]] const auto& members() const& { return file_.members; }
  [[nodiscard]] auto members() && { return std::move(file_.members); }

  /// A member that is missing, or of another type, is a `FormatError`. An integer is a `double`
  /// too.
  template <JsonScalar T>
  [[nodiscard]] T get(const std::string& name) const {
    const auto found = file_.members.find(name);
    if (found == file_.members.end()) refuse(name, "is missing");
    if (const T* value = std::get_if<T>(&found->second)) return *value;
    if constexpr (std::is_same_v<T, double>) {
      if (const auto* whole = std::get_if<std::int64_t>(&found->second))
        return static_cast<T>(*whole);
    }
    if (std::is_same_v<T, bool>) refuse(name, "is not true or false");
    if (std::is_same_v<T, std::int64_t>) refuse(name, "is not an integer");
    refuse(name, std::is_same_v<T, double> ? "is not a number" : "is not a string");
  }

  /// The same, but `otherwise` for one that is missing or `null`.
  template <JsonScalar T>
  [[nodiscard]] T get(const std::string& name, T otherwise) const {
    const auto found = file_.members.find(name);
    const bool is_given =
        found != file_.members.end() && !std::holds_alternative<std::nullptr_t>(found->second);
    return is_given ? get<T>(name) : std::move(otherwise);
  }

 private:
  [[noreturn]] void refuse(const std::string& name, const char* flaw) const {
    detail::fail<FormatError>("load_json: {}: {:?} {}", file_.name, name, flaw);
  }

  detail::JsonFile file_;
};

/// Reads a file that holds one object, with no name twice.
inline JsonObject load_json(const Source& source, const Limits& limits = {}) {
  return JsonObject(detail::read_json_file(source, limits));
}

}  // namespace tfdsl::io
