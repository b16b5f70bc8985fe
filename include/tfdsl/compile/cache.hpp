#pragma once

// The recordings of one compiled function, and the choice between replaying, recording and just
// calling it.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "tfdsl/compile/dead_work.hpp"
#include "tfdsl/compile/function_recorder.hpp"
#include "tfdsl/compile/fusion.hpp"
#include "tfdsl/compile/replay.hpp"
#include "tfdsl/compile/signature.hpp"
#include "tfdsl/compile/unrolling.hpp"

namespace tfdsl::detail::plan {

struct Recorded : Counted {
  PoolVector<std::uint64_t> words;
  PoolVector<std::uint64_t> masks;
  /// If it is set, there is nothing to replay.
  const char* obstacle = nullptr;
  Replay replay;
  /// Replays that had to be abandoned, less those that did not.
  Index misses = 0;

  [[nodiscard]] bool suits(const Signature& signature) const {
    if (signature.words.size() != words.size()) return false;
    std::uint64_t differences = 0;
    for (std::size_t i = 0; i < words.size(); ++i)
      differences |= (signature.words[i] ^ words[i]) & masks[i];
    return differences == 0 && replay.suits(signature);
  }
};

template <class Result>
struct RecordedWith : Recorded {
  /// Its tensors have no buffers.
  std::optional<Result> shell;
};

class Cache {
 public:
  static constexpr std::size_t most_recordings = 16;

  Cache() = default;
  /// A copy records for itself.
  Cache(const Cache& /*other*/) {}
  Cache(Cache&& other) noexcept
      : recordings(other.recordings),
        replays(other.replays),
        obstacle(other.obstacle),
        all_(std::move(other.all_)) {}
  Cache& operator=(Cache other) noexcept {
    recordings = other.recordings;
    replays = other.replays;
    obstacle = other.obstacle;
    all_ = std::move(other.all_);
    return *this;
  }
  ~Cache() = default;

  /// `f()` calls the function on the `arguments`.
  template <class F, class... Xs, class Result = std::invoke_result_t<const F&>>
  Result call(const F& f, Xs&... arguments) {
    const Turn turn(is_busy_);
    if (!turn.is_mine) return f();
    signature_.take<Result>(arguments...);
    obstacle = signature_.obstacle != nullptr ? signature_.obstacle : obstacle_around();
    if (obstacle != nullptr) return f();
    auto* const found = static_cast<RecordedWith<Result>*>(find());
    if (found == nullptr) return record<Result>(f, [&] { signature_.take<Result>(arguments...); });
    if constexpr (std::is_copy_constructible_v<Result>) {
      if (found->obstacle == nullptr) {
        Replay::Run run(found->replay, signature_);
        if (run.calls()) {
          Result result =
              *found->shell;  // NOLINT(bugprone-unchecked-optional-access): it has no obstacle
          for_each_tensor(result, [&](Array& array) { array.buffer = run.next_result(); });
          ++replays;
          found->misses -= found->misses > 0 ? 1 : 0;
          return result;
        }
        obstacle = "an op took another way for these values than when it was recorded";
        if (++found->misses == most_misses) found->obstacle = obstacle;
      }
    }
    if (obstacle == nullptr) obstacle = found->obstacle;
    return f();
  }

  Index recordings = 0;
  Index replays = 0;
  /// Why the last call could not be replayed; or null.
  const char* obstacle = nullptr;

 private:
  static constexpr Index most_misses = 8;
  /// A recording leaves its own tensors in the thread's pool, where no replay would use them.
  static constexpr Index large_workspace = Index{1} << 20U;

  struct Turn {
    std::atomic<bool>& is_busy;
    bool is_mine = take(is_busy);

    static bool take(std::atomic<bool>& flag) {
      if (!is_single_threaded()) return !flag.exchange(true, std::memory_order_acquire);
      const bool was_free = !flag.load(std::memory_order_relaxed);
      flag.store(true, std::memory_order_relaxed);
      return was_free;
    }

    explicit Turn(std::atomic<bool>& flag) : is_busy(flag) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      if (is_mine) is_busy.store(false, std::memory_order_release);
    }
  };

  static const char* obstacle_around() {
    if (active_recorder != nullptr || open_trace != nullptr)
      return "it is called within compile or vmap";
    if (observers != nullptr && !are_steps_enough()) return "a check or an export must see its ops";
    return nullptr;
  }

  /// It becomes the first.
  Recorded* find() {
    const auto found = std::ranges::find_if(
        all_, [&](const Shared<Recorded>& own) { return own->suits(signature_); });
    if (found == all_.end()) return nullptr;
    if (found != all_.begin()) std::rotate(all_.begin(), found, found + 1);
    return all_.front().get();
  }

  template <class Result, class F, class Retake>
  [[gnu::noinline]] Result record(const F& f, const Retake& retake) {
    Shared<Recorded> fresh = make_pooled<RecordedWith<Result>, Recorded>();
    std::optional<Script> script(std::in_place, fresh->replay.memory());
    std::optional<FunctionRecorder> recorder(std::in_place, *script, signature_, retake);
    Result result = f();
    const bool is_whole =
        for_each_tensor(result, [&](const Array& array) { recorder->add_result(array); });
    if (!is_whole || !std::is_copy_constructible_v<Result>)
      recorder->give_up("its result holds more than tensors and plain values");
    recorder->finish();
    if constexpr (std::is_copy_constructible_v<Result>) {
      auto& shell = static_cast<RecordedWith<Result>&>(*fresh).shell;
      if (recorder->obstacle() == nullptr)
        for_each_tensor(shell.emplace(result),
                        [](Array& array) { array = {{}, {}, array.extents}; });
    }
    keep(std::move(fresh), recorder, script);
    return result;
  }

  void keep(Shared<Recorded> fresh, std::optional<FunctionRecorder>& recorder,
            std::optional<Script>& script) {
    fresh->words = std::move(recorder->words);
    fresh->masks = std::move(recorder->masks);
    obstacle = fresh->obstacle = recorder->obstacle();
    recorder.reset();
    if (obstacle == nullptr) {
      drop_dead_work(*script);
      Unrolling::apply(*script);
      Fusion::apply(*script);
      fresh->replay.link(*script);
    }
    const auto passing = static_cast<Index>(script->passing.total_bytes());
    script.reset();
    if (fresh->replay.workspace_bytes() + passing > large_workspace && current_region == nullptr)
      pool.release();
    ++recordings;
    if (all_.size() == most_recordings) all_.pop_back();
    all_.insert(all_.begin(), std::move(fresh));
  }

  std::atomic<bool> is_busy_{false};
  Signature signature_;
  /// The latest first.
  PoolVector<Shared<Recorded>> all_;
};

}  // namespace tfdsl::detail::plan
