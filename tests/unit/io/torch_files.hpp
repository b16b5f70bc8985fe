#pragma once

// Writes what `torch.save` would, from the instructions of Python's pickletools.
// tests/reference/pytorch/test_files.py has the real PyTorch write such files.

#include <zlib.h>

#include <cstdint>
#include <map>
#include <string>
#include <tfdsl/io/streams/bytes.hpp>
#include <vector>

namespace torch_files {

using tfdsl::detail::packed;
using Items = std::vector<std::string>;

inline std::string integer(std::int64_t value) { return "\x8A\x08" + packed(value); }

inline std::string str(const std::string& text) {
  return 'X' + packed(static_cast<std::uint32_t>(text.size())) + text;
}

inline std::string marked(const Items& items) {
  std::string all = "(";
  for (const std::string& item : items) all += item;
  return all;
}

inline std::string tuple(const Items& items) { return marked(items) + 't'; }
inline std::string list(const Items& items) { return ']' + marked(items) + 'e'; }
/// Keys and values in turn.
inline std::string dict(const Items& items) { return '}' + marked(items) + 'u'; }

inline std::string name(const std::string& module, const std::string& own) {
  return 'c' + module + '\n' + own + '\n';
}

inline std::string call(const std::string& function, const Items& arguments) {
  return function + tuple(arguments) + 'R';
}

inline std::string integers(const std::vector<std::int64_t>& values) {
  Items items;
  for (const std::int64_t value : values) items.push_back(integer(value));
  return tuple(items);
}

/// A view of the storage "0".
inline std::string view(std::int64_t offset, const std::vector<std::int64_t>& sizes,
                        const std::vector<std::int64_t>& strides,
                        const std::string& type = "FloatStorage", const Items& more = {}) {
  const std::string id =
      tuple({str("storage"), name("torch", type), str("0"), str("cpu"), integer(0)}) + 'Q';
  Items arguments{id,
                  integer(offset),
                  integers(sizes),
                  integers(strides),
                  "\x89",
                  call(name("collections", "OrderedDict"), {})};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return call(name("torch._utils", "_rebuild_tensor_v2"), arguments);
}

inline std::string pickled(const std::string& object) { return "\x80\x02" + object + '.'; }

/// Its members are stored, and begin at multiples of 64.
inline std::string zipped(const std::map<std::string, std::string>& members) {
  using std::uint16_t, std::uint32_t;
  const auto size = [](const std::string& text) { return static_cast<uint32_t>(text.size()); };
  std::string all;
  std::string directory;
  for (const auto& [own, content] : members) {
    const std::string path = "archive/" + own;
    const auto checksum = static_cast<uint32_t>(
        crc32(0, reinterpret_cast<const Bytef*>(content.data()), size(content)));
    const std::string common =
        std::string(10, '\0') +
        packed(checksum, size(content), size(content), static_cast<uint16_t>(path.size()));
    directory += "PK\1\2" + packed(uint16_t{0}) + common + std::string(12, '\0');
    directory += packed(size(all)) + path;
    const auto padding = static_cast<uint16_t>(63 - (all.size() + 29 + path.size()) % 64);
    all += "PK\3\4" + common + packed(padding);
    all += path + std::string(padding, '\0');
    all += content;
  }
  const auto count = static_cast<uint16_t>(members.size());
  return all + directory + "PK\5\6" +
         packed(uint32_t{0}, count, count, size(directory), size(all), uint16_t{0});
}

inline std::string zip_form(const std::string& object, const std::string& storage) {
  return zipped({{"data.pkl", pickled(object)}, {"data/0", storage}, {"version", "3\n"}});
}

/// For a storage of floats.
inline std::string plain_form(const std::string& object, const std::string& storage) {
  return pickled("\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19") + pickled(integer(1001)) +
         pickled(dict({str("little_endian"), "\x88"})) + pickled(object) +
         pickled(list({str("0")})) + packed(std::uint64_t{storage.size() / sizeof(float)}) +
         storage;
}

}  // namespace torch_files
