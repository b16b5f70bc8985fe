#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <utility>

#include "tfdsl/common/text.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/json/members.hpp"
#include "tfdsl/io/json/parser.hpp"
#include "tfdsl/io/streams/whole_file.hpp"

namespace tfdsl::detail {

/// Takes the events of nlohmann's parser, and keeps the members of the outermost object.
class MemberEvents {
 public:
  MemberEvents(const SourceFile& file, JsonFile& result) : file_(file), result_(result) {}

  bool null() { return take(nullptr); }
  bool boolean(bool value) { return take(value); }
  bool number_integer(std::int64_t value) { return take(value); }
  bool number_unsigned(std::uint64_t value) {
    return std::in_range<std::int64_t>(value) ? take(static_cast<std::int64_t>(value))
                                              : take(static_cast<double>(value));
  }
  bool number_float(double value, const std::string& /*text*/) { return take(value); }
  bool string(std::string& text) { return take(std::move(text)); }
  bool binary(const auto& /*value*/) { return take({}); }

  bool key(const std::string& name) {
    if (depth_ > 1) return true;
    const auto [entry, is_new] = result_.members.try_emplace(name);
    if (!is_new) file_.refuse(fmt::format("it has {:?} twice", excerpt(name)));
    member_ = &entry->second;
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    if (++depth_ <= io::max_nesting) return true;
    file_.refuse(fmt::format("it nests more than {} deep", io::max_nesting));
  }
  bool start_array(std::size_t size) { return take({}) && start_object(size); }
  bool end_object() { return --depth_ >= 0; }
  bool end_array() { return end_object(); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const std::exception& error) {
    file_.refuse(cause_of_json_error(error));
  }

 private:
  bool take(JsonMember value) {
    if (depth_ == 0) file_.refuse("it does not hold an object");
    if (depth_ == 1) *member_ = std::move(value);
    return true;
  }

  const SourceFile& file_;
  JsonFile& result_;
  JsonMember* member_ = nullptr;
  int depth_ = 0;
};

TFDSL_ENTRY_POINT JsonFile read_json_file(const io::Source& source, const io::Limits& limits) {
  const SourceFile file("load_json", source);
  const std::string text = read_text(file, "UTF-8", limits);
  JsonFile result{file.name(), {}};
  MemberEvents events(file, result);
  parse_json(text, events);
  return result;
}

}  // namespace tfdsl::detail
