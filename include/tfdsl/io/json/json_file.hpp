#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tfdsl/common/text.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/json/members.hpp"
#include "tfdsl/io/json/parser.hpp"
#include "tfdsl/io/streams/whole_file.hpp"

namespace tfdsl::detail {

/// Takes the events of nlohmann's parser, and builds the values within the limits.
class MemberEvents {
 public:
  explicit MemberEvents(const SourceFile& file) : file_(file) {}

  SharedJsonMembers outermost;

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
    const auto [entry, is_new] = open_.back().members->try_emplace(name);
    if (!is_new) file_.refuse(fmt::format("it has {:?} twice", excerpt(name)));
    member_ = &entry->second;
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    const auto members = std::make_shared<JsonMembers>();
    if (open_.empty()) {
      outermost = members;
    } else {
      add(SharedJsonMembers(members));
    }
    return descend({members.get(), nullptr});
  }
  bool start_array(std::size_t /*size*/) {
    return descend({nullptr, &std::get<JsonList>(add(JsonList()))});
  }
  bool end_object() {
    open_.pop_back();
    return true;
  }
  bool end_array() { return end_object(); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const std::exception& error) {
    file_.refuse(cause_of_json_error(error));
  }

 private:
  /// One of the two is null.
  struct Container {
    JsonMembers* members;
    JsonList* list;
  };

  JsonValue& add(JsonValue value) {
    if (open_.empty()) file_.refuse("it does not hold an object");
    if (++count_ > io::max_json_values) {
      file_.refuse(fmt::format("it has more than {} values", io::max_json_values));
    }
    JsonList* const list = open_.back().list;
    return (list != nullptr ? list->emplace_back() : *member_) = std::move(value);
  }

  bool take(JsonValue value) {
    add(std::move(value));
    return true;
  }

  bool descend(Container container) {
    open_.push_back(container);
    if (open_.size() <= io::max_nesting) return true;
    file_.refuse(fmt::format("it nests more than {} deep", io::max_nesting));
  }

  const SourceFile& file_;
  std::vector<Container> open_;
  JsonValue* member_ = nullptr;
  int count_ = 0;
};

TFDSL_ENTRY_POINT JsonFile read_json_file(const SourceFile& file, const io::Limits& limits) {
  MemberEvents events(file);
  parse_json(read_text(file, "UTF-8", limits), events);
  return {fmt::format("{}: {}", file.op(), file.name()), std::move(events.outermost)};
}

}  // namespace tfdsl::detail
