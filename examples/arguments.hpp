#pragma once

// The command lines of the examples.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

class Arguments {
 public:
  /// `known` are such as "--resume", "--epochs N" for one with a value, and "FILE" for one argument
  /// that is no option.
  Arguments(int argc, char** argv, std::initializer_list<std::string_view> known) {
    for (int i = 1; i < argc; ++i) {
      const std::string word = argv[i] == std::string_view("-h") ? "--help" : argv[i];
      const auto has_value = [&](std::string_view option) {
        return option.starts_with(word + ' ');
      };
      const bool is_option = word.starts_with('-');
      const std::string name = is_option ? word : "FILE";
      if (word == "--help" || (std::ranges::count(known, name) > 0 && (is_option || !has(name)))) {
        given_[name] = word;
      } else if (std::ranges::none_of(known, has_value)) {
        throw std::invalid_argument(fmt::format(
            "{} '{}'; try --help", is_option ? "unknown option" : "unexpected argument", word));
      } else if (++i < argc) {
        given_[word] = argv[i];
      } else {
        throw std::invalid_argument(fmt::format("{} needs a value", word));
      }
    }
  }

  [[nodiscard]] bool has(const std::string& name) const { return given_.contains(name); }

  [[nodiscard]] std::optional<std::string> text(const std::string& name) const {
    return has(name) ? std::optional(given_.at(name)) : std::nullopt;
  }

  [[nodiscard]] int count(const std::string& name, int otherwise, int most = 1 << 30) const {
    const std::string value = text(name).value_or(std::to_string(otherwise));
    int number = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
    if (number > most) throw std::invalid_argument(fmt::format("{} may be at most {}", name, most));
    if (error == std::errc() && *end == '\0' && number > 0) return number;
    throw std::invalid_argument(fmt::format("{} needs a positive number, not '{}'", name, value));
  }

  [[nodiscard]] std::uint64_t seed() const {
    return text("--seed") == "0" ? 0 : static_cast<std::uint64_t>(count("--seed", 1));
  }

  [[nodiscard]] double number(const std::string& name, double otherwise) const {
    const std::string value = text(name).value_or(fmt::format("{}", otherwise));
    double result = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), result);
    if (error == std::errc() && *end == '\0' && result >= 0 && std::isfinite(result)) return result;
    throw std::invalid_argument(fmt::format("{} needs a number from 0 up, not '{}'", name, value));
  }

  /// One of `choices`, of which the first is the default.
  [[nodiscard]] std::string choice(const std::string& name,
                                   std::initializer_list<std::string_view> choices) const {
    std::string value = text(name).value_or(std::string(*choices.begin()));
    if (std::ranges::count(choices, value) > 0) return value;
    throw std::invalid_argument(
        fmt::format("{} needs {}, not '{}'", name, fmt::join(choices, " or "), value));
  }

  [[nodiscard]] std::string required(const std::string& name) const {
    if (has(name)) return given_.at(name);
    throw std::invalid_argument(fmt::format("{} is missing; try --help", name));
  }

 private:
  std::map<std::string, std::string> given_;
};
