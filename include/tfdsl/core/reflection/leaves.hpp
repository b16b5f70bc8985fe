#pragma once

// The walk of `for_each_field` with its function erased. It is the only code that gradients and
// optimizers compile for each type of model.

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>

#include "tfdsl/core/walk.hpp"
#include "tfdsl/storage/pool.hpp"

namespace tfdsl::detail {

struct Leaf {
  /// For a `Variable`, the value in its cell, which needs the cell's lock.
  Array* array = nullptr;
  /// Null for a tensor.
  Shared<Cell>* variable = nullptr;
  Role role = Role::trainable;
  DataType dtype = DataType::invalid;
  /// The codes of its shape.
  const Extents* dims = nullptr;
  Array (*lazy_zeros)(const Extents&) = nullptr;

  /// For a `State`: its link, and the tensor to which that leads if this is the step's own copy.
  Shared<StateLink>* link = nullptr;
  void* tensor = nullptr;

  [[nodiscard]] Array read() const { return variable != nullptr ? (*variable)->read() : *array; }
};

class ModelView {
 public:
  /// The view of a const model must only be read.
  template <class M>
  static ModelView of(const M& model) {
    ModelView view;
    view.model_ = const_cast<M*>(std::addressof(model));
    view.walk_ = [](void* erased, const Visitor& visitor) {
      Walk::leaves(visitor, Walk::root(), *static_cast<M*>(erased));
    };
    return view;
  }

  /// `f(field, leaf)` for each leaf. Allocates nothing.
  template <class F>
  void each(const F& f) const {
    walk_(model_, {&f, [](const void* function, const Field& field, const Leaf& leaf) {
                     (*static_cast<const F*>(function))(field, leaf);
                   }});
  }

  [[nodiscard, gnu::noinline]] PoolVector<Leaf> leaves() const {
    PoolVector<Leaf> all;
    all.reserve(16);
    each([&](const Field& /*field*/, const Leaf& leaf) { all.push_back(leaf); });
    return all;
  }

  [[nodiscard, gnu::cold]] std::string describe(std::size_t position) const {
    std::string text;
    each([&](const Field& field, const Leaf& /*leaf*/) {
      if (position-- == 0) text = detail::describe(field);
    });
    return text;
  }

 private:
  struct Visitor {
    const void* function;
    void (*call)(const void* function, const Field& field, const Leaf& leaf);

    template <class T, class S, class Device>
    void operator()(const Field& field, const Tensor<T, S, Device>& tensor,
                    Shared<StateLink>* link = nullptr) const {
      auto& own = const_cast<Tensor<T, S, Device>&>(tensor);
      call(function, field,
           {&Access::value(own), nullptr, field.role(), data_type<T>, &codes<S>,
            Value<Canonical<T>, Device>::lazy_zeros, link, &own});
    }

    template <class X>
    void on_state(const Field& field, const State<X>& state) const {
      (*this)(field, state.value_, &state.link_);
    }

    template <class T, class S, class Device>
    void operator()(const Field& field, const Variable<T, S, Device>& variable) const {
      auto& cell = const_cast<Shared<Cell>&>(Access::value(variable));
      call(function, field,
           {&cell->value, &cell, field.role(), data_type<T>, &codes<S>,
            Value<Canonical<T>, Device>::lazy_zeros});
    }
  };

  void* model_ = nullptr;
  void (*walk_)(void* model, const Visitor& visitor) = nullptr;
};

/// Null unless the leaf is a weight that some `Packed` around it packs.
inline const Packing* packing_of(const Field& field, const Leaf& leaf) {
  const bool is_weight = leaf.dtype == DataType::float32 && leaf.dims->rank >= 2 &&
                         leaf.variable == nullptr && leaf.link == nullptr;
  return is_weight ? Walk::packing_of(field) : nullptr;
}

/// Packs those that are not packed yet. One with no elements stays as it is.
inline void pack_fields(ModelView model) {
  model.each([](const Field& field, const Leaf& leaf) {
    const Packing* const packing = packing_of(field, leaf);
    if (packing != nullptr && leaf.array->extents.count() > 0)
      *leaf.array = packing->pack(*packing, field, *leaf.array);
  });
}

/// A copy of a model whose `Variable`s have cells of their own.
template <class M>
Owned<M> independent_copy(const M& model) {
  Owned<M> copy = model;
  ModelView::of(copy).each([](const Field& /*field*/, const Leaf& leaf) {
    if (leaf.variable != nullptr) *leaf.variable = make_pooled<Cell>(leaf.read());
  });
  return copy;
}

/// Unlike `=`, it writes into the cells of `Variable`s, and leaves skipped members alone.
template <class M>
void assign_fields(M& model, const Owned<M>& from) {
  for_each_field([](const Field& /*field*/, auto& own, const auto& other) { own = other; }, model,
                 from);
}

}  // namespace tfdsl::detail
