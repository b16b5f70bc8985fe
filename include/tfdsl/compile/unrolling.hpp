#pragma once

// Turns the calls on a few numbers into scalar steps, as they are recorded. Slicing and stacking
// those then costs nothing, since they only give a value another name, and an element reaches its
// slot only if a kernel needs it there.

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "tfdsl/compile/scalar_program.hpp"
#include "tfdsl/compile/script.hpp"
#include "tfdsl/storage/layout.hpp"

namespace tfdsl::detail::plan {

class Unrolling {
 public:
  explicit Unrolling(Script& script) : script_(script), program_(script) {}

  /// Whether scalar steps now stand for `call`. If not, it must be the script's next instruction.
  bool takes(const Instruction& call) {
    while (contents_.size() < script_.slots.size()) contents_.emplace_back();
    if (unroll(call)) return true;
    store_operands(call);
    return false;
  }

  /// Whether a slot whose buffer is gone may serve another, since no instruction or step names it.
  bool forget(int slot) {
    if (std::cmp_greater_equal(slot, contents_.size()) || contents_[slot].is_named) return false;
    Contents& own = contents_[slot];
    while (own.known != none) own.known = std::exchange(own.at(own.known), {}).next_known;
    own = {own.elements};
    return true;
  }

  ScalarProgram& program() { return program_; }

 private:
  /// A call on this many elements is always unrolled. One on up to `few` is, if it takes a result
  /// of scalar steps: storing and loading its elements would cost more than the steps.
  static constexpr Index single = 2;
  static constexpr Index few = 16;
  /// The elements of a larger slot are not followed.
  static constexpr Index most_elements = Index{1} << 16U;

  struct Element {
    /// `none` if it is only in the slot.
    int value = none;
    int next_known = none;
    bool is_stored = true;
  };

  struct Contents {
    std::span<Element> elements = {};
    /// The first of those that have a value, which lead to each other.
    int known = none;
    bool is_computed = false;
    bool is_named = false;

    [[nodiscard]] Element& at(Index position) const {
      return elements[static_cast<std::size_t>(position)];
    }
  };

  [[nodiscard]] bool suits(const Instruction& call, Index count) const {
    bool has_scalars = false;
    for (const Reference& own : call.references) {
      const Slot& slot = script_.slots[own.slot];
      const bool is_real = slot.dtype == DataType::float32 || slot.dtype == DataType::float64;
      if (!is_real || slot.remote != nullptr || slot.capacity > most_elements) return false;
      has_scalars = has_scalars || contents_[own.slot].is_computed;
    }
    return count <= (has_scalars ? few : single);
  }

  Element& element(int slot, Index position) {
    Contents& own = contents_[slot];
    const auto count = static_cast<std::size_t>(script_.slots[slot].capacity);
    if (own.elements.size() < count) own.elements = items_in<Element>(script_.passing, count);
    Element& found = own.at(position);
    if (found.value == none)
      found.next_known = std::exchange(own.known, static_cast<int>(position));
    return found;
  }

  int read(const Reference& from, Index position) {
    const Slot& slot = script_.slots[from.slot];
    const Index bytes = slot.element_bytes();
    position += from.offset / bytes;
    if (slot.role == Slot::Role::constant)
      return program_.constant(static_cast<const std::byte*>(slot.data) + position * bytes, bytes);
    Element& own = element(from.slot, position);
    if (own.value == none) {
      own.value = program_.load(from.slot, position);
      contents_[from.slot].is_named = true;
    }
    return own.value;
  }

  void write(const Reference& to, Index position, int value) {
    Element& own = element(to.slot, position + to.offset / script_.slots[to.slot].element_bytes());
    own.value = value;
    own.is_stored = false;
    contents_[to.slot].is_computed = true;
  }

  bool unroll(const Instruction& call) {
    switch (call.form()) {
      case CallForm::fill: return unroll_fill(call);
      case CallForm::read_view:
      case CallForm::write_view: return unroll_view(call);
      case CallForm::join: return unroll_join(call);
      case CallForm::map: return unroll_map(call);
      default: return false;
    }
  }

  bool unroll_fill(const Instruction& call) {
    const auto& job = call.as<FillJob<char>>();
    if (!suits(call, std::min(job.count, single)) || job.count > few) return false;
    const Reference& to = call.references[0];
    const int value = program_.constant(&job.value, script_.slots[to.slot].element_bytes());
    for (Index i = 0; i < job.count; ++i) write(to, i, value);
    return true;
  }

  bool unroll_view(const Instruction& call) {
    const Layout& view = call.as<ViewJob<char>>().view;
    const Index count = view.extents.count();
    if (!suits(call, count)) return false;
    const bool reads = call.form() == CallForm::read_view;
    for (Index i = 0; i < count; ++i) {
      const Index within = offset_in(view, i);
      write(call.references[1], reads ? i : within, read(call.references[0], reads ? within : i));
    }
    return true;
  }

  bool unroll_join(const Instruction& call) {
    auto& job = call.as<JoinJob>();
    const auto parts = job.parts<void>();
    Index widest = 0;
    for (const Columns<void>& part : parts) widest = std::max(widest, part.count);
    if (call.references.size() != parts.size() + 1 || !suits(call, widest * job.rows)) return false;
    Index next = 0;
    for (Index row = 0; row < job.rows; ++row) {
      for (std::size_t i = 0; i < parts.size(); ++i) {
        for (Index column = 0; column < parts[i].count; ++column)
          write(call.references.back(), next++,
                read(call.references[i], row * parts[i].count + column));
      }
    }
    return true;
  }

  bool unroll_map(const Instruction& call) {
    auto& job = call.as<StoredMap>();
    const MapTraits& traits = *call.routine->map;
    const Index count = job.extents->count();
    if (traits.scalar_step == nullptr || job.may_flush || !suits(call, count)) return false;
    for (Index i = 0; i < count; ++i) {
      int operands[max_map_inputs];
      std::size_t used = 0;
      for (std::size_t k = 0; k < job.input_count; ++k) {
        if ((traits.uses >> k & 1U) == 0) continue;
        const MapInput& input = job.inputs()[k];
        const Index own = input.extents->count() == count
                              ? i
                              : offset_in(broadcast_layout(*input.extents, *job.extents), i);
        operands[used++] = read(call.reference_to(input), own);
      }
      const std::span numbers(static_cast<const std::byte*>(job.formulas()),
                              traits.has_numbers ? traits.formula_bytes : 0);
      write(call.references.back(), i,
            program_.compute(traits.scalar_step, {operands, used}, numbers));
    }
    return true;
  }

  void store_operands(const Instruction& call) {
    for (const Reference& own : call.references) {
      Contents& contents = contents_[own.slot];
      while (contents.known != none) {
        const Element each = std::exchange(contents.at(contents.known), {});
        if (!each.is_stored) program_.store(own.slot, contents.known, each.value);
        contents.known = each.next_known;
      }
      contents.is_named = true;
      contents.is_computed = contents.is_computed && !own.is_written;
    }
    if (const auto steps = program_.cut()) script_.instructions.push_back(*steps);
  }

  Script& script_;
  ScalarProgram program_;
  Table<Contents> contents_;
};

}  // namespace tfdsl::detail::plan
