#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <variant>

#include "tfdsl/io/limits.hpp"

namespace tfdsl::detail {

using JsonMember =
    std::variant<std::monostate, std::nullptr_t, bool, std::int64_t, double, std::string>;

struct JsonFile {
  /// As an error gives it.
  std::string name;
  std::map<std::string, JsonMember> members;
};

}  // namespace tfdsl::detail
