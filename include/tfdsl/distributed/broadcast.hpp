#pragma once

// Making the ranks' models the same.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/distributed/collectives.hpp"
#include "tfdsl/ops/to_device.hpp"

namespace tfdsl {
namespace detail {

/// A line for each tensor.
inline std::string list_fields(ModelView model) {
  std::string text;
  model.each([&](const Field& field, const Leaf& leaf) {
    constexpr const char* roles[] = {"", "the state ", "frozen "};
    const Array array = leaf.read();
    const PackedWeight* const packed = packed_weight(array);
    text += fmt::format("{}{}, {}{}{}\n", roles[static_cast<int>(leaf.role)], describe(field),
                        describe_tensor(leaf.dtype, array.extents, array),
                        packed != nullptr ? " packed as " : "",
                        packed != nullptr ? facts_of(packed->matrix.format).name : "");
  });
  return text;
}

/// Throws on every rank, naming the first field in which some rank differs from rank 0.
inline void check_alike(Group& group, const char* op, std::string_view call, ModelView model) {
  std::string first = list_fields(model);
  const auto words = group.agree(call, 0, static_cast<std::int64_t>(Fingerprint::of(first)));
  const auto odd = std::ranges::find_if(
      words, [&](const Group::Word& word) { return word.note != words[0].note; });
  if (odd == words.end()) return;

  const auto rank = static_cast<int>(odd - words.begin());
  std::string other = first;
  group.broadcast(first, 0);
  group.broadcast(other, rank);
  const auto same =
      static_cast<std::size_t>(std::ranges::mismatch(first, other).in1 - first.begin());
  const std::size_t start = first.substr(0, same).rfind('\n') + 1;
  const auto line_of = [start](const std::string& text) {
    return start < text.size() ? text.substr(start, text.find('\n', start) - start)
                               : "no more fields";
  };
  fail<RankError>("{}: the ranks have different models: rank 0 has {}, where rank {} has {}", op,
                  line_of(first), rank, line_of(other));
}

template <class... Ts, class... Devices>
std::bool_constant<!(is_object<Ts> || ...)> are_all_plain(Pack<Value<Ts, Devices>...>);

template <class M>
inline constexpr bool is_sendable =
    decltype(are_all_plain(typename LeavesOf<Owned<M>>::type{}))::value;

template <class M>
void broadcast_model(Group& group, const char* op, M& model, int root) {
  check_alike(group, op, fmt::format("{} from rank {}", op, root), ModelView::of(model));
  if (root < 0 || root >= group.size()) {
    fail<ValueError>("{}: there is no rank {} among {}", op, root, group.size());
  }
  const auto send = [&]<class X>(const Field& /*field*/, X& tensor) {
    auto& value = Access::value(tensor);
    check_untracked(op, value);
    if (const PackedWeight* packed = packed_weight(value)) {
      if (group.rank() != root)
        static_cast<Array&>(value) = packed->held_in(allocate_beside(*packed, packed->floats()));
      const PackedMatrix& matrix = packed_weight(value)->matrix;
      return group.transport_of(value).broadcast(matrix.data, matrix.bytes(), root);
    }
    if (group.rank() != root) value = std::remove_cvref_t<decltype(value)>::make(op, value.extents);
    group.transport_of(value).broadcast(
        value.bytes(), value.extents.count() * Index{sizeof(typename X::value_type)}, root);
  };
  auto copy = independent_copy(model);
  for_each_field(send, copy);
  assign_fields(model, copy);
}

}  // namespace detail

namespace mpi {

/// A model or a tensor that can be written, and holds no strings, resources or variants.
template <class M>
concept Replicable = Model<M> && detail::is_writable<M> && detail::is_sendable<M>;

/// Gives every rank the tensors of `root`, frozen ones and `State` too. Models that differ in a
/// field's path, dtype, sizes or role are a `RankError` that names the field.
template <Replicable M>
void broadcast(const Communicator& world, M&& model, int root = 0) {
  detail::broadcast_model(*detail::Access::value(world), "broadcast", model, root);
}

}  // namespace mpi
}  // namespace tfdsl
