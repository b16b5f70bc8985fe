#pragma once

// A struct with `TFDSL_FIELDS` prints as `{path: elements, ...}`, with fmt and with iostreams. A
// format specification applies to each element.

#include <fmt/format.h>

#include <algorithm>
#include <iosfwd>
#include <string_view>
#include <utility>

#include "tfdsl/core/print.hpp"
#include "tfdsl/core/walk.hpp"

namespace tfdsl {

template <class Traits, detail::Reflected M>
auto& operator<<(std::basic_ostream<char, Traits>& out, const M& model) {
  return out << fmt::format("{}", model);
}

}  // namespace tfdsl

template <tfdsl::detail::Reflected M>
struct fmt::formatter<M> {
  constexpr auto parse(fmt::format_parse_context& context) {
    const char* const end = std::ranges::find(context.begin(), context.end(), '}');
    specification_ = {context.begin(), end};
    return end;
  }

  fmt::appender format(const M& model, fmt::format_context& context) const {
    using tfdsl::detail::PlainFormatter;
    const std::string pattern = fmt::format("{{}}{{}}: {{:{}}}", specification_);
    const char* separator = "";
    PlainFormatter::write("{", context);
    const auto write = [&](const tfdsl::Field& field, const auto& tensor) {
      fmt::format_to(context.out(), fmt::runtime(pattern), std::exchange(separator, ", "),
                     field.path(), tensor);
    };
    tfdsl::for_each_field(write, model);
    return PlainFormatter::write("}", context);
  }

 private:
  std::string_view specification_;
};
