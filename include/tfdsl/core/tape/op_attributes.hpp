#pragma once

// What an op does, for an observer that asks: with its attributes, and with its types erased.

#include <boost/hana/at.hpp>
#include <cstddef>
#include <utility>

#include "tfdsl/backend/api/terms.hpp"
#include "tfdsl/storage/pool.hpp"
#include "tfdsl/types/data_type.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl::detail {

/// The comments give `OpAttributes::settings`, and then `OpAttributes::details`.
enum class OpKind {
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

/// Its address stands for the function. It is not const, so that no linker merges two of them.
template <class Function>
inline char identity_of = 0;

struct Identities {
  template <class Function, int>
  static const void* of() {
    return &identity_of<Function>;
  }
};

/// Valid while the op runs. Its terms are the formula of each output.
struct OpAttributes : FormulaTerms<Identities> {
  OpKind action = OpKind::unknown;
  Extents settings;
  const void* details = nullptr;

  [[gnu::cold, gnu::noinline]] void is(OpKind kind, Index setting = 0, const void* more = nullptr) {
    action = kind;
    settings = extents_of(setting);
    details = more;
  }

  void is(OpKind kind, const Extents& several) {
    action = kind;
    settings = several;
  }
};

/// Leads to an op's `explain(OpAttributes&)`, if it has one.
class AttributeSource {
 public:
  AttributeSource() = default;

  template <class Op>
  explicit AttributeSource(const Op& op) {
    if constexpr (requires(OpAttributes& attributes) { op.explain(attributes); }) {
      op_ = &op;
      explain_ = call<Op>;
    }
  }

  OpAttributes operator()() const {
    OpAttributes attributes;
    if (explain_ != nullptr) explain_(op_, attributes);
    return attributes;
  }

 private:
  template <class Op>
  [[gnu::cold]] static void call(const void* op, OpAttributes& attributes) {
    static_cast<const Op*>(op)->explain(attributes);
  }

  const void* op_ = nullptr;
  void (*explain_)(const void* op, OpAttributes& attributes) = nullptr;
};

}  // namespace tfdsl::detail
