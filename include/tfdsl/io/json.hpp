#pragma once

// The members of a JSON object, such as a model's config.json. <tfdsl/io.hpp> leaves it out.

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/io/json/members.hpp"
#include "tfdsl/io/source.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
JsonFile read_json_file(const SourceFile& file, const io::Limits& limits);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/json/json_file.hpp"
#endif

namespace tfdsl::io {

/// `bool`, `std::int64_t`, `double` or `std::string`.
template <class T>
concept JsonScalar = detail::is_among<T, bool, std::int64_t, double, std::string>;

/// A `JsonScalar`, or a `std::vector` of one.
template <class T>
concept JsonScalarOrList =
    JsonScalar<T> ||
    (JsonScalar<typename T::value_type> && std::is_same_v<T, std::vector<typename T::value_type>>);

/// A read-only JSON object, as `load_json` returns it. Its errors name the file and the member.
class JsonObject {
 public:
  explicit JsonObject(detail::JsonFile file, std::string path = {})
      : file_(std::move(file)), path_(std::move(path)) {}

  /// A map from each name to a variant, in which `null` is `nullptr`.
  [[nodiscard]] const auto& members() const& { return *file_.members; }
  [[nodiscard]] auto members() && { return *file_.members; }

  /// Whether the member is given, and is not `null`.
  [[nodiscard]] bool has(const std::string& name) const {
    const auto found = members().find(name);
    return found != members().end() && !std::holds_alternative<std::nullptr_t>(found->second);
  }

  /// A member that is missing, or of another type, is a `FormatError`. An integer is a `double`
  /// too, and a lone scalar is a list of one.
  template <JsonScalarOrList T>
  [[nodiscard]] T get(const std::string& name) const {
    const detail::JsonValue& value = member(name);
    if constexpr (JsonScalar<T>) {
      return scalar<T>(value, name);
    } else {
      using Element = T::value_type;
      const auto* list = std::get_if<detail::JsonList>(&value);
      if (list == nullptr) return T{scalar<Element>(value, name)};
      T elements;
      for (const detail::JsonValue& each : *list) {
        elements.push_back(scalar<Element>(each, fmt::format("{}[{}]", name, elements.size())));
      }
      return elements;
    }
  }

  /// The same, but `otherwise` for one that is missing or `null`.
  template <JsonScalarOrList T>
  [[nodiscard]] T get(const std::string& name, T otherwise) const {
    return has(name) ? get<T>(name) : std::move(otherwise);
  }

  /// The object within this one, which it may outlive.
  [[nodiscard]] JsonObject object(const std::string& name) const {
    const auto* inner = std::get_if<detail::SharedJsonMembers>(&member(name));
    if (inner == nullptr) refuse(name, "is not an object");
    return JsonObject({file_.name, *inner}, path_ + name + '.');
  }

 private:
  [[nodiscard]] const detail::JsonValue& member(const std::string& name) const {
    const auto found = members().find(name);
    if (found == members().end()) refuse(name, "is missing");
    return found->second;
  }

  template <class T>
  [[nodiscard]] T scalar(const detail::JsonValue& value, const std::string& name) const {
    if (const T* exact = std::get_if<T>(&value)) return *exact;
    if constexpr (std::is_same_v<T, double>) {
      if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<T>(*whole);
    }
    if (std::is_same_v<T, bool>) refuse(name, "is not true or false");
    if (std::is_same_v<T, std::int64_t>) refuse(name, "is not an integer");
    refuse(name, std::is_same_v<T, double> ? "is not a number" : "is not a string");
  }

  [[noreturn]] void refuse(const std::string& name, const char* flaw) const {
    detail::fail<FormatError>("{}: {:?} {}", file_.name, path_ + name, flaw);
  }

  detail::JsonFile file_;
  /// The names that lead here from the outermost object, each followed by a dot.
  std::string path_;
};

/// Reads a file that holds one object. No object in it may have a name twice.
inline JsonObject load_json(const Source& source, const Limits& limits = {}) {
  return JsonObject(detail::read_json_file(detail::SourceFile("load_json", source), limits));
}

}  // namespace tfdsl::io
