#pragma once

#include <string>
#include <string_view>

#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/streams/charset.hpp"

namespace tfdsl::detail {

TFDSL_ENTRY_POINT bool is_utf8(std::string_view bytes) {
  std::string text;
  return is_ascii(bytes) || TextDecoder("is_utf8", "UTF-8").append(bytes, text);
}

}  // namespace tfdsl::detail
