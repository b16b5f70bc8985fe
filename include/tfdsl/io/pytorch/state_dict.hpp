#pragma once

// From the objects of a pickle to a table of tensors, each a strided view of a storage.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "tfdsl/io/checkpoints/contents.hpp"
#include "tfdsl/io/pytorch/names.hpp"
#include "tfdsl/io/pytorch/pickle.hpp"

namespace tfdsl::detail::pytorch {

using pickle::Kind;
using pickle::Object;

/// Where the bytes of a storage lie.
struct Storage {
  const SourceFile* file = nullptr;
  std::uint64_t begin = 0;
  std::uint64_t size = 0;
};

/// By their keys.
using Storages = std::map<std::string, Storage, std::less<>>;

/// What a persistent id says: ("storage", class, key, device, number of elements).
struct StorageId {
  /// A key is a number. A long one that the memo repeats would take long to compare.
  static constexpr std::size_t longest_key = 64;

  const ElementType* type;
  std::string_view key;

  static StorageId of(const SourceFile& file, const Object& id) {
    if (id.kind == Kind::id && id.items[0]->kind == Kind::tuple) {
      const auto& items = id.items[0]->items;
      // The plain form has a sixth item, which before PyTorch 1.0 could be a view of the storage.
      const bool is_whole =
          items.size() == 5 || (items.size() == 6 && items[5]->kind == Kind::none);
      if (is_whole && items[0]->text == "storage" && items[1]->kind == Kind::name &&
          items[2]->kind == Kind::text && items[2]->text.size() <= longest_key) {
        const ElementType* const type = find_element_type(items[1]->text);
        if (type != nullptr && type->small_float.empty()) return {type, items[2]->text};
      }
    }
    file.refuse("its pickle refers to something that is not a whole storage");
  }
};

class StateDict {
 public:
  StateDict(const SourceFile& file, const Storages& storages, bool is_big_endian,
            pickle::Budget& budget, const io::Limits& limits)
      : file_(file),
        storages_(storages),
        is_big_endian_(is_big_endian),
        budget_(budget),
        fill_limit_(limits.max_fill_bytes) {
    for (const auto& entry : storages) stored_bytes_ += entry.second.size;
  }

  /// A bare tensor is named "value".
  TensorTable table_of(const Object& root) && {
    table_.is_from_pytorch = true;
    add(root, is_container(root) ? "" : "value", 0);
    return std::move(table_);
  }

 private:
  static bool is_container(const Object& object) {
    return object.kind == Kind::dict || object.kind == Kind::list || object.kind == Kind::tuple;
  }

  /// Empty for what is no boolean, number or string.
  static std::string text_of_scalar(const Object& object) {
    if (object.kind == Kind::boolean) return object.number != 0 ? "true" : "false";
    if (object.kind == Kind::integer) return fmt::format("{}", object.number);
    if (object.kind == Kind::real) return fmt::format("{}", std::bit_cast<double>(object.number));
    return object.kind == Kind::text ? object.text : "";
  }

  void add(const Object& object, const std::string& name, int depth) {
    budget_.spend(pickle::Budget::step + name.size() + object.text.size());
    if (is_container(object)) {
      add_items(object, depth == 0 ? "" : name + '/', depth + 1);
    } else if (object.kind == Kind::call) {
      add_tensor(object, name);
    } else if (object.kind == Kind::name || object.kind == Kind::id) {
      refuse(name, fmt::format("is {}, not a tensor",
                               object.kind == Kind::id ? "a storage" : object.text));
    } else if (object.kind != Kind::none && object.kind != Kind::bytes) {
      table_.metadata[name] = text_of_scalar(object);
    }
  }

  void add_items(const Object& container, const std::string& prefix, int depth) {
    if (depth > io::max_nesting) {
      file_.refuse(fmt::format("its pickle nests more than {} deep", io::max_nesting));
    }
    const bool is_dict = container.kind == Kind::dict;
    for (std::size_t i = 0; i < container.items.size(); ++i) {
      const Object key = {Kind::integer, to_index(i)};
      const Object& own = is_dict ? *container.items[i++] : key;
      const std::string name = text_of_scalar(own);
      if (name.empty() && own.kind != Kind::text) {
        file_.refuse("a dict of its pickle has a key that is no string or number");
      }
      add(*container.items[i], prefix + name, depth);
    }
  }

  void add_tensor(const Object& call, const std::string& name) {
    budget_.spend(sizeof(StoredTensor));
    const auto& arguments = call.items[1]->items;
    const bool is_parameter = builds_parameter(call.items[0]->text) && !arguments.empty();
    StoredTensor tensor = tensor_of(is_parameter ? *arguments[0] : call, name);
    if (distinct_.insert(tensor.identity()).second) {
      distinct_bytes_ += tensor.count() * tensor.element_bits() / 8;
      if (distinct_bytes_ > stored_bytes_ && distinct_bytes_ - stored_bytes_ > fill_limit_) {
        file_.refuse(
            past_limit("what its tensors repeat of their storages", "max_fill_bytes", fill_limit_));
      }
    }
    if (!table_.tensors.emplace(name, std::move(tensor)).second) refuse(name, "comes twice");
  }

  [[nodiscard]] StoredTensor tensor_of(const Object& call, const std::string& name) const {
    const TensorBuilder* const builder =
        call.kind == Kind::call ? find_tensor_builder(call.items[0]->text) : nullptr;
    if (builder == nullptr || call.items[1]->items.size() < builder->arguments) {
      refuse(name, "is not built as a tensor is");
    }
    const auto& arguments = call.items[1]->items;
    if (arguments.size() > builder->arguments && !arguments[builder->arguments]->items.empty()) {
      refuse(name, "is a lazily conjugated or negated view; save its resolve_conj().resolve_neg()");
    }
    const StorageId id = StorageId::of(file_, *arguments[0]);
    const ElementType* const type =
        builder->has_dtype ? find_element_type(arguments[builder->arguments - 1]->text) : id.type;
    if (type == nullptr) refuse(name, "has no dtype");

    StoredTensor tensor;
    tensor.dtype = type->dtype;
    tensor.dtype_name = type->name;
    tensor.small_float = find_small_float(type->small_float);
    tensor.is_big_endian = is_big_endian_;
    tensor.extents = sizes_of(*arguments[2], name);
    tensor.strides = sizes_of(*arguments[3], name);
    if (tensor.strides.rank != tensor.extents.rank || !tensor.is_possible()) {
      refuse(name, fmt::format("has the sizes {} and the strides {}, which no tensor can have",
                               Sizes{tensor.extents}, Sizes{tensor.strides}));
    }
    place(tensor, id.key, size_of(*arguments[1], name), name);
    return tensor;
  }

  /// Puts a tensor at `offset` elements into its storage, within which it must end.
  void place(StoredTensor& tensor, std::string_view key, Index offset,
             const std::string& name) const {
    const auto found = storages_.find(key);
    if (found == storages_.end()) {
      refuse(name, fmt::format("needs the storage {:?}, which is missing", excerpt(key)));
    }
    const Storage& storage = found->second;
    const Index width = to_index(tensor.element_bits() / 8);
    if (tensor.count() == 0) {
      offset = 0;
      tensor.strides = row_major(tensor.extents).strides;
    } else {
      // How many elements the storage has after the last one that is reached so far.
      Index spare = to_index(storage.size) / width - offset - 1;
      for (int axis = 0; axis < tensor.extents.rank && spare >= 0; ++axis) {
        const Index steps = tensor.extents[axis] - 1;
        if (steps == 0) tensor.strides[axis] = 0;
        const bool fits = steps == 0 || tensor.strides[axis] <= spare / steps;
        spare = fits ? spare - steps * tensor.strides[axis] : -1;
      }
      if (spare < 0) {
        refuse(name, fmt::format("reaches past the {} bytes of its storage", storage.size));
      }
    }
    tensor.file = storage.file;
    tensor.range =
        extents_of(to_index(storage.begin) + offset * width, storage.begin + storage.size);
  }

  [[nodiscard]] Index size_of(const Object& number, const std::string& name) const {
    if (number.kind == Kind::integer && number.number >= 0) return number.number;
    refuse(name, "has an offset, a size or a stride that is negative, or no integer");
  }

  [[nodiscard]] Extents sizes_of(const Object& tuple, const std::string& name) const {
    if (tuple.kind != Kind::tuple) refuse(name, "has sizes or strides that are no tuple");
    if (tuple.items.size() > max_rank) refuse(name, "is refused: " + rank_past_limit());
    Extents sizes;
    for (const Object* size : tuple.items) sizes.push_back(size_of(*size, name));
    return sizes;
  }

  [[noreturn]] void refuse(std::string_view name, std::string_view flaw) const {
    file_.refuse(fmt::format("{:?} {}", excerpt(name), flaw));
  }

  const SourceFile& file_;
  const Storages& storages_;
  bool is_big_endian_;
  pickle::Budget& budget_;
  std::uint64_t fill_limit_;
  std::uint64_t stored_bytes_ = 0;
  /// Tied weights count once.
  std::set<std::string> distinct_;
  std::uint64_t distinct_bytes_ = 0;
  TensorTable table_;
};

}  // namespace tfdsl::detail::pytorch
