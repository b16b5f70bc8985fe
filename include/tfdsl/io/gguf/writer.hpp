#pragma once

// Writes a model as GGUF, version 3.

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tfdsl/backend/cpu/narrow/packing.hpp"
#include "tfdsl/io/archive.hpp"
#include "tfdsl/io/checkpoints/packed_entries.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/gguf/metadata.hpp"
#include "tfdsl/io/gguf/tensor_types.hpp"
#include "tfdsl/io/streams/output.hpp"

namespace tfdsl::detail {
namespace gguf {

template <class T>
void append(std::string& bytes, const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    bytes += packed(value);
  } else {
    append(bytes, std::uint64_t{value.size()});
    for (const typename T::value_type& each : value) append(bytes, each);
  }
}

inline void append_value(std::string& bytes, const io::GgufValue& value) {
  const auto kind = static_cast<std::uint32_t>(value.index() % GgufTypes::count);
  if (value.index() >= GgufTypes::count) append(bytes, gguf_array);
  append(bytes, kind + (kind >= gguf_array ? 1 : 0));
  std::visit([&](const auto& own) { append(bytes, own); }, value);
}

class Writer final : public Archive {
 public:
  explicit Writer(const io::GgufOptions& options)
      : Archive(options.rename, options.skip),
        metadata_(options.metadata),
        limits_(options.limits) {
    std::erase_if(metadata_, [](const auto& entry) {
      return entry.first.starts_with("tfdsl.") || entry.first == alignment_key;
    });
  }

  [[nodiscard]] bool is_saving() const override { return true; }
  void kind(std::string_view /*name*/) override {}

  void save(const std::filesystem::path& path) const {
    std::string header =
        std::string(magic) +
        packed(std::uint32_t{3}, std::uint64_t{tensors_.size()}, std::uint64_t{metadata_.size()});
    for (const auto& [key, value] : metadata_) {
      append(header, key);
      append_value(header, value);
    }
    header += descriptions_;
    check_readable(op, "the header", header.size(), "max_header_bytes", limits_.max_header_bytes);
    OutputFile file(op, path);
    std::size_t written = 0;
    const auto write = [&](Bytes bytes) {
      file.write(bytes);
      written += bytes.size();
    };
    const auto pad = [&] {
      file.write(std::string(round_up_bytes(written, usual_alignment) - written, '\0'));
      written = 0;
    };
    write(bytes_of(header));
    pad();
    for (const Tensor& tensor : tensors_) {
      write_tensor(tensor, write);
      pad();
    }
    file.commit();
  }

 protected:
  std::optional<Array> exchange(const Entry& entry) override {
    if (entry.need == Need::skipped) return std::nullopt;
    Tensor tensor{entry.present, file_view(entry.present.extents, entry.is_kernel)};
    Declared stored{entry.declared.dtype, tensor.view.extents};
    std::size_t bytes = stored.bytes();
    std::string_view type_name;
    if (const PackedWeight* weight = packed_weight(entry.present)) {
      const PackedMatrix& matrix = weight->matrix;
      const auto for_int8 = matrix.depth % 32 == 0 ? PackedFormat::q8_0 : PackedFormat::float32;
      tensor.format = matrix.format == PackedFormat::int8 ? for_int8 : matrix.format;
      stored = {dtype_of_rows(tensor.format), extents_of(matrix.channels, matrix.depth)};
      bytes = static_cast<std::size_t>(matrix.channels * row_bytes(tensor.format, matrix.depth));
      if (stored.dtype == DataType::uint8) type_name = facts_of(tensor.format).name;
      // A reader takes a kernel's rows for its columns, and any other's for its rows.
      if (weight->extents.rank > 2 || weight->is_table == entry.is_kernel)
        metadata_[std::string(packed_key) + entry.key] =
            packed_note(facts_of(tensor.format).name, weight->is_table);
    }
    const auto* const type = type_name.empty()
                                 ? std::ranges::find(tensor_types, stored.dtype, &TensorType::dtype)
                                 : std::ranges::find(tensor_types, type_name, &TensorType::name);
    if (type == std::end(tensor_types) || stored.extents.rank > max_rank)
      object(fmt::format("{:?} is {}, which GGUF cannot hold", entry.key, stored.text()));
    if (entry.key.size() > longest_name || !names_.insert(entry.key).second)
      object(fmt::format("the name {:?} is already taken, or is past GGUF's limit of {} bytes",
                         entry.key, longest_name));

    append(descriptions_, entry.key);
    append(descriptions_, static_cast<std::uint32_t>(stored.extents.rank));
    for (int axis = stored.extents.rank; axis-- > 0;) append(descriptions_, stored.extents[axis]);
    descriptions_ += packed(type->number, end_);
    end_ += round_up_bytes(bytes, usual_alignment);
    tensors_.push_back(std::move(tensor));
    return std::nullopt;
  }

  void object(const std::string& problem) override { fail<ValueError>("{}: {}", op, problem); }

 private:
  static constexpr const char* op = "save_gguf";
  static constexpr std::size_t longest_name = 63;

  struct Tensor {
    Array array;
    Layout view;
    /// That of its rows in the file, if it is packed.
    PackedFormat format = PackedFormat::none;
  };

  /// GGUF has no Int8. Each block of Q8_0 gets its integers as they are, and the channel's scale.
  static void write_tensor(const Tensor& tensor, const std::function<void(Bytes)>& write) {
    const PackedWeight* const weight = packed_weight(tensor.array);
    if (weight == nullptr) {
      const Array local = on_host(tensor.array);
      return write_elements(elements_of(local).data(), element_size(local.buffer->dtype),
                            tensor.view, write);
    }
    if (weight->matrix.format == tensor.format) return write_rows(tensor.array, write);
    const auto depth = static_cast<std::size_t>(weight->matrix.depth);
    std::vector<float> floats(depth);
    write_rows(tensor.array, [&](Bytes row) {
      if (tensor.format == PackedFormat::float32) {
        decode_row(PackedFormat::int8, row.data(), weight->matrix.depth, floats.data());
        return write(std::as_bytes(std::span(floats)));
      }
      const float16 scale = unaligned<float>(row.data());
      if (!holds_finite(static_cast<float>(scale)))
        fail<ValueError>("{}: a weight of Int8 is too large for Q8_0", op);
      std::string blocks;
      for (std::size_t k = 0; k < depth; k += 32)
        blocks.append(packed(scale)).append(text_of(row.subspan(4 + k, 32)));
      write(bytes_of(blocks));
    });
  }

  io::GgufMetadata metadata_;
  io::Limits limits_;
  std::vector<Tensor> tensors_;
  std::set<std::string> names_;
  std::string descriptions_;
  std::uint64_t end_ = 0;
};

}  // namespace gguf

TFDSL_ENTRY_POINT void write_gguf(const std::filesystem::path& path, ModelView model,
                                  const io::GgufOptions& options) {
  gguf::Writer writer(options);
  writer.model(model);
  writer.save(path);
}

}  // namespace tfdsl::detail
