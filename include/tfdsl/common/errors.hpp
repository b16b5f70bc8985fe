#pragma once

#include <fmt/format.h>
#include <atomic>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <new>
#include <string>

#include <stdexcept>
#include <string_view>

#include "tfdsl/types/data_type.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl {

// Visible, so that one shared library can catch what another throws.
#pragma GCC visibility push(default)

/// The base of all that tfdsl throws. A message opens with the op, then gives the rule and values.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Run-time sizes that do not fit together.
struct ShapeError : Error {
  using Error::Error;
};

/// An index, a label, a setting or a run-time dtype that is not allowed.
struct ValueError : Error {
  using Error::Error;
};

/// A file or a run of bytes that cannot be read, or is not what it should be.
struct FormatError : Error {
  using Error::Error;
};

/// The system would not open, read or write a file, whatever it holds.
struct FileError : FormatError {
  using FormatError::FormatError;
};

/// A GPU failure, such as a missing driver, a missing GPU, or no GPU memory left.
struct DeviceError : Error {
  using Error::Error;
};

/// Another process of an MPI job has failed, or the processes disagree.
struct RankError : Error {
  using Error::Error;
};

/// An `Arena` is too small.
struct ArenaError : Error {
  ArenaError(const std::string& message, std::size_t bytes) : Error(message), needed(bytes) {}
  /// The bytes that would have brought the run as far as it came, also when it is repeated.
  std::size_t needed;
};

#pragma GCC visibility pop

/// A function that is given an error that cannot be thrown, as in a build without exceptions. If it
/// returns, the message is printed and the program aborts.
using ErrorHandler = void (*)(const Error& error);

namespace detail {

[[gnu::visibility("default")]] inline constinit std::atomic<ErrorHandler> error_handler{nullptr};

/// For an error that cannot be thrown.
[[noreturn, gnu::cold, gnu::noinline]] inline void abort_with(const char* message) noexcept {
  if (const ErrorHandler handler = error_handler.load()) handler(Error(message));
  std::fprintf(stderr, "tfdsl: %s\n", message);
  std::fflush(stderr);  // Windows buffers it.
  std::abort();
}

template <class Exception>
[[noreturn]] void raise(const Exception& error) {
#ifdef __cpp_exceptions
  throw error;
#else
  abort_with(error.what());
#endif
}

using FormatArgument = fmt::basic_format_arg<fmt::format_context>;

/// It points to `value`. This is compiled once for a type, and `make_format_args` for each list.
template <class Value>
[[gnu::cold, gnu::noinline]] FormatArgument format_argument(const Value& value) {
  return fmt::format_args(fmt::make_format_args(value)).get(0);
}

template <class Exception>
[[noreturn, gnu::cold, gnu::noinline]] void raise(fmt::string_view text,
                                                  std::initializer_list<FormatArgument> values) {
  raise(Exception(fmt::vformat(text, {values.begin(), static_cast<int>(values.size())})));
}

[[noreturn, gnu::cold]] inline void fail_to_allocate([[maybe_unused]] std::size_t bytes) {
#ifdef __cpp_exceptions
  throw std::bad_alloc();
#else
  raise<Error>("out of memory: {} bytes are wanted", {format_argument(bytes)});
#endif
}

/// Throws, or where there are no exceptions calls the error handler.
template <class Exception, class... Values>
[[noreturn, gnu::cold]] void fail(fmt::string_view text, const Values&... values) {
  raise<Exception>(text, {format_argument(values)...});
}

inline void check_positive(const char* op, const char* what, Index count) {
  if (count < 1) fail<ValueError>("{}: the {} must be positive, not {}", op, what, count);
}

/// The base of the formatters that take no format specification.
struct PlainFormatter {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }

  static fmt::appender write(std::string_view text, fmt::format_context& context) {
    auto out = context.out();
    for (const char letter : text) *out++ = letter;
    return out;
  }
};

}  // namespace detail

/// Sets what is called for an error that cannot be thrown, as under -fno-exceptions, and returns
/// the former handler. If it returns, or is null, the message is printed and the program aborts.
inline ErrorHandler set_error_handler(ErrorHandler handler) {
  return detail::error_handler.exchange(handler);
}

}  // namespace tfdsl

template <>
struct fmt::formatter<tfdsl::DataType> : tfdsl::detail::PlainFormatter {
  static fmt::appender format(tfdsl::DataType type, fmt::format_context& context) {
    return write(name_of(type), context);
  }
};

namespace tfdsl::detail {

/// Prints as `[32, 784]`. `Extents` is a range, for which fmt may have a formatter of its own.
struct Sizes {
  const Extents& extents;
  /// Whether a negative size stands for an unknown one, and prints as `?`.
  bool partial = false;
};

}  // namespace tfdsl::detail

template <>
struct fmt::formatter<tfdsl::detail::Sizes> : tfdsl::detail::PlainFormatter {
  [[gnu::cold]] static fmt::appender format(const tfdsl::detail::Sizes& sizes,
                                            fmt::format_context& context) {
    write("[", context);
    for (int axis = 0; axis < sizes.extents.rank; ++axis) {
      const tfdsl::Index size = sizes.extents[axis];
      write(axis == 0 ? "" : ", ", context);
      write(sizes.partial && size < 0 ? "?" : fmt::format_int(size).c_str(), context);
    }
    return write("]", context);
  }
};
