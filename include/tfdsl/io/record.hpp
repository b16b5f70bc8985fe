#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace tfdsl::io {

/// The bytes of one record, and where they come from, for an error in them to name.
struct Record {
  /// The record's content, such as a serialized `Example`, without its length and checksums.
  std::string bytes;
  /// The name of the file, which all its records share. It is null for a record that came from no
  /// file.
  std::shared_ptr<const std::string> file = nullptr;
  /// Of the bytes in the file's content, after any decompression.
  std::uint64_t offset = 0;

  operator std::string_view() const { return bytes; }
};

}  // namespace tfdsl::io
