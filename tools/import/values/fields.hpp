#pragma once

// Constants as the fields of the generated struct.

#include "values/value.hpp"

namespace importer {

/// `x`, which is now `constant`, as a field by itself.
Expression* field_code(const Value& x, const Constant& constant);

struct Layer {
  /// Its name, if the file tells no better one.
  std::string_view kind;
  std::string type;
  /// Constants in the layer's own layout, by the names of its fields. Null ones are left out.
  Sequence<std::pair<std::string_view, Value>> tensors;
  std::string initializer = {};
};

/// It is named after the module that its tensors are from, and packed if one came in 8 bits.
Field* layer_field(const Layer& layer);

/// Whether it is a weight with a name from the original, unlike what an exporter has computed.
bool is_parameter(const Value& x);

/// Whether a layer can hold it: a constant of floats, or a bias that is left out.
bool fit_for_layer(const Values& weights);

}  // namespace importer
