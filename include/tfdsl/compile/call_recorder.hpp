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
    if (active_recorder != this) return memory_.forget(made.data, slot_like(made, {}).bytes());
    if (!is_plain(made)) return give_up("it has tensors of strings or other objects");
    memory_.add(made.data, slot_like(made, {}).bytes(), made).allocate = allocate;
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
    if (!is_kept) return fold(call);
    if (call.routine.decides && !may_decide()) return nullptr;
    assign_slots(call.routine.form);
    Instruction& kept = script_.instructions.emplace_back(
        named(instruction(call.routine, call.job, call.bytes, references_)));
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
    const Comparison job{data, copy.data(), bytes};
    const Reference now{known->slot, false, offsetof(Comparison, now), known->offset_of(data)};
    append(comparing, &job, sizeof job, {&now, 1});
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
  explicit CallRecorder(Script& script) : script_(script) {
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

  Instruction& append(const Routine& routine, const void* job, std::size_t bytes,
                      std::span<const Reference> references = {}) {
    return script_.instructions.emplace_back(instruction(routine, job, bytes, references));
  }

  Script& script_;
  MemoryMap memory_;
  /// For the next call that draws.
  StreamSource stream_;
  /// Whether a minimizer has run, or other processes wait: a replay can then not be abandoned.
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

  Instruction instruction(const Routine& routine, const void* job, std::size_t bytes,
                          std::span<const Reference> references) {
    const auto copy =
        copy_in<std::byte>(script_.passing, {static_cast<const std::byte*>(job), bytes});
    return {&routine, copy.data(), bytes, copy_in(script_.passing, references)};
  }

  Instruction named(Instruction own) const {
    own.name = op_.name;
    own.is_backward = op_.is_backward;
    return own;
  }

  std::nullptr_t fold(const KernelCall& call) {
    for (std::size_t i = 0; i < touched_.size(); ++i) {
      if (!references_[i].is_written) continue;
      Known& known = *touched_[i];
      known.is_written = true;
      known.filling = nullptr;
      if (call.routine.form == CallForm::fill &&
          static_cast<const FillJob<char>*>(call.job)->count == known.buffer->capacity) {
        known.filling = &kept_in(
            script_.passing, named(instruction(call.routine, call.job, call.bytes, references_)));
      }
    }
    return nullptr;
  }

  /// A map's result is a new slot even where it lies over an input, so that no slot changes
  /// between the maps of a chain.
  void assign_slots(CallForm form) {
    const int first_fresh = script_.slots.count();
    const bool keeps_rest = form == CallForm::update || form == CallForm::write_view;
    for (std::size_t i = 0; i < touched_.size(); ++i) {
      Known& known = *touched_[i];
      if (!references_[i].is_written || known.slot != none) continue;
      make_scratch(known,
                   keeps_rest || reads(known) || (known.is_written && form != CallForm::map));
    }
    for (std::size_t i = 0; i < touched_.size(); ++i) {
      if (!references_[i].is_written) references_[i].slot = slot_of(*touched_[i]);
    }
    for (std::size_t i = 0; i < touched_.size(); ++i) {
      if (!references_[i].is_written) continue;
      Known& known = *touched_[i];
      if (form == CallForm::map && (known.slot < first_fresh || reads(known)))
        known.slot = script_.slots.add(script_.slots[known.slot]);
      references_[i].slot = known.slot;
    }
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
    known.slot = script_.slots.add(slot);
    if (!is_begun) return;
    if (known.filling != nullptr) {
      script_.instructions.emplace_back(*known.filling).references[0].slot = known.slot;
      return;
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
    const Reference both[] = {{script_.slots.add(slot), false, offsetof(Copy, from), 0},
                              {known.slot, true, offsetof(Copy, to), 0}};
    script_.instructions.push_back(named(instruction(copying, &job, sizeof job, both)));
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
  /// These two are of the call that is being added.
  PoolVector<Reference> references_;
  PoolVector<Known*> touched_;
};

}  // namespace tfdsl::detail::plan
