#pragma once

// Joins maps that follow each other into chains, hands a chain to the product before it, and lets
// each result of a map lie over an input that it is the last to read.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "tfdsl/compile/chain.hpp"
#include "tfdsl/compile/script.hpp"

namespace tfdsl::detail::plan {

class Fusion {
 public:
  static void apply(Script& script) {
    Fusion pass(script);
    for (int next = 0; next < pass.calls_.count();) next = pass.take_from(next);
  }

 private:
  /// A smaller result is in the nearest cache anyway.
  static constexpr Index least_for_epilogue = 8192;

  struct Place {
    int slot;
    Index offset = 0;
    const Layout* view = nullptr;
    /// The links that write it and that last read it.
    int writer = none;
    int reader = none;
  };

  explicit Fusion(Script& script)
      : script_(script),
        last_uses_(script.last_uses()),
        calls_(std::exchange(script.instructions, {})) {}

  /// It gives the position of the first call that it did not take.
  int take_from(int first) {
    const Instruction& head = calls_[first];
    if (const int end = can_link(head) ? chain_from(first) : first; end > first) return end;
    if (head.form() == CallForm::map) reuse_input(head, first);
    script_.instructions.push_back(head);
    return first + 1;
  }

  /// Likewise. It takes none if a chain would gain nothing.
  int chain_from(int first) {
    const Instruction& head = calls_[first];
    places_.clear();
    links_.clear();
    product_ = nullptr;
    count_ = head.as<StoredMap>().extents->count();
    dtype_ = script_.slots[head.references.back().slot].dtype;
    if (!script_.instructions.empty()) follow(script_.instructions.back(), head);
    int end = first;
    while (end < calls_.count() && link(calls_[end])) ++end;
    const Index line = Index{block_alignment} / static_cast<Index>(element_size(dtype_));
    const bool is_direct = std::ranges::none_of(places_, &Place::view);
    const bool is_short = is_direct && count_ % line == 0 && count_ < cpu::parallel_grain;
    if (end == first || (end - first == 1 && product_ == nullptr && !is_short)) return first;
    write_chain(first, end, end - first == 1 && is_short);
    return end;
  }

  static bool can_link(const Instruction& call) {
    if (call.form() != CallForm::map) return false;
    const auto& job = call.as<StoredMap>();
    const auto loop = call.routine->map->loop;
    return loop != nullptr && loop() != nullptr && job.output_count == 1 && !job.may_flush &&
           job.extents->count() > 0 && call.references.back().offset == 0;
  }

  /// Takes the result of `call` for the first place, if that is a product which `head` reads whole.
  void follow(Instruction& call, const Instruction& head) {
    if (call.epilogue_member == none || count_ < least_for_epilogue) return;
    const Reference& result = *std::ranges::find_if(call.references, &Reference::is_written);
    const Slot& slot = script_.slots[result.slot];
    if (slot.remote != nullptr || slot.dtype != dtype_ || slot.capacity != count_ ||
        result.offset != 0 ||
        std::ranges::count(head.references, result.slot, &Reference::slot) == 0)
      return;
    product_ = &call;
    places_.push_back({result.slot});
  }

  /// Adds it to the chain if it fits, and says whether it did.
  bool link(const Instruction& call) {
    if (!can_link(call) || links_.size() == Chain::most_links) return false;
    auto& job = call.as<StoredMap>();
    const Reference& output = call.references.back();
    if (job.extents->count() != count_ || script_.slots[output.slot].dtype != dtype_) return false;
    std::size_t added = 1;
    for (const MapInput& input : job.inputs()) {
      if (input.data == nullptr) continue;
      const Reference& own = call.reference_to(input);
      const bool is_whole = input.extents->count() == count_;
      if ((!is_whole || own.offset != 0) && is_made_here(own.slot)) return false;
      added += !is_whole || direct_place(own) == none ? 1U : 0U;
    }
    if (places_.size() + added > Chain::most_places) return false;

    const MapTraits& traits = *call.routine->map;
    const std::span formulas(static_cast<const std::byte*>(job.formulas()), traits.formula_bytes);
    Chain::Link next{traits.loop(),
                     copy_in(script_.lasting, formulas).data(),
                     0,
                     static_cast<std::uint8_t>(job.input_count),
                     {}};
    for (std::uint8_t* position = next.inputs; const MapInput& input : job.inputs()) {
      const int place = input.data != nullptr
                            ? place_for(call.reference_to(input), *input.extents, *job.extents)
                            : 0;
      if (input.data != nullptr) places_[place].reader = links_.count();
      *position++ = static_cast<std::uint8_t>(place);
    }
    next.output =
        static_cast<std::uint8_t>(places_.add({.slot = output.slot, .writer = links_.count()}));
    links_.push_back(next);
    return true;
  }

  [[nodiscard]] bool is_made_here(int slot) const {
    return (product_ != nullptr && places_[0].slot == slot) ||
           std::ranges::any_of(
               places_, [&](const Place& own) { return own.slot == slot && own.writer != none; });
  }

  [[nodiscard]] int direct_place(const Reference& input) const {
    for (int i = 0; i < places_.count(); ++i) {
      const Place& own = places_[i];
      if (own.slot == input.slot && own.offset == input.offset && own.view == nullptr) return i;
    }
    return none;
  }

  int place_for(const Reference& input, const Extents& sizes, const Extents& whole) {
    if (sizes.count() != count_) {
      return places_.add({input.slot, input.offset,
                          &kept_in(script_.lasting, collapse(broadcast_layout(sizes, whole)))});
    }
    const int found = direct_place(input);
    return found != none ? found : places_.add({input.slot, input.offset});
  }

  /// For an input that is read whole, by nothing after the call at `position`.
  bool inherit(int input, int output, int position) {
    Slot& old = script_.slots[input];
    const Slot& fresh = script_.slots[output];
    const bool is_free = old.role == Slot::Role::scratch && old.heir == none &&
                         last_uses_[input] <= position && old.dtype == fresh.dtype &&
                         old.capacity == fresh.capacity && old.remote == fresh.remote;
    if (is_free) old.heir = output;
    return is_free;
  }

  void reuse_input(const Instruction& call, int position) {
    auto& job = call.as<StoredMap>();
    if (job.output_count != 1 || call.references.back().offset != 0) return;
    for (const MapInput& input : job.inputs()) {
      if (input.data == nullptr) continue;
      const Reference& own = call.reference_to(input);
      const Index count = job.extents->count();
      if (script_.slots[own.slot].capacity == count && input.extents->count() == count &&
          std::ranges::all_of(job.inputs(),
                              [&](const MapInput& other) {
                                return other.data == nullptr ||
                                       call.reference_to(other).slot != own.slot ||
                                       other.extents->count() == count;
                              }) &&
          inherit(own.slot, call.references.back().slot, position))
        return;
    }
  }

  void reuse_input(const Place& output, int position) {
    for (const Place& own : places_) {
      if (own.writer != none || own.view != nullptr || own.reader > output.writer ||
          std::ranges::count(places_, own.slot, &Place::slot) > 1 ||
          script_.slots[own.slot].capacity != count_)
        continue;
      // A product goes on reading its factors while its epilogue runs.
      const bool is_factor =
          product_ != nullptr && &own != places_.data() &&
          std::ranges::count(product_->references, own.slot, &Reference::slot) > 0;
      if (!is_factor && inherit(own.slot, output.slot, position)) return;
    }
  }

  const char* joined_name(const char* first, std::span<const Instruction> rest) {
    PoolVector<char> text(first, first + std::string_view(first).size());
    for (const Instruction& own : rest) {
      text.push_back('+');
      text.insert(text.end(), own.name, own.name + std::string_view(own.name).size());
    }
    text.push_back('\0');
    return rest.empty() ? first : copy_in<char>(script_.lasting, text).data();
  }

  template <class C>
  static const Routine& routine_of(bool is_one_call, Chain& chain) {
    static constexpr Routine routines[] = {{ChainRun<C>::whole}, {ChainRun<C>::only_link}};
    chain.run = ChainRun<C>::after_product;
    return routines[is_one_call ? 1 : 0];
  }

  void write_chain(int first, int end, bool is_one_call) {
    std::byte* const job =
        script_.lasting.push(sizeof(Chain) + places_.size() * sizeof(Chain::Place) +
                             links_.size() * sizeof(Chain::Link));
    Chain& chain = *new (job) Chain{{}, count_, places_.size(), links_.size(), true};
    PoolVector<Reference> references;
    std::byte* next = job + sizeof chain;
    for (const Place& own : places_) {
      const bool is_output = own.writer != none && last_uses_[own.slot] >= end;
      new (next) Chain::Place{nullptr, own.view, is_output};
      if (own.writer == none || is_output)
        references.push_back({own.slot, is_output, next - job, own.offset});
      if (is_output) reuse_input(own, end - 1);
      chain.is_direct = chain.is_direct && own.view == nullptr && (own.writer == none || is_output);
      next += sizeof(Chain::Place);
    }
    std::ranges::uninitialized_copy(links_,
                                    std::span(reinterpret_cast<Chain::Link*>(next), links_.size()));
    is_one_call = is_one_call && chain.is_direct;
    const Routine& routine = dtype_ == DataType::float32 ? routine_of<float>(is_one_call, chain)
                                                         : routine_of<double>(is_one_call, chain);
    const std::span<const Instruction> maps(&calls_[first], static_cast<std::size_t>(end - first));
    Instruction fused{&routine, job, 0, copy_in<Reference>(script_.passing, references)};
    fused.is_backward = maps[0].is_backward;
    fused.is_epilogue = product_ != nullptr;
    if (fused.is_epilogue) product_->name = joined_name(product_->name, maps);
    if (!fused.is_epilogue) fused.name = joined_name(maps[0].name, maps.subspan(1));
    script_.instructions.push_back(fused);
  }

  Script& script_;
  Table<int> last_uses_;
  Table<Instruction> calls_;
  /// These are of the chain that is being built.
  Index count_ = 0;
  DataType dtype_ = DataType::invalid;
  Instruction* product_ = nullptr;
  Table<Place> places_;
  Table<Chain::Link> links_;
};

}  // namespace tfdsl::detail::plan
