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
#include <span>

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
    steps_.push_back({.run = bytes == 4 ? move<4, true> : move<8, true>,
                      .result = values_.add({}),
                      .slot = slot,
                      .offset = element * bytes});
    return steps_.back().result;
  }

  void store(int slot, Index element, int value) {
    const Index bytes = script_.slots[slot].element_bytes();
    steps_.push_back({.run = bytes == 4 ? move<4, false> : move<8, false>,
                      .operands = copy_in<int>(script_.passing, {&value, 1}),
                      .slot = slot,
                      .offset = element * bytes});
  }

  int compute(ScalarStep step, std::span<const int> operands, std::span<const std::byte> numbers) {
    steps_.push_back({step, values_.add({}), copy_in(script_.passing, operands), numbers});
    return steps_.back().result;
  }

  /// An instruction that stands for the steps since the last. `write` must complete it.
  [[nodiscard]] std::optional<Instruction> cut() {
    if (steps_.size() == (cuts_.empty() ? 0 : cuts_.back())) return std::nullopt;
    cuts_.push_back(steps_.size());
    return Instruction{&routine, nullptr, 0, {}, "scalar steps"};
  }

  void write() {
    find_last_uses();
    const std::span<std::uint64_t> cells = items_in<std::uint64_t>(script_.lasting, assign_cells());
    for (const auto& [bits, value] : constants_) {
      if (values_[value].last_use != unused) cells[values_[value].cell] = bits;
    }
    auto next = cuts_.begin();
    for (std::size_t first = 0; Instruction& own : script_.instructions) {
      if (own.routine != &routine) continue;
      write(std::span(steps_).subspan(first, *next - first), cells.data(), own);
      first = *next++;
    }
  }

 private:
  static constexpr std::size_t unused = ~std::size_t{0};
  static constexpr std::size_t move_bytes = scalar_step_bytes(1) + sizeof(void*);

  struct Number {
    bool is_constant = false;
    std::uint32_t cell = 0;
    std::size_t last_use = unused;
  };

  struct Move {
    /// Null once it is dropped.
    ScalarStep run = nullptr;
    int result = none;
    std::span<const int> operands = {};
    std::span<const std::byte> numbers = {};
    /// For a load or a store.
    int slot = none;
    Index offset = 0;
  };

  /// The address of the element follows the offset of the cell.
  template <std::size_t Bytes, bool Loads>
  static const std::byte* move(const std::byte* step, std::byte* cells) {
    std::byte* const cell = cells + scalar_operand(step, 0);
    std::byte* const element = *reinterpret_cast<std::byte* const*>(step + scalar_step_bytes(1));
    std::memcpy(Loads ? cell : element, Loads ? element : cell, Bytes);
    return step + move_bytes;
  }

  /// The steps follow it.
  struct Code {
    std::byte* cells;
    const std::byte* end;
  };

  static bool run(void* job) {
    const auto [cells, end] = *static_cast<const Code*>(job);
    for (const auto* step = static_cast<const std::byte*>(job) + sizeof(Code); step != end;) {
      __builtin_prefetch(step + 1024);
      step = (*reinterpret_cast<const ScalarStep*>(step))(step, cells);
    }
    return true;
  }

  static constexpr Routine routine{run};

  void find_last_uses() {
    for (std::size_t position = steps_.size(); position-- > 0;) {
      Move& step = steps_[position];
      if (step.result != none && values_[step.result].last_use == unused) step.run = nullptr;
      if (step.run == nullptr) continue;
      for (const int operand : step.operands) {
        if (values_[operand].last_use == unused) values_[operand].last_use = position;
      }
    }
  }

  /// It gives their count. A step reads its operands before it writes its result.
  std::size_t assign_cells() {
    std::uint32_t count = 0;
    for (Number& value : values_) {
      if (value.is_constant && value.last_use != unused) value.cell = count++;
    }
    PoolVector<std::uint32_t> spare;
    for (std::size_t position = 0; position < steps_.size(); ++position) {
      const Move& step = steps_[position];
      if (step.run == nullptr) continue;
      for (const int operand : step.operands) {
        Number& value = values_[operand];
        if (value.is_constant || value.last_use != position) continue;
        spare.push_back(value.cell);
        value.last_use = 0;
      }
      if (step.result == none) continue;
      values_[step.result].cell = spare.empty() ? count++ : spare.back();
      if (!spare.empty()) spare.pop_back();
    }
    return count;
  }

  static std::size_t head_bytes(const Move& step) {
    return scalar_step_bytes(step.operands.size() + (step.result != none ? 1 : 0));
  }

  static std::size_t bytes_of(const Move& step) {
    if (step.run == nullptr) return 0;
    return step.slot != none ? move_bytes
                             : head_bytes(step) + round_up_bytes(step.numbers.size(), 8);
  }

  void write(std::span<const Move> steps, void* cells, Instruction& instruction) {
    std::size_t bytes = sizeof(Code);
    for (const Move& step : steps) bytes += bytes_of(step);
    std::byte* const job = script_.lasting.push(bytes);
    new (job) Code{static_cast<std::byte*>(cells), job + bytes};
    PoolVector<Reference> references;
    for (std::byte* next = job + sizeof(Code); const Move& step : steps) {
      if (step.run == nullptr) continue;
      new (next) ScalarStep(step.run);
      auto* offset = reinterpret_cast<std::uint32_t*>(next + sizeof(ScalarStep));
      const auto add = [&](int value) {
        *offset++ = values_[value].cell * std::uint32_t{sizeof(std::uint64_t)};
      };
      if (step.result != none) add(step.result);
      std::ranges::for_each(step.operands, add);
      std::byte* const rest = next + head_bytes(step);
      std::ranges::copy(step.numbers, rest);
      if (step.slot != none)
        references.push_back({step.slot, step.result == none, rest - job, step.offset});
      next += bytes_of(step);
    }
    instruction.job = job;
    instruction.references = copy_in<Reference>(script_.passing, references);
  }

  Script& script_;
  Table<Number> values_;
  PoolVector<Move> steps_;
  PoolVector<std::size_t> cuts_;
  /// By their bits.
  std::map<std::uint64_t, int, std::less<>, PoolAllocator<std::pair<const std::uint64_t, int>>>
      constants_;
};

}  // namespace tfdsl::detail::plan
