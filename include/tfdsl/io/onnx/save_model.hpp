#pragma once

// Finds the open dimensions of a function's inputs, and traces it at several sizes of each.

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/onnx/options.hpp"
#include "tfdsl/io/onnx/printer.hpp"
#include "tfdsl/io/streams/whole_file.hpp"

namespace tfdsl::detail::onnx {

/// "past_steps", for a text that ends with "app::PastSteps]".
inline std::string name_in(std::string_view mention) {
  const auto is_word = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
  };
  while (!mention.empty() && !is_word(mention.back())) mention.remove_suffix(1);
  std::size_t first = mention.size();
  while (first > 0 && is_word(mention[first - 1])) --first;
  std::string name;
  for (const char letter : mention.substr(first)) {
    const bool is_capital = letter >= 'A' && letter <= 'Z';
    if (is_capital && !name.empty()) name += '_';
    name += is_capital ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return name;
}

template <class Item, class F>
auto listed(const std::vector<Item>& items, F f) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<F, const Item&>>> results;
  results.reserve(items.size());
  for (const Item& item : items) results.push_back(std::invoke(f, item));
  return results;
}

class Exporter {
 public:
  Exporter(const graph::TracedCall& call, const std::vector<DimensionNames>& names) : call_(call) {
    call.inputs.each([&](const Field& field, const Leaf& leaf) {
      check_dtype(field, leaf);
      const std::size_t input = examples_.size();
      const Array& example = examples_.emplace_back(leaf.read().detached());
      for (int axis = 0; axis < example.extents.rank; ++axis) {
        if (is_static_code((*leaf.dims)[axis])) continue;
        open(names[input][static_cast<std::size_t>(axis)], {input, axis}, example.extents[axis]);
      }
    });
  }

  std::string bytes(const io::OnnxOptions& options) {
    const graph::Graph usual = trace(example_sizes());
    check_exportable(usual);
    for (std::size_t i = 0; i < open_.size(); ++i) choose_sizes(i);
    const auto graphs = in_each_trial([&](std::size_t k) {
      const auto sizes = listed(open_, [k](const Open& own) { return own.symbol.size[k]; });
      try {
        return open_.empty() ? usual : trace(sizes);
      } catch (const Error& error) {
        fail<ValueError>("save_onnx: at the trial sizes {}: {}", fmt::join(sizes, ", "),
                         error.what());
      }
    });
    return Printer(graphs, listed(open_, &Open::symbol))(
        names_of("inputs", usual.inputs, options.inputs),
        names_of("outputs", usual.outputs, options.outputs));
  }

 private:
  struct Place {
    std::size_t input;
    int axis;
  };

  struct Open {
    /// As in `DimensionNames`.
    std::string_view mention;
    Index example;
    std::vector<Place> places;
    Symbol symbol;
  };

  static void check_dtype(const Field& field, const Leaf& leaf) {
    if (is_plain_type(leaf.dtype) && !is_complex_type(leaf.dtype)) return;
    refuse(graph::port_name("input", field), fmt::format("it is of {}", leaf.dtype));
  }

  static std::vector<std::string> names_of(const char* kind,
                                           const std::vector<graph::Terminal>& ports,
                                           std::vector<std::string> given) {
    if (given.empty()) given = listed(ports, &graph::Terminal::name);
    if (given.size() == ports.size()) return given;
    fail<ValueError>("save_onnx: the number of {} is {}, but that of their names is {}", kind,
                     ports.size(), given.size());
  }

  /// Dynamic dimensions are one if they have the same size along the same axis.
  void open(std::string_view mention, const Place& place, Index size) {
    const auto known = std::ranges::find_if(open_, [&](const Open& own) {
      return own.mention == mention &&
             (!mention.empty() || (own.example == size && own.places[0].axis == place.axis));
    });
    if (known != open_.end() && known->example != size) {
      fail<ShapeError>("save_onnx: the examples give {} the sizes {} and {}", known->symbol.name,
                       known->example, size);
    }
    if (known != open_.end()) return known->places.push_back(place);
    std::string name = name_in(mention);
    const auto is_taken = [&](const Open& own) { return own.symbol.name == name; };
    while (name.empty() || std::ranges::any_of(open_, is_taken))
      name += fmt::format("{}_{}", name.empty() ? "size" : "", open_.size());
    open_.push_back({mention, size, {place}, {name, {}}});
  }

  [[nodiscard]] std::vector<Index> example_sizes() const { return listed(open_, &Open::example); }

  /// `sizes` has one for each open dimension.
  [[nodiscard]] graph::Graph trace(const std::vector<Index>& sizes) const {
    std::vector<Extents> extents = listed(examples_, &Array::extents);
    for (std::size_t i = 0; i < open_.size(); ++i) {
      for (const Place& place : open_[i].places) extents[place.input][place.axis] = sizes[i];
    }
    return graph::traced(call_, examples_, extents, graph::Fused::whole);
  }

  void choose_sizes(std::size_t own) {
    const auto plan = TrialSizes(open_[own].symbol.name, open_[own].example, [&](Index size) {
                        std::vector<Index> sizes = example_sizes();
                        sizes[own] = size;
                        return trace(sizes);
                      }).choose();
    // Each dimension takes its sizes in another order, so that no two follow one rule.
    open_[own].symbol.size = in_each_trial(
        [&](std::size_t k) { return plan[(k * (1 + own / trial_count % 4) + own) % trial_count]; });
  }

  const graph::TracedCall& call_;
  std::vector<Array> examples_;
  std::vector<Open> open_;
};

TFDSL_ENTRY_POINT void save_model(const std::filesystem::path& path, const graph::TracedCall& call,
                                  const std::vector<DimensionNames>& names,
                                  const io::OnnxOptions& options) {
  write_file("save_onnx", path, Exporter(call, names).bytes(options));
}

}  // namespace tfdsl::detail::onnx
