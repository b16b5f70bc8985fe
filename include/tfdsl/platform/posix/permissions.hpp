#pragma once

// Who may use a file: its owner, its group, its mode and, on Linux, its POSIX access control list.

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

#ifdef __linux__
#include <sys/xattr.h>
#endif

#include "tfdsl/platform/posix/descriptor.hpp"

namespace tfdsl::detail {

#ifdef __linux__

/// Linux holds the list as a version of 4 bytes, and then the entries.
class AccessList {
 public:
  explicit AccessList(const std::filesystem::path& path) {
    constexpr std::size_t most_bytes = std::size_t{1} << 16U;
    entries_.resize(most_bytes / sizeof(Entry) + 1);
    const auto size = ::getxattr(path.c_str(), attribute, stored(), most_bytes);
    is_known_ = size >= 0 || means_none(errno);
    entries_.resize(size > 0 ? static_cast<std::size_t>(size) / sizeof(Entry) + 1 : 0);
  }

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  /// For a file of another group. Its members may be in any group or none, and the old group's
  /// members become others. Returns what is left to the others.
  mode_t narrow() {
    std::uint16_t every_group = 7;
    std::uint16_t old_group = 7;
    for (std::size_t i = 1; i < entries_.size(); ++i) {
      const auto [tag, rights, id] = entries_[i];
      if (tag == own_group || tag == mask || tag == others) old_group &= rights;
      if (tag == own_group || tag == named_group || tag == others) every_group &= rights;
    }
    for (std::size_t i = 1; i < entries_.size(); ++i) {
      if (entries_[i].tag == own_group) entries_[i].rights = every_group;
      if (entries_[i].tag == others) entries_[i].rights = old_group;
    }
    return old_group;
  }

  /// An empty list takes away the one that `file` has from its folder.
  [[nodiscard]] bool give_to(const Descriptor& file) {
    if (empty())
      return is_known_ && (::fremovexattr(file.get(), attribute) == 0 || means_none(errno));
    return ::fsetxattr(file.get(), attribute, stored(), entries_.size() * sizeof(Entry) - 4, 0) ==
           0;
  }

 private:
  static constexpr const char* attribute = "system.posix_acl_access";
  enum Tag : std::uint16_t { own_group = 0x04, named_group = 0x08, mask = 0x10, others = 0x20 };

  struct Entry {
    std::uint16_t tag;
    std::uint16_t rights;
    std::uint32_t id;
  };

  static bool means_none(int error) { return error == ENODATA || error == ENOTSUP; }

  std::byte* stored() { return reinterpret_cast<std::byte*>(entries_.data()) + 4; }

  /// The second half of the first one is the version.
  std::vector<Entry> entries_;
  bool is_known_ = false;
};

#else

struct AccessList {
  explicit AccessList(const std::filesystem::path& /*path*/) {}
  static bool empty() { return true; }
  static mode_t narrow() { return 0; }
  static bool give_to(const Descriptor& /*file*/) { return true; }
};

#endif

/// Gives `file` the permissions of the file at `path`, if there is one, as far as the process may.
/// What it cannot keep lets nobody in who was shut out.
inline void copy_permissions(const std::filesystem::path& path, const Descriptor& file) {
  FileStatus old{};
  if (!find_status(path, old)) return;
  AccessList list(path);
  mode_t mode = old.st_mode & 07777U;
  ::fchmod(file.get(), mode & S_IRWXU);
  if (file.status().st_gid != old.st_gid &&
      ::fchown(file.get(), static_cast<uid_t>(-1), old.st_gid) != 0) {
    // With a list, the mode's bits for the group are the most that any entry may have.
    const mode_t common = list.empty() ? mode & mode >> 3U & S_IRWXO : list.narrow();
    mode = (mode & S_IRWXU) | (list.empty() ? common << 3U : mode & S_IRWXG) | common;
  }
  if (!list.give_to(file)) mode &= S_IRWXU;
  ::fchmod(file.get(), mode & 0777U);
  // Last, since a process may be able to give a file away, but not to change it afterwards.
  if (::fchown(file.get(), old.st_uid, static_cast<gid_t>(-1)) == 0) ::fchmod(file.get(), mode);
}

}  // namespace tfdsl::detail
