// A formula that has no loop of its own, as steps that have. It needs only the stack, since an
// optimizer's update must not fail once it has begun.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>

#include "tfdsl/backend/compiled/map.hpp"

namespace tfdsl::detail::library {
namespace {

constexpr std::size_t max_operands = 3;
constexpr int none = -1;

/// A number, or a function of earlier values.
template <class C>
struct Step {
  /// 0 for a number.
  FormulaKey function = 0;
  std::array<int, max_operands> operands{none, none, none};
  /// Also the formula of a loop that takes one operand as a number.
  formula::Number<C> number{};
  cpu::MapLoop<C> loop = nullptr;
  /// The last step that reads it; `none` if the outputs do not depend on it.
  int last_use = none;
  /// Where its block is: see `Plan::run`.
  int place = none;

  [[nodiscard]] bool is_same_as(const Step& other) const {
    return function == other.function && operands == other.operands &&
           std::bit_cast<std::array<char, sizeof(C)>>(number.value) ==
               std::bit_cast<std::array<char, sizeof(C)>>(other.number.value);
  }
};

template <class C>
class Plan final : public Planner<C> {
 public:
  Plan(const MapJob<C>& job, std::span<Step<C>> room)
      : job_(job), steps_(room.data()), capacity_(static_cast<int>(room.size())) {
    for (; size_ < inputs_; ++size_) std::construct_at(steps_ + size_)->place = size_;
  }

  int constant(C number) override { return add({.number = {number}}); }

  int call(FormulaKey function, std::initializer_list<int> operands) override {
    if (operands.size() > max_operands) return none;
    Step<C> step{function};
    std::ranges::copy(operands, step.operands.begin());
    // A number in a register is faster than a block of it.
    const auto* number = std::ranges::find_if(operands, [&](int each) { return is_number(each); });
    if (const auto position = static_cast<std::size_t>(number - operands.begin());
        number != operands.end() && (step.loop = find(function, operands.size(), position))) {
      step.number = steps_[*number].number;
      step.operands[position] = none;
    } else {
      step.loop = find(function, operands.size(), max_operands);
    }
    return step.loop != nullptr ? add(step) : none;
  }

  void add_output(int value) override {
    results_[outputs_++] = steps_[value].loop ? value : call(key_of<formula::Itself>, {value});
  }

  /// Whether the formula fitted.
  [[nodiscard]] bool is_whole() const { return size_ < capacity_; }

  void finish() {
    for (int output = 0; output < outputs_; ++output) steps_[results_[output]].last_use = size_;
    for (int i = size_ - 1; i >= inputs_; --i) {
      if (steps_[i].last_use == none) continue;
      for (const int operand : steps_[i].operands) {
        if (operand != none) steps_[operand].last_use = std::max(steps_[operand].last_use, i);
      }
    }
    place_results();
    place_the_rest();
  }

  /// The plan's `MapLoop`. Its places are the inputs, then the outputs, then blocks on the stack.
  static void run(const void* formulas, const C* const* inputs, C* const* outputs, Index count) {
    const Plan& plan = *static_cast<const Plan*>(formulas);
    const Index share = cache_share / plan.places_ / line * line;
    const Index block = std::min(round_up(count, line), std::max(share, line));
    const int given = plan.inputs_ + plan.outputs_;
    auto* const room = static_cast<C*>(__builtin_alloca_with_align(
        static_cast<std::size_t>((plan.places_ - given) * block) * sizeof(C), 8 * block_alignment));
    auto** const places =
        static_cast<C**>(__builtin_alloca(static_cast<std::size_t>(plan.places_) * sizeof(C*)));
    for (int place = given; place < plan.places_; ++place)
      places[place] = room + (place - given) * block;
    for (const Step<C>& step : plan.steps()) {
      if (step.loop == nullptr && step.last_use != none)
        std::fill_n(places[step.place], block, step.number.value);
    }
    for (Index first = 0; first < count; first += block) {
      for (int i = 0; i < plan.inputs_; ++i)
        places[i] = plan.steps_[i].last_use != none ? const_cast<C*>(inputs[i]) + first : nullptr;
      for (int i = 0; i < plan.outputs_; ++i) places[plan.inputs_ + i] = outputs[i] + first;
      plan.run_block(places, std::min(block, count - first), count > prefetched_count ? block : 0);
    }
  }

 private:
  /// What all the blocks may take of the first-level cache.
  static constexpr Index cache_share = Index{24} * 1024 / sizeof(C);
  /// A cache line, which is a whole number of packets.
  static constexpr Index line = block_alignment / sizeof(C);
  static constexpr Index prefetched_count = 16'384;

  [[nodiscard]] std::span<const Step<C>> steps() const {
    return {steps_ + inputs_, steps_ + size_};
  }

  [[nodiscard]] bool is_number(int value) const {
    return value >= inputs_ && steps_[value].loop == nullptr;
  }

  /// The loop of a function of arguments, but for a number at `position`.
  [[nodiscard]] cpu::MapLoop<C> find(FormulaKey key, std::size_t arity,
                                     std::size_t position) const {
    static constexpr FormulaKey arguments[] = {key_of_argument(0), key_of_argument(1),
                                               key_of_argument(2)};
    for (std::size_t i = 0; i < arity; ++i)
      key = mixed(key, {i == position ? key_of<formula::Number<C>> : arguments[i]});
    return loops_.find(key);
  }

  /// A formula is a tree, in which a value may be repeated. It is computed once.
  int add(const Step<C>& step) {
    for (int i = inputs_; i < size_; ++i) {
      if (steps_[i].is_same_as(step)) return i;
    }
    if (size_ < capacity_) std::construct_at(steps_ + size_++, step);
    return size_ - 1;
  }

  /// A result goes straight to its output, unless that is an input which is yet to be read.
  void place_results() {
    for (int output = 0; output < outputs_; ++output) {
      bool is_free = true;
      for (int i = 0; i < inputs_; ++i) {
        if (job_.inputs[i].data == job_.outputs[output] && steps_[i].last_use > results_[output])
          is_free = false;
      }
      if (is_free) steps_[results_[output]].place = inputs_ + output;
    }
  }

  /// A step takes a block whose value is dead. Numbers keep theirs.
  void place_the_rest() {
    const int given = inputs_ + outputs_;
    places_ = given;
    auto* const busy_until =
        static_cast<int*>(__builtin_alloca(static_cast<std::size_t>(size_) * sizeof(int)));
    for (int i = inputs_; i < size_; ++i) {
      Step<C>& step = steps_[i];
      if (step.last_use == none || step.place != none) continue;
      const bool is_step = step.loop != nullptr;
      int* const block = std::find_if(busy_until, busy_until + (places_ - given),
                                      [&](int until) { return is_step && until <= i; });
      *block = is_step ? step.last_use : size_;
      step.place = given + static_cast<int>(block - busy_until);
      places_ = std::max(places_, step.place + 1);
      calls_ += is_step ? 1 : 0;
    }
  }

  /// Between the steps it asks for the `ahead` elements that follow in each input and output.
  void run_block(C* const* places, Index count, Index ahead) const {
    const Index each = round_up(divide_up(ahead, calls_ + outputs_), line);
    for (Index fetched = 0; const Step<C>& step : steps()) {
      if (step.loop == nullptr || step.last_use == none) continue;
      for (int i = 0; fetched < ahead && i < inputs_ + outputs_; ++i) {
        for (Index k = 0; places[i] != nullptr && k < each; k += line)
          __builtin_prefetch(places[i] + count + fetched + k, 0, 2);
      }
      fetched += each;
      const C* from[max_operands]{};
      for (std::size_t i = 0; i < max_operands; ++i) {
        if (step.operands[i] != none) from[i] = places[steps_[step.operands[i]].place];
      }
      step.loop(&step.number, from, places + step.place, count);
    }
    for (int output = 0; output < outputs_; ++output) {
      if (const int place = steps_[results_[output]].place; place != inputs_ + output)
        std::copy_n(places[place], count, places[inputs_ + output]);
    }
  }

  const MapJob<C>& job_;
  const Loops<C>& loops_ = table<Loops<C>>();
  /// The first stand for the inputs.
  Step<C>* steps_;
  int capacity_;
  int size_ = 0;
  int inputs_ = static_cast<int>(job_.input_types.size());
  int outputs_ = 0;
  int results_[max_map_outputs]{};
  int places_ = 0;
  int calls_ = 0;
};

}  // namespace

template <class C>
void map_in_steps(const MapJob<C>& job,
                  void (*describe)(const void* formulas, Planner<C>& planner)) {
  for (std::size_t capacity = 64;; capacity *= 4) {
    Plan<C> plan(job,
                 {static_cast<Step<C>*>(__builtin_alloca(capacity * sizeof(Step<C>))), capacity});
    describe(job.formulas, plan);
    if (!plan.is_whole()) continue;
    plan.finish();
    MapJob<C> planned = job;
    planned.loop = Plan<C>::run;
    planned.formulas = &plan;
    return table<Maps<C>>().run(planned);
  }
}

template void map_in_steps(const MapJob<float>&, void (*)(const void*, Planner<float>&));
template void map_in_steps(const MapJob<double>&, void (*)(const void*, Planner<double>&));

}  // namespace tfdsl::detail::library
