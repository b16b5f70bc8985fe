#include "files.hpp"
#include "files/filter_weights.h"
#include "system/bare/filter.hpp"

TEST_CASE("weights are written as the header that is compiled in here, and load from it") {
  Filter filter;
  filter.gru.weight_ih = constant<float, Shape<1, 3>>({0.5, -1, 1.5});
  filter.gru.weight_hh = constant<float, Shape<1, 3>>({2, 0.25, -1});
  filter.gru.bias_ih = zeros<float, Shape<3>>();
  filter.gru.bias_hh = constant<float, Shape<3>>({0, 0, 0.125});
  filter.version.update(scalar<std::int64_t>(-7));
  const Scratch folder;
  const auto path = folder.path / "filter_weights.h";
  // [save-embedded]
  io::save_embedded(path, filter, "filter_weights");
  // [/save-embedded]
  CHECK(content_of(path) == content_of(own_file("filter_weights.h")));

  Filter loaded;
  load_embedded(filter_weights, loaded);
  CHECK(io::to_safetensors(loaded) == io::to_safetensors(filter));
}

TEST_CASE("embedded weights that do not fit are refused by name, and change nothing") {
  Filter filter;
  const auto before = io::to_safetensors(filter);
  std::vector<EmbeddedTensor> weights(filter_weights.begin(), filter_weights.end());
  CHECK_FAILS(FormatError, "lack field 'version'",
              load_embedded(std::span(weights).first(4), filter));
  CHECK_FAILS(FormatError, R"(have "gru.weight_hh" where the model has field 'gru.weight_ih')",
              load_embedded(std::span(weights).subspan(1), filter));
  weights.push_back(weights[0]);
  CHECK_FAILS(FormatError, R"(the model lacks "gru.weight_ih")", load_embedded(weights, filter));
  weights[3].sizes[0] = 4;
  CHECK_FAILS(FormatError, "'gru.bias_hh' is float32 [3], but the weights have float32 [4]",
              load_embedded(weights, filter));
  CHECK(io::to_safetensors(filter) == before);
}

TEST_CASE("what cannot be embedded leaves the file as it was") {
  const File file("old");
  for (const char* name : {"", "2x", "a b", "x; int y"}) {
    CHECK_FAILS(ValueError, "not a C++ identifier",
                io::save_embedded(file.path, scalar(1.0F), name));
  }
  for (const char* name : {"class", "default", "xor", "not_eq", "co_await", "true"}) {
    CHECK_FAILS(ValueError, "is a C++ keyword", io::save_embedded(file.path, scalar(1.0F), name));
  }
  for (const char* name : {"std", "tfdsl", "main", "gamma", "linux", "NULL"}) {
    CHECK_FAILS(ValueError, "is already a global name",
                io::save_embedded(file.path, scalar(1.0F), name));
  }
  for (const char* name : {"__int128", "_Pragma"}) {
    CHECK_FAILS(ValueError, "is reserved", io::save_embedded(file.path, scalar(1.0F), name));
  }
  for (const char* name : {"classes", "final", "module", "_", "_weights", "or_"}) {
    CHECK_NOTHROW(io::save_embedded(file.folder.path / "fine.h", scalar(1.0F), name));
  }
  CHECK_FAILS(ValueError, "is string", io::save_embedded(file.path, scalar("a"s), "x"));
  CHECK(content_of(file.path) == "old");
}
