#pragma once

#include <mutex>
#include <utility>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/platform/threads.hpp"
#include "tfdsl/storage/shared.hpp"

namespace tfdsl {
namespace detail {

struct Cell : Counted {
  explicit Cell(Array initial) : value(std::move(initial)) {}

  Array read() {
    const std::scoped_lock lock(mutex);
    return value;
  }

  void write(const Array& next) {
    let_escape(next);
    const std::scoped_lock lock(mutex);
    value = next.detached();
  }

  RecursiveMutex mutex;
  Array value;
};

}  // namespace detail

/// A tensor in a cell that all copies of the variable share. Each call is atomic; to make several
/// one, hold the variable's lock: `std::scoped_lock lock(variable)`.
template <TensorType T, ShapeType S, DeviceType Device = Cpu>
class Variable {
 public:
  /// The `Tensor` that `read_value` returns and `assign` takes.
  using tensor_type = Tensor<T, S, Device>;

  /// Zeros, with every run-time size 0.
  Variable() : Variable(tensor_type()) {}

  explicit Variable(const Tensor<T, S, Device>& initial)
      : value_(detail::make_pooled<detail::Cell>(detail::Access::value(initial).detached())) {}

  /// A new variable of zeros. `sizes...` are the named and dynamic dimensions of `S`, in order.
  template <IndexType... Sizes>
    requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
  static Variable zeroed(Sizes... sizes) {
    const auto extents = detail::with_sizes(detail::codes<S>, detail::extents_of(sizes...));
    return Variable(detail::Access::tensor<S>(Value::filled("Variable", extents, {})));
  }

  // There is no move, which would leave a variable without a cell.
  Variable(const Variable&) = default;
  Variable& operator=(const Variable&) = default;
  ~Variable() = default;

  /// The present value, which later writes leave as it is.
  [[nodiscard]] tensor_type read_value() const {
    return detail::Access::tensor<S>(Value{value_->read()});
  }

  /// May change the run-time sizes.
  void assign(const tensor_type& value) { value_->write(detail::Access::value(value)); }

  /// Adds `delta` atomically. It does not broadcast: other sizes throw `ShapeError`.
  void assign_add(const tensor_type& delta)
    requires OneOf<T, NumberTypes>
  {
    update<detail::formula::Add>("assign_add", delta);
  }

  /// Subtracts `delta` atomically. It does not broadcast: other sizes throw `ShapeError`.
  void assign_sub(const tensor_type& delta)
    requires OneOf<T, NumberTypes>
  {
    update<detail::formula::Subtract>("assign_sub", delta);
  }

  /// Waits for the lock that all copies share. It is recursive, so its holder can still read and
  /// assign.
  void lock() const { value_->mutex.lock(); }
  /// Takes the lock without waiting, and returns whether it succeeded.
  [[nodiscard]] bool try_lock() const { return value_->mutex.try_lock(); }
  /// Releases the lock once for each `lock` or successful `try_lock`.
  void unlock() const { value_->mutex.unlock(); }

 private:
  friend struct detail::Access;
  friend class ResourceHandle;
  using Element = detail::Canonical<T>;
  using Value = detail::Value<Element, Device>;

  Variable(std::in_place_t /*tag*/, detail::Shared<detail::Cell> cell) : value_(std::move(cell)) {}

  template <class Function>
  void update(const char* op, const tensor_type& delta) {
    const Value change{detail::Access::value(delta).detached()};
    detail::let_escape(change);
    const std::scoped_lock lock(*this);
    detail::Array& value = value_->value;
    detail::check_same_sizes(op, value.extents, change.extents);
    const detail::ErasedOperand<Element> present{{.array = &value, .expendable = true}};
    value = detail::apply_erased<Function, Element, Device>(op, present, erase(change));
  }

  detail::Shared<detail::Cell> value_;
};

}  // namespace tfdsl
