#include <tfdsl/debug.hpp>

#include "classifier.hpp"
#include "surroundings.hpp"

namespace manual::debugging_page {
namespace {

TEST_CASE("debugging: the first NaN") {
  const auto run = [] {
    // [debugging-finite]
    const FiniteCheck check;
    const auto x = constant<float, Shape<2>>({4, 0});
    fmt::print("{}\n", grad([](const auto& t) { return sum(sqrt(t)); }, x));  // throws
    // [/debugging-finite]
  };
  CHECK(message_of<ValueError>(run) ==
        "sqrt: the backward pass made an infinity at [1] of [2]; its inputs have sizes [2]");
}

TEST_CASE("debugging: a dropped gradient") {
  const auto run = [] {
    // [debugging-dropped]
    const DroppedGradientCheck check;
    const auto x = constant<float, Shape<2>>({4, 1});
    fmt::print("{}\n", grad([](const auto& t) { return sum(t) * t.at(0); }, x));  // throws
    // [/debugging-dropped]
  };
  CHECK(
      message_of<ValueError>(run).starts_with("at: a tensor of sizes [2] is being differentiated"));
}

TEST_CASE("debugging: a profile") {
  const auto loss = loss_on(make_samples(5));
  Classifier model;
  optim::Adam<float> adam;
  const Printed printed;
  // [debugging-profile]
  const Profile profile;
  minimize_with(adam, loss, model);
  fmt::print("{}\n", profile);
  // [/debugging-profile]
  const std::string output = printed.finish();
  for (const char* word : {"matmul", "relu", "backward", "Adam"}) {
    CHECK(output.find(word) != std::string::npos);
  }
}

}  // namespace
}  // namespace manual::debugging_page
