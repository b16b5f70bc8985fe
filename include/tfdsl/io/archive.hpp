#pragma once

// Models, minimizers and the like tell an archive what they hold, once for both ways: one kind of
// archive saves it, and the other loads it.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/core/leaves.hpp"
#include "tfdsl/data/position.hpp"
#include "tfdsl/io/elements.hpp"
#include "tfdsl/storage/generator.hpp"

namespace tfdsl {
namespace io {

/// How a file holds the fields that are kernels: as [taps..., in, out], or as [out, in, taps...].
enum class KernelLayout { tensorflow, pytorch };

/// Gives a field's name in a file from its path. An empty name leaves the field out.
class Rename {
 public:
  Rename() = default;

  template <class F>
    requires std::is_invocable_r_v<std::string, F&, std::string> && (!std::same_as<F, Rename>)
  Rename(F name_of_path) : function_(std::move(name_of_path)) {}

  /// Pairs such as `{"hidden", "fc1"}`. Each in turn replaces whole parts of the path, between
  /// dots. Replacing some by nothing leaves the field out.
  Rename(std::initializer_list<std::pair<std::string_view, std::string_view>> pairs) {
    for (const auto& [ours, theirs] : pairs) pairs_.emplace_back(fmt::format(".{}.", ours), theirs);
  }

  [[nodiscard]] std::string operator()(const std::string& path) const {
    if (function_) return function_(path);
    std::string dotted = '.' + path + '.';
    for (const auto& [ours, theirs] : pairs_) {
      for (std::size_t at = 0; (at = dotted.find(ours, at)) != std::string::npos;
           at += theirs.size() + 1) {
        if (theirs.empty()) return {};
        dotted.replace(at + 1, ours.size() - 2, theirs);
      }
    }
    return dotted.substr(1, dotted.size() - 2);
  }

 private:
  std::function<std::string(std::string)> function_;
  std::vector<std::pair<std::string, std::string>> pairs_;
};

}  // namespace io

namespace detail {

inline constexpr int checkpoint_version = 1;
inline constexpr std::string_view version_key = "tfdsl.version";
inline constexpr std::string_view layout_key = "tfdsl.layout";
/// With a part's name, the key of its kind.
inline constexpr std::string_view part_key = "tfdsl.part.";

/// A tensor's elements in the order that a file has them.
inline Layout file_view(const Extents& extents, bool is_pytorch_kernel) {
  if (!is_pytorch_kernel || extents.rank < 2) return row_major(extents);
  Extents order = extents_of(extents.rank - 1, extents.rank - 2);
  while (order.rank < extents.rank) order.push_back(order.rank - 2);
  return permuted_layout(extents, order);
}

class Archive {
 public:
  explicit Archive(const io::Rename& rename) : rename_(rename) {}
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  virtual ~Archive() = default;

  [[nodiscard]] virtual bool is_saving() const = 0;

  /// What the present part is, such as "Adam". A file must say the same.
  virtual void kind(std::string_view name) = 0;

  /// The model whose weights `per_weight` follows.
  ModelView trained;

  template <class X>
  void part(std::string_view name, X& x) {
    const std::string outer = std::exchange(prefix, fmt::format("{}{}/", prefix, name));
    if constexpr (Model<X>) {
      kind("model");
      model(ModelView::of(x));
    } else if constexpr (std::is_arithmetic_v<X>) {
      kind("number");
      number("value", x);
    } else if constexpr (std::is_same_v<X, data::Position>) {
      kind("Position");
      count("epoch", x.epoch);
      count("step", x.step);
    } else if constexpr (std::is_same_v<X, Generator>) {
      kind("Generator");
      number("key", Draw::state(x).key);
      number("stream", Draw::state(x).stream);
      number("position", Draw::state(x).position);
    } else {
      Access::archive(x, *this);
    }
    prefix = outer;
  }

  void model(ModelView view) {
    view.each([&](const Field& field, const Leaf& leaf) {
      const std::string name = name_of_field(field);
      if (name.empty()) return;
      const Array present = leaf.read();
      const auto next = exchange(
          {prefix + name, {leaf.dtype, present.extents}, present, *leaf.dims, field.is_kernel()});
      if (!next) return;
      next_extents_[leaf.array] = next->extents;
      on_commit([leaf, next = *next] {
        leaf.variable != nullptr ? (*leaf.variable)->write(next) : void(*leaf.array = next);
      });
    });
  }

  /// Returns the value that it will have, unless a file lacks it.
  template <class T>
  std::optional<T> number(std::string_view name, T& value) {
    using V = Value<Canonical<T>, Cpu>;
    const V present = V::make("save", {});
    *present.writable() = value;
    const auto next = exchange(
        {prefix + std::string(name), Declared::of(present), present, {}, false, Need::at_once});
    if (!next) return is_saving() ? std::optional(value) : std::nullopt;
    const T loaded = *V{*next}.data();
    on_commit([&value, loaded] { value = loaded; });
    return loaded;
  }

  template <class T>
  std::optional<T> count(std::string_view name, T& value,
                         T most = std::numeric_limits<T>::max() / 2) {
    const std::optional<T> next = number(name, value);
    if (next && (*next < 0 || *next > most)) {
      object(fmt::format("{:?} is {}, which is outside [0, {}]", prefix + std::string(name), *next,
                         most));
    }
    return next;
  }

  /// `each` tensors for each trainable field, with its sizes and in its compute type; or none.
  template <class Arrays>
  void per_weight(std::string_view name, Arrays& arrays, std::size_t each, bool is_required) {
    std::vector<Entry> entries = entries_for(name, each);
    if (entries.empty() || (is_saving() ? arrays.empty() : !is_required && !has(entries[0].key))) {
      return on_commit([&arrays] { arrays.clear(); });
    }
    Arrays next;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (is_saving()) {
        if (arrays.size() != entries.size() || arrays[i].extents != entries[i].declared.extents) {
          fail<ShapeError>("save: {:?} was not trained on this model; name its own in io::part",
                           part_name());
        }
        entries[i].present = arrays[i];
      }
      next.push_back(exchange(entries[i]).value_or(Array{}));
    }
    on_commit([&arrays, next]() mutable { arrays = std::move(next); });
  }

  /// Runs if a load succeeds, and must not throw.
  virtual void on_commit(std::function<void()> /*change*/) {}

 protected:
  enum class Need { usual, at_once, even_in_part };

  struct Entry {
    std::string key;
    Declared declared;
    Array present;
    /// The codes of its shape.
    Extents dims;
    bool is_kernel = false;
    Need need = Need::usual;
  };

  /// Gives the tensor that is to replace the entry's. Its elements come later, unless it is needed
  /// at once.
  virtual std::optional<Array> exchange(const Entry& entry) = 0;
  [[nodiscard]] virtual bool has(const std::string& /*key*/) const { return false; }
  virtual void object(const std::string& problem) = 0;

  [[nodiscard]] std::string part_name() const { return prefix.substr(0, prefix.size() - 1); }

  std::string prefix;

 private:
  [[nodiscard]] std::string name_of_field(const Field& field) const {
    const std::string path = field.path();
    return rename_(path.empty() ? "value" : path);
  }

  std::vector<Entry> entries_for(std::string_view name, std::size_t each) {
    std::vector<Entry> entries;
    trained.each([&](const Field& field, const Leaf& leaf) {
      const auto resized = next_extents_.find(leaf.array);
      const Extents extents =
          resized != next_extents_.end() ? resized->second : leaf.read().extents;
      const DataType dtype = element_size(leaf.dtype) == 2 ? DataType::float32 : leaf.dtype;
      const std::string renamed = name_of_field(field);
      for (std::size_t i = 0; leaf.role == Role::trainable && i < each; ++i) {
        entries.push_back(
            {fmt::format("{}{}{}/{}", prefix, name, i, renamed.empty() ? field.path() : renamed),
             {dtype, extents},
             {},
             extents,
             field.is_kernel(),
             Need::even_in_part});
      }
    });
    return entries;
  }

  const io::Rename& rename_;
  std::map<const Array*, Extents> next_extents_;
};

/// Whether a checkpoint can hold an `X`.
template <class X>
inline constexpr bool is_archivable =
    Model<X> || (std::is_arithmetic_v<X> && TensorType<X>) ||
    is_among<X, data::Position, Generator> ||
    requires(X& x, Archive& archive) { Access::archive(x, archive); };

}  // namespace detail
}  // namespace tfdsl
