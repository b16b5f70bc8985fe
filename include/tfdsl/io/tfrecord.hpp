#pragma once

#include <cstdio>
#include <exception>
#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

#include "tfdsl/data/stream.hpp"
#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/record.hpp"
#include "tfdsl/io/records/sink.hpp"
#include "tfdsl/io/source.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
data::Stream<io::Record> open_record_stream(const io::Source& source, const io::Limits& limits);
std::unique_ptr<RecordSink> open_record_sink(const std::filesystem::path& path,
                                             io::Compression compression, const io::Limits& limits);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/records/record_file.hpp"
#endif

namespace tfdsl::io {

/// The records of a file that is plain, gzip or zlib, whatever its name, one at a time and in
/// constant memory. A damaged record is a `FormatError` when its turn comes.
inline data::Stream<Record> read_records(const Source& source, const Limits& limits = {}) {
  return detail::open_record_stream(source, limits);
}

/// Writes a TFRecord file, which appears whole at `close`, and until then leaves any old one as it
/// was.
class RecordWriter {
 public:
  explicit RecordWriter(const std::filesystem::path& path,
                        Compression compression = Compression::none, const Limits& limits = {})
      : open_(detail::open_record_sink(path, compression, limits)) {}
  RecordWriter(RecordWriter&&) noexcept = default;
  RecordWriter& operator=(RecordWriter&&) = delete;

  /// Closes the file, unless an exception is on its way, which discards it. Only `close` can throw
  /// a failure; this prints it.
  ~RecordWriter() {
    try {
      if (std::uncaught_exceptions() <= exceptions_before_) close();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
    }
  }

  /// Such as `to_proto(example)`. One past the limit is refused, and the writer can go on.
  void write(std::string_view record) {
    if (!open_) detail::fail<ValueError>("RecordWriter: it is closed");
    open_->write(record);
  }

  /// Finishes the file and moves it into place, or throws a `FileError`. A second call does
  /// nothing, and a later `write` is a `ValueError`.
  void close() {
    if (const auto open = std::move(open_)) open->close();
  }

 private:
  std::unique_ptr<detail::RecordSink> open_;
  int exceptions_before_ = std::uncaught_exceptions();
};

}  // namespace tfdsl::io
