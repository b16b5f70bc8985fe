#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfdsl/core/model.hpp"
#include "tfdsl/core/reflection/packing.hpp"

namespace tfdsl {

namespace detail {
struct Walk;
struct PackedPart;
}  // namespace detail

/// How training treats a tensor of a model.
enum class Role {
  trainable,  ///< An optimizer updates it.
  state,      ///< It is in a `State`, and the forward pass updates it.
  frozen,     ///< It is in a `Frozen`, and nothing updates it.
};

/// Where `for_each_field` stands in a model. Valid during that call only.
class Field {
 public:
  /// Such as "blocks.2.weight"; empty for a model that is a bare tensor.
  [[nodiscard, gnu::cold]] std::string path() const {
    if (parent_ == nullptr) return {};
    std::string text = parent_->path();
    if (!text.empty()) text += '.';
    return text += name_.empty() ? std::string_view(fmt::format_int(index_).c_str()) : name_;
  }

  /// Whether this tensor is trainable, is in a `State`, or is in a `Frozen` part of the model.
  [[nodiscard]] Role role() const { return role_; }

  /// Whether its struct names it in `static constexpr std::array kernel_fields`: it is the weight
  /// of a product or a convolution, [taps..., in, out].
  [[nodiscard]] bool is_kernel() const { return is_kernel_; }

 private:
  friend struct detail::Walk;

  const Field* parent_ = nullptr;
  /// Empty for an element, which has an index.
  std::string_view name_;
  std::size_t index_ = 0;
  Role role_ = Role::trainable;
  bool is_kernel_ = false;
  /// Whether its struct names it in `table_fields`: it is an embedding, [rows, width].
  bool is_table_ = false;
  /// Whether it is packed by itself.
  bool is_matrix_ = false;
  /// The innermost that it is in, or null.
  const detail::PackedPart* packed_part_ = nullptr;
};

namespace detail {

/// A field's path as an error gives it.
[[gnu::cold]] inline std::string describe(const Field& field) {
  const std::string path = field.path();
  return path.empty() ? "the model" : "field '" + path + "'";
}

template <class M, class Names>
constexpr bool names_field(const Names& names, std::size_t position) {
  bool is_named = false;
  for (const std::string_view name : names) is_named |= name == fields_of<M>.names[position];
  return is_named;
}

struct PackedPart {
  const Packing& packing;
  const Field& root;
};

struct Walk {
  static Field root() { return {}; }

  /// `field.path() == path`, with no allocation.
  static bool has_path(const Field& field, std::string_view path) {
    if (field.parent_ == nullptr) return path.empty();
    const fmt::format_int index(field.index_);
    const std::string_view last = field.name_.empty() ? index.c_str() : field.name_;
    if (!path.ends_with(last)) return false;
    path.remove_suffix(last.size());
    if (field.parent_->parent_ == nullptr) return path.empty();
    return path.ends_with('.') && has_path(*field.parent_, path.substr(0, path.size() - 1));
  }

  static bool is_table(const Field& field) { return field.is_table_; }

  /// That of the innermost `Packed` which does not skip this kernel or table, or null.
  [[gnu::cold]] static const Packing* packing_of(const Field& field) {
    if (!field.is_kernel_ && !field.is_table_ && !field.is_matrix_) return nullptr;
    for (const PackedPart* part = field.packed_part_; part != nullptr;
         part = part->root.packed_part_) {
      std::string path = field.path().substr(part->root.path().size());
      if (path.starts_with('.')) path.erase(0, 1);
      bool is_skipped = false;
      for (const std::string_view parts : part->packing.skipped)
        is_skipped |= path_has(path, parts);
      if (!is_skipped) return &part->packing;
    }
    return nullptr;
  }

  static Field child(const Field& parent, std::string_view name, std::size_t index) {
    Field field = parent;
    field.parent_ = &parent;
    field.name_ = name;
    field.index_ = index;
    return field;
  }

  /// What is frozen stays so, its state too.
  static Field as(Field field, Role role) {
    if (field.role_ != Role::frozen) field.role_ = role;
    return field;
  }

  static void check_lengths(const Field& at, std::size_t a, std::size_t b) {
    if (a == b) return;
    fail<ShapeError>("for_each_field: {} has {} elements in one model and {} in another",
                     describe(at), a, b);
  }

  /// `f(field, leaves...)` for the tensors and `Variable`s of models of one structure. An `f` with
  /// `on_state` is given each `State` itself, in place of its tensor.
  template <class F, class M, class... Ms>
  static void leaves(F& f, const Field& at, M& model, Ms&... others) {
    constexpr Kind kind = TreeOf<M>::kind;
    if constexpr (kind == Kind::leaf) {
      f(at, model, others...);
    } else if constexpr (kind == Kind::state && requires { f.on_state(at, model); }) {
      f.on_state(as(at, Role::state), model);
    } else if constexpr (requires { TreeOf<M>::packing; }) {
      const PackedPart part{TreeOf<M>::packing, at};
      Field within = as(at, Role::frozen);
      within.packed_part_ = &part;
      within.is_matrix_ = is_tensor<typename M::model_type>;
      leaves(f, within, inside(model), inside(others)...);
    } else if constexpr (kind == Kind::state || kind == Kind::frozen) {
      leaves(f, as(at, kind == Kind::state ? Role::state : Role::frozen), inside(model),
             inside(others)...);
    } else if constexpr (kind == Kind::optional) {
      (check_lengths(at, model.has_value(), others.has_value()), ...);
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the others agree with the first
      if (model.has_value()) leaves(f, at, *model, *others...);
    } else if constexpr (kind == Kind::sequence) {
      (check_lengths(at, std::size(model), std::size(others)), ...);
      for (std::size_t i = 0; i < std::size(model); ++i) {
        leaves(f, child(at, {}, i), model[i], others[i]...);
      }
    } else {
      each_part(f, at, std::make_index_sequence<part_count<std::remove_const_t<M>>>{}, model,
                others...);
    }
  }

 private:
  template <class M>
  static auto& inside(M& wrapper) {
    if constexpr (std::is_const_v<M>) {
      return std::as_const(Access::value(wrapper));
    } else {
      return Access::value(wrapper);
    }
  }

  template <class M>
  static constexpr std::size_t part_count = [] {
    if constexpr (Reflected<M>) {
      return fields_of<M>.names.size();
    } else {
      return std::tuple_size_v<M>;
    }
  }();

  template <std::size_t Position, class M>
  static auto& part(M& model) {
    if constexpr (Reflected<M>) {
      return model.*boost::hana::at_c<Position>(fields_of<std::remove_const_t<M>>.pointers);
    } else {
      using std::get;
      return get<Position>(model);
    }
  }

  template <std::size_t Position, class F, class M, class... Ms>
  static void one_part(F& f, const Field& at, M& model, Ms&... others) {
    using Struct = std::remove_const_t<M>;
    std::string_view name;
    if constexpr (Reflected<M>) name = fields_of<Struct>.names[Position];
    Field field = child(at, name, Position);
    if constexpr (requires { M::kernel_fields; })
      field.is_kernel_ = std::bool_constant<names_field<Struct>(M::kernel_fields, Position)>();
    if constexpr (requires { M::table_fields; })
      field.is_table_ = std::bool_constant<names_field<Struct>(M::table_fields, Position)>();
    leaves(f, field, part<Position>(model), part<Position>(others)...);
  }

  template <class F, std::size_t... Position, class... Ms>
  static void each_part([[maybe_unused]] F& f, [[maybe_unused]] const Field& at,
                        std::index_sequence<Position...> /*parts*/,
                        [[maybe_unused]] Ms&... models) {
    (one_part<Position>(f, at, models...), ...);
  }
};

/// Lends a leaf's tensor to a user's function.
template <class X>
struct Lent {
  X& tensor;
  explicit Lent(X& leaf) : tensor(leaf) {}
  void give_back() const {}
};

/// A `Variable` lends its present value, and is assigned the new one if that differs.
template <class X>
  requires(!is_tensor<std::remove_const_t<X>>)
struct Lent<X> {
  using Own = typename X::tensor_type;
  X& variable;
  const Own before = variable.read_value();
  std::conditional_t<std::is_const_v<X>, const Own, Own> tensor = before;

  explicit Lent(X& leaf) : variable(leaf) {}
  void give_back() const {
    if constexpr (!std::is_const_v<X>) {
      if (!Access::value(tensor).is_same(Access::value(before))) variable.assign(tensor);
    }
  }
};

}  // namespace detail

/// Calls `f(field, tensors...)` for each tensor of a model in the order of `TFDSL_FIELDS`, with the
/// same tensor of any other models of that structure. If their vectors or optionals differ, it
/// throws before the first call. `f` may change the tensors of a model that is not const.
template <class F, class M, class... Ms, class Rule = typename detail::ModelFlaw<M, Ms...>::type>
  requires detail::NoneBroken<Rule>
void for_each_field(F&& f, M&& model, Ms&&... others) {
  const Field root = detail::Walk::root();
  if constexpr (sizeof...(Ms) > 0) {
    auto only_check = [](const auto&...) {};
    detail::Walk::leaves(only_check, root, model, others...);
  }
  auto lend = [&]<class... Xs>(const Field& field, Xs&... leaves) {
    [&](auto&&... loans) {
      f(field, loans.tensor...);
      (loans.give_back(), ...);
    }(detail::Lent<Xs>(leaves)...);
  };
  detail::Walk::leaves(lend, root, model, others...);
}

}  // namespace tfdsl
