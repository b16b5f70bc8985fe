#include "values/masks.hpp"

#include "values/elementwise.hpp"
#include "values/fields.hpp"
#include "values/structure.hpp"

namespace importer {
namespace {

constexpr int max_depth = 6;

/// Added to a score, it leaves a weight of 0.
bool hides_key(const std::optional<Exact>& number) { return number && *number <= -10000; }

Value unstretched(Value x) {
  while (x.is("expand")) x = x.input(0);
  return x;
}

/// Square matrices with one number up to the diagonal, and one above it.
struct Triangles {
  Exact lower;
  Exact upper;
};

std::optional<Triangles> triangles_in(const Constant& all) {
  if (all.count() < 2) return std::nullopt;
  const Index side = all.dims.back();
  const Triangles both{all.at(0), all.at(1)};
  for (Index i = 0; i < all.count(); ++i) {
    if (all.at(i) != (i % side > i / side % side ? both.upper : both.lower)) return std::nullopt;
  }
  return both;
}

/// `parts` are those of the inputs of `x`.
std::optional<Triangles> triangles_after(const Value& x, const Sequence<Triangles>& parts) {
  if (x.is("reshape") || x.is("expand")) return parts[0];
  if (x.is("tril") && x.input(1).number() == 0) return Triangles{parts[0].lower, 0};
  if (x.is("triu") && x.input(1).number() == 1) return Triangles{0, parts[0].upper};
  if (!x.is("where") && !x.is("equal") && !x.is("not")) return std::nullopt;
  const auto of = [&](Exact Triangles::* half) {
    if (x.is("where")) return parts[parts[0].*half != 0 ? 1 : 2].*half;
    return Exact{parts[0].*half == (x.is("not") ? 0 : parts[1].*half) ? 1.0 : 0.0};
  };
  return Triangles{of(&Triangles::lower), of(&Triangles::upper)};
}

std::optional<Triangles> triangles_in(const Value& x, const Size& side, int depth = max_depth) {
  if (const auto number = uniform_number(x)) return Triangles{*number, *number};
  if (depth == 0 || x.rank() < 2 || x.dim(-1) != side || x.dim(-2) != side) return std::nullopt;
  if (const auto& constant = x->constant) {
    const auto both = triangles_in(*constant);
    return both && is_parameter(x) && hides_key(both->upper) ? std::nullopt : both;
  }
  Sequence<Triangles> parts;
  for (const Value& input : x->inputs) {
    const auto own = input ? triangles_in(input, side, depth - 1) : std::nullopt;
    if (!own) return std::nullopt;
    parts.push_back(*own);
  }
  return triangles_after(x, parts);
}

}  // namespace

Value mask_behind(Value bias) {
  bias = unstretched(bias);
  if (bias.is("reshape")) {
    const Value mask = mask_behind(bias.input(0));
    if (mask && mask.dims() == bias.input(0).dims()) return reshaped(mask, bias.dims());
  }
  if (bias.is("where")) {
    const Value test = unstretched(bias.input(0));
    const auto where_true = uniform_number(bias.input(1));
    const auto where_false = uniform_number(bias.input(2));
    if (where_true == 0 && hides_key(where_false)) return test;
    if (where_false == 0 && hides_key(where_true)) return call("not", {test});
  }
  if (bias.is("multiply") && hides_key(bias.input(1).number()) && bias.input(0).is("subtract")) {
    const Value rest = bias.input(0);
    const Value flags = unstretched(rest.input(1));
    if (rest.input(0).number() == 1 && flags.is("cast") && !is_float(flags.input(0).dtype())) {
      return unstretched(flags.input(0));
    }
  }
  return {};
}

bool is_causal(const Value& bias, const Size& steps) {
  const auto both = triangles_in(bias, steps);
  return both && both->lower == 0 && hides_key(both->upper);
}

}  // namespace importer
