#pragma once

#include <chrono>
#include <exception>
#include <memory>
#include <string>
#include <utility>

#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/distributed/group.hpp"

namespace tfdsl::mpi {

/// The processes that train together. All of them make it, pass it to the same calls in the same
/// order, from one thread at a time, and destroy it. Below MPI_THREAD_SERIALIZED, that must be
/// the thread that started MPI.
class Communicator {
 public:
  /// All the ranks of the job. If MPI has not been started, this starts it, and ends it.
  Communicator() : ends_mpi_(start()), value_(std::make_unique<detail::Group>(MPI_COMM_WORLD)) {}

  /// For a program that runs MPI itself.
  explicit Communicator(MPI_Comm ranks) {
    if (!is_running() || ranks == MPI_COMM_NULL) {
      detail::fail<ValueError>("Communicator: it needs a communicator of an MPI that is running");
    }
    value_ = std::make_unique<detail::Group>(ranks);
  }

  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  /// Under an exception it waits for no other rank, and leaves MPI open. The process can then print
  /// the error and exit, at which mpirun ends the others.
  ~Communicator() {
    if (std::uncaught_exceptions() > exceptions_ || !is_running()) {
      [[maybe_unused]] static const detail::Group* volatile left_open = nullptr;
      left_open = value_.release();
      return;
    }
    try {
      value_->agree("its end");
    } catch (const std::exception& error) {
      value_->abort(error);
    }
    value_.reset();
    if (ends_mpi_) MPI_Finalize();
  }

  /// This process's number, from 0 to `size() - 1`.
  [[nodiscard]] int rank() const { return value_->rank(); }
  /// The number of processes in the communicator.
  [[nodiscard]] int size() const { return value_->size(); }
  /// Among the ranks on this machine, as for `cuda::set_device`.
  [[nodiscard]] int local_rank() const { return value_->local_rank(); }

  /// From now on, if this rank waits longer than that in one exchange on the host, it says so and
  /// aborts the job. At first it waits for ever.
  void set_timeout(std::chrono::duration<double> timeout) const {
    if (!(timeout.count() > 0)) {
      detail::fail<ValueError>("set_timeout: it must be positive, not {} s", timeout.count());
    }
    value_->set_timeout(timeout);
  }

 private:
  friend struct detail::Access;

  static bool holds(int (*ask)(int*)) {
    int answer = 0;
    return ask(&answer) == MPI_SUCCESS && answer != 0;
  }

  static bool is_running() { return holds(MPI_Initialized) && !holds(MPI_Finalized); }

  static bool start() {
    if (is_running()) return false;
    if (holds(MPI_Finalized)) {
      detail::fail<ValueError>("Communicator: MPI has ended, and a process can start it only once");
    }
    int provided = 0;
    detail::check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
    // A program's own MPI_Init reports this level too, but there it says nothing of the library.
    if (provided == MPI_THREAD_SINGLE && thread_count() > 1) {
      detail::fail<ValueError>(
          "Communicator: this MPI provides only MPI_THREAD_SINGLE, but ops use {} threads; set "
          "TFDSL_THREADS=1, or use an MPI that supports threads",
          thread_count());
    }
    return true;
  }

  int exceptions_ = std::uncaught_exceptions();
  bool ends_mpi_ = false;
  std::unique_ptr<detail::Group> value_;
};

/// Waits for all ranks.
inline void barrier(const Communicator& world) { detail::Access::value(world)->agree("barrier"); }

/// Rank 0 calls `f()`, and the others wait. If it throws, they throw a `RankError` with its
/// message.
template <class F>
void on_root(const Communicator& world, F&& f) {
  std::exception_ptr failure;
  std::string message;
  try {
    if (world.rank() == 0) std::forward<F>(f)();
  } catch (const std::exception& error) {
    failure = std::current_exception();
    message = fmt::format("mpi: rank 0 failed: {}", error.what());
  }
  detail::Group& group = *detail::Access::value(world);
  group.agree("on_root");
  group.broadcast(message, 0);
  if (failure) std::rethrow_exception(failure);
  if (!message.empty()) detail::fail<RankError>("{}", message);
}

}  // namespace tfdsl::mpi
