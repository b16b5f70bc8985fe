#pragma once

// The header of a GGUF file: its metadata, and then where each tensor lies.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "tfdsl/io/checkpoints/contents.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/gguf/metadata.hpp"
#include "tfdsl/io/gguf/tensor_types.hpp"
#include "tfdsl/io/source.hpp"

namespace tfdsl::detail {
namespace gguf {

class Reader {
 public:
  /// It reads the metadata.
  Reader(const SourceFile& file, const io::Limits& limits)
      : file_(file), size_(file.seekable_size()), most_(limits.max_header_bytes) {
    const std::string start =
        file.read_text(0, std::min<std::uint64_t>(size_, magic.size()), "its start");
    if (start != magic) file.refuse_at(0, "it is not a GGUF file: " + first_bytes(start));
    place_ = magic.size();
    const auto version = next<std::uint32_t>();
    if (version != 0 && version % (1U << 24U) == 0) refuse("it is big-endian");
    if (version != 2 && version != 3)
      refuse(fmt::format("its version is {}, and tfdsl reads 2 and 3", version));
    tensors_ = next_count(least_tensor_bytes);
    for (std::uint64_t left = next_count(least_entry_bytes); left > 0; --left) {
      auto key = next<std::string>();
      if (metadata.contains(key)) refuse(fmt::format("its metadata has {:?} twice", excerpt(key)));
      io::GgufValue value = next_value(key);
      metadata.emplace(std::move(key), std::move(value));
    }
  }

  io::GgufMetadata metadata;

  TensorTable read_table() {
    TensorTable table;
    table.is_from_pytorch = true;
    for (const auto& [key, value] : metadata) {
      if (const auto* text = std::get_if<std::string>(&value)) table.metadata.emplace(key, *text);
    }
    for (; tensors_ > 0; --tensors_) {
      const auto name = next<std::string>();
      if (!table.tensors.emplace(name, next_tensor(name)).second)
        refuse(fmt::format("it has two tensors named {:?}", excerpt(name)));
    }
    place_tensors(table);
    return table;
  }

 private:
  static constexpr std::uint64_t least_entry_bytes = 13;
  static constexpr std::uint64_t least_tensor_bytes = 24;

  [[noreturn]] void refuse(std::string_view reason) const { file_.refuse_at(place_, reason); }

  /// Before anything is allocated for them.
  void check_room(std::uint64_t count, std::uint64_t each) const {
    if (place_ > most_ || count > (most_ - place_) / each)
      refuse(past_limit("its header", "max_header_bytes", most_));
    if (count * each > size_ - place_)
      refuse(SourceFile::truncation("the header", count * each - (size_ - place_)));
  }

  std::string_view next_bytes(std::uint64_t count) {
    check_room(count, 1);
    if (place_ + count > window_start_ + window_.size()) {
      window_start_ = place_;
      window_ = file_.read_text(place_, std::clamp<std::uint64_t>(1U << 16U, count, size_ - place_),
                                "the header");
    }
    return std::string_view(window_).substr(std::exchange(place_, place_ + count) - window_start_,
                                            count);
  }

  template <class T>
  T next() {
    if constexpr (std::is_same_v<T, std::string>) {
      return std::string(next_bytes(next<std::uint64_t>()));
    } else if constexpr (std::is_same_v<T, bool>) {
      return next<std::uint8_t>() != 0;
    } else {
      return number_at<T>(next_bytes(sizeof(T)), 0);
    }
  }

  std::uint64_t next_count(std::uint64_t least_bytes_each) {
    const auto count = next<std::uint64_t>();
    check_room(count, least_bytes_each);
    return count;
  }

  template <std::size_t Kind = 0>
  io::GgufValue next_of(std::size_t kind, bool is_array) {
    if constexpr (Kind + 1 < GgufTypes::count) {
      if (kind != Kind) return next_of<Kind + 1>(kind, is_array);
    }
    using T = std::variant_alternative_t<Kind, io::GgufValue>;
    if (!is_array) return io::GgufValue(std::in_place_index<Kind>, next<T>());
    std::vector<T> all(next_count(std::min<std::size_t>(sizeof(T), 8)));
    std::generate(all.begin(), all.end(), [this] { return next<T>(); });
    return all;
  }

  io::GgufValue next_value(const std::string& key) {
    auto type = next<std::uint32_t>();
    const bool is_array = type == gguf_array;
    if (is_array) type = next<std::uint32_t>();
    if (type == gguf_array)
      refuse(fmt::format("{:?} is an array of arrays, past the limit of one level", excerpt(key)));
    if (type > GgufTypes::count)
      refuse(fmt::format("{:?} has the unknown type {}", excerpt(key), type));
    return next_of(type - (type > gguf_array ? 1 : 0), is_array);
  }

  /// Its range counts from the start of the data.
  StoredTensor next_tensor(const std::string& name) {
    const auto bounded = [](std::uint64_t number) {
      return static_cast<Index>(std::min(number, std::uint64_t{1} << 60U));
    };
    const auto object = [&](std::string_view flaw) {
      refuse(fmt::format("{:?} {}", excerpt(name), flaw));
    };
    StoredTensor tensor;
    tensor.file = &file_;
    const auto rank = next<std::uint32_t>();
    if (rank > max_rank) object(fmt::format("has {} axes, past the limit of {}", rank, max_rank));
    while (std::cmp_less(tensor.extents.rank, rank))
      tensor.extents = tensor.extents.splice(0, 0, extents_of(bounded(next<std::uint64_t>())));
    if (!tensor.is_possible())
      object(
          fmt::format("has the sizes {}, past the limit of 2^42 elements", Sizes{tensor.extents}));
    tensor.strides = row_major(tensor.extents).strides;

    const auto number = next<std::uint32_t>();
    const auto* const type = std::ranges::find(tensor_types, number, &TensorType::number);
    if (type == std::end(tensor_types)) object(fmt::format("has the unknown type {}", number));
    tensor.dtype = type->dtype;
    tensor.dtype_name = type->name;
    Index bytes = to_index(tensor.bytes());
    if (tensor.dtype == DataType::invalid) {
      tensor.row_type = find_row_type(type->name);
      if (tensor.row_type == nullptr) {
        object(
            fmt::format("is {}, and of the quantized types tfdsl reads only Q4_0, Q5_0, Q8_0, "
                        "Q4_K, Q5_K and Q6_K",
                        type->name));
      }
      if (rank == 0 || tensor.extents.back() % tensor.row_type->block != 0)
        object(fmt::format("has the sizes {}, which do not fill the blocks of {}",
                           Sizes{tensor.extents}, type->name));
      bytes = tensor.row_type->bytes(tensor.extents.count());
    }
    const Index offset = bounded(next<std::uint64_t>());
    tensor.range = extents_of(offset, offset + bytes);
    return tensor;
  }

  void place_tensors(TensorTable& table) const {
    const auto said = metadata.find(alignment_key);
    const std::uint32_t* const alignment =
        said != metadata.end() ? std::get_if<std::uint32_t>(&said->second) : &usual_alignment;
    if (alignment == nullptr || !std::has_single_bit(*alignment))
      refuse(fmt::format("its {} is no power of two of 32 bits", alignment_key));
    const Index start = round_up(to_index(place_), *alignment);
    std::multimap<std::pair<Index, Index>, const std::string*> ranges;
    for (auto& [name, tensor] : table.tensors) {
      tensor.range = extents_of(start + tensor.range[0], start + tensor.range[1]);
      ranges.emplace(std::pair(tensor.range[0], tensor.range[1]), &name);
    }
    Index end = 0;
    for (const auto& [range, name] : ranges) {
      if (range.first < end)
        file_.refuse_at(static_cast<std::uint64_t>(range.first),
                        fmt::format("{:?} overlaps another tensor", excerpt(*name)));
      end = range.second;
    }
    if (std::cmp_greater(end, size_))
      file_.refuse_at(size_,
                      SourceFile::truncation("the data", static_cast<std::uint64_t>(end) - size_));
  }

  const SourceFile& file_;
  std::uint64_t size_;
  std::uint64_t most_;
  std::uint64_t place_ = 0;
  std::uint64_t tensors_ = 0;
  std::string window_;
  std::uint64_t window_start_ = 0;
};

}  // namespace gguf

TFDSL_ENTRY_POINT io::GgufMetadata read_gguf_metadata(const io::Source& source,
                                                      const io::Limits& limits) {
  const SourceFile file("load_gguf_metadata", source);
  return std::move(gguf::Reader(file, limits).metadata);
}

}  // namespace tfdsl::detail
