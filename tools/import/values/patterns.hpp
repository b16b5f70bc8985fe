#pragma once

#include "values/value.hpp"

namespace importer {

/// If `x` ends a layer or an activation that an exporter took apart: that, whole. Otherwise `x`.
Value recognised(const Value& x);

}  // namespace importer
