#pragma once

// A whole JSON file, and its values, whose errors say where in it they are.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/io/json/parser.hpp"
#include "tfdsl/io/streams/whole_file.hpp"
#include "tfdsl/text/options.hpp"

namespace tfdsl::detail::tokenizing {

/// The values in the file's order, each name before its member. It takes nlohmann's events.
class JsonTree {
 public:
  enum class Kind { null, boolean, number, string, array, object };

  struct Entry {
    Kind kind;
    /// The entry after this one and all that it holds.
    std::uint32_t end;
    double number;
    std::size_t text_end;
  };

  JsonTree(const SourceFile& file, const text::Limits& limits)
      : file_(file), max_values_(limits.max_values) {
    parse_json(read_text(file, "UTF-8", {.max_bytes = limits.max_bytes}), *this);
  }

  [[nodiscard]] const SourceFile& file() const { return file_; }
  [[nodiscard]] const Entry& operator[](std::uint32_t index) const { return entries_[index]; }

  [[nodiscard]] std::string_view text(std::uint32_t index) const {
    const std::size_t start = index == 0 ? 0 : entries_[index - 1].text_end;
    return std::string_view(texts_).substr(start, entries_[index].text_end - start);
  }

  bool null() { return add(Kind::null); }
  bool boolean(bool value) { return add(Kind::boolean, value ? 1 : 0); }
  bool number_integer(std::int64_t value) { return add(Kind::number, static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) {
    return add(Kind::number, static_cast<double>(value));
  }
  bool number_float(double value, const std::string& /*text*/) { return add(Kind::number, value); }
  bool binary(const auto& /*value*/) { return null(); }
  bool key(const std::string& name) { return string(name); }
  bool string(const std::string& text) {
    texts_ += text;
    return add(Kind::string);
  }
  bool start_object(std::size_t /*size*/) { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) { return open(Kind::array); }
  bool end_array() { return end_object(); }
  bool end_object() {
    entries_[open_.back()].end = static_cast<std::uint32_t>(entries_.size());
    open_.pop_back();
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const std::exception& error) {
    file_.refuse(cause_of_json_error(error));
  }

 private:
  bool add(Kind kind, double number = 0) {
    if (entries_.size() == max_values_) {
      file_.refuse(fmt::format("it has more than {} values (Limits::max_values)", max_values_));
    }
    entries_.push_back(
        {kind, static_cast<std::uint32_t>(entries_.size() + 1), number, texts_.size()});
    return true;
  }

  bool open(Kind kind) {
    if (open_.size() == io::max_nesting)
      file_.refuse(fmt::format("it nests more than {} deep", io::max_nesting));
    open_.push_back(static_cast<std::uint32_t>(entries_.size()));
    return add(kind);
  }

  const SourceFile& file_;
  std::uint32_t max_values_;
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> open_;
  std::string texts_;
};

/// One value of a tree. Reading it as what it is not is a `FormatError`.
class Json {
  using Kind = JsonTree::Kind;

 public:
  explicit Json(const JsonTree& tree, std::uint32_t index = 0) : tree_(&tree), index_(index) {}

  [[nodiscard]] bool is_string() const { return entry().kind == Kind::string; }
  [[nodiscard]] bool is_array() const { return entry().kind == Kind::array; }

  [[nodiscard]] bool boolean() const { return expect(Kind::boolean, "true or false").number != 0; }
  [[nodiscard]] double number() const { return expect(Kind::number, "a number").number; }

  [[nodiscard]] std::int32_t integer(std::int32_t most = INT32_MAX) const {
    const double value = number();
    if (value >= 0 && value <= most && value == std::floor(value))
      return static_cast<std::int32_t>(value);
    refuse(fmt::format("must be an integer in [0, {}], not {}", most, value));
  }

  [[nodiscard]] std::string_view string() const {
    expect(Kind::string, "a string");
    return tree_->text(index_);
  }

  /// The position of this string among `names`.
  [[nodiscard]] std::size_t choice(std::initializer_list<std::string_view> names) const {
    const auto* found = std::ranges::find(names, string());
    if (found == names.end()) refuse_choice();
    return static_cast<std::size_t>(found - names.begin());
  }

  /// The elements of an array, or the members of an object.
  [[nodiscard]] std::vector<Json> items() const {
    expect(Kind::array, "an array");
    return children(0);
  }
  [[nodiscard]] std::vector<Json> members() const {
    expect(Kind::object, "an object");
    return children(1);
  }

  /// The name of this member.
  [[nodiscard]] std::string_view name() const { return tree_->text(index_ - 1); }

  /// None if the member is missing or `null`.
  [[nodiscard]] std::optional<Json> find(std::string_view name) const {
    for (const Json& member : members()) {
      if (member.name() == name && member.entry().kind != Kind::null) return member;
    }
    return std::nullopt;
  }

  [[nodiscard]] Json operator[](std::string_view name) const {
    if (const auto member = find(name)) return *member;
    refuse(fmt::format("has no {:?}", excerpt(name)));
  }

  [[nodiscard]] bool flag(std::string_view name, bool otherwise) const {
    const auto member = find(name);
    return member ? member->boolean() : otherwise;
  }

  /// Refuses a member by another name, which may be an option that would change the tokens, and
  /// one that is there twice.
  void allow_only(std::initializer_list<std::string_view> names) const {
    std::vector<std::string_view> seen;
    for (const Json& member : members()) {
      if (member.name() != "type" && std::ranges::find(names, member.name()) == names.end())
        member.refuse("is not supported");
      if (std::ranges::find(seen, member.name()) != seen.end()) member.refuse("is there twice");
      seen.push_back(member.name());
    }
  }

  [[noreturn]] void refuse_choice() const {
    refuse(fmt::format("is {:?}, which is not supported", excerpt(string())));
  }

  [[noreturn]] void refuse(std::string_view flaw) const {
    tree_->file().refuse(fmt::format("{} {}", index_ == 0 ? "it" : path(), flaw));
  }

 private:
  [[nodiscard]] const JsonTree::Entry& entry() const { return (*tree_)[index_]; }

  // NOLINTNEXTLINE(modernize-use-nodiscard)
  const JsonTree::Entry& expect(Kind kind, const char* what) const {
    if (entry().kind != kind) refuse(fmt::format("must be {}", what));
    return entry();
  }

  /// `names` entries stand before each.
  [[nodiscard]] std::vector<Json> children(std::uint32_t names) const {
    std::vector<Json> all;
    for (std::uint32_t next = index_ + 1; next < entry().end; next = all.back().entry().end)
      all.emplace_back(*tree_, next + names);
    return all;
  }

  /// Such as `model.merges[3]`.
  [[nodiscard]] std::string path() const {
    std::string path;
    for (Json holder(*tree_); holder.index_ != index_;) {
      const auto inner = holder.is_array() ? holder.items() : holder.members();
      const auto next =
          std::ranges::find_if(inner, [&](const Json& json) { return json.entry().end > index_; });
      path += holder.is_array() ? fmt::format("[{}]", next - inner.begin())
                                : (path.empty() ? "" : ".") + excerpt(next->name());
      holder = *next;
    }
    return path;
  }

  const JsonTree* tree_;
  std::uint32_t index_;
};

/// The most steps of a normalizer, a pre-tokenizer, a post-processor or a decoder.
inline constexpr std::size_t max_steps = 32;

/// The steps of a component, with each "Sequence" opened. `list` names the steps in one.
inline std::vector<Json> steps_of(const std::optional<Json>& component, std::string_view list) {
  if (!component) return {};
  if ((*component)["type"].string() != "Sequence") return {*component};
  component->allow_only({list});
  std::vector<Json> steps;
  for (const Json& item : (*component)[list].items()) {
    for (const Json& step : steps_of(item, list)) steps.push_back(step);
    if (steps.size() > max_steps) component->refuse(fmt::format("has over {} steps", max_steps));
  }
  return steps;
}

}  // namespace tfdsl::detail::tokenizing
