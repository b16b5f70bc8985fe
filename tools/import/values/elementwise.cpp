#include "values/elementwise.hpp"

#include <cmath>

#include "limits.hpp"
#include "values/structure.hpp"

namespace importer {
namespace {

enum class Takes { floats, numbers, signed_numbers, integers, bits, flags, any };
using Numbers = Sequence<Exact>;

struct Function {
  std::string_view name;
  Takes takes = Takes::floats;
  /// If it is empty, a call of `name`.
  std::string_view text = {};
  Binding binding = Binding::call;
  Exact (*on_numbers)(const Numbers&) = nullptr;
  Size (*on_sizes)(const Dims&) = nullptr;
  bool is_test = false;
};

// NOLINTBEGIN(bugprone-macro-parentheses, readability-implicit-bool-conversion)
#define OF_NUMBERS(body) [](const Numbers& x) -> Exact { return body; }
#define OF_SIZES(body) [](const Dims& x) -> Size { return body; }
#define OF_BOTH(body) OF_NUMBERS(body), OF_SIZES(body)

using enum Takes;
// A function that is not here takes floats, and is left to the generated code.
constexpr Function functions[] = {
    // clang-format off
    {"add", numbers, "$0 + $1", Binding::sum, OF_BOTH(x[0] + x[1])},
    {"subtract", numbers, "$0 - $1", Binding::sum, OF_BOTH(x[0] - x[1])},
    {"multiply", numbers, "$0 * $1", Binding::product, OF_BOTH(x[0] * x[1])},
    {"divide", floats, "$0 / $1", Binding::quotient, OF_NUMBERS(x[0] / x[1])},
    {"quotient", integers, "imported::quotient($0, $1)", Binding::call, OF_NUMBERS(std::trunc(x[0] / x[1])), OF_SIZES(x[0] / x[1])},
    {"remainder", numbers, "imported::remainder($0, $1)", Binding::call, OF_NUMBERS(std::fmod(x[0], x[1])), OF_SIZES(x[0] - x[0] / x[1] * x[1])},
    {"floor_mod", numbers, {}, Binding::call, OF_NUMBERS(x[0] - std::floor(x[0] / x[1]) * x[1]),
     [](const Dims& x) {
       const Size rest = x[0] - x[0] / x[1] * x[1];
       return x[0].is_natural() && x[1].is_natural() ? rest : rest + is_less(rest * x[1], 0) * x[1];
     }},
    {"floor_div", numbers},
    {"negate", signed_numbers, "-$0", Binding::prefix, OF_NUMBERS(-x[0]), OF_SIZES(0 - x[0])},
    {"abs", signed_numbers, {}, Binding::call, OF_NUMBERS(std::abs(x[0])), OF_SIZES(greater(x[0], 0 - x[0]))},
    {"sign", signed_numbers},
    {"square", numbers, {}, Binding::call, OF_BOTH(x[0] * x[0])},
    {"pow", numbers, {}, Binding::call, OF_NUMBERS(std::pow(x[0], x[1]))},
    {"sqrt", floats, {}, Binding::call, OF_NUMBERS(std::sqrt(x[0]))},
    {"reciprocal", floats, {}, Binding::call, OF_NUMBERS(1 / x[0])},
    {"floor", numbers, {}, Binding::call, OF_NUMBERS(std::floor(x[0]))},
    {"ceil", numbers, {}, Binding::call, OF_NUMBERS(std::ceil(x[0]))},
    {"round", numbers},
    {"relu", numbers},
    {"relu6", numbers},
    {"clip_by_value", numbers},
    {"minimum", numbers, {}, Binding::call, OF_NUMBERS(x[0] > x[1] || std::isnan(x[1]) ? x[1] : x[0]), OF_SIZES(lesser(x[0], x[1]))},
    {"maximum", numbers, {}, Binding::call, OF_NUMBERS(x[0] < x[1] || std::isnan(x[1]) ? x[1] : x[0]), OF_SIZES(greater(x[0], x[1]))},
    {"equal", any, "$0 == $1", Binding::loose, OF_NUMBERS(x[0] == x[1]), OF_SIZES(is_equal(x[0], x[1])), true},
    {"not_equal", any, "$0 != $1", Binding::loose, OF_NUMBERS(x[0] != x[1]), OF_SIZES(1 - is_equal(x[0], x[1])), true},
    {"less", numbers, "$0 < $1", Binding::loose, OF_NUMBERS(x[0] < x[1]), OF_SIZES(is_less(x[0], x[1])), true},
    {"less_equal", numbers, "$0 <= $1", Binding::loose, OF_NUMBERS(x[0] <= x[1]), OF_SIZES(1 - is_less(x[1], x[0])), true},
    {"greater", numbers, "$0 > $1", Binding::loose, OF_NUMBERS(x[0] > x[1]), OF_SIZES(is_less(x[1], x[0])), true},
    {"greater_equal", numbers, "$0 >= $1", Binding::loose, OF_NUMBERS(x[0] >= x[1]), OF_SIZES(1 - is_less(x[0], x[1])), true},
    {"is_nan", floats, {}, Binding::call, nullptr, nullptr, true},
    {"is_inf", floats, {}, Binding::call, nullptr, nullptr, true},
    {"and", flags, "$0 && $1", Binding::loose, OF_BOTH(x[0] * x[1])},
    {"or", flags, "$0 || $1", Binding::loose, OF_BOTH(x[0] + x[1] - x[0] * x[1])},
    {"not", flags, "!$0", Binding::prefix, OF_BOTH(1 - x[0])},
    {"bit_and", bits, "$0 & $1", Binding::loose},
    {"bit_or", bits, "$0 | $1", Binding::loose},
    {"bit_xor", bits, "$0 ^ $1", Binding::loose},
    {"bit_not", bits, "~$0", Binding::prefix},
    {"shift_left", integers, "$0 << $1", Binding::loose},
    {"shift_right", integers, "$0 >> $1", Binding::loose},
    {"where", any, {}, Binding::call, OF_NUMBERS(x[0] != 0 ? x[1] : x[2]), OF_SIZES(chosen(x[0], x[1], x[2]))},
    // clang-format on
};

#undef OF_BOTH
#undef OF_SIZES
#undef OF_NUMBERS
// NOLINTEND(bugprone-macro-parentheses, readability-implicit-bool-conversion)

bool is_taken(Takes takes, DataType dtype) {
  switch (takes) {
    case floats: return is_float(dtype);
    case numbers: return dtype != DataType::boolean;
    case signed_numbers: return dtype != DataType::boolean && !is_unsigned(dtype);
    case integers: return is_integer(dtype);
    case bits: return !is_float(dtype);
    case flags: return dtype == DataType::boolean;
    default: return true;
  }
}

bool holds_sizes(DataType dtype) {
  return dtype == DataType::int64 || dtype == DataType::int32 || dtype == DataType::boolean;
}

bool is_foldable(const Value& x) {
  return x->constant && !x->is_weight && x->constant->count() <= max_folded_elements;
}

/// `f` of the elements at each position. `lists` has those of each operand.
template <class T, class F>
Sequence<T> at_each_position(const Values& operands, const Sequence<Sequence<T>>& lists,
                             const Ints& dims, const F& f) {
  const Sequence<Constant> sources =
      operands.map([&](const Value& x) { return positions_in(x, 0).stretched(dims); });
  return counting(0, count_of(dims)).map([&](Index position) {
    return f(counting(0, lists.count()).map([&](Index k) {
      return lists[k][static_cast<Index>(sources[k].at(position))];
    }));
  });
}

Value folded(const Function& function, const Values& operands, const Dims& sizes, DataType dtype) {
  const auto dims = numbers_of(sizes);
  if (!dims || sizes.contains(open_size) || count_of(*dims) > max_folded_elements) return {};
  Program& program = operands[0].program();
  if (function.on_numbers != nullptr && std::ranges::all_of(operands, is_foldable)) {
    const auto lists = operands.map([](const Value& x) { return numbers_in(x, "input"); });
    const auto result =
        Constant::of(dtype, *dims, at_each_position(operands, lists, *dims, function.on_numbers));
    return result ? constant_value(program, *result) : Value();
  }
  const auto is_known = [](const Value& x) {
    return holds_sizes(x.dtype()) && known_elements(x) && known_elements(x) == sizes_in(x, "input");
  };
  if (function.on_sizes == nullptr || !std::ranges::all_of(operands, is_known)) return {};
  const auto lists = operands.map([](const Value& x) { return sizes_in(x, "input"); });
  return sizes_value(program, dtype, *dims,
                     at_each_position(operands, lists, *dims, function.on_sizes));
}

/// That of the operand with the most axes to move.
Ints order_among(const Values& operands) {
  const auto weight = [](const Value& x) {
    const Index axes = std::ranges::count_if(x.dims(), [](const Size& size) { return size != 1; });
    return x->expression == nullptr ? -1 : 2 * axes + (std::ranges::is_sorted(x->order) ? 0 : 1);
  };
  return (*std::ranges::max_element(operands, {}, weight))->order;
}

/// Without leading axes of size 1, if `is_brief`.
Expression* operand_code(const Value& given, const Value& x, const Ints& order, bool is_brief) {
  if (!is_brief) return code_of(x, order);
  if (!x->constant) return std::ranges::is_sorted(order) ? code_of(given) : code_of(x, order);
  const Value placed = transposed(x, order);
  Index first = 0;
  while (first < placed.rank() && placed.dim(first) == 1) ++first;
  return code_of(reshaped(placed, placed.dims().from(first)));
}

Value emitted(const Function& function, const Values& given, const Values& alike, const Dims& dims,
              DataType dtype) {
  const Ints order = order_among(alike);
  // One operand that spans the result lets the others be numbers, or have fewer axes.
  Index whole = 0;
  const auto spans = [&](Index k) {
    return given[k].rank() == dims.count() && alike[k].dims() == dims &&
           number_code(alike[k]) == nullptr;
  };
  while (whole < alike.count() && !spans(whole)) ++whole;
  const bool has_whole = whole < alike.count();
  const auto is_tensor = [](const Value& x) { return number_code(x) == nullptr; };
  const Index first = function.name == "where" ? 1 : 0;
  const bool has_tensor = std::ranges::any_of(alike.from(first), is_tensor);
  Expressions codes;
  for (Index k = 0; k < alike.count(); ++k) {
    Expression* const number = has_tensor || k > first ? number_code(alike[k]) : nullptr;
    const bool is_brief = has_whole && k != whole &&
                          given[k].dims() == alike[k].dims().from(dims.count() - given[k].rank());
    codes.push_back(number != nullptr ? number : operand_code(given[k], alike[k], order, is_brief));
  }
  const Path places = counting(0, codes.count()).map([](Index k) { return fmt::format("${}", k); });
  const std::string text = function.text.empty()
                               ? fmt::format("{}({})", function.name, listed(places))
                               : std::string(function.text);
  return emit(alike[0].program(), {text, codes, dtype, dims, order, {}, function.binding});
}

}  // namespace

void require_floats(const Value& x) {
  if (!is_float(x.dtype())) refuse("it does not take {}", tfdsl::name_of(x.dtype()));
}

Dims broadcast_together(Values& operands, Index spared) {
  const Index rank = std::ranges::max(operands.map(std::mem_fn(&Value::rank)));
  for (Value& x : operands) x = with_rank(x, rank);
  Dims dims = Dims::filled(rank - spared, 1);
  for (Index axis = 0; axis < dims.count(); ++axis) {
    Dims sizes;
    for (const Value& x : operands) {
      if (x.dim(axis) != 1 && !sizes.contains(x.dim(axis))) sizes.push_back(x.dim(axis));
    }
    if (sizes.empty()) continue;
    Size& size = dims[axis] = sizes[0];
    for (const Size& other : sizes) size = best_known(size, other);
    const auto is_named = [](const Size& own) { return !own.name().empty(); };
    const Index names = std::ranges::count_if(sizes, is_named);
    if (sizes.count() == 1 || (names == 1 && !size.number())) continue;
    if (!size.number()) size = open_size;
    for (Value& x : operands) {
      if (is_named(x.dim(axis))) x = conformed(x, x.dims().with(axis, open_size));
    }
  }
  return dims;
}

Value call(std::string_view name, const Values& operands) {
  const auto* const listed_one = std::ranges::find(functions, name, &Function::name);
  const Function function = listed_one != std::end(functions) ? *listed_one : Function{name};
  const DataType own = operands[operands.count() - 1].dtype();
  for (Index k = 0; k < operands.count(); ++k) {
    const DataType wanted = name == "where" && k == 0 ? DataType::boolean : own;
    if (operands[k].dtype() == wanted) continue;
    refuse("an input is of {}, not {}", tfdsl::name_of(operands[k].dtype()),
           tfdsl::name_of(wanted));
  }
  if (!is_taken(function.takes, own)) refuse("it does not take {}", tfdsl::name_of(own));
  const DataType dtype = function.is_test ? DataType::boolean : own;
  Values alike = operands;
  const Dims dims = broadcast_together(alike);
  if (const Value result = folded(function, alike, dims, dtype)) return result;
  return emitted(function, operands, alike, dims, dtype).made_by(name, operands);
}

Value cast(const Value& x, DataType dtype) {
  if (x.dtype() == dtype) return x;
  if (const auto& constant = x->constant; constant && (is_foldable(x) || is_float(dtype))) {
    const Numbers converted = constant->numbers().map([&](Exact number) -> Exact {
      if (dtype == DataType::boolean) return number != 0 ? 1 : 0;
      return is_float(dtype) ? number : std::trunc(number);
    });
    if (const auto result = Constant::of(dtype, constant->dims, converted))
      return constant_like(x, *result);
  }
  if (!x->elements.empty() &&
      (holds_sizes(dtype) || dtype == DataType::float32 || dtype == DataType::float64)) {
    const auto converted = [&](const Size& size) {
      return dtype == DataType::boolean ? 1 - is_equal(size, 0) : size;
    };
    return sizes_value(x.program(), dtype, static_dims(x), x->elements.map(converted));
  }
  return emit_like(x, fmt::format("cast<{}>($0)", type_of(dtype)), dtype).made_by("cast", {x});
}

Value widened(const Value& x) {
  return is_float(x.dtype()) && x.dtype() != DataType::float64 ? cast(x, DataType::float32) : x;
}

}  // namespace importer
