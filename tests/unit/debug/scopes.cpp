#include <memory>
#include <tfdsl/debug.hpp>

#include "support/test.hpp"

namespace {

Profile::Entry entry_of(const Profile& profile, std::string_view op, bool is_backward = false) {
  for (const auto& entry : profile.entries()) {
    if (entry.op == op && entry.is_backward == is_backward) return entry;
  }
  return {};
}

}  // namespace

TEST_CASE("a finite check names the first op to make a NaN or an infinity") {
  const auto x = constant<float, Shape<2, 2>>({1, 4, -1, 0});
  {
    const FiniteCheck check;
    CHECK_FAILS(
        ValueError,
        "sqrt: the forward pass made a NaN at [1, 0] of [2, 2]; its inputs have sizes [2, 2]",
        sum(exp(sqrt(x + 0))));
    CHECK_FAILS(ValueError,
                "divide: the forward pass made an infinity at [1, 1] of [2, 2]; its inputs have "
                "sizes [2], [2, 2]",
                ones<float, Shape<2>>() / x);
    CHECK_FAILS(ValueError, "matmul: ", matmul(1e30F * x, 1e30F * x));
    CHECK_FAILS(ValueError, "cast: ", cast<float16>(1e5F * x));
    CHECK_FAILS(ValueError, "log: ", log(cast<std::complex<float>>(x)));
  }
  CHECK(std::isnan(sum(sqrt(x)).item()));
}

TEST_CASE("a finite check names a backward pass, and the step is not taken") {
  auto w = vector_of({4.0F, 0.0F});
  optim::Adam<float> adam;
  const FiniteCheck check;
  CHECK_FAILS(ValueError,
              "sqrt: the backward pass made an infinity at [1] of [2]; its inputs have sizes [2]",
              minimize_with(adam, [](const auto& m) { return sum(sqrt(m)); }, w));
  check_close(w, {4, 0}, 0);
  CHECK(adam.step_count() == 0);
  CHECK_FAILS(ValueError, "divide: ", w /= w);
  check_close(w, {4, 0}, 0);
}

TEST_CASE("a finite check tells what was made from what was given") {
  const auto masked = vector_of({0.0F, -inf});
  const auto x = vector_of({1.0F, 2.0F});
  {
    const FiniteCheck check;
    check_close(softmax(masked + x), {1, 0});
    check_close(softmax(where(x > 1, x, -inf)), {0, 1});
    check_close(logsumexp(pad<0, 1, 0>(slice<0, 1, 1>(masked), -inf)), {-inf});
    CHECK_FAILS(ValueError, "log: the forward pass made an infinity", log(x - 1));
    CHECK_FAILS(ValueError, "subtract: the forward pass made a NaN", masked - masked);
    CHECK_FAILS(ValueError, "add: the forward pass was given a NaN", x + scalar(not_a_number));
    check_close(grad([](const auto& t) { return sum(masked_softmax(t, t > 5)); }, x), {0, 0});
  }
  const FiniteCheck lenient({.allow_infinity = true});
  check_close(log(x - 1), {-inf, 0});
  CHECK_FAILS(ValueError, "made a NaN", log(-x));
}

TEST_CASE("a profile counts the calls, time and bytes of each op and pass") {
  nn::Dense<float, 300, 200> layer;
  optim::Adam<float> adam;
  const auto x = ones<float, Shape<100, 300>>();
  const Profile profile;
  for (int step = 0; step < 2; ++step) {
    minimize_with(adam, [&](const auto& m) { return sum(tanh(m(x))); }, layer);
  }

  const Profile::Entry forward = entry_of(profile, "matmul");
  CHECK(forward.calls == 2);
  CHECK(forward.input_bytes == Index{2} * 4 * (100 * 300 + 300 * 200 + 200));
  CHECK(forward.output_bytes == Index{2} * 4 * 100 * 200);
  CHECK(forward.seconds > 0);
  CHECK(entry_of(profile, "matmul", true).output_bytes == Index{2} * 4 * (300 * 200 + 200));
  CHECK(entry_of(profile, "Adam").calls == 2);
  // The sum inside the product's backward pass is part of that.
  CHECK(entry_of(profile, "sum").calls == 2);
  CHECK(profile.entries().size() == 7);
  CHECK(std::ranges::is_sorted(profile.entries(), std::greater(), &Profile::Entry::seconds));
  CHECK(text(profile).find("tanh                          backward        2") != std::string::npos);
}

TEST_CASE("scopes see only their own thread, and may end in any order") {
  const auto x = ones<float, Shape<2>>();
  auto outer = std::make_unique<FiniteCheck>();
  const Profile profile;
  std::thread([&] { static_cast<void>(log(-x)); }).join();
  CHECK(profile.entries().empty());
  CHECK_FAILS(ValueError, "made a NaN", log(-x));
  outer.reset();
  static_cast<void>(log(-x));
  CHECK(entry_of(profile, "negate").calls == 2);
}

TEST_CASE("a check finds each read that drops a gradient, and no other") {
  const DroppedGradientCheck check;
  const auto x = vector_of({1.0F, 2.0F});
  const auto slope = [&](auto read) {
    return grad([&](const Floats<2>& y) { return sum(y) * read(y); }, x);
  };
  CHECK_FAILS(ValueError, "at: a tensor of sizes [2] is being differentiated",
              slope([](const auto& y) { return y.at(0); }));
  CHECK_FAILS(ValueError, "item: ", slope([](const auto& y) { return sum(y).item(); }));
  CHECK_FAILS(ValueError, "to_vector: ", slope([](const auto& y) { return y.to_vector()[0]; }));
  CHECK_FAILS(ValueError, "values: ", slope([](const auto& y) { return y.values()[0]; }));
  check_close(
      slope([&](const auto& y) { return stop_gradient(y).at(0) * x.at(0) * y[argmax(y).item()]; }),
      {2, 5});
}
