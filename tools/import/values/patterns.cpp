#include "values/patterns.hpp"

#include <cmath>
#include <numbers>

#include "values/attention.hpp"
#include "values/elementwise.hpp"
#include "values/fields.hpp"
#include "values/layers.hpp"
#include "values/quantized.hpp"
#include "values/structure.hpp"
#include "values/views.hpp"

namespace importer {
namespace {

/// How far into a product a pattern looks.
constexpr int max_depth = 4;

/// Within the rounding of the constant in its dtype.
bool is_near(const Value& like, Exact number, Exact wanted) {
  return std::abs(number / wanted - 1) < (width_of(like.dtype()) > 2 ? 1e-6 : 4e-3);
}

/// `f(a, b)` or else `f(b, a)`, if `x` is `op(a, b)`.
template <class F>
Value either_way(const Value& x, std::string_view op, const F& f) {
  if (!x.is(op)) return {};
  const Value first = f(x.input(0), x.input(1));
  return first ? first : f(x.input(1), x.input(0));
}

/// A number times some values.
struct Product {
  Exact number = 1;
  Values factors;

  /// It does not take `whole` apart.
  explicit Product(const Value& x, const Value& whole = {}) { add(x, whole, max_depth); }

  [[nodiscard]] bool is(Exact wanted, const Values& others) const {
    return std::ranges::is_permutation(factors, others) && is_near(others[0], number, wanted);
  }

 private:
  void add(const Value& x, const Value& whole, int depth) {
    const bool is_open = depth > 0 && x != whole;
    if (const auto own = x.number()) {
      number *= *own;
    } else if (is_open && x.is("multiply")) {
      for (const Value& factor : x->inputs) add(factor, whole, depth - 1);
    } else if (is_open && x.is("square")) {
      add(x.input(0), whole, depth - 1);
      add(x.input(0), whole, depth - 1);
    } else if (is_open && x.is("pow") && x.input(1).number() == 3) {
      factors = factors + Values::filled(3, x.input(0));
    } else if (const auto by = is_open && x.is("divide") ? x.input(1).number() : std::nullopt) {
      number /= *by;
      add(x.input(0), whole, depth - 1);
    } else {
      factors.push_back(x);
    }
  }
};

/// `x` without a number that it was multiplied by, perhaps before its axes were moved.
Value unscaled(const Value& x, Exact& scale, int depth = max_depth) {
  if (depth == 0) return x;
  if (x.is("transpose") || x.is("reshape")) {
    const Value inner = unscaled(x.input(0), scale, depth - 1);
    if (inner == x.input(0)) return x;
    return x.is("reshape") ? reshaped(inner, x.dims())
                           : transposed(inner, integers_in(x.input(1), "perm"));
  }
  for (const Index own : {0, 1}) {
    if (!x.is("multiply") && !(x.is("divide") && own == 0)) break;
    const auto by = x.input(1 - own).number();
    if (!by || x.input(own).rank() != x.rank()) continue;
    scale *= x.is("divide") ? 1 / *by : *by;
    return unscaled(x.input(own), scale, depth - 1);
  }
  return x;
}

/// `u`, if `x` is `1 + function(u)`.
Value within_one_plus(const Value& x, std::string_view function) {
  return either_way(x, "add", [&](const Value& a, const Value& b) {
    return a.is(function) && b.number() == 1 ? a.input(0) : Value();
  });
}

/// The one tensor that `x` is a multiple of.
Value multiplicand(const Value& x) {
  if (x.is("divide") && x.input(1).number()) return x.input(0);
  return either_way(x, "multiply",
                    [](const Value& a, const Value& b) { return b.number() ? a : Value(); });
}

Value gelu(const Value& x) {
  if (!x.is("multiply") && !x.is("divide")) return {};
  for (const Value& gate : Product(x).factors) {
    if (const Value inner = within_one_plus(gate, "erf")) {
      const Value input = multiplicand(inner);
      if (input && Product(inner, input).is(1 / std::numbers::sqrt2, {input}) &&
          Product(x, input).is(0.5, {input, gate})) {
        return call("gelu", {input});
      }
    }
    if (const Value inner = within_one_plus(gate, "tanh")) {
      const Value sum = multiplicand(inner);
      const Value input = either_way(sum, "add", [](const Value& a, const Value& b) {
        return Product(b, a).is(0.044715, {a, a, a}) ? a : Value();
      });
      if (input && Product(inner, sum).is(std::sqrt(2 / std::numbers::pi), {sum}) &&
          Product(x, input).is(0.5, {input, gate})) {
        return call("gelu_tanh", {input});
      }
    }
  }
  return {};
}

Value silu(const Value& x) {
  return either_way(x, "multiply", [](const Value& a, const Value& b) {
    return b.is("sigmoid") && b.input(0) == a ? call("silu", {a}) : Value();
  });
}

Value biased_dense(const Value& x) {
  return either_way(x, "add", [](const Value& a, const Value& bias) {
    const bool fits = a.is("dense") && !a.input(2) && bias->constant && bias.rank() > 0;
    return fits ? dense(a.input(0), a.input(1), bias) : Value();
  });
}

/// The last layer of a self-attention may be on a matrix, whose rows are only then split again.
Value unflattened_dense(const Value& x) {
  if (!x.is("reshape") || x.rank() != 3 || !x.input(0).is("dense")) return {};
  const Value flat = x.input(0);
  const Value input = flat.input(0);
  if (flat.rank() != 2 || flat.dim(1) != x.dim(2) || !view_of(input).source.is("attention"))
    return {};
  return dense(reshaped(input, x.dims().with(2, input.dim(1))), flat.input(1), flat.input(2));
}

/// The axis of `x` along which this constant has its elements, if it is only one.
std::optional<Index> axis_of_vector(const Value& vector, const Value& x) {
  if (!fit_for_layer({vector}) || vector.rank() > x.rank() || vector.number()) return std::nullopt;
  const Index own = vector.dims().find(product_of(vector.dims()));
  const Index axis = own + x.rank() - vector.rank();
  if (own == vector.rank() || x.dim(axis) != vector.dim(own)) return std::nullopt;
  return axis;
}

/// What `x` reduces by this op, if it keeps the one axis, which is then `axis`.
Value reduced_along(const Value& x, std::string_view op, Index& axis) {
  if (!x.is(op) || x.rank() != x.input(0).rank() || x.input(1).dims() != Dims{1}) return {};
  axis = integers_in(x.input(1), "axes")[0];
  return x.input(0);
}

/// What `x` is the mean of, along this axis alone, which it keeps.
Value averaged(const Value& x, Index axis) {
  Index own = -1;
  const Value all = reduced_along(x, "mean", own);
  return own == axis ? all : Value();
}

/// What `x` is, less its mean.
Value uncentered(const Value& x, Index axis) {
  return x.is("subtract") && averaged(x.input(1), axis) == x.input(0) ? x.input(0) : Value();
}

/// `d`, if `x` is `sqrt(mean(square(d)) + epsilon)`.
Value spread_of(const Value& x, Index axis, Exact& epsilon) {
  if (!x.is("sqrt")) return {};
  return either_way(x.input(0), "add", [&](const Value& mean, const Value& small) {
    const Value squares = averaged(mean, axis);
    const bool is_square =
        squares.is("square") || (squares.is("multiply") && squares.input(0) == squares.input(1));
    epsilon = small.number().value_or(-1);
    return is_square && epsilon >= 0 ? squares.input(0) : Value();
  });
}

/// `y`, if `x` is `1 / y`.
Value inverted(const Value& x) {
  if (x.is("reciprocal")) return x.input(0);
  return x.is("divide") && x.input(0).number() == 1 ? x.input(1) : Value();
}

Value weighted_norm(const Value& x) {
  return either_way(x, "multiply", [](const Value& scores, const Value& weight) {
    const auto axis = axis_of_vector(weight, scores);
    if (!axis) return Value();
    Exact epsilon = 0;
    const auto over = [&](const Value& a, const Value& b) {
      return spread_of(b, *axis, epsilon) == a ? a : Value();
    };
    const Value deviations =
        scores.is("divide") ? over(scores.input(0), scores.input(1))
                            : either_way(scores, "multiply", [&](const Value& a, const Value& b) {
                                return over(a, inverted(b));
                              });
    if (!deviations) return Value();
    const Value input = uncentered(deviations, *axis);
    return row_norm(input ? input : deviations, *axis, static_cast<bool>(input), weight, {},
                    epsilon);
  });
}

Value biased_norm(const Value& x) {
  return either_way(x, "add", [](const Value& norm, const Value& bias) {
    const auto axis = norm.is("layer_norm") ? axis_of_vector(bias, norm) : std::nullopt;
    if (!axis || norm.input(1).number() != *axis) return Value();
    return row_norm(norm.input(0), *axis, true, norm.input(2), bias,
                    norm.input(3).number().value_or(0));
  });
}

Value weighted_group_norm(const Value& x) {
  return either_way(x, "add", [](const Value& scaled, const Value& bias) {
    return either_way(scaled, "multiply", [&](const Value& scores, const Value& weight) {
      if (!scores.is("reshape") || !scores.input(0).is("group_scores")) return Value();
      const Value grouped = scores.input(0).input(0);
      const Value input = grouped.input(0);
      if (input.dims() != scores.dims() || grouped.dim(0) != input.dim(0) ||
          axis_of_vector(weight, input) != 1 || axis_of_vector(bias, input) != 1)
        return Value();
      return group_norm(input, grouped.dim(1), reshaped(weight, {input.dim(1)}),
                        reshaped(bias, {input.dim(1)}),
                        scores.input(0).input(1).number().value_or(0));
    });
  });
}

/// The bias, if `shift` is `bias - mean(x) * scale`.
Value keras_bias(const Value& shift, const Value& x, const Value& scale, Index axis) {
  const auto with = [&](const Value& bias, const Value& product, bool is_negated) {
    return either_way(product, "multiply", [&](const Value& mean, const Value& by) {
      const bool fits = by == scale && mean.is("negate") == is_negated &&
                        axis_of_vector(bias, x) == axis &&
                        averaged(is_negated ? mean.input(0) : mean, axis) == x;
      return fits ? bias : Value();
    });
  };
  if (shift.is("subtract")) return with(shift.input(0), shift.input(1), false);
  return either_way(shift, "add", [&](const Value& a, const Value& b) { return with(a, b, true); });
}

/// Keras writes `x * scale + (bias - mean * scale)`, where the scale is the weight over the spread.
Value keras_norm(const Value& x) {
  return either_way(x, "add", [](const Value& scaled, const Value& shift) {
    return either_way(scaled, "multiply", [&](const Value& input, const Value& scale) {
      return either_way(scale, "multiply", [&](const Value& inverse, const Value& weight) {
        const auto axis = axis_of_vector(weight, input);
        Exact epsilon = 0;
        const Value deviations = axis ? spread_of(inverted(inverse), *axis, epsilon) : Value();
        if (!deviations || uncentered(deviations, *axis) != input) return Value();
        const Value bias = keras_bias(shift, input, scale, *axis);
        return bias ? row_norm(input, *axis, true, weight, bias, epsilon) : Value();
      });
    });
  });
}

/// `d - log(sum(exp(d)))`, where `d` is the logits less their greatest.
Value whole_log_softmax(const Value& x) {
  if (!x.is("subtract") || !x.input(1).is("log") || !x.input(0).is("subtract")) return {};
  const Value gaps = x.input(0);
  Ints axes{0, 0};
  const Value terms = reduced_along(x.input(1).input(0), "sum", axes[0]);
  const Value logits = reduced_along(gaps.input(1), "reduce_max", axes[1]);
  const bool fits =
      terms.is("exp") && terms.input(0) == gaps && logits == gaps.input(0) && axes[0] == axes[1];
  return fits ? softmax(logits, axes[0], "log_softmax") : Value();
}

Value attention_of(const Value& scaled, const Value& bias, const Value& given) {
  Exact scale = 1;
  const Value scores = unscaled(scaled, scale);
  const Index rank = given.rank();
  if (!scores.is("matmul") || scores.input(0).rank() != rank || scores.input(1).rank() != rank ||
      (bias && bias.rank() > rank))
    return {};
  // Without an axis of heads, there is one head.
  const auto by_heads = [&](const Value& x) {
    return rank == 3 && x && x.rank() == 3 ? unsqueezed(x, {1}) : x;
  };
  const Value queries = by_heads(unscaled(scores.input(0), scale));
  const Value keys = by_heads(moved_axis(unscaled(scores.input(1), scale), -1, -2));
  const Value values = by_heads(given);
  const Dims leading = queries.dims().part(0, 2);
  if (keys.dims().part(0, 2) != leading || values.dims().part(0, 2) != leading ||
      !std::isfinite(scale) || !is_float(values.dtype()) || queries.dim(3) == 0) {
    return {};
  }
  for (Index axis = -1; bias && axis >= -bias.rank(); --axis) {
    if (scores.dim(axis) == 1 && bias.dim(axis) != 1) return {};
  }
  const Value mixed = attention(queries, keys, values, scale, by_heads(bias));
  return rank == 3 ? squeezed(mixed, {1}) : mixed;
}

Value whole_attention(const Value& x) {
  if (!x.is("matmul") || x.rank() < 3 || x.rank() > 4 || x.input(1).rank() != x.rank()) return {};
  Value weights = x.input(0);
  // This gives zeros for a query that sees no key, as tfdsl's attention does.
  if (weights.is("where") && weights.input(0).is("is_nan") && weights.input(1).number() == 0 &&
      weights.input(0).input(0) == weights.input(2)) {
    weights = weights.input(2);
  }
  if (!weights.is("softmax")) return {};
  const Value logits = weights.input(0);
  if (!logits.is("add")) return attention_of(logits, {}, x.input(1));
  return either_way(logits, "add", [&](const Value& scores, const Value& bias) {
    return attention_of(scores, bias, x.input(1));
  });
}

}  // namespace

Value recognised(const Value& x) {
  for (const auto pattern :
       {biased_dense, unflattened_dense, gelu, silu, weighted_norm, biased_norm,
        weighted_group_norm, keras_norm, whole_log_softmax, whole_attention, rescaled_product}) {
    if (const Value whole = pattern(x); whole && whole.rank() == x.rank()) return whole;
  }
  return x;
}

}  // namespace importer
