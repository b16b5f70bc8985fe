#pragma once

// What a function does to its arguments, while it is recorded: which it reads, replaces, draws
// from and steps.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include "tfdsl/compile/call_recorder.hpp"
#include "tfdsl/compile/dead_work.hpp"
#include "tfdsl/compile/signature.hpp"

namespace tfdsl::detail::plan {

/// Visible, so that no two recordings give a generator the same origin.
[[gnu::visibility("default")]] inline constinit std::atomic<std::uint32_t> recordings_begun{0};

inline constexpr char changes_minimizer[] = "it changes an optimizer other than by a step";

class FunctionRecorder final : public CallRecorder {
 public:
  /// `retake` fills the signature again, from the arguments as they are then.
  template <class Retake>
  FunctionRecorder(Script& script, Signature& signature, const Retake& retake)
      : CallRecorder(script),
        signature_(signature),
        retake_(&retake),
        call_retake_([](const void* own) { (*static_cast<const Retake*>(own))(); }) {
    bind_arguments();
  }

  FunctionRecorder(const FunctionRecorder&) = delete;
  FunctionRecorder& operator=(const FunctionRecorder&) = delete;
  ~FunctionRecorder() = default;

  void add_result(const Array& result) {
    if (obstacle() == nullptr) script_.end.results.push_back(supply_of(result));
  }

  void finish() {
    check_objects();
    if (obstacle() == nullptr) script_.end.assignments = assignments();
    for (std::size_t i = 0; obstacle() == nullptr && i < signature_.generators.size(); ++i) {
      const StreamSource last = source_of(*signature_.generators[i]);
      Ending::Drawn& drawn = script_.end.generators[i];
      if (last.origin != drawn.first || last.ahead > 0) drawn.last = last;
    }
    for (std::size_t i = 0; i < is_stepped_.size(); ++i) {
      if (signature_.arguments[i].is_opaque && is_stepped_[i] == 0)
        give_up(
            "an argument holds a pointer, a Variable, or a member that neither TFDSL_FIELDS nor "
            "TFDSL_SKIP names");
    }
    mark(ending);
    stop();
    if (obstacle() != nullptr) return;
    drop_dead_work(script_, unrolling_.program());
    unrolling_.program().write();
  }

  /// Which bits of the signature's words count: none of an optimizer.
  PoolVector<std::uint64_t> masks;

  std::uint64_t derive(const Generator* parent, const std::uint64_t* number) override {
    static constexpr Routine deriving{[](void* job) {
                                        const auto& own = *static_cast<const Derivation*>(job);
                                        if (own.parent.origin == nullptr) {
                                          *own.child = split_default_generator();
                                        } else {
                                          *own.child = own.folds
                                                           ? own.parent.get().fold_in(own.number)
                                                           : own.parent.get().split();
                                        }
                                        return true;
                                      },
                                      CallForm::check};
    const StreamSource source = parent != nullptr ? source_of(*parent) : StreamSource{};
    script_.splits_default = script_.splits_default || parent == nullptr;
    const std::uint64_t origin = add_lineage(0);
    Derivation job{lineages_.back().replayed, source, number != nullptr,
                   number != nullptr ? *number : 0};
    append(instruction(deriving, job));
    return origin;
  }

  void draw_from(const Generator& generator) override { stream_ = source_of(generator); }

  bool begin_step(const MinimizerCall& call) override {
    const auto all = signature_.arguments.all();
    const auto found = std::ranges::find_if(all, [&](const Signature::Argument& own) {
      return own.address == call.optimizer && own.bytes == call.bytes;
    });
    if (found == all.end()) return false;
    if (std::exchange(is_stepping_, true)) give_up("it takes a step within the loss of another");
    const auto position = static_cast<std::size_t>(found - all.begin());
    is_stepped_[position] = 1;
    check_objects();
    const std::size_t first = position > 0 ? all[position - 1].end : Signature::first_word;
    std::fill(masks.data() + first, masks.data() + found->end, 0);
    const Unrecorded own;
    script_.steps.add({call.recipe, position, call.weight, call.recipe->make_shells(call.model)});
    for (const ModelView shell :
         {script_.steps.back().shells->model, script_.steps.back().shells->gradients}) {
      shell.each([](const tfdsl::Field& /*field*/, const Leaf& leaf) {
        if (leaf.variable == nullptr) *leaf.array = {{}, {}, leaf.array->extents};
      });
    }
    if (call.recipe->join != nullptr) {
      mark(joining);
      is_committed_ = true;
    }
    return true;
  }

  void before_minimizer(const MinimizerCall& call) override {
    Step& step = script_.steps.back();
    step.before = assignments();
    if (obstacle() != nullptr) return;
    const auto weights = call.weights.leaves();
    const auto gradients = call.gradients.leaves();
    const auto own_weights = step.shells->model.leaves();
    const auto own_gradients = step.shells->gradients.leaves();
    if (gradients.size() != weights.size()) return give_up("its gradients do not fit its model");
    PoolVector<std::pair<const Array*, int>> places;
    for (int leaf = 0; leaf < bound_.count(); ++leaf) places.emplace_back(&leaf_at(leaf), leaf);
    std::ranges::sort(places);
    const Array* next_state = call.next_state.data();
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const auto found =
          std::ranges::lower_bound(places, std::pair<const Array*, int>(weights[i].array, 0));
      if (found == places.end() || found->first != weights[i].array)
        return give_up("it steps a model that is not an argument that it takes by reference");
      Step::Field& field = step.fields.emplace_back(Step::Field{found->second,
                                                                own_weights[i].array,
                                                                own_gradients[i].array,
                                                                supply_of(gradients[i].read()),
                                                                {}});
      const bool commits = weights[i].role == Role::state && !call.next_state.empty();
      if (commits) field.next_state = supply_of(*next_state++);
      if (commits || weights[i].role == Role::trainable) stepped_.push_back(field.leaf);
    }
    for (const std::size_t position : call.ready)
      step.ready.push_back({position, own_gradients[position].array});
    mark(stepping);
    is_committed_ = true;
    // So that the optimizer writes in place, as it will in a replay.
    for (const int leaf : stepped_) bound_[leaf] = {};
  }

  void after_minimizer() override {
    is_stepping_ = false;
    if (!retake()) return;
    const std::size_t optimizer = script_.steps.back().argument;
    std::ranges::copy(bytes_of(signature_.arguments[optimizer]), objects_[optimizer].begin());
    for (const auto leaf : stepped_) {
      const Array& now = leaf_at(leaf);
      // Another name may lead to it, and would not follow it where a replay replaces it.
      const bool is_shared =
          now.buffer->references >
          1 + std::ranges::count(handed_out_, now.buffer.get(), &Shared<Buffer>::get);
      bound_[leaf] = now.buffer;
      bind(leaf, script_.steps.count() - 1);
      if (obstacle() == nullptr) memory_.find(now.buffer->data)->is_ambiguous = is_shared;
    }
    for (int leaf = 0; leaf < bound_.count(); ++leaf) {
      if (leaf_at(leaf).buffer.get() != bound_[leaf].get())
        give_up("its optimizer changes a tensor that is not trained");
    }
    stepped_.clear();
  }

 private:
  struct Lineage {
    Generator* replayed;
    std::uint64_t first_position;
  };

  struct Derivation {
    Generator* child;
    StreamSource parent;
    bool folds;
    std::uint64_t number;
  };

  void bind_arguments() {
    words_.assign(signature_.words.all().begin(), signature_.words.all().end());
    masks.assign(words_.size(), ~std::uint64_t{0});
    is_stepped_.resize(signature_.arguments.size());
    for (const Signature::Argument& own : signature_.arguments.all())
      objects_.emplace_back(bytes_of(own).begin(), bytes_of(own).end());
    for (const Array* leaf : signature_.leaves.all()) bind(bound_.add(leaf->buffer), none);
    for (Generator* const generator : signature_.generators.all()) {
      Draw::origin(*generator) = add_lineage(Draw::state(*generator).position);
      script_.end.generators.push_back({lineages_.back().replayed, {}});
    }
  }

  static std::span<const std::byte> bytes_of(const Signature::Argument& argument) {
    return {static_cast<const std::byte*>(argument.address), argument.bytes};
  }

  void check_objects() {
    for (std::size_t i = 0; i < objects_.size(); ++i) {
      const Signature::Argument& own = signature_.arguments[i];
      if (is_stepped_[i] != 0 && !std::ranges::equal(bytes_of(own), objects_[i]))
        give_up(changes_minimizer);
    }
  }

  void bind(int leaf, int step) {
    Buffer& buffer = *bound_[leaf];
    if (!is_plain(buffer)) return give_up("it has tensors of strings or other objects");
    if (buffer.is_packed) return bind_packed(static_cast<PackedWeight&>(buffer));
    Slot slot = slot_like(buffer, Slot::Role::input);
    const Known* const other = step == none ? memory_.find(buffer.data, slot.bytes()) : nullptr;
    if (other != nullptr && other->buffer != &buffer)
      return give_up("two of its arguments overlap");
    if (other != nullptr)
      return void(script_.twins.emplace_back(script_.slots[other->slot].leaf, leaf));
    slot.leaf = leaf;
    slot.step = step;
    memory_.add(buffer.data, slot.bytes(), buffer).slot = script_.slots.add(slot);
  }

  /// Its kernels take the address of the weight itself.
  void bind_packed(PackedWeight& weight) {
    script_.constants.push_back(new_owner<Buffer>(weight));
    memory_.add(&weight, sizeof weight, weight);
    if (Buffer* const dense = weight.dense)
      memory_.add(dense->data, slot_like(*dense, {}).bytes(), *dense);
  }

  /// From now on nothing writes over it.
  int slot_handed_out(const Shared<Buffer>& buffer) {
    const void* const data = buffer && buffer->is_packed ? buffer.get() : data_of(buffer);
    Known* const known = obstacle() == nullptr ? find(data) : nullptr;
    if (known == nullptr) return none;
    const int slot = slot_of(*known);
    if (script_.slots[slot].role == Slot::Role::scratch)
      script_.slots[slot].role = Slot::Role::output;
    handed_out_.push_back(buffer);
    marked_.push_back({slot, false, none, 0});
    return slot;
  }

  Supply supply_of(const Array& array) {
    if (array.buffer && array.buffer->keeps_floats)
      give_up("it hands on 16-bit gradients that it has clipped or scaled");
    if (!array.is_sparse() || (array.deferred().merge == nullptr && !array.is_lazy_zero()))
      return {slot_handed_out(array.buffer)};
    Supply supply{none, array.with_rows({})};
    for (const Deferred::Rows& rows : array.deferred().rows)
      supply.rows.push_back(
          {slot_handed_out(rows.indices), slot_handed_out(rows.values), rows.count});
    return supply;
  }

  /// It reads all that was handed out since the last.
  void mark(const Routine& routine) {
    append({.routine = &routine,
            .job = nullptr,
            .bytes = 0,
            .references = marked_,
            .step = script_.steps.count() - 1});
    marked_.clear();
  }

  /// Whether the arguments have the form that they had.
  bool retake() {
    call_retake_(retake_);
    bool is_same = signature_.obstacle == nullptr && signature_.words.size() == words_.size() &&
                   signature_.leaves.size() == bound_.size();
    for (std::size_t i = 0; is_same && i < words_.size(); ++i)
      is_same = ((signature_.words[i] ^ words_[i]) & masks[i]) == 0;
    if (!is_same) give_up("it changes the sizes or the settings of an argument");
    return is_same;
  }

  [[nodiscard]] const Array& leaf_at(int leaf) const {
    return *signature_.leaves[static_cast<std::size_t>(leaf)];
  }

  PoolVector<Assignment> assignments() {
    PoolVector<Assignment> all;
    if (!retake()) return all;
    for (int leaf = 0; leaf < bound_.count(); ++leaf) {
      if (leaf_at(leaf).buffer.get() == bound_[leaf].get()) continue;
      all.push_back({leaf, supply_of(leaf_at(leaf))});
      handed_out_.push_back(std::exchange(bound_[leaf], leaf_at(leaf).buffer));
    }
    return all;
  }

  std::uint64_t add_lineage(std::uint64_t first_position) {
    lineages_.push_back({&kept_in(script_.lasting, Generator()), first_position});
    return first_origin_ + lineages_.size() - 1;
  }

  StreamSource source_of(const Generator& generator) {
    const std::uint64_t position = Draw::origin(generator) - first_origin_;
    if (position >= lineages_.size()) {
      give_up("it uses a generator that is not among its arguments");
      return {};
    }
    const Lineage& own = lineages_[position];
    return {own.replayed, Draw::state(generator).position - own.first_position};
  }

  Signature& signature_;
  PoolVector<std::uint64_t> words_;
  /// The bytes of each argument, as its last step left them.
  PoolVector<PoolVector<std::byte>> objects_;
  const void* retake_;
  void (*call_retake_)(const void* retake);
  /// What each tensor of the arguments was last seen to hold.
  Table<Shared<Buffer>> bound_;
  PoolVector<Shared<Buffer>> handed_out_;
  PoolVector<Reference> marked_;
  /// For each argument.
  PoolVector<char> is_stepped_;
  bool is_stepping_ = false;
  /// The tensors that the step under way may replace.
  PoolVector<int> stepped_;
  std::uint64_t first_origin_ = std::uint64_t{++recordings_begun} << 32U;
  PoolVector<Lineage> lineages_;
};

}  // namespace tfdsl::detail::plan
