#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace tfdsl::io {

/// The bytes of one record, and where they come from, for an error in them to name.
struct Record {
  std::string bytes;
  std::shared_ptr<const std::string> file = nullptr;
  /// Of the bytes in the file's content, after any decompression.
  std::uint64_t offset = 0;

  operator std::string_view() const { return bytes; }
};

}  // namespace tfdsl::io
