#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "tfdsl/io/image_summary.hpp"
#include "tfdsl/io/proto/graph.hpp"
#include "tfdsl/io/summaries.hpp"
#include "tfdsl/io/tfrecord.hpp"
#include "tfdsl/ops/to_device.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
class EventLog;
std::shared_ptr<EventLog> open_event_log(const std::filesystem::path& logdir);
const std::filesystem::path& path_of(const EventLog& log);
void log_summary(EventLog& log, const io::Summary& summary, std::int64_t step);
void log_graph(EventLog& log, const io::GraphDef& graph);
void log_restart(EventLog& log, std::int64_t step);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/records/event_log.hpp"
#endif

namespace tfdsl::io {

/// Writes one run for TensorBoard. Each event reaches the file at once. Copies share the file, and
/// any thread may write.
class SummaryWriter {
 public:
  /// Makes the folder if need be, and a new event file in it.
  explicit SummaryWriter(const std::filesystem::path& logdir)
      : log_(detail::open_event_log(logdir)) {}

  /// The event file that this writer created, inside `logdir`.
  [[nodiscard]] const std::filesystem::path& path() const { return detail::path_of(*log_); }

  /// Logs any `Summary`, such as a `markdown_summary`, as one event at `step`.
  void write(const Summary& content, std::int64_t step) const {
    detail::log_summary(*log_, content, step);
  }

  /// For a run that resumes: TensorBoard forgets what the folder has from `step` on.
  void restart_from(std::int64_t step) const { detail::log_restart(*log_, step); }

  /// Logs a graph, such as one from `export_graph`, for TensorBoard's Graphs tab.
  void graph(const GraphDef& content) const { detail::log_graph(*log_, content); }

  /// Adds a point at `step` to the curve named `tag`. The value is rounded to `float`.
  void scalar(const std::string& tag, double value, std::int64_t step) const {
    write(scalar_summary(tag, value), step);
  }

  template <OneOf<RealTypes> T, class S, class Device>
    requires HasOneElement<S>
  void scalar(const std::string& tag, const Tensor<T, S, Device>& value, std::int64_t step) const {
    write(scalar_summary(tag, to<Cpu>(value)), step);
  }

  /// Logs the distribution of all the elements, in TensorFlow's buckets. A NaN or an infinity is a
  /// `ValueError`.
  template <OneOf<RealTypes> T, class S, class Device>
  void histogram(const std::string& tag, const Tensor<T, S, Device>& values,
                 std::int64_t step) const {
    write(histogram_summary(tag, to<Cpu>(values)), step);
  }

  /// Logs text that TensorBoard shows verbatim, not as Markdown. Text that is not UTF-8 is a
  /// `ValueError`.
  void text(const std::string& tag, std::string_view content, std::int64_t step) const {
    write(text_summary(tag, content), step);
  }

  /// Logs the first `options.max_images` images of [images, height, width, channels], scaled and
  /// tagged as `image_summary` describes.
  template <OneOf<ImageTypes> T, ImageBatch S, class Device>
  void images(const std::string& tag, const Tensor<T, S, Device>& batch, std::int64_t step,
              const ImageOptions& options = {}) const {
    write(image_summary(tag, to<Cpu>(batch), options), step);
  }

 private:
  std::shared_ptr<detail::EventLog> log_;
};

}  // namespace tfdsl::io
