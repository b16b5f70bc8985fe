#pragma once

// What an op does, for an observer that asks: with its attributes, and with its types erased.

#include <boost/hana/at.hpp>
#include <cstddef>
#include <utility>

#include "tfdsl/formula/nodes.hpp"
#include "tfdsl/storage/pool.hpp"
#include "tfdsl/types/data_type.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl::detail {

/// The comments give `Meaning::settings`, and then `Meaning::details`.
enum class Action {
  unknown,
  formula,  // the dtype that it is computed in
  reshape,
  cast,
  broadcast,  // the sizes that the input is read as
  transpose,  // the order of the axes
  extract,    // the set of axes that a `Slice` cuts; a `Layout`
  embed,      // none; a `Layout`. The one term is the background.
  concat,     // the axis
  gather,     // the axis
  sum,        // the set of axes, as for the next five
  prod,
  reduce_max,
  reduce_min,
  reduce_all,
  reduce_any,
  argmax,  // the axis
  argmin,  // the axis
  matmul,  // whether each operand is transposed
  softmax,
  log_softmax,
  convolve,  // whether it is depthwise; `Windows`
  max_pool,  // none; `Windows`
  string_strip,
  hash_bucket,  // the number of buckets
};

/// One node of a formula.
struct Term {
  enum class Kind { argument, whole, number, call };
  Kind kind;
  /// An argument's position, a whole number, or how many operands a call has.
  int value = 0;
  /// A number of the dtype `dtype`, or a function's `identity_of`.
  const void* address = nullptr;
  DataType dtype = DataType::invalid;
};

/// Its address stands for the function. It is not const, so that no linker merges two of them.
template <class Function>
inline char identity_of = 0;

/// Valid while the op runs.
struct Meaning {
  Action action = Action::unknown;
  Extents settings;
  const void* details = nullptr;
  /// The formula of each output, with the operands of a call before it.
  PoolVector<Term> terms;

  [[gnu::cold, gnu::noinline]] void is(Action kind, Index setting = 0, const void* more = nullptr) {
    action = kind;
    settings = extents_of(setting);
    details = more;
  }

  void is(Action kind, const Extents& several) {
    action = kind;
    settings = several;
  }

  template <int Position>
  void spell(formula::Argument<Position> /*argument*/) {
    add(Term::Kind::argument, Position);
  }

  template <int Value>
  void spell(formula::Whole<Value> /*whole*/) {
    add(Term::Kind::whole, Value);
  }

  template <class C>
  void spell(const formula::Number<C>& number) {
    spell_number(number.value);
  }

  template <class Function, class... Operands>
  void spell(const formula::Call<Function, Operands...>& call) {
    spell_each(call.operands, std::index_sequence_for<Operands...>{});
    add(Term::Kind::call, sizeof...(Operands), &identity_of<Function>);
  }

  template <class T>
  void spell_number(const T& number) {
    add(Term::Kind::number, 0, &number, data_type<T>);
  }

 private:
  template <class Operands, std::size_t... Each>
  void spell_each(const Operands& operands, std::index_sequence<Each...> /*all*/) {
    (spell(boost::hana::at_c<Each>(operands)), ...);
  }

  [[gnu::cold, gnu::noinline]] void add(Term::Kind kind, int value, const void* address = nullptr,
                                        DataType dtype = DataType::invalid) {
    terms.push_back({kind, value, address, dtype});
  }
};

/// Leads to an op's `explain(Meaning&)`, if it has one.
class Explainer {
 public:
  Explainer() = default;

  template <class Op>
  explicit Explainer(const Op& op) {
    if constexpr (requires(Meaning& meaning) { op.explain(meaning); }) {
      op_ = &op;
      explain_ = call<Op>;
    }
  }

  Meaning operator()() const {
    Meaning meaning;
    if (explain_ != nullptr) explain_(op_, meaning);
    return meaning;
  }

 private:
  template <class Op>
  [[gnu::cold]] static void call(const void* op, Meaning& meaning) {
    static_cast<const Op*>(op)->explain(meaning);
  }

  const void* op_ = nullptr;
  void (*explain_)(const void* op, Meaning& meaning) = nullptr;
};

}  // namespace tfdsl::detail
