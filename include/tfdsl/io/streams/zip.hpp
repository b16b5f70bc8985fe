#pragma once

// As much of ZIP (PKWARE's APPNOTE.TXT) as NumPy and PyTorch use: stored and deflated members, and
// ZIP64.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/io/streams/input_stream.hpp"
#include "tfdsl/io/streams/output.hpp"

namespace tfdsl::detail::zip {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

inline constexpr std::string_view local_mark = "PK\3\4";
inline constexpr std::string_view central_mark = "PK\1\2";
inline constexpr std::string_view end_mark = "PK\5\6";
inline constexpr std::string_view end64_mark = "PK\6\6";
inline constexpr std::string_view locator_mark = "PK\6\7";
inline constexpr std::string_view descriptor_mark = "PK\7\x08";
inline constexpr uint16_t deflated = 8;
/// In a 32-bit field, says that the value is in the ZIP64 field.
inline constexpr uint32_t elsewhere = UINT32_MAX;

struct Member {
  std::string name;
  uint16_t method = 0;
  uint32_t checksum = 0;
  uint64_t stored_size = 0;
  uint64_t size = 0;
  /// Of its local header.
  uint64_t offset = 0;
};

inline std::string read_record(const SourceFile& file, uint64_t offset, std::size_t size,
                               std::string_view mark, const char* what) {
  std::string record = file.read_text(offset, size, what);
  if (!record.starts_with(mark)) {
    file.refuse_at(offset, fmt::format("it is damaged: {} should be here", what));
  }
  return record;
}

struct Directory {
  uint64_t offset;
  uint64_t size;
};

inline Directory find_directory(const SourceFile& file) {
  constexpr std::size_t end_size = 22;
  constexpr std::size_t locator_size = 20;
  const uint64_t total = file.seekable_size();
  const std::size_t reach = std::min<uint64_t>(total, locator_size + end_size + UINT16_MAX);
  const std::string tail = file.read_text(total - reach, reach, "its end");
  const std::size_t end =
      reach < end_size ? std::string::npos : tail.rfind(end_mark, reach - end_size);
  if (end == std::string::npos) {
    const std::string start = file.read_text(0, std::min<uint64_t>(total, 4), "its start");
    if (start == local_mark) file.refuse_at(total, "it is truncated: it has no ZIP directory");
    file.refuse_at(0, "it is not a ZIP archive: " + first_bytes(start));
  }
  if (end < locator_size || !tail.substr(end - locator_size).starts_with(locator_mark)) {
    return {number_at<uint32_t>(tail, end + 16), number_at<uint32_t>(tail, end + 12)};
  }
  const std::string record =
      read_record(file, number_at<uint64_t>(tail, end - 12), 56, end64_mark, "the ZIP64 record");
  return {number_at<uint64_t>(record, 48), number_at<uint64_t>(record, 40)};
}

inline void read_wide_fields(std::string_view extras, Member& member) {
  while (extras.size() >= 4) {
    std::string_view body = extras.substr(4, number_at<uint16_t>(extras, 2));
    const bool is_zip64 = number_at<uint16_t>(extras, 0) == 1;
    extras.remove_prefix(4 + body.size());
    for (uint64_t* field : {&member.size, &member.stored_size, &member.offset}) {
      if (!is_zip64 || *field != elsewhere || body.size() < 8) continue;
      *field = number_at<uint64_t>(body, 0);
      body.remove_prefix(8);
    }
  }
}

/// The members, whose sizes together are within the limits and within what the file can hold.
inline std::vector<Member> read_directory(const SourceFile& file, const io::Limits& limits) {
  constexpr std::size_t fixed = 46;
  const Directory place = find_directory(file);
  if (place.size > limits.max_header_bytes) {
    file.refuse_at(place.offset,
                   past_limit("its directory", "max_header_bytes", limits.max_header_bytes));
  }
  const std::string directory = file.read_text(place.offset, place.size, "the directory");
  std::vector<Member> members;
  uint64_t room = limits.max_bytes;
  uint64_t stored_room = file.seekable_size();
  for (std::string_view rest = directory; !rest.empty();) {
    const auto require = [&](bool holds, std::string_view reason) {
      if (!holds) file.refuse_at(place.offset + directory.size() - rest.size(), reason);
    };
    require(rest.size() >= fixed && rest.starts_with(central_mark), "its directory is damaged");
    const std::size_t name = number_at<uint16_t>(rest, 28);
    const std::size_t extras = number_at<uint16_t>(rest, 30);
    const std::size_t whole = fixed + name + extras + number_at<uint16_t>(rest, 32);
    require(whole <= rest.size(), "its directory is damaged");
    Member member{std::string(rest.substr(fixed, name)), number_at<uint16_t>(rest, 10),
                  number_at<uint32_t>(rest, 16),         number_at<uint32_t>(rest, 20),
                  number_at<uint32_t>(rest, 24),         number_at<uint32_t>(rest, 42)};
    read_wide_fields(rest.substr(fixed + name, extras), member);
    require((number_at<uint16_t>(rest, 8) & 1U) == 0, "it is encrypted");
    require(member.method == 0 || member.method == deflated,
            "a member is compressed by another method than deflate");
    require(member.size <= room, past_limit("its content", "max_bytes", limits.max_bytes));
    require(member.stored_size <= stored_room, "its members claim more bytes than it has");
    room -= member.size;
    stored_room -= member.stored_size;
    members.push_back(std::move(member));
    rest.remove_prefix(whole);
  }
  return members;
}

/// Where a member's bytes begin, after its local header.
inline uint64_t content_offset(const SourceFile& file, const Member& member) {
  constexpr std::size_t fixed = 30;
  const std::string local =
      read_record(file, member.offset, fixed, local_mark, "a member's header");
  const std::size_t name = number_at<uint16_t>(local, 26);
  if (file.read_text(member.offset + fixed, name, "a member's name") != member.name) {
    file.refuse_at(member.offset, "it is damaged: a member has another name in the directory");
  }
  return member.offset + fixed + name + number_at<uint16_t>(local, 28);
}

inline InputStream open_member(const SourceFile& file, const Member& member) {
  return {file, content_offset(file, member), member.stored_size,
          member.method == deflated ? Wrapping::bare : Wrapping::none,
          fmt::format("{:?}", excerpt(member.name))};
}

/// For a member that `input` has read to its end.
inline void verify_member(const InputStream& input, const Member& member) {
  if (input.offset() != member.size || input.checksum() != member.checksum) {
    input.refuse("it is damaged: a member's size or checksum is wrong");
  }
}

/// Has `read` take a member to its end, and then verifies it.
inline void read_member(const SourceFile& file, const Member& member,
                        const std::function<void(InputStream&)>& read) {
  InputStream input = open_member(file, member);
  read(input);
  verify_member(input, member);
}

/// It always writes ZIP64, and each member's sizes after its data, so nothing is held back.
class Writer {
 public:
  using Write = std::function<void(Bytes)>;

  Writer(OutputFile& file, bool compress) : file_(file), method_(compress ? deflated : 0) {}

  /// The name has at most 65,535 bytes.
  void add(const std::string& name, const std::function<void(const Write&)>& produce) {
    constexpr uint16_t sizes_follow_and_utf8 = 0x0808;
    constexpr uint32_t january_1980 = 0x0021'0000;
    const std::string common = packed(version, sizes_follow_and_utf8, method_, january_1980);
    const std::string sizes = packed(elsewhere, elsewhere, static_cast<uint16_t>(name.size()));
    const uint64_t offset = file_.offset();
    file_.write(std::string(local_mark) + common + packed(uint32_t{0}) + sizes +
                packed(uint16_t{20}) + name +
                packed(uint16_t{1}, uint16_t{16}, uint64_t{0}, uint64_t{0}));

    const uint64_t start = file_.offset();
    uint64_t size = 0;
    uint32_t checksum = 0;
    OutputStream output(file_, method_ == deflated ? Wrapping::bare : Wrapping::none);
    produce([&](Bytes bytes) {
      if (bytes.empty()) return;
      checksum = static_cast<uint32_t>(
          crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
      size += bytes.size();
      output.write(bytes);
    });
    output.finish();
    const uint64_t stored = file_.offset() - start;
    file_.write(std::string(descriptor_mark) + packed(checksum, stored, size));

    // No comment, the first disk and no attributes are ten zero bytes.
    directory_ += std::string(central_mark) + packed(version) + common + packed(checksum) + sizes +
                  packed(uint16_t{28}) + std::string(10, '\0') + packed(elsewhere) + name +
                  packed(uint16_t{1}, uint16_t{24}, size, stored, offset);
    ++count_;
  }

  [[nodiscard]] uint64_t directory_size() const { return directory_.size(); }

  void finish() {
    const uint64_t offset = file_.offset();
    const uint64_t size = directory_.size();
    file_.write(directory_);
    // NumPy knows an empty archive by its first bytes, which must be those of the plain end.
    if (count_ > 0) {
      file_.write(std::string(end64_mark) + packed(uint64_t{44}, version, version, uint64_t{0},
                                                   count_, count_, size, offset));
      file_.write(std::string(locator_mark) + packed(uint32_t{0}, offset + size, uint32_t{1}));
    }
    const auto count = static_cast<uint16_t>(std::min<uint64_t>(count_, UINT16_MAX));
    const auto narrow = [](uint64_t value) {
      return static_cast<uint32_t>(std::min<uint64_t>(value, elsewhere));
    };
    file_.write(std::string(end_mark) +
                packed(uint32_t{0}, count, count, narrow(size), narrow(offset), uint16_t{0}));
  }

 private:
  static constexpr uint16_t version = 45;

  OutputFile& file_;
  uint16_t method_;
  std::string directory_;
  uint64_t count_ = 0;
};

}  // namespace tfdsl::detail::zip
