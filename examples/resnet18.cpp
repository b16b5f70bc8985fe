// Names what a picture shows, by a published ResNet-18.

#include <cstddef>
#include <cstdio>
#include <exception>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/io/text.hpp>
#include <vector>

#include "device.hpp"
#include "models/resnet.hpp"

using namespace tfdsl;
using namespace resnet;

namespace {

constexpr std::string_view usage = R"(usage: resnet18 FILE --weights FILE [OPTION...]
Prints the five likeliest of ImageNet's classes for a JPEG or PNG picture.

  --weights FILE     model.safetensors from https://huggingface.co/timm/resnet18.a1_in1k
  --labels FILE      the names of the 1000 classes, one a line (default: only their numbers)
  --size N           the side that the picture is brought to, up to 2048 (default: 224)
)";

std::vector<std::string> read_labels(const std::string& path) {
  std::istringstream text(io::load_text(path));
  std::vector<std::string> labels;
  for (std::string line; std::getline(text >> std::ws, line);) labels.push_back(line);
  if (labels.size() == 1000) return labels;
  throw std::runtime_error(fmt::format("{} has {} names, not 1000", path, labels.size()));
}

template <class Device>
void run(const Arguments& arguments) {
  const auto names = arguments.text("--labels");
  const auto labels = names ? read_labels(*names) : std::vector<std::string>(1000);
  const Images picture =
      read_picture(arguments.required("FILE"), arguments.count("--size", 224, 2048));
  const auto model = to<Device>(load_resnet18(arguments.required("--weights")));

  const auto [chances, classes] = top_k<5>(softmax(model(to<Device>(picture), Mode::evaluation)));
  for (int i = 0; i < 5; ++i) {
    fmt::print("{:5.1f}%  class {:<3}  {}\n", 100 * chances.at(0, i), classes.at(0, i),
               labels.at(static_cast<std::size_t>(classes.at(0, i))));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(
      argc, argv, {"FILE", "--weights FILE", "--labels FILE", "--size N", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}", usage, device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) { run<Device>(arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
