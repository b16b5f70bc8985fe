#pragma once

// Text from the file, as C++ names and literals. Nothing else of it reaches the generated code.

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "basics.hpp"

namespace importer {

/// Words of small letters and digits, joined by single underscores. It may be empty.
std::string snake_case(std::string_view text);
std::string camel_case(std::string_view text);

/// The parts between dots and slashes, in snake case.
Path path_of(std::string_view name);

bool is_index(std::string_view part);

/// A string literal of printable ASCII.
std::string string_literal(std::string_view text);

/// A literal whose type converts to `dtype` with no change of value.
std::string literal(DataType dtype, Exact number);

/// Why it cannot be a namespace beside the names of the C library and of tfdsl, or null.
const char* flaw_of_namespace(const std::string& name);

/// The names in one scope. None is a keyword or a macro.
class Names {
 public:
  /// Keeps clear of each word in this code.
  void avoid(std::string_view code);
  /// `wanted` is in snake case or in camel case.
  std::string take(std::string wanted, std::string_view otherwise);
  /// `stem` with a number.
  std::string next(const std::string& stem);

 private:
  std::set<std::string, std::less<>> taken_;
  std::map<std::string, Index> counts_;
};

}  // namespace importer
