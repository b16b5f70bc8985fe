#pragma once

// Expressions as the text of a struct.

#include "code/names.hpp"
#include "code/program.hpp"

namespace importer {

/// A struct with a call, and with the fields that its expressions use.
struct Module {
  std::string name;
  Expressions parameters;
  Expressions results;
  /// Sizes from outside that it reads off its parameters, by the axis of which one.
  std::map<const Expression*, std::pair<const Expression*, Index>> sizes = {};
  /// Its own place in the original, which the names of its fields leave out.
  Path path = {};
  /// If it has these, several results are the members of a struct, and not a tuple.
  Path result_names = {};
  /// Declarations that follow the fields.
  std::string more = {};
};

struct Printed {
  std::string text;
  /// By the paths of the fields.
  std::map<std::string, Stored> tensors;
};

/// `names` has those of the namespace.
Printed print_module(const Module& module, Names names);

/// A line, broken after commas and operators where it is too long.
std::string wrapped_line(const std::string& line, Index indent);

}  // namespace importer
