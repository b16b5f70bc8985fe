// What a Cortex-M4 needs before `main`, and its console: the debugger's, or here qemu's.

#include "board.hpp"

#include <algorithm>
#include <cstdint>
#include <span>

using Handler = void (*)();

// From board.ld.
extern "C" std::uint32_t data_source[], data_begin[], data_end[], bss_end[], stack_begin[],
    stack_end[];
extern "C" Handler constructors_begin[], constructors_end[];

namespace {

constexpr std::uint32_t unused_stack = 0x5ca1ab1e;

void ask_debugger(int request, const void* argument) {
  asm volatile("mov r0, %0; mov r1, %1; bkpt 0xab"
               :
               : "r"(request), "r"(argument)
               : "r0", "r1", "memory");
}

[[noreturn]] void halt(bool has_succeeded) {
  constexpr int exit_request = 0x18;
  for (;;)
    ask_debugger(exit_request, reinterpret_cast<const void*>(has_succeeded ? 0x20026 : 0x20023));
}

}  // namespace

void board::write(const char* text) { ask_debugger(0x04, text); }

void board::stop(const char* reason) {
  write(reason);
  write("\n");
  halt(false);
}

std::size_t board::deepest_stack() {
  const auto* const first =
      std::find_if(stack_begin, stack_end, [](auto word) { return word != unused_stack; });
  return sizeof *first * static_cast<std::size_t>(stack_end - first);
}

extern "C" void reset() {
  *reinterpret_cast<volatile std::uint32_t*>(0xE000ED88) = 0xFU << 20U;  // Turns on the FPU.
  asm volatile("dsb; isb" : : : "memory");
  std::copy_n(data_source, data_end - data_begin, data_begin);
  std::fill(data_end, bss_end, 0);
  std::fill(stack_begin, stack_end - 64, unused_stack);
  for (const Handler construct : std::span(constructors_begin, constructors_end)) construct();
  halt(board::run());
}

/// `malloc` comes here for its memory. Only the text of an error would ask for any.
extern "C" void* _sbrk(int /*bytes*/) { board::stop("there is no heap"); }

[[gnu::used, gnu::section(".vectors")]] constexpr Handler vectors[] = {
    reset, [] { board::stop("a non-maskable interrupt"); }, [] { board::stop("a hard fault"); }};
