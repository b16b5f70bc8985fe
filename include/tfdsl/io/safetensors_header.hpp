#pragma once

// A safetensors file is the 64-bit length of a JSON header, the header, and the tensors' bytes:
//
//     {"__metadata__": {"key": "text"}, "name": {"dtype": "F32", "shape": [2], "data_offsets": [0,
//     8]}}

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/common/text.hpp"
#include "tfdsl/io/checkpoints/contents.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/json/parser.hpp"
#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/source.hpp"

namespace tfdsl::detail {

inline constexpr std::string_view metadata_key = "__metadata__";

inline constexpr std::pair<DataType, std::string_view> safetensors_types[] = {
    // clang-format off
    {DataType::float16, "F16"}, {DataType::bfloat16, "BF16"}, {DataType::float32, "F32"}, {DataType::float64, "F64"},
    {DataType::int8, "I8"}, {DataType::int16, "I16"}, {DataType::int32, "I32"}, {DataType::int64, "I64"},
    {DataType::uint8, "U8"}, {DataType::uint16, "U16"}, {DataType::uint32, "U32"}, {DataType::uint64, "U64"},
    {DataType::boolean, "BOOL"}, {DataType::complex64, "C64"},
    // clang-format on
};

/// Takes the events of nlohmann's parser, so that no tree is built and nesting is refused at once.
class HeaderEvents {
 public:
  explicit HeaderEvents(const SourceFile& file) : file_(file) {}

  TensorTable header;

  bool null() { return (depth_ == 1 && tensor_ == nullptr) || skip(); }
  bool boolean(bool /*value*/) { return skip(); }
  bool number_integer(std::int64_t /*negative*/) { return skip(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return skip(); }
  bool binary(const auto& /*value*/) { return skip(); }

  bool number_unsigned(std::uint64_t value) {
    if (depth_ != 3 || !is_list_field()) return skip();
    Extents& list = field_ == "shape" ? tensor_->extents : tensor_->range;
    if (list.rank == max_rank) {
      refuse(field_ == "shape" ? rank_past_limit() : "it must have two data_offsets");
    }
    list.push_back(std::min(to_index(value), Index{1} << 62U));
    return true;
  }

  bool string(std::string& text) {
    if (depth_ == 2 && tensor_ == nullptr) {
      header.metadata[field_] = std::move(text);
    } else if (depth_ == 2 && field_ == "dtype") {
      for (const auto& [dtype, name] : safetensors_types) {
        tensor_->dtype = name == text ? dtype : tensor_->dtype;
      }
      tensor_->small_float = find_small_float(text);
      tensor_->dtype_name = std::move(text);
    } else {
      skip();
    }
    return true;
  }

  bool key(std::string& text) {
    if (depth_ == 1) {
      name_ = std::move(text);
      field_.clear();
      seen_ = 0;
      if (header.tensors.contains(name_)) refuse("it comes twice");
      tensor_ = name_ == metadata_key ? nullptr : &header.tensors[name_];
    } else if (depth_ == 2) {
      field_ = std::move(text);
      if ((seen_ & field_bit()) != 0) refuse(fmt::format("it has {} twice", field_));
      seen_ |= field_bit();
    }
    return true;
  }

  bool start_object(std::size_t /*size*/) { return (depth_ < 2 || skip()) && descend(); }
  bool start_array(std::size_t /*size*/) {
    return ((depth_ == 2 && is_list_field()) || skip()) && descend();
  }

  bool end_object() {
    if (depth_ == 2 && tensor_ != nullptr && (seen_ != 7 || tensor_->range.rank != 2)) {
      refuse("it must have a dtype, a shape and two data_offsets");
    }
    return end_array();
  }

  bool end_array() {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& token,
                   const std::exception& /*error*/) {
    file_.refuse_at(sizeof(std::uint64_t) + position - 1,
                    fmt::format("its header is not valid JSON, near {:?}", excerpt(token)));
  }

 private:
  [[nodiscard]] unsigned field_bit() const {
    if (tensor_ == nullptr) return 0;
    return (field_ == "dtype" ? 1U : 0U) | (field_ == "shape" ? 2U : 0U) |
           (field_ == "data_offsets" ? 4U : 0U);
  }

  [[nodiscard]] bool is_list_field() const { return field_bit() > 1; }

  /// A tensor may have fields that the format does not name, with any value.
  // NOLINTNEXTLINE(modernize-use-nodiscard): it is always true
  bool skip() const {
    if (depth_ < 2) refuse("it must be a JSON object");
    if (tensor_ == nullptr) {
      refuse(fmt::format("the value of {:?} must be a string", excerpt(field_)));
    }
    if (is_list_field()) {
      refuse(fmt::format("its {} must be a list of whole numbers, none negative", field_));
    }
    if (field_bit() != 0) refuse("its dtype must be a string");
    return true;
  }

  bool descend() {
    if (++depth_ > io::max_nesting) {
      refuse(fmt::format("it is nested past the limit of {}", io::max_nesting));
    }
    return true;
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    file_.refuse_at(
        sizeof(std::uint64_t),
        fmt::format("the entry {:?} of its header is invalid: {}", excerpt(name_), reason));
  }

  const SourceFile& file_;
  int depth_ = 0;
  std::string name_;
  std::string field_;
  unsigned seen_ = 0;
  /// Null in the metadata.
  StoredTensor* tensor_ = nullptr;
};

/// The tensors must fill the rest of the file, with no gap and no overlap.
inline void place_tensors(const SourceFile& file, TensorTable& header, std::uint64_t start) {
  std::multimap<std::pair<Index, Index>, const std::string*> ranges;
  for (auto& [name, tensor] : header.tensors) {
    const Index size = tensor.range[1] - tensor.range[0];
    if (!tensor.is_possible() || size < 0 || !tensor.takes(size)) {
      file.refuse_at(
          sizeof start,
          fmt::format("{:?} is {} {}, which does not take the {} bytes that it is given",
                      excerpt(name), excerpt(tensor.dtype_name), Sizes{tensor.extents}, size));
    }
    tensor.range = extents_of(tensor.range[0] + to_index(start), tensor.range[1] + to_index(start));
    tensor.file = &file;
    tensor.strides = row_major(tensor.extents).strides;
    ranges.emplace(std::pair(tensor.range[0], tensor.range[1]), &name);
  }
  std::uint64_t end = start;
  for (const auto& [range, name] : ranges) {
    if (std::cmp_not_equal(range.first, end)) {
      file.refuse_at(end, fmt::format("{:?} should begin here, but begins at byte {}",
                                      excerpt(*name), range.first));
    }
    end = static_cast<std::uint64_t>(range.second);
  }
  const std::uint64_t size = file.seekable_size();
  if (end > size) file.refuse_at(size, SourceFile::truncation("the data", end - size));
  if (end < size) file.refuse_at(end, "it goes on after the end of its data");
}

/// What else a file of weights may turn out to be.
inline std::string other_format(std::string_view start) {
  if (start.starts_with("PK\3\4")) {
    return "it is a ZIP archive, such as an .npz or what torch.save writes";
  }
  if (start.starts_with("version h")) {
    return "it is a Git LFS pointer, and the file itself was not fetched";
  }
  if (start[0] == '\x80' && start[1] >= 2 && start[1] <= 5) return "it is a Python pickle";
  if (start.starts_with("GGUF")) return "it is a GGUF file";
  if (start.starts_with("\x89HDF")) return "it is an HDF5 file";
  if (start.starts_with("\x1F\x8B")) return "it is compressed with gzip";
  return first_bytes(start);
}

TFDSL_ENTRY_POINT TensorTable read_safetensors_header(const SourceFile& file,
                                                      const io::Limits& limits) {
  constexpr std::size_t prefix = sizeof(std::uint64_t);
  const std::uint64_t size = file.seekable_size();
  const std::string start = file.read_text(0, prefix + 1, "the header");
  const auto length = number_at<std::uint64_t>(start, 0);
  const bool is_padded = whitespace.find(start[prefix]) != std::string_view::npos && length <= size;
  if (start[prefix] != '{' && !is_padded) {
    file.refuse_at(0, "it is not a safetensors file: " + other_format(start));
  }
  if (length > limits.max_header_bytes) {
    file.refuse_at(0, past_limit("its header", "max_header_bytes", limits.max_header_bytes));
  }
  if (length > size - prefix) {
    file.refuse_at(size, SourceFile::truncation("the header", length - (size - prefix)));
  }
  const std::string json = file.read_text(prefix, length, "the header");
  HeaderEvents events(file);
  parse_json(json, events);
  place_tensors(file, events.header, prefix + length);
  return std::move(events.header);
}

}  // namespace tfdsl::detail
