#include <fstream>
#include <tfdsl/io.hpp>
#include <tfdsl/io/json.hpp>

#include "surroundings.hpp"

namespace manual::loading_page {
namespace {

// [loading-model]
struct Encoder {
  nn::Dense<float, dynamic, 6> qkv_proj;
  TFDSL_FIELDS(Encoder, qkv_proj);

  explicit Encoder(Index width) : qkv_proj(width) {}
};
// [/loading-model]

TEST_CASE("loading: a new model from a folder") {
  const InScratchFolder scratch;
  const std::filesystem::path folder = ".";
  std::ofstream("config.json") << R"({"hidden_size": 3})";
  const auto third = ones<bfloat16, Shape<2, 3>>();
  io::save("model.safetensors", {{"q_proj.weight", third},
                                 {"k_proj.weight", third},
                                 {"v_proj.weight", third},
                                 {"qkv_proj.bias", Floats<6>()}});
  // [loading-new]
  const io::JsonObject config = io::load_json(folder / "config.json");
  const io::LoadOptions options{.layout = io::KernelLayout::pytorch,
                                .cast_dtypes = true,
                                .parts = {{"qkv_proj", {"q_proj", "k_proj", "v_proj"}}}};
  const auto model = io::load_new<Encoder>(folder, options, config.get<Index>("hidden_size"));
  // [/loading-new]
  CHECK(doubles(model.qkv_proj.weight) == std::vector<double>(18, 1));
}

}  // namespace
}  // namespace manual::loading_page
