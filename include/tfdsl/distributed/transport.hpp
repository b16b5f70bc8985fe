#pragma once

// Moving the memory of tensors between ranks: by MPI on the host, and by NCCL on a GPU.

#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#include <mpi.h>
#include <complex>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <numeric>
#include <span>
#include <vector>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/storage/array.hpp"
#include "tfdsl/storage/half.hpp"

namespace tfdsl::detail {

inline void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING]{};
  int length = 0;
  MPI_Error_string(status, text, &length);
  fail<RankError>("mpi: {}", static_cast<const char*>(text));
}

/// The one of a library's four names that fits the dtype of a sum.
template <class Name>
Name name_for_sum(DataType dtype, Name uint32, Name uint64, Name float32, Name float64) {
  if (dtype == DataType::float32) return float32;
  if (dtype == DataType::float64) return float64;
  return dtype == DataType::int64 ? uint64 : uint32;
}

/// All ranks make the same calls in the same order.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// Begins a sum in place, of floats or signed integers with 32 or 64 bits.
  virtual void start_sum(void* data, Index count, DataType dtype) = 0;
  /// Lets the sums go on, without waiting.
  virtual void progress() {}
  /// Whatever uses their memory after this sees the sums.
  virtual void finish_sums() = 0;

  virtual void broadcast(void* data, Index bytes, int root) = 0;

  /// `all` has each rank's `bytes` in turn, and this rank's are in place.
  virtual void gather(void* all, std::span<const Index> bytes) {
    auto* part = static_cast<std::byte*>(all);
    for (int rank = 0; const Index size : bytes) {
      broadcast(part, size, rank++);
      part += size;
    }
  }
};

class HostTransport final : public Transport {
 public:
  /// MPI counts in `int`, so a message of more than `longest` bytes goes in parts.
  explicit HostTransport(MPI_Comm ranks, Index longest = Index{1} << 30U)
      : ranks_(ranks), longest_(longest) {}

  void start_sum(void* data, Index count, DataType dtype) override {
    MPI_Datatype type = name_for_sum(dtype, MPI_UINT32_T, MPI_UINT64_T, MPI_FLOAT, MPI_DOUBLE);
    const auto size = static_cast<int>(size_among(dtype, PlainTypes{}));
    in_parts(data, count * size, [&](void* part, int bytes) {
      check_mpi(MPI_Iallreduce(MPI_IN_PLACE, part, bytes / size, type, MPI_SUM, ranks_,
                               &sums_.emplace_back()));
    });
  }

  void progress() override {
    int are_done = 0;
    if (sums_.empty()) return;
    check_mpi(
        MPI_Testall(static_cast<int>(sums_.size()), sums_.data(), &are_done, MPI_STATUSES_IGNORE));
    if (are_done != 0) sums_.clear();
  }

  void finish_sums() override {
    wait_for(sums_);
    sums_.clear();
  }

  void broadcast(void* data, Index bytes, int root) override {
    in_parts(data, bytes,
             [&](void* part, int size) { complete(MPI_Ibcast, part, size, MPI_BYTE, root); });
  }

  void gather(void* all, std::span<const Index> bytes) override {
    if (std::reduce(bytes.begin(), bytes.end()) > longest_) return Transport::gather(all, bytes);
    std::vector<int> sizes(bytes.size());
    std::vector<int> starts(bytes.size());
    std::ranges::transform(bytes, sizes.begin(), [](Index size) { return static_cast<int>(size); });
    std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
    complete(MPI_Iallgatherv, MPI_IN_PLACE, 0, MPI_BYTE, all, sizes.data(), starts.data(),
             MPI_BYTE);
  }

  /// Starts a collective of MPI's among the ranks, and waits for it.
  void complete(auto start, auto... arguments) const {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(start(arguments..., ranks_, &request));
    wait_for({&request, 1});
  }

  std::chrono::duration<double> timeout = std::chrono::duration<double>::max();

 private:
  /// MPI cannot take a collective back, and may yet write its memory, so a timeout is not thrown.
  void wait_for(std::span<MPI_Request> requests) const {
    const auto start = std::chrono::steady_clock::now();
    for (int are_done = 0;;) {
      check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &are_done,
                            MPI_STATUSES_IGNORE));
      if (are_done != 0) return;
      if (std::chrono::steady_clock::now() - start <= timeout) continue;
      fmt::print(stderr,
                 "tfdsl: mpi: not all ranks answered within the timeout of {} s; one hangs, or its "
                 "link is down\n",
                 timeout.count());
      MPI_Abort(ranks_, 1);
    }
  }

  template <class Send>
  void in_parts(void* data, Index bytes, const Send& send) const {
    for (Index done = 0; done < bytes; done += longest_) {
      send(static_cast<std::byte*>(data) + done,
           static_cast<int>(std::min(longest_, bytes - done)));
    }
  }

  MPI_Comm ranks_;
  Index longest_;
  std::vector<MPI_Request> sums_;
};

}  // namespace tfdsl::detail
