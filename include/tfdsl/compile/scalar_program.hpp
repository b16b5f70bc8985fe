#pragma once

// A program of steps on single numbers, each of which is given one value and never another. It
// drops the steps that nothing needs, gives the values their cells, and writes the steps as code.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <utility>

#include "tfdsl/compile/script.hpp"

namespace tfdsl::detail::plan {

class ScalarProgram {
 public:
  explicit ScalarProgram(Script& script) : script_(script) {}

  int constant(const void* number, Index bytes) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, number, static_cast<std::size_t>(bytes));
    const auto [found, is_new] = constants_.try_emplace(bits, values_.count());
    if (is_new) values_.add({.is_constant = true});
    return found->second;
  }

  int load(int slot, Index element) {
    const Index bytes = script_.slots[slot].element_bytes();
    const Element place{slot, element * bytes};
    add(bytes == 4 ? move<4, true> : move<8, true>, values_.add({}), {},
        std::as_bytes(std::span(&place, 1)))
        .is_move = true;
    return last_->result;
  }

  void store(int slot, Index element, int value) {
    const Index bytes = script_.slots[slot].element_bytes();
    const Element place{slot, element * bytes};
    add(bytes == 4 ? move<4, false> : move<8, false>, none, {&value, 1},
        std::as_bytes(std::span(&place, 1)))
        .is_move = true;
  }

  int compute(ScalarStep step, std::span<const int> operands, std::span<const std::byte> numbers) {
    return add(step, values_.add({}), operands, numbers).result;
  }

  /// An instruction that stands for the steps since the last. `prune` and `write` must complete it.
  [[nodiscard]] std::optional<Instruction> cut() {
    if (last_ == nullptr) return std::nullopt;
    auto* const job = reinterpret_cast<std::byte*>(
        &kept_in(script_.passing, Draft{std::exchange(last_, nullptr)}));
    return Instruction{&routine, job, 0, {}, "scalar steps"};
  }

  static bool is_cut(const Instruction& call) { return call.routine == &routine; }

  /// Drops the steps that lead to no store in a slot that `is_needed`, and marks the slots that the
  /// others load. It must see the last cut first. It says whether any step is left.
  bool prune(const Instruction& cut, Table<char>& is_needed) {
    auto& draft = cut.as<Draft>();
    Move* left = nullptr;
    for (Move *next = draft.steps, *step = next; step != nullptr; step = next) {
      next = step->link;
      if (step->result == none ? is_needed[step->element().slot] == 0
                               : !values_[step->result].is_used)
        continue;
      if (step->is_move) is_needed[step->element().slot] = 1;
      for (std::size_t i = 0; const int operand : step->operands()) {
        if (!std::exchange(values_[operand].is_used, true))
          step->last_reads |= static_cast<std::uint16_t>(1U << i);
        ++i;
      }
      step->link = std::exchange(left, step);
      draft.bytes += step->code_bytes();
      ++draft.count;
    }
    draft.steps = left;
    return left != nullptr;
  }

  /// For the cuts that the script still has.
  void write() {
    for (const auto& [bits, value] : constants_) {
      if (values_[value].is_used) values_[value].cell = cell_count_++;
    }
    const auto cuts = std::views::filter(is_cut);
    for (Instruction& own : script_.instructions | cuts) write(own);
    const std::span<std::uint64_t> cells = items_in<std::uint64_t>(script_.lasting, cell_count_);
    for (const auto& [bits, value] : constants_) {
      if (values_[value].is_used) cells[values_[value].cell] = bits;
    }
    for (const Instruction& own : script_.instructions | cuts)
      own.as<Code>().cells = reinterpret_cast<std::byte*>(cells.data());
  }

 private:
  static constexpr std::size_t move_bytes = scalar_step_bytes(1) + round_up_bytes(sizeof(void*), 8);
  /// Without an optimizer, this many calls are on the stack at once.
  static constexpr std::size_t steps_per_pause = 128;

  struct Number {
    std::uint32_t cell = 0;
    bool is_constant = false;
    bool is_used = false;
  };

  /// What a load or a store has for its numbers.
  struct Element {
    int slot;
    Index offset;
  };

  /// Its numbers follow it, and then its operands.
  struct alignas(Element) Move {
    ScalarStep run;
    /// The step before it in its cut; once that is pruned, the one after.
    Move* link;
    int result;
    std::uint16_t operand_count;
    /// A bit for each operand that no later step reads.
    std::uint16_t last_reads = 0;
    std::uint32_t number_bytes;
    bool is_move = false;

    std::byte* numbers() { return reinterpret_cast<std::byte*>(this + 1); }
    std::span<int> operands() {
      return {reinterpret_cast<int*>(numbers() + number_bytes), operand_count};
    }
    const Element& element() { return *reinterpret_cast<const Element*>(numbers()); }

    [[nodiscard]] std::size_t head_bytes() const {
      return scalar_step_bytes(operand_count + (result != none ? 1U : 0U));
    }
    [[nodiscard]] std::size_t code_bytes() const {
      return is_move ? move_bytes : head_bytes() + number_bytes;
    }
  };
  static_assert(max_map_inputs <= 16);

  /// The job of a cut, until it is written.
  struct Draft {
    Move* steps;
    std::size_t count = 0;
    std::size_t bytes = 0;
  };

  /// The steps follow it.
  struct Code {
    std::byte* cells;
    const std::byte* end;
  };

  Move& add(ScalarStep step, int result, std::span<const int> operands,
            std::span<const std::byte> numbers) {
    const std::size_t number_bytes = round_up_bytes(numbers.size(), 8);
    last_ = new (script_.passing.push(sizeof(Move) + number_bytes + operands.size_bytes()))
        Move{step,   last_,
             result, static_cast<std::uint16_t>(operands.size()),
             0,      static_cast<std::uint32_t>(number_bytes)};
    std::ranges::copy(numbers, last_->numbers());
    std::ranges::copy(operands, last_->operands().begin());
    return *last_;
  }

  /// The address of the element follows the offset of the cell.
  template <std::size_t Bytes, bool Loads>
  static const std::byte* move(const std::byte* step, std::byte* cells) {
    std::byte* const cell = cells + scalar_operand(step, 0);
    std::byte* const element = *reinterpret_cast<std::byte* const*>(step + scalar_step_bytes(1));
    std::memcpy(Loads ? cell : element, Loads ? element : cell, Bytes);
    return take_scalar_step(step + move_bytes, cells);
  }

  static const std::byte* pause(const std::byte* step, std::byte* /*cells*/) {
    return step + scalar_step_bytes(0);
  }

  static bool run(void* job) {
    const auto [cells, end] = *static_cast<const Code*>(job);
    for (const auto* step = static_cast<const std::byte*>(job) + sizeof(Code); step != end;)
      step = take_scalar_step(step, cells);
    return true;
  }

  static constexpr Routine routine{run};

  /// A step reads its operands before it writes its result, so that may take one of their cells.
  void write_cells(Move& step, std::uint32_t* offsets) {
    const auto offset_of = [](const Number& value) {
      return value.cell * std::uint32_t{sizeof(std::uint64_t)};
    };
    std::uint32_t* next = step.result != none ? offsets + 1 : offsets;
    for (unsigned last_reads = step.last_reads; const int operand : step.operands()) {
      const Number value = values_[operand];
      *next++ = offset_of(value);
      if ((last_reads & 1U) != 0 && !value.is_constant) spare_cells_.push_back(value.cell);
      last_reads >>= 1U;
    }
    if (step.result == none) return;
    if (spare_cells_.empty()) spare_cells_.push_back(cell_count_++);
    values_[step.result].cell = spare_cells_.back();
    spare_cells_.pop_back();
    *offsets = offset_of(values_[step.result]);
  }

  void write(Instruction& cut) {
    const Draft draft = cut.as<Draft>();
    const std::size_t pauses = (draft.count + steps_per_pause - 1) / steps_per_pause;
    const std::size_t bytes = sizeof(Code) + draft.bytes + pauses * scalar_step_bytes(0);
    cut.job = script_.lasting.push(bytes);
    new (cut.job) Code{nullptr, cut.job + bytes};
    PoolVector<Reference> references;
    std::byte* next = cut.job + sizeof(Code);
    std::size_t written = 0;
    for (Move* step = draft.steps; step != nullptr; step = step->link) {
      new (next) ScalarStep(step->run);
      write_cells(*step, reinterpret_cast<std::uint32_t*>(next + sizeof(ScalarStep)));
      std::byte* const rest = next + step->head_bytes();
      if (step->is_move) {
        const auto [slot, offset] = step->element();
        references.push_back({slot, step->result == none, rest - cut.job, offset});
      } else {
        std::copy_n(step->numbers(), step->number_bytes, rest);
      }
      next += step->code_bytes();
      if (++written % steps_per_pause != 0 && step->link != nullptr) continue;
      new (next) ScalarStep(pause);
      next += scalar_step_bytes(0);
    }
    cut.references = copy_in<Reference>(script_.passing, references);
  }

  Script& script_;
  Table<Number> values_;
  /// Null right after a cut.
  Move* last_ = nullptr;
  std::uint32_t cell_count_ = 0;
  PoolVector<std::uint32_t> spare_cells_;
  /// By their bits.
  std::map<std::uint64_t, int, std::less<>, PoolAllocator<std::pair<const std::uint64_t, int>>>
      constants_;
};

}  // namespace tfdsl::detail::plan
