#pragma once

// A script, linked: a row of calls whose pointers are set again only where memory has moved.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <ranges>
#include <span>
#include <utility>

#include "tfdsl/compile/placement.hpp"
#include "tfdsl/compile/script.hpp"
#include "tfdsl/compile/signature.hpp"

namespace tfdsl::detail::plan {

class Replay {
 public:
  Replay() = default;
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay() = default;

  /// For the script that `link` is given.
  Stack& memory() { return memory_; }

  void link(Script& script) {
    const Placement placement(script);
    Table<int> bases(script.slots.size(), none);
    int workspaces[] = {none, none};
    const auto base_of = [&](int number) {
      const Slot& slot = script.slots[number];
      const bool is_remote = slot.remote != nullptr;
      int& base = slot.role == Slot::Role::scratch ? workspaces[is_remote] : bases[number];
      if (base == none) base = add_base(slot, is_remote ? placement.device : placement.host);
      return base;
    };
    bool has_stepped = false;
    for (int position = 0; position < script.instructions.count(); ++position) {
      Instruction& call = script.instructions[position];
      if (call.bytes > 0) call.job = copy_in<std::byte>(memory_, {call.job, call.bytes}).data();
      Label label{call.name, call.is_backward};
      for (const Reference& own : call.references) {
        const Slot& slot = script.slots[own.slot];
        Base& base = bases_[base_of(own.slot)];
        base.is_held = base.is_held || has_stepped || own.member == none;
        count_traffic(label, own, slot);
        if (own.member == none) continue;
        const Index start = slot.role == Slot::Role::scratch ? placement.offsets[own.slot] : 0;
        base.pointers.push_back(
            {reinterpret_cast<void**>(call.job + own.member), start + own.offset});
      }
      has_stepped = has_stepped || call.routine == &stepping;
      may_be_abandoned_ = may_be_abandoned_ || call.routine->decides;
      link_call(script, position, label);
    }
    take_over(script, bases);
  }

  /// Those of the arguments that shared a buffer still do.
  [[nodiscard]] bool suits(const Signature& signature) const {
    return std::ranges::all_of(twins_, [&](const std::pair<int, int>& pair) {
      return leaf(signature, pair.first).buffer.get() == leaf(signature, pair.second).buffer.get();
    });
  }

  [[nodiscard]] Index workspace_bytes() const { return workspace_bytes_; }

  /// One run. It lets go of every buffer when it ends.
  class Run {
   public:
    Run(Replay& replay, const Signature& signature) : replay_(replay) {
      replay.signature_ = &signature;
    }
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    ~Run() {
      for (Step& step : replay_.steps_) step.joined = {};
      for (Base* const base : replay_.transient_) base->buffer = {};
    }

    /// False, with nothing changed, if a value was not what the recording relied on.
    [[nodiscard]] bool calls() const { return replay_.run_calls(); }

    /// For each tensor of the result in turn.
    Shared<Buffer> next_result() {
      const Supply& supply = replay_.end_.results[next_++];
      return supply.is_last ? std::move(replay_.bases_[supply.slot].buffer)
                            : replay_.buffer_of(supply);
    }

   private:
    Replay& replay_;
    std::size_t next_ = 0;
  };

 private:
  /// A larger block goes back to the pool after each run, so that 16 recordings do not hold 16.
  static constexpr Index kept_workspace = Index{64} << 10U;

  /// A buffer, and the pointers into it.
  struct Base {
    struct Pointer {
      void** member;
      Index offset;
    };

    void* data = nullptr;
    PoolVector<Pointer> pointers = {};
    Shared<Buffer> buffer = {};
    /// Null for a constant or an input.
    Recorder::Allocate allocate = nullptr;
    Index capacity = 0;
    int leaf = none;
    int step = none;
    /// For an input: whether it is needed after the argument may have let go of it.
    bool is_held = false;

    void point_at(void* now) {
      if (data == now) return;
      data = now;
      for (const auto& [member, offset] : pointers) *member = static_cast<std::byte*>(now) + offset;
    }
  };

  struct Call {
    bool (*run)(void* job);
    void* job;
  };

  struct Label {
    const char* name = nullptr;
    bool is_backward = false;
    Index read = 0;
    Index written = 0;
    const Remote* remote = nullptr;
  };

  struct StepJob {
    Replay* replay;
    int step;
  };

  struct StreamJob {
    StreamSource source;
    RandomStream* stream;
  };

  static Array& leaf(const Signature& signature, int position) {
    return *signature.leaves[static_cast<std::size_t>(position)];
  }

  int add_base(const Slot& slot, const Workspace& space) {
    Base base{.buffer = slot.held, .leaf = slot.leaf, .step = slot.step};
    if (slot.role == Slot::Role::constant) constants_.emplace_back(bases_.count(), slot.data);
    if (slot.role == Slot::Role::output || slot.role == Slot::Role::scratch) {
      base.allocate = slot.allocate;
      base.capacity = slot.role == Slot::Role::output
                          ? slot.capacity
                          : divide_up(space.size(), slot.element_bytes());
    }
    if (slot.role == Slot::Role::scratch) workspace_bytes_ += space.size();
    if (slot.role == Slot::Role::scratch && space.size() <= kept_workspace) {
      base.buffer = std::exchange(base.allocate, nullptr)(base.capacity);
      constants_.emplace_back(bases_.count(), base.buffer->data);
    }
    return bases_.add(std::move(base));
  }

  void add_call(const Instruction& call, const Label& label) {
    if (call.stream_member != none) {
      const auto set_stream = [](void* job) {
        const auto& own = *static_cast<const StreamJob*>(job);
        const Generator generator = own.source.get();
        *own.stream = Draw::state(generator);
        return true;
      };
      auto* const stream = reinterpret_cast<RandomStream*>(call.job + call.stream_member);
      calls_.push_back({set_stream, &kept_in(memory_, StreamJob{call.stream, stream})});
      labels_.emplace_back();
    }
    if (call.routine == &joining || call.routine == &stepping) {
      const auto take = [](void* job) {
        const auto& [replay, step] = *static_cast<const StepJob*>(job);
        replay->take_step(step);
        return true;
      };
      const auto join = [](void* job) {
        const auto& [replay, step] = *static_cast<const StepJob*>(job);
        Step& own = replay->steps_[step];
        own.joined = own.recipe->join(replay->stepper_of(own));
        return true;
      };
      calls_.push_back(
          {call.routine == &joining ? +join : +take, &kept_in(memory_, StepJob{this, call.step})});
    } else {
      calls_.push_back({call.routine->run, call.job});
    }
    labels_.push_back(label);
  }

  static void count_traffic(Label& label, const Reference& own, const Slot& slot) {
    (own.is_written ? label.written : label.read) += slot.bytes();
    if (slot.remote != nullptr) label.remote = slot.remote;
  }

  void mark_last_results() {
    Table<char> is_named(bases_.size());
    for (Supply& own : std::views::reverse(end_.results)) {
      for (const Supply::Rows& rows : own.rows) is_named[rows.indices] = is_named[rows.values] = 1;
      if (own.slot != none)
        own.is_last =
            std::exchange(is_named[own.slot], 1) == 0 && bases_[own.slot].allocate != nullptr;
    }
  }

  /// An epilogue is handed to the product before it.
  void link_call(Script& script, int position, const Label& label) {
    Instruction& call = script.instructions[position];
    if (call.is_epilogue) {
      const Instruction& product = script.instructions[position - 1];
      new (product.job + product.epilogue_member) const Epilogue*(&call.as<Epilogue>());
    } else if (call.routine != &ending) {
      add_call(call, label);
    }
  }

  void list_bases() {
    for (Base& base : bases_) {
      if (base.allocate != nullptr) made_.push_back(&base);
      if (base.leaf != none) (base.step == none ? inputs_ : stepped_).push_back(&base);
      if (base.allocate != nullptr || (base.leaf != none && base.is_held))
        transient_.push_back(&base);
    }
  }

  /// Its supplies then name bases, where they named slots.
  void take_over(Script& script, const Table<int>& bases) {
    const auto rename = [&](Supply& supply) {
      if (supply.slot != none) supply.slot = bases[supply.slot];
      for (Supply::Rows& rows : supply.rows)
        rows = {bases[rows.indices], bases[rows.values], rows.count};
    };
    steps_ = std::move(script.steps);
    end_ = std::move(script.end);
    twins_ = std::move(script.twins);
    packed_ = std::move(script.constants);
    splits_default_ = script.splits_default;
    for (Step& step : steps_) {
      for (Assignment& own : step.before) rename(own.value);
      for (Step::Field& field : step.fields) {
        rename(field.slope);
        if (field.next_state) rename(*field.next_state);
      }
    }
    for (Assignment& own : end_.assignments) rename(own.value);
    std::ranges::for_each(end_.results, rename);
    mark_last_results();
    for (const auto& [base, data] : std::exchange(constants_, {})) bases_[base].point_at(data);
    list_bases();
  }

  void bind(Base& input) const {
    const Array& array = leaf(*signature_, input.leaf);
    input.point_at(array.buffer->data);
    if (input.is_held) input.buffer = array.buffer;
  }

  bool run_calls() {
    const Signature& signature = *signature_;
    for (Base* const input : inputs_) bind(*input);
    for (Base* const own : made_) {
      own->buffer = own->allocate(own->capacity);
      own->point_at(own->buffer->data);
    }
    for (std::size_t i = 0; i < end_.generators.size(); ++i)
      *end_.generators[i].first = *signature.generators[i];
    if (may_be_abandoned_ || observers != nullptr) {
      if (!run_carefully()) return false;
    } else {
      for (const auto [run, job] : calls_) run(job);
    }
    assign(end_.assignments);
    for (std::size_t i = 0; i < end_.generators.size(); ++i) {
      const StreamSource& last = end_.generators[i].last;
      if (last.origin != nullptr) *signature.generators[i] = last.get();
    }
    return true;
  }

  [[gnu::noinline, nodiscard]] bool run_carefully() const {
    const Generator before = default_generator.get();
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      if (observers != nullptr && labels_[i].name != nullptr ? run_observed(calls_[i], labels_[i])
                                                             : calls_[i].run(calls_[i].job))
        continue;
      if (splits_default_) default_generator.set(before);
      return false;
    }
    return true;
  }

  /// An observer is shown its operands as so many bytes.
  [[gnu::cold]] static bool run_observed(const Call& call, const Label& label) {
    const Shared<Buffer> bytes = allocate<std::uint8_t>(On<Cpu>{}, 0);
    bytes->remote = label.remote;
    const Array read{bytes, {}, extents_of(label.read)};
    const Array* const inputs[] = {&read};
    bool holds = true;
    observed({label.name, inputs, label.is_backward}, [&] {
      holds = call.run(call.job);
      return Array{bytes, {}, extents_of(label.written)};
    });
    return holds;
  }

  [[nodiscard]] Shared<Buffer> buffer_of(const Supply& supply) const {
    if (supply.slot != none) return bases_[supply.slot].buffer;
    PoolVector<Deferred::Rows> rows;
    for (const auto& [indices, values, count] : supply.rows)
      rows.push_back({bases_[indices].buffer, bases_[values].buffer, count});
    return supply.sparse.with_rows(std::move(rows)).buffer;
  }

  void assign(std::span<const Assignment> assignments) const {
    for (const auto& [position, value] : assignments) {
      Array& array = leaf(*signature_, position);
      array.buffer = buffer_of(value);
      array.node = {};
    }
  }

  /// Lends the weights to a step's shell.
  struct Loan {
    const Signature& signature;
    Step& step;

    Loan(const Signature& lender, Step& borrower) : signature(lender), step(borrower) { swap(); }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      swap();
      for (const Step::Field& field : step.fields) field.gradient->buffer = {};
      step.joined = {};
    }

    void swap() const {
      for (const Step::Field& field : step.fields)
        std::swap(*field.weight, leaf(signature, field.leaf));
    }
  };

  [[nodiscard]] Stepper stepper_of(const Step& step) const {
    return {signature_->arguments[step.argument].address, step.weight};
  }

  void take_step(int number) {
    Step& step = steps_[number];
    assign(step.before);
    bool is_taken = false;
    {
      const Loan loan(*signature_, step);
      for (const Step::Field& field : step.fields) field.gradient->buffer = buffer_of(field.slope);
      is_taken = step.recipe->take(stepper_of(step), step.joined.get(), *step.shells, step.ready);
    }
    for (const Step::Field& field : step.fields) {
      if (is_taken && field.next_state)
        leaf(*signature_, field.leaf).buffer = buffer_of(*field.next_state);
      if (leaf(*signature_, field.leaf).extents != field.weight->extents)
        fail<ShapeError>(
            "compile: a minimizer changed the sizes of a weight, which it did not when it was "
            "recorded");
    }
    for (Base* const input : stepped_) {
      if (input->step != number) continue;
      Array& weight = leaf(*signature_, input->leaf);
      if (weight.is_deferred()) weight.buffer = new_owner(weight.deferred().densify());
      bind(*input);
    }
  }

  Stack memory_;
  PoolVector<Call> calls_;
  PoolVector<Label> labels_;
  Table<Base> bases_;
  /// The inputs that are there from the start, and those that a step leaves.
  PoolVector<Base*> inputs_;
  PoolVector<Base*> stepped_;
  PoolVector<Base*> made_;
  /// Those that hold a buffer only during a run.
  PoolVector<Base*> transient_;
  PoolVector<std::pair<int, void*>> constants_;
  PoolVector<Shared<Buffer>> packed_;
  Table<Step> steps_;
  Ending end_;
  PoolVector<std::pair<int, int>> twins_;
  Index workspace_bytes_ = 0;
  bool may_be_abandoned_ = false;
  bool splits_default_ = false;
  const Signature* signature_ = nullptr;
};

}  // namespace tfdsl::detail::plan
