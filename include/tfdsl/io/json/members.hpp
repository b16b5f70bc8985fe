#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "tfdsl/io/limits.hpp"

namespace tfdsl::detail {

struct JsonValue;
using JsonList = std::vector<JsonValue>;
using JsonMembers = std::map<std::string, JsonValue>;
using SharedJsonMembers = std::shared_ptr<const JsonMembers>;

struct JsonValue : std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, JsonList,
                                SharedJsonMembers> {
  using variant::variant;
};

struct JsonFile {
  /// The op and the file, as an error begins.
  std::string name;
  SharedJsonMembers members;
};

}  // namespace tfdsl::detail
