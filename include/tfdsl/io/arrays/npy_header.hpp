#pragma once

// A .npy file begins with "\x93NUMPY", two bytes of version, the header's length, and a Python
// literal such as `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "tfdsl/common/text.hpp"
#include "tfdsl/io/arrays/array_file.hpp"

namespace tfdsl::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

inline constexpr std::pair<DataType, std::string_view> npy_types[] = {
    // clang-format off
    {DataType::float16, "f2"}, {DataType::float32, "f4"}, {DataType::float64, "f8"},
    {DataType::int8, "i1"}, {DataType::int16, "i2"}, {DataType::int32, "i4"}, {DataType::int64, "i8"},
    {DataType::uint8, "u1"}, {DataType::uint16, "u2"}, {DataType::uint32, "u4"}, {DataType::uint64, "u8"},
    {DataType::boolean, "b1"}, {DataType::complex64, "c8"}, {DataType::complex128, "c16"},
    // clang-format on
};

class NpyLiteral {
 public:
  /// `text` is the last that was read from `input`.
  NpyLiteral(const InputStream& input, std::string_view text) : input_(input), rest_(text) {}

  ArrayHeader parse() {
    unsigned found = 0;
    expect("{");
    for (bool has_comma = true; !take("}"); has_comma = take(",")) {
      if (!has_comma) expect(",");
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        read_dtype();
        found |= 1U;
      } else if (key == "fortran_order") {
        header_.is_column_major = take("True");
        if (!header_.is_column_major) expect("False");
        found |= 2U;
      } else if (key == "shape") {
        read_shape();
        found |= 4U;
      } else {
        refuse(fmt::format("its header has the unknown key {:?}", excerpt(key)));
      }
    }
    if (found != 7) refuse("its header must have descr, fortran_order and shape");
    if (!stripped(rest_).empty()) refuse("its header goes on after the closing brace");
    return header_;
  }

 private:
  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(whitespace), rest_.size()));
    return take_prefix(rest_, token);
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse(fmt::format("its header should have {:?} here", token));
  }

  std::string_view take_until(std::size_t end) {
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(text.size());
    return text;
  }

  std::string_view quoted() {
    const std::string_view quote = take("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = take_until(rest_.find(quote));
    expect(quote);
    return text;
  }

  void read_dtype() {
    if (take("[")) refuse("it holds records with named fields, which no tensor can");
    const std::string_view whole = quoted();
    const std::string_view code =
        whole.substr(std::min(whole.find_first_not_of("<>|="), whole.size()));
    header_.is_big_endian = whole.starts_with('>');
    header_.is_utf32 = code.starts_with('U');
    header_.dtype = DataType::invalid;
    for (const auto& [dtype, name] : npy_types) {
      header_.dtype = name == code ? dtype : header_.dtype;
    }
    std::uint32_t length = 0;
    if ((header_.is_utf32 || code.starts_with('S')) &&
        read_whole(code.substr(1), length) == std::errc{} && length > 0) {
      header_.dtype = DataType::string;
      header_.string_bytes = std::size_t{length} * (header_.is_utf32 ? 4 : 1);
    }
    if (code.starts_with('O')) refuse("it holds pickled Python objects, which are never loaded");
    if (header_.dtype == DataType::invalid) {
      refuse(fmt::format("no tensor has its dtype, {:?}", excerpt(whole)));
    }
  }

  void read_shape() {
    header_.extents = {};
    expect("(");
    for (bool has_comma = true; !take(")"); has_comma = take(",")) {
      if (!has_comma) expect(",");
      if (header_.extents.rank == max_rank) refuse(rank_past_limit());
      Index size = 0;
      if (read_whole(take_until(rest_.find_first_not_of("0123456789")), size) != std::errc{}) {
        refuse("its header should have a size here");
      }
      header_.extents.push_back(size);
      take("L");  // As Python 2 wrote a long integer.
    }
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    input_.refuse_at(input_.offset() - rest_.size(), reason);
  }

  const InputStream& input_;
  std::string_view rest_;
  ArrayHeader header_;
};

inline ArrayHeader read_npy_header(InputStream& input, const io::Limits& limits) {
  const std::string start = input.read_text(npy_magic.size() + 2, "the header");
  if (!start.starts_with(npy_magic)) {
    input.refuse_at(0, "it is not a .npy file: " + (start.starts_with("PK")
                                                        ? "it is a ZIP archive, as load_npz reads"
                                                        : first_bytes(start)));
  }
  const int version = static_cast<unsigned char>(start[npy_magic.size()]);
  if (version < 1 || version > 3) {
    input.refuse_at(npy_magic.size(), fmt::format("its version is {}, not 1, 2 or 3", version));
  }
  const auto length = number_at<std::uint32_t>(
      input.read_text(version == 1 ? 2 : 4, "the header") + std::string(2, '\0'), 0);
  if (length > limits.max_header_bytes) {
    input.refuse(past_limit("its header", "max_header_bytes", limits.max_header_bytes));
  }
  const std::string literal = input.read_text(length, "the header");
  return NpyLiteral(input, literal).parse();
}

/// Version 1, padded so that the data is aligned to 64 bytes.
inline std::string npy_header(std::string_view descr, const Extents& extents) {
  std::string shape;
  for (const Index size : extents) shape += fmt::format("{}{}", shape.empty() ? "" : ", ", size);
  std::string literal = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                    descr, shape, extents.rank == 1 ? "," : "");
  const std::size_t before = npy_magic.size() + 4;
  literal.append(63 - (before + literal.size()) % 64, ' ') += '\n';
  return std::string(npy_magic) +
         packed(std::uint16_t{1}, static_cast<std::uint16_t>(literal.size())) + literal;
}

}  // namespace tfdsl::detail
