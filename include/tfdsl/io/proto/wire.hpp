#pragma once

// Protobuf's wire format, on protozero, with errors that say where.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/record.hpp"

namespace tfdsl::detail {

/// One message that is being read.
struct ProtoInput {
  const char* op;
  std::string_view bytes;
  /// The file, if there is one, and where the message is in it.
  const std::string* file = nullptr;
  std::uint64_t offset = 0;
  /// Its position in a batch, if it has one.
  Index position = -1;
  std::uint64_t fill_limit = UINT64_MAX;
  std::uint64_t filled = 0;
  /// The field that was reached last.
  const char* at = bytes.data();

  template <class Message>
  static ProtoInput of(const char* op, const Message& message) {
    if constexpr (std::is_same_v<Message, io::Record>) {
      return {op, message.bytes, message.file.get(), message.offset};
    } else {
      return {op, message};
    }
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    std::string where = position >= 0 ? fmt::format("record {} of the batch: ", position) : "";
    if (file != nullptr) where = *file + ": ";
    fail<FormatError>("{}: {}{} (at byte {})", op, where, reason,
                      offset + static_cast<std::uint64_t>(at - bytes.data()));
  }
};

/// Steps through the fields of a message, and passes over those that are not read.
class ProtoReader {
 public:
  /// `read(reader)`, with protozero's exceptions turned into errors.
  template <class Read>
  static auto run(ProtoInput& input, Read read) {
    try {
      return read(ProtoReader(input, input.bytes, 0));
    } catch (const protozero::end_of_buffer_exception&) {
      input.refuse("it is truncated or damaged: a field runs past the end of its message");
    } catch (const protozero::exception& error) {
      input.refuse(fmt::format("it is damaged, or not protobuf: {}", error.what()));
    }
  }

  bool next() {
    if (is_unread_) fields_.skip();
    if (fields_) input_->at = fields_.data().data();
    is_unread_ = fields_.next();
    tag_ = fields_.tag();
    if (sizeof(void*) <= 4 && is_unread_) check_length();
    return is_unread_;
  }

  /// To the next field with this tag.
  bool next(unsigned tag) {
    while (next()) {
      if (tag_ == tag) return true;
    }
    return false;
  }

  [[nodiscard]] unsigned tag() const { return tag_; }
  [[nodiscard]] ProtoInput& input() const { return *input_; }

  /// The field as an integer, a `bool`, an enum, a float, a string or a view of one.
  template <class T>
  T get() {
    is_unread_ = false;
    if (!fields_.has_wire_type(wire_type<T>)) {
      refuse(fmt::format("it is damaged, or another message: field {} has the wrong type", tag_));
    }
    if constexpr (std::is_same_v<T, float>) {
      return fields_.get_float();
    } else if constexpr (std::is_same_v<T, double>) {
      return fields_.get_double();
    } else if constexpr (std::is_class_v<T>) {
      const protozero::data_view view = fields_.get_view();
      return T(view.data(), view.size());
    } else {
      return static_cast<T>(fields_.get_uint64());
    }
  }

  ProtoReader message() {
    if (depth_ == io::max_nesting) {
      refuse(fmt::format("it is nested past the limit of {}", io::max_nesting));
    }
    return {*input_, get<std::string_view>(), depth_ + 1};
  }

  /// The values of one occurrence of a repeated field, packed or not. `grow(count)` gives the room
  /// for them.
  template <class T, class Grow>
  void get_several(Grow&& grow) {
    if constexpr (!std::is_class_v<T>) {
      if (fields_.has_wire_type(Wire::length_delimited)) {
        return unpack<T>(get<std::string_view>(), grow);
      }
    }
    T value = get<T>();
    *grow(1) = std::move(value);
  }

  template <class T>
  void append_to(std::vector<T>& values) {
    get_several<T>([&](std::size_t count) {
      values.resize(values.size() + count);
      return values.end() - static_cast<std::ptrdiff_t>(count);
    });
  }

  /// `f(key, value)` for each entry of the map of strings to messages that has this tag.
  template <class F>
  void for_each_entry(unsigned tag, F f) {
    while (next(tag)) {
      std::string_view key;
      ProtoReader entry = message();
      ProtoReader value(*input_, {}, depth_);
      while (entry.next()) {
        if (entry.tag() == 1) key = entry.get<std::string_view>();
        if (entry.tag() == 2) value = entry.message();
      }
      f(key, value);
    }
  }

  [[noreturn]] void refuse(std::string_view reason) const { input_->refuse(reason); }

 private:
  using Wire = protozero::pbf_wire_type;

  template <class T>
  static constexpr Wire wire_type = [] {
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Wire::fixed32 : Wire::fixed64;
    return std::is_class_v<T> ? Wire::length_delimited : Wire::varint;
  }();

  ProtoReader(ProtoInput& input, std::string_view bytes, int depth)
      : input_(&input), fields_(bytes.data(), bytes.size()), depth_(depth) {}

  /// In a 32-bit program, protozero takes a length of 2^31 or more for a negative one.
  void check_length() const {
    if (!fields_.has_wire_type(Wire::length_delimited)) return;
    const char* first = fields_.data().data();
    if (protozero::decode_varint(&first, first + fields_.length()) > fields_.length())
      throw protozero::end_of_buffer_exception{};
  }

  template <class T, class Grow>
  void unpack(std::string_view bytes, Grow& grow) const {
    if (bytes.empty()) return;
    if constexpr (std::is_floating_point_v<T>) {
      if (bytes.size() % sizeof(T) != 0) refuse("it is damaged: a list of floats ends inside one");
      std::memcpy(&*grow(bytes.size() / sizeof(T)), bytes.data(), bytes.size());
    } else {
      const auto is_last = [](char each) { return static_cast<unsigned char>(each) < 0x80; };
      if (!is_last(bytes.back())) refuse("it is damaged: a list of integers ends inside one");
      // NOLINTNEXTLINE(readability-qualified-auto): for bool it is an iterator
      auto to = grow(static_cast<std::size_t>(std::ranges::count_if(bytes, is_last)));
      for (const char *from = bytes.data(), *end = from + bytes.size(); from != end; ++to) {
        *to = static_cast<T>(protozero::decode_varint(&from, end));
      }
    }
  }

  ProtoInput* input_;
  protozero::pbf_reader fields_;
  int depth_;
  unsigned tag_ = 0;
  bool is_unread_ = false;
};

/// Each message type has `static X read(ProtoReader)` and `static void write(ProtoWriter&, const
/// X&)`.
template <class X>
struct Proto;

class ProtoWriter;

template <class X>
inline constexpr bool is_proto_message =
    requires(ProtoWriter& to, const X& x) { Proto<X>::write(to, x); };

class ProtoWriter {
 public:
  std::string bytes;
  /// How deeply the messages in it nest.
  int depth = 0;

  /// A number, an enum, text, a message, or a function that writes one. It is written even if it is
  /// zero or empty, as a member of a `oneof` must be.
  template <class T>
  void add(unsigned tag, const T& value) {
    protozero::pbf_writer fields(bytes);
    if constexpr (std::is_same_v<T, float>) {
      fields.add_float(tag, value);
    } else if constexpr (std::is_same_v<T, double>) {
      fields.add_double(tag, value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      fields.add_uint64(tag, static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      const std::string_view text = value;
      if (bytes.size() + text.size() > INT32_MAX) {
        fail<ValueError>("to_proto: the message is past protobuf's limit of 2 GiB");
      }
      fields.add_bytes(tag, text.data(), text.size());
    } else {
      ProtoWriter inner;
      if constexpr (std::is_invocable_v<const T&, ProtoWriter&>) {
        value(inner);
      } else {
        Proto<T>::write(inner, value);
      }
      depth = std::max(depth, inner.depth + 1);
      add(tag, inner.bytes);
    }
  }

  /// A repeated field. Numbers are packed.
  template <class Values>
  void add_each(unsigned tag, const Values& values) {
    using T = typename Values::value_type;
    if (values.empty()) return;
    if constexpr (std::is_floating_point_v<T>) {
      add(tag, std::string_view(reinterpret_cast<const char*>(values.data()),
                                values.size() * sizeof(T)));
    } else if constexpr (std::is_class_v<T>) {
      for (const T& value : values) add(tag, value);
    } else {
      std::string run;
      for (const T value : values) {
        protozero::add_varint_to_buffer(&run, static_cast<std::uint64_t>(value));
      }
      add(tag, run);
    }
  }

  /// A map of strings to messages.
  void add_entries(unsigned tag, const auto& map) {
    for (const auto& entry : map) {
      add(tag, [&](ProtoWriter& to) {
        to.add(1, entry.first);
        to.add(2, entry.second);
      });
    }
  }
};

/// A later entry replaces an earlier one with its key.
template <class Map>
void read_entries(ProtoReader from, unsigned tag, Map& map) {
  from.for_each_entry(tag, [&](std::string_view key, ProtoReader value) {
    map.insert_or_assign(std::string(key), Proto<typename Map::mapped_type>::read(value));
  });
}

}  // namespace tfdsl::detail
