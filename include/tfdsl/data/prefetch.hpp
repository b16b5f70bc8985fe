#pragma once

#include <exception>
#include <memory>
#include <thread>
#include <utility>

#include "tfdsl/data/queue.hpp"
#include "tfdsl/data/stages.hpp"

namespace tfdsl {
namespace detail {

/// Runs a stream into a queue, on a thread that it stops when it dies.
template <class T>
class Worker {
 public:
  Worker(data::Stream<T>& input, Index count)
      : queue(count), thread_([this, &input] { run(input); }) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    queue.close();
    thread_.join();
  }

  data::Queue<Numbered<T>> queue;

 private:
  void run(data::Stream<T>& input) {
    try {
      while (auto item = Piping::pull(input)) {
        if (!queue.push(*std::move(item))) break;
      }
      queue.close();
    } catch (...) {
      queue.close(std::current_exception());
    }
  }

  std::thread thread_;
};

}  // namespace detail

namespace data {

/// Runs the stages before it on a thread of their own, from the first item that is asked for, and
/// keeps up to `count` items ready. An exception there reaches the caller in its turn, after the
/// items before it. Destroying the stream waits for the item that is being made.
inline auto prefetch(Index count) {
  detail::check_positive("prefetch", "count", count);
  return Stage{[count]<class T>(Stream<T> input) {
    using namespace detail;
    return Piping::after(std::move(input),
                         [count, worker = std::unique_ptr<Worker<T>>()](auto& from) mutable {
                           if (!worker) worker = std::make_unique<Worker<T>>(from, count);
                           return worker->queue.pop();
                         });
  }};
}

}  // namespace data
}  // namespace tfdsl
