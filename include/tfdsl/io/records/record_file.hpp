#pragma once

// A TFRecord file is a run of records: a 64-bit length and its checksum, then the bytes and theirs.
// The whole may be compressed.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tfdsl/data/stream.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/record.hpp"
#include "tfdsl/io/records/sink.hpp"
#include "tfdsl/io/streams/crc32c.hpp"
#include "tfdsl/io/streams/input_stream.hpp"
#include "tfdsl/io/streams/output.hpp"

namespace tfdsl::detail {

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
  const unsigned header = big_endian_at<std::uint16_t>(start, 0);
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

class RecordFile final : public RecordSink {
 public:
  RecordFile(const std::filesystem::path& path, io::Compression compression,
             const io::Limits& limits)
      : file_("RecordWriter", path),
        output_(file_, wrapping(compression)),
        limit_(limits.max_record_bytes) {}

  void write(std::string_view record) override {
    check_readable("RecordWriter", "the record", record.size(), "max_record_bytes", limit_);
    write_record(output_, record);
  }

  void close() override {
    output_.finish();
    file_.commit();
  }

 private:
  static Wrapping wrapping(io::Compression compression) {
    if (compression == io::Compression::none) return Wrapping::none;
    return compression == io::Compression::gzip ? Wrapping::gzip : Wrapping::zlib;
  }

  OutputFile file_;
  OutputStream output_;
  std::uint64_t limit_;
};

TFDSL_ENTRY_POINT data::Stream<io::Record> open_record_stream(const io::Source& source,
                                                              const io::Limits& limits) {
  return data::Stream(
      [reader = std::make_unique<RecordReader>(source, limits)] { return reader->next(); });
}

TFDSL_ENTRY_POINT std::unique_ptr<RecordSink> open_record_sink(const std::filesystem::path& path,
                                                               io::Compression compression,
                                                               const io::Limits& limits) {
  return std::make_unique<RecordFile>(path, compression, limits);
}

}  // namespace tfdsl::detail
