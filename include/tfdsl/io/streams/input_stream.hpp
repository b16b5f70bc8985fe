#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/source.hpp"
#include "tfdsl/io/streams/zlib_stream.hpp"

namespace tfdsl::detail {

inline Wrapping gzip_or_plain(std::string_view start) {
  return start.starts_with("\x1F\x8B") ? Wrapping::gzip : Wrapping::none;
}

/// Reads a file or a part of one from start to end, inflating it if need be, in constant memory.
class InputStream {
 public:
  /// The whole file. Its first bytes tell whether it is compressed, whatever its name.
  explicit InputStream(const SourceFile& file, Wrapping (*detect)(std::string_view) = gzip_or_plain)
      : file_(file), end_(file.size().value_or(UINT64_MAX)), stored_bytes_(end_) {
    fetch();
    start(detect(text_of(stored_)));
  }

  /// `size` bytes from `begin`, which errors call `part`.
  InputStream(const SourceFile& file, std::uint64_t begin, std::uint64_t size, Wrapping wrapping,
              std::string part)
      : file_(file), next_(begin), end_(begin + size), stored_bytes_(size), part_(std::move(part)) {
    start(wrapping);
  }

  /// How much content has been read.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }

  /// The CRC-32 of that content, for a part.
  [[nodiscard]] std::uint32_t checksum() const { return static_cast<std::uint32_t>(checksum_); }

  /// Returns how many bytes there were, which is less only at the end.
  std::size_t read_some(std::span<std::byte> to) {
    const std::size_t count = inflater_ ? read_inflated(to) : read_plain(to);
    if (!part_.empty() && count > 0) {
      checksum_ = crc32_z(checksum_, reinterpret_cast<const Bytef*>(to.data()), count);
    }
    offset_ += count;
    return count;
  }

  void read(std::span<std::byte> to, std::string_view what) {
    const std::size_t count = read_some(to);
    if (count < to.size()) refuse(SourceFile::truncation(what, to.size() - count));
  }

  /// The caller bounds `count`.
  std::string read_text(std::uint64_t count, std::string_view what) {
    expect_room_for(count, what);
    std::string text(addressable(count, what), '\0');
    read(room_in(text), what);
    return text;
  }

  /// The next part of the content, which is empty only at the end.
  std::string read_block(const io::Limits& limits) {
    std::string block(block_size(), '\0');
    block.resize(read_some(room_in(block)));
    if (std::max(offset_, plain_size()) > limits.max_bytes) {
      refuse(past_limit("its content", "max_bytes", limits.max_bytes));
    }
    return block;
  }

  std::string read_rest(const io::Limits& limits) {
    std::string text = read_block(limits);
    text.reserve(addressable(plain_size(), "its content"));
    for (std::string block; !(block = read_block(limits)).empty();) text += block;
    return text;
  }

  /// Refuses a header's claim that the file cannot hold, so that nothing is allocated for it.
  void expect_room_for(std::uint64_t count, std::string_view what) const {
    constexpr std::uint64_t most_inflation = 1032;
    if (!file_.size()) return;
    const std::uint64_t left = stored_bytes_ * (inflater_ ? most_inflation : 1) - offset_;
    if (count <= left) return;
    refuse(fmt::format("it is truncated: {} needs {} bytes, but it can hold only {} more", what,
                       count, left));
  }

  /// Also makes zlib verify its checksum.
  void expect_end() {
    std::byte extra{};
    if (read_some({&extra, 1}) > 0) refuse_at(offset_ - 1, "it goes on after the end of its data");
  }

  [[noreturn]] void refuse(std::string_view reason) const { refuse_at(offset_, reason); }

  [[noreturn]] void refuse_at(std::uint64_t offset, std::string_view reason) const {
    std::string of = inflater_ ? " of its decompressed content" : "";
    if (!part_.empty()) of = " of " + part_;
    file_.refuse(fmt::format("{} (at byte {}{})", reason, offset, of));
  }

 private:
  [[nodiscard]] std::size_t block_size() const {
    return std::clamp<std::uint64_t>(stored_bytes_, 1U << 12U, 1U << 17U);
  }

  /// A program may have raised its limits past what it can hold.
  [[nodiscard]] std::size_t addressable(std::uint64_t bytes, std::string_view what) const {
    if (bytes > std::string().max_size())
      refuse(fmt::format("{} has {} bytes, more than this program can address", what, bytes));
    return static_cast<std::size_t>(bytes);
  }

  /// 0 if it is not known.
  [[nodiscard]] std::uint64_t plain_size() const {
    return !inflater_ && file_.size() ? stored_bytes_ : 0;
  }

  void start(Wrapping wrapping) {
    if (wrapping == Wrapping::none) return;
    inflater_.emplace(ZlibStream::Way::inflate, wrapping);
    inflated_block_.resize(block_size());
    stream_ = wrapping == Wrapping::gzip ? "gzip" : "zlib";
  }

  std::size_t read_stored(std::span<std::byte> to) {
    const std::size_t count = file_.read_some(
        next_,
        to.first(static_cast<std::size_t>(std::min<std::uint64_t>(to.size(), end_ - next_))));
    next_ += count;
    return count;
  }

  /// Whether there are stored bytes left, which are then in `stored_`.
  bool fetch() {
    if (!stored_.empty()) return true;
    stored_block_.resize(block_size());
    stored_ = Bytes(stored_block_).first(read_stored(stored_block_));
    return !stored_.empty();
  }

  static void hand_over(Bytes& from, std::span<std::byte>& to) {
    const std::size_t count = std::min(from.size(), to.size());
    copy_bytes(from.first(count), to.data());
    from = from.subspan(count);
    to = to.subspan(count);
  }

  std::size_t read_plain(std::span<std::byte> to) {
    const std::size_t wanted = to.size();
    hand_over(stored_, to);
    if (to.size() >= block_size()) return wanted - to.size() + read_stored(to);
    if (!to.empty() && fetch()) hand_over(stored_, to);
    return wanted - to.size();
  }

  std::size_t read_inflated(std::span<std::byte> to) {
    const std::size_t wanted = to.size();
    do hand_over(inflated_, to);
    while (!to.empty() && inflate_block());
    return wanted - to.size();
  }

  /// False at the end. One compressed stream may follow another, as after `cat a.gz b.gz`, and
  /// zeros may fill up a block after it, as gzip allows.
  bool inflate_block() {
    while (has_ended_ && part_.empty() && fetch() && stored_[0] == std::byte{0})
      stored_ = stored_.subspan(1);
    const bool has_input = fetch();
    if (has_ended_ && !has_input) return false;
    // NOLINTBEGIN(bugprone-unchecked-optional-access): only a compressed input gets here
    if (has_ended_) inflater_->restart();
    std::span<std::byte> room = inflated_block_;
    const int status = inflater_->run(stored_, room);
    if (status != Z_OK && status != Z_STREAM_END) {
      file_.refuse_at(
          next_ - stored_.size(),
          has_input ? fmt::format("its {} stream is damaged: {}", stream_, inflater_->message())
                    : fmt::format("its {} stream is truncated", stream_));
    }
    // NOLINTEND(bugprone-unchecked-optional-access)
    has_ended_ = status == Z_STREAM_END;
    inflated_ = Bytes(inflated_block_).first(inflated_block_.size() - room.size());
    return true;
  }

  const SourceFile& file_;
  std::uint64_t next_ = 0;
  std::uint64_t end_;
  std::uint64_t stored_bytes_;
  std::string part_;
  std::uint64_t offset_ = 0;
  uLong checksum_ = 0;

  std::vector<std::byte> stored_block_;
  Bytes stored_;

  std::optional<ZlibStream> inflater_;
  const char* stream_ = "";
  bool has_ended_ = false;
  std::vector<std::byte> inflated_block_;
  Bytes inflated_;
};

}  // namespace tfdsl::detail
