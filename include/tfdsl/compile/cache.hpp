#pragma once

// The recordings of one compiled function, and the choice between replaying, recording and just
// calling it.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfdsl/compile/function_recorder.hpp"
#include "tfdsl/compile/fusion.hpp"
#include "tfdsl/compile/replay.hpp"
#include "tfdsl/compile/signature.hpp"
#include "tfdsl/compile/stand_in.hpp"
#include "tfdsl/platform/heap.hpp"

namespace tfdsl::detail::plan {

struct Recorded : Counted {
  PoolVector<std::uint64_t> words;
  PoolVector<std::uint64_t> masks;
  /// If it is set, there is nothing to replay.
  const char* obstacle = nullptr;
  Replay replay;
  /// Replays that had to be abandoned, less those that did not.
  Index misses = 0;
  bool has_served = false;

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
  Cache(Cache&& other) noexcept : tally(other.tally), all_(std::move(other.all_)) {}
  Cache& operator=(Cache other) noexcept {
    tally = other.tally;
    all_ = std::move(other.all_);
    return *this;
  }
  ~Cache() = default;

  /// `f(arguments...)`, which returns a value.
  template <class F, class... Xs, class Result = std::invoke_result_t<const F&, Xs&...>>
  Result call(const F& f, Xs&... arguments) {
    const Turn turn(is_busy_);
    if (!turn.is_mine) return f(arguments...);
    signature_.take<Result>(arguments...);
    tally.obstacle = obstacle_to_any();
    Recorded* const found = tally.obstacle == nullptr ? find() : nullptr;
    if (found != nullptr && found->obstacle != nullptr) {
      tally.obstacle = found->obstacle;
    } else if (found != nullptr) {
      if constexpr (std::is_copy_constructible_v<Result>) {
        Replay::Run run(found->replay, signature_);
        if (run.calls()) return result_of(run, static_cast<RecordedWith<Result>&>(*found));
      }
      note_miss();
    } else if (tally.obstacle == nullptr && is_worth_recording()) {
      if (!(is_exposed(arguments, signature_) || ...))
        return record<Result>(f, StandIn<Xs>(arguments, signature_).get()...);
      tally.obstacle =
          "an argument shares its elements with another tensor, and cannot be copied to tell them "
          "apart";
    }
    return f(arguments...);
  }

  struct Tally {
    Index recordings = 0;
    Index replays = 0;
    /// Why the last call could not be replayed; or null.
    const char* obstacle = nullptr;
    /// One that holds for every call.
    const char* lasting_obstacle = nullptr;
    /// The recordings in a row that were dropped before they served, and the calls since the last.
    std::size_t wasted = 0;
    std::size_t unrecorded = 0;
    /// The recordings that were dropped for their misses.
    Index outgrown = 0;
  } tally;

 private:
  static constexpr Index most_misses = 8;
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

  [[nodiscard]] const char* obstacle_to_any() const {
    if (signature_.obstacle != nullptr) return signature_.obstacle;
    if (open_recorder != nullptr || open_trace != nullptr)
      return "it is called within compile or vmap";
    if (observers != nullptr && !are_steps_enough()) return "a check or an export must see its ops";
    return tally.lasting_obstacle;
  }

  template <class Result>
  Result result_of(Replay::Run& run, RecordedWith<Result>& recorded) {
    Result result = *recorded.shell;  // NOLINT(bugprone-unchecked-optional-access): no obstacle
    for_each_tensor(result, [&](Array& array) { array.buffer = run.next_result(); });
    ++tally.replays;
    recorded.misses -= recorded.misses > 0 ? 1 : 0;
    recorded.has_served = true;
    return result;
  }

  /// Of the first. The values may have moved on for good, so it is worth recording again, a few
  /// times.
  void note_miss() {
    tally.obstacle = "an op took another way for these values than when it was recorded";
    if (++all_.front()->misses < most_misses) return;
    if (++tally.outgrown > most_misses) {
      all_.front()->obstacle = tally.obstacle;
    } else {
      all_.erase(all_.begin());
    }
  }

  /// While recordings only push each other out, it makes few.
  bool is_worth_recording() {
    if (tally.wasted < most_recordings || ++tally.unrecorded % (4 * most_recordings) == 0)
      return true;
    tally.obstacle =
        "its sizes or plain arguments seldom repeat: pass a number that changes as a tensor";
    return false;
  }

  /// It becomes the first.
  Recorded* find() {
    const auto found = std::ranges::find_if(
        all_, [&](const Shared<Recorded>& own) { return own->suits(signature_); });
    if (found == all_.end()) return nullptr;
    if (found != all_.begin()) std::rotate(all_.begin(), found, found + 1);
    return all_.front().get();
  }

  /// A recording and a replay take blocks of other sizes, and neither would use those of the other.
  static void empty_pool(std::size_t kept) {
    if (current_region != nullptr) return;
    thread_pool().release();
    if (kept > 8 * large_workspace) return_freed_pages();
  }

  /// The signature is still that of the arguments for which these stand in.
  template <class Result, class F, class... Xs>
  [[gnu::noinline]] Result record(const F& f, Xs&... arguments) {
    if (const auto kept = thread_pool().kept(); kept > large_workspace) empty_pool(kept);
    Shared<Recorded> fresh = make_pooled<RecordedWith<Result>, Recorded>();
    fresh->words.assign(signature_.words.all().begin(), signature_.words.all().end());
    const auto retake = [&] { signature_.take<Result>(arguments...); };
    retake();
    std::optional<Script> script(std::in_place, fresh->replay.memory);
    std::optional<FunctionRecorder> recorder(std::in_place, *script, signature_, retake);
    Result result = f(arguments...);
    const bool is_whole =
        for_each_tensor(result, [&](const Array& array) { recorder->add_result(array); });
    if (!is_whole || !std::is_copy_constructible_v<Result>)
      recorder->give_up(
          "its result holds more than tensors and plain values, or is a struct without "
          "TFDSL_FIELDS");
    recorder->finish();
    if constexpr (std::is_copy_constructible_v<Result>) {
      auto& shell = static_cast<RecordedWith<Result>&>(*fresh).shell;
      if (recorder->obstacle() == nullptr)
        for_each_tensor(shell.emplace(result),
                        [](Array& array) { array = {{}, {}, array.extents}; });
    }
    fresh->masks = std::move(recorder->masks);
    fresh->obstacle = recorder->obstacle();
    recorder.reset();
    if (fresh->obstacle == nullptr) {
      Fusion::apply(*script);
      fresh->replay.link(*script);
    }
    const auto passing = static_cast<Index>(script->passing.total_bytes());
    script.reset();
    keep(std::move(fresh), passing);
    return result;
  }

  /// `passing` are the bytes that the recording took, and has given back.
  void keep(Shared<Recorded> fresh, Index passing) {
    tally.obstacle = fresh->obstacle;
    // It may have gone unseen in another recording, where it wrote the value that was there.
    if (tally.obstacle == changes_minimizer) tally.lasting_obstacle = changes_minimizer;
    if (fresh->replay.workspace_bytes + passing > large_workspace) empty_pool(thread_pool().kept());
    ++tally.recordings;
    if (all_.size() == most_recordings) {
      tally.wasted = all_.back()->has_served ? 0 : tally.wasted + 1;
      all_.pop_back();
    }
    all_.insert(all_.begin(), std::move(fresh));
  }

  std::atomic<bool> is_busy_{false};
  Signature signature_;
  /// The latest first.
  PoolVector<Shared<Recorded>> all_;
};

}  // namespace tfdsl::detail::plan
