#include "values/attention.hpp"

#include <cmath>

#include "code/names.hpp"
#include "values/elementwise.hpp"
#include "values/fields.hpp"
#include "values/masks.hpp"
#include "values/structure.hpp"
#include "values/views.hpp"

namespace importer {
namespace {

/// What `attention` takes for this bias: a mask of [batch, keys] if that will do, or else a bias of
/// rank 4. Null, if it changes nothing.
Value mask_or_bias(const Value& bias, const Dims& scores) {
  const Value mask = mask_behind(bias);
  if (uniform_number(bias) == 0 || (mask && uniform_number(mask) == 1)) return {};
  if (mask && mask.rank() > 0 && mask.rank() <= 4 && mask.dim(-1) != 1 &&
      with_rank(mask, 4).dims().part(1, 3) == Dims{1, 1}) {
    const Value flags =
        cast(reshaped(mask, with_rank(mask, 4).dims().at_each({0, 3})), DataType::boolean);
    const Dims dims = scores.at_each({0, 3});
    return conformed(flags.dim(0) == 1 ? expanded(flags, {dims[0], 1}) : flags, dims);
  }
  const Value whole = with_rank(bias, 4);
  return conformed(whole, counting(0, 4).map([&](Index axis) {
    return whole.dim(axis).name().empty() ? whole.dim(axis) : scores[axis];
  }));
}

/// The columns of a dense layer that give the queries, the keys or the values.
struct Projection {
  Value dense;
  Size first;

  [[nodiscard]] Value input() const { return dense.input(0); }
  [[nodiscard]] bool has_bias() const { return static_cast<bool>(dense.input(2)); }
  [[nodiscard]] Value weight(const Size& width) const {
    return sliced(dense.input(1), 1, first, width);
  }
  [[nodiscard]] Value bias(const Size& width) const {
    if (!has_bias()) return filled(dense.program(), dense.dtype(), {width}, 0);
    return sliced(reshaped(dense.input(2), {dense.dim(-1)}), 0, first, width);
  }
};

struct Heads {
  /// Whether the input is [steps, batch, width], as PyTorch's own layer has it within.
  bool has_steps_first;
  Size batch;
  Size count;
  Size steps;
  Size size;
  bool is_causal;

  [[nodiscard]] Size width() const { return count * size; }

  /// Whether the view takes [batch, heads, steps, size] from the columns of its source.
  [[nodiscard]] bool are_split_by(const View& view) const {
    const Size columns = view.source.dim(2);
    return view.offset.number() && is_less(columns, view.offset + width()) == 0 &&
           view.walks({{batch, has_steps_first ? columns : steps * columns},
                       {count, size},
                       {steps, has_steps_first ? batch * columns : columns},
                       {size, 1}});
  }

  /// Whether the view puts the heads side by side again, in the layout of the input.
  [[nodiscard]] bool are_joined_by(const View& view) const {
    const Runs leading{{batch, steps * width()}, {steps, size}};
    return view.offset == 0 && view.walks((has_steps_first ? leading.at_each({1, 0}) : leading) +
                                          Runs{{count, steps * size}, {size, 1}});
  }
};

Path shared_start(const Path& a, const Path& b) {
  return {a.begin(), std::ranges::mismatch(a, b).in1};
}

/// Null, unless the layer has the parameters of the parts. It may add a bias to the keys, which
/// changes no result.
Field* attention_field(const Sequence<Projection>& parts, const Value& output, const Heads& heads) {
  const Projection last{output, 0};
  const bool has_bias = last.has_bias();
  if (parts[0].has_bias() != has_bias || parts[2].has_bias() != has_bias ||
      (parts[1].has_bias() && !has_bias))
    return nullptr;
  const Size width = heads.width();
  Path path = output->expression->field->path;
  for (const Projection& part : parts) {
    if (part.dense.input(1)->is_quantized != output.input(1)->is_quantized) return nullptr;
    path = shared_start(path, part.dense->expression->field->path);
  }
  const auto joined = [&](auto member) {
    return concatenated(parts.map([&](const Projection& own) { return (own.*member)(width); }), -1);
  };
  Field* const field = layer_field(
      {"attention",
       fmt::format("nn::MultiHeadAttention<{}, {}, {}{}{}, Device>", type_of(output.dtype()),
                   dimension_of(width), dimension_of(heads.count),
                   heads.is_causal ? ", nn::Causal" : "", has_bias ? "" : ", nn::NoBias"),
       {{"input.weight", joined(&Projection::weight)},
        {"input.bias", has_bias ? joined(&Projection::bias) : Value()},
        {"output.weight", last.weight(width)},
        {"output.bias", has_bias ? last.bias(width) : Value()}}});
  field->path = path.empty() || is_index(path.back()) ? path + Path{"attention"} : path;
  return field;
}

}  // namespace

Value attention(const Value& queries, const Value& keys, const Value& values, Exact scale,
                const Value& bias) {
  const Ints steps_before_heads{0, 2, 1, 3};
  const Dims scores = queries.dims().with(3, keys.dim(2));
  const Value own_keys = conformed(keys, queries.dims().with(1, keys.dim(1)).with(2, keys.dim(2)));
  const Value own_values = conformed(values, own_keys.dims().with(3, values.dim(3)));
  Call result{"attention($0, $1, $2",
              {},
              queries.dtype(),
              queries.dims().with(3, values.dim(3)),
              steps_before_heads};
  for (const Value& x : {queries, own_keys, own_values})
    result.operands.push_back(code_of(x, steps_before_heads));

  const bool hides_later = bias && scores[2] == scores[3] && is_causal(bias, scores[3]);
  const Value extra = bias && !hides_later ? mask_or_bias(bias, scores) : Value();
  if (extra) {
    result.operands.push_back(code_of(extra));
    result.text += ", $3";
    if (extra.rank() == 2 && result.operands[3]->hint.empty()) result.operands[3]->hint = "mask";
  }
  const auto size = queries.dim(3).number();
  const bool is_usual = size && std::abs(scale * std::sqrt(static_cast<Exact>(*size)) - 1) < 1e-6;
  Path options;
  if (hides_later) options.emplace_back(".causal = true");
  if (!is_usual)
    options.push_back(".scale = " + literal(DataType::float64, static_cast<float>(scale)));
  result.text += options.empty() ? ")" : fmt::format(", {{{}}})", listed(options));
  const Value mixed = emit(queries.program(), result);
  if (!is_usual || (extra && extra.rank() != 2)) return mixed;
  // The last input is there if it is causal.
  return mixed.made_by("attention", {queries, keys, values, hides_later ? bias : Value()});
}

Value self_attention(const Value& output) {
  if (output.rank() != 3) return {};
  const View joined = view_of(output.input(0));
  const Value& mixed = joined.source;
  if (!mixed.is("attention")) return {};
  const Sequence<View> views = mixed->inputs.part(0, 3).map(view_of);
  const auto parts = views.map([](const View& own) { return Projection{own.source, own.offset}; });
  for (const Projection& part : parts) {
    if (!part.dense.is("dense") || part.input() != parts[0].input()) return {};
  }
  const Value x = parts[0].input();
  const Expressions mask = mixed->expression->operands.from(3);
  if (x.dims() != output.dims() || x.dims() != output.input(0).dims() || !x.dim(2).number())
    return {};
  for (const bool has_steps_first : {false, true}) {
    const Ints order = has_steps_first ? Ints{1, 0, 2} : Ints{0, 1, 2};
    const Heads heads{has_steps_first, x.dim(order[0]), x.dim(2) / mixed.dim(3),
                      x.dim(order[1]), mixed.dim(3),    static_cast<bool>(mixed.input(3))};
    const auto fits = [&](Index k) {
      return mixed.input(k).dims() == mixed.dims() && heads.are_split_by(views[k]);
    };
    if (heads.width() != x.dim(2) || mixed.dim(2) != heads.steps || !heads.are_joined_by(joined) ||
        !std::ranges::all_of(counting(0, 3), fits) ||
        (!mask.empty() && mixed.dim(0) != heads.batch))
      continue;
    Call call{mask.empty() ? "@($0)" : "@($0, $1)", Expressions{code_of(x, order)} + mask,
              x.dtype(), x.dims(), order};
    call.field = attention_field(parts, output, heads);
    return call.field != nullptr ? emit(x.program(), call) : Value();
  }
  return {};
}

}  // namespace importer
