#include <algorithm>
#include <ranges>

#include "support/test.hpp"

namespace {

struct Samples {
  Floats<batch, 2> inputs;
  Tensor<int, Shape<batch>> labels;
  TFDSL_FIELDS(Samples, inputs, labels);
};

Samples numbered(int count) {
  return {counting<float, Shape<batch, 2>>(count), counting<int, Shape<batch>>(count)};
}

std::vector<int> order_of(const data::Batches<Samples>& batches) {
  std::vector<int> order;
  for (const auto& step : batches) {
    check_close(sum<1>(step.inputs), doubles(4 * step.labels + 1));
    order.insert(order.end(), step.labels.values().begin(), step.labels.values().end());
  }
  return order;
}

}  // namespace

TEST_CASE("batches come in order, and the last is short") {
  const auto batches = data::batches(numbered(5), 2);
  STATIC_REQUIRE(std::ranges::forward_range<decltype(batches)>);
  CHECK((batches.size() == 3 && batches[2].labels.size() == 1));
  CHECK(order_of(batches) == std::vector{0, 1, 2, 3, 4});
  CHECK(order_of(data::batches(numbered(0), 2)).empty());
  CHECK(data::batches(numbered(3), INT64_MAX).size() == 1);
}

TEST_CASE("shuffled batches hold each sample once, in an order that the generator decides") {
  const Samples samples = numbered(50);
  Generator generator(1);
  const auto batches = data::shuffled_batches(samples, 8, generator);
  const auto order = order_of(batches);
  CHECK((batches.size() == 7 && batches[6].labels.size() == 2));
  CHECK(std::ranges::is_permutation(order, samples.labels.values()));
  CHECK(!std::ranges::is_sorted(order));
  CHECK(order_of(data::shuffled_batches(samples, 8, Generator(1))) == order);
  CHECK(order_of(data::shuffled_batches(samples, 8, generator)) != order);
}

TEST_CASE("a List or a tie of tensors is a data set") {
  const auto words = constant<std::string, Shape<batch>>({"a", "b", "c"});
  const auto numbers = counting<int, Shape<batch>>(3);
  CHECK(text(data::batches(make_list(words, numbers), 2)[1]) == R"((["c"], [2]))");
  for (const auto& [word, number] : data::shuffled_batches(std::tie(words, numbers), 1)) {
    CHECK(word.item() == words.at(number.item()));
  }
}

TEST_CASE("batches refuse fields of different lengths and a bad size") {
  Samples samples = numbered(5);
  CHECK_FAILS(ValueError, "must be positive, not 0", data::batches(samples, 0));
  CHECK_FAILS(ValueError, "no batch 3 among 3", data::batches(samples, 2)[3]);
  samples.labels = numbered(4).labels;
  CHECK_FAILS(ShapeError, "field 'labels' has 4 samples, but those before it have 5",
              data::batches(samples, 2));
}
