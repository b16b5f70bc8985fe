#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tfdsl::detail::tokenizing {

/// Finds the ids of the keys that a text begins with.
class Trie {
 public:
  struct Entry {
    std::string_view key;
    std::int32_t id;
  };

  struct Match {
    std::size_t size;
    std::int32_t id;
  };

  /// Of equal keys, the one with the highest id counts.
  explicit Trie(std::vector<Entry> entries = {}) {
    std::ranges::sort(entries, {}, &Entry::key);
    // The entries below each node, whose keys lose a byte at each level.
    std::vector<std::span<Entry>> below{entries};
    for (std::size_t index = 0; index < below.size(); ++index) {
      Node node{.children = static_cast<std::uint32_t>(below.size())};
      std::span<Entry> rest = below[index];
      for (; !rest.empty() && rest[0].key.empty(); rest = rest.subspan(1))
        node.id = std::max(node.id, rest[0].id);
      for (std::size_t count = 0; !rest.empty(); rest = rest.subspan(count), ++node.count) {
        labels_ += rest[0].key[0];
        for (count = 0; count < rest.size() && rest[count].key[0] == labels_.back(); ++count)
          rest[count].key.remove_prefix(1);
        below.push_back(rest.first(count));
      }
      nodes_.push_back(node);
    }
  }

  [[nodiscard]] bool empty() const { return nodes_.size() == 1; }

  [[nodiscard]] std::optional<std::int32_t> find(std::string_view key) const {
    const Node* node = descend(key);
    return node && node->id >= 0 ? std::optional(node->id) : std::nullopt;
  }

  /// Takes each key that is `lead` and then one or more of the first bytes of `text`, shortest
  /// first. The size of a match does not count `lead`.
  void for_each_match(std::string_view lead, std::string_view text, const auto& take) const {
    const Node* node = descend(lead);
    for (std::size_t size = 1; node && size <= text.size(); ++size) {
      node = child(*node, text[size - 1]);
      if (node && node->id >= 0) take(Match{size, node->id});
    }
  }

 private:
  struct Node {
    /// The first of them, which are in a row.
    std::uint32_t children;
    std::uint32_t count = 0;
    std::int32_t id = -1;
  };

  [[nodiscard]] const Node* child(const Node& node, char byte) const {
    const std::size_t place =
        std::string_view(labels_.data() + node.children, node.count).find(byte);
    return place == std::string_view::npos ? nullptr : &nodes_[node.children + place];
  }

  [[nodiscard]] const Node* descend(std::string_view key) const {
    const Node* node = nodes_.data();
    for (std::size_t i = 0; node && i < key.size(); ++i) node = child(*node, key[i]);
    return node;
  }

  std::vector<Node> nodes_;
  /// The byte that leads to each node.
  std::string labels_{'\0'};
};

}  // namespace tfdsl::detail::tokenizing
