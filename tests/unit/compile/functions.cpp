#include <tfdsl/debug.hpp>
#include <tfdsl/graph.hpp>
#include <tfdsl/layers.hpp>
#include <tfdsl/linalg.hpp>
#include <tfdsl/packed.hpp>

#include "support/lambert_w.hpp"
#include "support/test.hpp"

namespace {

using Numbers = Floats<dynamic>;

int runs = 0;
Floats<2> global_offset;

Numbers numbers(Index count) { return random_normal<float, Shape<dynamic>>(count); }

}  // namespace

TEST_CASE("a compiled function runs once for each set of sizes, and keeps the last 16") {
  const auto f = compile([](const Numbers& x) { return ++runs, tanh(x) * x + sum(x); });
  const auto runs_for = [&](Index size) {
    runs = 0;
    const Numbers x = numbers(size);
    check_close(f(x), doubles(tanh(x) * x + sum(x)), 0);
    return runs;
  };
  for (Index size = 0; size < 16; ++size) CHECK(runs_for(7 * size) == 1);
  for (Index size = 0; size < 16; ++size) CHECK(runs_for(7 * size) == 0);
  CHECK(runs_for(50'001) == 1);
  CHECK(runs_for(50'001) == 0);
  CHECK(runs_for(7) == 0);
  CHECK(runs_for(0) == 1);
  CHECK(f.recording_count() == 18);
  CHECK(f.replay_count() == 18);
  CHECK(f.obstacle().empty());
}

TEST_CASE("a function that captures does not compile") {
  const float gain = numbers(1).item();
  const auto compiles = [](auto f) -> decltype(compile(f)) { return compile(f); };
  const auto capturing = [gain](const Numbers& x) { return gain * x; };
  const auto plain = [](const Numbers& x) { return 2 * x; };
  STATIC_REQUIRE(!accepts<decltype(capturing)>(compiles));
  STATIC_REQUIRE(accepts<decltype(plain)>(compiles));
  check_close(compile(numbers)(0), {});
}

TEST_CASE("plain arguments and a model's settings each get a recording of their own") {
  struct Settings {
    float gain;
    int repeats;
  };
  struct Shifted {
    Floats<> weight = scalar(1.0F);
    float shift = 0;
    TFDSL_FIELDS(Shifted, weight);
    TFDSL_SKIP(Shifted, shift);
  } model;
  const auto f = compile(
      [](Shifted& m, const Settings& settings, const std::string& word, std::optional<int> more) {
        return m.weight * settings.gain * settings.repeats + m.shift + std::ssize(word) +
               more.value_or(0);
      });
  const std::string word = "ab";
  check_close(f(model, Settings{2, 3}, word, std::optional<int>()), {8});
  check_close(f(model, Settings{2, 3}, word, std::optional<int>()), {8});
  CHECK(f.replay_count() == 1);
  check_close(f(model, Settings{2, 4}, word, std::optional<int>()), {10});
  check_close(f(model, Settings{2, 3}, word + "c", std::optional<int>()), {9});
  check_close(f(model, Settings{2, 3}, word, std::optional(5)), {13});
  model.shift = 100;
  check_close(f(model, Settings{2, 3}, word, std::optional<int>()), {108});

  const auto dropped =
      compile([](const nn::Dropout& layer, const Numbers& x) { return layer(x, Mode::training); });
  const auto x = ones<float, Shape<dynamic>>(3);
  check_close(dropped(nn::Dropout{0}, x), {1, 1, 1});
  check_close(dropped(nn::Dropout{1}, x), {0, 0, 0});
}

TEST_CASE("reading a number that depends on an argument throws, and names the remedy") {
  const auto x = vector_of({1.0F, 2.0F});
  const auto branches =
      compile([](const Floats<2>& own) { return sum(own).item() > 0 ? own : -own; });
  CHECK_FAILS(ValueError, "compile: item reads a tensor whose values change from call to call",
              branches(x));
  CHECK_FAILS(ValueError, "Return the tensor and read it outside, or choose by `where`",
              branches(x));
  CHECK_FAILS(ValueError, "compile: printing reads",
              compile([](const Floats<2>& own) { text(own); })(x));
  CHECK_FAILS(ValueError, "compile: mutate reads",
              compile([](Floats<2> own) { own.mutate([](auto) {}); })(x));
  CHECK_FAILS(ValueError, "compile: global_norm reads",
              compile([](const Floats<2>& own) { return optim::global_norm(own); })(x));

  const auto of_constants = compile([](const Floats<2>& own) {
    auto table = ones<float, Shape<2>>();
    table.mutate([](auto values) { values[1] = 5; });
    return std::move(table) * own * sum(counting<float, Shape<4>>()).item();
  });
  check_close(of_constants(x), {6, 60});
  check_close(of_constants(-x), {-6, -60});
  CHECK(of_constants.replay_count() == 1);
}

TEST_CASE("what no replay could repeat is run each time, and the reason is given") {
  const auto x = vector_of({1.0F, 2.0F});
  const auto global = compile([](const Floats<2>& own) { return own + global_offset; });
  global(x);
  global_offset = x;
  check_close(global(x), {2, 4});
  CHECK(global.obstacle().starts_with("it uses a tensor that is not among its arguments"));

  const auto custom = compile([](const Floats<2>& own) { return lambert_w(own); });
  custom(2 * x);
  check_close(custom(x), doubles(lambert_w(x)), 0);
  CHECK(custom.obstacle() == "an op reads numbers on the host");

  float gain = 1;
  const auto pointer = compile([](const Floats<2>& own, const float* by) { return own * *by; });
  pointer(x, &gain);
  gain = 3;
  check_close(pointer(x, &gain), {3, 6});

  const auto noise = compile([](const Floats<2>& own) {
    static Generator generator;
    return own + random_normal<float, Shape<2>>(generator);
  });
  CHECK(doubles(noise(x)) != doubles(noise(x)));
  CHECK(noise.obstacle() == "it uses a generator that is not among its arguments");

  Variable<float, Shape<2>> cell;
  const auto add = compile([](auto& variable, const Floats<2>& own) { variable.assign_add(own); });
  add(cell, x);
  add(cell, x);
  check_close(cell.read_value(), {2, 4});
  CHECK(global.replay_count() + custom.replay_count() + pointer.replay_count() +
            add.replay_count() ==
        0);
}

TEST_CASE("a global is not taken for an argument that begins as a copy of it, or is it") {
  global_offset = vector_of({1.0F, 2.0F});
  constexpr auto error = [](const Floats<2>& x) { return x - global_offset; };
  Floats<2> copy = global_offset;
  for (const Floats<2>* first : {&global_offset, &copy}) {
    const auto compiled = compile(error);
    check_close(compiled(*first), {0, 0});
    check_close(compiled(vector_of({5.0F, 5.0F})), {4, 3});
  }
}

TEST_CASE("nor is a global taken for a large argument that begins as a copy of it") {
  static Numbers start;
  start = ones<float, Shape<dynamic>>(1 << 19);
  const auto moved = compile([](const Numbers& x) { return sum(x - start); });
  Numbers state = start;
  check_close(moved(state), {0});
  state = state + 1;
  check_close(moved(state), {1 << 19});
}

TEST_CASE("an argument that shares a global's elements and cannot be copied is not recorded") {
  global_offset = vector_of({1.0F, 2.0F});
  const auto twice = compile([](const auto& x, const auto& y) { return x + y - global_offset; });
  const auto tied = compile([](const auto& all) { return get<0>(all) - global_offset; });
  Floats<2> state = global_offset;
  check_close(twice(state, state), {1, 2});
  check_close(tied(std::tie(state)), {0, 0});
  CHECK(tied.obstacle().starts_with("an argument shares its elements"));
  state = state + 1;
  check_close(twice(state, state), {3, 4});
  check_close(tied(std::tie(state)), {1, 1});
}

TEST_CASE("while plain arguments seldom repeat, it records seldom, and says so") {
  const auto scaled = compile([](const Floats<>& x, int by) { return x * by; });
  for (int by = 0; by < 200; ++by) check_close(scaled(scalar(2.0F), by), {2.0 * by});
  CHECK(scaled.recording_count() == 34);
  CHECK(scaled.obstacle().ends_with("pass a number that changes as a tensor"));
}

TEST_CASE("a State in a const argument is updated") {
  const auto count = compile([](const State<Floats<>>& total) { total.update(*total + 1); });
  const State<Floats<>> total;
  for (int i = 0; i < 3; ++i) count(total);
  check_close(*total, {3});
  CHECK(count.replay_count() == 2);
}

TEST_CASE("an op whose way depends on the values is replayed only while it takes the same way") {
  const auto positives =
      compile([](const Floats<4>& x) { return dropout(boolean_mask(x, x > 0), 0.5); });
  const auto check = [&](const Floats<4>& x) {
    set_seed(1);
    const auto found = std::pair{positives(x), numbers(1)};
    set_seed(1);
    check_close(found.first, doubles(dropout(boolean_mask(x, x > 0), 0.5)), 0);
    check_close(found.second, doubles(numbers(1)), 0);
  };
  check(vector_of({1.0F, -1.0F, 2.0F, -2.0F}));
  check(vector_of({-5.0F, -1.0F, 7.0F, 3.0F}));
  CHECK(positives.replay_count() == 1);
  check(vector_of({5.0F, 1.0F, 7.0F, 3.0F}));
  CHECK(positives.replay_count() == 1);
  for (int i = 0; i < 9; ++i) check(vector_of({5.0F, 1.0F, 7.0F, 3.0F}));
  CHECK(positives.recording_count() == 2);
  CHECK(positives.replay_count() == 2);

  const auto solved =
      compile([](const Doubles<2, 2>& a) { return solve(a, ones<double, Shape<2>>()); });
  solved(eye<double, 2>());
  CHECK_FAILS(ValueError, "is singular", solved(ones<double, Shape<2, 2>>()));
  const auto picked =
      compile([](const Floats<2>& x, const Tensor<int, Shape<>>& i) { return gather(x, i); });
  picked(Floats<2>(), scalar(1));
  CHECK_FAILS(ValueError, "index 2 at position 0 is outside [0, 2)",
              picked(Floats<2>(), scalar(2)));
}

TEST_CASE(
    "a compiled function changes its arguments as the function does, and leaves copies alone") {
  const auto advance = compile([](Floats<2>& position, Floats<2>& speed) {
    std::swap(position, speed);
    position += speed;
    return speed;
  });
  auto a = vector_of({0.0F, 2.0F});
  auto b = vector_of({1.0F, 1.0F});
  std::vector<Floats<2>> past;
  past.reserve(4);
  for (int i = 0; i < 4; ++i) past.push_back(advance(a, b));
  check_close(stack(past), {0, 2, 1, 3, 1, 5, 2, 8});
  check_close(stack(a, b), {3, 13, 2, 8});
  CHECK(advance.replay_count() == 3);
  advance(a, a);
  check_close(a, {6, 26});
}

TEST_CASE("arguments that shared their elements when it was recorded need not do so later") {
  const auto difference = compile([](const Numbers& a, const Numbers& b) { return a - 2 * b; });
  const Numbers a = numbers(40);
  const Numbers b = numbers(40);
  check_close(difference(a, Numbers(a)), doubles(-a), 0);
  check_close(difference(a, b), doubles(a - 2 * b), 0);
  check_close(difference(b, Numbers(b)), doubles(-b), 0);
}

TEST_CASE("generators advance in a replay as they do in the function") {
  constexpr auto draws = [](Generator& own, const Generator& fixed) {
    Generator child = own.split();
    const auto first = random_normal<float, Shape<3>>(own) + random_uniform<float, Shape<3>>(child);
    return stack(first, random_normal<float, Shape<3>>(fixed.fold_in(4)),
                 random_normal<float, Shape<3>>(own.fold_in(1)),
                 random_normal<float, Shape<3>>(child), random_normal<float, Shape<3>>());
  };
  const auto sequence = [](const auto& f) {
    set_seed(0);
    Generator own(0);
    std::vector<Floats<5, 3>> all;
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
      const Generator fixed(seed);
      all.push_back(f(own, fixed));
    }
    return doubles(stack(all) + random_normal<float, Shape<>>(own) +
                   random_normal<float, Shape<>>());
  };
  const auto compiled = compile(draws);
  CHECK(sequence(compiled) == sequence(draws));
  CHECK(compiled.replay_count() == 3);
}

TEST_CASE(
    "a compiled function serves under grad, vmap, compile and FiniteCheck, and on several "
    "threads") {
  static const auto root = compile([](const Floats<2>& x) { return sqrt(x); });
  const auto x = vector_of({4.0F, 16.0F});
  root(x);
  check_close(grad([](const auto& at) { return sum(root(at)); }, x), {0.25, 0.125});
  check_close(vmap(root)(stack(x, 4 * x)), {2, 4, 4, 8});
  const auto twice = compile([](const Floats<2>& own) { return root(root(own)); });
  twice(x);
  check_close(twice(x * x), {2, 4});
  {
    const FiniteCheck check;
    CHECK_FAILS(ValueError, "sqrt: the forward pass made a NaN", root(-x));
  }
  std::atomic<int> wrong = 0;
  const auto work = [&](float number) {
    for (int i = 0; i < 2000; ++i)
      wrong += std::abs(root(number * number * ones<float, Shape<2>>()).at(1) - number) > 1e-5F;
  };
  std::thread other(work, 3.0F);
  work(5);
  other.join();
  CHECK(wrong == 0);
}

TEST_CASE("packed weights are constants of a recording, and other weights get another") {
  using Layer = nn::Dense<float, 64, 32>;
  const auto f = compile([](const auto& layer, const Floats<3, 64>& x) { return relu(layer(x)); });
  for (int round = 0; round < 2; ++round) {
    const auto layer = pack<Q8_0>(Layer());
    f(layer, Floats<3, 64>());
    const auto x = random_normal<float, Shape<3, 64>>();
    check_close(f(layer, x), doubles(relu(layer(x))), 0);
  }
  CHECK(f.replay_count() == 2);
}

TEST_CASE("the layers' settings are followed, and members that no macro names are not trusted") {
  const auto x = random_normal<float, Shape<1, 3, 8>>();
  const auto check = [&](auto layer, auto change) {
    const auto f = compile([](const auto& own, const Floats<1, 3, 8>& rows) { return own(rows); });
    f(layer, -x);
    check_close(f(layer, x), doubles(layer(x)), 0);
    change(layer);
    check_close(f(layer, x), doubles(layer(x)), 0);
    return f.replay_count();
  };
  CHECK(check(nn::LayerNorm<float, 8>(), [](auto& layer) { layer.epsilon = 3; }) == 1);
  nn::GroupedQueryAttention<float, 8, 2, 1, 4> attention;
  attention.rotary = RotaryOptions{.scaling = YarnScaling{}};
  CHECK(check(attention,
              [](auto& layer) { std::get<YarnScaling>(layer.rotary->scaling).gain = 2; }) == 1);
  CHECK(check(nn::Lora(nn::Dense<float, 8, 8>()), [](auto& layer) { layer.adapters[0].up += 1; }) ==
        2);

  class Hiding {
   public:
    Floats<> weight = scalar(1.0F);
    TFDSL_FIELDS(Hiding, weight);

    [[nodiscard]] float& gain() { return gains_[0]; }
    auto operator()(const Floats<1, 3, 8>& rows) const { return weight * gains_[0] * rows; }

   private:
    std::vector<float> gains_{2};
  };
  CHECK(check(Hiding(), [](Hiding& layer) { layer.gain() = 7; }) == 0);
}

TEST_CASE("a map may write over an operand that it does not read") {
  const auto f = compile([](const Numbers& x, const Numbers& y) {
    return fuse([](auto /*unread*/, auto b) { return b * 10; }, x * 2, y) + 1;
  });
  f(numbers(40), numbers(40));
  const Numbers y = numbers(40);
  check_close(f(numbers(40), y), doubles(y * 10 + 1));
}

TEST_CASE("a result may refer to an argument, and an argument may be a part of another") {
  const auto next = compile([](Floats<>& x) { return x += 1, std::tie(x); });
  Floats<> x;
  next(x);
  check_close(std::get<0>(next(x)), {2});

  using Two = std::pair<Floats<>, Floats<>>;
  const auto bumped = compile([](Two& two, Floats<>& one) { return one += 1, two.second + 0; });
  Two two;
  check_close(bumped(two, x), {0});
  check_close(bumped(two, two.second), {1});
}

TEST_CASE("no layer of the library hides a member from compile") {
  const auto is_replayed = [](const auto&... layers) {
    const auto f = compile([](const auto&... /*all*/) {});
    f(layers...);
    f(layers...);
    return f.replay_count() == 1;
  };
  CHECK(is_replayed(nn::Dense<float, 2, 2, nn::NoBias>(), nn::Conv2d<float, 1, 1, 3>(),
                    nn::ConvTranspose2d<float, 1, 1, 3>(), nn::Embedding<float, 2, 2>(),
                    nn::PRelu<float, 2>()));
  CHECK(is_replayed(nn::RmsNorm<float, 2>(), nn::GroupNorm<float, 1, 2>(),
                    nn::BatchNorm<float, 2>(), nn::InstanceNorm<float, 2>(),
                    nn::Lstm<float, 2, 2>(), nn::Gru<float, 2, 2>()));
  CHECK(is_replayed(nn::TransformerBlock<float, 4, 2, 4>(), nn::DecoderBlock<float, 4, 2, 4>(),
                    nn::GatedFeedForward<float, 2, 2>(), nn::StackedLstm<float, 2, 2, 2>()));
}
