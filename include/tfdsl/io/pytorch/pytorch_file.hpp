#pragma once

// The two forms of file that `torch.save` writes.
//
// The ZIP form has one folder, with the pickle as data.pkl and each storage as data/KEY. The plain
// form, from before PyTorch 1.6, is five pickles: a magic number, a version, facts about the
// system, the object, and the keys of its storages. Those follow in that order, each after the
// 64-bit number of its elements.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/common/text.hpp"
#include "tfdsl/io/pytorch/state_dict.hpp"
#include "tfdsl/io/streams/zip.hpp"

namespace tfdsl::detail::pytorch {

/// The header of a safetensors file may have the length that spells ZIP's mark.
inline bool is_zip_form(std::string_view start) {
  return start.starts_with(zip::local_mark) &&
         (start.size() <= 8 || (start[8] != '{' && whitespace.find(start[8]) == std::string::npos));
}

inline bool is_plain_form(std::string_view start) {
  constexpr std::string_view magic = "\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19";
  return start.starts_with('\x80') && start.find(magic) != std::string_view::npos;
}

/// A storage that another tool has compressed, held in memory.
struct Inflated {
  Inflated(const SourceFile& archive, std::string bytes)
      : content(std::move(bytes)),
        file(archive.op(), io::Source::from_memory(content, archive.name())) {}

  std::string content;
  SourceFile file;
};

class ZipForm {
 public:
  ZipForm(const SourceFile& file, const io::Limits& limits)
      : file_(file), limits_(limits), inflatable_(limits.max_bytes) {
    io::Limits any_size = limits;
    any_size.max_bytes = UINT64_MAX;
    for (zip::Member& member : zip::read_directory(file, any_size)) {
      std::string name = member.name.substr(member.name.find('/') + 1);
      if (member.name.ends_with('/') || member.name.starts_with("__MACOSX/")) continue;
      if (!members_.emplace(name, std::move(member)).second) {
        file.refuse(fmt::format("it has {:?} twice", excerpt(name)));
      }
    }
  }

  const Object& read_pickle(pickle::Reader& reader) const {
    const auto found = members_.find("data.pkl");
    if (found == members_.end()) {
      file_.refuse("it is a ZIP archive with no data.pkl, so torch.save did not write it");
    }
    InputStream input = zip::open_member(file_, found->second);
    const Object& root = reader.read(input);
    input.expect_end();
    // PyTorch can be told to compute no checksums.
    if (found->second.checksum != 0) zip::verify_member(input, found->second);
    return root;
  }

  [[nodiscard]] bool is_big_endian() const {
    const auto found = members_.find("byteorder");
    if (found == members_.end()) return false;
    const std::string order = zip::open_member(file_, found->second)
                                  .read_text(std::min<std::uint64_t>(found->second.size, 8), "it");
    if (order != "little" && order != "big") {
      file_.refuse(fmt::format("its byte order is {:?}", order));
    }
    return order == "big";
  }

  Storages storages(std::deque<Inflated>& inflated) {
    Storages all;
    for (const auto& [name, member] : members_) {
      std::string_view key = name;
      if (!take_prefix(key, "data/")) continue;
      all.emplace(key,
                  member.method == zip::deflated
                      ? Storage{&inflated.emplace_back(file_, inflate(member)).file, 0, member.size}
                      : in_place(member));
    }
    return all;
  }

 private:
  [[nodiscard]] Storage in_place(const zip::Member& member) const {
    const std::uint64_t begin = zip::content_offset(file_, member);
    if (member.size != member.stored_size || begin + member.size > file_.seekable_size()) {
      file_.refuse_at(member.offset, "it is damaged: a member's size is wrong");
    }
    return {&file_, begin, member.size};
  }

  std::string inflate(const zip::Member& member) {
    if (member.size > inflatable_) {
      file_.refuse(past_limit("its compressed content", "max_bytes", limits_.max_bytes));
    }
    inflatable_ -= member.size;
    std::string content;
    zip::read_member(file_, member, [&](InputStream& input) {
      content = input.read_text(member.size, "a storage");
    });
    return content;
  }

  const SourceFile& file_;
  const io::Limits& limits_;
  std::uint64_t inflatable_;
  /// By their names within the one folder.
  std::map<std::string, zip::Member> members_;
};

inline TensorTable read_zip_form(const SourceFile& file, const io::Limits& limits,
                                 std::deque<Inflated>& inflated) {
  ZipForm archive(file, limits);
  pickle::Budget budget(file, limits);
  pickle::Reader reader(budget, is_known_name);
  const Object& root = archive.read_pickle(reader);
  const Storages storages = archive.storages(inflated);
  return StateDict(file, storages, archive.is_big_endian(), budget, limits).table_of(root);
}

/// Those that `keys` lists, from `offset` on. Only the persistent ids say how wide their elements
/// are.
inline Storages plain_storages(const SourceFile& file, std::uint64_t offset, const Object& keys,
                               const std::deque<Object>& objects) {
  std::map<std::string_view, std::size_t> widths;
  for (const Object& object : objects) {
    if (object.kind != Kind::id) continue;
    const StorageId id = StorageId::of(file, object);
    widths.emplace(id.key, element_size(id.type->dtype));
  }
  Storages storages;
  for (const Object* key : keys.items) {
    const auto width = widths.find(key->text);
    if (width == widths.end()) {
      file.refuse_at(offset, fmt::format("no tensor has the storage {:?}", excerpt(key->text)));
    }
    const auto count = number_at<std::uint64_t>(file.read_text(offset, 8, "a storage"), 0);
    offset += sizeof count;
    if (count > (file.seekable_size() - offset) / width->second) {
      file.refuse_at(offset, fmt::format("it is truncated: a storage has {} elements", count));
    }
    storages[key->text] = {&file, offset, count * width->second};
    offset += count * width->second;
  }
  return storages;
}

inline TensorTable read_plain_form(const SourceFile& file, const io::Limits& limits) {
  constexpr std::int64_t only_version = 1001;
  InputStream input(file);
  pickle::Budget budget(file, limits);
  pickle::Reader reader(budget, is_known_name);
  reader.read(input);
  if (const std::int64_t version = reader.read(input).number; version != only_version) {
    input.refuse(fmt::format("its version is {}, not {}", version, only_version));
  }
  // Whatever the system, the storages are little-endian.
  reader.read(input);
  const Object& root = reader.read(input);
  const Object& keys = reader.read(input);
  const Storages storages = plain_storages(file, input.offset(), keys, reader.objects());
  return StateDict(file, storages, false, budget, limits).table_of(root);
}

}  // namespace tfdsl::detail::pytorch
