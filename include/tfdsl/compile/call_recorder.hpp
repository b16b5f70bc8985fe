#pragma once

// Writes the calls of a function into a script while they run. A call on constants alone is not
// kept: its result is a constant too.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <utility>

#include "tfdsl/compile/memory_map.hpp"
#include "tfdsl/compile/script.hpp"
#include "tfdsl/compile/unrolling.hpp"
#include "tfdsl/core/tape/observer.hpp"

namespace tfdsl::detail::plan {

class CallRecorder : public Recorder, Observer {
 public:
  CallRecorder(const CallRecorder&) = delete;
  CallRecorder& operator=(const CallRecorder&) = delete;

  /// Null while the script tells all that the function did.
  [[nodiscard]] const char* obstacle() const { return obstacle_; }

  void give_up(const char* reason) final {
    if (obstacle_ == nullptr) obstacle_ = reason;
    stop();
  }

  void note_buffer(Buffer& made, Allocate allocate) final {
    const Index bytes = slot_like(made, {}).bytes();
    if (active_recorder != this) return memory_.forget(made.data, bytes);
    if (!is_plain(made)) return give_up("it has tensors of strings or other objects");
    Known& known = memory_.place_for(made.data, bytes);
    retire(known.slot);
    known = Known::of(made.data, bytes, &made);
    known.allocate = allocate;
  }

  void* add(const KernelCall& call) final {
    const auto member_of = [&](const void* member) {
      return static_cast<const std::byte*>(member) - static_cast<const std::byte*>(call.job);
    };
    references_.clear();
    touched_.clear();
    bool is_kept = call.stream != nullptr;
    for (const KernelCall::Address& address : call.addresses) {
      const void* pointer = nullptr;
      std::memcpy(static_cast<void*>(&pointer), address.member, sizeof pointer);
      if (pointer == nullptr) continue;
      Known* const known = find(pointer);
      if (known == nullptr) return nullptr;
      if (address.is_written && known->slot != none &&
          script_.slots[known->slot].role != Slot::Role::scratch) {
        give_up("it writes over a tensor that a replay must leave as it is");
        return nullptr;
      }
      is_kept = is_kept || varies(*known);
      touched_.push_back(known);
      references_.push_back(
          {none, address.is_written, member_of(address.member), known->offset_of(pointer)});
    }
    const Instruction own =
        named({&call.routine, static_cast<std::byte*>(call.job), call.bytes, references_});
    if (!is_kept) return fold(own);
    if (call.routine.decides && !may_decide()) return nullptr;
    const int replaced = assign_slots(call.routine.form);
    if (unrolling_.takes(own)) return retire(replaced), nullptr;
    Instruction& kept = script_.instructions.emplace_back(copy_of(own));
    if (call.epilogue != nullptr)
      kept.epilogue_member = static_cast<int>(member_of(static_cast<const void*>(call.epilogue)));
    if (call.stream != nullptr) {
      kept.stream_member = static_cast<int>(member_of(call.stream));
      kept.stream = stream_;
    }
    if (kept.form() == CallForm::map) keep_sizes(kept.as<StoredMap>());
    return kept.job;
  }

  void rely_on(const void* data, std::size_t bytes) final {
    static constexpr Routine comparing{[](void* job) {
                                         const auto& own = *static_cast<const Comparison*>(job);
                                         return std::memcmp(own.now, own.recorded, own.bytes) == 0;
                                       },
                                       CallForm::check, true};
    Known* const known = bytes > 0 ? find(data) : nullptr;
    if (known == nullptr || !varies(*known) || !may_decide()) return;
    const auto copy =
        copy_in<std::byte>(script_.lasting, {static_cast<const std::byte*>(data), bytes});
    Comparison job{data, copy.data(), bytes};
    Reference now{known->slot, false, offsetof(Comparison, now), known->offset_of(data)};
    append(instruction(comparing, job, {&now, 1}));
  }

  void note_read(const char* method, const Array& array) final {
    const void* const data = array.bytes();
    Known* const known = obstacle_ == nullptr ? find(data) : nullptr;
    if (known == nullptr) return;
    // The program may write it.
    known->filling = nullptr;
    known->is_written = true;
    if (!varies(*known)) return;
    // Within an op, no observer is in force.
    if (method == nullptr || observers == nullptr)
      return give_up("an op reads numbers on the host");
    fail<ValueError>(
        "compile: {} reads a tensor whose values change from call to call, which a replay would "
        "not do. Return the tensor and read it outside, or choose by `where`",
        method);
  }

 protected:
  explicit CallRecorder(Script& script)
      : script_(script), unrolling_(script), memory_(script.passing) {
    open_recorder = active_recorder = this;
  }
  ~CallRecorder() { stop(); }

  void stop() {
    if (open_recorder == this) open_recorder = active_recorder = nullptr;
  }

  static Slot slot_like(const Buffer& buffer, Slot::Role role) {
    return {role, buffer.dtype, buffer.capacity, buffer.remote};
  }

  static bool is_plain(const Buffer& buffer) { return size_among(buffer.dtype, PlainTypes{}) > 0; }

  /// Null, and it gives up, for memory that is neither an argument's nor made by the function.
  Known* find(const void* address) {
    Known* const known = memory_.find(address);
    if (known == nullptr)
      give_up(
          "it uses a tensor that is not among its arguments, or is in a struct without "
          "TFDSL_FIELDS");
    if (known != nullptr && known->is_ambiguous)
      give_up("it uses a copy of a weight, or a weight that is shared, after a step");
    return obstacle_ == nullptr ? known : nullptr;
  }

  [[nodiscard]] bool varies(const Known& known) const {
    return known.slot != none && script_.slots[known.slot].role != Slot::Role::constant;
  }

  /// One that has none yet becomes a constant. Nothing writes over that, since it is then shared.
  int slot_of(Known& known) {
    if (known.slot != none) return known.slot;
    Slot slot = slot_like(*known.buffer, Slot::Role::constant);
    slot.held = new_owner(*known.buffer);
    slot.data = reinterpret_cast<void*>(known.begin);  // NOLINT(performance-no-int-to-ptr)
    return known.slot = script_.slots.add(std::move(slot));
  }

  template <class Job>
  static Instruction instruction(const Routine& routine, Job& job,
                                 std::span<Reference> references = {}) {
    return {&routine, reinterpret_cast<std::byte*>(&job), sizeof job, references};
  }

  void append(const Instruction& call) {
    if (!unrolling_.takes(call)) script_.instructions.push_back(copy_of(call));
  }

  Script& script_;
  Unrolling unrolling_;
  MemoryMap memory_;
  /// For the next call that draws.
  StreamSource stream_;
  /// Whether an optimizer has run, or other processes wait: a replay can then not be abandoned.
  bool is_committed_ = false;

 private:
  struct Comparison {
    const void* now;
    const void* recorded;
    std::size_t bytes;
  };

  struct Copy {
    const void* from;
    void* to;
    Index bytes;
    const Remote* remote;
  };

  struct BySizes {
    bool operator()(const Extents& a, const Extents& b) const {
      return std::ranges::lexicographical_compare(a, b);
    }
  };

  void before(const OpRun& op) const final { op_ = {op.name, op.is_backward}; }
  void after(const OpRun& /*op*/, Arrays /*outputs*/) const final { op_ = {}; }

  /// With a job and references of its own.
  Instruction copy_of(Instruction call) {
    call.job = copy_in<std::byte>(script_.passing, {call.job, call.bytes}).data();
    call.references = copy_in<Reference>(script_.passing, call.references);
    return call;
  }

  Instruction named(Instruction own) const {
    own.name = op_.name;
    own.is_backward = op_.is_backward;
    return own;
  }

  std::nullptr_t fold(const Instruction& call) {
    for (std::size_t i = 0; i < touched_.size(); ++i) {
      if (!references_[i].is_written) continue;
      Known& known = *touched_[i];
      known.is_written = true;
      known.filling = nullptr;
      if (call.form() == CallForm::fill && call.as<FillJob<char>>().count == known.buffer->capacity)
        known.filling = &kept_in(script_.passing, copy_of(call));
    }
    return nullptr;
  }

  /// A map's result is a new slot even where it lies over an input, so that no slot changes
  /// between the maps of a chain. It gives the last slot that was so replaced, or `none`.
  int assign_slots(CallForm form) {
    const bool keeps_rest = form == CallForm::update || form == CallForm::write_view;
    for (std::size_t i = 0; i < touched_.size(); ++i) {
      Known& known = *touched_[i];
      if (!references_[i].is_written || known.slot != none) continue;
      const bool is_read = reads(known);
      make_scratch(known, keeps_rest || is_read || (known.is_written && form != CallForm::map));
      if (!is_read) references_[i].slot = known.slot;
    }
    for (std::size_t i = 0; i < touched_.size(); ++i) {
      if (!references_[i].is_written) references_[i].slot = slot_of(*touched_[i]);
    }
    int replaced = none;
    for (std::size_t i = 0; i < touched_.size(); ++i) {
      if (references_[i].slot != none) continue;
      int& slot = touched_[i]->slot;
      if (form == CallForm::map) replaced = std::exchange(slot, add_slot(script_.slots[slot]));
      references_[i].slot = slot;
    }
    return replaced;
  }

  int add_slot(Slot slot) {
    if (spare_slots_.empty()) return script_.slots.add(std::move(slot));
    const int number = spare_slots_.back();
    spare_slots_.pop_back();
    script_.slots[number] = std::move(slot);
    return number;
  }

  /// No buffer has it any more. A long loop over a few numbers so needs few slots.
  void retire(int slot) {
    if (slot != none && script_.slots[slot].role == Slot::Role::scratch && unrolling_.forget(slot))
      spare_slots_.push_back(slot);
  }

  [[nodiscard]] bool reads(const Known& known) const {
    for (std::size_t i = 0; i < touched_.size(); ++i) {
      if (touched_[i] == &known && !references_[i].is_written) return true;
    }
    return false;
  }

  /// If it `is_begun`, each replay first gives it what it holds now.
  void make_scratch(Known& known, bool is_begun) {
    Slot slot = slot_like(*known.buffer, Slot::Role::scratch);
    slot.allocate = known.allocate;
    known.slot = add_slot(slot);
    if (!is_begun) return;
    if (known.filling != nullptr) {
      known.filling->references[0].slot = known.slot;
      return append(*known.filling);
    }
    static constexpr Routine copying{[](void* job) {
      const auto& [from, to, bytes, remote] = *static_cast<const Copy*>(job);
      if (remote != nullptr) remote->copy_unless_failed(from, from, to, bytes);
      if (remote == nullptr) std::memcpy(to, from, static_cast<std::size_t>(bytes));
      return true;
    }};
    const Unrecorded own;
    slot.role = Slot::Role::constant;
    slot.held = known.allocate(slot.capacity);
    slot.data = slot.held->data;
    Copy job{known.buffer->data, slot.data, slot.bytes(), slot.remote};
    copying.run(&job);
    Reference both[] = {{script_.slots.add(slot), false, offsetof(Copy, from), 0},
                        {known.slot, true, offsetof(Copy, to), 0}};
    append(named(instruction(copying, job, both)));
  }

  void keep_sizes(StoredMap& job) {
    const auto keep = [&](const Extents*& sizes) {
      auto found = sizes_.find(*sizes);
      if (found == sizes_.end())
        found = sizes_.emplace(*sizes, &kept_in(script_.lasting, *sizes)).first;
      sizes = found->second;
    };
    keep(job.extents);
    for (MapInput& input : job.inputs()) {
      if (input.data != nullptr) keep(input.extents);
    }
  }

  bool may_decide() {
    if (is_committed_) give_up("it decides something by a tensor's values after a step has begun");
    return !is_committed_;
  }

  struct Running {
    const char* name = "between ops";
    bool is_backward = false;
  };

  const char* obstacle_ = nullptr;
  mutable Running op_;
  std::map<Extents, const Extents*, BySizes,
           PoolAllocator<std::pair<const Extents, const Extents*>>>
      sizes_;
  PoolVector<int> spare_slots_;
  /// These two are of the call that is being added.
  PoolVector<Reference> references_;
  PoolVector<Known*> touched_;
};

}  // namespace tfdsl::detail::plan
