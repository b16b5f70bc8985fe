#pragma once

// IDX, the format of MNIST: two zero bytes, a dtype code and the rank; a 32-bit size for each axis;
// then the elements, row-major. All numbers are big-endian.

#include <cstdint>
#include <string>

#include "tfdsl/io/arrays/array_file.hpp"
#include "tfdsl/io/entry_point.hpp"

namespace tfdsl::detail {

inline DataType idx_dtype(char code) {
  switch (code) {
    case 0x08: return DataType::uint8;
    case 0x09: return DataType::int8;
    case 0x0B: return DataType::int16;
    case 0x0C: return DataType::int32;
    case 0x0D: return DataType::float32;
    case 0x0E: return DataType::float64;
    default: return DataType::invalid;
  }
}

TFDSL_ENTRY_POINT AnyTensor read_idx(const io::Source& source, const Declared& wanted,
                                     const io::Limits& limits) {
  const SourceFile file("load_idx", source);
  InputStream input(file);
  const std::string start = input.read_text(4, "the header");
  ArrayHeader header{{idx_dtype(start[2]), {}}};
  header.is_big_endian = true;
  if (start[0] != 0 || start[1] != 0 || header.dtype == DataType::invalid) {
    input.refuse_at(0, "it is not an IDX file: " + first_bytes(start));
  }
  const int rank = static_cast<unsigned char>(start[3]);
  if (rank > max_rank) input.refuse_at(3, rank_past_limit());
  while (header.extents.rank < rank) {
    header.extents.push_back(big_endian_at<std::uint32_t>(input.read_text(4, "the header"), 0));
  }
  return read_array(input, header, wanted, limits);
}

}  // namespace tfdsl::detail
