#pragma once

// What a bias of attention scores stands for.

#include "values/value.hpp"

namespace importer {

/// Where the bias is 0, if it hides the key everywhere else. Otherwise null.
Value mask_behind(Value bias);

/// Whether it hides the later of so many steps from each, and does nothing else.
bool is_causal(const Value& bias, const Size& steps);

}  // namespace importer
