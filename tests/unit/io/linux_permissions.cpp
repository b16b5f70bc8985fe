// A saved file has the permissions of the one that it replaces.

#include <grp.h>
#include <sys/xattr.h>

#include "files.hpp"

namespace saved_permissions {
namespace {

using Path = std::filesystem::path;

constexpr const char* access_list = "system.posix_acl_access";

/// In Linux's form: the rights of the owner, of the user 77, of the group, of the mask and of
/// others.
std::string list_of(std::array<std::uint16_t, 5> rights) {
  constexpr std::array<std::uint16_t, 5> tags{0x01, 0x02, 0x04, 0x10, 0x20};
  std::string bytes = detail::packed(2U);
  for (std::size_t i = 0; i < tags.size(); ++i)
    bytes += detail::packed(tags[i], rights[i], i == 1 ? 77U : UINT32_MAX);
  return bytes;
}

bool set_list(const Path& path, const std::string& bytes, const char* name = access_list) {
  return setxattr(path.c_str(), name, bytes.data(), bytes.size(), 0) == 0;
}

std::string list_on(const Path& path) {
  std::string bytes(100, '\0');
  bytes.resize(static_cast<std::size_t>(
      std::max<ssize_t>(getxattr(path.c_str(), access_list, bytes.data(), 100), 0)));
  return bytes;
}

std::string permissions_of(const Path& path) {
  const auto status = detail::Descriptor(path, O_RDONLY).status();
  return fmt::format("{}:{} {:o}", status.st_uid, status.st_gid, status.st_mode & 07777U);
}

/// Only root may.
bool give_away(const Path& path, uid_t owner, gid_t group, mode_t mode) {
  return chown(path.c_str(), owner, group) == 0 && chmod(path.c_str(), mode) == 0;
}

/// As the user 1001, who is in the groups 1001 and 2000.
bool saves_as_user(const File& file) {
  return chmod(file.folder.path.c_str(), 0777) == 0 && succeeds(in_child([&] {
           const gid_t group = 2000;
           if (setgroups(1, &group) != 0 || setgid(1001) != 0 || setuid(1001) != 0) return false;
           io::save(file.path, scalar(1));
           return true;
         }));
}

TEST_CASE("every writer keeps the owner, the group, the mode and the access list") {
  const File file("");
  if (!give_away(file.path, 1234, 4321, 0640))
    WARN("The owner and the group are this process's own.");
  if (!set_list(file.path, list_of({6, 4, 0, 4, 0}))) WARN("The file system has no access lists.");
  const auto before = std::pair(permissions_of(file.path), list_on(file.path));
  const auto x = scalar(1.0F);
  for (const auto& save : std::initializer_list<std::function<void()>>{
           [&] { io::save(file.path, x); }, [&] { io::save_npy(file.path, x); },
           [&] { io::save_npz(file.path, {{"x", x}}); }, [&] { io::save_proto(file.path, x); },
           [&] { io::save_embedded(file.path, x, "x"); },
           [&] { io::RecordWriter(file.path).close(); }}) {
    save();
    CHECK(std::pair(permissions_of(file.path), list_on(file.path)) == before);
  }
}

TEST_CASE("a saved file gains no access list from its folder, and keeps a late change of mode") {
  const File file("");
  set_list(file.folder.path, list_of({7, 7, 7, 7, 0}), "system.posix_acl_default");
  io::RecordWriter writer(file.path);
  chmod(file.path.c_str(), 0640);
  writer.close();
  CHECK((list_on(file.path).empty() && permissions_of(file.path).ends_with(" 640")));
}

TEST_CASE("a user who cannot keep the group lets nobody in who was shut out") {
  const File file("");
  if (!give_away(file.path, 1234, 2000, 0660)) {
    WARN("It takes root to act as another user.");
    return;
  }
  CHECK((saves_as_user(file) && permissions_of(file.path) == "1001:2000 660"));
  for (const auto& [before, after] : {std::pair(0660U, "600"), {0664U, "644"}, {0604U, "600"}}) {
    CHECK((give_away(file.path, 1001, 3000, before) && saves_as_user(file)));
    CHECK(permissions_of(file.path) == "1001:1001 "s + after);
  }
  if (give_away(file.path, 1001, 3000, 0600) && set_list(file.path, list_of({6, 6, 4, 6, 0}))) {
    CHECK((saves_as_user(file) && list_on(file.path) == list_of({6, 6, 0, 6, 0})));
  }
}

}  // namespace
}  // namespace saved_permissions
