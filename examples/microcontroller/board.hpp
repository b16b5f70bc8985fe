#pragma once

#include <cstddef>

namespace board {

/// The program. It says whether it succeeded.
bool run();

void write(const char* text);
[[noreturn]] void stop(const char* reason);

/// In bytes.
std::size_t deepest_stack();

}  // namespace board
