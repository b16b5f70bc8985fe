// LSTM, GRU and RNN. One with PyTorch's equations and constant weights becomes a layer, and any
// other a loop.

#include "operators/operators.hpp"
#include "values/control.hpp"
#include "values/fields.hpp"
#include "values/layers.hpp"

namespace importer {
namespace {

enum class Cell { rnn = 1, gru = 3, lstm = 4 };

/// The first `lengths[i]` steps of each sequence of [batch, steps, ...], backward.
Value reversed_within(const Value& x, const Value& lengths) {
  if (!lengths) return reversed(x, 1);
  const Value steps = along(iota(x.program(), x.dim(1)), 1, x.rank());
  const Value ends = along(cast(lengths, DataType::int64), 0, x.rank());
  return taken_along(
      x, 1, expanded(where(call("less", {steps, ends}), ends - 1 - steps, steps), x.dims()));
}

/// One direction, on [batch, steps, inputs]. Its functions give the outputs, and then the state.
class Pass {
 public:
  Pass(const Site& node, Cell cell, Index direction)
      : node_(node),
        cell_(cell),
        direction_(direction),
        width_(node[2].dim(2)),
        input_weight_(moved_axis(picked(node[1], 0, direction), 0, 1)),
        state_weight_(moved_axis(picked(node[2], 0, direction), 0, 1)) {
    const Size wide = width_ * static_cast<Index>(cell);
    const Value biases = node[3] ? picked(node[3], 0, direction)
                                 : filled(node.program, node[0].dtype(), {wide * 2}, 0);
    input_bias_ = sliced(biases, 0, 0, wide);
    state_bias_ = sliced(biases, 0, wide, wide);
  }

  [[nodiscard]] Values run(const Value& x, const Values& state) const {
    const bool is_usual = functions() == usual_functions() && !node_.has("clip") && !node_[7] &&
                          !node_.flag("input_forget");
    const bool has_layer =
        cell_ == Cell::lstm || (cell_ == Cell::gru && node_.flag("linear_before_reset"));
    const bool are_constant =
        fit_for_layer({input_weight_, state_weight_, input_bias_, state_bias_}) &&
        state_weight_.dtype() == x.dtype();
    return is_usual && has_layer && are_constant ? by_layer(x, state) : by_loop(x, state);
  }

 private:
  [[nodiscard]] Path usual_functions() const {
    if (cell_ == Cell::rnn) return {"Tanh"};
    return cell_ == Cell::gru ? Path{"Sigmoid", "Tanh"} : Path{"Sigmoid", "Tanh", "Tanh"};
  }

  [[nodiscard]] Path functions() const {
    const Index count = usual_functions().count();
    if (!node_.has("activations")) return usual_functions();
    return node_.attribute("activations").texts.part(direction_ * count, (direction_ + 1) * count);
  }

  [[nodiscard]] Value gate(const Value& all, Index position) const {
    return sliced(all, -1, width_ * position, width_);
  }

  /// From ONNX's order of the gates to PyTorch's.
  [[nodiscard]] Value reordered(const Value& all) const {
    const Ints order = cell_ == Cell::lstm ? Ints{0, 2, 3, 1} : Ints{1, 0, 2};
    return concatenated(order.map([&](Index position) { return gate(all, position); }), -1);
  }

  [[nodiscard]] Values by_layer(const Value& x, const Values& state) const {
    const bool is_lstm = cell_ == Cell::lstm;
    const std::string_view kind = is_lstm ? "Lstm" : "Gru";
    const Dims last{x.dim(0), width_};
    Expression call{.kind = Kind::tuple,
                    .text = "@($0",
                    .operands = {code_of(conformed(x, x.dims().with(2, input_weight_.dim(0))))}};
    const auto pass = [&](const Value& argument) {
      call.operands.push_back(code_of(argument));
      return fmt::format("${}", call.operands.count() - 1);
    };
    if (node_[4]) call.text += ", " + pass(conformed(cast(node_[4], DataType::int64), {x.dim(0)}));
    if (!std::ranges::all_of(state, [](const Value& own) { return uniform_number(own) == 0; })) {
      call.text += fmt::format(
          ", nn::{}State<{}>{{{}}}", kind, Expression{.dtype = x.dtype(), .dims = last}.type(),
          listed(state.map([&](const Value& own) { return pass(conformed(own, last)); })));
    }
    call.text += ')';
    call.field = layer_field({is_lstm ? "lstm" : "gru",
                              fmt::format("nn::{}<{}, {}, {}, Device>", kind, type_of(x.dtype()),
                                          dimension_of(input_weight_.dim(0)), dimension_of(width_)),
                              {{"weight_ih", reordered(input_weight_)},
                               {"weight_hh", reordered(state_weight_)},
                               {"bias_ih", reordered(input_bias_)},
                               {"bias_hh", reordered(state_bias_)}}});
    Expression* const all = node_.program.add(call);
    const auto member = [&](const char* text, const Dims& dims) {
      return emit(node_.program, {text, {all}, x.dtype(), dims, {}, {}, Binding::member});
    };
    Values results{member("$0.outputs", x.dims().with(2, width_)), member("$0.state.hidden", last)};
    if (is_lstm) results.push_back(member("$0.state.cell", last));
    return results;
  }

  [[nodiscard]] Value activated(Index position, Value x) const {
    if (node_.has("clip"))
      x = call("clip_by_value",
               {x, number_like(x, -node_.real("clip", 0)), number_like(x, node_.real("clip", 0))});
    const onnx::Attributes none;
    return all_operators()
        .at(functions()[position])
        .import({node_.program, node_.opset, {x}, node_.outputs, none, {}})[0];
  }

  [[nodiscard]] Values next_state(const Value& given, const Values& state) const {
    const Value hidden = state[0];
    const Value recalled = dense(hidden, state_weight_, state_bias_);
    const Value sums = given + recalled;
    if (cell_ == Cell::rnn) return {activated(0, sums)};
    if (cell_ == Cell::gru) {
      const Value update = activated(0, gate(sums, 0));
      const Value reset = activated(0, gate(sums, 1));
      const Value more = node_.flag("linear_before_reset")
                             ? reset * gate(recalled, 2)
                             : gate(dense(reset * hidden, state_weight_, state_bias_), 2);
      return {(1 - update) * activated(1, gate(given, 2) + more) + update * hidden};
    }
    const auto opened = [&](Index position, const Value& cell) {
      const Value sum = gate(sums, position);
      return activated(
          0, node_[7] ? sum + gate(picked(node_[7], 0, direction_), position) * cell : sum);
    };
    const Value input = opened(0, state[1]);
    const Value cell = (node_.flag("input_forget") ? 1 - input : opened(2, state[1])) * state[1] +
                       input * activated(1, gate(sums, 3));
    return {opened(1, cell) * activated(2, cell), cell};
  }

  [[nodiscard]] Values by_loop(const Value& x, const Values& first) const {
    const Value given = moved_axis(dense(x, input_weight_, input_bias_), 1, 0);
    const auto step = [&](const Size& turn, const Values& state) {
      Values next = next_state(picked(given, 0, turn), state);
      if (!node_[4]) return next + Values{next[0]};
      const Value counts = unsqueezed(
          call("greater", {cast(node_[4], DataType::int64), size_value(node_.program, turn)}), {1});
      const Value output = where(counts, next[0], 0);
      for (Index k = 0; k < next.count(); ++k) next[k] = where(counts, next[k], state[k]);
      return next + Values{output};
    };
    const Values all = run_loop(node_.program, {x.dim(1), {}, first, step});
    return Values{moved_axis(all[first.count()], 0, 1)} + all.part(0, first.count());
  }

  const Site& node_;
  Cell cell_;
  Index direction_;
  Size width_;
  Value input_weight_;
  Value state_weight_;
  Value input_bias_;
  Value state_bias_;
};

Values recur(const Site& node, Cell cell) {
  require_floats(node[0]);
  const bool is_batch_first = node.flag("layout");
  const Value x = is_batch_first ? node[0] : moved_axis(node[0], 1, 0);
  const std::string way = node.text("direction", "forward");
  const Index states = cell == Cell::lstm ? 2 : 1;
  Sequence<Values> parts = Sequence<Values>::filled(1 + states, {});
  for (Index direction = 0; direction < (way == "bidirectional" ? 2 : 1); ++direction) {
    const bool is_backward = way == "reverse" || direction == 1;
    const Values first = counting(5, 5 + states).map([&](Index input) {
      return node[input] ? picked(node[input], is_batch_first ? 1 : 0, direction)
                         : filled(node.program, x.dtype(), {x.dim(0), node[2].dim(2)}, 0);
    });
    const Values results =
        Pass(node, cell, direction).run(is_backward ? reversed_within(x, node[4]) : x, first);
    parts[0].push_back(
        unsqueezed(is_backward ? reversed_within(results[0], node[4]) : results[0], {2}));
    for (Index k = 1; k <= states; ++k) parts[k].push_back(unsqueezed(results[k], {1}));
  }
  return parts.map([&](const Values& directions) {
    const Value all = concatenated(directions, -2);
    return is_batch_first ? all : moved_axis(all, 0, -2);
  });
}

Value reverse_sequence(const Site& node) {
  const Index batch = node.integer("batch_axis", 1);
  if (batch + node.integer("time_axis", 0) != 1) refuse("its axes must be the first two");
  if (!node[1]) refuse("it lacks its lengths");
  return moved_axis(reversed_within(moved_axis(node[0], batch, 0), node[1]), 0, batch);
}

}  // namespace

void add_recurrent(Operators& table) {
  constexpr std::string_view attributes =
      "activations=Sigmoid|Tanh|Relu|Softsign|Softplus clip "
      "direction=forward|reverse|bidirectional "
      "hidden_size input_forget layout linear_before_reset";
  table.add("RNN", attributes, [](const Site& node) { return recur(node, Cell::rnn); });
  table.add("GRU", attributes, [](const Site& node) { return recur(node, Cell::gru); });
  table.add("LSTM", attributes, [](const Site& node) { return recur(node, Cell::lstm); });
  table.add("ReverseSequence", "batch_axis time_axis", reverse_sequence);
}

}  // namespace importer
