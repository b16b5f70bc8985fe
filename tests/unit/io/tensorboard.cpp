#include "files.hpp"

TEST_CASE("a histogram has TensorFlow's buckets, with empty runs merged") {
  const auto histogram = std::get<io::Summary::Histogram>(
      io::histogram_summary("h", vector_of({0, 1, 1, -3})).values[0].content);
  CHECK((histogram.min == -3 && histogram.max == 1 && histogram.count == 4 && histogram.sum == -1 &&
         histogram.sum_squares == 11));
  CHECK(histogram.buckets == std::vector<double>{0, 1, 0, 1, 0, 2, 0});
  const auto limit = [](int power) { return 1e-12 * std::pow(1.1, power); };
  check_close(histogram.limits,
              {-limit(302), -limit(301), 0, 1e-12, limit(289), limit(290),
               std::numeric_limits<double>::max()},
              1e-12);
  CHECK_FAILS(ValueError, "\"h\" holds inf", io::histogram_summary("h", vector_of({inf})));
}

TEST_CASE("text is fenced, so that it is shown as it is") {
  const auto summary =
      io::from_proto<io::Summary>(io::to_proto(io::text_summary("t", "<b>*a*\n```")));
  CHECK(summary.values.at(0).plugin == "text");
  CHECK(std::get<AnyTensor>(summary.values[0].content).data<std::string>().to_scalar().value ==
        "````\n<b>*a*\n```\n````");
  CHECK_FAILS(ValueError, "is not UTF-8", io::text_summary("t", "\xFF"));
}

TEST_CASE("images that TensorBoard cannot show are refused") {
  CHECK_FAILS(ShapeError, "1, 3 or 4 channels",
              io::image_summary("i", zeros<float, Shape<1, 2, 2, dynamic>>(2)));
  CHECK_FAILS(ValueError, "max_images must be positive",
              io::image_summary("i", zeros<float, Shape<1, 2, 2, 1>>(), {.max_images = 0}));
  STATIC_REQUIRE(io::ImageBatch<Shape<batch, 2, 2, 3>> && !io::ImageBatch<Shape<batch, 2, 2, 2>> &&
                 !io::ImageBatch<Shape<2, 2, 3>>);
}

TEST_CASE("each event is in the file as soon as it is written") {
  const Scratch folder;
  const io::SummaryWriter log(folder.path / "runs/first");
  log.scalar("loss", scalar(0.5F), 300);
  CHECK(log.path().filename().string().starts_with("events.out.tfevents."));
  CHECK(log.path() != io::SummaryWriter(folder.path / "runs/first").path());

  // An event begins with its time, in 9 bytes, and then has its step.
  std::vector<std::string> events;
  for (const io::Record& record : io::read_records(log.path())) {
    events.push_back(record.bytes.substr(9));
  }
  CHECK(events == std::vector{"\x10\0\x1A\x0D"s + "brain.Event:2",
                              "\x10\xAC\x02\x2A\x0D\x0A\x0B\x0A\x04loss\x15\0\0\0\x3F"s});
  CHECK_FAILS(FormatError, "cannot make the folder",
              io::SummaryWriter(log.path() / "under a file"));
}
