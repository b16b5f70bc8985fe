#pragma once

// Finds the open dimensions of a function's inputs, and traces it at several sizes of each.

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/onnx/options.hpp"
#include "tfdsl/io/onnx/printer.hpp"
#include "tfdsl/io/streams/whole_file.hpp"

namespace tfdsl::detail::onnx {

/// "past_steps", for a text that ends with "app::PastSteps]".
inline std::string name_in(std::string_view mention) {
  const auto is_word = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  const auto last = std::find_if(mention.rbegin(), mention.rend(), is_word);
  std::string name;
  for (const char letter :
       std::string_view(std::find_if_not(last, mention.rend(), is_word).base(), last.base())) {
    const bool is_capital = letter >= 'A' && letter <= 'Z';
    if (is_capital && !name.empty()) name += '_';
    name += is_capital ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return name;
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
      std::vector<Index> sizes;
      for (const Open& own : open_) sizes.push_back(own.symbol.size[k]);
      try {
        return open_.empty() ? usual : trace(sizes);
      } catch (const Error& error) {
        fail<ValueError>("save_onnx: at the trial sizes {}: {}", fmt::join(sizes, ", "),
                         error.what());
      }
    });
    std::vector<Symbol> symbols;
    for (const Open& own : open_) symbols.push_back(own.symbol);
    return Printer(graphs, symbols)(names_of("inputs", usual.inputs, options.inputs),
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
    if (given.empty()) {
      for (const graph::Terminal& port : ports) given.push_back(port.name);
    }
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

  [[nodiscard]] std::vector<Index> example_sizes() const {
    std::vector<Index> sizes;
    for (const Open& own : open_) sizes.push_back(own.example);
    return sizes;
  }

  /// `sizes` has one for each open dimension.
  [[nodiscard]] graph::Graph trace(const std::vector<Index>& sizes) const {
    std::vector<Extents> extents;
    for (const Array& example : examples_) extents.push_back(example.extents);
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
