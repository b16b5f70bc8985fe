#pragma once

// A formula as run-time data, for code that translates it.

#include <boost/hana/at.hpp>
#include <cstddef>
#include <utility>

#include "tfdsl/formula/nodes.hpp"
#include "tfdsl/storage/pool.hpp"
#include "tfdsl/types/data_type.hpp"

namespace tfdsl::detail {

/// One node of a formula.
struct Term {
  enum class Kind { argument, whole, number, call };

  Kind kind;
  /// An argument's position, a whole number, the size of a number, or the operands of a call.
  int value = 0;
  /// A number of the dtype `dtype`, or what stands for a function.
  const void* address = nullptr;
  DataType dtype = DataType::invalid;
};

/// `Names::of<Function, OperandCount>()` stands for a function. The terms point into the formulas.
template <class Names>
struct FormulaTerms {
  /// The operands of a call come before it.
  PoolVector<Term> terms;

  template <int Position>
  void add_formula(formula::Argument<Position> /*argument*/) {
    add(Term::Kind::argument, Position);
  }

  template <int Value>
  void add_formula(formula::Whole<Value> /*whole*/) {
    add(Term::Kind::whole, Value);
  }

  template <class C>
  void add_formula(const formula::Number<C>& number) {
    add_number(number.value);
  }

  template <class Function, class... Operands>
  void add_formula(const formula::Call<Function, Operands...>& call) {
    add_formula(call.operands);
    add(Term::Kind::call, sizeof...(Operands), Names::template of<Function, sizeof...(Operands)>());
  }

  template <class... Nodes>
  void add_formula(const boost::hana::basic_tuple<Nodes...>& nodes) {
    add_each(nodes, std::index_sequence_for<Nodes...>{});
  }

  template <class T>
  void add_number(const T& number) {
    add(Term::Kind::number, sizeof(T), &number, data_type<T>);
  }

 private:
  template <class Nodes, std::size_t... Each>
  void add_each(const Nodes& nodes, std::index_sequence<Each...> /*all*/) {
    (add_formula(boost::hana::at_c<Each>(nodes)), ...);
  }

  [[gnu::noinline]] void add(Term::Kind kind, int value, const void* address = nullptr,
                             DataType dtype = DataType::invalid) {
    terms.push_back({kind, value, address, dtype});
  }
};

}  // namespace tfdsl::detail
