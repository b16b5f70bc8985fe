// CSV files, with columns of every dtype.

#define TFDSL_COMPILING_FORMATS

#include "tfdsl/io/csv.hpp"

// The definitions of its entry points.
#include "tfdsl/io/csv/csv_file.hpp"

namespace tfdsl::detail::csv {

using Group = std::shared_ptr<ColumnGroup>;
using Names = std::span<const std::string>;

template Group column_group(Names, const std::optional<bool>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<std::int8_t>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<std::int16_t>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<std::int32_t>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<std::int64_t>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<std::uint8_t>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<std::uint16_t>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<std::uint32_t>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<std::uint64_t>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<float16>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<bfloat16>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<float>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<double>&, const io::CsvOptions&);
template Group column_group(Names, const std::optional<std::string>&, const io::CsvOptions&);

static_assert(from_tensor_types<io::CsvTypes>().size() == 14, "each dtype needs a line above");

}  // namespace tfdsl::detail::csv
