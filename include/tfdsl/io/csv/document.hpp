#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/io/csv/options.hpp"
#include "tfdsl/io/csv/rows.hpp"
#include "tfdsl/io/streams/text_stream.hpp"

namespace tfdsl::detail::csv {

/// A window of whole lines that moves over a file's text, and errors that point into the file.
class Document {
 public:
  Document(const io::Source& source, const io::CsvOptions& options)
      : file_("load_csv", source), options_(options) {
    open();
  }

  /// Anything that changes the window ends the life of this view.
  [[nodiscard]] std::string_view window() const { return {text_.data(), window_size_}; }
  [[nodiscard]] std::size_t first_line() const { return first_line_; }
  [[nodiscard]] bool reaches_end() const { return stream_->has_ended(); }
  [[nodiscard]] bool has_moved() const { return first_line_ > 1; }

  /// Drops the lines that `rows` has read, and adds at least one. False at the end of the file.
  bool refill(Rows& rows) {
    if (reaches_end()) return false;
    text_.erase(0, window_size_ - rows.rest().size());
    first_line_ = rows.next_line();
    fill();
    rows.continue_in(window());
    return true;
  }

  /// Moves `rows` to its next row, which may be blank. False at the end of the file.
  bool next(Rows& rows) {
    while (!rows.next(true) || (rows.is_inside_quotes() && !reaches_end())) {
      if (rows.is_inside_quotes()) rows.step_back();
      if (!refill(rows)) return false;
    }
    return true;
  }

  /// Makes the window longer, for a search of the header. False if it cannot be.
  bool extend() {
    if (reaches_end() || 2 * text_.size() > options_.limits.max_header_bytes) return false;
    fill();
    return true;
  }

  /// Back to the start. False for a pipe whose start is gone.
  bool rewind() {
    if (has_moved() && !file_.size()) return false;
    if (has_moved()) open();
    return true;
  }

  [[noreturn]] void refuse(std::string_view reason) const { file_.refuse(reason); }

  /// `column` counts from 0.
  [[noreturn]] void refuse(std::size_t line, std::size_t column, std::string_view reason) const {
    refuse(fmt::format("line {}, column {}: {}", line, column + 1, reason));
  }

  void check(const Rows& row) const {
    if (row.flaw != nullptr) refuse(row.cells.back().line, row.cells.size() - 1, row.flaw);
  }

  void warn(std::size_t line, std::string_view doubt) const {
    const std::string text =
        fmt::format("warning: load_csv: {}: line {}: {}\n", file_.name(), line, doubt);
    std::fputs(text.c_str(), stderr);
    std::fflush(stderr);
  }

 private:
  static constexpr std::size_t usual_bytes = std::size_t{1} << 20U;

  void open() {
    stream_ = std::make_unique<TextStream>(file_, options_.encoding, options_.limits);
    if (stream_->ahead().starts_with("PK\3\4") ||
        stream_->ahead().starts_with("\xD0\xCF\x11\xE0")) {
      refuse("it is a workbook or an archive; save the sheet as CSV");
    }
    text_.reserve(2 * usual_bytes);
    text_.assign(padding, '\0');
    first_line_ = 1;
    fill();
  }

  /// What is held is the start of one row. Doubling it keeps the cost of a long row linear.
  void fill() {
    const std::uint64_t limit = options_.limits.max_record_bytes;
    text_.resize(text_.size() - padding);
    do {
      if (text_.size() > limit) {
        refuse(fmt::format("line {}: {}; is a quote left open?", first_line_,
                           past_limit("the row", "max_record_bytes", limit)));
      }
      const std::size_t goal =
          std::max(usual_bytes,
                   static_cast<std::size_t>(std::min<std::uint64_t>(2 * text_.size(), limit)) + 1);
      while (!reaches_end() && text_.size() < goal) stream_->append_to(text_, first_line_);
      window_size_ = reaches_end() ? text_.size() : end_of_lines();
    } while (window_size_ == 0 && !reaches_end());
    text_.append(padding, '\0');
  }

  /// A CR at the end of the text may be the start of a longer line end.
  [[nodiscard]] std::size_t end_of_lines() const {
    const std::size_t last = text_.find_last_not_of('\r');
    return last == std::string::npos ? 0 : text_.find_last_of("\r\n", last) + 1;
  }

  SourceFile file_;
  const io::CsvOptions& options_;
  std::unique_ptr<TextStream> stream_;
  std::string text_;
  std::size_t window_size_ = 0;
  std::size_t first_line_ = 1;
};

}  // namespace tfdsl::detail::csv
