#include "values/control.hpp"

#include "values/structure.hpp"

namespace importer {
namespace {

/// A lambda whose body is being imported.
class Lambda {
 public:
  explicit Lambda(Program& program) : program_(program), last_outside_(program.begin_region()) {}
  Lambda(const Lambda&) = delete;
  Lambda& operator=(const Lambda&) = delete;
  ~Lambda() { leave(); }

  /// Gives it up.
  void leave() {
    if (std::exchange(is_open_, false)) program_.end_region();
  }

  Expression* parameter(Expression own) {
    return parameters_.emplace_back(program_.add(std::move(own)));
  }

  /// The sizes as they are known outside.
  [[nodiscard]] Dims outer_dims(const Value& x) const {
    return x.dims().map(
        [&](const Size& size) { return size.is_later_than(last_outside_) ? open_size : size; });
  }

  Expression* finish(const Values& results) {
    const Expressions codes = results.map([](const Value& x) { return code_of(x); });
    is_open_ = false;
    return program_.add({.kind = Kind::function,
                         .operands = codes,
                         .parameters = parameters_,
                         .body = program_.end_region()});
  }

 private:
  Program& program_;
  Index last_outside_;
  Expressions parameters_;
  bool is_open_ = true;
};

/// What is known of a value outside a lambda.
struct Result {
  DataType dtype;
  Dims dims;

  /// Opens the sizes in which the other differs, and tells whether there was any.
  bool admit(const Value& other, std::string_view where) {
    if (other.dtype() != dtype || other.rank() != dims.count())
      refuse("a result's dtype or rank differs {}", where);
    const Dims before = dims;
    for (Index axis = 0; axis < dims.count(); ++axis) {
      if (dims[axis] != other.dim(axis)) dims[axis] = open_size;
    }
    return dims != before;
  }

  [[nodiscard]] std::string type() const {
    const Path names = dims.map(
        [](const Size& size) { return size == open_size ? "dynamic" : dimension_of(size); });
    return fmt::format("Tensor<{}, Shape<{}>, Device>", type_of(dtype), listed(names));
  }
};

std::string types_of(const Sequence<Result>& results) {
  return listed(results.map(std::mem_fn(&Result::type)));
}

Values parts_of(Program& program, const std::string& text, const Expressions& operands,
                const Sequence<Result>& results) {
  Expression* const all = program.add(
      {.kind = Kind::tuple, .text = text, .operands = operands, .part_count = results.count()});
  return counting(0, results.count()).map([&](Index k) {
    return value_of(program.add(
        {.operands = {all}, .dtype = results[k].dtype, .dims = results[k].dims, .part = k}));
  });
}

Expression* flag_code(const Value& flag) {
  if (flag.dtype() != DataType::boolean) refuse("its condition is not of bool");
  Program& program = flag.program();
  if (const auto known = known_elements(flag); known && known->count() == 1) {
    return program.add({.kind = Kind::size,
                        .text = "$0 != 0",
                        .operands = {program.index((*known)[0])},
                        .binding = Binding::loose});
  }
  return program.add({.kind = Kind::size,
                      .text = "$0.item()",
                      .operands = {code_of(reshaped(flag, {}))},
                      .binding = Binding::member});
}

/// A part of the state that the body only passes on, as tf2onnx has the weights, is no state.
Values with_state_fixed(Program& program, const Loop& loop, Index fixed) {
  if (loop.state.count() > 256) refuse("it carries more than 256 values");
  const Values same{loop.state[fixed]};
  const Index place = fixed + (loop.goes_on ? 1 : 0);
  const auto body = [&](const Size& turn, const Values& state) {
    return loop.body(turn, state.splice(fixed, fixed, same)).splice(place, place + 1, {});
  };
  return run_loop(program,
                  {loop.count, loop.goes_on, loop.state.splice(fixed, fixed + 1, {}), body})
      .splice(fixed, fixed, same);
}

/// `next` is what the body gives, and `results` has the types of the state.
Values loop_call(Program& program, const Loop& loop, Lambda& lambda, const Values& next,
                 Sequence<Result> results) {
  const Index first = loop.goes_on ? 1 : 0;
  const Index carried = loop.state.count();
  for (const Value& collected : next.from(first + carried))
    results.push_back({collected.dtype(), Dims{open_size} + lambda.outer_dims(collected)});
  const Value always = number_value(program, DataType::boolean, 1);
  if (loop.goes_on && next[0].dtype() != DataType::boolean) refuse("its condition is not of bool");
  Expression* const body =
      lambda.finish(Values{loop.goes_on ? reshaped(next[0], {}) : always} + next.from(first));
  Expressions operands{program.index(loop.count), flag_code(loop.goes_on ? loop.goes_on : always),
                       body};
  std::string text = "imported::loop($0, $1, $2";
  for (Index k = 0; k < carried; ++k) {
    text += fmt::format(", ${}", operands.count());
    operands.push_back(code_of(conformed(loop.state[k], results[k].dims)));
  }
  Values all = parts_of(program, text + ')', operands, results);
  for (Index k = carried; k < all.count() && !loop.goes_on; ++k)
    all[k] = conformed(all[k], all[k].dims().with(0, loop.count));
  return all;
}

}  // namespace

Values branch(const Value& test, const std::function<Values()>& if_true,
              const std::function<Values()>& if_false) {
  if (const auto known = test.number()) return *known != 0 ? if_true() : if_false();
  Program& program = test.program();
  Expressions operands{flag_code(test)};
  Sequence<Result> results;
  for (const auto* const body : {&if_true, &if_false}) {
    Lambda lambda(program);
    const Values own = (*body)();
    if (body == &if_false && own.count() != results.count())
      refuse("its branches give different numbers of results");
    for (Index k = 0; k < own.count(); ++k) {
      if (body == &if_true) results.push_back({own[k].dtype(), lambda.outer_dims(own[k])});
      results[k].admit(own[k], "between its branches");
    }
    operands.push_back(lambda.finish(own));
  }
  return parts_of(program, fmt::format("imported::branch<{}>($0, $1, $2)", types_of(results)),
                  operands, results);
}

Values run_loop(Program& program, const Loop& loop) {
  const Index first = loop.goes_on ? 1 : 0;
  const Index carried = loop.state.count();
  Sequence<Result> results =
      loop.state.map([](const Value& x) { return Result{x.dtype(), x.dims()}; });
  // The body is imported again until the sizes of its state are those that it gives.
  while (true) {
    Lambda lambda(program);
    const Size turn(lambda.parameter({.kind = Kind::size, .is_natural = true, .hint = "turn"}));
    const Values state = results.map([&](const Result& own) {
      return value_of(lambda.parameter({.dtype = own.dtype, .dims = own.dims}));
    });
    Values next = loop.body(turn, state);
    for (Index k = 0; k < carried; ++k) {
      if (next[first + k] != state[k]) continue;
      lambda.leave();
      return with_state_fixed(program, loop, k);
    }
    bool has_changed = false;
    for (Index k = 0; k < carried; ++k)
      has_changed |= results[k].admit(next[first + k], "from turn to turn");
    if (has_changed) continue;
    for (Index k = 0; k < carried; ++k)
      next[first + k] = conformed(next[first + k], state[k].dims());
    return loop_call(program, loop, lambda, next, results);
  }
}

}  // namespace importer
