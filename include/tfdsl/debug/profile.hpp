#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tfdsl/core/any_tensor.hpp"
#include "tfdsl/core/tape/observer.hpp"

namespace tfdsl {
namespace detail {

/// A gradient that is held as a few rows counts those.
inline std::int64_t bytes_in(Arrays arrays) {
  std::int64_t total = 0;
  for (const Array* array : arrays) {
    if (array == nullptr || !array->buffer) continue;
    Index count = array->extents.count();
    if (const PackedWeight* weight = packed_weight(*array)) {
      count = weight->floats();
    } else if (array->is_deferred()) {
      const auto& lazy = array->deferred();
      count = 0;
      for (const Deferred::Rows& rows : lazy.rows) count += rows.count * lazy.row_size;
    }
    total += count * static_cast<Index>(element_size(array->buffer->dtype));
  }
  return total;
}

/// Until the devices that hold them have done their work.
inline void wait_for(Arrays arrays) {
  for (const Array* array : arrays) {
    if (array != nullptr && array->buffer && array->buffer->remote != nullptr)
      return array->buffer->remote->wait();
  }
}

}  // namespace detail

/// While it lives, adds up the time and the bytes of the ops on its thread. It prints as a table.
class Profile final : detail::Observer {
 public:
  /// One row of the profile: the totals over all forward calls, or all backward calls, of one op.
  struct Entry {
    /// The op's name, such as `matmul`.
    std::string op;
    /// True if the row counts the op's backward pass, and false for its forward pass.
    bool is_backward = false;
    /// How many times that pass ran to completion.
    std::int64_t calls = 0;
    /// The total wall-clock time, including the wait for a GPU to finish the op.
    double seconds = 0;
    /// The total size of the tensors that the op was given.
    std::int64_t input_bytes = 0;
    /// The total size of the tensors that the op returned.
    std::int64_t output_bytes = 0;
  };

  Profile() = default;

  /// One for the forward and one for the backward pass of each op that ran, slowest first.
  [[nodiscard]] std::vector<Entry> entries() const {
    std::vector<Entry> sorted;
    for (const Entry& entry : entries_) {
      const auto is_faster = [&](const Entry& other) { return other.seconds < entry.seconds; };
      if (entry.calls > 0) sorted.insert(std::ranges::find_if(sorted, is_faster), entry);
    }
    return sorted;
  }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool takes_steps() const override { return true; }

  void before(const detail::OpRun& op) const override {
    current_ = 0;
    while (current_ < entries_.size() &&
           (entries_[current_].is_backward != op.is_backward || entries_[current_].op != op.name)) {
      ++current_;
    }
    if (current_ == entries_.size()) {
      entries_.push_back({.op = op.name, .is_backward = op.is_backward});
    }
    input_bytes_ = detail::bytes_in(op.inputs);
    detail::wait_for(op.inputs);
    start_ = Clock::now();
  }

  void after(const detail::OpRun& op, detail::Arrays outputs) const override {
    detail::wait_for(outputs.empty() ? op.inputs : outputs);
    Entry& entry = entries_[current_];
    entry.seconds += std::chrono::duration<double>(Clock::now() - start_).count();
    ++entry.calls;
    entry.input_bytes += input_bytes_;
    entry.output_bytes += detail::bytes_in(outputs);
  }

  mutable std::vector<Entry> entries_;
  mutable std::size_t current_ = 0;
  mutable std::int64_t input_bytes_ = 0;
  mutable Clock::time_point start_;
};

template <class Traits, std::same_as<Profile> P>
auto& operator<<(std::basic_ostream<char, Traits>& out, const P& profile) {
  return out << fmt::format("{}", profile);
}

}  // namespace tfdsl

template <>
struct fmt::formatter<tfdsl::Profile> : tfdsl::detail::PlainFormatter {
  /// A template, so that only a program that prints one compiles it.
  template <std::same_as<tfdsl::Profile> P, class Context>
  static auto format(const P& profile, Context& context) {
    const auto entries = profile.entries();
    double total = 0;
    for (const auto& entry : entries) total += entry.seconds;
    fmt::format_to(context.out(), "{:<30}{:<9}{:>8}{:>11}{:>7}{:>11}{:>11}", "op", "pass", "calls",
                   "ms", "share", "MB in", "MB out");
    for (const auto& entry : entries) {
      fmt::format_to(context.out(), "\n{:<30}{:<9}{:>8}{:>11.3f}{:>6.1f}%{:>11.3f}{:>11.3f}",
                     entry.op, entry.is_backward ? "backward" : "forward", entry.calls,
                     1e3 * entry.seconds, total > 0 ? 100 * entry.seconds / total : 0,
                     1e-6 * static_cast<double>(entry.input_bytes),
                     1e-6 * static_cast<double>(entry.output_bytes));
    }
    return context.out();
  }
};
