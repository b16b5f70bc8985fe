// Attention and its positions.

#include <cmath>

#include "operators/operators.hpp"
#include "values/control.hpp"
#include "values/layers.hpp"
#include "values/patterns.hpp"

namespace importer {
namespace {

/// [batch, steps, heads * size] as [batch, heads, steps, size].
Value by_heads(const Value& x, const Size& heads) {
  return moved_axis(reshaped(x, {x.dim(0), x.dim(1), heads, x.dim(2) / heads}), 2, 1);
}

Value heads_joined(const Value& x) {
  return reshaped(moved_axis(x, 1, 2), {x.dim(0), x.dim(2), x.dim(1) * x.dim(3)});
}

/// Each head several times in a row, so that there are `heads`.
Value shared(const Value& x, const Size& heads) {
  const Dims each = x.dims().splice(2, 2, {heads / x.dim(1)});
  return x.dim(1) == heads ? x
                           : reshaped(expanded(unsqueezed(x, {2}), each), x.dims().with(1, heads));
}

Value scaled_scores(const Value& queries, const Value& keys, Exact scale) {
  const Value scores = product(queries, moved_axis(shared(keys, queries.dim(1)), 3, 2));
  if (scale != 0) return scores * scale;
  return scores /
         call("sqrt", {cast(size_value(scores.program(), queries.dim(3)), scores.dtype())});
}

/// Where a query may see a key, by their positions and the lengths. Null if everywhere.
Value visible_keys(const Site& node, const Size& queries, const Size& keys) {
  const Value key = iota(node.program, keys);
  const Value lengths = node[6] ? along(node[6], 0, 4) : Value();
  const Value first = lengths ? lengths - size_value(node.program, queries)
                              : size_value(node.program, node[4] ? node[4].dim(2) : 0);
  const Value ahead = key - (unsqueezed(iota(node.program, queries), {1}) + first);
  Value all;
  const auto require = [&](const Value& test) { all = all ? call("and", {all, test}) : test; };
  if (node.flag("is_causal")) require(call("less_equal", ahead, 0));
  if (const Index reach = node.integer("left_window_size", -1); reach >= 0)
    require(call("greater_equal", ahead, -reach));
  if (const Index reach = node.integer("right_window_size", -1); reach >= 0)
    require(call("less_equal", ahead, reach));
  if (lengths) require(call("less", {key, lengths}));
  return all;
}

/// What is added to the scores. Null if nothing.
Value score_bias(const Site& node, const Value& scores) {
  const Value zero = number_like(scores, 0);
  Value bias = node[3];
  if (bias) {
    bias = bias.dtype() == DataType::boolean ? where(bias, zero, -infinity)
                                             : cast(bias, scores.dtype());
    const Size missing = scores.dim(3) - bias.dim(-1);
    if (missing.number() || node[6])
      bias = padded(bias, -1, 0, missing, element_literal(bias.dtype(), -infinity));
  }
  const Value visible = visible_keys(node, scores.dim(2), scores.dim(3));
  return visible ? where(visible, bias ? bias : zero, -infinity) : bias;
}

Values attend(const Site& node) {
  require_floats(node[0]);
  const bool is_joined = node[0].rank() == 3;
  const auto input = [&](Index position, std::string_view heads) {
    const Value own = is_joined ? by_heads(node[position], node.integer(heads)) : node[position];
    return position > 0 && node[position + 3] ? concatenated({node[position + 3], own}, 2) : own;
  };
  const Value queries = widened(input(0, "q_num_heads"));
  const Value keys = input(1, "kv_num_heads");
  const Value values = input(2, "kv_num_heads");
  Value scores = scaled_scores(queries, widened(keys), node.real("scale", 0));
  const Index stage = node.integer("qk_matmul_output_mode", 0);
  Value shown = scores;
  if (const Exact cap = node.real("softcap", 0); cap > 0)
    scores = call("tanh", {scores / cap}) * cap;
  if (stage == 1) shown = scores;
  const Value bias = score_bias(node, scores);
  if (bias) scores = scores + bias;
  if (stage == 2) shown = scores;
  Value weights = softmax(scores, -1);
  if (bias) weights = where(call("is_nan", {weights}), number_like(weights, 0), weights);
  if (stage == 3) shown = weights;
  const Value mixed =
      cast(recognised(product(weights, shared(cast(values, weights.dtype()), queries.dim(1)))),
           node[0].dtype());
  return {is_joined ? heads_joined(mixed) : mixed, keys, values, cast(shown, node[0].dtype())};
}

Value flex_attention(const Site& node) {
  const auto changed = [&](std::string_view graph, const Value& x) {
    return node.has(graph) ? node.run(graph, {x})[0] : x;
  };
  const Value queries = cast(node[0], node.dtype("softmax_precision", widened(node[0]).dtype()));
  const Value scores = changed(
      "score_mod", scaled_scores(queries, cast(node[1], queries.dtype()), node.real("scale", 0)));
  const Value values = shared(cast(node[2], queries.dtype()), queries.dim(1));
  return cast(recognised(product(changed("prob_mod", softmax(scores, -1)), values)),
              node[2].dtype());
}

Values linear_attention(const Site& node) {
  const Index key_heads = node.integer("kv_num_heads");
  const bool is_repeated = node.integer("v_num_heads", 0) != 0;
  const Index heads = is_repeated ? node.integer("v_num_heads") : key_heads;
  const auto floats = [](const Value& x, const Size& count) {
    return by_heads(cast(x, DataType::float32), count);
  };
  Value queries = floats(node[0], node.integer("q_num_heads"));
  if (is_repeated) queries = shared(queries, heads);
  const Value keys = shared(floats(node[1], key_heads), heads);
  const Value values = floats(node[2], heads);
  const std::string rule = node.text("update_rule", "gated_delta");
  const Value first = node[3] ? cast(node[3], DataType::float32)
                              : filled(node.program, DataType::float32,
                                       {keys.dim(0), heads, keys.dim(3), values.dim(3)}, 0);
  const auto step = [&](const Size& turn, const Values& carried) {
    const auto row = [&](const Value& x) { return sliced(x, 2, turn, 1); };
    Value state = carried[0];
    Value value = row(values);
    if (rule.starts_with("gated"))
      state = state * call("exp", {moved_axis(row(floats(node[4], heads)), 3, 2)});
    if (rule.ends_with("delta"))
      value = row(floats(node[5], node[5].dim(2))) * (value - product(row(keys), state));
    state = state + moved_axis(row(keys), 3, 2) * value;
    const Value read = squeezed(product(row(queries), shared(state, queries.dim(1))), {2});
    return node.wants(2) ? Values{state, read, state} : Values{state, read};
  };
  const Values all = run_loop(node.program, {keys.dim(2), {}, {first}, step});
  const Value scale =
      node.real("scale", 0) != 0
          ? number_like(keys, node.real("scale", 0))
          : call("reciprocal",
                 {call("sqrt", {cast(size_value(node.program, keys.dim(3)), DataType::float32)})});
  const DataType state_dtype = node[node[3] ? 3 : 0].dtype();
  Values results{cast(heads_joined(moved_axis(all[1], 0, 2)) * scale, node[0].dtype()),
                 cast(all[0], state_dtype)};
  if (node.wants(2)) results.push_back(cast(moved_axis(all[2], 0, 1), state_dtype));
  return results;
}

Value rotary_embedding(const Site& node) {
  const Value x = node[0].rank() == 3 ? by_heads(node[0], node.integer("num_heads")) : node[0];
  const Size turned = node.integer("rotary_embedding_dim", 0) != 0
                          ? node.integer("rotary_embedding_dim")
                          : x.dim(3);
  const auto table = [&](const Value& cache) {
    return unsqueezed(node[3] ? gathered(cache, 0, node[3]) : cache, {1});
  };
  const Value cosines = table(node[1]);
  const Value sines = table(node[2]);
  // Each pair lies along an axis of 2.
  const Index axis = node.flag("interleaved") ? 4 : 3;
  const Dims leading = x.dims().part(0, 3);
  const Value pairs =
      reshaped(sliced(x, 3, 0, turned), (leading + Dims{turned / 2}).splice(axis, axis, {2}));
  const Value a = picked(pairs, axis, 0);
  const Value b = picked(pairs, axis, 1);
  const Value next = concatenated(
      {unsqueezed(a * cosines - b * sines, {axis}), unsqueezed(a * sines + b * cosines, {axis})},
      axis);
  const Value y = concatenated(
      {reshaped(next, leading + Dims{turned}), sliced(x, 3, turned, x.dim(3) - turned)}, 3);
  return node[0].rank() == 3 ? heads_joined(y) : y;
}

}  // namespace

void add_attention(Operators& table) {
  table.add("Attention",
            "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode "
            "right_window_size scale softcap softmax_precision",
            attend);
  table.add("ai.onnx.preview.FlexAttention", "prob_mod scale score_mod softmax_precision",
            flex_attention);
  table.add("LinearAttention",
            "chunk_size kv_num_heads q_num_heads scale update_rule=linear|gated|delta|gated_delta "
            "v_num_heads",
            linear_attention);
  table.add("RotaryEmbedding", "interleaved num_heads rotary_embedding_dim", rotary_embedding);
}

}  // namespace importer
