#include <fstream>
#include <sstream>
#include <tfdsl/io.hpp>

#include "classifier.hpp"
#include "surroundings.hpp"

namespace manual::tensorboard_page {
namespace {

TEST_CASE("tensorboard: events") {
  const InScratchFolder folder;
  const auto loss = loss_on(make_samples(5));
  Classifier model;
  optim::Adam<float> adam;
  // [tensorboard-events]
  const io::SummaryWriter log("runs/first");
  for (int step = 0; step < 10; ++step) log.scalar("loss", minimize_with(adam, loss, model), step);
  // [/tensorboard-events]
  int count = 0;
  for (const auto& record :
       io::read_records(std::filesystem::directory_iterator("runs/first")->path())) {
    if (std::string_view(record).find("loss") != std::string_view::npos) ++count;
  }
  CHECK(count == 10);
}

TEST_CASE("tensorboard: a graph") {
  const InScratchFolder folder;
  const Samples samples = make_samples(5);
  const Classifier model;
  // [tensorboard-export]
  io::save_proto("model.pb", io::export_graph(model, samples.points));
  // [/tensorboard-export]
  const std::string bytes = (std::ostringstream() << std::ifstream("model.pb").rdbuf()).str();
  for (const char* node : {"input", "output", "weights/hidden/weight"}) {
    CHECK(bytes.find(node) != std::string::npos);
  }
}

}  // namespace
}  // namespace manual::tensorboard_page
