#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/rename.hpp"
#include "tfdsl/types/data_type.hpp"
#include "tfdsl/types/pack.hpp"

namespace tfdsl {
namespace detail {

template <class... Ts>
struct OneOrMany {
  using Variant = std::variant<Ts..., std::vector<Ts>...>;
  static constexpr std::size_t count = sizeof...(Ts);
  template <class T>
  static constexpr bool has = is_among<T, Ts..., std::vector<Ts>...>;
};

/// In the order of their numbers, which leave out 9 for an array.
using GgufTypes =
    OneOrMany<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t,
              float, bool, std::string, std::uint64_t, std::int64_t, double>;
inline constexpr std::uint32_t gguf_array = 9;

template <class T>
std::string gguf_name() {
  if constexpr (is_instance<T, std::vector>) {
    return "an array of " + gguf_name<typename T::value_type>();
  } else {
    return std::string(name_of(data_type<T>));
  }
}

template <class T>
concept WholeNumber = std::integral<T> && !std::same_as<T, bool>;

}  // namespace detail

namespace io {

/// An integer of 8 to 64 bits, a `float`, a `double`, a `bool`, a string, or a vector of one of
/// those. Other programs insist on the exact type, which for a size is `std::uint32_t`.
using GgufValue = detail::GgufTypes::Variant;

/// One of the types that a `GgufValue` can hold.
template <class T>
concept GgufType = detail::GgufTypes::has<T>;

/// The typed values of a GGUF file by their keys, such as "general.architecture".
struct GgufMetadata : std::map<std::string, GgufValue, std::less<>> {
  using map::map;

  /// An integer can be taken as any integer type that holds it, and a `float` as a `double`. It
  /// throws a `FormatError` if the key is missing or has another type.
  template <GgufType T>
  [[nodiscard]] T get(std::string_view key) const {
    const auto found = find(key);
    if (found == end()) detail::fail<FormatError>("GGUF: the metadata has no {:?}", key);
    const auto take = [&]<class Own>(const Own& own) -> T {
      if constexpr (std::is_same_v<Own, T> ||
                    (std::is_same_v<Own, float> && std::is_same_v<T, double>)) {
        return own;
      } else {
        if constexpr (detail::WholeNumber<Own> && detail::WholeNumber<T>) {
          if (std::in_range<T>(own)) return static_cast<T>(own);
        }
        detail::fail<FormatError>("GGUF: {:?} holds {}, which cannot be taken as {}", key,
                                  detail::gguf_name<Own>(), detail::gguf_name<T>());
      }
    };
    return std::visit(take, found->second);
  }

  template <GgufType T>
  [[nodiscard]] T get(std::string_view key, T otherwise) const {
    return contains(key) ? get<T>(key) : std::move(otherwise);
  }
};

/// Options of `save_gguf`. To read a GGUF file, give `LoadOptions` to `load`.
struct GgufOptions {
  /// Maps each field's path to its name in the file. By default they are the same.
  Rename rename = {};
  /// The paths of fields, or of parts of the model, to leave out.
  std::vector<std::string> skip = {};
  /// Written to the file's header. Other programs read the architecture, the sizes and the
  /// vocabulary from it.
  GgufMetadata metadata = {};
  /// A file that would not load under these limits is not written, and is a `ValueError`.
  Limits limits = {};
};

}  // namespace io
}  // namespace tfdsl
