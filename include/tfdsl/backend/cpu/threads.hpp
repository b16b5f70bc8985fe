#pragma once

// Dividing work among threads.

#include <algorithm>
#include <cstddef>

#include "tfdsl/backend/cpu/threads/team.hpp"
#include "tfdsl/common/errors.hpp"
#include "tfdsl/storage/pool.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl {
namespace detail::cpu {

struct Range {
  Index begin;
  Index end;

  [[nodiscard]] Index size() const { return end - begin; }
};

/// One of `parts` nearly equal parts of [0, count), cut at multiples of `step`.
constexpr Range share(Index count, Index step, Index part, Index parts) {
  if (parts == 1) return {0, count};
  const Index steps = divide_up(count, step);
  return {steps * part / parts * step, std::min(count, steps * (part + 1) / parts * step)};
}

/// `work(task, member)` for each task, on up to `members` threads.
template <class Work>
void parallel_tasks(Index tasks, int members, const Work& work) {
  const Task task = [](const void* context, Index index, int member) {
    (*static_cast<const Work*>(context))(index, member);
  };
  team.run(tasks, members, task, &work);
}

/// Elements of light work that are worth waking a thread for.
inline constexpr Index parallel_grain = 16'384;

/// `work(begin, end)` over parts of [0, count) that begin at multiples of `grain`.
template <class Work>
void parallel_for(Index count, Index grain, const Work& work) {
  const int members = count < 2 * grain ? 1 : team.size();
  const Index step = members == 1 ? count : round_up(divide_up(count, Index{8} * members), grain);
  parallel_tasks(
      members == 1 ? Index{count > 0} : divide_up(count, step), members,
      [&](Index task, int /*member*/) { work(task * step, std::min(count, (task + 1) * step)); });
}

/// `work(job)` for jobs that can each use several threads. If they would divide unevenly, they are
/// taken in turn and do so.
template <class Work>
void parallel_jobs(Index count, bool is_large, const Work& work) {
  const int members = is_large && count > 1 ? team.size() : 1;
  const bool divides = members > 1 && (count % members == 0 || count > Index{2} * members);
  parallel_for(count, divides ? 1 : count, [&](Index begin, Index end) {
    for (; begin < end; ++begin) work(begin);
  });
}

/// The grain for items that each hold `size` elements.
constexpr Index grain_for(Index size) {
  return divide_up(parallel_grain, std::max<Index>(size, 1));
}

/// Runs `succeeds(job)` for jobs of that much work each, unless there is none. It gives the first
/// that failed, or else `count`.
template <class Work>
Index first_failed_job(Index count, Index work, const Work& succeeds) {
  if (work == 0) return count;
  PoolVector<char> done(static_cast<std::size_t>(count));
  parallel_for(count, grain_for(work), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) done[static_cast<std::size_t>(i)] = succeeds(i) ? 1 : 0;
  });
  return std::ranges::find(done, char{0}) - done.begin();
}

}  // namespace detail::cpu

/// How many threads large ops use. It starts as TFDSL_THREADS, or else OMP_NUM_THREADS, or else the
/// cores that the process's affinity and CPU quota allow.
inline int thread_count() { return detail::cpu::team.size(); }

/// No result depends on it.
inline void set_thread_count(int count) {
  if (count < 1 || count > detail::cpu::max_threads) {
    detail::fail<ValueError>("set_thread_count: the count must be in [1, {}], not {}",
                             detail::cpu::max_threads, count);
  }
  detail::cpu::team.resize(count);
}

}  // namespace tfdsl
