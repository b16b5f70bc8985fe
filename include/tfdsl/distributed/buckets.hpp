#pragma once

// Dense gradients, laid side by side so that a few large sums carry them. Every rank sends the
// buckets in the same order, each as soon as it and those before it are full.

#include <cstddef>
#include <span>
#include <vector>

#include "tfdsl/distributed/channel.hpp"

namespace tfdsl::detail {

class Buckets {
 public:
  Buckets() = default;

  /// For the channels that `order` names. A bucket is closed once it has `bucket_bytes`.
  Buckets(Group& group, std::span<const Channel> channels, std::span<const std::size_t> order,
          Index bucket_bytes)
      : places_(channels.size()) {
    for (const std::size_t number : order) {
      const Channel& channel = channels[number];
      if (buckets_.empty() || !buckets_.back().takes(channel, bucket_bytes)) {
        buckets_.push_back({&channel});
      }
      Bucket& bucket = buckets_.back();
      places_[number] = {buckets_.size() - 1, bucket.bytes};
      bucket.bytes += round_up(channel.bytes, alignment);
      bucket.missing = ++bucket.members;
    }
    for (Bucket& bucket : buckets_) {
      bucket.sums = bucket.first->make_bucket(bucket.bytes);
      bucket.transport = &group.transport_of(bucket.sums);
    }
  }

  [[nodiscard]] bool has(std::size_t number) const {
    return number < places_.size() && places_[number].bucket != none;
  }

  [[nodiscard]] void* place_of(std::size_t number) const {
    const auto [bucket, offset] = places_[number];
    return static_cast<std::byte*>(buckets_[bucket].sums.bytes()) + offset;
  }

  /// After a gradient is written to its place.
  void mark_filled(std::size_t number) {
    --buckets_[places_[number].bucket].missing;
    while (sent_ < buckets_.size() && buckets_[sent_].missing == 0) send_next();
    if (sent_ > 0) buckets_[sent_ - 1].transport->progress();
  }

  /// Sends the rest, full or not, and waits for all the sums.
  void finish() {
    while (sent_ < buckets_.size()) send_next();
    sent_ = 0;
    for (Bucket& bucket : buckets_) {
      bucket.transport->finish_sums();
      bucket.missing = bucket.members;
    }
  }

 private:
  static constexpr Index alignment = 64;
  static constexpr std::size_t none = -std::size_t{1};

  struct Bucket {
    const Channel* first;
    Index bytes = 0;
    int members = 0;
    int missing = 0;
    Array sums = {};
    Transport* transport = nullptr;

    [[nodiscard]] bool takes(const Channel& channel, Index most) const {
      return bytes < most && channel.bucket_dtype == first->bucket_dtype &&
             (channel.remote == nullptr) == (first->remote == nullptr);
    }
  };

  struct Place {
    std::size_t bucket = none;
    Index offset = 0;
  };

  void send_next() {
    const Bucket& bucket = buckets_[sent_++];
    bucket.transport->start_sum(bucket.sums.bytes(), bucket.sums.extents.count(),
                                bucket.first->bucket_dtype);
  }

  std::vector<Place> places_;
  std::vector<Bucket> buckets_;
  std::size_t sent_ = 0;
};

}  // namespace tfdsl::detail
