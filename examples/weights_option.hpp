#pragma once

// The option --weights, for models/weights.hpp.

#include <string>
#include <string_view>

#include "arguments.hpp"

inline constexpr std::string_view weights_usage =
    "  --weights NAME     plain, or packed as float32, bfloat16, float16, int8, q8_0 or q4_0\n"
    "                     (default: plain)\n";

inline std::string weights_in(const Arguments& arguments) {
  return arguments.choice("--weights",
                          {"plain", "float32", "bfloat16", "float16", "int8", "q8_0", "q4_0"});
}
