#pragma once

// The averaging of one step's gradients.
//
// Which gradients are dense, and the order in which they come, are known only after a backward
// pass. So the ranks compare notes at the end of each step, and lay out the buckets by what they
// have seen. Later steps send those during the backward pass.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tfdsl/distributed/buckets.hpp"

namespace tfdsl::detail {

class Exchange {
 public:
  template <class M>
  Exchange(Group& group, const M& model, Index bucket_bytes)
      : group_(group), number_(group.count_minimizer()), bucket_bytes_(bucket_bytes) {
    check_positive(name, "bucket_bytes", bucket_bytes);
    const auto add = [&]<class T, class Device>(const Value<T, Device>& weight) {
      channels_.push_back(ChannelOf<T, Device>::make(weight.extents));
    };
    for_each_trained(name, add, model);
    std::size_t count = 0;
    for (const Leaf& leaf : ModelView::of(model).leaves()) {
      numbers_.push_back(leaf.role == Role::trainable ? count++ : channels_.size());
    }
    gradients_.resize(count);
    notes_.resize(2 * count + 1);
  }

  [[nodiscard]] Group& group() const { return group_; }
  [[nodiscard]] bool is_open() const { return is_open_; }

  /// Over the ranks, in the latest step. An `Accumulate` within weighs the step by it.
  [[nodiscard]] double mean_weight() const { return mean_weight_; }

  [[nodiscard]] std::string describe_step() const {
    return fmt::format("step {} of {} {}", steps_ + 1, name, number_);
  }

  [[noreturn]] static void fail_for(std::ptrdiff_t rank) {
    fail<RankError>("{}: the step failed on rank {}", name, rank);
  }

  /// `share` is this rank's part of the mean.
  void open(double share, double mean_weight) {
    share_ = share;
    mean_weight_ = mean_weight;
    std::ranges::fill(notes_, 0);
    std::ranges::fill(gradients_, Array{});
    offered_ = 0;
    is_open_ = true;
  }

  void offer(std::size_t position, const Array& gradient) {
    const std::size_t number = position < numbers_.size() ? numbers_[position] : channels_.size();
    if (number == channels_.size()) refuse_other_model();
    if (turn(number) > 0) return;
    const Channel& channel = channels_[number];
    if (gradient.extents != channel.extents || gradient.buffer->dtype != channel.dtype ||
        (gradient.buffer->remote == nullptr) != (channel.remote == nullptr)) {
      refuse_other_model();
    }
    // With no samples, a mean's gradient may be NaN.
    Array& own = gradients_[number];
    own = share_ > 0 ? gradient.detached() : channel.lazy_zeros(channel.extents);
    if (!own.is_lazy_zero()) form(number) = own.is_rows() ? rows : dense;
    turn(number) = ++offered_;
    pack(number);
  }

  /// An open step then throws on the other ranks.
  void abandon() {
    if (is_open_) compare_notes(true);
  }

  /// Replaces this rank's gradients by the mean over all.
  void finish(ModelView gradients) {
    const PoolVector<Leaf> leaves = gradients.leaves();
    if (leaves.size() != numbers_.size()) refuse_other_model();
    for (std::size_t i = leaves.size(); i-- > 0;) {
      if (leaves[i].role == Role::trainable) offer(i, *leaves[i].array);
    }
    if (const int failed = compare_notes(false); failed > 0) fail_for(failed - 1);
    lay_out_new_gradients();
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      if (leaves[i].role == Role::trainable) *leaves[i].array = take_mean(numbers_[i]);
    }
  }

  /// A rank whose optimizer alone has thrown is then at another step than the others.
  void count_step() { ++steps_; }

 private:
  static constexpr const char* name = data_parallel_name;

  /// The mean has the last of these that any rank's gradient has.
  enum Form : int { zero, rows, dense };

  int& form(std::size_t number) { return notes_[2 * number]; }
  /// When a gradient came, from 1.
  int& turn(std::size_t number) { return notes_[2 * number + 1]; }

  [[noreturn]] static void refuse_other_model() {
    fail<ShapeError>("{}: the model's tensors are not those that it was made with", name);
  }

  void pack(std::size_t number) {
    if (!buckets_.has(number)) return;
    channels_[number].pack(gradients_[number], share_, buckets_.place_of(number));
    buckets_.mark_filled(number);
  }

  /// Gives 1 more than the last rank that has failed, or 0.
  int compare_notes(bool has_failed) {
    is_open_ = false;
    buckets_.finish();
    notes_.back() = has_failed ? group_.rank() + 1 : 0;
    group_.maximize(notes_);
    if (notes_.back() > 0) std::ranges::fill(gradients_, Array{});
    return notes_.back();
  }

  /// If a dense gradient has no place yet, all get new places, and are summed there.
  void lay_out_new_gradients() {
    std::vector<std::size_t> order;
    bool is_new = false;
    for (std::size_t number = 0; number < channels_.size(); ++number) {
      is_new = is_new || (form(number) == dense && !buckets_.has(number));
      if (form(number) == dense || buckets_.has(number)) order.push_back(number);
    }
    if (!is_new) return;
    std::ranges::sort(order, {},
                      [this](std::size_t number) { return std::pair(turn(number), number); });
    buckets_ = Buckets(group_, channels_, order, bucket_bytes_);
    for (const std::size_t number : order) pack(number);
    buckets_.finish();
  }

  Array take_mean(std::size_t number) {
    const Channel& channel = channels_[number];
    const Array own = std::exchange(gradients_[number], {});
    if (form(number) == dense) return channel.unpack(buckets_.place_of(number), channel.extents);
    return form(number) == rows ? channel.gather_rows(group_, own, share_) : own;
  }

  Group& group_;
  /// Among those of its group, from 1.
  int number_;
  Index bucket_bytes_;
  std::vector<Channel> channels_;
  /// For each field, the number of its channel, or past the last if it is not trained.
  std::vector<std::size_t> numbers_;
  Buckets buckets_;
  std::int64_t steps_ = 0;

  bool is_open_ = false;
  double share_ = 0;
  double mean_weight_ = 0;
  int offered_ = 0;
  std::vector<Array> gradients_;
  /// The form and the turn of each channel, and then who has failed.
  std::vector<int> notes_;
};

}  // namespace tfdsl::detail
