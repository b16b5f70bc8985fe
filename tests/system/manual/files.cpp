#include <tfdsl/io.hpp>

#include "surroundings.hpp"

namespace manual::files_page {
namespace {

TEST_CASE("files: NumPy") {
  const InScratchFolder folder;
  const auto x = counting<float, Shape<2, 3>>();
  // [files-numpy]
  io::save_npy("x.npy", x);
  const auto y = io::load_npy<Tensor<float, Shape<batch, 3>>>("x.npy");  // with no type, AnyTensor
  io::save_npz("both.npz", {{"x", x}, {"y", y}}, {.compress = true});
  const io::NamedTensors both = io::load_npz("both.npz");  // every array in the file
  // [/files-numpy]
  CHECK(both.contains("x"));
  check_close(both.at("y").as<Floats<batch, 3>>(), {0, 1, 2, 3, 4, 5});
}

}  // namespace
}  // namespace manual::files_page
