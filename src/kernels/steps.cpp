// A formula that has no loop of its own, as steps that have. It needs only the stack, since an
// optimizer's update must not fail once it has begun.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "step_keys.hpp"
#include "tfdsl/backend/compiled/map.hpp"
#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail::library {
namespace {

constexpr int none = -1;

using Operands = std::array<int, max_step_operands>;

/// A number, or a function of earlier values.
template <class C>
struct Step {
  /// 0 for a number.
  FormulaKey function = 0;
  Operands operands{none, none, none};
  /// Also the formula of a loop that takes its operand `in_register` as a number.
  formula::Number<C> number{};
  int in_register = none;
  cpu::MapLoop<C> loop = nullptr;
  int readers = 0;
  /// The last step that reads it; `none` if the outputs do not depend on it.
  int last_use = none;
  /// Where its block is: see `Plan::run`.
  int place = none;

  /// The value that it reads as an operand's block, if any.
  [[nodiscard]] int read(std::size_t position) const {
    return std::cmp_equal(position, in_register) ? none : operands[position];
  }
};

template <class C>
class Plan final : public Planner<C> {
 public:
  Plan(const MapJob<C>& job, std::span<Step<C>> room)
      : job_(job), steps_(room.data()), capacity_(static_cast<int>(room.size())) {
    for (; size_ < inputs_; ++size_) std::construct_at(steps_ + size_)->place = size_;
  }

  int constant(C number) override {
    using Bits = std::conditional_t<sizeof(C) == 4, std::uint32_t, std::uint64_t>;
    for (int i = inputs_; i < size_; ++i) {
      if (is_number(i) &&
          std::bit_cast<Bits>(steps_[i].number.value) == std::bit_cast<Bits>(number))
        return i;
    }
    return add({.number = {number}});
  }

  int call(FormulaKey function, std::initializer_list<int> given) override {
    if (given.size() > max_step_operands) return none;
    Operands operands{none, none, none};
    std::ranges::copy(given, operands.begin());
    return add_call(function, operands);
  }

  void add_output(int value) override {
    const int result = steps_[value].loop ? value : call(key_of<formula::Itself>, {value});
    ++steps_[results_[outputs_++] = result].readers;
  }

  /// Whether the formula fitted.
  [[nodiscard]] bool is_whole() const { return size_ < capacity_; }

  void finish() {
    for (int output = 0; output < outputs_; ++output) steps_[results_[output]].last_use = size_;
    for (int i = size_ - 1; i >= inputs_; --i) {
      if (steps_[i].last_use == none) continue;
      absorb_product(steps_[i]);
      for (std::size_t position = 0; position < max_step_operands; ++position) {
        const int operand = steps_[i].read(position);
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

  /// The loop of a step's function, if the library has one.
  [[nodiscard]] cpu::MapLoop<C> loop_of(const Step<C>& step) const {
    static constexpr FormulaKey arguments[] = {key_of_argument(0), key_of_argument(1),
                                               key_of_argument(2)};
    FormulaKey key = step.function;
    for (std::size_t i = 0; i < max_step_operands && step.operands[i] != none; ++i)
      key = mixed(key, {step.read(i) == none ? key_of<formula::Number<C>> : arguments[i]});
    const cpu::MapLoop<C> own = loops_.find(step_key(key));
    return own != nullptr ? own : loops_.find(key);
  }

  /// A formula is a tree, in which a value may be repeated. It is computed once.
  int add_call(FormulaKey function, const Operands& operands) {
    for (int i = inputs_; i < size_; ++i) {
      if (steps_[i].function == function && steps_[i].operands == operands) return i;
    }
    Step<C> step{function, operands};
    find_loop(step);
    if (step.loop == nullptr) return none;
    for (const int operand : operands) {
      if (operand != none) ++steps_[operand].readers;
    }
    return add(step);
  }

  /// A number in a register is faster than a block of it.
  void find_loop(Step<C>& step) const {
    const auto number =
        std::ranges::find_if(step.operands, [&](int each) { return is_number(each); });
    if (number != step.operands.end()) {
      step.number = steps_[*number].number;
      step.in_register = static_cast<int>(number - step.operands.begin());
      step.loop = loop_of(step);
      if (step.loop != nullptr) return;
    }
    step.in_register = none;
    step.loop = loop_of(step);
  }

  /// Makes one step of a sum and a product in it, which is then not rounded. So nothing else may
  /// read the product: `p - floor(p)` would see two values of `p`.
  void absorb_product(Step<C>& sum) const {
    const bool adds = sum.function == key_of<formula::Add>;
    if (!adds && sum.function != key_of<formula::Subtract>) return;
    for (std::size_t side = 0; side < 2; ++side) {
      const Step<C>& term = steps_[sum.operands[side]];
      if (term.function != key_of<formula::Multiply> || term.readers > 1) continue;
      const FormulaKey difference = side == 0 ? key_of<ProductMinus> : key_of<MinusProduct>;
      sum.function = adds ? key_of<ProductPlus> : difference;
      sum.operands = {term.operands[0], term.operands[1], sum.operands[1 - side]};
      return find_loop(sum);
    }
  }

  int add(const Step<C>& step) {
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
          prefetch_line<Expected::read_later>(places[i] + count + fetched + k);
      }
      fetched += each;
      const C* from[max_step_operands]{};
      for (std::size_t i = 0; i < max_step_operands; ++i) {
        if (step.read(i) != none) from[i] = places[steps_[step.read(i)].place];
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
