// Learns how likely an advertisement is to be clicked: logistic regression on hashed strings, with
// FTRL (McMahan and others, 2013), which updates only the rows that a batch touches.

#include <algorithm>
#include <array>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/io.hpp>
#include <vector>

#include "device.hpp"
#include "journal.hpp"

using namespace tfdsl;

namespace {

constexpr std::string_view usage = R"(usage: click_through FILE [OPTION...]
Trains on the impressions in FILE, saves the model, and loads it again. Each impression has
`clicked`, 0 or 1, and the strings `site`, `ad` and `device`. They are the columns of a CSV file
if FILE ends in .csv, .tsv or .txt, perhaps with .gz, and otherwise the features of a TFRecord file.

  --simulate N       first write N made-up impressions to FILE, which must be new
  --epochs N         passes over FILE (default: 1)
  --model FILE       where to save the weights (default: click_through.safetensors)
)";

constexpr struct Batch : NamedDim {
} batch;
constexpr int buckets = 1 << 16;
constexpr std::array names{"site", "ad", "device"};
using Features = Tensor<std::string, Shape<batch, 3>>;

struct Impressions {
  Features features;
  Tensor<std::int64_t, Shape<batch>> clicked;
  TFDSL_FIELDS(Impressions, features, clicked);
};

template <class Device>
struct Predictor {
  Tensor<float, Shape<3 * buckets>, Device> weights;
  Tensor<float, Shape<>, Device> bias;
  TFDSL_FIELDS(Predictor, weights, bias);

  /// The logit of a click. Each feature has buckets of its own. Strings stay on the CPU.
  auto operator()(const Features& features) const {
    const auto rows = string_to_hash_bucket(string_strip(features), buckets) +
                      buckets * constant<std::int64_t, Shape<3>>({0, 1, 2});
    return sum<1>(gather(weights, to<Device>(rows))) + bias;
  }
};

bool is_tfrecord(const std::filesystem::path& path) {
  std::string ending = (path.extension() == ".gz" ? path.stem() : path).extension().string();
  std::ranges::transform(ending, ending.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return ending != ".csv" && ending != ".tsv" && ending != ".txt";
}

/// One impression at a time. A TFRecord file is never all in memory.
data::Stream<Impressions> read(const std::filesystem::path& path) {
  if (!is_tfrecord(path)) {
    const auto [features, clicked] =
        io::load_csv<batch>(path, io::CsvColumns<std::string, 3>{{names.begin(), names.end()}},
                            io::CsvColumn<std::int64_t>{"clicked"});
    return std::array{Impressions{features, clicked}} | data::rebatch(1);
  }
  const auto parse = [](const std::vector<io::Record>& records) {
    using Text = io::FixedFeature<std::string>;
    const auto [site, ad, device, clicked] =
        io::parse_examples<batch>(records, Text{"site"}, Text{"ad"}, Text{"device"},
                                  io::FixedFeature<std::int64_t>{"clicked"});
    return Impressions{stack<1>(site, ad, device), clicked};
  };
  return io::read_records(path) | data::batch(1024) | data::map(parse) | data::rebatch(1);
}

/// Each site, advertisement and device shifts the odds of a click by an amount of its own.
void simulate(const std::filesystem::path& path, int count) {
  if (exists(path)) {
    throw std::runtime_error(
        fmt::format("{} exists; --simulate writes only a new file", path.string()));
  }
  Generator generator(1);
  const auto ids = floor_mod(random_integers<int, Shape<batch, 3>>(generator, 600, count),
                             constant<int, Shape<3>>({200, 50, 3}));
  const auto effects = gather(random_normal<float, Shape<253>>(generator),
                              ids + constant<int, Shape<3>>({0, 200, 250}));
  const auto clicked =
      cast<std::int64_t>(random_bernoulli(generator, sigmoid(sum<1>(effects) - 2)));
  const auto name = [&](int row, int column) {
    return fmt::format("{}{}", names.at(static_cast<std::size_t>(column)), ids.at(row, column));
  };

  if (is_tfrecord(path)) {
    io::RecordWriter writer(path);
    for (int i = 0; i < count; ++i) {
      io::Example example{{{"clicked", io::Int64List{clicked.at(i)}}}};
      for (int column = 0; const char* feature : names) {
        example.features[feature] = io::BytesList{name(i, column++)};
      }
      writer.write(io::to_proto(example));
    }
    return writer.close();
  }
  std::ofstream table(path);
  table << "clicked,site,ad,device\n";
  for (int i = 0; i < count; ++i) {
    table << fmt::format("{},{},{},{}\n", clicked.at(i), name(i, 0), name(i, 1), name(i, 2));
  }
  if (!table.flush()) throw std::runtime_error(fmt::format("cannot write {}", path.string()));
}

template <class Device>
Predictor<Device> train(const std::filesystem::path& path, const Arguments& arguments) {
  Predictor<Device> model;
  optim::Ftrl<float> ftrl{{.learning_rate = 0.3F, .l1 = 0.5F}};
  data::Position position;
  std::int64_t step = 0;
  const Journal journal(
      arguments, io::Checkpoint(model, {{"ftrl", ftrl}, {"position", position}, {"step", step}}),
      step);
  if (journal.log) journal.log->graph(io::export_graph(to<Cpu>(model), Features()));

  while (position.epoch < arguments.count("--epochs", 1)) {
    double total = 0;
    double seen = 0;
    for (const Impressions& some :
         read(path) | data::shuffle(10'000, Generator(1).fold_in(position.epoch)) |
             data::rebatch(256) | data::prefetch(4) | data::track(position)) {
      if (reduce_any(some.clicked < 0 || some.clicked > 1).item()) {
        throw std::runtime_error("`clicked` must be 0 or 1");
      }
      const auto loss = [&](const Predictor<Device>& m) {
        return sum(sigmoid_cross_entropy(m(some.features), to<Device>(cast<float>(some.clicked))));
      };
      total += minimize_with(ftrl, loss, model).item();
      seen += static_cast<double>(some.clicked.size());
      if (++step % 10 == 0 && journal.log) journal.log->scalar("log loss", total / seen, step);
      if (step % 1000 == 0) journal.save();
    }
    if (step == 0) throw std::runtime_error(fmt::format("{} has no impressions", path.string()));
    // Each batch is scored before it is learnt, so in the first epoch this is a held-out loss.
    if (seen > 0) {
      fmt::print("epoch {}: log loss {:.4f} on {} impressions\n", position.epoch, total / seen,
                 seen);
    }
    journal.save();
  }
  return model;
}

template <class Device>
void run(const Arguments& arguments) {
  const std::string path = arguments.required("FILE");
  const std::string saved = arguments.text("--model").value_or("click_through.safetensors");
  check_apart({path, saved, arguments.text("--checkpoint")});
  check_destination(saved);
  if (arguments.has("--simulate") && !arguments.has("--resume")) {
    simulate(path, arguments.count("--simulate", 1));
  }
  io::save(saved, train<Device>(path, arguments));

  Predictor<Device> model;
  io::load(saved, model);
  fmt::print("saved and loaded {}: {} weights are not 0\n", saved,
             sum(cast<int>(model.weights != 0)));
  for (const Impressions& first : read(path) | data::rebatch(3) | data::take(1)) {
    const auto chances = sigmoid(model(first.features));
    for (Index i = 0; i < chances.size(); ++i) {
      fmt::print("{:5.1f}% for {}\n", 100 * chances.at(i), strided_slice(first.features, i));
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv,
                            {"FILE", "--simulate N", "--epochs N", "--model FILE", "--logdir DIR",
                             "--checkpoint FILE", "--resume", "--device NAME"});
  if (arguments.has("--help") || argc == 1) {
    fmt::print("{}{}{}", usage, Journal::usage, device::usage);
    return arguments.has("--help") ? 0 : 2;
  }

  device::dispatch(arguments, [&]<class Device>(Device) { run<Device>(arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
