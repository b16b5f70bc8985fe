#pragma once

// One rank's part in a step, from the loss to the call of the optimizer.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <utility>

#include "tfdsl/distributed/exchange.hpp"
#include "tfdsl/storage/generator.hpp"

namespace tfdsl::detail {

/// Until the ranks meet, each draws from a stream of its own. If it ends before the gradients are
/// exchanged, it makes the other ranks' steps throw.
class RankStep {
 public:
  /// A wrapper may change the gradients or hold them back, so behind one nothing is sent early.
  RankStep(Exchange& exchange, double weight, bool is_wrapped)
      : exchange_(exchange),
        call_((is_wrapped ? "a loss before " : "") + exchange.describe_step()),
        weight_(weight),
        is_wrapped_(is_wrapped) {
    Generator own = shared_;
    Draw::state(own).stream ^= static_cast<std::uint64_t>(exchange.group().rank());
    default_generator.set(own);
  }

  RankStep(const RankStep&) = delete;
  RankStep& operator=(const RankStep&) = delete;

  ~RankStep() {
    try {
      if (!has_met_) report_failure();
      exchange_.abandon();
    } catch (const std::exception& error) {
      exchange_.group().abort(error);
    }
  }

  void offer(std::size_t position, const Array& gradient) {
    if (is_wrapped_) return;
    meet();
    exchange_.offer(position, gradient);
  }

  void meet() {
    if (std::exchange(has_met_, true)) return;
    Generator own = default_generator.get();
    const auto draws =
        static_cast<std::int64_t>(Draw::state(own).position - Draw::state(shared_).position);
    default_generator.set(shared_);
    const auto words = exchange_.group().agree(call_, weight_, std::max<std::int64_t>(draws, 0));

    const auto [least, most] = std::ranges::minmax_element(words, {}, &Group::Word::note);
    if (least->note == failed) Exchange::fail_for(least - words.begin());
    // As far as one process would have come, and the same on every rank.
    Draw::state(shared_).position += static_cast<std::uint64_t>(most->note);
    default_generator.set(shared_);
    if (is_wrapped_) return;
    double total = 0;
    for (const Group::Word& word : words) total += word.number;
    exchange_.open(Group::share_of(data_parallel_name, words, weight_),
                   total / static_cast<double>(words.size()));
  }

 private:
  static constexpr std::int64_t failed = -1;

  /// Others may be at a collective within their loss. That throws, and then they come here too.
  void report_failure() {
    default_generator.set(shared_);
    while (!exchange_.group().announce(call_, weight_, failed)) {
    }
  }

  Exchange& exchange_;
  std::string call_;
  double weight_;
  bool is_wrapped_;
  bool has_met_ = false;
  Generator shared_ = default_generator.get();
};

/// What `Replicas` asks of an optimizer.
struct Share {
  Exchange& exchange;
  double weight;

  [[nodiscard]] RankStep join(bool is_wrapped) const { return {exchange, weight, is_wrapped}; }

  [[nodiscard]] bool everywhere(bool holds) const {
    const auto words =
        exchange.group().agree("a test of its gradients", holds || weight == 0 ? 1 : 0);
    return std::ranges::all_of(words, [](const Group::Word& word) { return word.number > 0; });
  }
};

}  // namespace tfdsl::detail
