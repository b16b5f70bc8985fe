// The model of index.html: it learns which of two colours each point of a square has.

#include <emscripten/bind.h>
#include <emscripten/val.h>

#include <cstdint>
#include <tfdsl/array.hpp>
#include <vector>

using namespace tfdsl;
using emscripten::val;

namespace {

inline constexpr struct Point : NamedDim {
} point;
using Places = Tensor<float, Shape<point, 2>>;

struct Classifier {
  nn::Dense<float, 2, 32> first;
  nn::Dense<float, 32, 32> second;
  nn::Dense<float, 32, 2> output;
  TFDSL_FIELDS(Classifier, first, second, output);

  auto operator()(const Places& x) const { return output(tanh(second(tanh(first(3 * x))))); }
};

Places places_of(const val& pairs) {
  return constant<float, Places::shape_type>(
      emscripten::convertJSArrayToNumberVector<float>(pairs));
}

class Trainer {
 public:
  /// `pairs` holds x and y in turn, from -1 to 1, and `colours` a 0 or a 1 for each pair.
  void set_points(const val& pairs, const val& colours) {
    places_ = places_of(pairs);
    colours_ = constant<std::int32_t, Shape<point>>(
        emscripten::convertJSArrayToNumberVector<std::int32_t>(colours));
  }

  /// It gives the loss before the step.
  float step() {
    const auto loss = [&](const Classifier& m) { return cross_entropy(m(places_), colours_); };
    return minimize_with(adam_, loss, model_).item();
  }

  /// For each pair, the chance of colour 1.
  [[nodiscard]] val predict(const val& pairs) const {
    const auto chances = transpose<1, 0>(softmax(model_(places_of(pairs))))[1];
    const auto values = chances.values();
    return val::global("Float32Array")
        .new_(emscripten::typed_memory_view(values.size(), values.data()));
  }

 private:
  Classifier model_;
  optim::Adam<float> adam_{{.learning_rate = 0.005F}};
  Places places_;
  Tensor<std::int32_t, Shape<point>> colours_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(trainer) {
  emscripten::class_<Trainer>("Trainer")
      .constructor<>()
      .function("setPoints", &Trainer::set_points)
      .function("step", &Trainer::step)
      .function("predict", &Trainer::predict);
}
