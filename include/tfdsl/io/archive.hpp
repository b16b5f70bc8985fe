#pragma once

// Models, optimizers and the like tell an archive what they hold, once for both ways: one kind of
// archive saves it, and the other loads it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/data/position.hpp"
#include "tfdsl/io/elements.hpp"
#include "tfdsl/io/rename.hpp"
#include "tfdsl/storage/generator.hpp"

namespace tfdsl {
namespace io {

/// How a file holds the fields that are kernels.
enum class KernelLayout {
  tensorflow,  ///< As [taps..., in, out].
  pytorch,     ///< As [out, in, taps...].
};

}  // namespace io

namespace detail {

/// The second has packed weights. A file with none is written as the first.
inline constexpr int checkpoint_version = 2;
inline constexpr std::string_view version_key = "tfdsl.version";
inline constexpr std::string_view layout_key = "tfdsl.layout";
/// With a part's name, the key of its kind.
inline constexpr std::string_view part_key = "tfdsl.part.";

/// A tensor's axes in the order that a file has them.
inline Extents file_order(int rank, bool is_pytorch_kernel) {
  const bool is_turned = is_pytorch_kernel && rank >= 2;
  Extents order = is_turned ? extents_of(rank - 1, rank - 2) : Extents{};
  while (order.rank < rank) order.push_back(order.rank - (is_turned ? 2 : 0));
  return order;
}

inline Layout file_view(const Extents& extents, bool is_pytorch_kernel) {
  return permuted_layout(extents, file_order(extents.rank, is_pytorch_kernel));
}

inline void write_leaf(const Leaf& leaf, const Array& next) {
  leaf.variable != nullptr ? (*leaf.variable)->write(next) : void(*leaf.array = next);
}

class Archive {
 public:
  Archive(const io::Rename& rename, const std::vector<std::string>& skipped)
      : rename_(rename), skipped_(skipped) {}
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
    view.each([&](const Field& field, const Leaf& leaf) { announce(entry_for(field, leaf)); });
    view.each([&](const Field& field, const Leaf& leaf) {
      const auto next = exchange(entry_for(field, leaf));
      if (!next) return;
      next_extents_[leaf.array] = next->extents;
      on_commit([leaf, next = *next] { write_leaf(leaf, next); });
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
  /// Those of a field that is not loaded stay. If some are then lacking and they are not required,
  /// all go.
  template <class Arrays>
  void per_weight(std::string_view name, Arrays& arrays, std::size_t each, bool is_required) {
    std::vector<Entry> entries = entries_for(name, each);
    const auto has_sizes = [](const Array& array, const Entry& entry) {
      return array.extents == entry.declared.extents;
    };
    const bool fit = std::ranges::equal(arrays, entries, has_sizes);
    if (is_saving() && !fit && !arrays.empty() && each > 0) {
      fail<ShapeError>(
          R"(save: {0:?} was not trained on this model; name its own, as in {{{0:?}, optimizer, trained}})",
          part_name());
    }
    for (const Entry& entry : entries) announce(entry);
    Arrays next;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      Entry& entry = entries[i];
      if (fit) entry.present = arrays[i];
      const bool is_there = is_saving() ? fit : has(entry.key);
      const auto loaded = is_there ? exchange(entry) : std::nullopt;
      if (loaded || (fit && !entry.follows_change)) {
        next.push_back(loaded.value_or(entry.present));
      } else if (is_required && !is_saving() && (!has(entry.key) || entry.need == Need::skipped)) {
        object(
            fmt::format("{:?} is missing or skipped, and an optimizer needs all its slots; load "
                        "the model alone",
                        entry.key));
      }
    }
    if (next.size() != entries.size()) next.clear();
    on_commit([&arrays, next]() mutable { arrays = std::move(next); });
  }

  /// Whether a file that is being loaded has this number of the present part.
  [[nodiscard]] bool has_number(std::string_view name) const {
    return has(prefix + std::string(name));
  }

  /// Runs if a load succeeds, and must not throw.
  virtual void on_commit(const std::function<void()>& /*change*/) {}

 protected:
  enum class Need { usual, at_once, skipped };

  struct Entry {
    std::string key;
    Declared declared;
    Array present;
    /// The codes of its shape.
    Extents dims;
    bool is_kernel = false;
    Need need = Need::usual;
    /// Whether it belongs to a field that is being loaded.
    bool follows_change = false;
    /// Null unless it is to be packed.
    const Packing* packing = nullptr;
    bool is_table = false;
  };

  /// All the entries of a model, or of an optimizer's slots, come here before any is exchanged.
  virtual void announce(const Entry& /*entry*/) {}
  /// Gives the tensor that is to replace the entry's. Its elements come later, unless it is needed
  /// at once.
  virtual std::optional<Array> exchange(const Entry& entry) = 0;
  [[nodiscard]] virtual bool has(const std::string& /*key*/) const { return false; }
  virtual void object(const std::string& problem) = 0;

  [[nodiscard]] std::string part_name() const { return prefix.substr(0, prefix.size() - 1); }

  std::string prefix;

 private:
  [[nodiscard]] std::string name_of(const Field& field) const {
    const std::string path = field.path();
    return rename_(path.empty() ? "value" : path);
  }

  [[nodiscard]] Need need_of(const Field& field) const {
    const auto covers = [path = field.path()](const std::string& parts) {
      return begins_with_parts(path, parts);
    };
    return std::ranges::any_of(skipped_, covers) ? Need::skipped : Need::usual;
  }

  [[nodiscard]] Entry entry_for(const Field& field, const Leaf& leaf) const {
    const Array present = leaf.read();
    return {prefix + name_of(field),
            {leaf.dtype, present.extents},
            present,
            *leaf.dims,
            field.is_kernel(),
            need_of(field),
            false,
            packing_of(field, leaf),
            Walk::is_table(field)};
  }

  std::vector<Entry> entries_for(std::string_view name, std::size_t each) {
    std::vector<Entry> entries;
    trained.each([&](const Field& field, const Leaf& leaf) {
      const bool changes = next_extents_.contains(leaf.array);
      const Declared slot{element_size(leaf.dtype) == 2 ? DataType::float32 : leaf.dtype,
                          changes ? next_extents_[leaf.array] : leaf.read().extents};
      for (std::size_t i = 0; leaf.role == Role::trainable && i < each; ++i) {
        const std::string key = fmt::format("{}{}{}/{}", prefix, name, i, name_of(field));
        entries.push_back(
            {key, slot, {}, slot.extents, field.is_kernel(), need_of(field), changes});
      }
    });
    return entries;
  }

  const io::Rename& rename_;
  const std::vector<std::string>& skipped_;
  std::map<const Array*, Extents> next_extents_;
};

using Archiver = std::function<void(Archive&)>;

/// A model alone, a whole training run, or tensors by name.
using SaveSubject = std::variant<ModelView, const Archiver*, const io::NamedTensors*>;
using LoadSubject = std::variant<ModelView, const Archiver*>;

inline void archive_default_generator(Archive& archive, Generator& copy) {
  copy = default_generator.get();
  archive.part("default_generator", copy);
  archive.on_commit([&copy] { default_generator.set(copy); });
}

/// Whether a checkpoint can hold an `X`.
template <class X>
inline constexpr bool is_archivable =
    Model<X> || (std::is_arithmetic_v<X> && TensorType<X>) ||
    is_among<X, data::Position, Generator> ||
    requires(X& x, Archive& archive) { Access::archive(x, archive); };

}  // namespace detail
}  // namespace tfdsl
