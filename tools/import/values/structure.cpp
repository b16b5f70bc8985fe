// The functions of structure.hpp that choose, repeat or fold elements.

#include "values/structure.hpp"

#include "limits.hpp"
#include "values/elementwise.hpp"

namespace importer {
namespace {

constexpr Index max_repeated_elements = 64;
/// A bound that is this far from 0 is past either end of any axis.
constexpr Index far = (Index{1} << 31) - 2;

/// `text` of `x` and of sizes, which gives `size` positions along `axis`.
Value resized(const Value& x, Index axis, const std::string& text, const Dims& sizes,
              const Size& size, bool is_typed) {
  Program& program = x.program();
  const Expressions operands = sizes.map([&](const Size& own) { return program.index(own); });
  return emit(program, {text, Expressions{code_of(x, x->order)} + operands, x.dtype(),
                        x.dims().with(axis, size), x->order, is_typed ? Ints() : Ints{axis}});
}

/// A bound of a slice, counted from the front and within [low, low + size].
Size placed(const Size& bound, const Size& size, Index low) {
  if (const auto number = bound.number(); number && std::abs(*number) >= far && !size.number()) {
    return *number < 0 ? Size(low) : size + low;
  }
  const Size from_front = chosen(is_less(bound, 0), bound + size, bound);
  return lesser(greater(from_front, low), size + low);
}

/// For patterns: what a slice is of, and then its axis, its first position and its size.
Values cut_of(const Value& x, Index axis, const Size& begin, const Size& size) {
  return {x, sizes_value(x.program(), DataType::int64, {3}, {axis, begin, size})};
}

/// The operand of a `concatenated` that is just this range of it, or null.
Value joined_part(const Value& x, Index axis, const Size& begin, const Size& size) {
  if (x.is("transpose") && x.input(0).is("concat")) {
    const Ints order = integers_in(x.input(1), "perm");
    const Value part = joined_part(x.input(0), order[axis], begin, size);
    return part ? transposed(part, order) : part;
  }
  if (!x.is("concat") || x.input(0).number() != axis) return {};
  Size first = 0;
  for (const Value& part : x->inputs.from(1)) {
    if (first == begin && part.dim(axis) == size) return part;
    first = first + part.dim(axis);
  }
  return {};
}

}  // namespace

Value filled(Program& program, DataType dtype, const Dims& dims, Exact number) {
  return expanded(number_value(program, dtype, number), dims);
}

Value expanded(const Value& x, const Dims& dims) {
  Value source = with_rank(x, dims.count());
  Dims to = Dims::filled(source.rank() - dims.count(), 1) + dims;
  for (Index axis = 0; axis < to.count(); ++axis) {
    const Size own = source.dim(axis);
    Size& size = to[axis];
    if (own == 1 || own == size) continue;
    if (size == 1 || own.number()) {
      size = size == 1 ? own : best_known(own, size);
      if (size == own) continue;
    }
    if (!own.name().empty()) source = conformed(source, source.dims().with(axis, open_size));
    size = chosen(is_equal(size, 1), own, size);
  }
  if (to == source.dims()) return source;
  const auto uniform = x->is_weight ? std::nullopt : uniform_number(x);
  const auto numbers = numbers_of(to);
  if (numbers && !x->is_weight &&
      count_of(*numbers) <= (uniform ? max_folded_elements : max_repeated_elements)) {
    if (const Value known =
            rearranged({x}, [&](const auto& own) { return own[0].stretched(*numbers); }))
      return known;
  }
  Call call{"", {}, x.dtype(), to, source->order};
  const Dims held = to.at_each(call.order);
  if (!uniform) call.operands = {code_of(source, call.order)};
  const std::string sizes = run_time_sizes(x.program(), held, call.operands);
  call.text = uniform ? fmt::format("fill<{}, {}, Device>({}{})", type_of(x.dtype()),
                                    shape_of(held), element_literal(x.dtype(), *uniform), sizes)
                      : fmt::format("broadcast_to<{}>($0{})", shape_of(held), sizes);
  return emit(x.program(), call).made_by("expand", {x});
}

Value iota(Program& program, const Size& count) {
  if (const auto number = count.number(); number && *number <= max_folded_elements) {
    return sizes_value(program, DataType::int64, {*number}, dims_of(counting(0, *number)));
  }
  return emit(program, {"range<Index, Device>(0, $0)",
                        {program.index(count)},
                        DataType::int64,
                        {count},
                        {},
                        {0}})
      .made_by("iota", {});
}

Value sliced(const Value& x, Index axis, const Size& begin, const Size& size) {
  axis = x.axis(axis);
  if (begin == 0 && size == x.dim(axis)) return x;
  if (const Value part = joined_part(x, axis, begin, size)) return part;
  const auto numbers = numbers_of({begin, size});
  if (!numbers) {
    return resized(x, axis, fmt::format("slice<{}>($0, $1, $2)", x.place_of(axis)), {begin, size},
                   size, false)
        .made_by("slice", cut_of(x, axis, begin, size));
  }
  const Index first = (*numbers)[0];
  const Index count = (*numbers)[1];
  if (first < 0 || count < 0 || is_less(x.dim(axis), first + count) == 1) {
    refuse("{} positions from {} are not within {}", count, first, shape_of(x.dims()));
  }
  if (const Value known =
          rearranged({x}, [&](const auto& own) { return own[0].sliced(axis, first, count); }))
    return known;
  return resized(x, axis, fmt::format("slice<{}, {}, {}>($0)", x.place_of(axis), first, count), {},
                 size, true)
      .made_by("slice", cut_of(x, axis, begin, size));
}

Value reversed(const Value& x, Index axis) {
  return emit_like(x, fmt::format("reverse<{}>($0)", x.place_of(axis)), x.dtype());
}

Value strided(const Value& x, Index axis, const Size& begin, const Size& end, const Size& step) {
  axis = x.axis(axis);
  Size size = open_size;
  // As in ONNX Runtime, the largest integer stands for the end that a backward slice runs to.
  const Size bound = step.number().value_or(0) < 0 && end.number() >= far ? -max_size : end;
  if (const auto stride = step.number()) {
    if (*stride == 0) refuse("its step is 0");
    const Index way = *stride > 0 ? 1 : -1;
    const Size last = placed(bound, x.dim(axis), std::min<Index>(way, 0));
    // ONNX starts a backward slice within the axis, wherever it is told to.
    const Size start = placed(begin, x.dim(axis), std::min<Index>(way, 0));
    const Size first = way > 0 ? start : lesser(greater(start, 0), x.dim(axis) - 1);
    const bool is_to_the_end = way > 0 && last == x.dim(axis);
    const Size distance = is_to_the_end ? last - first : greater((last - first) * way, 0);
    if (*stride == 1) return sliced(x, axis, first, distance);
    if (const auto numbers = numbers_of({first, distance})) {
      const Index count = (*numbers)[1] == 0 ? 0 : ((*numbers)[1] - 1) / std::abs(*stride) + 1;
      const auto cut = [&](const auto& own) {
        return own[0].sliced(axis, (*numbers)[0], count, *stride);
      };
      if (const Value known = rearranged({x}, cut)) return known;
      size = count;
    }
    if (*stride == -1 && last == -1 && Dims{-1, x.dim(axis) - 1}.contains(begin))
      return reversed(x, axis);
  }
  return resized(x, axis, fmt::format("imported::strided<{}>($0, $1, $2, $3)", x.place_of(axis)),
                 {begin, bound, step}, size, false);
}

Value concatenated(Values parts, Index axis) {
  axis = parts[0].axis(axis);
  Dims dims = parts[0].dims().with(axis, 0);
  for (const Value& part : parts) {
    if (part.dtype() != parts[0].dtype() || part.rank() != dims.count())
      refuse("its inputs differ in dtype or rank");
    for (Index own = 0; own < dims.count(); ++own) {
      dims[own] = own == axis ? dims[own] + part.dim(own) : best_known(dims[own], part.dim(own));
    }
  }
  if (const Value known =
          rearranged(parts, [&](const auto& own) { return Constant::joined(axis, own); }))
    return known;
  if (dims[axis] != 0) std::erase_if(parts, [&](const Value& part) { return part.dim(axis) == 0; });
  for (Value& part : parts) part = conformed(part, dims.with(axis, part.dim(axis)));
  if (parts.count() == 1) return parts[0];
  const auto is_moved = [](const Value& part) { return !std::ranges::is_sorted(part->order); };
  const auto moved = std::ranges::find_if(parts, is_moved);
  const Ints order = (moved != parts.end() ? *moved : parts[0])->order;
  const Path places = counting(0, parts.count()).map([](Index k) { return fmt::format("${}", k); });
  return emit(parts[0].program(),
              {fmt::format("concat<{}>({})", order.find(axis), listed(places)),
               parts.map([&](const Value& part) { return code_of(part, order); }), parts[0].dtype(),
               dims, order, dims[axis].number() ? Ints() : Ints{axis}})
      .made_by("concat", Values{size_value(parts[0].program(), axis)} + parts);
}

Value tiled(const Value& x, Index axis, const Size& count) {
  if (count == 1) return x;
  const auto number = count.number();
  if (number && *number < 0) refuse("it repeats {} times", *number);
  const Size size = x.dim(axis) * count;
  const Index place = x.place_of(axis);
  return number ? resized(x, axis, fmt::format("tile<{}, {}>($0)", place, *number), {}, size,
                          x.dim(axis).number().has_value())
                : resized(x, axis, fmt::format("tile<{}>($0, $1)", place), {count}, size, false);
}

Value padded(const Value& x, Index axis, const Size& before, const Size& after,
             const std::string& filling) {
  axis = x.axis(axis);
  const Size size = x.dim(axis) + before + after;
  const Dims margins{greater(before, 0), greater(after, 0)};
  const std::string rest = filling.empty() ? "" : ", " + filling;
  const Index place = x.place_of(axis);
  const Size wide = x.dim(axis) + margins[0] + margins[1];
  Value result = x;
  if (const auto numbers = numbers_of(margins); !numbers) {
    result =
        resized(x, axis, fmt::format("pad<{}>($0, $1, $2{})", place, rest), margins, wide, false);
  } else if (wide != x.dim(axis)) {
    result = resized(x, axis, fmt::format("pad<{}, {}>($0{})", place, listed(*numbers), rest), {},
                     wide, wide.number().has_value());
  }
  return sliced(result, axis, margins[0] - before, size);
}

Value wrapped(const Value& indices, const Size& size) {
  if (!is_integer(indices.dtype()))
    refuse("its indices are of {}", tfdsl::name_of(indices.dtype()));
  const auto is_natural = [](const auto& own) { return own >= 0; };
  if (is_unsigned(indices.dtype()) || indices.is("iota") ||
      (indices->constant && std::ranges::all_of(indices->constant->numbers(), is_natural))) {
    return indices;
  }
  const Value wide = cast(indices, DataType::int64);
  if (indices->expression == nullptr) {
    return where(call("less", wide, 0), wide + size_value(wide.program(), size), wide);
  }
  return emit(wide.program(), {"imported::wrapped($0, $1)",
                               {code_of(wide, wide->order), wide.program().index(size)},
                               wide.dtype(),
                               wide.dims(),
                               wide->order});
}

Value picked(const Value& x, Index axis, const Size& index) {
  axis = x.axis(axis);
  const Size position = chosen(is_less(index, 0), index + x.dim(axis), index);
  if (x->expression == nullptr || x.place_of(axis) != 0)
    return squeezed(sliced(x, axis, position, 1), {axis});
  if (position.number() && is_less(position, x.dim(axis)) == 0)
    refuse("an index is outside {}", shape_of(x.dims()));
  const Ints order = x->order.from(1).map([&](Index own) { return own > axis ? own - 1 : own; });
  return emit(x.program(), {"$0[$1]",
                            {code_of(x, x->order), x.program().index(index)},
                            x.dtype(),
                            x.dims().splice(axis, axis + 1, {}),
                            order,
                            {},
                            Binding::member})
      .made_by("slice", cut_of(x, axis, position, 1));
}

Value gathered(const Value& x, Index axis, const Value& indices) {
  axis = x.axis(axis);
  const Dims dims = x.dims().splice(axis, axis + 1, indices.dims());
  if (const auto known = known_elements(indices); known && known->count() == 1) {
    return reshaped(picked(x, axis, (*known)[0]), dims);
  }
  const Value positions = wrapped(indices, x.dim(axis));
  const auto numbers = numbers_of(dims);
  if (positions->constant && x->expression == nullptr && numbers && count_of(*numbers) > 0 &&
      count_of(*numbers) <= std::max(max_folded_elements, count_of(static_dims(x)))) {
    const Ints own = positions->constant->numbers().map([&](Exact at) {
      if (at < 0 || at >= static_dims(x)[axis])
        refuse("an index is outside {}", shape_of(x.dims()));
      return static_cast<Index>(at);
    });
    const auto pick = [&](const auto& all) {
      return Constant::joined(axis, own.map([&](Index at) { return all[0].sliced(axis, at, 1); }))
          .reshaped(*numbers);
    };
    if (const Value known = rearranged({x}, pick)) return known;
  }
  const Index place = x.place_of(axis);
  const Index more = indices.rank() - 1;
  const Ints order = x->order.map([&](Index own) { return own > axis ? own + more : own; })
                         .splice(place, place + 1, counting(axis, axis + more + 1));
  return emit(x.program(), {fmt::format("gather<{}>($0, $1)", place),
                            {code_of(x, x->order), code_of(positions)},
                            x.dtype(),
                            dims,
                            order});
}

Value taken_along(const Value& x, Index axis, const Value& indices) {
  axis = x.axis(axis);
  Value source = x;
  for (Index own = 0; own < x.rank(); ++own) {
    if (own != axis) source = sliced(source, own, 0, indices.dim(own));
  }
  if (indices.rank() != x.rank()) refuse("its indices have another rank than its data");
  return emit(x.program(),
              {fmt::format("take_along_axis<{}>($0, $1)", x.place_of(axis)),
               {code_of(source, x->order), code_of(wrapped(indices, x.dim(axis)), x->order)},
               x.dtype(),
               indices.dims(),
               x->order});
}

Value reduced(std::string_view name, const Value& x, Ints axes, bool keeps_dims) {
  if (axes.empty()) return x;
  axes = axes.map([&](Index axis) { return x.axis(axis); });
  std::ranges::sort(axes);
  if (std::ranges::adjacent_find(axes) != axes.end()) refuse("it has an axis twice");
  if ((x.dtype() == DataType::boolean) != (name == "reduce_any" || name == "reduce_all")) {
    refuse("it does not take {}", tfdsl::name_of(x.dtype()));
  }
  Dims dims;
  Ints left;
  for (Index axis = 0; axis < x.rank(); ++axis) {
    if (!keeps_dims && axes.contains(axis)) continue;
    dims.push_back(axes.contains(axis) ? 1 : x.dim(axis));
    left.push_back(axis);
  }
  if (const auto known = known_elements(x); known && name == "prod" && x.rank() == 1) {
    return reshaped(cast(size_value(x.program(), product_of(*known)), x.dtype()), dims);
  }
  Ints order;
  for (const Index axis : x->order) {
    if (left.contains(axis)) order.push_back(left.find(axis));
  }
  Ints places = axes.map([&](Index axis) { return x.place_of(axis); });
  std::ranges::sort(places);
  const Value folded_axes =
      sizes_value(x.program(), DataType::int64, {axes.count()}, dims_of(axes));
  return emit(x.program(),
              {fmt::format("{}<{}>($0{})", name, listed(places), keeps_dims ? ", keep_dims" : ""),
               {code_of(x, x->order)},
               x.dtype(),
               dims,
               order})
      .made_by(name, {x, folded_axes});
}

}  // namespace importer
