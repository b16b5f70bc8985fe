#pragma once

// What every test uses, under Catch2 2 or 3.

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numbers>
#include <string>
#include <string_view>
#include <tfdsl/tfdsl.hpp>
#include <thread>
#include <type_traits>
#include <vector>

using namespace tfdsl;

inline constexpr struct Batch : NamedDim {
} batch;
inline constexpr struct Steps : NamedDim {
} steps;

template <auto... Dims>
using Floats = Tensor<float, Shape<Dims...>>;
template <auto... Dims>
using Doubles = Tensor<double, Shape<Dims...>>;

// These and `check_close` hold under -ffast-math too.
inline constexpr const float& inf = detail::highest<float>;
inline constexpr const float& not_a_number = detail::quiet_nan<float>;

template <class Expected, class Actual>
constexpr bool has_type(const Actual& /*value*/) {
  return std::is_same_v<Expected, Actual>;
}

/// Whether a generic lambda whose return type is its expression can take these types.
template <class... Arguments>
constexpr bool accepts(auto f) {
  return std::is_invocable_v<decltype(f), Arguments...>;
}

template <class T, std::size_t Count>
auto vector_of(const T (&values)[Count]) {
  return constant<T, Shape<Count>>(values);
}

/// 0, 1, 2, ... in row-major order.
template <class T, class S, class... Sizes>
auto counting(Sizes... sizes) {
  auto x = zeros<T, S>(sizes...);
  x.mutate([](auto values) {
    for (int next = 0; auto& value : values) value = static_cast<T>(next++);
  });
  return x;
}

/// Where a tensor's elements lie, by which a test sees whether two share them.
const void* address(const TypedTensor auto& x) { return x.values().data(); }

std::string text(const auto& value) { return fmt::format("{}", value); }

/// Each element is within `tolerance * (1 + |expected|)`. NaN and infinities must match.
inline void check_close(const std::vector<double>& actual, const std::vector<double>& expected,
                        double tolerance) {
  REQUIRE(actual.size() == expected.size());
  const auto is_close = [tolerance](double a, double b) {
    using namespace detail;
    if (holds_nan(a) || holds_nan(b)) return holds_nan(a) && holds_nan(b);
    if (holds_infinity(b)) return holds_infinity(a) && (a < 0) == (b < 0);
    return holds_finite(a) && std::abs(a - b) <= tolerance * (1 + std::abs(b));
  };
  std::size_t i = 0;
  while (i < actual.size() && is_close(actual[i], expected[i])) ++i;
  INFO((i < actual.size() ? fmt::format("element {}: {}, not {}", i, actual[i], expected[i]) : ""));
  CHECK(i == actual.size());
}

std::vector<double> doubles(const TypedTensor auto& x) {
  std::vector<double> values;
  for (const auto value : x.values()) values.push_back(static_cast<double>(value));
  return values;
}

void check_close(const TypedTensor auto& actual, const std::vector<double>& expected,
                 double tolerance = 1e-6) {
  check_close(doubles(actual), expected, tolerance);
}

/// The message of the `Exception` that `f` throws; empty if it throws none.
template <class Exception>
std::string message_of(auto f) {
  try {
    f();
  } catch (const Exception& error) {
    return error.what();
  }
  return {};
}

/// The statement throws an `Exception` whose message holds `part`.
#define CHECK_FAILS(Exception, part, ...)                                            \
  do {                                                                               \
    const std::string message = message_of<Exception>([&] { (void)(__VA_ARGS__); }); \
    INFO(message);                                                                   \
    CHECK(message.find(part) != std::string::npos);                                  \
  } while (false)

/// Sets the thread count for a scope.
class Threads {
 public:
  explicit Threads(int count) { set_thread_count(count); }
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads() { detail::cpu::team.resize(before_); }

 private:
  int before_ = thread_count();
};
