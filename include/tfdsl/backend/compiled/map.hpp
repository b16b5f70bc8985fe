#pragma once

// Formulas on the library's kernels. It has a loop for each built-in function, gradient and
// optimizer. Any other formula of floats becomes a plan of steps, each of which runs one of those
// loops over a block that stays in the first-level cache.

#include <atomic>
#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "tfdsl/backend/api/map_loop.hpp"
#include "tfdsl/backend/compiled/tables.hpp"

namespace tfdsl::detail {
namespace library {

/// Takes down the steps of a formula. Values are numbered, and the first are the map's inputs.
template <class C>
class Planner {
 public:
  virtual int constant(C number) = 0;
  /// -1 if the library has no loop for the function.
  virtual int call(FormulaKey function, std::initializer_list<int> operands) = 0;
  virtual void add_output(int value) = 0;

 protected:
  Planner() = default;
  Planner(const Planner&) = default;
  Planner& operator=(const Planner&) = default;
  ~Planner() = default;
};

/// The machine whose values are those of a plan.
template <class C>
struct InSteps {
  Planner<C>* planner;

  [[nodiscard]] int constant(const auto& number) const {
    return planner->constant(cpu::convert<C>(number));
  }

  template <class Function, class... Values>
  [[nodiscard]] int apply(Values... values) const {
    const int result = planner->call(key_of<Function>, {values...});
    if constexpr (formula::Defined<Function, Values...>) {
      return result >= 0 ? result : formula::expand<Function>(*this, values...);
    } else {
      if (result < 0) fail<Error>("tfdsl::kernels lacks a primitive: see src/kernels/loops.cpp");
      return result;
    }
  }

  template <int Position>
  int operator()(formula::Argument<Position> /*argument*/) const {
    return Position;
  }
};

template <class C, class Program>
void plan_steps(const void* formulas, Planner<C>& planner) {
  const InSteps<C> machine{&planner};
  boost::hana::unpack(*static_cast<const Program*>(formulas), [&](const auto&... each) {
    (planner.add_output(evaluate(machine, each, machine)), ...);
  });
}

/// Runs a job that has no loop.
template <class C>
void map_in_steps(const MapJob<C>& job,
                  void (*describe)(const void* formulas, Planner<C>& planner));

/// Null if it has none. One that it has is looked up only once.
template <class C, class Program>
cpu::MapLoop<C> loop_in_library() {
  static constinit std::atomic<cpu::MapLoop<C>> known{nullptr};
  cpu::MapLoop<C> loop = known.load(std::memory_order_relaxed);
  if (loop != nullptr) return loop;
  loop = table<Loops<C>>().find(key_of<Program>);
  if (loop != nullptr) known = loop;
  return loop;
}

template <class... Ts>
inline constexpr DataType data_types[] = {data_type<Ts>...};

}  // namespace library

inline namespace compiled {

template <class C, class Program>
cpu::MapLoop<C> map_loop(On<Cpu> /*device*/) {
  return library::loop_in_library<C, Program>();
}

template <class C, class... Ins, class... Outs, class Program>
void map(On<Cpu> /*device*/, const Map<C, Pack<Ins...>, Pack<Outs...>, Program>& job) {
  using namespace library;
  if constexpr (is_object<C>) {
    cpu::map_objects(job);
  } else {
    cpu::MapLoop<C> loop = nullptr;
    if constexpr (OneOf<C, LoopTypes>) loop = loop_in_library<C, Program>();
    if constexpr ((std::is_same_v<Ins, C> && ...) && (std::is_same_v<Outs, C> && ...)) {
      if (loop != nullptr && !job.may_flush &&
          table<Maps<C>>().run_small(loop, &job.program, job.extents, {job.inputs, sizeof...(Ins)},
                                     {job.outputs, sizeof...(Outs)}))
        return;
    }
    MapJob<C> erased{loop,        &job.program, data_types<Ins...>, data_types<Outs...>,
                     job.extents, job.inputs,   job.outputs,        job.may_flush};
    if (erased.loop == nullptr) {
      if constexpr (std::is_floating_point_v<C>) {
        return map_in_steps(erased, plan_steps<C, Program>);
      } else {
        erased.loop = cpu::element_loop<C, Program>;
      }
    }
    table<Maps<C>>().run(erased);
  }
}

}  // namespace compiled
}  // namespace tfdsl::detail
