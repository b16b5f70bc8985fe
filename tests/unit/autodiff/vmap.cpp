#include <set>
#include <tfdsl/graph.hpp>

#include "support/lambert_w.hpp"
#include "support/test.hpp"

namespace {

struct Tiny {
  nn::Dense<double, 3, 4> hidden;
  nn::Dense<double, 4, 2> output;
  TFDSL_FIELDS(Tiny, hidden, output);

  auto operator()(const auto& x) const { return output(tanh(hidden(x))); }
};

/// `vmap(f)(xs)` equals a loop, and gives how often it called `f`.
int calls_of_vmap(const auto& f, const auto& xs) {
  std::vector<std::remove_cvref_t<decltype(f(xs[0]))>> rows;
  rows.reserve(static_cast<std::size_t>(xs.dim(0)));
  for (Index i = 0; i < xs.dim(0); ++i) rows.push_back(f(xs[i]));
  int calls = 0;
  const auto counted = [&](const auto& x) { return ++calls, f(x); };
  check_close(vmap(counted)(xs), doubles(stack(rows)), 1e-12);
  return calls;
}

}  // namespace

TEST_CASE("vmap's function sees one sample, and the result gains the batch's dimension") {
  const auto xs = counting<float, Shape<batch, 2>>(3);
  const auto dots = vmap([](const Floats<2>& u, const Floats<2>& v) { return sum(u * v); });
  STATIC_REQUIRE(std::is_same_v<decltype(dots(xs, xs)), Floats<batch>>);
  check_close(dots(xs, xs), {1, 13, 41});
  STATIC_REQUIRE(std::is_same_v<decltype(dots(Floats<dynamic, 2>(), Floats<3, 2>())), Floats<3>>);
  CHECK_FAILS(ShapeError, "vmap: the first sizes differ: [3, 2] and [4, 2]",
              dots(xs, zeros<float, Shape<batch, 2>>(4)));

  CHECK(dots(Floats<batch, 2>(), Floats<batch, 2>()).size() == 0);
  check_close(dots(slice<0>(xs, 2, 1), slice<0>(xs, 1, 1)), {23});
  check_close(vmap([](const auto& /*x*/) { return scalar(7.0F); })(xs), {7, 7, 7});
}

TEST_CASE("vmap nests, and each level sees what the others map over") {
  const auto a = vector_of({1.0, 2.0, 3.0});
  const auto b = vector_of({10.0, 20.0});
  int calls = 0;
  const auto table = vmap(
      [&](const auto& u) { return vmap([&](const auto& v) { return ++calls, u * v + u; })(b); })(a);
  CHECK(has_type<Doubles<3, 2>>(table));
  check_close(table, {11, 21, 22, 42, 33, 63});
  CHECK(calls == 1);
}

TEST_CASE("vmap gives each sample's gradient of a model, as structs or stacked") {
  const Tiny model;
  const auto xs = random_normal<double, Shape<batch, 3>>(5);
  const auto labels = random_integers<int, Shape<batch>>(2, 5);
  int calls = 0;
  const auto slopes = [&](const auto& x, const auto& label) {
    ++calls;
    return value_and_grad([&](const Tiny& m) { return sparse_softmax_cross_entropy(m(x), label); },
                          model);
  };
  const auto [losses, each] = vmap(slopes)(xs, labels);
  CHECK(calls == 1);
  const auto rows =
      vmap([&](const auto&... both) { return ravel(slopes(both...).gradient); })(xs, labels);
  STATIC_REQUIRE(std::is_same_v<decltype(each), const std::vector<Tiny>>);
  REQUIRE(each.size() == 5);
  for (Index i = 0; const Tiny& own : each) {
    const auto expected = slopes(xs[i], labels[i]);
    check_close(losses[i], doubles(expected.value), 1e-12);
    check_close(ravel(own), doubles(ravel(expected.gradient)), 1e-12);
    check_close(rows[i++], doubles(ravel(expected.gradient)), 1e-12);
  }
}

TEST_CASE(
    "grad goes through vmap to its arguments and to what it captures, but for stop_gradient") {
  const auto loss = [](const auto& at) {
    const auto& [xs, w] = at;
    return sum(vmap([&gain = w](const auto& x) { return gain * x * stop_gradient(x); })(xs));
  };
  const auto [of_xs, of_w] = grad(loss, std::pair(vector_of({1.0, 2.0, 3.0}), scalar(10.0)));
  check_close(of_xs, {10, 20, 30});
  check_close(of_w, {14});
}

TEST_CASE("under vmap each sample gets its own random numbers, and the generator moves on") {
  Generator generator(3);
  const auto noisy = vmap([&](const auto& x) {
    return dropout(x, 0.5) + random_uniform<double, Shape<>>(generator) +
           10 * random_uniform<double, Shape<>>();
  });
  std::set<std::vector<double>> rows;
  for (int call = 0; call < 2; ++call) {
    const auto all = noisy(ones<double, Shape<20, 4>>());
    for (Index i = 0; i < 20; ++i) rows.insert(doubles(all[i]));
  }
  CHECK(rows.size() == 40);

  const auto orders = vmap([](const auto& x) { return gather(x, random_permutation(12)); });
  const auto shuffled = orders(broadcast_to<Shape<2, 12>>(counting<double, Shape<12>>()));
  CHECK(doubles(shuffled[0]) != doubles(shuffled[1]));

  // The gradient of a sample's dropout has that sample's mask.
  const auto masked = vmap([](const auto& x) {
    return value_and_grad([](const auto& own) { return sum(dropout(own, 0.5)); }, x);
  })(ones<double, Shape<6, 30>>());
  check_close(sum<1>(masked.gradient), doubles(masked.value));
}

TEST_CASE("vmap calls the function once for the layers, and for an op with no rule for batches") {
  const nn::TransformerBlock<double, 4, 2, 8, nn::Causal> block;
  const nn::Lstm<double, 4, 3> lstm;
  const nn::Conv2d<double, 1, 2, 2> convolution;
  const auto xs = random_normal<double, Shape<3, 1, 5, 4>>();
  const auto with_slope = [](auto f, const auto& model) {
    return [=](const auto& x) {
      return ravel(grad([&](const auto& m) { return sum(sin(f(m, x))); }, model));
    };
  };
  CHECK(calls_of_vmap(
            with_slope([](const auto& m, const auto& x) { return m(x, Mode::evaluation); }, block),
            xs) == 1);
  CHECK(calls_of_vmap(with_slope([](const auto& m, const auto& x) { return m(x).outputs; }, lstm),
                      xs) == 1);
  CHECK(calls_of_vmap([](const auto& x) { return optim::clip_by_global_norm(x, 4.4); }, xs) == 1);
  const auto pooled = [](const auto& m, const auto& x) {
    return max_pool<2>(m(expand_dims<3>(x)));
  };
  CHECK(calls_of_vmap(with_slope(pooled, convolution), xs) == 1);
}

TEST_CASE("vmap calls the function for each sample if it reads one, or runs code that does") {
  const auto xs = constant<double, Shape<3, 2>>({1, 2, 3, 4, 0.5, 0.25});
  CHECK(calls_of_vmap([](const auto& x) { return x.at(0) > 2 ? x * x : -x; }, xs) == 3);
  CHECK(calls_of_vmap([](const auto& x) { return lambert_w(x); }, xs) == 3);
  CHECK(calls_of_vmap([](const auto& x) { return x * lambert_w(scalar(1.0)); }, xs) == 1);

  const State<Doubles<2>> total;
  vmap([&](const auto& x) { return total.update(*total + x), x; })(xs);
  check_close(*total, {4.5, 6.25});

  const auto large = [](const auto& x) { return boolean_mask(x, x > 1.5); };
  CHECK_FAILS(ShapeError, "vmap: sample 1 gave a tensor of sizes [2], but the first one of [1]",
              vmap(large)(xs));
}

TEST_CASE("vmap checks the indices of every sample") {
  const auto picked =
      vmap([](const Floats<1, 2>& x, const auto& i) { return take_along_axis<1>(x, i); });
  const auto xs = counting<float, Shape<2, 1, 2>>();
  check_close(picked(xs, constant<int, Shape<2, 1, 1>>({1, 0})), {1, 2});
  CHECK_FAILS(ValueError, "take_along_axis: index 2",
              picked(xs, constant<int, Shape<2, 1, 1>>({1, 2})));
}

TEST_CASE("a Jacobian of many rows is put together from several batches") {
  const auto x = random_normal<double, Shape<150>>();
  check_close(jacobian([](const auto& at) { return cumsum<0>(square(at)); }, x),
              doubles(tril(broadcast_to<Shape<150, 150>>(2 * x))), 1e-12);
}

TEST_CASE("jvp keeps no value that the function has dropped") {
  const auto x = random_normal<double, Shape<1000>>();
  const auto long_chain = [](auto at) {
    for (int i = 0; i < 2000; ++i) at = sin(at) * at + 0.1;
    return at;
  };
  // A tape of its 6,000 values would need 48 MB.
  std::vector<std::byte> memory(200'000);
  Arena arena(memory);
  const auto tangent = arena.run([&] { return doubles(jvp(long_chain, x, x).tangent); });
  check_close(tangent, doubles(x * grad([&](const auto& at) { return sum(long_chain(at)); }, x)),
              1e-9);
}
