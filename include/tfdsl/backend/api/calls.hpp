#pragma once

// A call of a primitive as bytes that can be kept, pointed at other memory, and run again.

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "tfdsl/backend/api/multiplication.hpp"
#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/storage/recorder.hpp"

namespace tfdsl::detail {

/// What a plan may assume of a call.
enum class CallForm : std::uint8_t {
  other,
  /// It keeps some of what its output held.
  update,
  /// It may throw, and so counts even if it writes nothing.
  check,
  /// Its job is a `FillJob`, a `ViewJob`, a `JoinJob` or a `StoredMap`.
  fill,
  read_view,
  write_view,
  join,
  map
};

struct MapTraits;

struct Routine {
  /// False if it decided otherwise than when it was recorded.
  bool (*run)(void* job);
  CallForm form = CallForm::other;
  bool decides = false;
  const MapTraits* map = nullptr;
};

template <class T>
struct FillJob {
  T* to;
  Index count;
  T value;
};

template <class T>
struct ViewJob {
  const T* from;
  T* to;
  Layout view;
};

/// Its `Columns` follow it.
struct JoinJob {
  void* to;
  Index rows;
  std::size_t count;

  template <class T>
  [[nodiscard]] std::span<Columns<T>> parts() {
    return {reinterpret_cast<Columns<T>*>(this + 1), count};
  }
};

/// The members that it lists lie within its job.
struct KernelCall {
  struct Address {
    const void* member;
    bool is_written;
  };

  const Routine& routine;
  void* job;
  std::size_t bytes;
  PoolVector<Address> addresses = {};
  /// These two may be null.
  const RandomStream* stream = nullptr;
  const Epilogue* const* epilogue = nullptr;

  template <class... Members>
  void list(const Members&... members) {
    (list_one(members), ...);
  }

  /// For a routine that decides nothing.
  [[gnu::noinline]] void record_and_run() const {
    active_recorder->add(*this);
    const Unrecorded within;
    routine.run(job);
  }

 private:
  [[gnu::noinline]] void add(const void* member, bool is_written) {
    if (addresses.empty()) addresses.reserve(8);
    addresses.push_back({member, is_written});
  }

  template <class T>
  void list_one(T* const& pointer) {
    add(static_cast<const void*>(&pointer), !std::is_const_v<T>);
  }

  template <class X>
    requires std::is_arithmetic_v<X> || is_complex<X> || is_half<X> || std::is_same_v<X, Windows>
  void list_one(const X& /*plain*/) {}
  void list_one(const Remote* const& /*device*/) {}

  // clang-format off
  template <class T> void list_one(const FillJob<T>& j) { list(j.to); }
  template <class T> void list_one(const ViewJob<T>& j) { list(j.from, j.to); }
  template <class T, class R> void list_one(const Fold<T, R>& j) { list(j.input, j.output); }
  template <class T> void list_one(const Scan<T>& j) { list(j.factors, j.terms, j.output); }
  template <class T> void list_one(const Systems<T>& j) { list(j.matrices, j.right, j.result); }
  template <class T> void list_one(const Factoring<T>& j) { list(j.matrices, j.output); }
  template <class T> void list_one(const Fourier<T>& j) { list(j.input.data, j.output.data); }
  template <class T, class I> void list_one(const IndexedRows<T, I>& j) { list(j.input, j.output, j.indices); }
  template <class T> void list_one(const SoftmaxRows<T>& j) { list(j.logits, j.output); }
  template <class T> void list_one(const NormRows<T>& j) { list(j.input, j.scale); }
  template <class T> void list_one(const Attention<T>& j) { list(j.mask, j.lengths, j.log_totals, j.output); }
  template <class T> void list_one(const AttentionParts<T>& j) { list(j.queries.data, j.keys.data, j.values.data); }
  template <class T> void list_one(const RecurrentSteps<T>& j) { list(j.weight, j.gates, j.memory, j.packed); }
  void list_one(const IndexCheck& j) { list(j.indices); }
  void list_one(const Widening& j) { list(j.channels, j.to); }
  void list_one(const cpu::ByteProduct& j) { list(j.a, j.b, j.result); }
  // clang-format on

  template <class T>
  void list_one(const RecurrentGradient<T>& j) {
    list(j.upstream, j.previous, j.from_input, j.from_state, j.states);
  }

  template <class T>
  void list_one(const RandomFill<T>& j) {
    list(j.output);
    stream = &j.stream;
  }

  template <class T>
  void list_one(const Product<T>& j) {
    list(j.a, j.b, j.bias, j.result);
    if (j.depth > 0 && j.rows > 1 && j.b != nullptr) epilogue = &j.epilogue;
  }

  template <class T>
  void list_one(const Convolution<T>& j) {
    list(j.bias, j.packed);
    if (j.wanted == ConvolutionPart::output && !j.is_depthwise && j.packed == nullptr)
      epilogue = &j.epilogue;
  }
};

/// `Kernel` is a lambda that captures nothing.
template <CallForm Form, class Kernel, class... Arguments>
struct StoredCall {
  using Result = std::invoke_result_t<Kernel, const Arguments&...>;

  boost::hana::basic_tuple<Arguments...> arguments;
  Index recorded_result = 0;

  static bool run(void* job) {
    const auto& own = *static_cast<const StoredCall*>(job);
    if constexpr (std::is_void_v<Result>) {
      boost::hana::unpack(own.arguments, Kernel{});
      return true;
    } else {
      return boost::hana::unpack(own.arguments, Kernel{}) == own.recorded_result;
    }
  }

  static constexpr Routine routine{run, Form, !std::is_void_v<Result>};

  [[gnu::cold, gnu::noinline]] static Result record(const Arguments&... given) {
    StoredCall own{boost::hana::basic_tuple<Arguments...>(given...)};
    KernelCall call{routine, &own, sizeof own};
    boost::hana::unpack(own.arguments, [&](const auto&... each) { call.list(each...); });
    if constexpr (std::is_void_v<Result>) {
      call.record_and_run();
    } else {
      auto* const kept = static_cast<StoredCall*>(active_recorder->add(call));
      const Unrecorded within;
      const Result result = Kernel{}(given...);
      if (kept != nullptr) kept->recorded_result = result;
      return result;
    }
  }
};

/// `kernel(arguments...)`, which a recording sees. The arguments are plain bytes, and all the
/// memory that it reads or writes is reached through pointers among them.
template <CallForm Form = CallForm::other, class Kernel, class... Arguments>
[[gnu::always_inline]] inline auto issue(Kernel kernel, const Arguments&... arguments) {
  if constexpr ((std::is_trivially_destructible_v<Arguments> && ...)) {
    if (active_recorder != nullptr) [[unlikely]]
      return StoredCall<Form, Kernel, Arguments...>::record(arguments...);
  }
  return kernel(arguments...);
}

}  // namespace tfdsl::detail
