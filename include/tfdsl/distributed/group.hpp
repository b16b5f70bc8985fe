#pragma once

// The ranks of a job. Before each collective they tell each other what they are about to do, so
// that a mismatch is an error that names it, where MPI would hang or mix up the data.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/common/fingerprint.hpp"
#include "tfdsl/distributed/transport.hpp"
#include "tfdsl/storage/array.hpp"
#include "tfdsl/storage/recorder.hpp"

namespace tfdsl::detail {

class Group;
using MakeTransport = std::unique_ptr<Transport> (*)(Group& group);

/// <tfdsl/nccl.hpp> sets it as the program starts.
[[gnu::visibility("default")]] inline constinit MakeTransport make_gpu_transport = nullptr;

/// Below MPI_THREAD_SERIALIZED, only the thread that started MPI may call it.
inline void check_mpi_thread() {
  int level = MPI_THREAD_SINGLE;
  int is_main = 0;
  check_mpi(MPI_Query_thread(&level));
  check_mpi(MPI_Is_thread_main(&is_main));
  if (level >= MPI_THREAD_SERIALIZED || is_main != 0) return;
  fail<ValueError>(
      "mpi: this is not the thread that started MPI, and MPI provides only {}; call from that "
      "thread, or have MPI_Init_thread provide MPI_THREAD_SERIALIZED",
      level == MPI_THREAD_SINGLE ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED");
}

class Group {
 public:
  /// What a rank says before a collective.
  struct Word {
    std::uint64_t fingerprint;
    /// Its own, such as a weight and a count.
    double number;
    std::int64_t note;
    char call[104];
  };

  explicit Group(MPI_Comm given) : ranks_(duplicate(given)), host_(ranks_) {
    int size = 0;
    check_mpi(MPI_Comm_rank(ranks_, &rank_));
    check_mpi(MPI_Comm_size(ranks_, &size));
    words_.resize(static_cast<std::size_t>(size));
    MPI_Comm machine = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(ranks_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine));
    check_mpi(MPI_Comm_rank(machine, &local_rank_));
    check_mpi(MPI_Comm_free(&machine));
  }

  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  ~Group() {
    gpu_.reset();
    MPI_Comm_free(&ranks_);
  }

  [[nodiscard]] int rank() const { return rank_; }
  void set_timeout(std::chrono::duration<double> timeout) { host_.timeout = timeout; }

  [[nodiscard]] int local_rank() const { return local_rank_; }
  [[nodiscard]] int size() const { return static_cast<int>(words_.size()); }
  [[nodiscard]] Transport& host() { return host_; }

  /// The number of a new one, by which ranks tell it from others.
  int count_minimizer() { return ++minimizers_; }

  /// For the memory that `array` is in.
  Transport& transport_of(const Array& array) {
    if (array.buffer->remote == nullptr) return host_;
    if (make_gpu_transport == nullptr) {
      fail<DeviceError>("mpi: for tensors on a GPU, include <tfdsl/nccl.hpp> and link tfdsl::nccl");
    }
    if (!gpu_) gpu_ = make_gpu_transport(*this);
    return *gpu_;
  }

  /// Whether all ranks are at the same `call`.
  bool announce(std::string_view call, double number, std::int64_t note) {
    check_mpi_thread();
    stop_recording("it calls a collective, or a data-parallel optimizer outside minimize_with");
    Word own{Fingerprint::of(call), number, note, {}};
    call.copy(own.call, sizeof own.call - 1);
    host_.complete(MPI_Iallgather, &own, int{sizeof own}, MPI_BYTE, words_.data(), int{sizeof own},
                   MPI_BYTE);
    return odd_one() == words_.end();
  }

  /// Throws on every rank unless they are. Gives each rank's word.
  std::span<const Word> agree(std::string_view call, double number = 0, std::int64_t note = 0) {
    if (announce(call, number, note)) return words_;
    fail<RankError>("mpi: rank 0 is at {}, but rank {} is at {}", std::string_view(words_[0].call),
                    odd_one() - words_.begin(), std::string_view(odd_one()->call));
  }

  /// The part that `weight` is of the words' numbers.
  static double share_of(const char* op, std::span<const Word> words, double weight) {
    double total = 0;
    for (int rank = 0; const Word& word : words) {
      if (!(word.number >= 0 && word.number <= 0x1p900)) {
        fail<ValueError>("{}: a weight must be finite and not negative, but rank {} gave {}", op,
                         rank, word.number);
      }
      total += word.number;
      ++rank;
    }
    if (total == 0) fail<ValueError>("{}: every rank has the weight 0", op);
    return weight / total;
  }

  /// The greatest over the ranks, in place.
  void maximize(std::span<int> values) const {
    host_.complete(MPI_Iallreduce, MPI_IN_PLACE, values.data(), static_cast<int>(values.size()),
                   MPI_INT, MPI_MAX);
  }

  void broadcast(std::string& text, int root) {
    std::size_t size = text.size();
    host_.broadcast(&size, sizeof size, root);
    text.resize(size);
    host_.broadcast(text.data(), std::ssize(text), root);
  }

  /// Ends the job, for an error that cannot be thrown.
  void abort(const std::exception& error) const {
    std::fprintf(stderr, "error: %s\n", error.what());
    MPI_Abort(ranks_, 1);
  }

 private:
  [[nodiscard]] std::vector<Word>::const_iterator odd_one() const {
    return std::ranges::find_if(
        words_, [this](const Word& word) { return word.fingerprint != words_[0].fingerprint; });
  }

  /// A communicator of its own keeps the user's messages apart.
  static MPI_Comm duplicate(MPI_Comm given) {
    check_mpi_thread();
    MPI_Comm own = MPI_COMM_NULL;
    check_mpi(MPI_Comm_dup(given, &own));
    check_mpi(MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN));
    return own;
  }

  MPI_Comm ranks_;
  int rank_ = 0;
  int local_rank_ = 0;
  int minimizers_ = 0;
  std::vector<Word> words_;
  HostTransport host_;
  std::unique_ptr<Transport> gpu_;
};

}  // namespace tfdsl::detail
