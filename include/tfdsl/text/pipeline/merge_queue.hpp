#pragma once

// Two queues of the merges that a word could take. Each gives the lowest rank first, and within a
// rank the leftmost place.

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <queue>
#include <vector>

namespace tfdsl::detail::tokenizing {

struct Candidate {
  std::uint32_t rank;
  std::uint32_t place;
  auto operator<=>(const Candidate&) const = default;
};

template <class T>
using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

class HeapQueue {
 public:
  [[nodiscard]] bool empty() const { return heap_.empty(); }
  void push(Candidate candidate) { heap_.push(candidate); }

  Candidate pop() {
    const Candidate first = heap_.top();
    heap_.pop();
    return first;
  }

 private:
  MinHeap<Candidate> heap_;
};

/// For a very long word, in which a heap would miss the cache at each of ever more levels.
class BucketQueue {
 public:
  explicit BucketQueue(std::size_t ranks) : buckets_(ranks) {}

  [[nodiscard]] bool empty() const { return ranks_.empty(); }

  void push(Candidate candidate) {
    Bucket& bucket = buckets_[candidate.rank];
    if (bucket.places.empty()) ranks_.push(candidate.rank);
    bucket.is_sorted =
        bucket.places.empty() || (bucket.is_sorted && bucket.places.back() <= candidate.place);
    bucket.places.push_back(candidate.place);
  }

  Candidate pop() {
    const std::uint32_t rank = ranks_.top();
    auto& [places, taken, is_sorted] = buckets_[rank];
    if (!is_sorted) std::sort(places.begin() + taken, places.end());
    is_sorted = true;
    const std::uint32_t place = places[taken++];
    if (taken == places.size()) {
      buckets_[rank] = {};
      ranks_.pop();
    }
    return {rank, place};
  }

 private:
  struct Bucket {
    std::vector<std::uint32_t> places;
    std::uint32_t taken = 0;
    bool is_sorted = true;
  };

  std::vector<Bucket> buckets_;
  /// Those whose buckets are not empty.
  MinHeap<std::uint32_t> ranks_;
};

}  // namespace tfdsl::detail::tokenizing
