#pragma once

// A TFRecord file is a run of records: a 64-bit length and its checksum, then the bytes and theirs.
// The whole may be compressed.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tfdsl/data/stream.hpp"
#include "tfdsl/io/record.hpp"
#include "tfdsl/io/streams/crc32c.hpp"
#include "tfdsl/io/streams/input_stream.hpp"
#include "tfdsl/io/streams/output.hpp"

namespace tfdsl {
namespace detail {

inline constexpr std::size_t record_header_bytes = 12;

/// TensorFlow's, which is safe to take of bytes that hold checksums.
inline std::uint32_t masked_crc(std::string_view bytes) {
  return std::rotr(crc32c(bytes), 15) + 0xA282'EAD8U;
}

inline bool is_record_header(std::string_view bytes) {
  return bytes.size() >= record_header_bytes &&
         masked_crc(bytes.substr(0, 8)) == number_at<std::uint32_t>(bytes, 8);
}

inline void write_record(OutputStream& output, std::string_view bytes) {
  const std::string length = packed(std::uint64_t{bytes.size()});
  output.write(bytes_of(length + packed(masked_crc(length))));
  output.write(bytes_of(bytes));
  output.write(bytes_of(packed(masked_crc(bytes))));
}

/// A first length can look like the start of a compressed stream, so its checksum decides.
inline Wrapping wrapping_of_records(std::string_view start) {
  if (start.size() < 2 || is_record_header(start)) return Wrapping::none;
  const unsigned header = __builtin_bswap16(number_at<std::uint16_t>(start, 0));
  return (header & 0x8F00U) == 0x0800 && header % 31 == 0 ? Wrapping::zlib : gzip_or_plain(start);
}

class RecordReader {
 public:
  RecordReader(const io::Source& source, const io::Limits& limits)
      : file_("read_records", source),
        input_(file_, wrapping_of_records),
        limit_(limits.max_record_bytes) {}

  std::optional<io::Record> next() {
    // After an error, the position is no longer that of a record.
    if (std::exchange(is_inside_record_, true)) {
      input_.refuse("it cannot be read on after an error");
    }
    const std::uint64_t start = input_.offset();
    std::string header(record_header_bytes, '\0');
    const std::size_t count = input_.read_some(room_in(header));
    if (count == 0) return std::nullopt;
    if (count < header.size()) {
      input_.refuse(SourceFile::truncation("a record's header", header.size() - count));
    }
    if (!is_record_header(header)) {
      input_.refuse_at(start, start == 0
                                  ? "it is damaged, or not a TFRecord file: " + first_bytes(header)
                                  : "it is damaged: a record's length fails its checksum");
    }
    const auto length = number_at<std::uint64_t>(header, 0);
    if (length > limit_) {
      input_.refuse_at(start, past_limit(fmt::format("a record of {} bytes", length),
                                         "max_record_bytes", limit_));
    }
    io::Record record{input_.read_text(length, "a record"), name_, start + record_header_bytes};
    if (number_at<std::uint32_t>(input_.read_text(4, "a record's checksum"), 0) !=
        masked_crc(record.bytes)) {
      input_.refuse_at(start, "it is damaged: a record fails its checksum");
    }
    is_inside_record_ = false;
    return record;
  }

 private:
  SourceFile file_;
  InputStream input_;
  std::uint64_t limit_;
  std::shared_ptr<const std::string> name_ = std::make_shared<const std::string>(file_.name());
  bool is_inside_record_ = false;
};

}  // namespace detail

namespace io {

/// The records of a file that is plain, gzip or zlib, whatever its name, one at a time and in
/// constant memory. A damaged record is a `FormatError` when its turn comes.
inline data::Stream<Record> read_records(const Source& source, const Limits& limits = {}) {
  return data::Stream(
      [reader = std::make_unique<detail::RecordReader>(source, limits)] { return reader->next(); });
}

enum class Compression { none, gzip, zlib };

/// Writes a TFRecord file, which appears whole at `close`, and until then leaves any old one as it
/// was.
class RecordWriter {
 public:
  explicit RecordWriter(const std::filesystem::path& path,
                        Compression compression = Compression::none, const Limits& limits = {})
      : open_(std::make_unique<Open>(path, compression)), limit_(limits.max_record_bytes) {}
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
    detail::check_readable("RecordWriter", "the record", record.size(), "max_record_bytes", limit_);
    detail::write_record(open_->output, record);
  }

  void close() {
    if (const auto open = std::move(open_)) {
      open->output.finish();
      open->file.commit();
    }
  }

 private:
  struct Open {
    Open(const std::filesystem::path& path, Compression compression)
        : file("RecordWriter", path), output(file, wrapping(compression)) {}
    detail::OutputFile file;
    detail::OutputStream output;
  };

  static detail::Wrapping wrapping(Compression compression) {
    using enum detail::Wrapping;
    if (compression == Compression::none) return none;
    return compression == Compression::gzip ? gzip : zlib;
  }

  std::unique_ptr<Open> open_;
  std::uint64_t limit_;
  int exceptions_before_ = std::uncaught_exceptions();
};

}  // namespace io
}  // namespace tfdsl
