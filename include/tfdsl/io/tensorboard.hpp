#pragma once

// An event file is a TFRecord file of TensorFlow's Event messages.

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>

#include "tfdsl/io/image_summary.hpp"
#include "tfdsl/io/proto/graph.hpp"
#include "tfdsl/io/summaries.hpp"
#include "tfdsl/io/tfrecord.hpp"
#include "tfdsl/ops/to_device.hpp"

namespace tfdsl::io {

/// Writes one run for TensorBoard. Each event reaches the file at once. Copies share the file, and
/// any thread may write.
class SummaryWriter {
 public:
  /// Makes the folder if need be, and a new event file in it.
  explicit SummaryWriter(const std::filesystem::path& logdir)
      : log_(std::make_shared<Log>(new_file_in(logdir))) {
    add(0, file_version, std::string_view("brain.Event:2"));
  }

  [[nodiscard]] const std::filesystem::path& path() const { return log_->path; }

  void write(const Summary& content, std::int64_t step) const { add(step, summary, content); }

  /// For a run that resumes: TensorBoard forgets what the folder has from `step` on.
  void restart_from(std::int64_t step) const {
    const auto start = [](detail::ProtoWriter& status) { status.add(1, 1); };
    // TensorBoard takes the first start that it sees for the run's own, and forgets nothing then.
    for (const std::int64_t from : {std::int64_t{INT64_MAX}, step}) add(from, session_log, start);
  }

  void graph(const GraphDef& content) const { add(0, graph_def, content); }

  void scalar(const std::string& tag, double value, std::int64_t step) const {
    write(scalar_summary(tag, value), step);
  }

  template <OneOf<RealTypes> T, class S, class Device>
    requires HasOneElement<S>
  void scalar(const std::string& tag, const Tensor<T, S, Device>& value, std::int64_t step) const {
    write(scalar_summary(tag, to<Cpu>(value)), step);
  }

  template <OneOf<RealTypes> T, class S, class Device>
  void histogram(const std::string& tag, const Tensor<T, S, Device>& values,
                 std::int64_t step) const {
    write(histogram_summary(tag, to<Cpu>(values)), step);
  }

  void text(const std::string& tag, std::string_view content, std::int64_t step) const {
    write(text_summary(tag, content), step);
  }

  template <OneOf<ImageTypes> T, ImageBatch S, class Device>
  void images(const std::string& tag, const Tensor<T, S, Device>& batch, std::int64_t step,
              const ImageOptions& options = {}) const {
    write(image_summary(tag, to<Cpu>(batch), options), step);
  }

 private:
  enum Tag : unsigned {
    wall_time = 1,
    at_step = 2,
    file_version = 3,
    graph_def = 4,
    summary = 5,
    session_log = 7
  };

  struct Log {
    explicit Log(std::filesystem::path name) : path(std::move(name)) {}
    std::filesystem::path path;
    std::mutex mutex;
    detail::OutputFile file{"SummaryWriter", path, detail::OutputFile::Visible::at_once};
    detail::OutputStream output{file, detail::Wrapping::none};
  };

  static double now() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch())
        .count();
  }

  /// TensorBoard reads the files with "tfevents" in their names, in the order of those names.
  static std::filesystem::path new_file_in(const std::filesystem::path& logdir) {
    std::error_code error;
    if (create_directories(logdir, error); error) {
      detail::fail<FileError>("SummaryWriter: {}: cannot make the folder: {}", logdir.string(),
                              error.message());
    }
    static std::atomic<unsigned> count{0};
    return logdir / fmt::format("events.out.tfevents.{:.6f}.{}.{}", now(), ::getpid(), count++);
  }

  template <class Content>
  void add(std::int64_t step, Tag tag, const Content& content) const {
    detail::ProtoWriter event;
    event.add(wall_time, now());
    event.add(at_step, step);
    event.add(tag, content);
    const std::scoped_lock lock(log_->mutex);
    detail::write_record(log_->output, event.bytes);
    log_->file.flush();
  }

  std::shared_ptr<Log> log_;
};

}  // namespace tfdsl::io
