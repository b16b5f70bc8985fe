#include <fstream>
#include <map>
#include <tfdsl/data.hpp>
#include <tfdsl/io.hpp>

#include "classifier.hpp"
#include "surroundings.hpp"

namespace manual::data_page {
namespace {

TEST_CASE("data: a pipeline") {
  const Samples samples = make_samples(250);
  Classifier model;
  optim::Adam<float> adam;
  const int epoch = 0;
  // [data-pipeline]
  const auto jitter = [](Samples one, Generator& generator) {
    one.points += 0.01F * random_normal<float, Shape<2>>(generator);
    return one;
  };
  const Generator key = Generator(42).fold_in(epoch);
  auto stream = data::batches(samples, 1) | data::shuffle(1000, key) | data::map(jitter, key) |
                data::rebatch(100) | data::prefetch(2);
  for (const Samples& some : stream) minimize_with(adam, loss_on(some), model);
  // [/data-pipeline]
  CHECK(adam.step_count() == 3);
}

TEST_CASE("data: CSV") {
  const InScratchFolder folder;
  std::ofstream("flats.csv") << "city,price,rooms,area\nPorto,900,3,70.5\nGraz,,1,28\n";
  // [data-csv]
  const auto [cities, features, prices] =
      io::load_csv<batch>("flats.csv", io::CsvColumn<std::string>{"city"},  // [batch]
                          io::CsvColumns<float, 2>{{"rooms", "area"}},      // [batch, 2]
                          io::CsvColumn<float>{"price", 0});                // 0 where it is missing
  // [/data-csv]
  CHECK(cities.at(1) == "Graz");
  CHECK(has_type<Floats<batch, 2>>(features));
  check_close(features, {3, 70.5, 1, 28});
  check_close(prices, {900, 0});
}

TEST_CASE("data: labels and a split") {
  const InScratchFolder folder;
  std::ofstream("birds.csv")
      << "species,bill,mass\nowl,1,10\nwren,2,20\nowl,3,30\nkite,4,40\nwren,5,50\n";
  // [data-split]
  const auto [species, features] =
      io::load_csv<batch>("birds.csv", io::CsvColumn<std::string>{"species"},
                          io::CsvColumns<float, 2>{{"bill", "mass"}});

  std::map<std::string, std::int64_t> classes;  // numbered as they first appear
  std::vector<std::int64_t> labels;
  for (const std::string& name : species.values())
    labels.push_back(classes.emplace(name, std::ssize(classes)).first->second);
  const Samples all{features, constant<std::int64_t, Shape<batch>>(labels)};

  const auto order = random_permutation(all.labels.size());
  const auto part = [](const Samples& from, const auto& positions) {
    const auto rows = with_dim<0, batch>(positions);
    return Samples{gather(from.points, rows), gather(from.labels, rows)};
  };
  const Index held_out = order.size() / 5;
  const Samples test = part(all, slice<0>(order, 0, held_out));
  const Samples train = part(all, slice<0>(order, held_out, order.size() - held_out));
  // [/data-split]
  CHECK(labels == std::vector<std::int64_t>{0, 1, 0, 2, 1});
  CHECK((test.labels.size() == 1 && train.labels.size() == 4));
  check_close(sum<0>(test.points) + sum<0>(train.points), {15, 150});
}

TEST_CASE("data: records") {
  const InScratchFolder folder;
  const auto image = ones<float, Shape<28, 28>>();
  const Printed printed;
  // [data-records]
  io::RecordWriter writer("train.tfrecord", io::Compression::gzip);
  const io::Example example{{{"label", io::Int64List{3}}, {"image", io::to_feature(image)}}};
  writer.write(io::to_proto(example));
  writer.close();  // The file appears now, whole.

  for (const auto& records : io::read_records("train.tfrecord") | data::batch(256)) {
    const auto [labels, images, tags] = io::parse_examples<batch>(
        records, io::FixedFeature<std::int64_t>{"label"},
        io::FixedFeature<float, Shape<28, 28>>{"image"}, io::RaggedFeature<std::string>{"tags"});
    fmt::print("{} {} {}\n", labels, sum(images), tags.counts);  // [3] 784 [0]
  }
  // [/data-records]
  CHECK(printed.finish() == "[3] 784 [0]\n");
}

}  // namespace
}  // namespace manual::data_page
