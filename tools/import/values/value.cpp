#include "values/value.hpp"

#include <cmath>
#include <limits>

#include "code/names.hpp"
#include "limits.hpp"
#include "values/fields.hpp"
#include "values/structure.hpp"

namespace importer {
namespace {

constexpr Index max_known_elements = 64;
constexpr Index max_listed_elements = 16;
/// So far from 0, a number only stands for the end of an axis.
constexpr Index far_size = Index{1} << 60;

std::optional<Exact> uniform_number(const Constant& constant) {
  const auto width = static_cast<std::size_t>(width_of(constant.dtype));
  const std::string_view bytes = *constant.bytes;
  if (bytes.empty() || !bytes.starts_with(bytes.substr(width))) return std::nullopt;
  return constant.at(0);
}

Expression* tensor_code(const Value& like, const std::string& text, const Expressions& operands,
                        const Dims& dims) {
  return like.program().add(
      {.text = text, .operands = operands, .dtype = like.dtype(), .dims = dims});
}

Expression* listed_code(const Value& x, const Dims& dims, const Path& elements,
                        const Expressions& operands) {
  const std::string type = type_of(x.dtype());
  return tensor_code(x,
                     dims.empty() ? fmt::format("scalar<{}, Device>({})", type, elements[0])
                                  : fmt::format("to<Device>(constant<{}, {}>({{{}}}))", type,
                                                shape_of(dims), listed(elements)),
                     operands, dims);
}

Expression* constant_code(const Value& x, const Constant& constant) {
  const Dims dims = dims_of(constant.dims);
  const auto uniform = constant.count() == 0 ? 0 : uniform_number(constant);
  if (!x->is_weight && uniform && !dims.empty()) {
    return tensor_code(x,
                       fmt::format("fill<{}, {}, Device>({})", type_of(x.dtype()), shape_of(dims),
                                   element_literal(x.dtype(), *uniform)),
                       {}, dims);
  }
  if (x->is_weight || constant.count() > max_listed_elements) return field_code(x, constant);
  return listed_code(
      x, dims, constant.numbers().map([&](Exact own) { return element_literal(x.dtype(), own); }),
      {});
}

Expression* sizes_code(const Value& x) {
  Expressions operands;
  const Path elements = x->elements.map([&](const Size& size) {
    if (const auto number = size.number()) return element_literal(x.dtype(), *number);
    operands.push_back(size.expression());
    const std::string own = fmt::format("${}", operands.count() - 1);
    return x.dtype() == DataType::int64
               ? own
               : fmt::format("static_cast<{}>({})", type_of(x.dtype()), own);
  });
  return listed_code(x, x.dims(), elements, operands);
}

/// Only axes of size 1 change their places.
bool moves_nothing(const Dims& dims, Ints permutation) {
  std::erase_if(permutation, [&](Index axis) { return dims[axis] == 1; });
  return std::ranges::is_sorted(permutation);
}

}  // namespace

Value::Value(Facts facts) {
  if (facts.dims.count() > tfdsl::max_rank)
    refuse("a rank is past the limit of {}", tfdsl::max_rank);
  count_of(facts.dims.map([](const Size& size) { return size.number().value_or(1); }));
  if (facts.order.empty()) facts.order = counting(0, facts.dims.count());
  Program* const program = facts.program;
  facts_ = program->keep(std::move(facts));
}

const Facts* Value::operator->() const {
  if (facts_ == nullptr) refuse("it lacks an input that it needs");
  return facts_;
}

Program& Value::program() const { return *(*this)->program; }
DataType Value::dtype() const { return (*this)->dtype; }
const Dims& Value::dims() const { return (*this)->dims; }
bool Value::is(std::string_view op) const { return facts_ != nullptr && facts_->op == op; }
Value Value::input(Index position) const { return (*this)->inputs[position]; }
Index Value::place_of(Index position) const { return (*this)->order.find(axis(position)); }

Index Value::axis(Index position) const {
  if (position < -rank() || position >= rank()) {
    refuse("there is no axis {} in a tensor of rank {}", position, rank());
  }
  return position < 0 ? position + rank() : position;
}

Value Value::made_by(std::string_view op, Values inputs) const {
  Facts facts = *operator->();
  facts.op = op;
  facts.inputs = std::move(inputs);
  return Value(std::move(facts));
}

std::optional<Exact> Value::number() const {
  if (facts_ == nullptr || !facts_->constant || facts_->constant->count() != 1) return std::nullopt;
  return facts_->constant->at(0);
}

bool operator==(const Value& a, const Value& b) {
  return a.facts_ == b.facts_ || (a && b && a->expression != nullptr &&
                                  a->expression == b->expression && a->order == b->order);
}

Value value_of(Expression* expression) {
  for (Index place = 0; place < expression->dims.count(); ++place) {
    Size& size = expression->dims[place];
    if (size == open_size) size = expression->program->dim(expression, place);
  }
  return Value({.program = expression->program,
                .dtype = expression->dtype,
                .dims = expression->dims,
                .expression = expression});
}

Value emit(Program& program, Call call) {
  if (call.order.empty()) call.order = counting(0, call.dims.count());
  for (const Index axis : call.unnamed) {
    const Size& size = call.dims[axis];
    if (size == open_size || dimension_of(size) == "dynamic") continue;
    call.text =
        fmt::format("with_dim<{}, {}>({})", call.order.find(axis), dimension_of(size), call.text);
    call.binding = Binding::call;
  }
  Expression* const expression = program.add({.text = call.text,
                                              .operands = call.operands,
                                              .binding = call.binding,
                                              .field = call.field,
                                              .dtype = call.dtype,
                                              .dims = call.dims.at_each(call.order),
                                              .is_random = call.is_random,
                                              .is_reshape = call.is_reshape});
  const Dims placed = value_of(expression).dims();
  for (Index place = 0; place < placed.count(); ++place) {
    Size& size = call.dims[call.order[place]];
    if (size == open_size) size = placed[place];
  }
  return Value({.program = &program,
                .dtype = call.dtype,
                .dims = call.dims,
                .expression = expression,
                .order = call.order});
}

Value emit_like(const Value& x, const std::string& text, DataType dtype) {
  return emit(x.program(), {text, {code_of(x, x->order)}, dtype, x.dims(), x->order});
}

Value constant_value(Program& program, Constant constant) {
  const DataType dtype = constant.dtype;
  const Dims dims = dims_of(constant.dims);
  return Value(
      {.program = &program, .dtype = dtype, .dims = dims, .constant = std::move(constant)});
}

Value constant_like(const Value& like, Constant constant) {
  Facts facts{.program = like->program,
              .dtype = constant.dtype,
              .dims = dims_of(constant.dims),
              .name = like->name,
              .is_weight = like->is_weight && is_float(constant.dtype) && constant.count() > 0,
              .is_quantized = like->is_quantized};
  facts.constant = std::move(constant);
  return Value(std::move(facts));
}

Value number_value(Program& program, DataType dtype, Exact number) {
  const auto constant = Constant::of(dtype, {}, {number});
  if (!constant) refuse("{} cannot hold {}", tfdsl::name_of(dtype), static_cast<double>(number));
  return constant_value(program, *constant);
}

Value number_like(const Value& like, Exact number) {
  return number_value(like.program(), like.dtype(), number);
}

Value sizes_value(Program& program, DataType dtype, const Ints& dims, const Dims& elements) {
  if (const auto numbers = numbers_of(elements)) {
    const auto constant = Constant::of(dtype, dims, {numbers->begin(), numbers->end()});
    if (!constant) refuse("{} cannot hold {}", tfdsl::name_of(dtype), listed(*numbers));
    return constant_value(program, *constant);
  }
  return Value({.program = &program, .dtype = dtype, .dims = dims_of(dims), .elements = elements});
}

Value size_value(Program& program, const Size& size) {
  return sizes_value(program, DataType::int64, {}, {size});
}

Expression* code_of(const Value& x, const Ints& order) {
  if (const auto& constant = x->constant) return constant_code(x, constant->transposed(order));
  Expression* const own = x->expression != nullptr ? x->expression : sizes_code(x);
  if (order == x->order) return own;
  const Ints places = order.map([&](Index axis) { return x.place_of(axis); });
  const Dims dims = x.dims().at_each(order);
  if (!moves_nothing(own->dims, places)) {
    return tensor_code(x, fmt::format("transpose<{}>($0)", listed(places)), {own}, dims);
  }
  const Value held({.program = &x.program(),
                    .dtype = x.dtype(),
                    .dims = x.dims().at_each(x->order),
                    .expression = own});
  return reshaped(held, dims)->expression;
}

Expression* code_of(const Value& x) { return code_of(x, counting(0, x.rank())); }

Expression* number_code(const Value& x) {
  if (x.is("reshape") && !x.input(0)->elements.empty()) return number_code(x.input(0));
  if (x->elements.count() == 1 && x.dtype() == DataType::int64) return x->elements[0].expression();
  if (x->elements.count() == 1 && is_float(x.dtype())) {
    return x.program().add({.kind = Kind::size,
                            .text = fmt::format("static_cast<{}>($0)", type_of(x.dtype())),
                            .operands = {x->elements[0].expression()}});
  }
  const auto number = x.number();
  if (!number || x->is_weight || x.dtype() == DataType::boolean) return nullptr;
  return x.program().add({.kind = Kind::size, .text = literal(x.dtype(), *number)});
}

std::string element_literal(DataType dtype, Exact number) {
  const bool is_half = dtype == DataType::float16 || dtype == DataType::bfloat16;
  return is_half ? fmt::format("{}({})", type_of(dtype), literal(dtype, number))
                 : literal(dtype, number);
}

std::string run_time_sizes(Program& program, const Dims& dims, Expressions& operands) {
  std::string text;
  for (const Size& size : dims) {
    if (size.number()) continue;
    text += fmt::format(", ${}", operands.count());
    operands.push_back(program.index(size));
  }
  return text;
}

std::optional<Dims> known_elements(const Value& x) {
  if (is_float(x.dtype())) return std::nullopt;
  if (!x->elements.empty()) return x->elements;
  const auto& constant = x->constant;
  if (!constant || constant->count() > max_known_elements) return std::nullopt;
  const Sequence<Exact> numbers = constant->numbers();
  const auto is_too_large = [](Exact own) { return own > std::numeric_limits<Index>::max(); };
  if (std::ranges::any_of(numbers, is_too_large)) return std::nullopt;
  return numbers.map([](Exact number) { return Size(static_cast<Index>(number)); });
}

Dims sizes_in(const Value& x, std::string_view what) {
  if (const auto known = known_elements(x)) {
    return known->map([](const Size& size) {
      const auto number = size.number();
      return number ? Size(std::clamp(*number, -far_size, far_size)) : size;
    });
  }
  const auto dims = numbers_of(x.dims());
  if (!dims || x.rank() > 1 || count_of(*dims) > max_known_elements || !is_integer(x.dtype())) {
    refuse("its {} must be integers, whose number is known", what);
  }
  return counting(0, count_of(*dims)).map([&](Index i) {
    std::string text = x.rank() == 0 ? "$0.item()" : fmt::format("$0.at({})", i);
    if (x.dtype() != DataType::int64) text = fmt::format("static_cast<Index>({})", text);
    return Size(x.program().add(
        {.kind = Kind::size, .text = text, .operands = {code_of(x)}, .binding = Binding::member}));
  });
}

Size size_in(const Value& x, std::string_view what) {
  const Dims sizes = sizes_in(x, what);
  if (sizes.count() != 1) refuse("its {} must be one number", what);
  return sizes[0];
}

Sequence<Exact> numbers_in(const Value& x, std::string_view what) {
  if (const auto& constant = x->constant; constant && constant->count() <= max_folded_elements) {
    return constant->numbers();
  }
  refuse("its {} must be constant; --bind makes an input so, and --size a named size", what);
}

Ints integers_in(const Value& x, std::string_view what) {
  return numbers_in(x, what).map([&](Exact number) {
    if (!(std::abs(number) <= max_size))
      refuse("its {} cannot be {}", what, static_cast<double>(number));
    return static_cast<Index>(number);
  });
}

std::optional<Exact> uniform_number(const Value& x) {
  Value source = x;
  while (source.is("expand") || source.is("reshape") || source.is("transpose") ||
         source.is("slice")) {
    source = source.input(0);
  }
  const auto& constant = source->constant;
  return constant && !is_parameter(source) ? uniform_number(*constant) : std::nullopt;
}

Size best_known(const Size& a, const Size& b) {
  if (a.number() && b.number() && a != b) {
    refuse("the sizes {} and {} must be equal", dimension_of(a), dimension_of(b));
  }
  return b.number() || (!a.number() && a.name().empty() && !b.name().empty()) ? b : a;
}

Value conformed(const Value& x, const Dims& dims) {
  if (dims.count() != x.rank()) refuse("the ranks {} and {} must be equal", x.rank(), dims.count());
  if (dims == x.dims()) return x;
  std::string text = "$0";
  Ints unnamed;
  for (Index axis = 0; axis < x.rank(); ++axis) {
    const Size& wanted = dims[axis];
    if (wanted != open_size) best_known(x.dim(axis), wanted);
    const std::string own = dimension_of(x.dim(axis));
    const std::string other = wanted == open_size ? "dynamic" : dimension_of(wanted);
    if (own == other) continue;
    if (other == "dynamic" || (!x.dim(axis).name().empty() && !wanted.name().empty())) {
      text = fmt::format("with_dim<{}, dynamic>({})", x.place_of(axis), text);
    }
    unnamed.push_back(axis);
  }
  if (!unnamed.empty() || dims.contains(open_size)) {
    return emit(x.program(), {text, {code_of(x, x->order)}, x.dtype(), dims, x->order, unnamed});
  }
  Facts facts = *x.operator->();
  facts.dims = dims;
  return Value(std::move(facts));
}

}  // namespace importer
