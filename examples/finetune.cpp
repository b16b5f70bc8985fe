// Teaches a frozen ResNet-18 the classes of a folder of pictures, through a new last layer.

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <limits>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/data.hpp>
#include <vector>

#include "device.hpp"
#include "journal.hpp"
#include "models/resnet.hpp"
#include "terminal.hpp"

using namespace tfdsl;
using namespace resnet;
namespace fs = std::filesystem;

namespace {

constexpr std::string_view usage = R"(usage: finetune --images DIR --weights FILE [OPTION...]
Trains a new head on a frozen ResNet-18, and keeps the one that does best on every fifth picture.

  --images DIR       a folder of JPEG or PNG files for each class
  --weights FILE     model.safetensors from https://huggingface.co/timm/resnet18.a1_in1k
  --output FILE      (default: finetuned.safetensors)
  --epochs N         (default: 5)
  --size N           the side that pictures are brought to, up to 2048 (default: 224)
)";

constexpr struct Classes : NamedDim {
} classes;

template <class Device>
struct Classifier {
  Frozen<Body<Device>> body;
  nn::Dense<float, 512, classes, Device> head;
  TFDSL_FIELDS(Classifier, body, head);

  auto operator()(const ImagesOn<Device>& images, Mode mode) const {
    return head(body(images, mode));
  }
};

struct Picture {
  fs::path path;
  std::int64_t label;
};

struct Samples {
  Images images;
  Tensor<std::int64_t, Shape<batch>> labels;
  TFDSL_FIELDS(Samples, images, labels);
};

/// In order, without the hidden ones that file managers and archivers leave.
std::set<fs::path> entries_of(const fs::path& folder) {
  std::set<fs::path> paths;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    const std::string name = path.filename().string();
    if (!name.starts_with('.') && name != "__MACOSX") paths.insert(path);
  }
  return paths;
}

bool is_picture(const fs::path& path) {
  std::string ending = path.extension().string();
  std::ranges::transform(ending, ending.begin(), [](unsigned char c) { return std::tolower(c); });
  return ending == ".jpg" || ending == ".jpeg" || ending == ".png";
}

struct Album {
  std::vector<std::string> names;
  std::vector<Picture> training, held_out;
  std::vector<fs::path> others;

  explicit Album(const fs::path& root) {
    for (const fs::path& folder : entries_of(root)) {
      if (!is_directory(folder)) continue;
      int count = 0;
      for (const fs::path& path : entries_of(folder)) {
        if (is_picture(path)) {
          (count++ % 5 == 1 ? held_out : training).push_back({path, std::ssize(names)});
        } else {
          others.push_back(path);
        }
      }
      if (count < 2)
        throw std::runtime_error(
            fmt::format("{} has fewer than two JPEG or PNG files", folder.string()));
      names.push_back(folder.filename().string());
    }
    if (names.size() < 2)
      throw std::runtime_error(
          fmt::format("{} needs a folder for each of two or more classes", root.string()));
  }
};

Album open_album(const Arguments& arguments) {
  Album album(arguments.required("--images"));
  fmt::print("{} classes; {} pictures to train on, {} held out\n", album.names.size(),
             album.training.size(), album.held_out.size());
  if (!album.others.empty()) {
    fmt::print("passing over {} that are not JPEG or PNG files, such as {}\n", album.others.size(),
               album.others.front().string());
  }
  return album;
}

template <class Device>
void finetune(const Album& album, const Arguments& arguments) {
  const std::string weights = arguments.required("--weights");
  const std::string output = arguments.text("--output").value_or("finetuned.safetensors");
  check_apart({weights, output});
  check_destination(output);
  const int epochs = arguments.count("--epochs", 5);
  const auto read = [size = arguments.count("--size", 224, 2048)](const Picture& picture) {
    return Samples{read_picture(picture.path, size),
                   fill<std::int64_t, Shape<batch>>(picture.label, 1)};
  };
  const auto batches = data::map(read) | data::rebatch(8) | data::prefetch(2);

  Classifier<Device> model{to<Device>(load_resnet18(weights).body),
                           nn::Dense<float, 512, classes, Device>(album.names.size())};
  optim::Adam<float> adam{{.learning_rate = 3e-3F}};
  float best = std::numeric_limits<float>::infinity();
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    const std::string label = fmt::format("epoch {}/{}", epoch, epochs);
    Generator generator = Generator(42).fold_in(epoch);
    Index done = 0;
    for (const Samples& some :
         album.training | data::shuffle(std::ssize(album.training), generator.split()) | batches) {
      const auto images = random_flip<2>(generator, to<Device>(some.images));
      const auto loss = [&](const Classifier<Device>& m) {
        return cross_entropy(m(images, Mode::training), to<Device>(some.labels));
      };
      terminal::progress(label, done, std::ssize(album.training),
                         fmt::format("loss {:.4f}", minimize_with(adam, loss, model)));
      done += some.labels.size();
    }

    auto logits = zeros<float, Shape<batch, classes>>(0, album.names.size());
    Tensor<std::int64_t, Shape<batch>> labels;
    for (const Samples& some : album.held_out | batches) {
      append(logits, to<Cpu>(model(to<Device>(some.images), Mode::evaluation)));
      append(labels, some.labels);
    }
    const float loss = cross_entropy(logits, labels).item();
    const bool is_best = loss < best;
    if (is_best) {
      best = loss;
      io::save(output, model,
               {.metadata = {{"classes", fmt::format("{}", fmt::join(album.names, "/"))}}});
    }
    terminal::progress(label, 1, 1,
                       fmt::format("held out: loss {:.4f}, accuracy {:.3f}{}", loss,
                                   accuracy(logits, labels), is_best ? "; saved" : ""));
  }
  if (!std::isfinite(best))
    throw std::runtime_error("no epoch had a finite loss, so nothing was saved");
  fmt::print("{} has the weights with a held-out loss of {:.4f}\n", output, best);
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv,
                            {"--images DIR", "--weights FILE", "--output FILE", "--epochs N",
                             "--size N", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}", usage, device::usage);
    return 0;
  }
  device::dispatch(
      arguments, [&]<class Device>(Device) { finetune<Device>(open_album(arguments), arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
