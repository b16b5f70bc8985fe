#pragma once

#include <string_view>

namespace tfdsl {

namespace io {

/// How `RecordWriter` compresses a whole TFRecord file. `read_records` detects it from the content.
enum class Compression {
  /// The records as they are.
  none,
  /// TensorFlow's `compression_type="GZIP"`.
  gzip,
  /// TensorFlow's `compression_type="ZLIB"`.
  zlib
};

}  // namespace io

namespace detail {

/// A TFRecord file that is being written.
class RecordSink {
 public:
  RecordSink() = default;
  RecordSink(const RecordSink&) = delete;
  RecordSink& operator=(const RecordSink&) = delete;
  virtual ~RecordSink() = default;

  virtual void write(std::string_view record) = 0;
  /// Without this, the file is discarded.
  virtual void close() = 0;
};

}  // namespace detail

}  // namespace tfdsl
