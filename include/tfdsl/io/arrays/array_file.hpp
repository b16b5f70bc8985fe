#pragma once

// What IDX and .npy share: after a header, the elements of one tensor, and then the end.

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>

#include "tfdsl/io/arrays/element_reader.hpp"
#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/streams/charset.hpp"
#include "tfdsl/io/streams/input_stream.hpp"

namespace tfdsl::detail {

struct ArrayHeader : Declared {
  bool is_big_endian = false;
  bool is_column_major = false;
  /// Each string is padded with zeros to this many bytes, and may be in UTF-32.
  std::size_t string_bytes = 0;
  bool is_utf32 = false;

  /// Where the elements go, in the order that the file has them.
  [[nodiscard]] Layout view() const {
    Extents order;
    while (order.rank < extents.rank) {
      order.push_back(is_column_major ? extents.rank - 1 - order.rank : order.rank);
    }
    return permuted_layout(extents, order);
  }
};

inline void read_padded_strings(InputStream& input, const ArrayHeader& header,
                                std::span<std::string> strings) {
  TextDecoder decoder("load_npy", header.is_big_endian ? "UTF-32BE" : "UTF-32LE");
  for_each_in_view(header.view(), 1, 0, strings.size(), [&](Index place, std::size_t /*position*/) {
    std::string& text = strings[static_cast<std::size_t>(place)];
    const std::string stored = input.read_text(header.string_bytes, "the data");
    if (!header.is_utf32) text = stored;
    if (header.is_utf32 && !decoder.append(stored, text)) {
      input.refuse("a string is not valid UTF-32");
    }
    text.erase(text.find_last_not_of('\0') + 1);
  });
}

inline AnyTensor read_array(InputStream& input, const ArrayHeader& header, const Declared& wanted,
                            const io::Limits& limits) {
  const bool is_text = header.dtype == DataType::string;
  const std::size_t width = is_text ? header.string_bytes : element_size(header.dtype);
  if (!header.is_possible() ||
      header.count() > limits.max_bytes / std::max(width, element_size(header.dtype))) {
    input.refuse(past_limit(header.text(), "max_bytes", limits.max_bytes));
  }
  if (const std::string mismatch = header.mismatch(wanted); !mismatch.empty()) {
    input.refuse(mismatch);
  }
  input.expect_room_for(header.count() * width, header.text());
  const Array array = header.make("load");
  if (is_text) {
    read_padded_strings(input, header, strings_of(array));
  } else {
    const auto read = [&](std::span<std::byte> to) { input.read(to, "the data"); };
    ElementReader{read, header.dtype, header.is_big_endian}.read_into(array, header.view());
  }
  input.expect_end();
  return any_tensor(array);
}

}  // namespace tfdsl::detail
