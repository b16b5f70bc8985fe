#pragma once

// What an op does, for an observer that asks. An op's `explain(tell)` tells it one of the
// structs of `detail::op`, which may point into the op, and so is valid only for that call.

#include <cstddef>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/api/terms.hpp"
#include "tfdsl/storage/array.hpp"
#include "tfdsl/types/data_type.hpp"
#include "tfdsl/types/pack.hpp"
#include "tfdsl/types/window.hpp"

namespace tfdsl::detail {

/// Its address stands for the function. It is not const, so that no linker merges two of them.
template <class Function>
inline char identity_of = 0;

struct Identities {
  template <class Function, int>
  static const void* of() {
    return &identity_of<Function>;
  }
};

/// Python's `begin:end:step` as a program gave it, for each axis in `axes`.
struct Cuts {
  Axes axes = 0;
  Extents begin, end, step;
};

namespace op {

/// One formula for each output, computed in `dtype`.
struct Formula : FormulaTerms<Identities> {
  DataType dtype = DataType::invalid;
};
struct Reshape {};
struct Cast {};
struct Broadcast {
  /// The sizes that the input is read as.
  Extents from;
};
struct Transpose {
  Extents order;
};
struct Extract {
  Layout view;
  /// It may be null.
  const Cuts* cuts;
};
struct Embed {
  Layout view;
  Term background;
};
struct Concat {
  int axis;
};
struct Gather {
  int axis;
};
struct Reduce {
  enum Kind { sum, prod, max, min, all, any } kind;
  Axes axes;
};
struct ArgBest {
  bool is_max;
  int axis;
};
struct RunningSum {
  int axis;
  bool reverse;
};
/// A third input is a bias.
struct Product {
  bool transposes_a;
  bool transposes_b;
};
struct Softmax {
  bool is_log;
};
/// A third input is a bias. A transposed one has the filter first.
struct Convolve {
  Windows windows;
  Window settings;
  bool is_depthwise;
  bool is_transposed;
};
struct MaxPool {
  Windows windows;
  Window settings;
};
struct RowNorm {
  bool centers;
  double epsilon;
};
struct Recur {
  RecurrentCell cell;
};
struct Attend {
  /// Where the queries, the keys or the values are: from a column on, in an input.
  struct Part {
    std::size_t input;
    Index column;
    Index heads;
    Index size;
  } parts[3];
  double scale;
  bool is_causal;
  /// [batch, keys], or null.
  const Array* mask;
};
struct Draw {
  Distribution distribution;
};
struct StringStrip {};
struct HashBucket {
  Index buckets;
};

template <template <class...> class List>
using Every = List<Formula, Reshape, Cast, Broadcast, Transpose, Extract, Embed, Concat, Gather,
                   Reduce, ArgBest, RunningSum, Product, Softmax, Convolve, MaxPool, RowNorm, Recur,
                   Attend, Draw, StringStrip, HashBucket>;

}  // namespace op

/// A reference to a function that takes some or all of the structs of `op`.
class Listener {
 public:
  template <class F>
  explicit Listener(F& function) : function_(&function), call_(call<F>) {}

  template <class Attributes>
  void operator()(const Attributes& attributes) const {
    call_(function_, position_among<Attributes>(op::Every<Pack>{}), &attributes);
  }

 private:
  template <class Attributes, class... All>
  static constexpr int position_among(Pack<All...> /*all*/) {
    return position<Attributes, All...>;
  }

  template <class F>
  static void call(void* function, int kind, const void* attributes) {
    [&]<class... All>(Pack<All...> /*all*/) {
      const auto offer = [&]<class Own>(const Own* own) {
        if constexpr (requires(F& f) { f(*own); }) (*static_cast<F*>(function))(*own);
      };
      ((kind == position<All, All...> ? offer(static_cast<const All*>(attributes)) : void()), ...);
    }(op::Every<Pack>{});
  }

  void* function_;
  void (*call_)(void* function, int kind, const void* attributes);
};

/// Leads to an op's `explain`, if it has one.
class AttributeSource {
 public:
  AttributeSource() = default;

  template <class Op>
  explicit AttributeSource(const Op& op) {
    if constexpr (requires(const Listener& tell) { op.explain(tell); }) {
      op_ = &op;
      explain_ = call<Op>;
    }
  }

  /// Calls `f` with the op's attributes, if it tells any and `f` takes them.
  template <class F>
  void visit(F f) const {
    if (explain_ != nullptr) explain_(op_, Listener(f));
  }

 private:
  template <class Op>
  [[gnu::cold]] static void call(const void* op, const Listener& tell) {
    static_cast<const Op*>(op)->explain(tell);
  }

  const void* op_ = nullptr;
  void (*explain_)(const void* op, const Listener& tell) = nullptr;
};

}  // namespace tfdsl::detail
