#pragma once

// IDX, the format of MNIST: two zero bytes, a dtype code and the rank; a 32-bit size for each axis;
// then the elements, row-major. All numbers are big-endian.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

#include "tfdsl/core/any_tensor.hpp"
#include "tfdsl/io/input_file.hpp"

namespace tfdsl {
namespace io {

using IdxTypes = TypeList<std::uint8_t, std::int8_t, std::int16_t, std::int32_t, float, double>;

struct IdxLimits {
  /// A file whose header claims more is refused before anything is allocated.
  std::uint64_t max_bytes = std::uint64_t{1} << 33U;
};

}  // namespace io

namespace detail {

struct IdxHeader {
  DataType dtype;
  Extents extents;
};

inline DataType idx_dtype(std::uint8_t code) {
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

inline IdxHeader read_idx_header(InputFile& file) {
  std::array<std::uint8_t, 4> bytes{};
  file.read(std::as_writable_bytes(std::span(bytes)), "the header");
  IdxHeader header{idx_dtype(bytes[2]), {}};
  if (bytes[0] != 0 || bytes[1] != 0 || header.dtype == DataType::invalid) {
    file.refuse(fmt::format("it is not an IDX file: it begins with {:02x} {:02x} {:02x} {:02x}",
                            bytes[0], bytes[1], bytes[2], bytes[3]));
  }
  const int rank = bytes[3];
  if (rank > max_rank) file.refuse(fmt::format("rank {} is past the limit of {}", rank, max_rank));
  while (header.extents.rank < rank) {
    file.read(std::as_writable_bytes(std::span(bytes)), "the header");
    Index size = 0;
    for (const std::uint8_t byte : bytes) size = size * 256 + byte;
    header.extents.push_back(size);
  }
  return header;
}

template <class T>
Value<T, Cpu> read_idx_elements(InputFile& file, const Extents& extents, io::IdxLimits limits) {
  // In floating point, which cannot overflow. An empty axis does not excuse the others.
  double claimed = sizeof(T);
  for (const Index size : extents) claimed *= static_cast<double>(std::max<Index>(size, 1));
  if (claimed > static_cast<double>(limits.max_bytes)) {
    file.refuse(fmt::format("{} {} is past the limit of {} bytes", data_type<T>, Sizes{extents},
                            limits.max_bytes));
  }
  const auto count = static_cast<std::size_t>(checked_count("load_idx", extents));
  if (count * sizeof(T) > file.most_bytes()) {
    file.refuse(fmt::format("it is truncated: {} {} needs {} bytes, but it can hold only {}",
                            data_type<T>, Sizes{extents}, count * sizeof(T), file.most_bytes()));
  }
  auto value = Value<T, Cpu>::make("load_idx", extents);
  const auto bytes = std::as_writable_bytes(std::span(value.writable(), count));
  file.read(bytes, "the data");
  file.expect_end();
  for (std::size_t i = 0; sizeof(T) > 1 && i < count; ++i) {
    std::ranges::reverse(bytes.subspan(i * sizeof(T), sizeof(T)));
  }
  return value;
}

}  // namespace detail

namespace io {

/// Reads an IDX file, plain or gzip, of any dtype and rank. Throws `FormatError`.
inline AnyTensor load_idx(const std::filesystem::path& path, IdxLimits limits = {}) {
  detail::InputFile file("load_idx", path);
  const detail::IdxHeader header = detail::read_idx_header(file);
  return visit<IdxTypes>(
      [&]<class T>(std::type_identity<T>) {
        return AnyTensor(header.dtype, detail::read_idx_elements<T>(file, header.extents, limits));
      },
      header.dtype);
}

/// Reads an IDX file that must hold an `X`: another dtype, rank or static size is a `FormatError`.
template <TypedTensor X>
  requires OneOf<typename X::value_type, IdxTypes> && SameDevice<typename X::device_type, Cpu>
X load_idx(const std::filesystem::path& path, IdxLimits limits = {}) {
  using T = typename X::value_type;
  using S = typename X::shape_type;
  detail::InputFile file("load_idx", path);
  const detail::IdxHeader header = detail::read_idx_header(file);
  if (header.dtype != data_type<T> || !detail::can_match(header.extents, detail::codes<S>)) {
    file.refuse(fmt::format("expected {} {}, found {} {}", data_type<T>, PartialShape::of<S>(),
                            header.dtype, detail::Sizes{header.extents}));
  }
  return detail::Access::tensor<S>(detail::read_idx_elements<T>(file, header.extents, limits));
}

/// Reads one file for each of `Xs`, such as images and their labels, into a `List`.
template <TypedTensor... Xs, std::convertible_to<std::filesystem::path>... Paths>
  requires(sizeof...(Xs) > 1 && sizeof...(Xs) == sizeof...(Paths)) &&
          OneOfs<TypeList<typename Xs::value_type...>, IdxTypes>
List<Xs...> load_idx(const Paths&... paths) {
  return {load_idx<Xs>(paths)...};
}

}  // namespace io
}  // namespace tfdsl
