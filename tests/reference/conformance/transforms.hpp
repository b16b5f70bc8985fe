#pragma once

// A case through `compile` and through `vmap`.

#include <optional>
#include <tfdsl/graph.hpp>
#include <utility>
#include <vector>

#include "runner.hpp"

namespace conformance {

/// If the bundle has its dtype.
template <class Types>
void append_flat(ListOf<Flats, Types>& bundle, const AnyTensor& tensor, bool as_zeros = false) {
  visit<ValueTypes>(
      [&]<class T>(const TensorData<T>& data) {
        if constexpr (OneOf<T, Types>) {
          const auto flat = to<Device>(constant<T, Shape<dynamic>>(data.to_vector()));
          flats_of<T>(bundle).push_back(as_zeros ? zeros_like(flat) : flat);
        }
      },
      tensor);
}

/// The others ran as plain calls, or as loops.
struct Tally {
  int cases = 0;
  int replayed = 0;
  int batched = 0;

  [[nodiscard]] bool report() const {
    fmt::print("Of {} cases, {} were replayed and {} batched.\n", cases, replayed, batched);
    return 5 * std::min(replayed, batched) >= 4 * cases;
  }
};

/// The outputs, and the gradients.
using Results = std::pair<FullBundle, Bundle>;

struct Transformed {
  const Handler& handler;
  const std::vector<AnyTensor>& inputs;
  std::optional<Bundle> upstream;
  bool fixes_settings = false;

  [[nodiscard]] std::vector<Results> run(Tally& tally) {
    FullBundle real;
    for (const AnyTensor& input : inputs) append_flat(real, input);
    try {
      compiled_call()(real, upstream);
    } catch (const ValueError& error) {
      if (!std::string_view(error.what()).starts_with("compile: ")) throw;
      fixes_settings = true;
    }
    const FullBundle decoy = decoy_for(real);
    const auto compiled = compiled_call();
    compiled(decoy, upstream);
    std::vector<Results> all{compiled(real, upstream), through_vmap(decoy, real, tally)};
    tally.replayed += static_cast<int>(compiled.replay_count());
    ++tally.cases;
    return all;
  }

 private:
  [[nodiscard]] Results call(const FullBundle& given, const std::optional<Bundle>& weights) const {
    Results results;
    const auto outputs_of = [&](const Bundle* tracked) {
      Call own{inputs, tracked, &given, fixes_settings};
      handler(own);
      results.first = own.flat_outputs;
      return own.tracked_outputs;
    };
    if (!weights) {
      outputs_of(nullptr);
      return results;
    }
    const Bundle x = []<class... Ts>(const FullBundle& all, TypeList<Ts...> /*dtypes*/) {
      return Bundle{flats_of<Ts>(all)...};
    }(given, FractionalTypes{});
    results.second = vjp([&](const Bundle& at) { return outputs_of(&at); }, x, *weights).gradient;
    return results;
  }

  static std::vector<Index> sizes_in(const Results& results) {
    std::vector<Index> sizes;
    for_each_field([&](const Field& /*field*/, const auto& x) { sizes.push_back(x.size()); },
                   results);
    return sizes;
  }

  /// Each input reversed, unless the op refuses those, or gives other sizes for them.
  [[nodiscard]] FullBundle decoy_for(const FullBundle& real) const {
    FullBundle decoy = real;
    for_each_field([](const Field& /*field*/, auto& x) { x = reverse<0>(x); }, decoy);
    try {
      Results results = call(decoy, upstream);
      // A GPU reports a bad index only when something is read.
      static_cast<void>(ones<float, Shape<>, Device>().item());
      if (sizes_in(results) == sizes_in(call(real, upstream))) return decoy;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
    return real;
  }

  [[nodiscard]] Results through_vmap(const FullBundle& decoy, const FullBundle& real,
                                     Tally& tally) const {
    int calls = 0;
    const auto on_sample = [&](const Of<Index, 0>& which) {
      ++calls;
      FullBundle given = real;
      const auto pick = [&](const Field& /*field*/, auto& own, const auto& other) {
        own = gather(stack(other, own), which);
      };
      for_each_field(pick, given, decoy);
      return call(given, upstream);
    };
    const auto both = vmap(on_sample)(to<Device>(constant<Index, Shape<2>>({0, 1})));
    tally.batched += calls == 1 ? 1 : 0;
    const auto second = []<class Rows>(const std::vector<Rows>& stacked) {
      Flats<typename Rows::value_type> flats;
      for (const Rows& rows : stacked) flats.push_back(rows[1]);
      return flats;
    };
    return {both.first.unpack([&](const auto&... each) { return FullBundle{second(each)...}; }),
            both.second.unpack([&](const auto&... each) { return Bundle{second(each)...}; })};
  }

  using Function = Results (*)(const FullBundle& given, const std::optional<Bundle>& weights);

  /// It serves until the next is made.
  [[nodiscard]] Compiled<Function> compiled_call() const {
    static const Transformed* current = nullptr;
    current = this;
    return compile(+[](const FullBundle& given, const std::optional<Bundle>& weights) {
      return current->call(given, weights);
    });
  }
};

}  // namespace conformance
