#include <atomic>
#include <map>
#include <numeric>
#include <set>
#include <tfdsl/data.hpp>

#include "support/test.hpp"

namespace {

using Ints = std::vector<int>;

Ints first_ints(std::size_t count) {
  Ints all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

template <class Range>
auto collect(Range&& range) {
  std::vector<std::ranges::range_value_t<Range>> items;
  for (auto&& item : range) items.push_back(std::move(item));
  return items;
}

}  // namespace

TEST_CASE("stages compose, with each other and with the standard views") {
  STATIC_REQUIRE(std::ranges::viewable_range<data::Stream<int>&> &&
                 std::ranges::input_range<data::Stream<int>>);
  const auto twice = [](int x) { return 2 * x; };
  CHECK(collect(first_ints(11) | data::shard(2, 1) | data::map(twice) | data::batch(2)) ==
        std::vector<Ints>{{2, 6}, {10, 14}, {18}});
  CHECK(collect(first_ints(5) | data::batch(2, data::Remainder::drop)).size() == 2);
  CHECK(collect(std::views::iota(0) | data::map(twice) | data::prefetch(2) | std::views::take(3)) ==
        Ints{0, 2, 4});
  CHECK(collect(Ints{2, 0, 3} | data::flat_map([](int n) { return std::views::iota(0, n); })) ==
        Ints{0, 1, 0, 1, 2});
  CHECK(*collect(first_ints(3) | data::map([](int x) { return std::make_unique<int>(x); }) |
                 data::shuffle(1, {}) | data::prefetch(1))
             .at(2) == 2);
  const auto odd_ones = data::filter([](int x) { return x % 2 == 1; }) | data::take(2);
  CHECK(collect(first_ints(9) | odd_ones | data::map([](int& x) { return ++x; })) == Ints{2, 4});
  CHECK_FAILS(ValueError, "shard: the index 2 is outside [0, 2)", data::shard(2, 2));
  CHECK_FAILS(ValueError, "batch: the size must be positive, not 0", data::batch(0));
}

TEST_CASE("a full shuffle gives every order alike, and a key gives the same one") {
  std::map<Ints, int> counts;
  for (int epoch = 0; epoch < 6000; ++epoch) {
    ++counts[collect(first_ints(3) | data::shuffle(3, Generator(1).fold_in(epoch)))];
  }
  CHECK(counts.size() == 6);
  // Each count has a deviation of 29.
  for (const auto& entry : counts) CHECK(std::abs(entry.second - 1000) < 130);

  const auto shuffled = [] { return collect(first_ints(100) | data::shuffle(10, Generator(2))); };
  CHECK((shuffled() == shuffled() && shuffled() != first_ints(100) &&
         std::ranges::is_permutation(shuffled(), first_ints(100))));
}

TEST_CASE("a sample's random numbers depend on the key alone, not on order, shard or thread") {
  using Drawn = std::set<std::pair<int, float>>;
  const auto draw = [](int x, Generator& generator) {
    return std::pair(x, random_uniform<float, Shape<>>(generator).item());
  };
  const auto set_of = [](auto stream) {
    const auto items = collect(stream);
    return Drawn(items.begin(), items.end());
  };
  const Generator key = Generator(3).fold_in(0);
  const Drawn plain = set_of(first_ints(20) | data::map(draw, key));
  CHECK(set_of(first_ints(20) | data::prefetch(1) | data::map(draw, key) | data::prefetch(3)) ==
        plain);
  CHECK(set_of(first_ints(20) | data::shuffle(20, Generator(9)) | data::map(draw, key)) == plain);
  Drawn shards = set_of(first_ints(20) | data::shard(2, 0) | data::map(draw, key));
  shards.merge(set_of(first_ints(20) | data::shard(2, 1) | data::map(draw, key)));
  CHECK(shards == plain);
  CHECK(set_of(first_ints(20) | data::map(draw, Generator(3).fold_in(1))) != plain);
  CHECK(plain.begin()->second != plain.rbegin()->second);
  const auto is_again = [&](std::pair<int, float> first, Generator& generator) {
    return draw(first.first, generator) == first ? 1 : 0;
  };
  CHECK(collect(first_ints(20) | data::map(draw, key) | data::map(is_again, key)) == Ints(20, 0));
}

TEST_CASE("a worker's error reaches the caller after the items before it") {
  const auto checked = [](int x) { return x < 2 ? x : throw std::out_of_range("too large"); };
  auto stream = first_ints(9) | data::map(checked) | data::prefetch(5) | data::prefetch(5);
  CHECK((stream.next() == 0 && stream.next() == 1));
  CHECK_FAILS(std::out_of_range, "too large", stream.next());
}

TEST_CASE("a worker runs ahead by its count, on another thread, and stops with its stream") {
  std::atomic<int> made = 0;
  const auto caller = std::this_thread::get_id();
  {
    auto stream = data::Stream([&] {
                    return std::optional(++made > 0 && std::this_thread::get_id() != caller);
                  }) |
                  data::prefetch(3);
    CHECK(stream.next() == true);
    // One is handed out, three wait, and one is in the worker's hands.
    while (made < 5) std::this_thread::yield();
  }
  CHECK(made == 5);
}

TEST_CASE("a queue hands each item to one consumer, and ends when it is closed") {
  data::Queue<int> queue(2);
  std::atomic<int> total = 0;
  const auto consume = [&] {
    while (const auto item = queue.pop()) total += *item;
  };
  std::thread first(consume);
  std::thread second(consume);
  for (int i = 1; i <= 1000; ++i) queue.push(i);
  queue.close();
  first.join();
  second.join();
  CHECK((total == 500'500 && !queue.push(1) && queue.size() == 0));
}

TEST_CASE("a tracked pipeline goes on from its position") {
  data::Position position{4, 0};
  for (const int item : first_ints(5) | data::track(position)) {
    if (item == 1) break;
  }
  CHECK(position == data::Position{4, 2});
  CHECK(collect(first_ints(5) | data::track(position) | std::views::take(1)) == Ints{2});
  CHECK(collect(first_ints(5) | data::track(position)) == Ints{3, 4});
  CHECK(position == data::Position{5, 0});
  CHECK_FAILS(ValueError, "it must be the last stage",
              first_ints(5) | data::track(position) | data::prefetch(1));
  position.step = 6;
  CHECK_FAILS(ValueError, "at step 6, but the epoch has only 5",
              collect(first_ints(5) | data::track(position)));
}

TEST_CASE("rebatch regroups the samples of data sets") {
  const auto samples =
      std::pair(counting<int, Shape<batch, 2>>(7), counting<float, Shape<batch>>(7));
  for (const int size : {1, 3, 7}) {
    const auto groups = collect(data::batches(samples, size) | data::rebatch(5));
    REQUIRE(groups.size() == 2);
    CHECK((text(groups[0].second) == "[0, 1, 2, 3, 4]" &&
           text(groups[1].first) == "[[10, 11], [12, 13]]"));
  }
  const std::vector uneven{zeros<int, Shape<batch, dynamic>>(1, 2),
                           zeros<int, Shape<batch, dynamic>>(1, 3)};
  CHECK_FAILS(ShapeError, "[1, 2] in one item and [1, 3] in another",
              collect(uneven | data::rebatch(2)));
}

TEST_CASE("each sample gets a crop and a flip of its own") {
  const auto images = broadcast_to<Shape<batch, 2, 3, 1>>(counting<float, Shape<2, 3, 1>>(), 200);
  const auto kinds = [](const auto& x) {
    std::set<std::string> seen;
    for (const auto& image : unstack(squeeze<3>(x))) seen.insert(text(image));
    return seen;
  };
  Generator generator(1);
  CHECK(kinds(random_crop<1, 2>(generator, images)) ==
        std::set<std::string>{"[[0, 1]]", "[[1, 2]]", "[[3, 4]]", "[[4, 5]]"});
  CHECK(kinds(random_flip<2>(generator, images)) ==
        std::set<std::string>{"[[0, 1, 2], [3, 4, 5]]", "[[2, 1, 0], [5, 4, 3]]"});
  CHECK(sum(grad([](const auto& x) { return sum(random_crop<1, 2>(Generator(2), x)); }, images))
            .item() == 400);
  CHECK_FAILS(ShapeError, "[1, 3] does not fit in [1, 2]",
              random_crop<3>(generator, zeros<int, Shape<1, dynamic>>(2)));
}

TEST_CASE("a shuffle with no key gives a new order in each pass, which the seed repeats") {
  const auto stages = data::shuffle(50) | data::prefetch(2);
  set_seed(3);
  const Ints first = collect(first_ints(50) | stages);
  const Ints second = collect(first_ints(50) | stages);
  CHECK((first != first_ints(50) && first != second));
  CHECK(std::ranges::is_permutation(second, first_ints(50)));
  set_seed(3);
  CHECK(collect(first_ints(50) | data::shuffle(50)) == first);
  CHECK(collect(first_ints(50) | data::shuffle(50)) == second);
  CHECK_FAILS(ValueError, "buffer size", data::shuffle(0));
}

TEST_CASE("a tracked shuffle with no key resumes in the same order, and draws nothing") {
  const auto epoch = [](data::Position& position) {
    return collect(first_ints(50) | data::shuffle(50) | data::prefetch(2) | data::track(position));
  };
  const auto draw = [] { return random_uniform<double, Shape<>>().item(); };
  set_seed(3);
  data::Position position;
  const Ints first = epoch(position);
  const Ints second = epoch(position);
  const double next = draw();
  CHECK((first != second && std::ranges::is_permutation(second, first_ints(50))));
  position = {1, 20};
  CHECK(epoch(position) == Ints(second.begin() + 20, second.end()));
  set_seed(3);
  CHECK(draw() == next);
  set_seed(4);
  position = {};
  CHECK(epoch(position) != first);
}
