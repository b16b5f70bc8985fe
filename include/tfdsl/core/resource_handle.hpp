#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/core/variable.hpp"
#include "tfdsl/types/data_type.hpp"

namespace tfdsl {

/// A dtype that names a `Variable` of any dtype and shape, and keeps it alive. Handles are equal if
/// they lead to the same variable.
class ResourceHandle {
 public:
  /// Names no variable.
  ResourceHandle() = default;

  template <TensorType T, ShapeType S>
  explicit ResourceHandle(const Variable<T, S>& variable, std::string name = {})
      : cell_(detail::Access::value(variable)),
        dtype_(data_type<T>),
        dims_(&detail::codes<S>),
        name_(std::move(name)) {}

  /// The name that was given to the constructor, which error messages show; empty by default.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// The element type of the variable.
  [[nodiscard]] DataType dtype() const { return dtype_; }

  /// The variable. Its dtype, rank and static sizes must be those it was declared with: under any
  /// others, one holder could assign sizes that the type of another rules out.
  template <TensorType T, ShapeType S>
  [[nodiscard]] Variable<T, S> variable() const {
    if (!cell_) detail::fail<ValueError>("ResourceHandle: it names no variable");
    if (dtype_ != data_type<T>) {
      detail::fail<ValueError>("ResourceHandle '{}': the variable holds {}, not {}", name_, dtype_,
                               data_type<T>);
    }
    if (unnamed(*dims_) != unnamed(detail::codes<S>)) {
      detail::fail<ShapeError>("ResourceHandle '{}': the variable has shape {}, not {}", name_,
                               detail::Sizes{*dims_, true}, detail::Sizes{detail::codes<S>, true});
    }
    return Variable<T, S>(std::in_place, cell_);
  }

  /// Whether both handles refer to the same variable, or both to none. Names are not compared.
  friend bool operator==(const ResourceHandle& a, const ResourceHandle& b) {
    return a.cell_.get() == b.cell_.get();
  }

 private:
  static detail::Extents unnamed(detail::Extents dims) {
    for (int axis = 0; axis < dims.rank; ++axis) {
      dims[axis] = std::max(dims[axis], detail::dynamic_code);
    }
    return dims;
  }

  detail::Shared<detail::Cell> cell_;
  DataType dtype_ = DataType::invalid;
  const detail::Extents* dims_ = nullptr;
  std::string name_;
};

}  // namespace tfdsl

template <>
struct fmt::formatter<tfdsl::ResourceHandle> : tfdsl::detail::PlainFormatter {
  static fmt::appender format(const tfdsl::ResourceHandle& handle, fmt::format_context& context) {
    write("<resource ", context);
    write(handle.name().empty() ? name_of(handle.dtype()) : handle.name(), context);
    return write(">", context);
  }
};
