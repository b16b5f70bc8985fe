#pragma once

// TensorFlow's TensorShapeProto and TensorProto.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/io/arrays/element_reader.hpp"
#include "tfdsl/io/proto/message.hpp"

namespace tfdsl::detail {

template <>
struct Proto<PartialShape> {
  enum Tag : unsigned { size = 1, dim = 2, unknown_rank = 3 };

  static PartialShape read(ProtoReader from) {
    Extents sizes;
    bool has_rank = true;
    while (from.next()) {
      if (from.tag() == unknown_rank) has_rank = !from.get<bool>();
      if (from.tag() != dim) continue;
      Index own = 0;
      for (ProtoReader axis = from.message(); axis.next(size);) own = axis.get<Index>();
      if (own < PartialShape::unknown) from.refuse(fmt::format("a shape has the size {}", own));
      if (sizes.rank == max_rank) from.refuse(rank_past_limit());
      sizes.push_back(own);
    }
    if (!has_rank && sizes.rank > 0) from.refuse("a shape of unknown rank has sizes");
    return has_rank ? shape_of(sizes) : PartialShape::unknown_rank();
  }

  static void write(ProtoWriter& to, const PartialShape& shape) {
    if (!shape.rank()) to.add(unknown_rank, true);
    for (const Index own : shape.dims()) {
      to.add(dim, [&](ProtoWriter& axis) {
        if (own != 0) axis.add(size, own);
      });
    }
  }
};

template <>
struct Proto<AnyTensor> {
  enum Tag : unsigned { dtype = 1, shape = 2, content = 4, string_values = 8 };

  static AnyTensor read(ProtoReader from) { return read_as(from, {}); }

  static AnyTensor read_as(const ProtoReader& from, const Declared& wanted) {
    DataType type = DataType::invalid;
    PartialShape sizes;
    std::string_view bytes;
    for (ProtoReader fields = from; fields.next();) {
      if (fields.tag() == dtype) type = base_type(fields.get<DataType>());
      if (fields.tag() == shape) sizes = Proto<PartialShape>::read(fields.message());
      if (fields.tag() == content) bytes = fields.get<std::string_view>();
    }
    const Declared declared{type, Access::value(sizes)};
    if (values_tag(type) == 0) {
      from.refuse(fmt::format("a tensor has the dtype {}, which cannot be read", type));
    }
    if (!sizes.rank() || !declared.is_possible()) {
      from.refuse(fmt::format("no tensor has the shape {}", sizes));
    }
    if (const std::string mismatch = declared.mismatch(wanted); !mismatch.empty()) {
      from.refuse(mismatch);
    }
    return any_tensor(type == DataType::string ? read_strings(from, declared, bytes)
                                               : read_plain(from, declared, bytes));
  }

  static void write(ProtoWriter& to, const AnyTensor& tensor) {
    if (values_tag(tensor.dtype()) == 0) {
      fail<ValueError>(
          "to_proto: a tensor of the dtype {} points into this process, and has no bytes",
          tensor.dtype());
    }
    const Array& array = Access::value(tensor);
    to.add(dtype, tensor.dtype());
    to.add(shape, tensor.shape());
    if (tensor.dtype() == DataType::string) return to.add_each(string_values, strings_of(array));
    if (tensor.size() > 0) to.add(content, text_of(elements_of(array)));
  }

 private:
  /// The repeated field that holds a dtype's values; 0 if none can be read.
  static constexpr unsigned values_tag(DataType type) {
    using enum DataType;
    switch (type) {
      case float32: return 5;
      case float64: return 6;
      case int8:
      case int16:
      case int32:
      case uint8:
      case uint16: return 7;
      case string: return string_values;
      case complex64: return 9;
      case int64: return 10;
      case boolean: return 11;
      case complex128: return 12;
      case float16:
      case bfloat16: return 13;
      case uint32: return 16;
      case uint64: return 17;
      default: return 0;
    }
  }

  template <class T>
  static std::vector<T> listed(ProtoReader from, DataType type) {
    std::vector<T> values;
    while (from.next(values_tag(type))) from.append_to(values);
    return values;
  }

  /// A short list repeats its last value, so a few bytes can stand for any amount of memory.
  static void allow_fill(const ProtoReader& from, const Declared& declared, std::size_t given,
                         std::size_t width) {
    if (given > declared.count()) {
      from.refuse(fmt::format("{} is given {} values", declared.text(), given));
    }
    ProtoInput& input = from.input();
    if (declared.count() - given > (input.fill_limit - input.filled) / width) {
      from.refuse(past_limit(fmt::format("filling {}", declared.text()), "max_fill_bytes",
                             input.fill_limit));
    }
    input.filled += (declared.count() - given) * width;
  }

  static std::string listed_bytes(const ProtoReader& from, DataType type) {
    const auto text = [](const auto& values) {
      return std::string(text_of(std::as_bytes(std::span(values))));
    };
    if (part_type(type) == DataType::float32) return text(listed<float>(from, type));
    if (part_type(type) == DataType::float64) return text(listed<double>(from, type));
    std::string bytes;
    for (const auto value : listed<std::uint64_t>(from, type)) {
      bytes.append(packed(type == DataType::boolean ? std::min<std::uint64_t>(value, 1) : value), 0,
                   element_size(type));
    }
    return bytes;
  }

  static Array read_plain(const ProtoReader& from, const Declared& declared,
                          std::string_view bytes) {
    const std::size_t width = element_size(declared.dtype);
    const std::string values = bytes.empty() ? listed_bytes(from, declared.dtype) : "";
    if (bytes.empty()) {
      if (values.size() % width != 0) from.refuse("a complex number lacks its imaginary part");
      allow_fill(from, declared, values.size() / width, width);
      bytes = values;
    } else if (bytes.size() != declared.bytes()) {
      from.refuse(fmt::format("{} needs {} bytes, but has {}", declared.text(), declared.bytes(),
                              bytes.size()));
    }
    const std::string last =
        bytes.empty() ? std::string(width, '\0') : std::string(bytes.substr(bytes.size() - width));
    const auto fill = [&](std::span<std::byte> to) {
      copy_bytes(bytes_of(bytes), to.data());
      for (std::size_t i = bytes.size(); i < to.size(); i += width) {
        std::memcpy(&to[i], last.data(), width);
      }
    };
    const Array array = declared.make("from_proto");
    ElementReader{fill, declared.dtype}.read_into(array, row_major(array.extents));
    return array;
  }

  /// As content, strings are all their lengths as varints, and then all their bytes.
  static std::vector<std::string_view> split_strings(const ProtoReader& from, std::size_t count,
                                                     std::string_view bytes) {
    const char* at = bytes.data();
    std::vector<std::uint64_t> lengths;
    while (lengths.size() < count) {
      lengths.push_back(protozero::decode_varint(&at, bytes.data() + bytes.size()));
    }
    bytes.remove_prefix(static_cast<std::size_t>(at - bytes.data()));
    std::vector<std::string_view> strings;
    for (const std::uint64_t length : lengths) {
      if (length > bytes.size()) from.refuse("a string runs past the end of its tensor");
      bytes.remove_prefix(strings.emplace_back(bytes.substr(0, length)).size());
    }
    if (!bytes.empty()) from.refuse("a tensor has bytes after its last string");
    return strings;
  }

  static Array read_strings(const ProtoReader& from, const Declared& declared,
                            std::string_view bytes) {
    const auto given = bytes.empty() ? listed<std::string_view>(from, declared.dtype)
                                     : split_strings(from, declared.count(), bytes);
    const std::string_view last = given.empty() ? std::string_view() : given.back();
    allow_fill(from, declared, given.size(), sizeof(std::string) + last.size());
    const Array array = declared.make("from_proto");
    const auto strings = strings_of(array);
    std::fill(std::ranges::copy(given, strings.begin()).out, strings.end(), last);
    return array;
  }
};

template <OneOf<ValueTypes> T, class S>
struct Proto<Tensor<T, S>> {
  using X = Tensor<T, S>;
  static X read(ProtoReader from) {
    return Proto<AnyTensor>::read_as(from, declared_by<X>).template as<X>();
  }
  static void write(ProtoWriter& to, const X& tensor) { Proto<AnyTensor>::write(to, tensor); }
};

#ifdef TFDSL_PRECOMPILED_FORMATS
extern template AnyTensor read_message(ProtoInput, const io::Limits&);
extern template ProtoWriter write_message(const AnyTensor&);
#endif

}  // namespace tfdsl::detail
