#pragma once

// Weights that are compiled into a program, as `io::save_embedded` writes them.

#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tfdsl/core/any_tensor.hpp"
#include "tfdsl/core/reflection/leaves.hpp"

namespace tfdsl {

/// One tensor of a model whose weights are compiled into the program, as `load_embedded` reads it.
struct EmbeddedTensor {
  /// The path of its field in the model, such as "blocks.2.weight".
  std::string_view path;
  /// The element type, which must be that of the field.
  DataType dtype;
  /// The number of axes, and so of the entries of `sizes` that are used.
  int rank;
  /// The size of each axis, outermost first. They must equal those of the field.
  Index sizes[8];
  /// Row-major and little-endian; or for a packed weight, its channels as a file holds them.
  std::string_view bytes;
  /// The format of a packed weight; empty for any other tensor.
  std::string_view format = {};
};

namespace detail {

template <class T, class Device>
void read_embedded(const Field& field, const EmbeddedTensor& stored, Value<T, Device>& tensor) {
  static_assert(!is_object<T>, "strings, resources and variants cannot be embedded");
  Extents sizes;
  for (int axis = 0; axis < std::min(stored.rank, max_rank); ++axis) {
    sizes.push_back(stored.sizes[axis]);
  }
  if (!Walk::has_path(field, stored.path)) {
    fail<FormatError>("load_embedded: the weights have {:?} where the model has {}", stored.path,
                      describe(field));
  }
  const bool is_packed = !stored.format.empty();
  if (stored.dtype != data_type<T> || sizes != tensor.extents ||
      (!is_packed && stored.bytes.size() != static_cast<std::size_t>(sizes.count()) * sizeof(T))) {
    fail<FormatError>("load_embedded: {} is {} {}, but the weights have {} {} in {} bytes",
                      describe(field), data_type<T>, Sizes{tensor.extents}, stored.dtype,
                      Sizes{sizes}, stored.bytes.size());
  }
  if (is_packed) {
    const Packing* const packing = Walk::packing_of(field);
    const Array weight =
        packing != nullptr ? packing->from_rows(*packing, field, sizes, stored.format, stored.bytes)
                           : Array{};
    if (!weight.buffer)
      fail<FormatError>(
          "load_embedded: the weights have {} packed as {:?}, so the model must be a Packed of "
          "that format there",
          describe(field), stored.format);
    tensor = Value<T, Device>::from(weight);
    return;
  }
  const auto copy = Value<T, Cpu>::make("load_embedded", sizes);
  decode_elements(std::as_bytes(std::span(stored.bytes)),
                  std::span(copy.writable(), static_cast<std::size_t>(sizes.count())));
  tensor = Value<T, Device>::from(copy);
}

}  // namespace detail

/// Copies the weights into a model with the same fields, or fails and changes nothing.
template <Model M>
  requires detail::is_writable<M>
void load_embedded(std::span<const EmbeddedTensor> weights, M&& model) {
  using namespace detail;
  auto loaded = independent_copy(model);
  std::size_t next = 0;
  const auto read = [&](const Field& field, auto& tensor) {
    if (next == weights.size()) {
      fail<FormatError>("load_embedded: the weights lack {}", describe(field));
    }
    read_embedded(field, weights[next++], Access::value(tensor));
  };
  for_each_field(read, loaded);
  if (next < weights.size()) {
    fail<FormatError>("load_embedded: the model lacks {:?}", weights[next].path);
  }
  if constexpr (TreeOf<M>::has_packed) pack_fields(ModelView::of(loaded));
  assign_fields(model, loaded);
}

}  // namespace tfdsl
