#include "output.hpp"

#include "tfdsl/backend/cpu/narrow/packing.hpp"
#include "tfdsl/io/checkpoints/packed_entries.hpp"
#include "tfdsl/io/checkpoints/safetensors_file.hpp"

namespace importer {
namespace {

namespace detail = tfdsl::detail;

constexpr const char* writer_name = "cannot write";

detail::Array array_of(const Constant& constant) {
  detail::Declared declared{constant.dtype, {}};
  for (const Index size : constant.dims) declared.extents.push_back(size);
  detail::Array array = declared.make(writer_name);
  detail::copy_bytes(detail::bytes_of(*constant.bytes), detail::elements_of(array).data());
  return array;
}

void add_tensor(detail::SafetensorsWriter& file, const std::string& name, const Stored& stored) {
  const detail::Array array = array_of(stored.value);
  if (stored.packing == Stored::Packing::none)
    return file.add(name, array, detail::row_major(array.extents));
  const bool is_table = stored.packing == Stored::Packing::table;
  const detail::Array packed =
      detail::make_packed(detail::PackedFormat::int8, nullptr, array.extents, is_table);
  const detail::PackedMatrix& matrix = detail::packed_weight(packed)->matrix;
  if (detail::pack_channels(matrix, 0, matrix.channels, static_cast<const float*>(array.bytes()),
                            is_table ? matrix.depth : 1, is_table ? 1 : matrix.channels)) {
    refuse("the weight {} is not finite", name);
  }
  file.add_packed(name, packed);
}

}  // namespace

void write_files(const Translation& translation, const std::filesystem::path& header,
                 const std::filesystem::path& weights) {
  detail::SafetensorsWriter tensors;
  tensors.metadata = {{std::string(detail::version_key), "1"},
                      {std::string(detail::layout_key), "tensorflow"}};
  for (const auto& [name, stored] : translation.tensors) add_tensor(tensors, name, stored);
  detail::OutputFile text(writer_name, header);
  detail::OutputFile numbers(writer_name, weights);
  text.write(translation.header);
  text.flush();
  tensors.write([&](detail::Bytes bytes) { numbers.write(bytes); });
  numbers.commit();
  text.commit();
}

void write_dependencies(const std::filesystem::path& path, const std::filesystem::path& target,
                        const Sequence<std::filesystem::path>& files) {
  const auto escaped = [](const std::filesystem::path& file) {
    std::string text;
    for (const char letter : std::filesystem::absolute(file).string()) {
      if (letter == '\n' || letter == '\r' || letter == '\\')
        refuse("a dependency file cannot name {:?}", file.string());
      if (letter == ' ' || letter == '#' || letter == '$') text += letter == '$' ? '$' : '\\';
      text += letter;
    }
    return text;
  };
  detail::OutputFile file(writer_name, path);
  file.write(fmt::format("{}: {}\n", escaped(target), fmt::join(files.map(escaped), " ")));
  file.commit();
}

}  // namespace importer
