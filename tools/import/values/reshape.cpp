// The functions of structure.hpp that keep every element.

#include "limits.hpp"
#include "values/structure.hpp"

namespace importer {
namespace {

bool is_named(const Size& size) { return !size.name().empty(); }

/// An order in which the expression of `x` already holds the elements of `x` reshaped to `to`.
std::optional<Ints> order_after_reshape(const Value& x, const Dims& to) {
  if (std::ranges::is_sorted(x->order)) return counting(0, to.count());
  Ints held = x->order;
  std::erase_if(held, [&](Index axis) { return x.dim(axis) == 1; });
  Ints from = held;
  std::ranges::sort(from);
  // Each run of axes that becomes a run of the result's, by the place where it is held.
  std::map<Index, Ints> runs;
  Index next = 0;
  for (Index first = 0, last = 1; last <= from.count(); ++last) {
    const Size size = product_of(x.dims().at_each(from.part(first, last)));
    if (held.find(from[last - 1]) != held.find(from[first]) + last - 1 - first) return std::nullopt;
    Index end = next;
    while (end <= to.count() && product_of(to.part(next, end)) != size) ++end;
    if (end > to.count()) continue;
    runs[held.find(from[first])] = counting(std::exchange(next, end), end);
    first = last;
  }
  if (product_of(to.from(next)) != 1 || (runs.empty() && !from.empty())) return std::nullopt;
  Ints order;
  for (const auto& [place, axes] : runs) order = order + axes;
  return order + counting(next, to.count());
}

/// `reshape` takes a name's size from its input, if the name keeps its place among the elements.
Call reshape_call(Expression* source, const Dims& from, const Dims& to) {
  Dims left = from;
  Dims given;
  bool do_names_stay = true;
  for (Index axis = 0, previous = -1; axis < to.count(); ++axis) {
    const Index own = is_named(to[axis]) ? left.find(to[axis]) : left.count();
    if (own == left.count()) {
      given.push_back(to[axis]);
      continue;
    }
    left[own] = 1;
    do_names_stay = do_names_stay && own > std::exchange(previous, own) &&
                    product_of(from.part(0, own)) == product_of(to.part(0, axis)) &&
                    product_of(from.from(own)) == product_of(to.from(axis));
  }
  std::string input = "$0";
  if (!do_names_stay) {
    given = to;
    const Path unnamed =
        from.map([](const Size& size) { return is_named(size) ? "dynamic" : dimension_of(size); });
    input = fmt::format("with_shape<Shape<{}>>($0)", listed(unnamed));
  }
  std::erase_if(given, [](const Size& size) { return size.number().has_value(); });
  const bool is_inferred = given.count() == 1 && !is_named(given[0]) && !to.contains(0) &&
                           product_of(from) == product_of(to);
  Call call{"", {source}, source->dtype, {}};
  const std::string sizes =
      is_inferred ? "" : run_time_sizes(*source->program, given, call.operands);
  call.text = fmt::format("reshape<{}>({}{})", shape_of(to), input, sizes);
  return call;
}

/// `expand_dims` or `squeeze`, where one axis of size 1 is all the difference.
std::string unit_axis_text(const Dims& from, const Dims& to) {
  const bool grows = to.count() > from.count();
  const Dims& wide = grows ? to : from;
  for (Index axis = 0; axis < wide.count(); ++axis) {
    if (wide[axis] != 1 || wide.splice(axis, axis + 1, {}) != (grows ? from : to)) continue;
    return fmt::format("{}<{}>($0)", grows ? "expand_dims" : "squeeze", axis);
  }
  return {};
}

/// PyTorch's newer exporter swaps the last two axes by way of a tensor of rank 3.
Value transposed_in_batches(const Value& x, const Dims& dims) {
  if (!x.is("transpose") || x.rank() != 3 || !x.input(0).is("reshape")) return {};
  const Value flat = x.input(0);
  const Value whole = flat.input(0);
  const Index rank = whole.rank();
  if (rank < 3 || flat.dims().from(1) != whole.dims().from(rank - 2) ||
      integers_in(x.input(1), "perm") != Ints{0, 2, 1}) {
    return {};
  }
  const Value swapped = moved_axis(whole, rank - 1, rank - 2);
  return swapped.dims() == dims ? swapped : Value();
}

}  // namespace

Ints static_dims(const Value& x) {
  if (const auto dims = numbers_of(x.dims())) return *dims;
  refuse("the sizes of an input must be static, but are {}; --size fixes a named size",
         shape_of(x.dims()));
}

Constant positions_in(const Value& x, Index first) {
  const Ints dims = static_dims(x);
  const Ints positions = counting(first, first + count_of(dims));
  return Constant::of(DataType::int64, dims, {positions.begin(), positions.end()})
      .value_or(Constant());
}

Value rearranged(const Values& operands,
                 const std::function<Constant(const Sequence<Constant>&)>& f) {
  Sequence<Constant> constants;
  for (const Value& x : operands) {
    if (x->constant) constants.push_back(*x->constant);
  }
  if (constants.count() == operands.count()) return constant_like(operands[0], f(constants));
  if (!std::ranges::all_of(operands, [](const Value& x) { return known_elements(x).has_value(); }))
    return {};
  Dims all;
  constants.clear();
  for (const Value& x : operands) {
    constants.push_back(positions_in(x, all.count()));
    all = all + known_elements(x).value_or(Dims());
  }
  const Constant positions = f(constants);
  if (positions.count() > max_folded_elements) return {};
  const Dims elements =
      positions.numbers().map([&](Exact at) { return all[static_cast<Index>(at)]; });
  return sizes_value(operands[0].program(), operands[0].dtype(), positions.dims, elements);
}

Value transposed(const Value& x, const Ints& order) {
  if (!std::ranges::is_permutation(order, counting(0, x.rank()))) {
    refuse("[{}] is no order of {} axes", listed(order), x.rank());
  }
  if (std::ranges::is_sorted(order)) return x;
  if (const Value known =
          rearranged({x}, [&](const auto& own) { return own[0].transposed(order); }))
    return known;
  return Value(
      {.program = &x.program(),
       .dtype = x.dtype(),
       .dims = x.dims().at_each(order),
       .expression = code_of(x, x->order),
       .order = x->order.map([&](Index axis) { return order.find(axis); }),
       .op = "transpose",
       .inputs = {x, sizes_value(x.program(), DataType::int64, {order.count()}, dims_of(order))}});
}

Value moved_axis(const Value& x, Index from, Index to) {
  const Index own = x.axis(from);
  const Index place = x.axis(to);
  return transposed(x, counting(0, x.rank()).splice(own, own + 1, {}).splice(place, place, {own}));
}

Ints order_with_last(const Value& x, Index axis) {
  const Index place = x.place_of(axis);
  return x->order.splice(place, place + 1, {}) + Ints{x.axis(axis)};
}

Value reshaped(const Value& x, const Dims& dims) {
  if (dims == x.dims()) return x;
  if (x.is("reshape")) return reshaped(x.input(0), dims);
  const auto is_size = [](const Size& size) { return size.number().value_or(0) >= 0; };
  const Size count = product_of(x.dims());
  if (!std::ranges::all_of(dims, is_size) || always_differ(count, product_of(dims))) {
    refuse("{} cannot be reshaped to {}", shape_of(x.dims()), shape_of(dims));
  }
  if (const auto numbers = numbers_of(dims)) {
    if (const Value known =
            rearranged({x}, [&](const auto& own) { return own[0].reshaped(*numbers); }))
      return known;
  }
  if (const Value swapped = transposed_in_batches(x, dims)) return swapped;
  if (x.is("mean") && x.rank() == x.input(0).rank()) {
    const Value dropped = reduced("mean", x.input(0), integers_in(x.input(1), "axes"), false);
    if (dropped.dims() == dims) return dropped;
  }

  const auto kept = order_after_reshape(x, dims);
  const Ints source_order = kept ? x->order : counting(0, x.rank());
  const Ints order = kept.value_or(counting(0, dims.count()));
  Expression* source = code_of(x, source_order);
  Dims from = x.dims().at_each(source_order);
  while (source->is_reshape) {
    source = source->operands[0];
    from = source->dims;
  }
  const Dims to = dims.at_each(order);
  if (from == to) {
    return Value({.program = &x.program(),
                  .dtype = x.dtype(),
                  .dims = dims,
                  .expression = source,
                  .order = order,
                  .op = "reshape",
                  .inputs = {x}});
  }
  Call call{unit_axis_text(from, to), {source}, x.dtype(), {}};
  if (call.text.empty()) call = reshape_call(source, from, to);
  call.is_reshape = true;
  call.order = order;
  const bool is_sure = product_of(dims) == count;
  call.dims =
      dims.map([&](const Size& size) { return is_sure || size.is_natural() ? size : open_size; });
  return emit(x.program(), call).made_by("reshape", {x});
}

Value unsqueezed(const Value& x, const Ints& axes) {
  const Index rank = x.rank() + axes.count();
  Dims dims;
  for (Index axis = 0, next = 0; axis < rank; ++axis) {
    dims.push_back(axes.contains(axis) || axes.contains(axis - rank) ? 1 : x.dim(next++));
  }
  return reshaped(x, dims);
}

Value squeezed(const Value& x, const Ints& axes) {
  const Ints own = axes.map([&](Index axis) { return x.axis(axis); });
  Dims units = x.dims();
  Dims dims;
  for (Index axis = 0; axis < x.rank(); ++axis) {
    own.contains(axis) ? void(units[axis] = 1) : dims.push_back(x.dim(axis));
  }
  return reshaped(conformed(x, units), dims);
}

Value with_rank(const Value& x, Index rank) {
  return reshaped(x, Dims::filled(std::max<Index>(rank - x.rank(), 0), 1) + x.dims());
}

Value along(const Value& vector, Index axis, Index rank) {
  return reshaped(vector, Dims::filled(rank, 1).with(axis, product_of(vector.dims())).from(axis));
}

}  // namespace importer
