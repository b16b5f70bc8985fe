#pragma once

// An event file is a TFRecord file of TensorFlow's Event messages.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string_view>
#include <system_error>

#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/proto/graph.hpp"
#include "tfdsl/io/proto/summary.hpp"
#include "tfdsl/io/records/record_file.hpp"

namespace tfdsl::detail {

class EventLog {
 public:
  enum Tag : unsigned {
    wall_time = 1,
    at_step = 2,
    file_version = 3,
    graph_def = 4,
    summary = 5,
    session_log = 7
  };

  explicit EventLog(const std::filesystem::path& logdir) : path_(new_file_in(logdir)) {
    add(0, file_version, std::string_view("brain.Event:2"));
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  template <class Content>
  void add(std::int64_t step, Tag tag, const Content& content) {
    ProtoWriter event;
    event.add(wall_time, now());
    event.add(at_step, step);
    event.add(tag, content);
    const std::scoped_lock lock(mutex_);
    write_record(output_, event.bytes);
    file_.flush();
  }

 private:
  static double now() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch())
        .count();
  }

  /// TensorBoard reads the files with "tfevents" in their names, in the order of those names.
  static std::filesystem::path new_file_in(const std::filesystem::path& logdir) {
    std::error_code error;
    if (create_directories(logdir, error); error) {
      fail<FileError>("SummaryWriter: {}: cannot make the folder: {}", path_text(logdir),
                      error.message());
    }
    static std::atomic<unsigned> count{0};
    return logdir / fmt::format("events.out.tfevents.{:.6f}.{}.{}", now(), process_id(), count++);
  }

  std::filesystem::path path_;
  std::mutex mutex_;
  OutputFile file_{"SummaryWriter", path_, OutputFile::Visible::at_once};
  OutputStream output_{file_, Wrapping::none};
};

TFDSL_ENTRY_POINT std::shared_ptr<EventLog> open_event_log(const std::filesystem::path& logdir) {
  return std::make_shared<EventLog>(logdir);
}

TFDSL_ENTRY_POINT const std::filesystem::path& path_of(const EventLog& log) { return log.path(); }

TFDSL_ENTRY_POINT void log_summary(EventLog& log, const io::Summary& summary, std::int64_t step) {
  log.add(step, EventLog::summary, summary);
}

TFDSL_ENTRY_POINT void log_graph(EventLog& log, const io::GraphDef& graph) {
  log.add(0, EventLog::graph_def, graph);
}

TFDSL_ENTRY_POINT void log_restart(EventLog& log, std::int64_t step) {
  const auto start = [](ProtoWriter& status) { status.add(1, 1); };
  // TensorBoard takes the first start that it sees for the run's own, and forgets nothing then.
  for (const std::int64_t from : {std::int64_t{INT64_MAX}, step})
    log.add(from, EventLog::session_log, start);
}

}  // namespace tfdsl::detail
