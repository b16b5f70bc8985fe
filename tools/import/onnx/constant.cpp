#include "onnx/constant.hpp"

#include <cstring>

#include "limits.hpp"
#include "tfdsl/io/elements.hpp"

namespace importer {
namespace {

std::string room_for(DataType dtype, const Ints& dims) {
  const Index size = count_of(dims) * width_of(dtype);
  if (size > max_data_bytes) refuse("a constant is past the limit of {} bytes", max_data_bytes);
  std::string room(static_cast<std::size_t>(size), '\0');
  return room;
}

Constant holding(DataType dtype, Ints dims, std::string bytes) {
  return {dtype, std::move(dims), std::make_shared<const std::string>(std::move(bytes))};
}

}  // namespace

Index width_of(DataType dtype) { return static_cast<Index>(tfdsl::detail::element_size(dtype)); }

Index count_of(const Ints& dims) {
  Index room = max_size;
  Index count = 1;
  for (const Index size : dims) {
    room = size < 0 ? 0 : room / std::max<Index>(size, 1);
    if (room == 0) refuse("no tensor can have the sizes [{}]", listed(dims));
    count *= size;
  }
  return count;
}

Ints strides_of(const Ints& dims) {
  return counting(0, dims.count()).map([&](Index axis) { return count_of(dims.from(axis + 1)); });
}

std::optional<Constant> Constant::of(DataType dtype, Ints dims, const Sequence<Exact>& numbers) {
  if (numbers.count() != count_of(dims)) {
    refuse("{} numbers cannot fill the sizes [{}]", numbers.count(), listed(dims));
  }
  std::string bytes = room_for(dtype, dims);
  for (std::size_t i = 0; const Exact number : numbers) {
    if (!tfdsl::detail::set_real(dtype, bytes.data(), i++, number)) return std::nullopt;
  }
  return holding(dtype, std::move(dims), std::move(bytes));
}

Constant Constant::joined(Index axis, const Sequence<Constant>& parts) {
  Ints dims = parts[0].dims.with(axis, 0);
  for (const Constant& part : parts) dims[axis] += part.dims[axis];
  std::string bytes = room_for(parts[0].dtype, dims);
  for (Index row = 0, done = 0; done < std::ssize(bytes); ++row) {
    for (const Constant& part : parts) {
      const Index size = count_of(part.dims.from(axis)) * width_of(part.dtype);
      std::copy_n(part.bytes->data() + row * size, size, bytes.data() + done);
      done += size;
    }
  }
  return holding(parts[0].dtype, std::move(dims), std::move(bytes));
}

Exact Constant::at(Index position) const {
  if (position < 0 || position * width_of(dtype) >= std::ssize(*bytes)) {
    refuse("a constant of sizes [{}] has too few elements", listed(dims));
  }
  return tfdsl::detail::real_at(dtype, bytes->data(), static_cast<std::size_t>(position));
}

Sequence<Exact> Constant::numbers() const {
  return counting(0, count()).map([&](Index position) { return at(position); });
}

Constant Constant::reshaped(Ints to) const {
  if (count_of(to) != count()) refuse("[{}] cannot be reshaped to [{}]", listed(dims), listed(to));
  return {dtype, std::move(to), bytes};
}

Constant Constant::transposed(const Ints& order) const {
  if (std::ranges::is_sorted(order)) return *this;
  return viewed(dims.at_each(order), strides_of(dims).at_each(order), 0);
}

Constant Constant::sliced(Index axis, Index begin, Index size, Index step) const {
  const Ints strides = strides_of(dims);
  return viewed(dims.with(axis, size), strides.with(axis, size > 1 ? strides[axis] * step : 0),
                begin * strides[axis]);
}

Constant Constant::stretched(const Ints& to) const {
  const Ints own = Ints::filled(std::max<Index>(to.count() - dims.count(), 0), 1) + dims;
  Ints strides = strides_of(own);
  for (Index axis = 0; axis < own.count(); ++axis) {
    if (own[axis] == to[axis]) continue;
    if (own[axis] != 1) refuse("[{}] does not broadcast to [{}]", listed(dims), listed(to));
    strides[axis] = 0;
  }
  return own == to ? reshaped(to) : viewed(to, strides, 0);
}

Constant Constant::dequantized(const Constant& scale, const Constant& zero) const {
  const Constant scales = scale.stretched(dims);
  const Constant zeros = zero.stretched(dims);
  std::string floats = room_for(DataType::float32, dims);
  for (Index i = 0, all = count(); i < all; ++i) {
    const auto value = static_cast<float>((at(i) - zeros.at(i)) * scales.at(i));
    std::memcpy(floats.data() + i * 4, &value, 4);
  }
  return holding(DataType::float32, dims, std::move(floats));
}

Constant Constant::viewed(Ints sizes, const Ints& strides, Index offset) const {
  tfdsl::detail::Layout view;
  view.offset = offset;
  if (sizes.count() > tfdsl::max_rank) refuse("{}", tfdsl::detail::rank_past_limit());
  for (Index axis = 0; axis < sizes.count(); ++axis) {
    view.extents.push_back(sizes[axis]);
    view.strides.push_back(strides[axis]);
  }
  std::string copy = room_for(dtype, sizes);
  if (!copy.empty()) {
    auto* to = reinterpret_cast<std::byte*>(copy.data());
    const auto* const from = reinterpret_cast<const std::byte*>(bytes->data());
    const std::size_t width = tfdsl::detail::element_size(dtype);
    tfdsl::detail::Cursor cursor(view, 0);
    for (Index left = count_of(sizes); left > 0; --left, cursor.advance(1)) {
      to = std::copy_n(from + cursor.offset() * static_cast<Index>(width), width, to);
    }
  }
  return holding(dtype, std::move(sizes), std::move(copy));
}

}  // namespace importer
