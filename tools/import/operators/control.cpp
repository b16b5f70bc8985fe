// If, Loop and Scan.

#include "values/control.hpp"

#include "operators/operators.hpp"

namespace importer {
namespace {

Values loop(const Site& node) {
  const Size count = node[0] ? size_in(node[0], "count") : Index{1} << 60;
  const Value always = number_value(node.program, DataType::boolean, 1);
  const auto body = [&](const Size& turn, const Values& state) {
    const Values results = node.run("body", Values{size_value(node.program, turn), always} + state);
    return node[1] ? results : results.from(1);
  };
  return run_loop(node.program, {greater(count, 0), node[1], node.inputs.from(2), body});
}

Values scan(const Site& node) {
  if (node.opset < 9) refuse("its form before opset 9 is not supported");
  const Index carried = node.inputs.count() - node.integer("num_scan_inputs");
  const auto setting = [&](std::string_view name, Index k) {
    return node.has(name) ? node.integers(name)[k] : 0;
  };
  const Values sequences = counting(0, node.inputs.from(carried).count()).map([&](Index k) {
    const Value own = moved_axis(node[carried + k], setting("scan_input_axes", k), 0);
    return setting("scan_input_directions", k) != 0 ? reversed(own, 0) : own;
  });
  const auto body = [&](const Size& turn, const Values& state) {
    return node.run("body",
                    state + sequences.map([&](const Value& own) { return picked(own, 0, turn); }));
  };
  Values results =
      run_loop(node.program, {sequences[0].dim(0), {}, node.inputs.part(0, carried), body});
  for (Index k = 0; carried + k < results.count(); ++k) {
    Value& own = results[carried + k];
    own = moved_axis(setting("scan_output_directions", k) != 0 ? reversed(own, 0) : own, 0,
                     setting("scan_output_axes", k));
  }
  return results;
}

}  // namespace

void add_control(Operators& table) {
  table.add("If", "else_branch then_branch", [](const Site& node) {
    return branch(
        node[0], [&] { return node.run("then_branch", {}); },
        [&] { return node.run("else_branch", {}); });
  });
  table.add("Loop", "body", loop);
  table.add("Scan",
            "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
            "scan_output_directions",
            scan);
}

}  // namespace importer
