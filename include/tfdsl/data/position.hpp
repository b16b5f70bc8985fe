#pragma once

#include "tfdsl/types/extents.hpp"

namespace tfdsl::data {

/// How far training has come through its data: whole epochs, and then steps of the next one.
struct Position {
  /// How many epochs are complete, which is also the index of the current one.
  Index epoch = 0;
  /// How many items of the current epoch `track` has handed out.
  Index step = 0;

  bool operator==(const Position&) const = default;
};

}  // namespace tfdsl::data
