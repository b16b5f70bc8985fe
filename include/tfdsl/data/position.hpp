#pragma once

#include "tfdsl/types/extents.hpp"

namespace tfdsl::data {

/// How far training has come through its data: whole epochs, and then steps of the next one.
struct Position {
  Index epoch = 0;
  Index step = 0;

  bool operator==(const Position&) const = default;
};

}  // namespace tfdsl::data
