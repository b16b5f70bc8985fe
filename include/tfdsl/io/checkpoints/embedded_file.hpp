#pragma once

// Writes the C++ header of `save_embedded`.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "tfdsl/backend/cpu/narrow/packing.hpp"
#include "tfdsl/core/embedded.hpp"
#include "tfdsl/io/checkpoints/identifier.hpp"
#include "tfdsl/io/elements.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/streams/output.hpp"

namespace tfdsl::detail {

/// A compiler reads a string many times faster than a list of numbers.
inline void write_literal(OutputFile& file, Bytes bytes) {
  constexpr std::size_t line = 22;
  do {
    const Bytes part = bytes.first(std::min(line, bytes.size()));
    std::string text = "\n      \"";
    for (const std::byte each : part) text += fmt::format("\\x{:02x}", static_cast<int>(each));
    file.write(text + '"');
    bytes = bytes.subspan(part.size());
  } while (!bytes.empty());
}

TFDSL_ENTRY_POINT void write_embedded(const std::filesystem::path& path, std::string_view name,
                                      ModelView model) {
  constexpr const char* op = "save_embedded";
  if (const char* flaw = flaw_of_global_name(name)) fail<ValueError>("{}: {:?} {}", op, name, flaw);
  OutputFile file(op, path);
  file.write(
      "// Written by tfdsl::io::save_embedded, for tfdsl::load_embedded.\n"
      "#pragma once\n\n"
      "#include <array>\n"
      "#include <tfdsl/tfdsl.hpp>\n\n"
      "#pragma GCC diagnostic push\n"
      "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
      "// clang-format off\n");
  file.write(fmt::format("inline constexpr std::array<tfdsl::EmbeddedTensor, {}> {}{{{{\n",
                         model.leaves().size(), name));
  model.each([&](const Field& field, const Leaf& leaf) {
    if (!is_plain_type(leaf.dtype)) {
      fail<ValueError>("{}: {} is {}, which cannot be embedded", op, describe(field), leaf.dtype);
    }
    const Array array = on_host(leaf.read());
    const PackedWeight* const weight = packed_weight(array);
    std::vector<std::byte> rows;
    if (weight != nullptr)
      write_rows(array, [&](Bytes row) { rows.insert(rows.end(), row.begin(), row.end()); });
    const Bytes elements = weight != nullptr ? rows : elements_of(array);
    std::string sizes;
    for (const Index size : array.extents) sizes += fmt::format("{},", size);
    file.write(fmt::format("  {{{:?}, tfdsl::DataType{{{}}}, {}, {{{}}}, {{", field.path(),
                           static_cast<int>(leaf.dtype), array.extents.rank, sizes));
    write_literal(file, elements);
    file.write(fmt::format(
        ", {}}}{}}},\n", elements.size(),
        weight != nullptr ? fmt::format(", {:?}", facts_of(weight->matrix.format).name) : ""));
  });
  file.write("}};\n// clang-format on\n#pragma GCC diagnostic pop\n");
  file.commit();
}

}  // namespace tfdsl::detail
