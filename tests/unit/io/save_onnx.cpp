// That ONNX Runtime computes the same with these files is shown by scripts/check-onnx.

#include <tfdsl/layers.hpp>
#include <tfdsl/ops/grid_sample.hpp>

#include "files.hpp"

namespace onnx_files {
namespace {

using Series = Floats<batch, steps, 4>;

void save(const auto& f) {
  io::save_onnx(Scratch().path / "model.onnx", f, ones<float, Series::shape_type>(2, 8));
}

TEST_CASE("what ONNX cannot hold is refused by its name") {
  CHECK_FAILS(ValueError, "save_onnx: cumprod cannot be exported",
              save([](const Series& x) { return cumprod(x); }));
  CHECK_FAILS(ValueError, "save_onnx: lgamma cannot be exported",
              save([](const Series& x) { return lgamma(x); }));
  CHECK_FAILS(ValueError, "are read as C++ values",
              save([](const Series& x) { return x * x.at(0, 0, 0); }));
  const auto sampled = [](const Floats<1, 2, 2, 2>& grid) { return grid_sample(grid, grid); };
  CHECK_FAILS(
      ValueError, "are read as C++ values",
      io::save_onnx(Scratch().path / "model.onnx", sampled, zeros<float, Shape<1, 2, 2, 2>>()));
  CHECK_FAILS(ValueError, "the gradient of", save([](const Series& x) {
                return grad([](const Series& own) { return sum(own); }, x);
              }));
  CHECK_FAILS(ValueError, "input cannot be exported: it is of string",
              io::save_onnx(Scratch().path / "model.onnx", std::identity(), scalar("text")));
}

TEST_CASE("what depends on a size by no rule is refused") {
  CHECK_FAILS(ValueError, "multiply cannot be exported: it takes a constant that changes",
              save([](const Series& x) { return x * std::sqrt(static_cast<float>(x.dim(1))); }));
  CHECK_FAILS(ValueError, "runs other ops there for other sizes",
              save([](const Series& x) { return x.dim(1) % 2 == 0 ? exp(x) : sin(x); }));
  CHECK_FAILS(ValueError, "runs other ops there for other sizes",
              save([](const Series& x) { return x.dim(1) < 100 ? exp(x) : sin(x); }));
  CHECK_FAILS(ValueError, "runs other ops there for other sizes", save([](const Series& x) {
                const auto y = max_pool<32, Window{.padding = Padding::same}>(x);
                return x.dim(1) < 20 ? y : sin(y);
              }));
  CHECK_FAILS(ValueError, "slice cannot be exported",
              save([](const Series& x) { return slice<1>(x, 0, x.dim(1) - x.dim(1) / 32); }));
  CHECK_FAILS(ValueError, "steps cannot stay open, since the function fails at other sizes than 8",
              save([](const Series& x) { return with_dim<1, 8>(x); }));
}

TEST_CASE("examples and names must agree with each other") {
  const Scratch folder;
  const auto both = [](const Floats<batch>& a, const Floats<batch>& b) { return a + b; };
  const auto two = ones<float, Shape<batch>>(2);
  CHECK_FAILS(ShapeError, "give batch the sizes 2 and 3",
              io::save_onnx(folder.path / "sum", both, two, ones<float, Shape<batch>>(3)));
  CHECK_FAILS(ValueError, "the number of inputs is 2, but that of their names is 1",
              io::save_onnx(folder.path / "sum", {.inputs = {"a"}}, both, two, two));
  CHECK_FAILS(
      ValueError, "a name of its own",
      io::save_onnx(folder.path / "sum", {.inputs = {"a", "b"}, .outputs = {"a"}}, both, two, two));
  CHECK_FALSE(exists(folder.path / "sum"));
  io::save_onnx(folder.path / "sum", {.inputs = {"left", "right"}}, both, two, two);
  CHECK(content_of(folder.path / "sum").find("right") != std::string::npos);
}

TEST_CASE("a model that needs a Mode is exported for evaluation, with the names of its weights") {
  const Scratch folder;
  const nn::Sequential<nn::Dense<float, 4, 3>, nn::Dropout> model;
  io::save_onnx(folder.path / "model", model, ones<float, Shape<batch, 4>>(2));
  const std::string bytes = content_of(folder.path / "model");
  CHECK(bytes.find("0.weight") != std::string::npos);
  CHECK(bytes.find("Random") == std::string::npos);
}

}  // namespace
}  // namespace onnx_files
