#pragma once

#include <concepts>
#include <functional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfdsl/compile/cache.hpp"
#include "tfdsl/types/rules.hpp"

namespace tfdsl {
namespace detail {

template <class F>
struct CompiledFunctionMustCaptureNothing;

/// A recording marks the generators that it is given, and so must be able to write them.
template <class X>
using AsRecorded = std::conditional_t<std::is_same_v<X, const Generator>, Generator, X&>;

}  // namespace detail

/// A function, or a lambda or another object that holds nothing, and so knows only its arguments.
template <class F>
concept CapturesNothing = std::is_empty_v<F> || std::is_function_v<std::remove_pointer_t<F>>;

/// What `compile(f)` returns. While one thread calls it, a call from another runs `f` itself. A
/// copy has recordings of its own.
template <CapturesNothing F>
class Compiled {
 public:
  explicit Compiled(F f) : f_(std::move(f)) {}

  /// `f(arguments...)`, which it may change as `f` would.
  template <class... Xs>
    requires requires(const F& f, Xs&... arguments) { f(arguments...); }
  auto operator()(Xs&&... arguments) const {
    return call<detail::AsRecorded<std::remove_reference_t<Xs>>...>(arguments...);
  }

  /// How many times `f` was recorded, including attempts that met an obstacle.
  [[nodiscard]] Index recording_count() const { return cache_.tally.recordings; }
  /// How many calls replayed a recording instead of running `f`.
  [[nodiscard]] Index replay_count() const { return cache_.tally.replays; }

  /// Why the last call could be neither recorded nor replayed, and only ran `f`. It is empty if
  /// there was no such reason.
  [[nodiscard]] std::string_view obstacle() const {
    return cache_.tally.obstacle != nullptr ? cache_.tally.obstacle : "";
  }

 private:
  template <class... Xs>
  auto call(Xs... arguments) const {
    using Result = std::remove_cvref_t<decltype(f_(arguments...))>;
    if constexpr (std::is_void_v<Result>) {
      cache_.call([this](auto&... given) { return f_(given...), std::tuple<>(); }, arguments...);
    } else {
      return cache_.call([this](auto&... given) -> Result { return f_(given...); }, arguments...);
    }
  }

  F f_;
  mutable detail::plan::Cache cache_;
};

/// A faster `f`. The first call for each set of sizes runs `f` and records its kernels. Later calls
/// replay those, fused and in planned memory, and do not run `f`.
///
/// The arguments may be tensors, models, generators and optimizers, whose values may change from
/// call to call; and plain values, each of which gets a recording of its own. The last 16
/// recordings are kept. Reading a number that depends on an argument, as by `item()`, is a
/// `ValueError`.
template <class F, class Rule = detail::Unless<CapturesNothing<F>,
                                               detail::CompiledFunctionMustCaptureNothing<F>>>
  requires detail::NoneBroken<Rule>
Compiled<F> compile(F f) {
  return Compiled<F>(std::move(f));
}

}  // namespace tfdsl
