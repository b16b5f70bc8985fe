#pragma once

// TensorFlow's AttrValue.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/io/proto/tensor.hpp"

namespace tfdsl {
namespace io {

struct NameAttrList;

/// In a function's body, stands for the function's attribute of this name.
struct AttrPlaceholder {
  /// The name of the enclosing function's attribute, such as "T".
  std::string name;
};

}  // namespace io

namespace detail {

/// The field of AttrValue that holds a `T`; 0 if none does.
// clang-format off
template <class T> inline constexpr unsigned attribute_tag = 0;
template <> inline constexpr unsigned attribute_tag<std::string> = 2;
template <> inline constexpr unsigned attribute_tag<std::int64_t> = 3;
template <> inline constexpr unsigned attribute_tag<float> = 4;
template <> inline constexpr unsigned attribute_tag<bool> = 5;
template <> inline constexpr unsigned attribute_tag<DataType> = 6;
template <> inline constexpr unsigned attribute_tag<PartialShape> = 7;
template <> inline constexpr unsigned attribute_tag<std::optional<PartialShape>> = 7;
template <> inline constexpr unsigned attribute_tag<AnyTensor> = 8;
template <OneOf<ValueTypes> T, class S> inline constexpr unsigned attribute_tag<Tensor<T, S>> = 8;
template <> inline constexpr unsigned attribute_tag<io::AttrPlaceholder> = 9;
template <> inline constexpr unsigned attribute_tag<io::NameAttrList> = 10;
// clang-format on

inline constexpr unsigned list_tag = 1;

/// The field of ListValue that holds `T`s; 0 if none does.
template <class T>
inline constexpr unsigned item_tag =
    std::is_same_v<T, io::NameAttrList> ? 9 : (attribute_tag<T> < 9) * attribute_tag<T>;

template <class T>
inline constexpr unsigned attribute_tag<std::vector<T>> = item_tag<T> > list_tag ? list_tag : 0;

template <class T>
inline constexpr bool is_attribute = attribute_tag<Canonical<T>> != 0;

/// No shape is one of unknown rank.
template <>
struct Proto<std::optional<PartialShape>> {
  static std::optional<PartialShape> read(ProtoReader from) {
    const PartialShape shape = Proto<PartialShape>::read(from);
    return shape.rank() ? std::optional(shape) : std::nullopt;
  }
  static void write(ProtoWriter& to, const std::optional<PartialShape>& shape) {
    Proto<PartialShape>::write(to, shape.value_or(PartialShape::unknown_rank()));
  }
};

template <class T>
T read_attribute(ProtoReader& from) {
  if constexpr (std::is_same_v<T, io::AttrPlaceholder>) {
    return {from.get<std::string>()};
  } else if constexpr (attribute_tag<Canonical<T>> == list_tag) {
    using Item = typename T::value_type;
    T items;
    for (ProtoReader list = from.message(); list.next(item_tag<Item>);) {
      if constexpr (std::is_class_v<Item>) {
        items.push_back(read_attribute<Item>(list));
      } else {
        list.append_to(items);
      }
    }
    return items;
  } else if constexpr (std::is_class_v<T> && !std::is_same_v<T, std::string>) {
    return Proto<T>::read(from.message());
  } else {
    return from.get<T>();
  }
}

}  // namespace detail

namespace io {

/// `float`, `std::string`, `std::int64_t`, `bool`, `DataType`, a tensor or an `AnyTensor`, a
/// `PartialShape` or an optional one, a `NameAttrList`, a `std::vector` of any of those, or an
/// `AttrPlaceholder`.
template <class T>
concept Attribute = detail::is_attribute<T>;

/// One `Attribute`, or none.
class AttrValue {
 public:
  AttrValue() = default;

  template <Attribute T>
  AttrValue(const T& value) : tag_(detail::attribute_tag<detail::Canonical<T>>) {
    detail::ProtoWriter to;
    if constexpr (std::is_same_v<T, AttrPlaceholder>) {
      to.add(tag_, value.name);
    } else if constexpr (detail::attribute_tag<T> == detail::list_tag) {
      item_tag_ = value.empty() ? 0 : detail::item_tag<typename T::value_type>;
      to.add(tag_, [&](detail::ProtoWriter& list) { list.add_each(item_tag_, value); });
    } else {
      to.add(tag_, value);
    }
    bytes_ = std::move(to.bytes);
    depth_ = to.depth;
  }

  AttrValue(const char* text) : AttrValue(std::string(text)) {}

  /// False if it holds nothing, as after default construction. An empty list counts as a value.
  [[nodiscard]] bool has_value() const { return tag_ != 0; }

  /// An empty list is a list of any type.
  template <Attribute T>
  [[nodiscard]] bool holds() const {
    if constexpr (detail::attribute_tag<T> == detail::list_tag) {
      if (item_tag_ != 0 && item_tag_ != detail::item_tag<typename T::value_type>) return false;
    }
    return tag_ == detail::attribute_tag<detail::Canonical<T>>;
  }

  /// Throws `ValueError` unless it `holds` a `T`.
  template <Attribute T>
  [[nodiscard]] T get() const {
    if (!holds<T>()) {
      detail::fail<ValueError>("AttrValue::get: it holds {}, which is not what was asked for",
                               kind());
    }
    detail::ProtoInput input{"AttrValue::get", bytes_};
    return detail::ProtoReader::run(input, [](detail::ProtoReader from) {
      from.next();
      return detail::read_attribute<T>(from);
    });
  }

  bool operator==(const AttrValue&) const = default;

 private:
  friend struct detail::Proto<AttrValue>;

  [[nodiscard]] std::string kind() const {
    constexpr std::string_view names[] = {"nothing", "list",        "string", "int",
                                          "float",   "bool",        "type",   "shape",
                                          "tensor",  "placeholder", "func"};
    if (tag_ != detail::list_tag) return std::string(names[tag_]);
    return fmt::format("list({})", item_tag_ == 0 ? "" : names[item_tag_ == 9 ? 10 : item_tag_]);
  }

  /// The whole message, which is one field.
  std::string bytes_;
  int depth_ = 0;
  unsigned tag_ = 0;
  unsigned item_tag_ = 0;
};

/// The attributes of a node or a function, sorted by name.
using Attributes = std::map<std::string, AttrValue, std::less<>>;

/// A function, by its name, with attributes.
struct NameAttrList {
  /// The name of the function that the attribute refers to.
  std::string name;
  /// The values that the function's own attributes are given.
  Attributes attributes;
};

}  // namespace io

namespace detail {

template <>
struct Proto<io::AttrValue> {
  static io::AttrValue read(ProtoReader from);
  static void write(ProtoWriter& to, const io::AttrValue& value) {
    to.bytes += value.bytes_;
    to.depth = std::max(to.depth, value.depth_);
  }

 private:
  using Items = Pack<std::string, std::int64_t, float, bool, DataType, PartialShape, AnyTensor,
                     io::NameAttrList>;

  template <class... Ts>
  static void read_one(ProtoReader& from, io::AttrValue& value, Pack<Ts...> /*types*/) {
    ((from.tag() == attribute_tag<Ts> ? void(value = read_attribute<Ts>(from)) : void()), ...);
  }

  /// A list has items of one type.
  template <class... Ts>
  static io::AttrValue read_list(const ProtoReader& field, Pack<Ts...> /*types*/) {
    io::AttrValue list = std::vector<bool>();
    const auto try_items = [&]<class T>(std::type_identity<T>) {
      ProtoReader from = field;
      const auto items = read_attribute<std::vector<T>>(from);
      if (!items.empty() && list.item_tag_ != 0) from.refuse("a list has items of several types");
      if (!items.empty()) list = items;
    };
    (try_items(std::type_identity<Ts>{}), ...);
    return list;
  }
};

template <>
struct Proto<io::NameAttrList> {
  static io::NameAttrList read(ProtoReader from) {
    io::NameAttrList function;
    read_entries(from, 2, function.attributes);
    while (from.next(1)) function.name = from.get<std::string>();
    return function;
  }

  static void write(ProtoWriter& to, const io::NameAttrList& function) {
    to.add(1, function.name);
    to.add_entries(2, function.attributes);
  }
};

inline io::AttrValue Proto<io::AttrValue>::read(ProtoReader from) {
  io::AttrValue value;
  while (from.next()) {
    if (from.tag() == list_tag) value = read_list(from, Items{});
    read_one(from, value, Items{});
    read_one(from, value, Pack<io::AttrPlaceholder>{});
  }
  return value;
}

}  // namespace detail
}  // namespace tfdsl
