#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "tfdsl/platform/file_names.hpp"
#include "tfdsl/platform/windows/api.hpp"

namespace tfdsl::detail {

/// In the words of POSIX where it has some. Those of Windows are in a code page.
inline std::string system_message() {
  const auto code = static_cast<int>(::GetLastError());
  const std::error_condition known = std::system_category().default_error_condition(code);
  return (known.category() == std::generic_category() ? known.message() + ", " : "") +
         "Windows error " + std::to_string(code);
}

inline std::int64_t process_id() { return ::GetCurrentProcessId(); }

struct HandleCloser {
  void operator()(void* handle) const { ::CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

inline constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

inline Handle open_handle(const std::filesystem::path& path, DWORD access, DWORD sharing,
                          DWORD creation, DWORD flags = 0, void* permissions = nullptr) {
  SECURITY_ATTRIBUTES security{sizeof security, permissions, FALSE};
  void* const handle =
      ::CreateFileW(path.c_str(), access, sharing, &security, creation, flags, nullptr);
  return Handle(handle != INVALID_HANDLE_VALUE ? handle : nullptr);
}

/// One call moves no more.
inline DWORD bytes_at_once(std::size_t bytes) {
  return static_cast<DWORD>(std::min(bytes, std::size_t{1} << 30U));
}

class InputFile {
 public:
  InputFile() = default;
  /// The flag lets it open a folder.
  explicit InputFile(const std::filesystem::path& path)
      : file_(open_handle(path, GENERIC_READ, share_all, OPEN_EXISTING,
                          FILE_FLAG_BACKUP_SEMANTICS)) {}

  explicit operator bool() const { return file_ != nullptr; }

  [[nodiscard]] FileKind kind() const {
    if (::GetFileType(file_.get()) != FILE_TYPE_DISK) return FileKind::stream;
    return (status().dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileKind::folder
                                                                       : FileKind::regular;
  }

  [[nodiscard]] std::uint64_t size() const {
    const BY_HANDLE_FILE_INFORMATION own = status();
    return std::uint64_t{own.nFileSizeHigh} << 32U | own.nFileSizeLow;
  }

  [[nodiscard]] std::ptrdiff_t read(std::span<std::byte> to,
                                    std::optional<std::uint64_t> offset) const {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset.value_or(0));
    place.OffsetHigh = static_cast<DWORD>(offset.value_or(0) >> 32U);
    DWORD count = 0;
    if (::ReadFile(file_.get(), to.data(), bytes_at_once(to.size()), &count,
                   offset ? &place : nullptr) != 0)
      return count;
    const DWORD error = ::GetLastError();
    return error == ERROR_HANDLE_EOF || error == ERROR_BROKEN_PIPE ? 0 : -1;
  }

  [[nodiscard]] std::shared_ptr<std::byte> map(std::size_t bytes) const {
    const Handle whole(::CreateFileMappingW(file_.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
    void* const pages = whole ? ::MapViewOfFile(whole.get(), FILE_MAP_READ, 0, 0, bytes) : nullptr;
    if (pages == nullptr) return nullptr;
    return {static_cast<std::byte*>(pages), [](std::byte* first) { ::UnmapViewOfFile(first); }};
  }

 private:
  [[nodiscard]] BY_HANDLE_FILE_INFORMATION status() const {
    BY_HANDLE_FILE_INFORMATION found{};
    ::GetFileInformationByHandle(file_.get(), &found);
    return found;
  }

  Handle file_;
};

/// Nobody can delete a partial file while its writer has it open, so it is renamed by its handle.
class FileWriter {
 public:
  FileWriter() = default;
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter() {
    FILE_DISPOSITION_INFO gone{TRUE};
    if (is_partial_)
      ::SetFileInformationByHandle(file_.get(), FileDispositionInfo, &gone, sizeof gone);
  }

  [[nodiscard]] const char* open(const std::filesystem::path& path, bool replaces) {
    std::error_code ignored;
    target_ = absolute(behind_links(path), ignored);
    file_ = open_handle(path, FILE_APPEND_DATA, share_all, replaces ? OPEN_EXISTING : OPEN_ALWAYS);
    if (!file_ && (!replaces || ::GetLastError() == ERROR_ACCESS_DENIED)) return "cannot open it";
    if (file_ && (!replaces || ::GetFileType(file_.get()) != FILE_TYPE_DISK)) return nullptr;
    std::vector<std::byte> permissions = permissions_of(target_);
    for (int number = 0; !is_partial_; ++number) {
      const std::filesystem::path partial = partial_path(target_, number);
      ::DeleteFileW(partial.c_str());
      file_ = open_handle(partial, GENERIC_WRITE | DELETE, FILE_SHARE_READ, CREATE_NEW, 0,
                          permissions.empty() ? nullptr : permissions.data());
      is_partial_ = file_ != nullptr;
      if (!is_partial_ && !is_taken(::GetLastError(), number)) return "cannot create it";
    }
    return nullptr;
  }

  [[nodiscard]] std::ptrdiff_t write(std::span<const std::byte> bytes) const {
    DWORD count = 0;
    if (::WriteFile(file_.get(), bytes.data(), bytes_at_once(bytes.size()), &count, nullptr) == 0)
      return -1;
    return count;
  }

  /// A reader or a virus scanner may hold the old file for a moment, so it tries for a second. It
  /// sets that file aside only after the first fifth.
  [[nodiscard]] const char* commit() {
    if (!is_partial_) return nullptr;
    if (::FlushFileBuffers(file_.get()) == 0) return "cannot write it";
    for (int tries = 1; !rename(file_, target_) && (tries <= 20 || !replace_held()); ++tries) {
      if (tries == 100) return "cannot replace it";
      ::Sleep(10);
    }
    is_partial_ = false;
    file_.reset();
    for (int number = 0; number < most_aside; ++number) ::DeleteFileW(aside(number).c_str());
    return nullptr;
  }

 private:
  static constexpr int most_aside = 16;

  [[nodiscard]] std::filesystem::path aside(int number) const {
    return partial_path(target_, number).replace_extension(".old");
  }

  /// A name is also denied for a moment while its file is being deleted.
  static bool is_taken(DWORD error, int number) {
    return error == ERROR_FILE_EXISTS || error == ERROR_SHARING_VIOLATION ||
           (error == ERROR_ACCESS_DENIED && number < 8);
  }

  /// Empty if there is no such file.
  static std::vector<std::byte> permissions_of(const std::filesystem::path& path) {
    DWORD bytes = 0;
    ::GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &bytes);
    std::vector<std::byte> list(bytes);
    if (::GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, list.data(), bytes, &bytes) ==
        0)
      list.clear();
    return list;
  }

  /// A file that is held can be renamed even where it cannot be replaced. It goes aside as
  /// `.NAME.N.old`, which a later save removes if this one cannot.
  [[nodiscard]] bool replace_held() const {
    const Handle old = open_handle(target_, DELETE, share_all, OPEN_EXISTING);
    for (int number = 0; old && number < most_aside; ++number) {
      if (!rename(old, aside(number))) continue;
      if (rename(file_, target_)) return true;
      static_cast<void>(rename(old, target_));
      break;
    }
    return false;
  }

  /// By POSIX's rules, which let an open file be replaced, where Windows and the disk know them.
  [[nodiscard]] static bool rename(const Handle& file, const std::filesystem::path& to) {
    constexpr auto file_rename_info_ex = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);
    constexpr DWORD replace = 1;
    constexpr DWORD posix_semantics = 2;
    return rename(file, to, file_rename_info_ex, replace | posix_semantics) ||
           rename(file, to, FileRenameInfo, replace);
  }

  [[nodiscard]] static bool rename(const Handle& file, const std::filesystem::path& to,
                                   FILE_INFO_BY_HANDLE_CLASS form, DWORD flags) {
    const std::wstring& name = to.native();
    std::vector<std::byte> room(sizeof(FILE_RENAME_INFO) + name.size() * sizeof(wchar_t));
    auto* const request = new (room.data()) FILE_RENAME_INFO{};
    std::memcpy(room.data(), &flags, sizeof flags);  // Older headers have no member for them.
    request->FileNameLength = static_cast<DWORD>(name.size() * sizeof(wchar_t));
    std::ranges::copy(std::as_bytes(std::span(name)),
                      room.data() + offsetof(FILE_RENAME_INFO, FileName));
    return ::SetFileInformationByHandle(file.get(), form, request,
                                        static_cast<DWORD>(room.size())) != 0;
  }

  std::filesystem::path target_;
  Handle file_;
  bool is_partial_ = false;
};

}  // namespace tfdsl::detail
